"""The licences of everything in a bundle, found from the files that went into it."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from contents import RESOURCES

_LICENCE_FILE = re.compile(r"(?i)\.dist-info/licenses/|(^|/)(licen[cs]e|copying|notice)[^/]*$")
_QT = """Qt and Qt for Python are used unchanged, under the GNU Lesser General Public License 3.
They are shared libraries in the folders PySide6 and shiboken6, where you may replace them.
Their source is at https://download.qt.io/official_releases/, and the licences of the code that
Qt itself includes are at https://doc.qt.io/qt-6/licenses-used-in-qt.html."""


def third_party_licences(sources: Iterable[str]) -> str:
    bundled = {Path(source).resolve() for source in sources}
    sections = [
        ("Data and fonts", _read(RESOURCES / "CREDITS.md", RESOURCES / "fonts/OFL.txt")),
        (f"Python {platform.python_version()}", _python_licence()),
        *sorted(_packages(bundled), key=lambda section: section[0].lower()),
        *_system_libraries(bundled),
        # Qt's wheels hold no licence text.
        ("Qt", f"{_QT}\n\n{_read(*sorted(Path(__file__).parent.glob('licences/*')))}"),
    ]
    rule = "=" * 79
    titles = "".join(f"  {title}\n" for title, _ in sections)
    texts = "".join(f"\n{rule}\n{title}\n{rule}\n\n{text}\n" for title, text in sections)
    return f"Layerscope includes the following, each under its own licence.\n\n{titles}{texts}"


def _read(*paths: Path) -> str:
    return "\n\n".join(path.read_text("utf-8", errors="replace") for path in paths)


def _python_licence() -> str:
    folders = (sysconfig.get_path("stdlib"), sys.base_prefix)
    return _read(next(path for folder in folders for path in Path(folder).glob("LICENSE*.txt")))


def _packages(bundled: set[Path]) -> Iterator[tuple[str, str]]:
    for package in metadata.distributions():
        folder = Path(str(package.locate_file(""))).resolve()
        files = {folder / entry for entry in package.files or ()}
        if package.name == "layerscope" or bundled.isdisjoint(files):
            continue
        texts = [
            path
            for path in sorted(files)
            if _LICENCE_FILE.search(path.relative_to(folder).as_posix())
            and path.suffix not in (".py", ".pyc")
        ]
        facts = [
            f"{field}: {value}\n"
            for field in ("Author", "License-Expression", "License")
            for value in package.metadata.get_all(field, [])
            if not (texts and "\n" in value)  # a whole licence, which the files repeat
        ]
        yield f"{package.name} {package.version}", f"{''.join(facts)}\n{_read(*texts)}"


def _system_libraries(bundled: set[Path]) -> Iterator[tuple[str, str]]:
    """Debian and Ubuntu keep each package's licence in a known place."""
    patterns = [f"*/{path.name}" for path in bundled if path.match("/usr/lib/*-linux-gnu/lib*")]
    if patterns and shutil.which("dpkg-query"):
        owners = subprocess.check_output(["dpkg-query", "--search", *patterns], text=True)
        for name in sorted({line.partition(":")[0] for line in owners.splitlines()}):
            yield name, _read(Path("/usr/share/doc", name, "copyright"))
