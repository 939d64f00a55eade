"""Commands that change the physics terms, with what follows for the table's task and split."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from layerscope.data.usage import Usage
from layerscope.errors import LayerscopeError
from layerscope.formulas.parsing import FormulaError
from layerscope.model.dataset import Dataset
from layerscope.names import listed
from layerscope.physics.settings import Physics, Term, UnknownConstant
from layerscope.project.project import Project
from layerscope.setup.description import physics_settings
from layerscope.setup.equations import setup_for_equation, with_terms
from layerscope.setup.options import configured
from layerscope.setup.physics_options import (
    ALL_TRAIN,
    NAMES,
    parse_ranges,
    physics_from,
)
from layerscope.setup.setup import Setup
from layerscope_app.document.document import Document
from layerscope_app.document.edits import data_edits
from layerscope_app.document.edits.equation_examples import Example


def new_equation(document: Document, example: Example) -> None:
    setup = example.setup()
    document.jobs.cancel("data")
    document.begin("New equation", setup, lambda _: Project.begin(setup), replacing=True)


def takes_terms(dataset: Dataset) -> bool:
    """Numbers that were taken for classes count too, since a term makes them a quantity."""
    if dataset.preparation.classes is None:
        return True
    return not (
        dataset.sample or dataset.from_model or dataset.table[dataset.usage.targets[0]].coded
    )


def change(document: Document, label: str, **settings: Any) -> None:
    """One undo step. `settings` are those of `physics_from`."""
    old = document.setup
    physics = physics_from(old.physics, *map(settings.get, NAMES))
    physics.laws(old.preparation)  # a mistake is reported at once, and not by the job
    if not (changes := _usage_changes(old, physics)):
        document.configure(label, settings, anew=False)
        return

    def adopt(dataset: Dataset) -> None:
        setup = configured(document.setup.with_data(dataset), **settings)
        document.begin(label, setup, lambda project: project.restarted(setup))
        remarks = []
        if "task" in changes:
            remarks.append(f"“{dataset.usage.targets[0]}” is now a quantity, and not classes.")
        if "shares" in changes:
            why = "to measure the constants" if physics.constants else "since there are so few"
            remarks.append(f"Every row trains, {why}. Split can hold some back.")
        document.tell(" ".join([*remarks, physics_settings(setup)]))

    data_edits.prepare_revised(document, changes, adopt)


def _usage_changes(setup: Setup, physics: Physics) -> dict[str, Any]:
    dataset, changes = setup.dataset, dict[str, Any]()
    if dataset is None or dataset.from_model or not physics:
        return changes

    def needs_every_row(each: Physics) -> bool:
        return data_edits.needs_every_row(each, setup.preparation, len(dataset.table))

    if dataset.preparation.classes:
        changes["task"] = "regression"
    # Only at first: from then on, even the usual split is the user's choice.
    newly = needs_every_row(physics) and not needs_every_row(setup.physics)
    if newly and dataset.usage.shares == Usage.shares:
        changes["shares"] = ALL_TRAIN
    return changes


def unknown_names(setup: Setup, formula: str) -> list[str]:
    """The names in a term that could become constants."""
    found: list[str] = []
    while True:
        try:
            constants = (*setup.physics.constants, *map(UnknownConstant, found))
            Physics((Term(formula),), constants=constants).laws(setup.preparation)
        except FormulaError as error:
            if error.unknown_name and error.unknown_name not in found:
                found.append(error.unknown_name)
                continue
        except LayerscopeError:  # it is reported once the names are known
            pass
        return found


def constants_in(physics: Physics, terms: Sequence[Term]) -> list[str]:
    """Those of the constants that these terms name, each with its start."""
    kept = physics_from(physics, [term.formula for term in terms], None, None, None)
    return [str(each) for each in kept.constants]


def redefine(document: Document, functions: Sequence[str], ranges: Sequence[str]) -> None:
    """The unknown functions and the inputs of an equation without a table."""
    old, blank = document.setup, setup_for_equation(functions, parse_ranges(ranges))
    if _names(blank) == _names(old):
        document.configure("Range", {"range": ranges}, anew=False)
        return
    names = {name for part in _names(blank) for name in part}
    constants = tuple(each for each in old.physics.constants if each.name not in names)
    physics = replace(blank.physics, constants=constants)
    kept = [term for term in old.physics.terms if _reads(term, physics, blank)]
    weights = [term.weight for term in kept] or None
    physics = physics_from(physics, [term.formula for term in kept], weights, None, None)
    setup = with_terms(blank, physics).with_training(seed=old.training.seed)
    document.begin("Change the functions or inputs", setup, lambda p: p.restarted(setup))
    if lost := [term.formula for term in old.physics.terms if term not in kept]:
        document.tell(f"These terms name what is gone, so they were removed: {listed(lost)}.")


def _names(setup: Setup) -> list[list[str]]:
    preparation = setup.preparation
    return [[each.name for each in part] for part in (preparation.inputs, preparation.targets)]


def _reads(term: Term, physics: Physics, setup: Setup) -> bool:
    try:
        replace(physics, terms=(term,)).laws(setup.preparation)
    except LayerscopeError:
        return False
    return True
