"""Controls made from a setting's `Spec`. A bad value gets a message and changes nothing."""

import math
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QPoint, QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QComboBox, QSizePolicy, QToolTip

from layerscope.errors import LayerscopeError
from layerscope.network.activations import Activation
from layerscope.settings import Spec, specs
from layerscope.training.settings import Training
from layerscope.training.solvers import OPTIMIZER_SETTINGS
from layerscope_app.controls.sketches import SKETCH, activation_sketch
from layerscope_app.controls.widgets import as_tip, explained
from layerscope_app.document.document import Document
from layerscope_app.theme.look import look

Read = Callable[[], Any]
Write = Callable[[Any], object]
_LADDER = [m * 10.0**power for power in range(-12, 7) for m in (1, 2, 5)]


class NumberBox(QAbstractSpinBox):
    """Takes any text and lets the spec judge it. The arrows go by `step`, or along 1, 2, 5, 10."""

    def __init__(
        self,
        document: Document,
        spec: Spec,
        read: Read,
        write: Write,
        step: float | None = None,
        spell: Callable[[Any], str] | None = None,
    ) -> None:
        super().__init__()
        self._document, self._spec, self._read, self._write = document, spec, read, write
        self._step = step or (
            1 if spec.kind is int else 0.05 if 1 in (spec.below, spec.most) else None
        )
        self._spell = spell or spec.show
        explained(self, spec.label, spec.help)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._typing = False
        self.lineEdit().textEdited.connect(self._begin_typing)
        self.editingFinished.connect(self._commit)
        self.refresh()

    def refresh(self) -> None:
        edit, text = self.lineEdit(), self._spell(self._read())
        if not self._typing and edit.text() != text:
            selected = edit.hasSelectedText()
            edit.setText(text)
            edit.setCursorPosition(0)
            if selected:
                edit.selectAll()

    def sizeHint(self) -> QSize:
        return QSize(look.px(72), look.px(27))

    def minimumSizeHint(self) -> QSize:
        return QSize(look.px(48), look.px(27))

    def stepEnabled(self) -> QAbstractSpinBox.StepEnabledFlag:
        return self.StepEnabledFlag.StepUpEnabled | self.StepEnabledFlag.StepDownEnabled

    def stepBy(self, steps: int) -> None:
        self._commit()
        value = self._read()
        if value is None:
            value = 100 if self._spec.kind is int else 1
        elif self._step:
            value = self._spec.kind(
                round(value + steps * self._step, 12 - math.floor(math.log10(self._step)))
            )
            value = min(max(value, self._spec.least), self._spec.most)
        elif steps > 0:
            value = next((v for v in _LADDER if v > value * 1.001), value) if value else 1e-4
        elif self._spec.least == 0 and value <= 1e-4:
            value = 0
        else:
            value = next((v for v in reversed(_LADDER) if v < value * 0.999), value)
        self._submit(lambda: self._spec.check(value))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        """Space and undo belong to the window, and Escape drops what was typed."""
        if isinstance(event, QKeyEvent):
            typing, standard = self._typing, QKeySequence.StandardKey
            undo = event.matches(standard.Undo) or event.matches(standard.Redo)
            space = event.key() == Qt.Key.Key_Space
            if event.type() == QEvent.Type.ShortcutOverride and (space or (undo and not typing)):
                self._commit()
                event.ignore()
                return True
            if event.key() == Qt.Key.Key_Escape:
                self._typing = False
                self.refresh()
        return super().event(event)

    def _begin_typing(self) -> None:
        self._typing = True

    def _commit(self) -> None:
        if self._typing:
            text = self.text()
            self._submit(lambda: self._spec.parse(text))

    def _submit(self, value: Callable[[], Any]) -> None:
        self._typing = False
        _attempt(self, self._document, lambda: self._write(value()))


class ChoiceBox(QComboBox):
    picture_size = SKETCH

    def __init__(self, document: Document, spec: Spec, read: Read, write: Write) -> None:
        super().__init__(maxVisibleItems=20)
        self._document, self._read, self._write = document, read, write
        explained(self, spec.label, spec.help)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(5)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._entries = spec.choices or {}
        for index, (name, entry) in enumerate(self._entries.items()):
            self.addItem(spec.show(name), name)
            tip = "\n".join(
                getattr(entry, part) for part in ("formula", "note") if hasattr(entry, part)
            )
            self.setItemData(index, tip and as_tip(tip), Qt.ItemDataRole.ToolTipRole)
        self.activated.connect(self._commit)
        self.refresh()

    def refresh(self) -> None:
        self.setCurrentIndex(self.findData(self._read()))

    def showPopup(self) -> None:
        """The open list is as wide as its entries, and only there do activations have sketches."""
        for index, entry in enumerate(self._entries.values()):
            if isinstance(entry, Activation):
                self.setItemIcon(index, activation_sketch(entry))
                self.setIconSize(QSize(0, 0))
        view = self.view()
        view.setIconSize(self.picture_size)
        view.setMinimumWidth(min(look.px(420), view.sizeHintForColumn(0) + look.px(28)))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _commit(self) -> None:
        _attempt(self, self._document, lambda: self._write(self.currentData()))


class TickBox(QCheckBox):
    def __init__(self, document: Document, spec: Spec, read: Read, write: Write) -> None:
        super().__init__()
        self._document, self._read, self._write = document, read, write
        explained(self, spec.label, spec.help)
        self.clicked.connect(self._commit)
        self.refresh()

    def refresh(self) -> None:
        self.setChecked(bool(self._read()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def _commit(self) -> None:
        _attempt(self, self._document, lambda: self._write(self.isChecked()))


Field = NumberBox | ChoiceBox | TickBox


def _attempt(control: Field, document: Document, write: Callable[[], object]) -> None:
    """A refusal is shown at the control too, which goes back to the value in force."""
    document.notices.clear("refusal")
    try:
        write()
    except LayerscopeError as error:
        document.notices.refuse(str(error))
        place = control.mapToGlobal(QPoint(0, control.height() // 2))
        QToolTip.showText(place, as_tip(str(error)), control)
    control.refresh()


def field(document: Document, spec: Spec, read: Read, write: Write) -> Field:
    """The control that suits the spec. It follows the document's setup."""
    kind = ChoiceBox if spec.choices is not None else TickBox if spec.kind is bool else NumberBox
    control: Field = kind(document, spec, read, write)
    document.setup_changed.connect(control.refresh)
    return control


def training_field(document: Document, name: str) -> Field:
    return field(
        document,
        specs(Training)[name],
        lambda: getattr(document.setup.training, name),
        lambda value: document.set_training(**{name: value}),
    )


def optimizer_field(document: Document, name: str) -> Field:
    return field(
        document,
        OPTIMIZER_SETTINGS[name],
        lambda: getattr(document.setup.training.optimizer, name, None),
        lambda value: document.set_training(**{name: value}),
    )
