"""Solving a problem again from other weights, as a check."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from layerscope.arrays import Array
from layerscope.network.graph import Graph
from layerscope.network.layer import Layer
from layerscope.network.network import Network
from layerscope.physics.cost import PhysicsCost
from layerscope.physics.equation_solver import TO_SOLVE, EquationSolver
from layerscope.physics.rounds import Round
from layerscope.physics.start import hidden_layers, suit_to_terms
from layerscope.physics.terms import Terms
from layerscope.training.examples import Examples
from layerscope.training.state import TrainingState
from layerscope.training.trainer import Trainer


@dataclass(frozen=True)
class Solved:
    network: Network
    constants: Array
    round: Round | None = None
    """None unless it is one network, just as the solver of equations left it."""


def second_start(
    terms: Terms,
    first: Solved,
    rows: Examples | None,
    seed: int,
    is_enough: Callable[[Solved], bool],
    yield_control: Callable[[], None] | None,
) -> Solved:
    """Until it settles, or `is_enough` says so. It keeps the first's layers if they were the
    solver's, and it starts from the first's constants, which pick among several solutions."""
    graph = first.network.graph
    if not first.round or graph.trainable("float64") is not None:
        hidden = hidden_layers(graph.inputs, graph.outputs)
        graph = Graph(graph.inputs, (*hidden, Layer(graph.outputs)))
    network = Network.around(graph, graph.draw(seed, "float64"))
    suit_to_terms(graph, network.parameters, terms, rows, seed, bold=True)
    settings = TO_SOLVE.changed(seed=seed)
    state = TrainingState.begin(network.parameters, settings)
    state.constants = first.constants.copy()
    trainer = Trainer(
        network,
        Examples.none(network) if rows is None else rows,
        settings=settings,
        state=state,
        make_extra=partial(PhysicsCost, terms, state.constants),
        make_solver=partial(
            EquationSolver,
            terms,
            None,
            with_errors=False,
            in_steps=bool(first.round and first.round.reach),
        ),
    )
    trainer.yield_control = yield_control
    while not trainer.stopped:
        trainer.advance(1)
        # In the first round the constants are held, so an agreement there would prove nothing.
        held = state.constants.size and Round.read(state.rounds).number == 1
        if is_enough(Solved(network, state.constants)) and not held:
            break
    return Solved(network, state.constants, Round.read(state.rounds))
