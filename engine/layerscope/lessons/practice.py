"""The same exercise with other numbers."""

from dataclasses import replace

import numpy as np

from layerscope.lessons.quantities import BACKWARD, COUNTS
from layerscope.lessons.questions import Question
from layerscope.project.lesson_progress import Situation
from layerscope.project.project import Project


def with_new_numbers(
    question: Question, situation: Situation, rng: np.random.Generator
) -> Situation:
    """Weights and inputs of one decimal, which are kind to a hand calculation."""
    setup = situation.run.setup
    if all(each.name in COUNTS for each in question.quantities):
        *hidden, output = setup.graph.layers
        resized = [replace(h, size=_other_size(h.size, rng), cuts=()) for h in hidden]
        setup = setup.with_layers([*resized, replace(output, cuts=())])
        return replace(situation, run=Project.begin(setup))
    shape = situation.run.start.shape
    start = rng.integers(1, 13, shape) * rng.choice([-1, 1], shape) / 10
    setup.graph.clear_absent(start)
    run, dataset = Project.begin(setup, start), setup.dataset
    needs_target = any(each.name in (*BACKWARD, "t") for each in question.quantities)
    if dataset and (needs_target or situation.row is not None):
        return replace(situation, run=run, row=int(rng.choice(dataset.rows["train"])))
    probe = []
    for variable, (low, high), old in zip(
        setup.preparation.inputs, setup.spans, situation.probe, strict=True
    ):
        decimals = max(1, 1 - int(np.floor(np.log10(high - low))))
        drawn = round(rng.uniform(low, high), decimals)
        probe.append(old if variable.categories or not drawn else drawn)
    return replace(situation, run=run, probe=tuple(probe), row=None)


def _other_size(size: int, rng: np.random.Generator) -> int:
    sizes = range(max(2, size // 2), size + 6)
    return int(rng.choice([each for each in sizes if each != size]))
