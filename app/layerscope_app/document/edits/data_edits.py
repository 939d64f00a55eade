"""Commands that change the data. Rows are prepared by a job, and swapped in when ready."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from layerscope.data.builtin import Sample
from layerscope.data.table import Table
from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.model.dataset import DRAWING, Dataset
from layerscope.model.preparation import Preparation
from layerscope.network.activations import ACTIVATIONS
from layerscope.physics.settings import Physics
from layerscope.progress import Progress, between
from layerscope.project.project import Project
from layerscope.setup.attaching import fitted_to, misfit
from layerscope.setup.options import configured_afresh
from layerscope.setup.physics_options import ALL_TRAIN, why_all_train
from layerscope.setup.setup import Setup
from layerscope.training.losses import LOSSES
from layerscope_app.document.document import Document
from layerscope_app.document.notices import Notice
from layerscope_app.words import pretty

_TO_START_AFRESH = "To use it without this model, choose File ▸ New network first."
Load = Callable[[Progress], tuple[Table, Usage]]


def new_network(document: Document, sizes: str) -> None:
    setup = Setup.from_sizes(sizes)
    document.jobs.cancel("data")
    document.begin("New network", setup, lambda _: Project.begin(setup), replacing=True)


def open_sample(document: Document, sample: Sample) -> None:
    """The split stays from one built-in set to the next, and so do derived inputs that fit."""
    old, kept = document.setup.dataset, {}
    if old and old.sample and old.table.name != DRAWING:  # a drawing holds no rows back
        kept = {"shares": old.usage.shares, "split_seed": old.usage.split_seed}

    def load(progress: Progress) -> tuple[Table, Usage]:
        table, usage = sample.load(**kept)
        if old and old.usage.inputs == usage.inputs:
            usage = replace(usage, derived=old.usage.derived)
        return table, usage

    open_rows(document, "Change the data", load, sample)


def open_rows(
    document: Document,
    label: str,
    load: Load,
    sample: Sample | None = None,
    *,
    revising: bool = False,
    settings: dict[str, Any] | None = None,
    done: Callable[[], None] = lambda: None,
    failed: Callable[[str], None] | None = None,
) -> None:
    """`revising` says that these are the open table's own rows. `settings` go to `configured`."""
    before = document.setup

    def prepare(progress: Progress) -> tuple[Dataset, bool]:
        table, usage = load(between(progress, 0, 0.3))
        usage = _joining_equation(before, table, usage)
        stretch = between(progress, 0.3, 0.8)
        own_weights = before.pretrained or not (before.dataset or before.physics.standalone)
        takes_rows = own_weights and not revising
        fitted = fitted_to(before, table, usage, stretch, sample) if takes_rows else None
        if takes_rows and before.imported and not (fitted or sample):
            raise LayerscopeError(f"{misfit(before, table, usage)} {_TO_START_AFRESH}")
        dataset = fitted or Dataset.prepare(table, usage, stretch, sample)
        holdout = document.holdouts.get((table.name, len(table)), dataset.holdout)
        return _ready(replace(dataset, holdout=holdout), before, progress), fitted is not None

    def adopt(result: tuple[Dataset, bool]) -> None:
        (dataset, attach), old = result, document.setup
        same_set = sample and old.dataset and old.dataset.table.name == sample.name
        replacing = not (revising or same_set)
        if attach:
            setup = old.attached(dataset)
            document.begin(
                label,
                setup,
                lambda project: Project.begin(setup, project.state.parameters),
                replacing,
            )
            text = "The network kept its weights and the way it reads its columns."
            if setup.graph != old.graph:
                output = ACTIVATIONS[setup.graph.layers[-1].activation].label
                text += f" To give probabilities, its output is now {output}."
            if setup.training.loss != old.training.loss:
                text += f" The loss is now the {LOSSES[setup.training.loss].label.lower()}."
            document.notices.post("mended", Notice(text))
        else:
            _restart(document, label, dataset, settings, replacing)
            if sample and old.dataset and not old.dataset.untouched_sample:
                text = f"This replaced your work on {old.dataset.table.name}."
                document.tell(text)
            if old.physics.standalone:
                kept = "The equation stays, and these rows join it."
                if dataset.usage.shares == ALL_TRAIN:
                    kept += " Every row trains."
                lost = "These rows lack the equation's names, so this is a new network without it."
                document.tell(kept if document.setup.physics else lost)
            elif old.dataset is None or (old.pretrained and not document.setup.pretrained):
                text = (
                    "The data does not fit that network's inputs and outputs, so this is a new one."
                )
                document.tell(text)
        done()

    document.jobs.start("data", "Preparing the rows", prepare, adopt, failed)


def _joining_equation(setup: Setup, table: Table, usage: Usage) -> Usage:
    """A table with an equation's own names is used as if the terms had been typed for it."""
    physics, own = setup.physics, setup.preparation
    inputs, targets = ({each.name for each in part} for part in (own.inputs, own.targets))
    if not (physics.standalone and inputs <= set(usage.inputs) and targets <= set(usage.targets)):
        return usage
    if not any(table[name].coded for name in targets):
        usage = replace(usage, task="regression")
    if usage.shares == Usage.shares and needs_every_row(physics, own, len(table)):
        usage = replace(usage, shares=ALL_TRAIN)
    return usage


def needs_every_row(physics: Physics, preparation: Preparation, rows: int) -> bool:
    return bool(why_all_train(bool(physics.constants), physics.laws(preparation), rows))


def revise(document: Document, label: str, **changes: Any) -> None:
    """Change the task or the split, which starts a new run."""
    prepare_revised(document, changes, lambda dataset: _restart(document, label, dataset))


def toggle_derived(document: Document, formula: str) -> None:
    setup = document.setup
    old = tuple(variable.name for variable in setup.preparation.derived)
    new = tuple(text for text in old if text != formula) if formula in old else (*old, formula)
    label = f"{'Remove' if formula in old else 'Add'} the input {pretty(formula)}"

    def adopt(dataset: Dataset) -> None:
        document.reshape(label, document.setup.with_preparation(dataset.preparation, dataset))

    if setup.dataset is None:
        preparation = setup.preparation.deriving(new, None, scaled=False)
        document.reshape(label, setup.with_preparation(preparation, None))
    else:
        prepare_revised(document, {"derived": new}, adopt)


def prepare_revised(
    document: Document, changes: dict[str, Any], done: Callable[[Dataset], None]
) -> None:
    setup = document.setup
    dataset = setup.dataset
    if dataset and replace(dataset.usage, **changes) != dataset.usage:
        document.jobs.start(
            "data",
            "Preparing the rows",
            lambda p: _ready(dataset.revised(between(p, 0, 0.8), **changes), setup, p),
            done,
        )


def _ready(dataset: Dataset, setup: Setup, progress: Progress) -> Dataset:
    """Encode the rows here, so that Train starts at once."""
    dataset.for_training(setup.dtype, between(progress, 0.8, 1))
    dataset.notices  # noqa: B018 (worked out here, and kept)
    return dataset


def _restart(
    document: Document,
    label: str,
    dataset: Dataset,
    settings: dict[str, Any] | None = None,
    replacing: bool = False,
) -> None:
    old = document.setup
    if old.dataset and dataset.table is old.dataset.table and dataset.from_model:
        setup = old.with_preparation(dataset.preparation, dataset)
    else:
        setup = replace(old.with_data(dataset), pretrained=False, imported=False)
    if settings:
        setup = configured_afresh(setup, **settings)
    document.begin(label, setup, lambda project: project.restarted(setup), replacing)
