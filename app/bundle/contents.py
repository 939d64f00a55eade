"""What a bundle holds beyond the imports that PyInstaller can see, and what it leaves out."""

import re
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PACKAGES = [ROOT / "engine/layerscope", ROOT / "app/layerscope_app"]
RESOURCES = ROOT / "resources/layerscope_resources"

UNUSED_MODULES = [
    *("_hashlib", "_ssl", "ssl", "curses", "readline", "sqlite3", "tkinter"),
    *("PIL._avif", "PIL._imagingft", "PIL._webp", "onnx.reference"),
    *("PySide6.QtDBus", "PySide6.QtNetwork"),
]
# Plugins that would bring GTK, QML or a software OpenGL along, and Qt's translations.
_UNUSED_QT = re.compile(
    r"PySide6/(.*/)?(translations/|opengl32sw|egldeviceintegrations/|generic/|xcbglintegrations/"
    r"|(lib)?q(gtk3|pdf|vnc|eglfs|linuxfb|minimalegl|vkkhrdisplay|tvirtualkeyboardplugin)\."
    r"|libQt6(EglFS|EglFs|Network))"
)
# Those that a Linux desktop may lack. Others, such as fontconfig, must match the user's system.
LINUX_LIBRARIES = [
    *(f"libxcb-{name}.*" for name in ("cursor", "icccm", "image", "keysyms", "render-util")),
    *("libxcb-util.*", "libxcb-xkb.*", "libxkbcommon*"),
    *("libbz2.*", "libffi.*", "liblzma.*", "libmpdec.*", "libuuid.*"),
]


def is_used(name: str) -> bool:
    return not _UNUSED_QT.match(Path(name).as_posix())


def own_modules() -> list[str]:
    """Commands, plots and model formats are imported by name, so every module is listed."""
    return [
        ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
        for package in PACKAGES
        for path in sorted(package.rglob("*.py"))
    ]


def own_files() -> list[tuple[str, str]]:
    """Each file, with its folder in the bundle."""
    files = [
        (path, path.parent.relative_to(package.parent))
        for package in (*PACKAGES, RESOURCES)
        for path in package.rglob("*.*")
        if path.suffix not in (".py", ".pyc") or path.name == "reference.py"  # Help shows that one
    ]
    manual = Path(RESOURCES.name, "manual")
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("docs/pictures/*")):
        files.append((path, manual / path.parent.relative_to(ROOT)))
    # The program reads its version here. The files beside this one name the builder's folders.
    for entry in metadata.files("layerscope") or ():
        if entry.name == "METADATA":
            files.append((Path(entry.locate()), Path(entry.parent)))
    return [(str(path), str(folder)) for path, folder in files]


def unrequired_modules() -> list[str]:
    """Whatever else is installed. Pandas, for one, would take in PyArrow if it were there."""
    required, waiting = set(), ["layerscope"]
    while waiting:
        if (name := canonicalize_name(waiting.pop())) not in required:
            required.add(name)
            for each in map(Requirement, metadata.requires(name) or ()):
                if each.marker is None or each.marker.evaluate({"extra": ""}):
                    waiting.append(each.name)
    return [
        module
        for module, owners in metadata.packages_distributions().items()
        if module.isidentifier() and required.isdisjoint(map(canonicalize_name, owners))
    ]
