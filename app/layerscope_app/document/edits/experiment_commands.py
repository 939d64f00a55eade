"""Commands for experiments: keeping and restoring runs, and running a sweep."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from layerscope import child
from layerscope.experiments import sweeping
from layerscope.experiments.axes import title
from layerscope.experiments.kept_runs import KeptRun
from layerscope.experiments.sweep import Row, RunResult, Sweep
from layerscope.progress import Progress
from layerscope.project.project import Project
from layerscope.setup.description import differing
from layerscope_app.document.document import Document

_TOPIC = "sweep"


class ExperimentCommands(QObject):
    opened = Signal()
    _arrived = Signal(object, int, object)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.page: str | None = None
        """The tab of the experiments panel, while that is open."""
        self.draft: dict[str, Any] = {}
        """The sweep's form. It outlives the panel, which a new look rebuilds."""
        self._arrived.connect(self._record, Qt.ConnectionType.QueuedConnection)
        document.replaced.connect(self._close_if_empty)

    def show(self, page: str | None) -> None:
        if page != self.page:
            self.page = page
            self.opened.emit()

    def keep(self) -> None:
        document = self._document
        fetched = document.connection.fetch_shown()

        def done(run: KeptRun) -> None:
            document.change_experiments("Keep the run", runs=document.experiments.keeping(run).runs)
            self.show("runs")

        document.jobs.start(
            "keep", "Keeping the run", lambda p: KeptRun.of(fetched.result(), progress=p), done
        )

    def forget(self, run: KeptRun) -> None:
        document = self._document
        document.change_experiments(
            f"Remove {run.name}", runs=document.experiments.without(run).runs
        )

    def restore(self, run: KeptRun) -> None:
        self._document.jobs.cancel("data")
        self._document.begin(f"Restore {run.name}", run.setup, lambda _: Project.copy_of(run))

    @property
    def sweeping(self) -> bool:
        return any(j.topic == _TOPIC and not j.cancelled for j in self._document.jobs.pending)

    def start(self, sweep: Sweep, scheduler: str | None) -> None:
        """It runs what the sweep still lacks."""
        document = self._document
        sweep.check()
        if sweep is not document.experiments.sweep:
            document.change_experiments("Sweep", sweep=sweep)

        def work(progress: Progress) -> None:
            done = len(sweep.outcomes)
            results = child.each_of(
                partial(sweeping.outcomes, sweep, None, scheduler),
                lambda _: progress(done / sweep.planned),
                "The sweep's process ended unexpectedly. Its finished runs are kept.",
            )
            with closing(results):
                for number, outcome in results:
                    done += 1
                    self._arrived.emit(sweep, number, outcome)

        document.jobs.start(_TOPIC, "Sweeping", work, lambda _: None, apart=True)

    def cancel(self) -> None:
        self._document.jobs.cancel(_TOPIC)

    def adopt(self, sweep: Sweep, row: Row) -> None:
        document, old = self._document, self._document.setup
        setup = sweep.adopted(row)
        if old.dataset is setup.dataset:  # an interval has no part in training
            setup = replace(setup, interval=old.interval)
        document.jobs.cancel("data")
        document.begin(
            "Adopt a result", setup, lambda _: Project.begin(setup, sweep.start_of(setup))
        )
        document.connection.play(paced=False)
        chosen = {*differing([sweep.base, setup]), *map(title, sweep.axes)}
        if reverted := [name for name in differing([old, setup]) if name not in chosen]:
            document.tell(f"These are again as the sweep had them: {', '.join(reverted).lower()}.")

    def _close_if_empty(self) -> None:
        if not (self._document.experiments.runs or self._document.experiments.sweep):
            self.show(None)

    def _record(self, started: Sweep, number: int, outcome: RunResult) -> None:
        experiments = self._document.experiments
        if experiments.sweep and experiments.sweep.axes is started.axes:
            sweep = experiments.sweep.having({number: outcome})
            self._document.show_experiments(replace(experiments, sweep=sweep))
