"""Telling the user how the rows were split, where that was decided for them."""

from dataclasses import dataclass

from layerscope.data.provenance import Provenance
from layerscope.data.split import NO_PART, Split
from layerscope.data.usage import Usage


@dataclass(frozen=True)
class SplitChoice:
    """An automatic choice, with the setting of the usage that overrules it."""

    text: str
    instead: str
    setting: str
    value: str

    def __str__(self) -> str:
        return f"{self.text} {self.instead}: --{self.setting.replace('_', '-')} {self.value}."


def split_choices(usage: Usage, split: Split) -> list[SplitChoice]:
    found = []
    if usage.split_guessed and usage.split_by != "random":
        if usage.split_by == "group":
            text = f"“{usage.group}” is an id that repeats, so the rows of each stay in one part."
        else:
            text = "The rows resemble their neighbours in time, so the latest are held out."
        found.append(SplitChoice(text, "Split at random", "split_by", "random"))
    if usage.equal_rows == "auto" and usage.split_by == "random":
        if split.copies:
            text = f"Rows that are copies of another, and stay in its part: {split.copies:,}."
            found.append(SplitChoice(text, "Deal them apart", "equal_rows", "apart"))
        if split.equal_by_chance:
            text = (
                "Rows that equal another by chance, and are dealt one by one: "
                f"{split.equal_by_chance:,}."
            )
            found.append(SplitChoice(text, "Keep them together", "equal_rows", "together"))
    return found


def provenance_notice(provenance: Provenance) -> str:
    known = int((provenance.parts != NO_PART).sum())
    trained = int((provenance.parts == 0).sum())
    if not known:
        return "The model has seen none of these rows."
    return (
        f"The model knows {known:,} of these {len(provenance.parts):,} rows. They keep their part "
        f"of the split, so the {trained:,} that it was trained on stay training rows."
    )
