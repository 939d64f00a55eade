"""Data sets, fonts, icons and the manual. CREDITS.md gives their sources and licences."""

from pathlib import Path

FOLDER = Path(__file__).parent


def manual_folder() -> Path:
    """It holds README.md and docs/. A wheel carries them, and a checkout has them at its top."""
    packaged = FOLDER / "manual"
    return packaged if packaged.is_dir() else FOLDER.parents[1]
