"""The bundled lessons. Listing them reads no file."""

from pathlib import Path

from layerscope_resources import FOLDER

LESSON_ENDING = ".toml"


def is_lesson(source: str | Path) -> bool:
    return Path(source).suffix.lower() == LESSON_ENDING


def lesson_files() -> dict[str, Path]:
    """By name, in order. A file is called NN-name.toml."""
    return {path.stem[3:]: path for path in sorted((FOLDER / "lessons").glob("*.toml"))}
