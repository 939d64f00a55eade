"""The three kinds of question: how each is judged, hinted at and worked out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from layerscope.errors import LayerscopeError
from layerscope.lessons.contents import Ask
from layerscope.lessons.expressions import Condition, Expression, filled_in, typed_number, written
from layerscope.lessons.mistakes import known_mistakes
from layerscope.lessons.quantities import SCORES, Quantities, Quantity
from layerscope.lessons.task import check_loss, check_rows, check_settings
from layerscope.lessons.worked import worked_out
from layerscope.project.lesson_progress import Answer, Situation
from layerscope.setup.setup import Setup


@dataclass(frozen=True)
class Outcome:
    right: bool
    remark: str = ""
    """A hint, or how far a goal is met. It is Markdown."""


class Question(ABC):
    def __init__(self, ask: Ask, task: Setup) -> None:
        """`task` is the setup that the lesson has at this step."""
        self.ask, self._task = ask, task
        self.quantities: tuple[Quantity, ...] = ()

    @staticmethod
    def of(ask: Ask, task: Setup) -> "Question":
        if sum(map(bool, (ask.number, ask.choices, ask.goal))) != 1:
            raise LayerscopeError("A question needs just one of number, choices and goal.")
        if ask.new_numbers and not ask.number:
            raise LayerscopeError("Only a question for a number can have new numbers.")
        check_settings(task, task, ask.keep)
        if ask.choices:
            return ChoiceQuestion(ask, task)
        return GoalQuestion(ask, task) if ask.goal else NumberQuestion(ask, task)

    @abstractmethod
    def judge(self, given: str, situation: Situation | None) -> Outcome:
        """It raises where there is nothing to judge, as for text that is no number."""

    @abstractmethod
    def worked(self, situation: Situation) -> str: ...

    @property
    def concealed(self) -> list[tuple[str, int]]:
        """What would give the answer away, as `Concealment.of` takes it."""
        return []

    def is_answered_by(self, answer: Answer) -> bool:
        try:
            return self.judge(answer.given, answer.situation).right
        except LayerscopeError:
            return False

    def _values(self, situation: Situation | None) -> Quantities:
        """Of a situation that keeps to the task."""
        if situation is None:
            raise LayerscopeError("The answer lacks its network.")
        setup, names = situation.run.setup, {each.name for each in self.quantities}
        if self.ask.goal or names.intersection(SCORES):
            check_rows(setup, self._task)
        if self.ask.goal and any(name.endswith("loss") for name in names):
            check_loss(setup, self._task)
        check_settings(setup, self._task, self.ask.keep)
        return Quantities(situation)


class ChoiceQuestion(Question):
    def __init__(self, ask: Ask, task: Setup) -> None:
        super().__init__(ask, task)
        count = len(ask.choices)
        if count < 2 or len(set(ask.choices)) < count:
            raise LayerscopeError("A question needs two choices or more, all different.")
        if not 1 <= ask.answer <= count:
            raise LayerscopeError(f"The answer must be the number of a choice, from 1 to {count}.")
        if len(ask.hints) not in (0, count):
            raise LayerscopeError(f'There are {count} choices, so give {count} hints; "" is none.')

    def judge(self, given: str, situation: Situation | None) -> Outcome:
        ask = self.ask
        if given not in ask.choices:
            raise LayerscopeError("Pick one of the choices.")
        place = ask.choices.index(given)
        hint = ask.hints[place] if ask.hints else ""
        return Outcome(True, hint) if place + 1 == ask.answer else Outcome(False, hint or ask.hint)

    def worked(self, situation: Situation) -> str:
        ask = self.ask
        text = f"The answer is: {ask.choices[ask.answer - 1]}\n\n{ask.worked}"
        return filled_in(text, Quantities(situation).__getitem__)


class NumberQuestion(Question):
    def __init__(self, ask: Ask, task: Setup) -> None:
        super().__init__(ask, task)
        self._number = Expression.of(ask.number or "")
        self._mistakes = [(Expression.of(each.number), each.hint) for each in ask.mistakes]
        self.quantities = self._number.quantities
        if ask.new_numbers and not self.quantities:
            raise LayerscopeError("New numbers would not change a formula without quantities.")

    @property
    def concealed(self) -> list[tuple[str, int]]:
        return [(each.name, each.indices[0] if each.indices else 0) for each in self.quantities]

    def judge(self, given: str, situation: Situation | None) -> Outcome:
        values = self._values(situation)
        right = self._number.value(values.__getitem__)
        if not math.isfinite(right):
            raise LayerscopeError("That has no value yet. Train, or reset a run that diverged.")
        number = typed_number(given, right >= 1000 and right.is_integer())
        tolerance = self.ask.tolerance + 1e-12 * max(1, abs(right))
        if abs(number - right) <= tolerance:
            return Outcome(True)
        for wrong, hint in self._wrong_numbers(values):
            if abs(number - wrong) <= tolerance < abs(wrong - right):
                return Outcome(False, hint)
        if abs(number - right) <= min(10 * tolerance, 0.1 * abs(right)):
            return Outcome(False, f"It is close. Work to within {written(self.ask.tolerance)}.")
        return Outcome(False, self.ask.hint)

    def _wrong_numbers(self, values: Quantities) -> Iterator[tuple[float, str]]:
        for expression, hint in self._mistakes:
            try:
                yield expression.value(values.__getitem__), hint
            except LayerscopeError:  # the student has removed what it names
                continue
        right = {each: values[each] for each in self.quantities}
        for quantity in self.quantities:
            for wrong, hint in known_mistakes(quantity, values):
                yield self._number.value((right | {quantity: wrong}).__getitem__), hint
        yield -self._number.value(right.__getitem__), "The size is right. Check the sign."

    def worked(self, situation: Situation) -> str:
        values = Quantities(situation)
        if self.ask.worked:
            return filled_in(self.ask.worked, values.__getitem__)
        lines = [line for each in self.quantities for line in worked_out(each, values)]
        if not self._number.single:
            lines.append(f"`{self.ask.number}` = {written(self._number.value(values.__getitem__))}")
        return "\n\n".join(dict.fromkeys(lines))


class GoalQuestion(Question):
    def __init__(self, ask: Ask, task: Setup) -> None:
        super().__init__(ask, task)
        self._conditions = [Condition.of(text) for text in ask.goal]
        self.quantities = tuple(
            each for c in self._conditions for each in (*c.left.quantities, *c.right.quantities)
        )

    def judge(self, given: str, situation: Situation | None) -> Outcome:
        values = self._values(situation)
        look_up = {each: values[each] for each in self.quantities}.__getitem__
        met = [condition.holds(look_up) for condition in self._conditions]
        lines = []
        for condition, holds in zip(self._conditions, met, strict=True):
            sides = [side.value(look_up) for side in (condition.left, condition.right)]
            has, needs = map(written, sides)
            if condition.left.single and condition.subject.endswith("accuracy"):
                has, needs = (f"{written(round(100 * side, 2))}%" for side in sides)
            subject = condition.subject.replace("_", " ").replace("*", "·")
            lines.append(
                f"{'✓' if holds else '✗'} {subject}: {has} (goal {condition.sign} {needs})"
            )
        if not all(met):
            lines.append(self.ask.hint)
        return Outcome(all(met), "\n\n".join(lines).strip())

    def worked(self, situation: Situation) -> str:
        return filled_in(self.ask.worked, Quantities(situation).__getitem__)
