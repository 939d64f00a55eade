"""The physics terms, their unknown constants and their range: beside a table, or on their own."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from layerscope.errors import LayerscopeError
from layerscope.formulas.parsing import FormulaError
from layerscope.names import listed
from layerscope.physics.settings import Physics, Term
from layerscope.settings import specs
from layerscope.setup.setup import Setup
from layerscope_app.controls.fields import NumberBox
from layerscope_app.controls.widgets import (
    Fold,
    Item,
    Readout,
    Slot,
    button,
    column,
    elided,
    explained,
    form,
    label,
    row,
)
from layerscope_app.document.document import Document
from layerscope_app.document.edits import physics_edits
from layerscope_app.theme.look import look

_TERM = (
    "What you know, in your own names and units. Enter adds it to the cost.\n"
    "An equation: d(x,t,2) + 4*x = 0\nA condition: x = 1 at t=0\n"
    "A law with unknown constants: y = a*exp(-k*t)\nA bound: y >= 0\nA trend: d(y,x) >= 0\n"
    "d(x,t) is the derivative of the target x by the input t, and d(x,t,2) the second."
)
_RANGE = (
    "Where the terms hold, as in t=0:8; put a semicolon between inputs. "
    "Any other input keeps the range of the training rows."
)
_FUNCTIONS = "The names of the unknown functions, with commas between them, as in u, v."
_INPUTS = "Each input with its range, and a semicolon between them, as in x=0:1; t=0:2*pi."
_START = (
    "Where the search for this constant begins. It needs none, but where several values fit, "
    "as with energy levels, a start picks among them."
)
_OFFER = "Add the term, and let training find each value with its standard error."


class PhysicsPanel(Fold):
    """For a table."""

    def __init__(self, document: Document) -> None:
        super().__init__("Physics", column(TermsForm(document, standalone=False)))
        self._document = document
        self._physics = Physics()
        document.setup_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        setup = self._document.setup
        self.setVisible(setup.dataset is not None and physics_edits.takes_terms(setup.dataset))
        if setup.dataset and setup.physics and setup.physics != self._physics:
            self.unfold()
        self._physics = setup.physics


class EquationPanel(QWidget):
    """Without a table, the equation heads the sidebar."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.setLayout(column(label("Equation", "heading"), TermsForm(document, standalone=True)))
        document.setup_changed.connect(self._refresh)
        if not document.setup.physics.standalone:
            self.hide()

    def _refresh(self) -> None:
        self.setVisible(self._document.setup.physics.standalone)


class TermsForm(QWidget):
    def __init__(self, document: Document, standalone: bool) -> None:
        super().__init__()
        self._document, self._standalone = document, standalone
        self._lines, self._problem, self._rest = Slot(), Slot(), Slot()
        self._values: dict[str, Readout] = {}
        self._built: object = None
        self._weighted = False
        """Weights that were once in use stay in sight."""
        self.setLayout(column(self._lines, self._problem, self._rest, spacing=4))
        document.setup_changed.connect(self._refresh)
        for signal in (document.frame, document.verdicts.changed):
            signal.connect(self._show_values)
        self._refresh()

    def _refresh(self) -> None:
        setup = self._document.setup
        physics = setup.physics
        if (physics, _functions(setup)) == self._built:
            return
        self._built, self._values = (physics, _functions(setup)), {}
        focused = self.window().focusWidget()
        adding = focused is not None and focused.accessibleName() == "New term"
        if focused and self.isAncestorOf(focused):
            self.setFocus()  # Qt would pass it to some field, where Space would overwrite the text
        self._problem.hide()
        own = physics.standalone == self._standalone
        self._lines.fill(column(*(self._term_lines(setup) if own else ()), spacing=4))
        self._rest.fill(column(*(self._further_lines(physics) if own else ()), spacing=4))
        self._rest.setVisible(own and bool(physics))
        self._show_values()
        if adding and own and self.hasFocus():
            self._new_term.setFocus()

    def _term_lines(self, setup: Setup) -> list[Item]:
        physics, items = setup.physics, list[Item]()
        if physics.standalone:
            functions, ranges = ", ".join(_functions(setup)), "; ".join(map(str, physics.ranges))
            items.append(
                form(
                    self._line("Functions", _FUNCTIONS, functions, self._set_functions),
                    self._line("Inputs", _INPUTS, ranges, self._set_inputs),
                )
            )
        for place, term in enumerate(physics.terms):
            retype = partial(self._retype, place)
            line = self._line(
                f"Term {place + 1}", f"{term.formula}\n\n{_TERM}", term.formula, retype
            )
            remove = partial(self._attempt, partial(retype, ""))
            cross = button("×", "Remove this term.", remove, "small", f"Remove term {place + 1}")
            items.append(row(line, cross, spacing=3))
        self._new_term = new = self._line(
            "New term", _TERM, "", partial(self._retype, len(physics.terms))
        )
        x, y = setup.preparation.inputs[0].name, _functions(setup)[0]
        first = (
            f"such as d({y},{x}) = -{y}" if physics.standalone else f"such as {y} = a*exp(-k*{x})"
        )
        new.setPlaceholderText("another term or condition" if physics else first)
        return [*items, new]

    def _further_lines(self, physics: Physics) -> list[Item]:
        items: list[Item] = []
        for place, constant in enumerate(physics.constants):
            text = "" if constant.start is None else f"{constant.start:.12g}"
            start = self._line(
                f"Start of {constant.name}", _START, text, partial(self._start, place)
            )
            start.setPlaceholderText("start")
            start.setFixedWidth(look.px(52))
            self._values[constant.name] = Readout(12)
            items.append(row(self._values[constant.name], start, spacing=3))
        if not physics.standalone:
            ranges = self._line("Range", _RANGE, "; ".join(map(str, physics.ranges)), self._reach)
            ranges.setPlaceholderText("of the training rows")
            items.append(row(label("Range"), ranges))
        weights = Fold("Weights of the terms", column(*map(self._weight, physics.terms), spacing=4))
        self._weighted |= any(term.weight != 1 for term in physics.terms)
        if self._weighted:
            weights.unfold()
        return [*items, weights]

    def _weight(self, term: Term) -> Item:
        name, read = Readout(12), partial(getattr, term, "weight")
        name.setText(term.formula)
        box = NumberBox(self._document, specs(Term)["weight"], read, partial(self._weigh, term))
        box.setFixedWidth(look.px(64))
        return row(name, box)

    def _show_values(self) -> None:
        found = self._document.verdicts.constants if self._values else {}
        for name, readout in self._values.items():
            readout.setText(f"{name} = {found.get(name, '?')}")

    def _line(self, name: str, tip: str, text: str, write: Callable[[str], None]) -> QLineEdit:
        line = explained(QLineEdit(text, maxLength=2000), name, tip)
        line.setMinimumWidth(look.px(50))
        line.setCursorPosition(0)

        def commit() -> None:
            if line.isModified():
                line.setModified(False)
                error = self._attempt(lambda: write(line.text().strip()))
                if isinstance(error, FormulaError):
                    line.setCursorPosition(error.place)

        line.editingFinished.connect(commit)
        return line

    def _attempt(self, edit: Callable[[], None]) -> LayerscopeError | None:
        self._problem.hide()
        try:
            edit()
        except LayerscopeError as error:
            if self._problem.isHidden():  # or else it comes with an offer
                self._complain(str(error))
            return error
        return None

    def _complain(self, text: str, *mends: QWidget) -> None:
        self._problem.fill(column(label(text, "problem", wrap=True), *mends, spacing=4))
        self._problem.show()

    def _retype(self, place: int, text: str, **settings: Any) -> None:
        setup = self._document.setup
        terms = list(setup.physics.terms)
        old = terms[place : place + 1]
        terms[place : place + 1] = [Term(text, *(each.weight for each in old))] if text else []
        settings["physics"] = [term.formula for term in terms]
        settings["physics_weight"] = [term.weight for term in terms] or None
        what = "Remove a term" if not text else "Change a term" if old else "Add a term"
        try:
            physics_edits.change(self._document, what, **settings)
        except FormulaError as error:
            if error.unknown_name:
                self._offer_constants(place, text)
            raise

    def _offer_constants(self, place: int, text: str) -> None:
        setup = self._document.setup
        names = physics_edits.unknown_names(setup, text)
        known = [v.name for v in (*setup.preparation.inputs, *setup.preparation.targets)]
        problem = f"Unknown: {listed(names)}. The names here are {listed(known)}."
        if unused := [name for name in names if setup.dataset and setup.dataset.table.get(name)]:
            problem += f" To use the column “{unused[0]}”, make it an input under Columns."
        others = [term for k, term in enumerate(setup.physics.terms) if k != place]
        constants = [*physics_edits.constants_in(setup.physics, [*others, Term(text)]), *names]
        accept = partial(self._attempt, partial(self._retype, place, text, constant=constants))
        quoted = elided(", ".join(names), look.px(13), look.px(70))
        caption = f"Make {quoted} {'constants' if len(names) > 1 else 'a constant'}"
        self._complain(problem, button(caption, _OFFER, accept, "primary", "Make constants"))

    def _weigh(self, term: Term, weight: float) -> None:
        terms = self._document.setup.physics.terms
        weights = [weight if each == term else each.weight for each in terms]
        physics_edits.change(self._document, f"Physics weight {weight:g}", physics_weight=weights)

    def _start(self, place: int, text: str) -> None:
        constants = self._document.setup.physics.constants
        texts, name = [str(each) for each in constants], constants[place].name
        texts[place] = f"{name}={text}" if text else name
        physics_edits.change(self._document, f"Start of {name}", constant=texts)

    def _reach(self, text: str) -> None:
        physics_edits.change(self._document, "Range", range=_parts(text, ";"))

    def _set_functions(self, text: str) -> None:
        ranges = [str(each) for each in self._document.setup.physics.ranges]
        physics_edits.redefine(self._document, _parts(text.replace(";", ","), ","), ranges)

    def _set_inputs(self, text: str) -> None:
        physics_edits.redefine(self._document, _functions(self._document.setup), _parts(text, ";"))


def _functions(setup: Setup) -> list[str]:
    return [target.name for target in setup.preparation.targets]


def _parts(text: str, separator: str) -> list[str]:
    return [each.strip() for each in text.split(separator) if each.strip()]
