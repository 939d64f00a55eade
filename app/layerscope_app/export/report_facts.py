"""The facts of a run, for both the report and `train --json`. It imports no Qt."""

from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from layerscope.analysis.evidence_summary import evidence_summary
from layerscope.analysis.importance import Importance
from layerscope.analysis.scores import PartScores
from layerscope.model.dataset import Dataset
from layerscope.model.variable import Variable
from layerscope.names import listed
from layerscope.physics.verdict import Verdict
from layerscope.project.project import Project
from layerscope.setup.physics_options import all_train_notice
from layerscope.setup.setup import Setup
from layerscope_app.export.report_methods import methods
from layerscope_app.words import significant


def run_facts(project: Project) -> dict[str, Any]:
    """What takes no computing. Take them before scoring, which marks the test rows as seen."""
    setup, state, dataset = project.setup, project.state, project.setup.dataset
    kept = state.kept_epoch or state.epoch
    curves = {"train": state.history.train, "validation": state.history.validation}
    return {
        "version": version("layerscope"),
        "data": dataset.table.name if dataset else None,
        "task": "classes" if setup.preparation.classes else "regression",
        "columns": _columns(setup),
        "split": _split(dataset) | {"notice": all_train_notice(setup)} if dataset else None,
        "network": list(setup.graph.sizes.values()),
        "layers": _layers(setup),
        "parameters": setup.graph.parameter_count,
        "settings": setup.training.as_values(),
        "dtype": setup.dtype,
        "ensemble": setup.ensemble,
        "threshold": setup.threshold if setup.preparation.two_classes else None,
        "epochs": state.epoch,
        "kept_epoch": kept,
        "changes": [{"epoch": mark.epoch, "text": mark.text} for mark in state.history.marks],
        "loss": {name: float(curve[kept - 1]) for name, curve in curves.items() if len(curve)},
        "classes": setup.preparation.classes,
        "test_seen_before": bool(dataset and dataset.holdout.test_seen),
    }


def evidence_facts(project: Project) -> dict[str, Any]:
    """Empty unless the penalties were set automatically."""
    setup = project.setup
    if setup.dataset and setup.training.l2 is None and project.state.epoch and not setup.equations:
        return {"evidence": asdict(evidence_summary(project.model, project.dataset))}
    return {}


def result_facts(
    project: Project, scores: dict[str, PartScores], importance: Importance, verdict: Verdict | None
) -> dict[str, Any]:
    return {
        **{part: asdict(each) for part, each in scores.items()},
        **importance.as_values(),
        "methods": methods(project, scores, importance, verdict),
    }


def evidence_in_words(evidence: dict[str, Any], parameters: int) -> str:
    sentences = [
        f"The noise in {name} is about {significant(level, 2)}."
        for name, level in evidence["noise"].items()
    ]
    if (effective := evidence["effective_parameters"]) is not None:
        sentences.append(
            f"The rows determine about {effective:.0f} of the {parameters:,} parameters."
        )
    sentences.append(f"Inputs switched off: {listed(evidence['switched_off'], 12) or 'none'}.")
    return " ".join(sentences)


def _split(dataset: Dataset) -> dict[str, Any]:
    usage = dataset.usage
    return {
        "by": usage.split_by,
        "group": usage.group if usage.split_by == "group" else None,
        "automatic": usage.split_guessed,
        "seed": usage.split_seed,
        "rows": {part: len(rows) for part, rows in dataset.rows.items()},
        "copies": dataset.split.copies,
        "equal_by_chance": dataset.split.equal_by_chance,
    }


def _columns(setup: Setup) -> list[dict[str, Any]]:
    preparation = setup.preparation

    def described(variable: Variable, role: str) -> dict[str, Any]:
        measured = preparation.from_data and variable.categories is None
        if setup.physics.standalone and role == "target":  # its ends are only a first guess
            measured = False
        return {
            "name": variable.name,
            "unit": variable.unit,
            "role": role,
            "kind": variable.kind,
            "log": variable.log,
            "categories": variable.labels or None,
            "range": [variable.low, variable.high] if measured else None,
        }

    roles = {
        "target": preparation.targets,
        "input": preparation.inputs,
        "derived": preparation.derived,
    }
    return [described(each, role) for role, variables in roles.items() for each in variables]


def _layers(setup: Setup) -> list[dict[str, Any]]:
    graph = setup.graph
    return [
        {
            "size": layer.size,
            "activation": layer.activation,
            "alpha": layer.alpha,
            "dropout": layer.dropout,
            "initialiser": layer.initialiser,
            "scale": layer.scale,
            "bias": layer.bias,
            "frozen": layer.frozen,
            "skips": [graph.index(source) + 1 for source in layer.skips],
            "cut_edges": len(layer.cuts),
        }
        for layer in graph.layers
    ]
