"""The cost, the optimizer's rule and parameters, the schedule, and when to stop."""

from PySide6.QtWidgets import QFormLayout, QWidget

from layerscope.settings import SEED, specs
from layerscope.setup.setup import Setup
from layerscope_app.controls.fields import field, optimizer_field, training_field
from layerscope_app.controls.widgets import Fold, Slot, column, explained, form, label
from layerscope_app.document.document import Document
from layerscope_app.panels.physics_panel import PhysicsPanel
from layerscope_app.theme.look import font, look


class TrainingPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._rule = Slot()
        self._optimizer: type | None = None
        self._fields: dict[str, QWidget] = {}
        seed = field(document, SEED, lambda: document.setup.training.seed, self._reseed)
        threshold = self._setup_field("threshold")
        self._rare_costs = Fold(
            "L1, class weights, threshold", form(*self._made("l1", "class_weights"), threshold)
        )
        self._ignored: frozenset[str] | None = None
        self.setLayout(
            column(
                label("Cost", "heading"),
                form(*self._made("loss", "l2")),
                self._rare_costs,
                PhysicsPanel(document),
                6,
                label("Training", "heading"),
                form(*self._made("epochs", "early_stop")),
                Fold("Update rule", column(self._rule, form(*self._made("clip")))),
                Fold(
                    "Schedule, patience, seed",
                    form(
                        *self._made("schedule", "schedule_length", "schedule_factor", "patience"),
                        seed,
                    ),
                ),
                Fold(
                    "Numbers, ensemble, interval",
                    form(*map(self._setup_field, ("dtype", "ensemble", "interval"))),
                ),
                spacing=5,
            )
        )
        document.setup_changed.connect(self._refresh)
        self._refresh()

    def _made(self, *names: str) -> list[QWidget]:
        self._fields |= {name: training_field(self._document, name) for name in names}
        return [self._fields[name] for name in names]

    def _setup_field(self, name: str) -> QWidget:
        document, spec = self._document, specs(Setup)[name]
        self._fields[name] = field(
            document,
            spec,
            lambda: getattr(document.setup, name),
            lambda value: document.configure(
                f"{spec.label} {spec.show(value)}", {name: value}, False
            ),
        )
        return self._fields[name]

    def _reseed(self, seed: int) -> None:
        if seed != self._document.setup.training.seed:
            self._document.configure(f"Seed {seed}", {"seed": seed}, anew=False)

    def _refresh(self) -> None:
        setup = self._document.setup
        training, optimizer = setup.training, setup.training.optimizer
        for name, applies in (
            ("class_weights", setup.preparation.classes is not None),
            ("threshold", setup.preparation.two_classes),
            ("schedule_length", training.schedule != "constant"),
            ("schedule_factor", training.schedule in ("step", "plateau")),
            ("interval", setup.preparation.classes is None),
            ("patience", training.early_stop != "off"),
        ):
            self._fields[name].setEnabled(applies)
        if setup.ignores != self._ignored:
            self._ignored = ignored = setup.ignores
            self._rare_costs.setHidden(ignored >= {"l1", "class_weights", "threshold"})
            for layout in self.findChildren(QFormLayout):
                for name, control in self._fields.items():
                    if layout.indexOf(control) >= 0:
                        layout.setRowVisible(control, name not in ignored)
        if type(optimizer) is not self._optimizer:
            self._optimizer = type(optimizer)
            formula = label(optimizer.formula, wrap=True)
            formula.setFont(font(look.px(13), italic=True, tabular=False))
            explained(
                formula,
                "Update rule",
                "For each weight w, with its gradient G, any learning rate η and the step n.",
            )
            names = [name for name in specs(type(optimizer)) if name != "lr"]
            self._rule.fill(
                column(formula, form(*(optimizer_field(self._document, name) for name in names)))
            )
