"""Finding and listing names as people type them."""

import unicodedata
from collections.abc import Iterable


class NameIndex:
    """Finds a name exactly, or else ignoring case and spacing where that leaves only one."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = {name: index for index, name in enumerate(names)}
        self._loose: dict[str, int | None] = {}
        for name, index in self._exact.items():
            self._loose[plain(name)] = None if plain(name) in self._loose else index

    def find(self, name: str) -> int | None:
        return self._exact[name] if name in self._exact else self._loose.get(plain(name))


def plain(name: str) -> str:
    """One spelling for names that people take as the same, such as X₁ and x1, or 1.0 and 1."""
    text = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    try:
        return repr(float(text))
    except ValueError:
        return text


def listed(items: Iterable[str], most: int = 40) -> str:
    items = list(items)
    text = ", ".join(items[:most])
    if len(items) > most:
        text += f" and {len(items) - most:,} more"
    return text
