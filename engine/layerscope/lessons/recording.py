"""A lesson that is being recorded, and the files that it becomes.

Each step keeps the whole state of the window. What changed is worked out only when the files are
written, so steps can be moved and removed.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tomli_w

from layerscope.analysis.node_sum import Parameter
from layerscope.lessons.recorded_actions import Change, Keys, change_between, same_rows
from layerscope.opening import ENDING
from layerscope.progress import Progress
from layerscope.project.project import Project
from layerscope.storage.saving import save_project

FindChange = Callable[[Project | None, Project, Parameter | None], Change]
_AT_FIRST = {"view": "neurons", "panel": "forward", "edges": "weight", "bias_node": False}
_TOGETHER = (("node", "edge"), ("x", "t"), ("centre", "plot"))
NO_NODE = [0, 0]


@dataclass(frozen=True)
class WindowState:
    project: Project
    show: Keys
    probe: list[float]
    selected: Parameter | None = None
    walk: int = 0
    test_score: bool = False


@dataclass(frozen=True)
class RecordedStep:
    state: WindowState
    words: dict[str, str] = field(default_factory=dict)
    """Its text, do and notice."""
    ask: Keys = field(default_factory=dict)
    pictures: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Recording:
    title: str = "My lesson"
    steps: tuple[RecordedStep, ...] = ()
    _changes: dict[object, Change] = field(default_factory=dict, compare=False)
    """Finding one trains again, so they are kept from one writing to the next."""

    def with_steps(self, steps: list[RecordedStep]) -> "Recording":
        return replace(self, steps=tuple(steps))

    def write(self, path: Path, progress: Progress) -> None:
        """The lesson, and beside it the files that it needs. The folder must be a new one."""

        def find(before: Project | None, after: Project, selected: Parameter | None) -> Change:
            key = before, after, selected
            if key not in self._changes:
                self._changes[key] = change_between(before, after, selected, progress)
            return self._changes[key]

        contents: Keys = {"title": self.title, "project": {}, "step": []}
        for number, (table, file) in enumerate(self._tables(find), 1):
            if file:
                name = f"{path.stem}-{number}{ENDING}"
                save_project(file, path.with_name(name), progress)
                holder = next(
                    table[key] for key in ("start", "action") if "project" in table.get(key, ())
                )
                holder["project"] = {"data": name, **holder["project"]}
            if number == 1:
                contents["project"] = table["start"].pop("project")
            contents["step"].append({key: value for key, value in table.items() if value})
        for step in self.steps:
            for name, picture in step.pictures.items():
                path.with_name(name).write_bytes(picture)
        path.write_text(tomli_w.dumps(contents, multiline_strings=True), "utf-8")

    def _tables(self, find: FindChange) -> Iterator[tuple[Keys, Project | None]]:
        """Each step's table, and the project that it needs as a file."""
        played: Project | None = None
        before: WindowState | None = None
        for step in self.steps:
            state, by_hand = step.state, bool(step.words.get("do"))
            change = find(played, state.project, state.selected if by_hand else None)
            yield _table(step, before, change.action, by_hand), change.file
            played, before = change.result, state


def _table(step: RecordedStep, before: WindowState | None, change: Keys, by_hand: bool) -> Keys:
    """The changes are left to the student if the step says what to do."""
    state, action, start = step.state, dict(change), Keys()
    afresh = before is None or _needs_its_project_first(before, state)
    if afresh:
        start = {key: action.pop(key) for key in ("project", "set", "restart") if key in action}
    show = _changed(before.show if before else _AT_FIRST, state.show, afresh)
    if state.show["node"] != NO_NODE and action.keys() & {"project", "set"}:
        show |= {key: state.show[key] for key in ("node", "edge") if key in state.show}
    if afresh:
        show["probe"] = state.probe
    elif before and state.probe != before.probe:
        action["probe"] = state.probe
    if state.walk and (change or not before or state.walk != before.walk):
        action["walk"] = state.walk
    if state.test_score and (change or not (before and before.test_score)):
        action["test"] = True
    if not by_hand:
        start, action = start | action, {}
    return {**step.words, "show": show, "start": start, "action": action, "ask": step.ask}


def _needs_its_project_first(before: WindowState, state: WindowState) -> bool:
    """Other data or equations bring other plots, which the step may show as it is reached."""
    old, new = before.project.setup, state.project.setup
    same_outputs = old.preparation.output_names == new.preparation.output_names
    return not (same_rows(old, new) and same_outputs and old.physics == new.physics)


def _changed(old: Keys, new: Keys, afresh: bool) -> dict[str, Any]:
    """Another project may move the selection and the tabs, so then those are given again."""
    keys = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
    for group in _TOGETHER:
        if afresh or keys.intersection(group):
            keys.update(group)
    if new["node"] == old.get("node", NO_NODE) == NO_NODE:
        keys.discard("node")
    return {key: value for key, value in new.items() if key in keys}
