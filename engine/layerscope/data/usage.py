"""What each column of a table is for, and how its rows are split."""

import math
import re
from dataclasses import dataclass, replace

from layerscope.errors import LayerscopeError
from layerscope.settings import SEED, Settings, Spec, setting


@dataclass(frozen=True, kw_only=True)
class Usage(Settings):
    inputs: tuple[str, ...]
    targets: tuple[str, ...]
    sigmas: tuple[str, ...] = ()
    """The column that holds each target's uncertainty, or none at all."""
    logs: tuple[str, ...] = ()
    if_varying: tuple[str, ...] = ()
    """Columns that nobody asked for. Each is an input only if it varies in the training rows."""
    derived: tuple[str, ...] = ()
    """Formulas over the inputs, each of which is one more input."""
    scaled: bool = True
    task: str = setting(
        "regression",
        Spec(
            "Task",
            "Regression predicts a quantity. Classes predicts which of a few kinds a row is.",
            choices={"regression": "Regression", "classes": "Classes"},
        ),
    )
    shares: tuple[float, float, float] = (70, 15, 15)
    """The percentages of training, validation and test rows."""
    split_by: str = setting(
        "auto",
        Spec(
            "Split by",
            "Random suits independent rows. Order suits a series in time, and holds out its end. "
            "A group column keeps the rows of one patient or one run together. "
            "Automatic looks for an id that repeats, and then for a series.",
            choices={"auto": "Automatic", "random": "Random", "order": "Order", "group": "Group"},
        ),
    )
    split_guessed: bool = False
    """Whether `split_by` was automatic before it was made definite."""
    group: str | None = None
    order_by: str | None = None
    """The time that gives the order, where the file's own order does not."""
    equal_rows: str = setting(
        "auto",
        Spec(
            "Equal rows",
            "Copies of one measurement must stay together in one part. Rows that are equal by "
            "chance, as in a table of categories, must be dealt apart. Automatic tells which.",
            choices={"auto": "Automatic", "together": "Together", "apart": "Apart"},
        ),
    )
    split_seed: int = setting(
        0, replace(SEED, label="Split seed", help="Decides which rows go to which part.")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        train, *_ = shares = self.shares
        if len(shares) != 3 or train <= 0 or min(shares) < 0 or not math.isclose(sum(shares), 100):
            raise _bad_shares(",".join(f"{share:g}" for share in shares))
        if not self.targets:
            raise LayerscopeError("No column is the target. Choose the one to predict.")
        if not self.inputs:
            raise LayerscopeError("No column is left as an input.")
        if len(set(used := (*self.inputs, *self.targets, *self.sigmas))) < len(used):
            twice = next(name for name in used if used.count(name) > 1)
            raise LayerscopeError(f"The column “{twice}” is used twice.")
        if len(set(self.derived)) < len(self.derived):
            raise LayerscopeError("That derived input is already there.")
        if self.task == "classes" and (len(self.targets) > 1 or self.sigmas):
            raise LayerscopeError("Classes take one target, and no uncertainty.")
        if self.sigmas and len(self.sigmas) != len(self.targets):
            raise LayerscopeError("Give one uncertainty column for each target, in the same order.")
        if self.split_by == "group" and self.group is None:
            raise LayerscopeError("A split by group needs the column that names the groups.")

    @property
    def columns(self) -> tuple[str, ...]:
        splitting = {"group": self.group, "order": self.order_by}.get(self.split_by)
        columns = (*self.inputs, *self.targets, *self.sigmas)
        return columns if splitting in (None, *columns) else (*columns, str(splitting))


def parse_shares(text: str) -> tuple[float, float, float]:
    try:
        train, validation, test = map(float, re.split(r"[,/;\s]+", text.strip()))
    except ValueError:
        raise _bad_shares(text) from None
    return train, validation, test


def _bad_shares(text: str) -> LayerscopeError:
    return LayerscopeError(
        "The split must be the percentages of training, validation and test rows, adding up to "
        f"100, such as 70,15,15; not {text!r}."
    )
