"""Recognises an activation, however many operators an exporter spells it with.

A chain of operators that treats each node alone is a function of one number. It is worked out on
a grid from −10⁶ to 10⁶ and beside each of its constants, and must equal one of our activations
there to rounding. So the two forms of GELU, which differ by 0.0005, are told apart.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from layerscope.arrays import Array
from layerscope.errors import LayerscopeError
from layerscope.exchange.assembly import Assembly
from layerscope.exchange.signal import Signal
from layerscope.network.activations import ACTIVATIONS

LONGEST = 40
_FAR = np.geomspace(1e-6, 1e6, 73)
_GRID = np.concatenate([np.linspace(-9.97, 10.03, 301), _FAR, -_FAR, [0]])
_ROUNDING = 3e-7


@dataclass(eq=False)
class Curve:
    """`function(*operands)` for each node of `base`. Without operands, it is the base itself."""

    base: Signal
    operator: str = ""
    function: Callable[..., Array] | None = None
    operands: tuple["Curve | float", ...] = ()
    line: tuple[float, float] | None = (1, 0)
    """Its slope and offset, if it is a straight line."""
    chain: list["Curve"] = field(default_factory=list)
    """All that it is made from, in order, and itself last."""
    signal: Signal | None = None

    def __post_init__(self) -> None:
        earlier = (x for each in self.operands if isinstance(each, Curve) for x in each.chain)
        self.chain = [*dict.fromkeys(earlier), self]
        if self.function is not None:
            self.line = self._as_line(self.function)

    def _as_line(self, function: Callable[..., Array]) -> tuple[float, float] | None:
        curves = [each for each in self.operands if isinstance(each, Curve)]
        by_constant = self.operator == "Mul" or (
            self.operator == "Div" and self.operands[0] in curves
        )
        straight = self.operator in ("Add", "Sub", "Neg") or (by_constant and len(curves) == 1)
        if not (straight and all(each.line for each in curves)):
            return None
        lines = [x.line or (0, 0) if isinstance(x, Curve) else (0, x) for x in self.operands]
        slopes = [
            offset if by_constant and not isinstance(x, Curve) else slope
            for x, (slope, offset) in zip(self.operands, lines, strict=True)
        ]
        offsets = [offset for _, offset in lines]
        return float(function(*np.array(slopes))), float(function(*np.array(offsets)))

    def given(self, known: "Curve", values: Array) -> Array | None:
        """Its values given those of an earlier curve, if it depends on nothing else."""
        found = {known: values}
        for each in self.chain:
            operands = [found.get(x) if isinstance(x, Curve) else x for x in each.operands]
            if each.function and each is not known and all(x is not None for x in operands):
                found[each] = np.asarray(each.function(*operands), np.float64)
        return found.get(self)

    def settled(self, assembly: Assembly) -> Signal:
        if self.signal is None:
            self.signal = self._settle(assembly)
        return self.signal

    def _settle(self, assembly: Assembly) -> Signal:
        if self.line:
            return self.base if self.line == (1, 0) else self.base.affine(*self.line)
        constants = np.array([x for c in self.chain for x in c.operands if isinstance(x, float)])
        constants = constants[np.abs(constants) < 1e30]
        grid = np.concatenate([_GRID, constants * 0.999, constants, constants * 1.001])
        lines = [each for each in self.chain if each.line and each.line[0]]
        for inner in (*reversed(lines), *(each for each in self.chain[-2::-1] if not each.line)):
            slope, offset = inner.line or (1, 0)
            values = self.given(self.chain[0] if inner.line else inner, (grid - offset) / slope)
            if values is not None and (found := _match(grid, values)):
                name, alpha, scale, shift = found
                z = self.base if inner.line else inner.settled(assembly)
                return assembly.activated(z, name, alpha, (slope, offset)).affine(scale, shift)
        if self.operator in ("Add", "Sub"):
            first, second = self.operands
            if isinstance(first, Curve) and isinstance(second, Curve):
                sign = 1 if self.operator == "Add" else -1
                return assembly.total(
                    first.settled(assembly), second.settled(assembly).affine(sign, 0)
                )
        names = dict.fromkeys(each.operator for each in self.chain if not each.line)
        raise LayerscopeError(
            f"It uses {', '.join(names)} in a way that is none of Layerscope's activations."
        )


def _match(z: Array, values: Array) -> tuple[str, float | None, float, float] | None:
    """The activation and its α for which values = scale · f(z) + shift. Scale 1 is preferred."""
    finite = np.isfinite(values)
    if not finite[np.abs(z) < 80].all():  # beyond that, e^z overflows in float32 anyway
        return None
    z, values, found = z[finite], values[finite], []
    weights = 1 / (1 + np.abs(z))
    for name, entry in ACTIVATIONS.items():
        if name in ("linear", "softmax"):
            continue
        basis = [entry.curve(z, 0)[0], np.ones_like(z)]
        basis += [] if entry.alpha is None else [entry.curve(z, 1)[0] - basis[0]]
        columns = np.array(basis).T
        fit = np.linalg.lstsq(columns * weights[:, None], values * weights)[0]
        scale, shift, *with_alpha = fit.tolist()
        room = _ROUNDING * abs(scale) * (1 + np.abs(columns @ fit - shift) / (abs(scale) or 1))
        if not scale or not (np.abs(columns @ fit - values) <= room).all():
            continue
        alpha = float(f"{with_alpha[0] / scale:.7g}") if with_alpha else None
        if alpha is None or alpha > 1e-12:
            scale = float(np.sign(scale)) if abs(abs(scale) - 1) < _ROUNDING else scale
            shift = round(shift) if abs(shift - round(shift)) < _ROUNDING * abs(scale) else shift
            found.append((name, None if alpha == entry.alpha else alpha, scale, shift))
            if abs(scale) == 1:
                return found[-1]
    return found[0] if found else None
