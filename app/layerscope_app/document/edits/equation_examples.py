"""The equations that File ▸ New equation starts from."""

from dataclasses import dataclass

from layerscope.setup.equations import setup_for_equation
from layerscope.setup.options import configured
from layerscope.setup.physics_options import parse_ranges
from layerscope.setup.setup import Setup


@dataclass(frozen=True)
class Example:
    label: str
    functions: tuple[str, ...]
    ranges: tuple[str, ...]
    terms: tuple[str, ...] = ()
    constants: tuple[str, ...] = ()

    def setup(self) -> Setup:
        blank = setup_for_equation(self.functions, parse_ranges(self.ranges))
        return configured(blank, physics=self.terms, constant=self.constants)


EXAMPLES = (
    Example("Blank", ("u",), ("x=0:1",)),
    Example(
        "Pendulum",
        ("y",),
        ("t=0:5",),
        ("d(y,t,2) + 9.81*sin(y) = 0", "y = 1.5 at t=0", "d(y,t) = 0 at t=0"),
    ),
    Example(
        "Heat in a rod",
        ("u",),
        ("x=0:1", "t=0:1"),
        ("d(u,t) = 0.1*d(u,x,2)", "u = sin(pi*x) at t=0", "u = 0 at x=0", "u = 0 at x=1"),
    ),
    Example(
        "Energy level in a box",
        ("psi",),
        ("x=0:1",),
        ("-0.5*d(psi,x,2) = E*psi", "psi = 0 at x=0", "psi = 0 at x=1", "d(psi,x) = 1 at x=0"),
        ("E=17",),
    ),
    Example(
        "Predator and prey",
        ("r", "p"),
        ("t=0:5",),
        (
            "d(r,t) = 2*r - 0.04*r*p",
            "d(p,t) = 0.02*r*p - 1.06*p",
            "r = 100 at t=0",
            "p = 15 at t=0",
        ),
    ),
    Example(
        "Bending beam",
        ("y",),
        ("x=0:1",),
        (
            "d(y,x,4) = -1",
            "y = 0 at x=0",
            "d(y,x) = 0 at x=0",
            "d(y,x,2) = 0 at x=1",
            "d(y,x,3) = 0 at x=1",
        ),
    ),
)
