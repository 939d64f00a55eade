"""A setup's choices in words, for telling one run from another."""

from collections.abc import Iterable, Sequence

from layerscope.data.builtin import Sample
from layerscope.data.usage import Usage
from layerscope.model.uncertainty import INTERVAL
from layerscope.network.layer import Layer
from layerscope.settings import Settings, specs
from layerscope.setup.setup import Setup
from layerscope.training.settings import THRESHOLD

ABSENT = "–"


def described(setup: Setup) -> dict[str, str]:
    *hidden, output = layers = setup.graph.layers
    found = {"Hidden": ",".join(str(layer.size) for layer in hidden) or "none"}
    for name, spec in specs(Layer).items():
        if name != "size":
            among = hidden if name in ("activation", "alpha", "dropout") else layers
            found[spec.label] = _one_or_each([spec.show(getattr(each, name)) for each in among])
    found |= {
        "Output": output.activation,
        "Skips": str(sum(len(layer.skips) for layer in layers)),
        "Cut edges": str(sum(len(layer.cuts) for layer in layers)),
        **training_described(setup),
        "Physics": _joined(term.formula for term in setup.physics.terms),
        "Physics weight": _joined(f"{term.weight:g}" for term in setup.physics.terms),
        "Range": _joined(map(str, setup.physics.ranges)),
        "Constants": _joined(map(str, setup.physics.constants)),
    }
    found.pop(INTERVAL.label, None)  # it changes no weight
    if not setup.preparation.two_classes:
        found.pop(THRESHOLD.label, None)
    if dataset := setup.dataset:
        usage = dataset.usage
        found |= _shown(dataset.sample or Sample()) | {"Data": dataset.table.name} | _shown(usage)
        if dataset.sample and dataset.sample.name == "formula":
            found["Formula"] = dataset.sample.formula
        found["Group"] = usage.group if usage.group and usage.split_by == "group" else "none"
        found["Split"] = ",".join(f"{share:g}" for share in usage.shares)
        for name in ("inputs", "targets", "derived", "logs", "sigmas"):
            found[name.capitalize()] = _joined(getattr(usage, name))
    return found


def training_described(setup: Setup) -> dict[str, str]:
    training = setup.training
    every = specs(type(training)) | specs(Setup)
    idle = {every[name].label for name in setup.ignores & every.keys() if setup.equations}
    found = {
        "Optimizer": training.optimizer.label,
        **_shown(training.optimizer),
        **_shown(training.in_effect),
        **_shown(setup),
    }
    return {label: text for label, text in found.items() if label not in idle}


def differing(setups: Sequence[Setup]) -> dict[str, list[str]]:
    """Each setting on which they do not all agree, with its value in each."""
    each = [described(setup) for setup in setups]
    labels = dict.fromkeys(label for one in each for label in one)
    columns = {label: [one.get(label, ABSENT) for one in each] for label in labels}
    return {label: texts for label, texts in columns.items() if len({*texts} - {ABSENT}) > 1}


def physics_settings(setup: Setup) -> str:
    """The settings whose defaults change when terms are added."""
    now = described(setup)
    text = f"For the physics, this run is in {setup.dtype}"
    if not setup.equations:
        return f"{text}."
    hidden = ", ".join(f"{layer.size} {layer.activation}" for layer in setup.graph.layers[:-1])
    return f"{text}, with {now['Optimizer']} and hidden layers of {hidden or 'no'} nodes."


def _shown(settings: Settings | Usage) -> dict[str, str]:
    return {s.label: s.show(getattr(settings, name)) for name, s in specs(type(settings)).items()}


def _one_or_each(texts: list[str]) -> str:
    return texts[0] if len(set(texts)) == 1 else ", ".join(texts) or ABSENT


def _joined(texts: Iterable[str]) -> str:
    return "; ".join(texts) or "none"
