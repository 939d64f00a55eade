"""Writing and reading what a model keeps of the rows that it left behind."""

import numpy as np

from layerscope.arrays import Array
from layerscope.model.posterior import Posterior
from layerscope.model.predictor import Summary
from layerscope.model.support import Support
from layerscope.model.uncertainty import Uncertainty
from layerscope.setup.setup import Setup
from layerscope.storage import schema
from layerscope.storage.migrations import ReadArray


def pack_uncertainty(
    found: Uncertainty | None, arrays: dict[str, Array]
) -> schema.SavedUncertainty | None:
    if found is None:
        return None
    length = len(found.posteriors[0].factor) if found.posteriors else 0
    if length:
        lower = np.tril_indices(length)
        arrays["posterior"] = np.array([each.factor[lower] for each in found.posteriors])
    return schema.SavedUncertainty(
        found.learnt, found.given, found.rows, found.effective, found.all_layers, length
    )


def pack_support(found: Support | None, arrays: dict[str, Array]) -> schema.SavedSupport | None:
    if found is None:
        return None
    arrays |= {f"support/{n}": getattr(found, n) for n in ("projection", "centres", "whitening")}
    clusters, directions = found.centres.shape
    return schema.SavedSupport(found.rows, clusters, directions, found.reach)


def read_summary(saved: schema.Saved, setup: Setup, read: ReadArray) -> Summary:
    return Summary(
        _uncertainty(saved.uncertainty, setup, read) if saved.uncertainty else None,
        _support(saved.support, setup, read) if saved.support else None,
    )


def _uncertainty(saved: schema.SavedUncertainty, setup: Setup, read: ReadArray) -> Uncertainty:
    graph, length, targets = setup.graph, saved.parameters, (*saved.learnt, *saved.given)
    trends = [trend for each in targets for trend in each.noise.trends]
    if not (
        length in (0, graph.length, (graph.fan_ins[-1] + 1) * graph.outputs)
        and len(saved.learnt) == graph.outputs
        and len(saved.given) in (0, graph.outputs)
        and len({len(each.multipliers) for each in targets}) == 1
        and all(0 <= trend.column <= graph.inputs and trend.values for trend in trends)
    ):
        raise ValueError("bad intervals")
    posteriors = []
    if length:
        for values in read("posterior", "float64", setup.ensemble, length * (length + 1) // 2):
            factor = np.zeros((length, length), order="F")
            factor[np.tril_indices(length)] = values
            posteriors.append(Posterior(factor))
    return Uncertainty(
        tuple(posteriors), saved.learnt, saved.given, saved.rows, saved.effective, saved.all_layers
    )


def _support(saved: schema.SavedSupport, setup: Setup, read: ReadArray) -> Support:
    clusters, directions = saved.clusters, saved.directions
    return Support(
        saved.rows,
        read("support/projection", "float64", setup.graph.inputs, directions),
        read("support/centres", "float64", clusters, directions),
        read("support/whitening", "float64", clusters, directions, directions),
        saved.reach,
    )
