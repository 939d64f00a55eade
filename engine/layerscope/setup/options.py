"""Settings given by name, as on the command line, applied to a setup."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from layerscope.errors import LayerscopeError
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.layer import Layer
from layerscope.physics.equation_solver import TO_SOLVE
from layerscope.settings import specs
from layerscope.setup import physics_options
from layerscope.setup.changes import REDRAWING
from layerscope.setup.equations import suited_to
from layerscope.setup.recipes import (
    affordable,
    epoch_limit,
    first_order_recipe,
    needs_first_order,
    to_solve_slowly,
)
from layerscope.setup.setup import Setup
from layerscope.training.settings import Training

FOR_HIDDEN = ("activation", "alpha", "dropout")
FOR_ALL_LAYERS = ("initialiser", "scale")
MOST_EPOCHS = 10_000
"""Where a run without a window ends if no score stops it sooner."""


def configured_afresh(setup: Setup, **values: Any) -> Setup:
    """For a run from fresh weights. Where a table's default cannot serve, the other one does."""
    values = _with_implied(values)
    setup = _with_physics(setup, values)
    if _is_table_default(setup):
        plain = _on_first_order_recipe(setup)
        if needs_first_order(values):
            return configured(plain, **values)
        if "hidden" in values:
            graph = _with_layers_and_training(plain, hidden=values["hidden"]).graph
            if "optimizer" not in values and not affordable(graph, setup.train_rows):
                return configured(plain, **values)
            setup = setup.with_training(epochs=epoch_limit(graph, setup.train_rows))
    elif "optimizer" in values and not needs_first_order(values):
        values.setdefault("dtype", "float64")  # its curvature needs the digits
    return configured(setup, **values)


def _with_implied(values: dict[str, Any]) -> dict[str, Any]:
    automatic = values.get("l2", 0) in (None, "auto")
    return {"optimizer": "lm", **values} if automatic else dict(values)


def _is_table_default(setup: Setup) -> bool:
    if setup.dataset is None or setup.pretrained or not setup.uses_curvature:
        return False
    return setup.graph == Setup.for_data(setup.dataset).graph


def _on_first_order_recipe(setup: Setup) -> Setup:
    assert setup.dataset is not None
    plain = Setup.for_data(setup.dataset, first_order_recipe(setup.dataset))
    training = setup.first_order_training
    plain = replace(plain, training=training, interval=setup.interval, threshold=setup.threshold)
    return suited_to(setup.physics, plain)


def _with_physics(setup: Setup, values: dict[str, Any]) -> Setup:
    """It takes the physics out of `values`."""
    given = [values.pop(name, None) for name in physics_options.NAMES]
    if all(each is None for each in given):
        return setup
    return suited_to(physics_options.physics_from(setup.physics, *given), setup)


def configured(setup: Setup, **values: Any) -> Setup:
    values = _with_implied(values)
    if values.pop("new_weights", False):
        setup = replace(setup, pretrained=False)
    elif setup.pretrained and (redrawing := [name for name in REDRAWING if name in values]):
        if setup.imported:
            raise LayerscopeError(
                f"Setting {redrawing[0]} would replace the imported weights by random ones. "
                "If you want that, ask for new weights first: --new-weights, or the button."
            )
        setup = replace(setup, pretrained=False)
    setup = _with_physics(setup, values)
    if setup.uses_curvature and needs_first_order(values):
        setup = replace(setup, training=setup.first_order_training)
        if setup.equations:  # the schedule follows the length of the run
            batch = specs(Training)["batch_size"].check(values.get("batch_size", 64))
            epochs = specs(Training)["epochs"].check(values.get("epochs"))
            slowly = to_solve_slowly(setup.train_rows, batch, epochs)
            setup = setup.with_training(epochs=slowly.epochs, schedule_length=slowly.epochs)
    to_curvature = "optimizer" in values and not (setup.uses_curvature or needs_first_order(values))
    if setup.equations and to_curvature:  # the other optimizer's schedule and limit go with it
        setup = replace(setup, training=replace(TO_SOLVE, seed=setup.training.seed))
    if "ensemble" in values:
        setup = replace(setup, merged=False)
    own = {name: values.pop(name) for name in specs(Setup) if name in values}
    setup = replace(_with_layers_and_training(setup, **values), **own)
    if setup.equations and "l2" in values and setup.training.l2 is None:
        raise LayerscopeError("An automatic L2 comes from the rows alone, so suits no equation.")
    if setup.physics.standalone and own.get("interval"):
        raise LayerscopeError("An interval is sized on rows, and this equation has none.")
    return setup


def _with_layers_and_training(
    setup: Setup,
    *,
    hidden: Sequence[int] | None = None,
    output_activation: str | None = None,
    skip: Sequence[tuple[int, int]] = (),
    freeze: Sequence[int] = (),
    no_bias: Sequence[int] = (),
    cut: Sequence[tuple[int, int, int]] = (),
    **values: Any,
) -> Setup:
    """Layers and nodes count from 1, and the input is layer 0. `values` go to `with_training`."""
    *layers, output = setup.graph.layers
    if hidden is not None:
        like = [layer.activation for layer in layers] or ["tanh"]
        layers = [Layer(size, like[min(k, len(like) - 1)]) for k, size in enumerate(hidden)]
        if layers and setup.graph.layers[0].initialiser == "spread":
            layers[0] = replace(layers[0], initialiser="spread")
        output = replace(output, id=None, skips=())
    for_all = {name: values.pop(name) for name in FOR_ALL_LAYERS if name in values}
    for_hidden = {name: values.pop(name) for name in FOR_HIDDEN if name in values}
    if for_hidden and not layers:
        raise LayerscopeError(f"There is no hidden layer to set {' or '.join(for_hidden)} for.")
    if isinstance(each := for_hidden.get("activation"), list | tuple) and each:
        del for_hidden["activation"]  # one for each layer, and the last for any further ones
        layers = [replace(x, activation=each[min(k, len(each) - 1)]) for k, x in enumerate(layers)]
    layers = [replace(layer, **for_hidden, **for_all) for layer in layers]
    if "alpha" in for_hidden and ACTIVATIONS[layers[0].activation].alpha is None:
        raise LayerscopeError(f"{layers[0].activation} has no α.")
    output = replace(output, activation=output_activation or output.activation, **for_all)
    setup = setup.with_layers([*layers, output])

    for source, to in _groups("skip", skip, (0, 3)):
        layer_id, layer = _numbered(setup, to)
        if not 0 <= source < to - 1:
            raise LayerscopeError(f"A skip from {source} to {to} must pass over a layer.")
        setup = setup.with_layer(layer_id, skips=(*layer.skips, setup.graph.ids[source]))
    for numbers, change in ((freeze, {"frozen": True}), (no_bias, {"bias": False})):
        for number in numbers:
            setup = setup.with_layer(_numbered(setup, number)[0], **change)
    for number, i, j in _groups("cut", cut, (2, 1, 4)):
        layer_id, layer = _numbered(setup, number)
        edge = setup.graph.ids[number - 1], i - 1, j - 1
        if not setup.graph.has_edge(number - 1, *edge):
            raise LayerscopeError(f"Layer {number} has no edge from node {i} to node {j}.")
        setup = setup.with_layer(layer_id, cuts=(*layer.cuts, edge))

    if "epochs" in values and "patience" not in values:
        values.setdefault("early_stop", "off")
    if "patience" in values and setup.training.early_stop == "off":
        values.setdefault("early_stop", "loss")
    if output_activation and "loss" in values:  # both were asked for, so neither gives way
        setup = replace(setup, training=setup.training.changed(loss=values["loss"]))
    return setup.with_training(**values)


def _groups(name: str, given: Any, example: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Of as many whole numbers each as the example has."""
    try:
        groups = [tuple(map(operator.index, group)) for group in given]
    except TypeError:
        groups = [()]
    if any(len(group) != len(example) for group in groups):
        raise LayerscopeError(f"{name} is a list such as [{example}], not {given!r}.")
    return groups


def stopping_by_itself(setup: Setup, epoch: int) -> Setup:
    """For a run that nobody can pause, and that has done `epoch` epochs."""
    training = setup.training
    if (training.epochs or 0) > epoch:
        return setup
    if setup.equations and setup.uses_curvature:
        return setup.with_training(early_stop="loss", epochs=epoch + (TO_SOLVE.epochs or 0))
    if setup.equations:  # validation rows say nothing of the range beyond the data
        return setup.with_training(epochs=epoch + (training.schedule_length or MOST_EPOCHS))
    early_stop = "loss" if training.early_stop == "off" else training.early_stop
    return setup.with_training(early_stop=early_stop, epochs=epoch + MOST_EPOCHS)


def _numbered(setup: Setup, number: int) -> tuple[int, Layer]:
    graph = setup.graph
    if not 1 <= number <= len(graph.layers):
        raise LayerscopeError(
            f"There is no layer {number}: they run from 1 to {len(graph.layers)}."
        )
    return graph.ids[number], graph.layers[number - 1]
