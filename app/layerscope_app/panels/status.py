"""The status bar: the network's size, what the run is doing, and the job under way."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from layerscope_app.controls.widgets import Readout, button, holding, label, row
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look
from layerscope_app.words import parameters_counted


class StatusBar(QStatusBar):
    def __init__(self, document: Document) -> None:
        super().__init__(sizeGripEnabled=False)
        self._document = document
        self.summary = Readout(12, colour=look.colours.muted)
        self._doing, self._bar = label(role="note"), QProgressBar(textVisible=False)
        self._bar.setFixedWidth(160)
        self._cancel = button(
            "Cancel", "Stop this work. Nothing changes.", document.jobs.cancel, "quiet"
        )
        self._job = holding(row(self._doing, self._bar, self._cancel, 8))
        self.setFixedHeight(look.px(30))
        self.addWidget(holding(row(10, self.summary)), 1)
        self.addPermanentWidget(self._job)
        self._job.hide()
        self._poll = QTimer(self, interval=150)
        self._poll.timeout.connect(self._show_job)
        document.jobs.changed.connect(self._poll.start)
        document.frame.connect(self._refresh)
        document.connection.running_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        snapshot = self._document.snapshot
        setup = snapshot.setup
        sizes = [str(size) for size in setup.graph.sizes.values()]
        parts = [
            " → ".join(sizes if len(sizes) < 12 else [*sizes[:5], "…", *sizes[-3:]]),
            parameters_counted(
                setup.graph.parameter_count, self._document.staging.concealed.parameter_count
            ),
            f"seed {setup.training.seed}",
            "training"
            if self._document.connection.running
            else "paused"
            if setup.trainable
            else "no terms"
            if setup.physics.standalone
            else "no data",
        ]
        if snapshot.row and (
            self._document.connection.pace == "slow"
            or not snapshot.running
            or setup.train_rows > 9999
        ):
            parts.append(
                f"{snapshot.row:,} of {setup.train_rows:,} rows into epoch {snapshot.epoch + 1:,}"
            )
        if snapshot.kept_epoch:
            parts.append(f"weights of epoch {snapshot.kept_epoch:,}")
        rates = snapshot.history.rate
        if setup.training.in_effect.schedule != "constant" and len(rates) and rates[-1] >= 0:
            parts.append(f"rate {rates[-1]:.3g}")
        self.summary.setText("   ·   ".join(parts))

    def _show_job(self) -> None:
        """Only work that outlasts one tick is shown."""
        pending = self._document.jobs.pending
        job = next((job for job in pending if job.label and not job.cancelled), None)
        self._job.setVisible(job is not None)
        if job:
            self._doing.setText(job.label)
            self._bar.setMaximum(100 if job.share else 0)  # with no measure, it only moves
            self._bar.setValue(round(100 * job.share))
            self._cancel.setVisible(job.cancellable)
        if not pending:
            self._poll.stop()
