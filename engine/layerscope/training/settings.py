"""Every setting of a run."""

from dataclasses import dataclass, field, replace
from typing import Any

from layerscope.errors import LayerscopeError
from layerscope.settings import SEED, Settings, Spec, differences, setting, specs, values_of
from layerscope.training.examples import EVEN_ODDS
from layerscope.training.losses import LOSSES
from layerscope.training.objective import Penalties
from layerscope.training.schedules import SCHEDULES
from layerscope.training.solvers import OPTIMIZER, OPTIMIZER_SETTINGS, OPTIMIZERS, Adam
from layerscope.training.solvers.optimizer import Optimizer, SolverState

_WITHOUT_EFFECT = {"batch_size": None, "clip": None, "schedule": "constant", "l1": 0.0}
THRESHOLD = Spec(
    "Threshold",
    "Of two classes, the second is chosen where its probability is above this. A lower "
    "threshold finds more of it, and raises more false alarms.",
    above=0,
    below=1,
)


def checked_threshold(threshold: float, two_classes: bool) -> float:
    value: float = THRESHOLD.check(threshold)
    if value != EVEN_ODDS and not two_classes:
        raise LayerscopeError("A threshold is for a task with two classes.")
    return value


def _count(label: str, text: str, blank: str, option: str | None = None) -> Spec:
    return Spec(label, text, int, least=1, most=10**9, blank=blank, option=option)


@dataclass(frozen=True, kw_only=True)
class Training(Settings):
    loss: str = setting(
        "mse",
        Spec("Loss", "What training lowers: how far outputs are from targets.", choices=LOSSES),
    )
    optimizer: Optimizer = field(default_factory=Adam)
    batch_size: int | None = setting(
        32,
        _count(
            "Batch size",
            "The rows that make one step. Small batches take many noisy steps; "
            "“full” takes one exact step an epoch.",
            "full",
            "batch",
        ),
    )
    l2: float | None = setting(
        0.0,
        Spec(
            "L2 penalty",
            "Adds ½ λ₂ Σw² to the cost, which keeps weights small. With Levenberg–Marquardt, "
            "“auto” sets a penalty for each input and layer from the training rows.",
            least=0,
            most=1e6,
            blank="auto",
        ),
    )
    l1: float = setting(
        0.0,
        Spec(
            "L1 penalty", "Adds λ₁ Σ|w| to the cost, which drives weights to 0.", least=0, most=1e6
        ),
    )
    class_weights: str = setting(
        "equal",
        Spec(
            "Class weights",
            "Balanced weighs each row so that a rare class counts as much as a common one.",
            choices={"equal": "Equal", "balanced": "Balanced"},
        ),
    )
    clip: float | None = setting(
        None,
        Spec("Clip gradient", "Shortens a longer gradient to this length.", above=0, blank="off"),
    )
    schedule: str = setting(
        "constant",
        Spec(
            "Schedule",
            "How the learning rate falls: not at all, by the factor after each length, along half "
            "a cosine, or by the factor when the training loss has not fallen 1% for a length.",
            choices=SCHEDULES,
        ),
    )
    schedule_length: int | None = setting(
        None,
        _count(
            "Schedule length",
            "In epochs. Automatic is 100 for step, 1,000 for cosine, and for a plateau "
            "10 epochs and at least 200 steps.",
            "auto",
        ),
    )
    schedule_factor: float = setting(
        0.5, Spec("Schedule factor", "Multiplies the rate at a step or plateau.", above=0, most=1)
    )
    epochs: int | None = setting(
        None, _count("Epoch limit", "Training stops when it reaches this epoch.", "none")
    )
    early_stop: str = setting(
        "off",
        Spec(
            "Early stop",
            "Stops when this validation score no longer improves, and keeps the best weights. "
            "Accuracy can stop a run but cannot be descended: it moves in jumps, so its "
            "gradient is zero almost everywhere.",
            choices={"off": "Off", "loss": "On loss", "accuracy": "On accuracy"},
        ),
    )
    patience: int | None = setting(
        None,
        _count(
            "Patience",
            "Epochs without a better score before an early stop. Automatic is 60 epochs and at "
            "least 1,200 steps without a gain of 0.1%, or what suits a full-batch optimizer.",
            "auto",
        ),
    )
    member_cutoff: float | None = setting(
        None,
        Spec(
            "Member cutoff",
            "When an ensemble stops, a member whose validation loss is more than this many times "
            "the best takes a better member's weights, so that it cannot spoil the mean.",
            least=1,
            most=1e6,
            blank="off",
        ),
    )
    seed: int = setting(0, SEED)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.optimizer, Optimizer):
            raise LayerscopeError(
                f"optimizer must be an object such as Adam(lr=0.001), not {self.optimizer!r}."
            )
        if self.l2 is None and not self.optimizer.sets_penalties:
            raise LayerscopeError(
                f"An automatic L2 penalty needs the optimizer lm, not {self.optimizer.label}."
            )

    @property
    def in_effect(self) -> "Training":
        """Without what the optimizer ignores, which is kept for a return to another one."""
        ignored: dict[str, Any] = {
            name: off for name, off in _WITHOUT_EFFECT.items() if name in self.optimizer.ignores
        }
        return replace(self, **ignored) if ignored else self

    def penalties(self, solver: SolverState | None = None) -> Penalties:
        """Automatic ones are in the solver's state. Without it they are left out."""
        if self.l2 is None:
            return Penalties(each=solver["penalties"] if solver else None)
        return Penalties(self.in_effect.l1, self.l2)

    def changed(self, **values: Any) -> "Training":
        """A copy with new values for any of its own or its optimizer's settings.

        An optimizer given by name starts from its good rate. Where none is given, a rate or the
        like brings Adam in for an optimizer that has none.
        """
        if self.optimizer.rate is None and values.keys() & specs(Adam):
            values.setdefault("optimizer", Adam.name)
        optimizer = values.pop("optimizer", self.optimizer)
        if isinstance(optimizer, str):
            kind = OPTIMIZERS[OPTIMIZER.check(optimizer)]
            optimizer = self.optimizer if kind is type(self.optimizer) else kind.usual()
        own = {name: values.pop(name) for name in specs(Training) if name in values}
        if self.l2 is None and not getattr(optimizer, "sets_penalties", False):
            own.setdefault("l2", 0.0)
        result = replace(self, optimizer=optimizer, **own)
        for name in values.keys() - specs(type(optimizer)).keys():
            if name in OPTIMIZER_SETTINGS:
                raise LayerscopeError(f"{optimizer.label} has no setting called {name}.")
            raise LayerscopeError(f"There is no setting called {name}.")
        return replace(result, optimizer=replace(optimizer, **values))

    def as_values(self) -> dict[str, Any]:
        """Flat and by name, as `changed` takes them."""
        return {"optimizer": self.optimizer.name, **values_of(self.optimizer), **values_of(self)}

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> "Training":
        return cls().changed(**values)

    def differences_from(self, old: "Training") -> list[str]:
        found = differences(replace(old, loss=self.loss), self)
        if old.loss != self.loss:  # the earlier part of the curves is still the old loss
            found.insert(0, f"Loss: {self.loss} after {old.loss}")
        if type(old.optimizer) is type(self.optimizer):
            return differences(old.optimizer, self.optimizer) + found
        label, rate = self.optimizer.label, self.optimizer.rate
        return [label if rate is None else f"{label} at {rate:g}", *found]
