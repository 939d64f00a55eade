"""A table as it was read, with the questions that are still open about it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from layerscope.arrays import Array
from layerscope.data.reading.collectors import Collector
from layerscope.data.reading.column_plans import ColumnPlan
from layerscope.data.reading.gap_codes import suspected_gaps
from layerscope.data.reading.options import Question, QuestionError, Reading
from layerscope.data.reading.outliers import suspected_typos
from layerscope.data.table import Column, Table
from layerscope.errors import LayerscopeError
from layerscope.parallel import mapped
from layerscope.progress import Progress

_MOST_NOTICES = 6


@dataclass(frozen=True)
class ReadResult:
    table: Table
    understood: Reading
    """The options, with each guess filled in."""
    questions: list[Question]
    sheets: list[str] = field(default_factory=list)

    def open_questions(self, used: Iterable[str]) -> list[Question]:
        names = set(used)
        return [question for question in self.questions if question.concerns(names)]

    def check_kinds(self, asked: Reading | None = None) -> None:
        for name, _ in (asked or self.understood).kinds:
            self.table[name]  # refuses a name that the table lacks

    def check_settled(self, used: Iterable[str], training: bool = True) -> None:
        for question in self.open_questions(used):
            if training or not question.only_for_training:
                raise QuestionError(question)


def assembled(
    name: str,
    plans: list[ColumnPlan],
    collectors: list[Collector],
    reading: Reading,
    lines: Array,
    progress: Progress,
    training: bool,
) -> ReadResult:
    """`lines` has each row's line. A column with neither a name nor a value is padding."""

    def finished(place: int) -> Column | None:
        column = replace(collectors[place].finish(), role=plans[place].role)
        column.ends  # noqa: B018 (worked out on this thread, and kept)
        return column if column.missing < len(lines) or plans[place].named else None

    each = mapped(finished, range(len(plans)), len(lines) * len(plans), progress)
    columns = [column for column in each if column is not None]
    if not columns:
        raise LayerscopeError("It has no values.")
    questions = [question for collector in collectors for question in collector.questions]
    codes = suspected_gaps(columns, reading.keep)
    settled = (*reading.keep, *(question.answers[0].value for question in codes))
    questions += codes
    if training:  # in a table to predict for, a far value is only flagged
        questions += suspected_typos(columns, lines, settled)
    notices = [notice for collector in collectors for notice in collector.notices]
    if len(notices) > _MOST_NOTICES:
        notices[_MOST_NOTICES:] = [f"So were {len(notices) - _MOST_NOTICES:,} more spellings."]
    named = any(plan.named for plan in plans)
    table = Table(name, tuple(columns), tuple(notices), named, reading.missing, reading.keep)
    return ReadResult(table, reading, questions)
