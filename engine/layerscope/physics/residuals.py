"""One region's residuals for a network, with their gradient and their Jacobian."""

from functools import cached_property

import numpy as np

from layerscope.arrays import Array
from layerscope.network.network import Network
from layerscope.network.passes import Workspace
from layerscope.network.plan import Plan
from layerscope.physics.terms import Region, Terms


class Residuals:
    """It reads the network's live parameters. Call `place`, and then `values` or the like.

    In an ensemble, points and results have an axis of members before that of the points. A point
    at which a term has no finite value or slope is left out, as a residual of 0.
    """

    def __init__(self, terms: Terms, region: Region, network: Network, count: int) -> None:
        self._terms, self.region, self._network = terms, region, network
        self._laws = [terms.laws[place] for place in region.terms]
        self.count, self.size = count, count * len(self._laws)
        self._shape = (*network.parameters.shape[:-1], count, len(region.stencil.shifts))
        self._space = Workspace(network.graph, network.parameters, count * self._shape[-1])

    def place(self, points: Array, factors: Array, finer: float = 1) -> None:
        """`factors` multiply each term's residual at each point. `finer` divides the spacing."""
        stencil = self.region.stencil
        self.points, self.factors = points, factors
        # Spacings are powers of two, so that x ± h is rarely rounded, even where x is large.
        spacings = 2 ** np.round(np.log2(stencil.spacing * self._terms.domain.lengths(points)))
        spacings /= finer
        self._powers = np.array([(spacings ** -np.array(each)).prod(-1) for each in stencil.orders])
        around = points[..., None, :] + stencil.shifts * spacings[..., None, :]
        x = self._terms.preparation.encode(around.reshape(-1, points.shape[-1]))
        self._space.x[...] = x.reshape(*points.shape[:-2], -1, x.shape[-1])

    def derivatives(self) -> Array:
        """As `Terms` takes them, from a forward pass."""
        self._space.forward.run()
        found = []
        for k, (centre, spread) in enumerate(
            zip(self._terms.centres, self._terms.spreads, strict=True)
        ):
            y = self._space.output[..., k].reshape(self._shape)
            own = np.moveaxis(y @ self.region.stencil.weights.T, -1, 0) * self._powers * spread
            own[0] += centre
            found.append(own)
        return np.array(found)

    def values(self, constants: Array, left_out: float = 0) -> Array:
        """Terms × points."""
        look_up = self._terms.reader(self.region, self.points, self.derivatives(), constants)
        found = np.empty((len(self._laws), *self._shape[:-1]))
        for out, law, factor in zip(found, self._laws, self.factors, strict=True):
            out[...] = law.residual.evaluate(look_up)[-1] * factor
        return finite(found, left_out)

    def sizes(self, constants: Array, derivatives: Array) -> tuple[Array, Array]:
        """At each point: of the residuals, and of the derivatives that have to cancel in them."""
        residuals, slopes, _ = self.linearised(constants, derivatives)
        parts = np.abs(slopes * derivatives)[:, :, 1:].sum((0, 1, 2))
        return np.linalg.norm(residuals, axis=0), parts

    def add_gradient(self, constants: Array, gradient: Array) -> Array:
        """Of the sum of their squares, by the weights. Returns that sum."""
        residuals, by_derivative, _ = self.linearised(constants)
        self._pass_back((2 * residuals[:, None, None] * by_derivative).sum(0))
        gradient += self._backward[2]
        squares: Array = np.square(residuals).sum((0, -1))
        return squares

    def jacobian(self, constants: Array, out: Array) -> Array:
        """Of a single network: residuals × (weights, then constants). Returns the residuals."""
        residuals, by_derivative, by_constant = self.linearised(constants)
        count, neighbours = self._shape
        for place, rows in enumerate(out.reshape(len(residuals), count, -1)):
            self._pass_back(by_derivative[place])
            blocks = self._network.graph.blocks(rows)
            for stage, block in zip(self._space.stages, blocks, strict=True):
                read, delta = (
                    each.T.reshape(-1, count, neighbours).swapaxes(0, 1)
                    for each in (stage.read, stage.delta)
                )
                np.matmul(read, delta.mT, out=block)  # ∂r/∂wᵢⱼ = Σ yᵢ δⱼ over the neighbours
            rows[:, self._network.graph.length :] = by_constant[place].T
        return residuals

    def linearised(
        self, constants: Array, derivatives: Array | None = None
    ) -> tuple[Array, Array, Array]:
        """For each term: its residuals, and their slopes by the derivatives and the constants."""
        derivatives = self.derivatives() if derivatives is None else derivatives
        found = []
        for law, factor in zip(self._laws, self.factors, strict=True):
            parts = self._terms.linearised(
                law.residual, self.region, self.points, derivatives, constants
            )
            found.append([finite(part * factor) for part in parts])
            for slopes in found[-1][1:]:
                slopes *= np.isfinite(parts[0])
        residuals, by_derivative, by_constant = map(np.array, zip(*found, strict=True))
        return residuals, by_derivative, by_constant

    def _pass_back(self, by_derivative: Array) -> None:
        back, g, _ = self._backward
        for k, (slopes, spread) in enumerate(zip(by_derivative, self._terms.spreads, strict=True)):
            by_order = np.moveaxis(slopes * self._powers * spread, 0, -1)
            g[..., k] = (by_order @ self.region.stencil.weights).reshape(g.shape[:-1])
        back.run()

    @cached_property
    def _backward(self) -> tuple[Plan, Array, Array]:
        back, g = Plan(), self._space.buffer(self._network.graph.outputs)
        gradient = np.empty_like(self._network.parameters)
        self._space.backward(back, g, gradient)
        return back, g, gradient


def finite(values: Array, otherwise: float = 0) -> Array:
    return values if np.isfinite(values.sum()) else np.where(np.isfinite(values), values, otherwise)
