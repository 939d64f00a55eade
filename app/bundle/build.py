"""./run bundle: a program that needs no Python, for the system that this runs on, in dist/."""

import argparse
import platform
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import PyInstaller.__main__

from contents import ROOT
from layerscope_app import system

DIST = ROOT / "dist"
_SYSTEMS = {"darwin": "macos", "win32": "windows"}


def build() -> Path:
    if advice := system.advice():  # a library that is missing here would be missing in the bundle
        sys.exit(advice)
    recipe = Path(__file__).with_name("layerscope.spec")
    folders = [f"--distpath={DIST}", f"--workpath={ROOT / 'build'}"]
    PyInstaller.__main__.run([str(recipe), "--noconfirm", "--log-level=WARN", *folders])
    folder = DIST / "Layerscope"
    if sys.platform == "darwin":
        shutil.rmtree(folder)  # the application holds a copy of it all
        return folder.with_suffix(".app")
    for name in ("Third-party licences.txt", "layerscope.png"):
        (folder / "_internal" / name).rename(folder / name)
    return folder


def pack(folder: Path) -> Path:
    """Outside Windows it is a tar file, which keeps links and the permission to run."""
    target = f"{_SYSTEMS.get(sys.platform, sys.platform)}-{platform.machine().lower()}"
    name = DIST / f"Layerscope-{version('layerscope')}-{target}"
    kind = "zip" if sys.platform == "win32" else "gztar"
    return Path(shutil.make_archive(str(name), kind, DIST, folder.name))


def main() -> None:
    parser = argparse.ArgumentParser("./run bundle", description="Build the program into dist/.")
    parser.add_argument("--no-archive", action="store_true", help="Make only the folder.")
    options = parser.parse_args()
    print(folder := build())
    if not options.no_archive:
        archive = pack(folder)
        print(f"{archive} ({archive.stat().st_size / 1e6:.0f} MB)")


if __name__ == "__main__":
    main()
