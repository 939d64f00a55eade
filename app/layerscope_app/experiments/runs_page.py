"""The kept runs: their validation scores, and the settings in which they differ."""

import math
from functools import partial

from PySide6.QtWidgets import QWidget

from layerscope.setup.description import differing
from layerscope_app.controls.widgets import column, label
from layerscope_app.document.document import Document
from layerscope_app.document.edits.experiment_commands import ExperimentCommands
from layerscope_app.experiments.table import Cell, Table, valued
from layerscope_app.theme.look import look
from layerscope_app.words import score

_EMPTY = (
    "Train, and press Keep above the curves. Then change something and train again: "
    "each kept run's "
    "validation curve stays in the plot, and this table shows what differs."
)


class RunsPage(QWidget):
    def __init__(self, document: Document, experiment_commands: ExperimentCommands) -> None:
        super().__init__()
        self._document, self._experiment_commands = document, experiment_commands
        self.table = Table("Kept runs", "Click a run's name to restore it.")
        self._empty = label(_EMPTY, "muted", wrap=True)
        self._shown: object = None
        self.setLayout(column(self._empty, self.table))
        document.experiments_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        runs, experiment_commands = self._document.experiments.runs, self._experiment_commands
        if runs == self._shown:
            return
        self._shown = runs
        self._empty.setVisible(not runs)
        self.table.setVisible(bool(runs))
        settings = differing([run.setup for run in runs])
        measures = {run.score.name for run in runs if run.score}
        rows = []
        for place, run in enumerate(runs):
            found, epochs = run.score, run.state.epoch
            scored = Cell("no rows", (math.inf,))
            if found:
                name = f"{found.name} " if len(measures) > 1 else ""
                scored = Cell(name + score(found.name, found.value), (found.badness,))
            restore, forget = (
                partial(experiment_commands.restore, run),
                partial(experiment_commands.forget, run),
            )
            rows.append(
                [
                    Cell(
                        run.name,
                        (place,),
                        "Restore this run.",
                        look.colours.of_class(place),
                        restore,
                    ),
                    scored,
                    Cell(f"{epochs:,}", (epochs,)),
                    *(valued(texts[place]) for texts in settings.values()),
                    Cell("Remove", (), "Stop keeping this run.", look.colours.muted, forget),
                ]
            )
        measure = measures.pop() if len(measures) == 1 else "score"
        self.table.show_rows(["Restore", f"Validation {measure}", "Epochs", *settings, ""], rows)
