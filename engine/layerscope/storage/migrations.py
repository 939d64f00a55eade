"""Files of the older format versions, put into the terms of the present one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from layerscope.arrays import Array
from layerscope.setup.setup import Setup
from layerscope.storage import schema
from layerscope.training.checkpoints import Checkpoint
from layerscope.training.solvers.optimizer import SolverState
from layerscope.training.state import TrainingState

Json = dict[str, Any]
ReadArray = Callable[..., Array]
"""From a name, a dtype and a shape."""


def description(saved: Json, version: int) -> Json:
    """The contents of project.json."""
    if version == 1:
        _to_version_2(saved)
    if version <= 2:
        _to_version_3(saved)
    _to_version_4(saved)
    return saved


def _to_version_2(saved: Json) -> None:
    run = saved["run"]
    own = {key: value for key, value in run.items() if key != "film"}
    run["checkpoints"] = [
        {"training": {}, "moment": own | {"epochs": epoch}} for epoch in run.get("film", ())
    ]


def _to_version_3(saved: Json) -> None:
    _project(saved)
    if margins := saved.get("margins"):  # one half-width for all rows: a multiple of a unit noise
        noise = {"mean": 1.0, "log_level": 0.0}
        by_target = list(zip(*margins["half_widths"], strict=True))
        learnt = [{"noise": noise, "multipliers": each} for each in by_target]
        saved["uncertainty"] = {"learnt": learnt, "rows": margins["rows"]} if learnt else None
    for kept in saved.get("kept", ()):
        kept["score"] = kept["merit"]
        _project(kept["project"])
    if sweep := saved.get("sweep"):
        _setup(sweep["base"])
        for outcome in sweep["outcomes"].values():
            outcome["score"] = outcome["merit"]


def _to_version_4(saved: Json) -> None:
    """The likelier class was always chosen."""
    setups = [saved, *(kept["project"] for kept in saved.get("kept", ()))]
    if sweep := saved.get("sweep"):
        setups.append(sweep["base"])
    for setup in setups:
        setup["settings"]["threshold"] = 0.5


def _project(saved: Json) -> None:
    _setup(saved)
    run = saved["run"]
    _state(run)
    for checkpoint in run.get("checkpoints", ()):
        checkpoint["state"] = _state(checkpoint["moment"])
    for mark in run["marks"]:
        mark["new_loss"] = "Loss:" in mark["text"]


def _setup(saved: Json) -> None:
    saved["settings"] = {
        key: saved[key] for key in ("dtype", "ensemble", "interval") if key in saved
    }
    if data := saved["data"]:
        data["from_model"] = data["borrowed"]
    came_with_weights = data["borrowed"] if data else True
    from_data = saved["preparation"].get("from_data", True)
    saved["pretrained"] = bool(saved.get("imported") or (came_with_weights and from_data))


def _state(saved: Json) -> Json:
    """The first member's keys stood beside the run's own."""
    keys = "schedule", "best", "waited", "to_beat", "kept_epoch"
    saved["members"] = [
        {key: each[key] for key in keys} | {"stopped_early": each.get("resting", False)}
        for each in (saved, *saved.get("others", ()))
    ]
    saved["ramp"] = saved.get("grown", 0.0)
    return saved


def solver_before_version_3(
    empty: SolverState, parameters: Array, folder: str, read: ReadArray
) -> SolverState:
    """The arrays were the rows of one file, in the order of their names."""
    memory = read(f"{folder}memory", parameters.dtype.name, len(empty), *parameters.shape)
    return dict(zip(empty, memory, strict=True))


def checkpoints_of_version_1(
    run: schema.SavedRun, setup: Setup, read: ReadArray
) -> list[Checkpoint]:
    """They held only weights, so training on from one starts with an empty optimizer."""
    if not run.checkpoints:
        return []
    weights = read("film", setup.dtype, len(run.checkpoints), setup.graph.length)
    if setup.ensemble != 1 or not np.isfinite(weights).all():
        raise ValueError("a bad checkpoint")
    states = (TrainingState.begin(each, setup.training).without_past() for each in weights)
    return [
        Checkpoint(saved.state.epochs, setup.training, state)
        for saved, state in zip(run.checkpoints, states, strict=True)
    ]
