"""Commands that edit rows by hand. They act at once, and training goes on."""

from dataclasses import replace

from layerscope.model import drawing
from layerscope.model.dataset import Dataset
from layerscope.project.drawn_rows import with_drawn_rows
from layerscope_app.document.document import Document


def redraw(document: Document, label: str, dataset: Dataset, gesture: object = None) -> None:
    """`dataset` comes from `layerscope.model.drawing`. The edits of one gesture undo together."""
    document.jobs.cancel("data")
    setup = replace(document.setup, dataset=dataset)
    mark = "" if document.steps.continues(gesture) else label
    document.edit_run(label, lambda project: with_drawn_rows(project, setup, mark), setup, gesture)


def clear(document: Document) -> None:
    """A new run, on as few rows as one can train on."""
    if dataset := document.setup.dataset:
        document.jobs.cancel("data")
        setup = replace(document.setup, dataset=drawing.cleared(dataset))
        document.begin("Clear the points", setup, lambda project: project.restarted(setup))
