"""PyInstaller's recipe, which build.py runs. It supplies the names that are not imported here."""

import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files

sys.path.insert(0, SPECPATH)
import contents
from icons import draw_icon
from notices import third_party_licences

icon, licences = Path(workpath, "layerscope.png"), Path(workpath, "Third-party licences.txt")
draw_icon(contents.RESOURCES / "icons/layerscope.svg", icon)

found = Analysis(
    [str(Path(SPECPATH, "start.py"))],
    pathex=[str(package.parent) for package in (*contents.PACKAGES, contents.RESOURCES)],
    hiddenimports=[*contents.own_modules(), "ziafont.fonts", "ziamath.fonts"],
    datas=[
        *contents.own_files(),
        *collect_data_files("latex2mathml"),
        *collect_data_files("ziafont"),
        *collect_data_files("ziamath"),
    ],
    excludes=[*contents.UNUSED_MODULES, *contents.unrequired_modules()],
)
if sys.platform == "linux":
    found.exclude_system_libraries(contents.LINUX_LIBRARIES)
files = [
    (name, source, kind)
    for name, source, kind in (*found.binaries, *found.datas)
    if contents.is_used(source if kind == "SYMLINK" else name)
]
sources = [source for _, source, _ in (*files, *found.pure, *found.scripts)]
licences.write_text(third_party_licences(sources), "utf-8")
files += [(path.name, str(path), "DATA") for path in (icon, licences)]
modules = PYZ(found.pure)


def program(name, console):
    picture = None if sys.platform == "linux" else str(icon)
    return EXE(
        modules, found.scripts, exclude_binaries=True, name=name, console=console, icon=picture
    )


# Only on Windows must a program choose between having a console and having none.
programs = [program("layerscope", console=sys.platform != "darwin")]
if sys.platform == "win32":
    programs.append(program("Start Layerscope", console=False))
folder = COLLECT(*programs, files, name="Layerscope")

if sys.platform == "darwin":
    project_type = "org.layerscope.project"
    BUNDLE(
        folder,
        name="Layerscope.app",
        icon=str(icon),
        bundle_identifier="org.layerscope.Layerscope",
        version=version("layerscope"),
        info_plist={
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "Layerscope project",
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": "Owner",
                    "LSItemContentTypes": [project_type],
                }
            ],
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": project_type,
                    "UTTypeDescription": "Layerscope project",
                    "UTTypeConformsTo": ["public.data"],
                    "UTTypeTagSpecification": {"public.filename-extension": ["layerscope"]},
                }
            ],
        },
    )
