"""A student's place and answers in a lesson. They are saved with the project."""

from dataclasses import dataclass, field, replace

from layerscope.setup.run import Run
from layerscope.training.checkpoints import Checkpoints


@dataclass(frozen=True, eq=False)
class LessonSource:
    """The lesson itself, so that a project does not depend on where its file is."""

    name: str
    text: str
    files: dict[str, bytes]
    """The pictures and tables that it names."""


@dataclass(frozen=True, eq=False)
class Situation:
    """All that a question's formulas are worked out from."""

    run: Run
    probe: tuple[float, ...]
    """In the columns' own units."""
    target: tuple[float, ...]
    """As the network sees it."""
    row: int | None = None
    """The picked row, if the probe is one."""

    def kept(self) -> "Situation":
        """Without the checkpoints, which would multiply the size of the file."""
        run = Run.copy_of(self.run)
        run.state.checkpoints = Checkpoints()
        return replace(self, run=run)


@dataclass(frozen=True, eq=False)
class Answer:
    """The first right answer, or else the latest. Whether it is right is never stored."""

    question: str
    given: str = ""
    """The number as it was typed, or the text of the choice."""
    situation: Situation | None = None
    tries: int = 0
    worked_seen: bool = False


@dataclass(frozen=True, eq=False)
class LessonProgress:
    """Steps count from 0, and −1 is before the first."""

    source: LessonSource
    answers: dict[int, Answer] = field(default_factory=dict)
    place: int = 0
    reached: int = -1
    """The furthest step so far."""
    acted: int = -1
    """The step whose action was carried out last."""
    origin: int = -1
    """The step that began the present project."""
    closed: bool = False
    before_practice: Situation | None = None
    """The lesson's own numbers, while "New numbers" stand in for them."""
    probe: tuple[float, ...] = ()
    row: int | None = None
    """The probe and the picked row when the project was saved."""
