"""The guesses that a user can overrule, and the questions that only a user can settle."""

import codecs
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from layerscope.data.table import KINDS
from layerscope.errors import LayerscopeError
from layerscope.names import plain
from layerscope.settings import Settings, Spec, setting

SEPARATORS = {
    "tab": "\t",
    "semicolon": ";",
    "bar": "|",
    "comma": ",",
    "spaces": " ",
    "none": "\x1f",
}
KIND = Spec(
    "Kind",
    "Numbers are scaled. A category gets one input node for each of its values.",
    choices={kind: kind for kind in KINDS},
)


ENCODING = Spec(
    "Encoding",
    "How the file's bytes stand for letters. Choose another if the names look garbled.",
    choices={
        "utf-8": "UTF-8",
        "utf-16": "UTF-16",
        "utf-16-le": "UTF-16 LE",
        "cp1252": "Western",
        "cp1250": "Central European",
        "cp1251": "Cyrillic",
        "cp1253": "Greek",
        "cp1254": "Turkish",
        "cp1255": "Hebrew",
        "cp1256": "Arabic",
        "cp1257": "Baltic",
        "cp932": "Japanese",
        "gb18030": "Chinese",
        "cp950": "Chinese, Big5",
        "cp949": "Korean",
        "mac-roman": "Old Mac",
        "cp437": "DOS",
    },
)


def _text_encoding(name: str) -> str | None:
    if name == "auto":
        return None
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise LayerscopeError(
            f"There is no encoding called {name!r}. Try {', '.join(ENCODING.choices or ())}."
        ) from None
    return codecs.lookup(name).name


def _guessed(label: str, text: str, *choices: str) -> Any:
    names = {"auto": "automatic", **{name: name for name in choices}}
    return setting("auto", Spec(label, text, choices=names))


@dataclass(frozen=True, kw_only=True)
class Reading(Settings):
    sheet: str | None = None
    header: int | None = setting(
        None,
        Spec(
            "Header line",
            "The line with the columns' names; 0 if none.",
            int,
            least=0,
            blank="auto",
        ),
    )
    separator: str = _guessed("Separator", "What stands between the cells.", *SEPARATORS)
    decimal: str = _guessed("Decimal mark", "Whether a half is 0.5 or 0,5.", "point", "comma")
    dates: str = _guessed("Dates", "How to read 01/02/2024.", "day-first", "month-first")
    short_rows: str = _guessed("Short rows", "Fill lets a row lack its last cells.", "fill")
    totals: str = _guessed(
        "Totals", "Whether a last line that is called a total is a row.", "skip", "keep"
    )
    encoding: str | None = None
    """Any that Python knows. None is detected."""
    missing: tuple[str, ...] = ()
    """Further marks for a missing value."""
    keep: tuple[str, ...] = ()
    """Values to take as they are, although they look like such marks or like typos."""
    kinds: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        spelled = {mark: name for name, mark in SEPARATORS.items()} | {"\\t": "tab", ".": "point"}
        for name in ("separator", "decimal"):
            object.__setattr__(self, name, spelled.get(getattr(self, name), getattr(self, name)))
        for name in ("missing", "keep"):
            object.__setattr__(self, name, tuple(str(v).strip() for v in getattr(self, name)))
        if self.encoding is not None:
            object.__setattr__(self, "encoding", _text_encoding(self.encoding))
        kinds = dict(self.kinds).items()
        object.__setattr__(self, "kinds", tuple((str(c), KIND.check(kind)) for c, kind in kinds))
        super().__post_init__()

    def kind_of(self, name: str, number: int) -> str | None:
        return self._plain_kinds.get(plain(name)) or self._plain_kinds.get(plain(str(number)))

    @cached_property
    def _plain_kinds(self) -> dict[str, str]:
        return {plain(column): kind for column, kind in self.kinds}


@dataclass(frozen=True)
class Answer:
    label: str
    setting: str
    value: Any

    @property
    def option(self) -> str:
        """As the command line spells it."""
        if self.setting == "kinds":
            return f'--kind "{"=".join(self.value)}"'
        text = str(self.value)
        value = text if re.fullmatch(r"[-.\w]+", text) else f'"{text}"'
        return f"--{self.setting.replace('_', '-')}={value}"

    def applied(self, reading: Reading) -> Reading:
        old = getattr(reading, self.setting)
        new: Any = (*old, self.value) if isinstance(old, tuple) else self.value
        return replace(reading, **{self.setting: new})


@dataclass(frozen=True)
class Question:
    text: str
    answers: tuple[Answer, ...]
    columns: tuple[str, ...] = ()
    """It matters only if one of these is used. None at all means the whole table."""
    only_for_training: bool = False
    """Whether it concerns one row alone, which a prediction can flag instead."""

    def concerns(self, used: set[str]) -> bool:
        return not self.columns or not used.isdisjoint(self.columns)

    def __str__(self) -> str:
        return self.text + "".join(f" {each.label}: {each.option}." for each in self.answers)


class QuestionError(LayerscopeError):
    def __init__(self, question: Question) -> None:
        super().__init__(str(question))
        self.question = question


@dataclass(frozen=True)
class Pasted:
    text: str
    name: str = "pasted cells"
