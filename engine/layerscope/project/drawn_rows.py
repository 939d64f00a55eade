"""Going on with a run after its rows were edited by hand."""

from layerscope.project.project import Project
from layerscope.setup.setup import Setup
from layerscope.training.solvers.optimizer import FullBatch


def with_drawn_rows(project: Project, setup: Setup, mark: str) -> Project:
    """The weights stay. `mark` goes on the curves, unless it is empty."""
    edited = project.edited(setup, mark)
    state = edited.state
    state.row = min(state.row, setup.train_rows - 1)
    state.note_edit()
    state.forget_best()
    if isinstance(setup.training.optimizer, FullBatch):  # its curvature is of the former cost
        state.restart_optimizer(setup.training)
    return edited
