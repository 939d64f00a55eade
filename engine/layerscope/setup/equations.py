"""The scaling, layers and solver that come and go with an equation."""

from collections.abc import Sequence
from dataclasses import replace

from layerscope import limits
from layerscope.errors import LayerscopeError
from layerscope.formulas.differentiation import Partial
from layerscope.model.preparation import Preparation
from layerscope.model.variable import Variable
from layerscope.network.editing import reconnected
from layerscope.network.layer import Layer
from layerscope.physics.equation_solver import TO_SOLVE
from layerscope.physics.scaling import scaled_for
from layerscope.physics.settings import Physics, Range
from layerscope.physics.start import hidden_layers
from layerscope.progress import unwatched
from layerscope.setup.recipes import first_order_recipe, recipe_for
from layerscope.setup.setup import Setup


def setup_for_equation(
    targets: Sequence[str], ranges: Sequence[Range], logs: Sequence[str] = ()
) -> Setup:
    """Without a table, and as yet without terms. The ranges name the inputs."""
    names = [*(each.name for each in ranges), *(name.strip() for name in targets)]
    if not (targets and ranges and all(names)):
        raise LayerscopeError(
            "An equation needs its unknown function and each input's range, as in "
            "--target u --range x=0:1."
        )
    limits.COLUMNS.check(len(names), "The equation")
    if twice := [name for name in names if names.count(name) > 1]:
        raise LayerscopeError(f"The name “{twice[0]}” is used twice.")
    if strange := [name for name in logs if name not in names]:
        raise LayerscopeError(f"“{strange[0]}” is not an input or target, so has no log.")
    variables = [Variable(name, log=name in logs, low=1, high=1, typical=1) for name in names]
    preparation = Preparation(tuple(variables[: len(ranges)]), tuple(variables[len(ranges) :]))
    physics = Physics(ranges=tuple(ranges), standalone=True)
    hidden = hidden_layers(len(ranges), len(targets))
    graph = reconnected(len(ranges), [*hidden, Layer(len(targets))])
    return Setup(scaled_for(physics, preparation), graph, TO_SOLVE, None, "float64", 1, physics)


def suited_to(physics: Physics, setup: Setup) -> Setup:
    """With these terms, and with the defaults that the first of their kind brings."""
    new, dataset = with_terms(setup, physics), setup.dataset
    if physics.order(new.preparation) > setup.physics.order(setup.preparation):
        new = replace(new, dtype="float64")  # central differences need the digits
    if dataset is None or setup.equations or not new.equations:
        return new
    graph = new.graph
    usual = [recipe.hidden for recipe in (recipe_for(dataset), first_order_recipe(dataset))]
    sizes = [layer.size for layer in graph.layers[:-1]]
    if not dataset.from_model and sizes in ([x.size for x in hidden] for hidden in usual):
        hidden = hidden_layers(graph.inputs, graph.outputs)
        output = replace(graph.layers[-1], id=None, skips=(), cuts=(), initialiser="auto")
        graph = reconnected(graph.inputs, [*hidden, output])
    training = replace(TO_SOLVE, seed=new.training.seed)
    if graph.length > limits.CURVATURE.most:
        training = new.first_order_training
    ensemble = 1 if new.merged else new.ensemble
    return replace(
        new, graph=graph, training=training, dtype="float64", ensemble=ensemble, merged=False
    )


def with_terms(setup: Setup, physics: Physics) -> Setup:
    """Other equations bring another scaling, unless the weights depend on the present one."""
    new = replace(setup, physics=physics, preparation=_scaled_if_standalone(setup, physics))
    if setup.equations and not new.equations:
        return _back_to_fitting(new)
    return new.scaled_for_equations() if new.equations != setup.equations else new


def _back_to_fitting(setup: Setup) -> Setup:
    """The last equation has gone, and takes its scaling and its default layers with it."""
    if setup.dataset is None or setup.dataset.from_model:
        return setup
    dataset = setup.dataset
    learned = Preparation.learned(dataset.table, dataset.usage, dataset.rows["train"], unwatched)
    dataset = replace(dataset, preparation=learned)
    usual = hidden_layers(setup.graph.inputs, setup.graph.outputs)
    if [layer.size for layer in setup.graph.layers[:-1]] != [layer.size for layer in usual]:
        return replace(setup, preparation=learned, dataset=dataset)
    return setup.afresh_with_terms(dataset)


def _scaled_if_standalone(setup: Setup, physics: Physics) -> Preparation:
    if not physics.standalone or setup.pretrained:
        return setup.preparation
    physics.check(setup.preparation)
    scaled = scaled_for(physics, setup.preparation)
    return setup.preparation if scaled == setup.preparation else scaled


def check_extents(setup: Setup) -> None:
    """Refuse a differential equation along an input that has only one value."""
    physics, inputs = setup.physics, setup.preparation.inputs
    bounds = physics.bounds(setup.preparation)
    for law in physics.laws(setup.preparation):
        for node in law.residual.nodes:
            if not (law.equation and not law.at and isinstance(node, Partial)):
                continue
            for variable, order, (low, high) in zip(inputs, node.orders, bounds, strict=True):
                if order and low == high:
                    raise LayerscopeError(
                        f"“{variable.name}” is only ever {low:g}, so say how far to follow the "
                        f"equation, as in --range {variable.name}={low:g}:{low + 10:g}."
                    )
