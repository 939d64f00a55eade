"""A solution's residuals at points that it was not trained on, relative to its own size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from layerscope.arrays import Array
from layerscope.network.network import Network
from layerscope.physics.residuals import Residuals
from layerscope.physics.terms import Region, Terms
from layerscope.randomness import Purpose, stream

_POINTS, _SIGNALS = 4096, 4_000_000
_ROUNDING = 1e-5
"""In the network's units, a spread below this is numerical error."""
_FRESH = 2**32 - 1
"""The stream of a round that training never reaches."""


@dataclass(frozen=True)
class TermResidual:
    """A residual of 0.01 is what an error of 1% of the solution's spread would cause."""

    formula: str
    mean: float
    """The root mean square."""
    worst: float
    where: dict[str, float]
    """The inputs at the worst place."""


class FreshResiduals:
    """Of one network, or of an ensemble's mean."""

    def __init__(self, terms: Terms, network: Network, constants: Array) -> None:
        self.terms, self.constants = terms, constants
        self._network = Network.around(network.graph, network.parameters.astype(np.float64))
        self._rng = stream(0, Purpose.PHYSICS, _FRESH)
        self.points = terms.domain.sample(self._count(1), {}, self._rng)
        """Even over the whole range."""

    def _count(self, neighbours: int) -> int:
        signals = neighbours * self._network.graph.nodes * self._network.members
        return max(64, min(_POINTS, _SIGNALS // signals))

    def outputs(self, network: Network) -> Array:
        """At `points`, in the network's units."""
        found = network.predict(self.terms.preparation.encode(self.points))
        mean: Array = found.mean(0) if found.ndim > 2 else found
        return mean

    @cached_property
    def sizes(self) -> Array:
        """Each target's spread over the range, in the network's units.

        A solution that is nearly constant is measured against a thousandth of its value.
        """
        terms, y = self.terms, self.outputs(self._network)
        sizes = np.where(y.std(0) < _ROUNDING, 1e-2, y.std(0))
        sizes = np.maximum(sizes, 1e-3 * np.abs(y.mean(0) + terms.centres / terms.spreads))
        logs = [target.log for target in terms.preparation.targets]
        found: Array = np.where(logs, np.minimum(sizes, 1 / terms.spreads), sizes)
        return found

    @property
    def is_zero(self) -> bool:
        values = self.outputs(self._network) + self.terms.centres / self.terms.spreads
        logs = any(target.log for target in self.terms.preparation.targets)
        return not logs and bool(np.abs(values).mean() < _ROUNDING)

    def of_terms(self) -> list[TermResidual]:
        terms, found = self.terms, dict[int, TermResidual]()
        inputs = terms.preparation.inputs
        for region in terms.regions:
            count = self._count(len(region.stencil.shifts))
            points = terms.domain.sample(count // 8 if region.at else count, region.at, self._rng)
            for place, values in zip(region.terms, np.abs(self.at(region, points)), strict=True):
                known = np.nan_to_num(values, nan=-1)
                worst = int(known.argmax())
                found[place] = TermResidual(
                    terms.physics.terms[place].formula,
                    float(np.sqrt(np.square(known[known >= 0]).mean()))
                    if known[worst] >= 0
                    else np.nan,
                    float(values[worst]),
                    {each.name: float(x) for each, x in zip(inputs, points[worst], strict=True)},
                )
        return [found[place] for place in sorted(found)]

    def at(self, region: Region, points: Array) -> Array:
        """The region's terms × points, signed. NaN where a term has no value.

        The neighbours are closer than in training, so that an error of the differences shows too.
        """
        terms, found = self.terms, []
        residuals = Residuals(terms, region, self._network, len(points))
        residuals.place(points, np.ones(len(region.terms)), finer=2)
        with np.errstate(all="ignore"):
            derivatives = residuals.derivatives()
            derivatives = derivatives.mean(2) if derivatives.ndim > 3 else derivatives
            solution = derivatives, self.sizes * terms.spreads
            scales = terms.scales(region, points, self.constants, solution)
            look_up = terms.reader(region, points, derivatives, self.constants)
            for place, scale in zip(region.terms, scales, strict=True):
                found.append(terms.laws[place].residual.evaluate(look_up)[-1] / scale)
        return np.where(np.isfinite(found), found, np.nan)
