"""What a lesson's TOML file holds. docs/lessons.md describes it."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

MOST_STEPS_OF_TRAINING = 1000
Matrix = list[list[float]]
Place = Annotated[int, Meta(ge=0)]


class Show(Struct, forbid_unknown_fields=True):
    """What the window shows from a step on. What is left out stays as it is."""

    view: str | None = None
    plot: str | None = None
    """The name of any plot of the window, whose tab comes to the front."""
    panel: str | None = None
    edges: str | None = None
    bias_node: bool | None = None
    figure: (
        Literal[
            "none",
            "collapse",
            "small-signal",
            "expected-signal",
            "contributions",
            "race",
            "neuron",
            "nested-sum",
            "activations",
            "error-signals",
            "tuning",
            "beyond",
        ]
        | None
    ) = None
    node: tuple[Place, Place] | None = None
    """Its layer and its number."""
    edge: Place | None = None
    """The number of the node's incoming weight."""
    x: Matrix | None = None
    t: Matrix | None = None
    probe: list[float] | None = None
    centre: str | None = None
    """Any plot or panel, "figure" or "diagram"."""
    controls: list[str] | None = None
    """The groups of controls that stay in sight."""
    highlight: str | None = None
    """A control's label. It holds for this step alone."""


class Action(Struct, forbid_unknown_fields=True):
    """What "Do it for me" does, in this order."""

    project: dict[str, Any] | None = None
    set: dict[str, Any] | None = None
    restart: bool = False
    value: float | None = None
    """For the selected weight, or else the selected node's bias."""
    probe: list[float] | None = None
    sliders: list[float] | None = None
    walk: Place = 0
    steps: Annotated[int, Meta(ge=0, le=MOST_STEPS_OF_TRAINING)] = 0
    epochs: Place = 0
    test: bool = False


class Mistake(Struct, forbid_unknown_fields=True):
    number: str
    """The formula that a student with this mistake works out."""
    hint: str


class Ask(Struct, forbid_unknown_fields=True):
    """A question, with one of `number`, `choices` and `goal`."""

    question: str
    hint: str = ""
    worked: str = ""
    number: str | None = None
    tolerance: Annotated[float, Meta(ge=0)] = 0.001
    mistakes: Annotated[list[Mistake], Meta(max_length=20)] = []
    new_numbers: bool = False
    choices: Annotated[list[str], Meta(max_length=12)] = []
    answer: Place = 0
    """The right choice, counted from 1."""
    hints: list[str] = []
    """One for each choice."""
    goal: Annotated[list[str], Meta(max_length=12)] = []
    keep: list[str] = []
    """The settings that a goal must be met with, beside the data and its split."""

    @property
    def kind(self) -> str:
        return "goal" if self.goal else "choice" if self.choices else "number"


class LessonStep(Struct, forbid_unknown_fields=True):
    text: str
    do: str = ""
    notice: str = ""
    show: Show = msgspec.field(default_factory=Show)
    action: Action | None = None
    start: Action | None = None
    """Carried out when the step is first reached."""
    ask: Ask | None = None

    @property
    def texts(self) -> list[str]:
        """All of its Markdown."""
        found = [self.text, self.do, self.notice]
        if ask := self.ask:
            found += [ask.question, ask.hint, ask.worked, *ask.choices, *ask.hints]
            found += [mistake.hint for mistake in ask.mistakes]
        return found


class Contents(Struct, forbid_unknown_fields=True):
    title: str
    project: dict[str, Any]
    step: Annotated[list[LessonStep], Meta(min_length=1, max_length=50)]
