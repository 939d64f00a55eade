"""Choosing a sweep: its settings and their values, repeats, folds and a cluster."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from layerscope.errors import LayerscopeError
from layerscope.experiments.axes import AXES, parse_axis, spelled
from layerscope.experiments.sweep import Sweep
from layerscope.settings import Spec, specs
from layerscope.setup.changes import start_for
from layerscope_app.controls.fields import ChoiceBox, NumberBox
from layerscope_app.controls.widgets import Item, Slot, button, column, explained, form, label, row
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look

_SETTING = Spec(
    "Swept setting",
    "Every combination of the values is run. All else is as in the window now.",
    choices={name: axis.label for name, axis in AXES.items()},
)
_CLUSTER = "The address of a Dask scheduler that you started, such as tcp://head-node:8786."


class SweepForm(QWidget):
    def __init__(self, document: Document, draft: dict[str, Any]) -> None:
        super().__init__()
        self._document, self._draft = document, draft
        if not draft:
            axes = [[name, AXES[name].usual] for name in ("lr", "hidden")]
            draft |= {"axes": axes, "repeats": 1, "folds": None, "cluster": ""}
        self._axes = Slot()
        repeats, folds = (
            NumberBox(document, spec, partial(draft.get, name), partial(draft.__setitem__, name))
            for name, spec in specs(Sweep).items()
        )
        self._counts = repeats, folds
        cluster = explained(QLineEdit(draft["cluster"]), "Cluster", _CLUSTER)
        cluster.setPlaceholderText("this machine")
        cluster.textChanged.connect(partial(draft.__setitem__, "cluster"))
        counts = row(label("Repeats"), repeats, label("Folds"), folds)
        self.setLayout(column(self._axes, counts, form(cluster), None, spacing=4))
        self._build()

    def sweep(self) -> Sweep:
        """Raises if the form is wrong."""
        pairs, draft = self._draft["axes"], self._draft
        axes = {name: parse_axis(name, text) for name, text in pairs}
        if len(axes) < len(pairs):
            raise LayerscopeError("A setting is swept twice.")
        setup, shown = self._document.setup, self._document.snapshot
        start = start_for(setup, shown.setup, shown.all_starts)
        return Sweep(setup, axes, {}, draft["repeats"], draft["folds"], start=start)

    def show_sweep(self, sweep: Sweep) -> None:
        """For one that came with a project."""
        self._draft["axes"] = [
            [name, " ".join(spelled(name, value) for value in values)]
            for name, values in sweep.axes.items()
            if name in AXES
        ]
        self._draft |= {"repeats": sweep.repeats, "folds": sweep.folds}
        for box in self._counts:
            box.refresh()
        self._build()

    def _build(self) -> None:
        items: list[Item] = []
        for place, pair in enumerate(self._draft["axes"]):
            spec = replace(_SETTING, label=f"Swept setting {place + 1}")
            box = ChoiceBox(
                self._document, spec, partial(pair.__getitem__, 0), partial(self._choose, pair)
            )
            box.setFixedWidth(look.px(122))
            tip = f"Values, with spaces between them.\n{AXES[pair[0]].help}"
            values = explained(QLineEdit(pair[1]), f"Swept values {place + 1}", tip)
            values.setCursorPosition(0)
            values.textChanged.connect(partial(pair.__setitem__, 1))
            name, remove = f"Remove swept setting {place + 1}", partial(self._remove, place)
            items.append(
                row(box, values, button("×", "Do not sweep it.", remove, "small", name), spacing=3)
            )
        add = button(
            "+  Another setting",
            "Add an axis to the grid.",
            self._add,
            "quiet",
            "Sweep another setting",
        )
        self._axes.fill(column(*items, add, spacing=3))

    def _choose(self, pair: list[str], name: str) -> None:
        if name != pair[0]:
            pair[:] = name, AXES[name].usual
            self._build()

    def _add(self) -> None:
        taken = {name for name, _ in self._draft["axes"]}
        if free := [name for name in AXES if name not in taken]:
            self._draft["axes"].append([free[0], AXES[free[0]].usual])
            self._build()

    def _remove(self, place: int) -> None:
        del self._draft["axes"][place]
        self._build()
