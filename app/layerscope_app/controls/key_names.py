"""Keys in a text, named as this system's menus name them: Ctrl+Z is ⌘Z on a Mac."""

import re

from PySide6.QtGui import QKeySequence

# A terminal's Ctrl-C is the same key everywhere, and is written with a hyphen.
_CODE_OR_MODIFIERS = re.compile(r"`[^`]*`|\b(?P<modifiers>(?:(?:Ctrl|Alt|Shift)\+)+)")


def native_name(keys: QKeySequence) -> str:
    return keys.toString(QKeySequence.SequenceFormat.NativeText)


def with_native_keys(text: str) -> str:
    """Markdown's code stays as it is."""

    def renamed(found: re.Match[str]) -> str:
        if not found["modifiers"]:
            return found[0]
        # Qt names modifiers only together with a key.
        return native_name(QKeySequence(found["modifiers"] + "X")).removesuffix("X")

    return _CODE_OR_MODIFIERS.sub(renamed, text)
