"""The physics terms: a line for each, one for a new one, and their range."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLineEdit

from layerscope.errors import LayerscopeError
from layerscope.formulas.parsing import FormulaError
from layerscope.physics.settings import Term
from layerscope.settings import specs
from layerscope_app.controls.fields import NumberBox
from layerscope_app.controls.widgets import Fold, Item, Slot, button, column, explained, label, row
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look

_TERM = (
    "What you know, in the table's names and units. Enter adds it to the cost.\n"
    "An equation: d(x,t,2) + 4*x = 0\nA bound: y >= 0\nA trend: d(y,x) >= 0\nA "
    "relation: a + b = 1\n"
    "d(x,t) is the derivative of the target x by the input t, and d(x,t,2) the second."
)
_RANGE = (
    "Where the terms hold, as in t=0:8; put a semicolon between inputs. "
    "Any other input keeps the range of the training rows."
)


class PhysicsPanel(Fold):
    def __init__(self, document: Document) -> None:
        self._lines, self._problem = Slot(), label(role="problem", wrap=True)
        super().__init__("Physics", column(self._lines, self._problem, spacing=2))
        self._document = document
        self._built: object = None
        document.setup_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        setup = self._document.setup
        self.setVisible(setup.dataset is not None and setup.preparation.classes is None)
        if setup.physics == self._built:
            return
        self._built = physics = setup.physics
        self._problem.hide()
        items: list[Item] = []
        for place, term in enumerate(physics.terms):
            remove = partial(self._retype, place, "")
            weight = NumberBox(
                self._document,
                specs(Term)["weight"],
                partial(getattr, term, "weight"),
                partial(self._weigh, place),
            )
            items += [
                self._line(f"Term {place + 1}", _TERM, term.formula, partial(self._retype, place)),
                row(
                    label("Weight", "muted"),
                    weight,
                    button("×", "Remove this term.", remove, "small", f"Remove term {place + 1}"),
                ),
            ]
        new = self._line("New term", _TERM, "", partial(self._retype, len(physics.terms)))
        new.setPlaceholderText("another term" if physics else "such as d(y,x) >= 0")
        items.append(new)
        if physics:
            ranges = self._line("Range", _RANGE, "; ".join(map(str, physics.ranges)), self._reach)
            ranges.setPlaceholderText("of the training rows")
            items.append(row(label("Range"), ranges))
            self.unfold()
        self._lines.fill(column(*items, spacing=4))

    def _line(self, name: str, tip: str, text: str, write: Callable[[str], None]) -> QLineEdit:
        line = explained(QLineEdit(text, maxLength=2000), name, tip)
        line.setMinimumWidth(look.px(60))
        line.setCursorPosition(0)

        def commit() -> None:
            if not line.isModified():
                return
            line.setModified(False)
            self._problem.hide()
            try:
                write(line.text().strip())
            except LayerscopeError as error:
                self._problem.setText(str(error))
                self._problem.show()
                if isinstance(error, FormulaError):
                    line.setCursorPosition(error.place)

        line.editingFinished.connect(commit)
        return line

    def _retype(self, place: int, text: str) -> None:
        terms = list(self._document.setup.physics.terms)
        old = terms[place : place + 1]
        terms[place : place + 1] = [Term(text, *(each.weight for each in old))] if text else []
        weights = [term.weight for term in terms] or None
        what = "Remove a term" if not text else "Change a term" if old else "Add a term"
        self._configure(what, physics=[term.formula for term in terms], physics_weight=weights)

    def _weigh(self, place: int, weight: float) -> None:
        weights = [term.weight for term in self._document.setup.physics.terms]
        weights[place] = weight
        self._configure(f"Physics weight {weight:g}", physics_weight=weights)

    def _reach(self, text: str) -> None:
        self._configure("Range", range=[each for each in text.split(";") if each.strip()])

    def _configure(self, what: str, **settings: Any) -> None:
        self._document.configure(what, settings, anew=False)
