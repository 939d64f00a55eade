"""The built-in sets: toy problems drawn from a seed, and small real tables."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from layerscope.arrays import Array
from layerscope.data.roles import guess_usage
from layerscope.data.table import Column, Table
from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.formulas.parsing import parse
from layerscope.randomness import Purpose, stream
from layerscope.settings import Settings, Spec, setting
from layerscope_resources import FOLDER

Rng = np.random.Generator


@dataclass(frozen=True)
class Toy:
    label: str
    note: str
    draw: Callable[[Rng, int], tuple[Array, Array]]
    """Clean inputs, within about ±3, and their targets."""
    classes: tuple[str, ...] = ()
    names: tuple[str, str] = ("x", "y")
    """Of a lone input, and of a target that is a quantity."""
    truth: Callable[[Array], Array] | None = None
    """The curve behind the rows."""


@dataclass(frozen=True)
class Real:
    label: str
    note: str
    target: str
    to_fit: bool = False
    """Whether it starts with the recipe for users' tables, being too hard for a tiny network."""


def _polar(radius: Array, angle: Array) -> Array:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _circle(rng: Rng, rows: int) -> tuple[Array, Array]:
    inside = np.arange(rows) % 2
    radius = np.where(inside, 1.2 * np.sqrt(rng.random(rows)), rng.uniform(1.7, 2.7, rows))
    return _polar(radius, rng.uniform(0, 2 * np.pi, rows)), inside


def _xor(rng: Rng, rows: int) -> tuple[Array, Array]:
    x = rng.uniform(0.2, 2.7, (rows, 2)) * rng.choice([-1, 1], (rows, 2))
    return x, x[:, 0] * x[:, 1] < 0


def _moons(rng: Rng, rows: int) -> tuple[Array, Array]:
    lower = np.arange(rows) % 2
    upper_arc = _polar(np.full(rows, 1.8), rng.uniform(0, np.pi, rows)) - [0.9, 0.4]
    return upper_arc * (1 - 2 * lower[:, None]), lower


def _spiral(rng: Rng, rows: int) -> tuple[Array, Array]:
    arm, along = np.arange(rows) % 2, rng.uniform(0.08, 1, rows)
    return _polar(2.8 * along, np.pi * (3 * along + arm)), arm


def _blobs(rng: Rng, rows: int) -> tuple[Array, Array]:
    blob = np.arange(rows) % 3
    centres = _polar(np.full(rows, 1.6), np.pi * (0.5 + blob * 2 / 3))
    return centres + rng.normal(0, 0.5, (rows, 2)), blob


def _sine_wave(x: Array) -> Array:
    y: Array = np.sin(2 * x)
    return y


def _sine(rng: Rng, rows: int) -> tuple[Array, Array]:
    x = rng.uniform(-3, 3, (rows, 1))
    return x, _sine_wave(x[:, 0])


def _hills(rng: Rng, rows: int) -> tuple[Array, Array]:
    x = rng.uniform(-3, 3, (rows, 2))
    return x, np.sin(x[:, 0]) * np.cos(x[:, 1] / 1.5)


def _damped_oscillation(t: Array) -> Array:
    """It solves x″ + 0.4 x′ + 4 x = 0, from rest at x = 1."""
    rate = np.sqrt(3.96)
    x: Array = np.exp(-0.2 * t) * (np.cos(rate * t) + 0.2 / rate * np.sin(rate * t))
    return x


def _oscillator(rng: Rng, rows: int) -> tuple[Array, Array]:
    t = rng.uniform(0, 8 / 3, (rows, 1))
    return t, _damped_oscillation(t[:, 0])


@lru_cache(8)
def _from_formula(text: str) -> Toy:
    """Of x, or of x1 and x2. Rows fall only where the formula has a value."""
    names = ["x1", "x2"] if re.search(r"\bx[12]\b", text, re.IGNORECASE) else ["x"]
    formula = parse(text, names)

    def draw(rng: Rng, rows: int) -> tuple[Array, Array]:
        x, y = np.empty((0, len(names))), np.empty(0)
        for _ in range(20):
            tried = rng.uniform(-3, 3, (rows, len(names)))
            with np.errstate(all="ignore"):
                values = formula(tried)
            usable = np.abs(values) < 1e30
            x, y = np.concatenate([x, tried[usable]]), np.concatenate([y, values[usable]])
            if len(y) >= rows:
                return x[:rows], y[:rows]
        raise LayerscopeError(f"{text} has no finite value for almost any input from −3 to 3.")

    truth = (lambda x: formula(x[:, None])) if len(names) == 1 else None
    return Toy(
        "Formula", "Type y = f(x), or f(x1, x2), for inputs from −3 to 3.", draw, truth=truth
    )


_FIRST_FORMULA = "x * sin(2*x) / 2"
_WIDEST_UNSCALED = 10
"""Larger targets are scaled, or a small network would take very long to reach them."""

SETS: dict[str, Toy | Real] = {
    "circle": Toy("Circle", "A disc within a ring.", _circle, ("outside", "inside")),
    "xor": Toy("XOR", "No straight line parts these classes.", _xor, ("same sign", "opposite")),
    "moons": Toy("Moons", "Two interlocking arcs.", _moons, ("upper", "lower")),
    "spiral": Toy("Spiral", "Two arms. It needs more nodes.", _spiral, ("arm A", "arm B")),
    "blobs": Toy("Blobs", "Three classes, for softmax.", _blobs, ("A", "B", "C")),
    "sine": Toy("Sine", "A curve to fit: y = sin 2x.", _sine, truth=_sine_wave),
    "hills": Toy("Hills", "A surface to fit: y = sin x₁ · cos(x₂ / 1.5).", _hills),
    "oscillator": Toy(
        "Oscillator",
        "The first swing of a damped spring, for physics terms.",
        _oscillator,
        (),
        ("t", "x"),
        _damped_oscillation,
    ),
    "formula": _from_formula(_FIRST_FORMULA),
    "iris": Real("Iris", "150 flowers of three species (Anderson; Fisher 1936).", "species"),
    "penguins": Real(
        "Penguins", "344 penguins, with categories and gaps (Horst et al.).", "species"
    ),
    "digits": Real(
        "Digits", "1,797 handwritten digits of 8 × 8 pixels (Alpaydin, Kaynak).", "digit", True
    ),
    "concrete": Real(
        "Concrete", "The strength of 1,030 concrete mixes (Yeh).", "strength (MPa)", True
    ),
}


@dataclass(frozen=True)
class Sample(Settings):
    """A built-in set. Size and noise are for the toy problems."""

    name: str = setting("circle", Spec("Data", "The rows to learn from.", choices=SETS))
    rows: int = setting(
        500,
        Spec("Rows", "How many rows to draw. Few are easy to overfit.", int, least=10, most=10**6),
    )
    noise: float = setting(
        0.2,
        Spec(
            "Noise",
            "The standard deviation of the scatter added to the points, or to a fitted value.",
            least=0,
            most=1,
        ),
    )

    formula: str = _FIRST_FORMULA
    """For the set that is called "formula"."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._entry  # noqa: B018 (it refuses a formula that cannot be read)

    @property
    def _entry(self) -> Toy | Real:
        return _from_formula(self.formula) if self.name == "formula" else SETS[self.name]

    @property
    def toy(self) -> bool:
        return isinstance(SETS[self.name], Toy)

    @property
    def to_watch(self) -> bool:
        entry = SETS[self.name]
        return isinstance(entry, Toy) or not entry.to_fit

    @property
    def truth(self) -> Callable[[Array], Array] | None:
        entry = self._entry
        return entry.truth if isinstance(entry, Toy) else None

    def load(self, **settings: Any) -> tuple[Table, Usage]:
        """The table and its usage. `settings` are those of `guess_usage`."""
        entry, scaled = self._entry, True
        if isinstance(entry, Real):
            from layerscope.data.reading.read import read  # pandas is slow to import

            table, target = (
                replace(read(FOLDER / "data" / f"{self.name}.csv").table, name=self.name),
                entry.target,
            )
            settings.setdefault("use", table.names)  # the corners of a digit are constant
            if self.name == "digits" and "target" not in settings:
                settings.setdefault("task", "classes")
        else:
            table = self._drawn(entry)
            target = table.names[-1]
            scaled = bool(np.abs(table[target].values).max() > _WIDEST_UNSCALED)
        usual: dict[str, Any] = {"target": [target], "scaled": scaled, "split_by": "random"}
        return table, guess_usage(table, **usual | settings)

    def _drawn(self, toy: Toy) -> Table:
        rng = stream(0, Purpose.DATA)
        x, t = toy.draw(rng, self.rows)
        if toy.classes:
            x = x + self.noise * rng.standard_normal(x.shape)
            target = Column("class", "category", t.astype(np.float64), toy.classes)
        else:
            target = Column(toy.names[1], "number", t + self.noise * rng.standard_normal(t.shape))
        names = [toy.names[0]] if x.shape[1] == 1 else ["x1", "x2"]
        inputs = [Column(name, "number", x[:, i].copy()) for i, name in enumerate(names)]
        return Table(self.name, (*inputs, target))
