"""A table on its way in: how it is read, what its columns are for, and the open questions."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from layerscope.data.draft import Draft
from layerscope.data.reading.options import Answer, Pasted, Question, Reading
from layerscope.data.roles import guess_usage, reasons_unused
from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.formulas.parsing import FormulaError
from layerscope.opening import NamedSettings
from layerscope.progress import Progress, between
from layerscope.setup.attaching import usage_for
from layerscope.setup.physics_options import usage_under_physics
from layerscope_app.document.document import Document
from layerscope_app.document.edits import data_edits
from layerscope_app.document.files.preferences import remember_file

if TYPE_CHECKING:
    from layerscope.data.reading.found import ReadResult


class Importing(QObject):
    changed = Signal()
    finished = Signal()

    def __init__(
        self, document: Document, source: Path | Pasted | None, named: NamedSettings | None = None
    ) -> None:
        """Without a source, it revises the columns of the open table."""
        super().__init__(document)
        self._document, self.source = document, source
        self._named = named or NamedSettings.sorted_from()
        self.reading = Reading(**self._named.reading)
        self.found: ReadResult | None = None
        self.draft: Draft | None = None
        self._unchanged: Usage | None = None
        """What the open table's columns give until one is edited."""
        self.error: str | None = None
        self.busy = False
        self._load()

    @property
    def questions(self) -> list[Question]:
        if not (self.found and self.draft):
            return []
        return self.found.open_questions(
            n for n in self.draft.table.names if self.draft.role(n) != "unused"
        )

    @property
    def role_error(self) -> str | None:
        """Why the roles cannot be used as they stand."""
        try:
            if self.draft:
                self.draft.usage()
        except LayerscopeError as error:
            return str(error)
        return None

    @property
    def ready(self) -> bool:
        return self.draft is not None and not (self.busy or self.questions or self.role_error)

    def reread(self, **changes: Any) -> None:
        reading = replace(self.reading, **changes)
        if reading != self.reading:
            self.reading = reading
            self._load()

    def answer(self, answer: Answer) -> None:
        self.reading = answer.applied(self.reading)
        self._load()

    def set_kind(self, name: str, kind: str) -> None:
        if self.source:
            self.reread(kinds=(*self.reading.kinds, (name, kind)))
        elif self.draft:
            self.draft.retype(name, kind)
            self._edited()

    def set_role(self, name: str, role: str) -> None:
        if self.draft:
            self.draft.choose(name, role)
            self._edited()

    def set_target(self, name: str) -> None:
        if self.draft:
            self.draft.predict_only(name)
            self._edited()

    def set_log(self, name: str, wanted: bool) -> None:
        if self.draft:
            (self.draft.logs.add if wanted else self.draft.logs.discard)(name)
            self._edited()

    def set_usage(self, name: str, value: object) -> None:
        if self.draft:
            self.draft.settings[name] = value
            self._edited()

    def accept(self) -> None:
        if not (self.ready and self.draft):
            return
        table, usage, source = self.draft.table, self.draft.usage(), self.source
        dataset = self._document.setup.dataset
        if source is None and dataset and (table, usage) == (dataset.table, self._unchanged):
            self.finished.emit()
            return

        def done() -> None:
            if isinstance(source, Path):
                remember_file(source)
            self.finished.emit()

        self._begin()
        data_edits.open_rows(
            self._document,
            f"Open {table.name}" if source else "Change the columns",
            lambda _: (table, usage),
            dataset.sample if dataset and source is None else None,
            revising=source is None,
            settings=self._named.setup,
            done=done,
            failed=self._fail,
        )

    def cancel(self) -> None:
        self._document.jobs.cancel("data")

    def _load(self) -> None:
        source, reading, old, setup = self.source, self.reading, self.draft, self._document.setup
        requested, settings = self._named.usage, self._named.setup

        def work(progress: Progress) -> "tuple[ReadResult | None, Draft]":
            if source is None:
                assert setup.dataset is not None
                table = setup.dataset.table
                return None, Draft.guessed(
                    table, reasons_unused(table, progress), setup.dataset.usage
                )
            from layerscope.data.reading.read import read  # pandas is slow to import

            found = read(source, reading, between(progress, 0, 0.9))
            table, reasons = found.table, reasons_unused(found.table, between(progress, 0.9, 1))
            if old:
                return found, old.over(table, reasons)
            draft = Draft.guessed(table, reasons, None)
            own = setup.preparation
            has_targets = all(table.get(each.name) for each in own.targets)
            if has_targets and own.from_data and (setup.dataset is None or setup.pretrained):
                usage = usage_for(setup, table, reasons=reasons)
                return found, Draft.guessed(table, reasons, usage)
            if requested or settings.get("physics"):
                given = {"target": [draft.guessed_target], **requested}
                with suppress(FormulaError):  # the preview may yet mend the columns
                    given = usage_under_physics(table, settings, given)
                usage = guess_usage(table, **given, reasons=reasons)
                return found, Draft.guessed(table, reasons, usage)
            return found, draft

        def show(result: "tuple[ReadResult | None, Draft]") -> None:
            self.found, self.draft = result
            if source is None:
                self._unchanged = self.draft.usage()
            self.busy = False
            self.changed.emit()
            if requested.get("target") and old is None:
                self.accept()

        def fail(message: str) -> None:
            self.found = self.draft = None
            self._fail(message)

        self._begin()
        self._document.jobs.start("data", "Reading the table", work, show, fail)

    def _begin(self) -> None:
        self.busy = True
        self._edited()

    def _edited(self) -> None:
        self.error = None
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self.busy, self.error = False, message
        self.changed.emit()
