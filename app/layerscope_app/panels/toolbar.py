"""Train, Step and Reset, the epoch counter, and the settings that change most often."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from layerscope.project.worker import PACE
from layerscope.training.solvers import OPTIMIZER
from layerscope_app.controls.control_group import ControlGroup
from layerscope_app.controls.fields import ChoiceBox, field, optimizer_field, training_field
from layerscope_app.controls.widgets import (
    button,
    explained,
    holding,
    label,
    menu_item,
    row,
)
from layerscope_app.document.document import Document
from layerscope_app.document.edits import training_edits
from layerscope_app.theme.look import font, look


class Toolbar(QToolBar):
    def __init__(self, document: Document) -> None:
        super().__init__("Training", movable=False)
        self._document, connection = document, document.connection
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self._train = button(
            "", "Start or pause training (Space).", document.toggle_training, "primary", "Train"
        )
        self._train.setFixedWidth(look.px(82))
        self._step = self._step_button()
        self._counter = label()
        self._counter.setFont(font(look.px(14), bold=True))
        self._counter.setFixedSize(look.px(118), look.px(27))  # or each epoch asks for a layout
        self._counter.setIndent(look.px(8))
        explained(self._counter, "Epoch", "An epoch is one pass through all the training rows.")
        self._commands = row(
            self._train,
            self._step,
            button("Reset", "Go back to the weights that this run started from.", document.reset),
            button(
                "New weights",
                "Start again from fresh weights, drawn with the next seed.",
                document.new_weights,
            ),
            self._counter,
        )
        pace = ChoiceBox(document, PACE, lambda: connection.pace, connection.set_pace)
        connection.running_changed.connect(pace.refresh)
        self._optimizer = field(
            document,
            OPTIMIZER,
            lambda: document.setup.training.optimizer.name,
            partial(training_edits.choose_optimizer, document),
        )
        self._commands.addWidget(_labelled(pace, 78))
        self._rate = _labelled(optimizer_field(document, "lr"), 76)
        self._batch = _labelled(training_field(document, "batch_size"), 62)
        self._settings = row(_labelled(self._optimizer, 100), self._rate, self._batch, None)
        run = ControlGroup(document.staging, "run", self._commands)
        optimizer = ControlGroup(document.staging, "optimizer", self._settings)
        self._lines = row(run, optimizer)
        self._lines.setAlignment(run, Qt.AlignmentFlag.AlignLeft)
        self._lines.setStretchFactor(optimizer, 1)
        whole = holding(self._lines)
        whole.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.addWidget(whole)
        document.setup_changed.connect(self._arrange)
        for signal in (
            document.viewing.changed,
            document.frame,
            document.setup_changed,
            connection.running_changed,
        ):
            signal.connect(self._refresh)
        document.staging.controls_changed.connect(self._follow_controls)
        self._follow_controls()
        self._refresh()

    def _follow_controls(self) -> None:
        """An empty bar gives its height away."""
        staging = self._document.staging
        if staging.shows("run") or staging.shows("optimizer"):
            self.setMaximumHeight(self.screen().size().height())
        else:
            self.setMaximumHeight(1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """Hide what means nothing to the optimizer. A narrow window gets a second line."""
        optimizer = self._document.setup.training.optimizer
        self._optimizer.setFixedWidth(look.px(100 if optimizer.rate else 184))
        self._rate.setVisible(optimizer.rate is not None)
        self._batch.setVisible("batch_size" not in self._document.setup.ignores)
        wanted = self._commands.sizeHint().width() + self._settings.sizeHint().width() + 30
        ways = QBoxLayout.Direction
        self._lines.setDirection(ways.LeftToRight if wanted <= self.width() else ways.TopToBottom)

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

    def _refresh(self) -> None:
        document = self._document
        self._counter.setText(f"Epoch {document.snapshot.epoch:,}")
        self._train.setText("Pause" if document.connection.running else "▶  Train")
        self._train.setEnabled(document.setup.trainable)
        self._step.setEnabled(self._train.isEnabled() or training_edits.steps_by_hand(document))


def _labelled(control: QWidget, width: int) -> QWidget:
    name = label(control.accessibleName(), "muted")
    name.setIndent(look.px(6))
    name.setToolTip(control.toolTip())
    control.setFixedWidth(look.px(width))
    pair = holding(row(name, control, spacing=5))
    pair.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    return pair
