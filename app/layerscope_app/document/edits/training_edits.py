"""Commands about training that need more than a setting: a step, an optimizer, a threshold."""

from dataclasses import replace
from functools import partial

from layerscope_app.document.document import Document
from layerscope_app.document.notices import Notice


def steps_by_hand(document: Document) -> bool:
    """Without data, Step applies what the backward pass shows."""
    setup = document.setup
    shown = document.viewing.choices.panel == "backward"
    return shown and not setup.trainable and setup.ensemble == 1


def step(document: Document) -> None:
    if not steps_by_hand(document):
        document.connection.step()
        return
    with document.notices.refusing():
        rows = document.worksheet.traced_step(document.worksheet.source("backward")).rows.examples
        document.edit_run("Step on the typed rows", lambda project: project.stepped_on(rows))


def set_threshold(document: Document, threshold: float, gesture: object = None) -> None:
    """Training goes on. The moves of one drag share a `gesture`, and undo as one."""
    if threshold != document.setup.threshold:
        setup = replace(document.setup, threshold=threshold)
        document.apply(
            "Threshold", setup, lambda project: project.edited(setup), whole=False, gesture=gesture
        )


def choose_optimizer(document: Document, name: str) -> None:
    """Each starts at a rate that suits it, so a rate that the user chose is offered back."""
    old = document.setup.training.optimizer
    document.set_training(optimizer=name)
    new = document.setup.training.optimizer
    if old.rate and new.rate and old.rate not in (old.usual().rate, new.rate):
        keep = f"Keep {old.rate:g}", partial(document.set_training, lr=old.rate)
        text = f"{new.label} starts at its usual learning rate, {new.rate:g}."
        document.notices.post("mended", Notice(text, mends=(keep,)))
