"""Train, Step and Reset, the epoch counter, and the settings that change most often."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QMenu, QToolBar, QToolButton, QWidget

from layerscope.project.worker import PACE
from layerscope.settings import specs
from layerscope.training.solvers import OPTIMIZER
from layerscope_app.controls.fields import ChoiceBox, field, optimizer_field, training_field
from layerscope_app.controls.widgets import (
    button,
    explained,
    holding,
    label,
    menu_item,
    row,
    tab_bar,
)
from layerscope_app.document.document import Document
from layerscope_app.document.edits import training_edits
from layerscope_app.document.inspection.viewing import VIEWS, Choices
from layerscope_app.theme.look import font, look


class Toolbar(QToolBar):
    def __init__(self, document: Document) -> None:
        super().__init__("Training", movable=False)
        self._document, connection = document, document.connection
        self._spare: list[QAction] = []
        """What goes, in this order, where the window is too narrow."""
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self._train = button(
            "", "Start or pause training (Space).", document.toggle_training, "primary", "Train"
        )
        self._train.setFixedWidth(look.px(88))
        self._step = self._step_button()
        self._counter = label()
        self._counter.setFont(font(look.px(14), bold=True))
        self._counter.setFixedWidth(look.px(138))
        self._counter.setIndent(look.px(8))
        explained(self._counter, "Epoch", "An epoch is one pass through all the training rows.")
        for widget in (
            self._train,
            self._step,
            button("Reset", "Go back to the weights that this run started from.", document.reset),
            button(
                "New weights",
                "Start again from fresh weights, drawn with the next seed.",
                document.new_weights,
            ),
            self._counter,
        ):
            self.addWidget(widget)

        pace = ChoiceBox(document, PACE, lambda: connection.pace, connection.set_pace)
        connection.running_changed.connect(pace.refresh)
        self._optimizer = optimizer = field(
            document,
            OPTIMIZER,
            lambda: document.setup.training.optimizer.name,
            partial(training_edits.choose_optimizer, document),
        )
        self._add_labelled(pace, 78)
        self._add_labelled(optimizer, 108)
        self._rate = self._add_labelled(optimizer_field(document, "lr"), 82)
        self._batch = self._add_labelled(training_field(document, "batch_size"), 66)
        document.setup_changed.connect(self._arrange)
        self._views = tab_bar("View", specs(Choices)["view"].help, list(VIEWS.values()))
        self._views.currentChanged.connect(
            lambda index: document.viewing.choose(view=list(VIEWS)[index])
        )
        self.addWidget(holding(row(None, self._views)))
        self._spare.insert(2, self.actions()[3])  # New weights is in the Train menu too
        for signal in (
            document.viewing.changed,
            document.frame,
            document.setup_changed,
            connection.running_changed,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """Hide what means nothing to the optimizer, and then what there is no room for."""

        def width_of(action: QAction) -> int:
            widget = self.widgetForAction(action)
            return min(
                widget.maximumWidth(), max(widget.minimumWidth(), widget.sizeHint().width())
            ) + look.px(6)

        optimizer, hidden = self._document.setup.training.optimizer, set[QAction]()
        self._optimizer.setFixedWidth(look.px(108 if optimizer.rate else 184))
        if optimizer.rate is None:
            hidden.update(self._rate)
        if "batch_size" in optimizer.ignores:
            hidden.update(self._batch)
        excess = sum(map(width_of, set(self.actions()) - hidden)) + 24 - self.width()
        for action in self._spare:
            if excess > 0 and action not in hidden:
                hidden.add(action)
                excess -= width_of(action)
        for action in self.actions():
            action.setVisible(action not in hidden)

    def _step_button(self) -> QToolButton:
        connection, once = self._document.connection, partial(training_edits.step, self._document)
        step = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.MenuButtonPopup)
        step.setText("Step")
        step.clicked.connect(lambda: once())
        menu = QMenu(step)
        menu_item(menu, "One mini-batch", once)
        menu_item(menu, "One epoch", lambda: connection.play(1, paced=False))
        step.setMenu(menu)
        return explained(step, "Step", "Train on one mini-batch, or on one epoch from the menu.")

    def _add_labelled(self, control: QWidget, width: int) -> tuple[QAction, QAction]:
        name = label(control.accessibleName(), "muted")
        name.setIndent(look.px(8))
        name.setToolTip(control.toolTip())
        control.setFixedWidth(look.px(width))
        self._spare.append(self.addWidget(name))
        return self._spare[-1], self.addWidget(control)

    def _refresh(self) -> None:
        document = self._document
        self._views.setCurrentIndex(list(VIEWS).index(document.viewing.choices.view))
        self._counter.setText(f"Epoch {document.snapshot.epoch:,}")
        self._train.setText("Pause" if document.connection.running else "▶  Train")
        self._train.setEnabled(document.setup.dataset is not None)
        self._step.setEnabled(self._train.isEnabled() or training_edits.steps_by_hand(document))
