"""A sweep: its form, its progress, and its results as a table or a heat map."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStackedWidget, QWidget

from layerscope.experiments.axes import spelled, title
from layerscope.experiments.sweep import Row, Sweep
from layerscope_app.controls.widgets import (
    Readout,
    button,
    column,
    holding,
    row,
    scrolling,
    tab_bar,
)
from layerscope_app.document.document import Document
from layerscope_app.document.edits.experiment_commands import ExperimentCommands
from layerscope_app.experiments.heat_map import HeatMap
from layerscope_app.experiments.sweep_form import SweepForm
from layerscope_app.experiments.table import Cell, Table, valued
from layerscope_app.theme.look import look
from layerscope_app.words import counted, swept_score

_MOST_ROWS = 200
_REST = 250
"""Milliseconds between refreshes, however fast runs end."""


class SweepPage(QWidget):
    def __init__(self, document: Document, experiment_commands: ExperimentCommands) -> None:
        super().__init__()
        self._document, self._experiment_commands = document, experiment_commands
        self.form = SweepForm(document, experiment_commands.draft)
        self.table = Table("Sweep results", "Best first, on validation rows. Click a head to sort.")
        self.map, self.progress = HeatMap(self._adopt), Readout(12, colour=look.colours.muted)
        tip = "Run every combination, in other processes. Training here can go on."
        self._start = button("Run the sweep", tip, self._begin, "primary")
        self._cancel = button(
            "Cancel", "Finished runs are kept.", experiment_commands.cancel, name="Cancel the sweep"
        )
        self._finish = button("Finish it", "Run what the last sweep still lacks.", self._go_on)
        tabs, stack = (
            tab_bar("Sweep view", "Two views of the results.", ("Table", "Heat map")),
            QStackedWidget(),
        )
        for view in (self.table, self.map):
            stack.addWidget(view)
        tabs.currentChanged.connect(stack.setCurrentIndex)
        area = scrolling(self.form)
        left = holding(column(area, row(self._start, self._finish, None, self._cancel), spacing=4))
        left.setFixedWidth(look.px(286))
        self.setLayout(row(left, column(row(tabs, self.progress), stack, spacing=3), spacing=12))
        self._shown: Sweep | None = None
        self._timer = QTimer(self, singleShot=True, interval=_REST)
        self._timer.timeout.connect(self._refresh)
        document.experiments_changed.connect(self._request)
        document.setup_changed.connect(self._request)
        document.jobs.changed.connect(self._request)
        self._refresh()

    def _begin(self) -> None:
        self._document.notices.clear("refusal")
        with self._document.notices.refusing():
            self._run(self.form.sweep())

    def _go_on(self) -> None:
        if sweep := self._document.experiments.sweep:
            with self._document.notices.refusing():
                self._run(sweep)

    def _run(self, sweep: Sweep) -> None:
        self._experiment_commands.start(
            sweep, self._experiment_commands.draft["cluster"].strip() or None
        )
        self._refresh()

    def _adopt(self, found: Row) -> None:
        if self._shown:
            with self._document.notices.refusing():
                self._experiment_commands.adopt(self._shown, found)

    def _request(self) -> None:
        if not self._experiment_commands.sweeping:
            self._refresh()
        elif not self._timer.isActive():
            self._timer.start()

    def _refresh(self) -> None:
        sweep, busy = self._document.experiments.sweep, self._experiment_commands.sweeping
        self._start.setVisible(not busy)
        self._cancel.setVisible(busy)
        self._finish.setVisible(bool(sweep and not busy and len(sweep.outcomes) < sweep.planned))
        if sweep is None:
            self.progress.setText("Runs are ranked on validation rows only.")
        elif sweep.base.subject != self._document.setup.subject:
            self.progress.setText(f"An earlier sweep, for {sweep.base.subject}")
        else:
            cut = f"; the best {_MOST_ROWS} are listed" * (len(sweep.rows) > _MOST_ROWS)
            self.progress.setText(
                f"{len(sweep.outcomes):,} of {counted(sweep.planned, 'run')}, on "
                f"{sweep.ranked_on}{cut}"
            )
        if sweep is self._shown:
            return
        if sweep and sweep.outcomes and not (self._shown and self._shown.axes is sweep.axes):
            self.form.show_sweep(sweep)
        self._shown = sweep
        self.map.show_sweep(sweep)
        heads = ["", sweep.measure, *map(title, sweep.axes), "Epochs"] if sweep else []
        lines = (
            [self._cells(sweep, rank) for rank in range(len(sweep.rows))[:_MOST_ROWS]]
            if sweep
            else []
        )
        self.table.show_rows(heads, lines)

    def _cells(self, sweep: Sweep, rank: int) -> list[Cell]:
        found = sweep.rows[rank]
        tip = found.problem or "The mean, and the standard deviation over repeats and folds."
        colour = look.colours.problem if found.problem else ""
        return [
            Cell(
                "Adopt", (rank,), "Train with these settings.", action=partial(self._adopt, found)
            ),
            Cell(swept_score(sweep.measure, found), (rank,), tip, colour),
            *(valued(spelled(name, value)) for name, value in found.values.items()),
            Cell(f"{found.epochs:,}", (found.epochs,)),
        ]
