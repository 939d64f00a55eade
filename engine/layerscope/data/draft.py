"""The roles of a table's columns while a user is still choosing them."""

from dataclasses import dataclass, field, replace
from typing import Any

from layerscope.data.roles import guess_target, guess_task, reason_unused
from layerscope.data.table import Table
from layerscope.data.usage import Usage
from layerscope.names import plain
from layerscope.settings import Spec, specs

ROLE = Spec(
    "Role",
    "The network predicts the targets from the inputs. An uncertainty σ weighs each row by 1/σ². "
    "A group keeps its rows in one part of the split.",
    choices={name: name for name in ("input", "target", "uncertainty", "group", "unused")},
)


@dataclass
class Draft:
    table: Table
    reasons: dict[str, str | None]
    """Why each column starts unused, if it does."""
    guessed_target: str | None
    chosen: dict[str, str] = field(default_factory=dict)
    logs: set[str] = field(default_factory=set)
    settings: dict[str, Any] = field(default_factory=dict)
    """Other fields of the usage."""

    @classmethod
    def guessed(cls, table: Table, reasons: dict[str, str | None], usage: Usage | None) -> "Draft":
        if usage is None:
            return cls(table, reasons, guess_target(table, reasons))
        if usage.split_guessed:
            usage = replace(usage, split_by="auto")
        chosen = dict.fromkeys(table.names, "unused")
        for role, names in (
            ("input", (*usage.inputs, *usage.if_varying)),
            ("target", usage.targets),
            ("uncertainty", usage.sigmas),
            ("group", (usage.group,) if usage.group and usage.split_by == "group" else ()),
        ):
            chosen |= dict.fromkeys(names, role)
        for name in usage.if_varying:
            if not reasons[name]:
                del chosen[name]  # it stays a guess
        kept = ("derived", "scaled", "shares", *specs(Usage))
        settings = {name: getattr(usage, name) for name in kept}
        if usage.split_by == "order":
            settings["order_by"] = usage.order_by
        return cls(table, reasons, None, chosen, set(usage.logs), settings)

    def over(self, table: Table, reasons: dict[str, str | None]) -> "Draft":
        """The same choices, for the table read another way."""
        guess = self.guessed_target and guess_target(table, reasons)
        return replace(self, table=table, reasons=reasons, guessed_target=guess)

    def retype(self, name: str, kind: str) -> None:
        columns = tuple(c.as_kind(kind) if c.name == name else c for c in self.table.columns)
        self.table = replace(self.table, columns=columns)
        self.reasons[name] = reason_unused(self.table[name], self.table)

    def role(self, name: str) -> str:
        if name in self.chosen:
            return self.chosen[name]
        return (
            "target" if name == self.guessed_target else "unused" if self.reasons[name] else "input"
        )

    def choose(self, name: str, role: str) -> None:
        """The first target chosen takes the place of the guess. There is one group at most."""
        if "target" in (role, self.role(name)):
            self.guessed_target = None
            self.settings.pop("task", None)
        if role == "group":
            self.chosen |= dict.fromkeys(self.named("group"), "unused")
        self.chosen[name] = role

    def predict_only(self, name: str) -> None:
        self.chosen = {other: role for other, role in self.chosen.items() if role != "target"}
        self.choose(name, "target")

    def named(self, role: str) -> tuple[str, ...]:
        return tuple(name for name in self.table.names if self.role(name) == role)

    @property
    def task(self) -> str:
        targets = [self.table[name] for name in self.named("target")]
        return str(self.settings.get("task") or (guess_task(targets) if targets else "regression"))

    def can_log(self, name: str) -> bool:
        fitted = self.role(name) == "input" or (self.role(name), self.task) == (
            "target",
            "regression",
        )
        return fitted and self.table[name].kind == "number"

    def usage(self) -> Usage:
        targets, groups = self.named("target"), self.named("group")

        def its_target(sigma: str) -> int:
            holding = [i for i, target in enumerate(targets) if plain(target) in plain(sigma)]
            return max(holding, key=lambda i: len(targets[i]), default=0)

        split_by = self.settings.get("split_by", "auto")
        split_by = "group" if groups else split_by.replace("group", "auto")
        settings: dict[str, Any] = {**self.settings, "task": self.task, "split_by": split_by}
        return Usage(
            **settings,
            inputs=self.named("input"),
            if_varying=tuple(
                name for name in self.named("input") if name not in (*self.chosen, *self.logs)
            ),
            targets=targets,
            sigmas=tuple(sorted(self.named("uncertainty"), key=its_target)),
            logs=tuple(
                name for name in self.table.names if name in self.logs and self.can_log(name)
            ),
            group=groups[0] if groups else None,
        )
