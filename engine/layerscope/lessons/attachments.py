"""The pictures and tables that a lesson names. They come from its own folder alone."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from layerscope import limits
from layerscope.data.builtin import SETS
from layerscope.errors import LayerscopeError
from layerscope.lessons.contents import Contents

_PICTURE = re.compile(r"""!\[[^\]]*\]\(\s*(?:<([^>]*)>|([^\s)]*))""")
_ENDINGS = (".png", ".jpg", ".jpeg", ".svg")


def read_attachments(contents: Contents, folder: Path) -> dict[str, bytes]:
    files = {}
    for name in _pictures(contents):
        path = (folder / name).resolve()
        if not (path.is_relative_to(folder.resolve()) and path.is_file()):
            raise LayerscopeError(f"The picture {name} is not in the lesson's folder.")
        limits.PICTURE.check(path.stat().st_size, f"The picture {name}")
        files[name] = path.read_bytes()
    for name in _tables(contents):
        if (folder / name).is_file():
            files[name] = (folder / name).read_bytes()
    return files


def check_pictures(contents: Contents, files: dict[str, bytes]) -> None:
    for name in _pictures(contents):
        if name not in files or not name.lower().endswith(_ENDINGS):
            raise LayerscopeError(f"The picture {name} must be a PNG, JPEG or SVG file.")
        if name.lower().endswith(".svg") and not is_plain_svg(files[name]):
            raise LayerscopeError(f"The picture {name} is damaged, or refers to another file.")


def is_plain_svg(content: bytes) -> bool:
    """Whether it holds all that it draws."""
    try:
        elements = list(ElementTree.fromstring(content).iter())
    except (ElementTree.ParseError, ValueError, LookupError):
        return False
    return all(
        value.startswith(("#", "data:image/png;base64,", "data:image/jpeg;base64,"))
        for element in elements
        for key, value in element.attrib.items()
        if key.endswith("href")
    )


def _pictures(contents: Contents) -> Iterator[str]:
    for step in contents.step:
        for text in step.texts:
            for match in _PICTURE.finditer(re.sub(r"`[^`]*`", "", text)):
                yield match[1] or match[2] or ""


def _tables(contents: Contents) -> Iterator[str]:
    actions = [action for step in contents.step for action in (step.start, step.action) if action]
    for project in (contents.project, *(action.project or {} for action in actions)):
        data = project.get("data")
        if isinstance(data, str) and data not in SETS and Path(data).name == data:
            yield data
