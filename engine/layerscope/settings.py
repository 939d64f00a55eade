"""Settings are frozen dataclasses whose fields describe themselves.

Forms, command-line options and validation all read the same `Spec`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from layerscope.errors import LayerscopeError


@dataclass(frozen=True)
class Spec:
    label: str
    help: str
    kind: type = float
    least: float = -math.inf
    most: float = math.inf
    above: float = -math.inf
    below: float = math.inf
    choices: Mapping[str, Any] | None = None
    """The allowed names. Each maps to its label, or to a table entry that has one."""
    blank: str | None = None
    """The word that stands for None, where None is allowed."""
    option: str | None = None
    """The command-line option, where it differs from the field's name."""

    def check(self, value: Any) -> Any:
        """The value in its plain form, or an error that says what is allowed."""
        if self.blank and (value is None or (isinstance(value, str) and value == self.blank)):
            return None
        if self.choices is not None:
            for name in self.choices:
                if _spelling(name) == _spelling(str(value)):
                    return name
        elif self.kind is bool:
            if value in (True, False):
                return bool(value)
        elif self._allows_number(value):
            return self.kind(value)
        raise LayerscopeError(f"{self.label} must be {self.allowed}, not {value!r}.")

    def parse(self, text: str) -> Any:
        text = text.strip()
        if self.blank and text.lower() in ("", self.blank):
            return None
        if self.choices is not None:
            return self.check(text)
        try:
            value = self.kind(text.replace("−", "-"))
        except ValueError:
            value = text
        return self.check(value)

    def show(self, value: Any) -> str:
        if value is None:
            return self.blank or ""
        if self.choices is not None:
            entry = self.choices[value]
            return str(getattr(entry, "label", entry))
        if self.kind is bool:
            return "on" if value else "off"
        return f"{value:.12g}"

    @property
    def allowed(self) -> str:
        if self.choices is not None:
            return "one of " + ", ".join(self.choices)
        if self.kind is bool:
            return "true or false"
        bounds = {
            "at least": self.least,
            "above": self.above,
            "at most": self.most,
            "below": self.below,
        }
        span = " and ".join(f"{w} {n:,.10g}" for w, n in bounds.items() if math.isfinite(n))
        noun = "a whole number" if self.kind is int else "a number"
        return noun + (f", {span}" if span else "") + (f", or {self.blank}" if self.blank else "")

    def _allows_number(self, value: Any) -> bool:
        return (
            isinstance(value, Integral if self.kind is int else Real)
            and not isinstance(value, bool)
            and not (value < self.least or self.most < value)  # type: ignore[operator]
            and self.above < value < self.below  # type: ignore[operator]
        )


def _spelling(name: str) -> str:
    return name.lower().replace("_", "-").replace(" ", "-")


def setting(default: Any, spec: Spec) -> Any:
    return field(default=default, metadata={"spec": spec})


def specs(settings: type) -> dict[str, Spec]:
    return {f.name: f.metadata["spec"] for f in fields(settings) if "spec" in f.metadata}


@dataclass(frozen=True)
class Settings:
    """Checks each described field on construction, so a bad value never exists."""

    def __post_init__(self) -> None:
        for name, spec in specs(type(self)).items():
            object.__setattr__(self, name, spec.check(getattr(self, name)))


def values_of(settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in specs(type(settings))}


def differences(old: Settings, new: Settings) -> list[str]:
    """Each changed setting with its new value, such as "Learning rate 0.1"."""
    return [
        f"{spec.label} {spec.show(getattr(new, name))}"
        for name, spec in specs(type(new)).items()
        if getattr(old, name) != getattr(new, name)
    ]


SEED = Spec(
    "Seed",
    "Decides the starting weights, the order of the rows and the dropout masks. "
    "The same seed gives the same run.",
    int,
    least=0,
    most=2**32 - 1,
)
ENSEMBLE = Spec(
    "Ensemble",
    "How many networks to train at once, each from the next seed. Predictions use their mean.",
    int,
    least=1,
    most=256,
)
DTYPE = Spec(
    "Numbers",
    "float32 is quicker, and float64 keeps more digits.",
    choices={"float32": "float32", "float64": "float64"},
)
