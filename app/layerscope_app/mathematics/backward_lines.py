"""The backward pass in numbers: the loss, every δ, one weight's chain, and its update."""

from layerscope.analysis.node_sum import Parameter
from layerscope.analysis.traced_step import NUDGE, Change, TracedStep
from layerscope.settings import specs
from layerscope.training.losses import LOSSES
from layerscope_app.controls.formula import Atom, Fraction, Group, Lines, matrix, remark, symbol
from layerscope_app.theme.look import look
from layerscope_app.words import significant, worked

_TERMS = 4
_NODES = 12


def _number(value: float, colour: bool = False) -> Atom:
    text = worked(value)
    return Atom(
        f"({text})" if value < 0 else text, colour=look.colours.signed(value) if colour else ""
    )


def _result(value: float) -> Group:
    return [Atom(" ≈ "), Atom(worked(value), bold=True)]


def _sum(pairs: list[tuple[float, float]]) -> list[Group]:
    """The first few products, and the rest added up."""
    terms: list[Group] = [
        [Atom(" + " if place else " ≈ "), _number(a), Atom("·"), _number(b)]
        for place, (a, b) in enumerate(pairs[:_TERMS])
    ]
    if rest := pairs[_TERMS:]:
        more = Atom(f" from {len(rest):,} more", colour=look.colours.muted)
        terms.append([Atom(" + "), _number(sum(a * b for a, b in rest)), more])
    return terms


def _name(traced_step: TracedStep, parameter: Parameter) -> Atom:
    graph, j = traced_step.network.graph, parameter.to.node + 1
    number = graph.index(parameter.to.layer) + 1
    return (
        symbol("w", number, f"{parameter.row(graph) + 1},{j}")
        if parameter.source
        else symbol("b", number, j)
    )


def loss_lines(traced_step: TracedStep, row: int, per_line: int) -> Lines:
    cost: list[Group] = [
        [symbol("C"), Atom(f" = {LOSSES[traced_step.settings.loss].label.lower()}")]
    ]
    extras = {"penalties": traced_step.cost.penalty, "physics": traced_step.cost.extra}
    if extras := {name: value for name, value in extras.items() if value}:
        sums = [atom for value in extras.values() for atom in (Atom(" + "), _number(value))]
        cost.append([Atom(f" + {' + '.join(extras)} ≈ "), _number(traced_step.cost.loss), *sums])
    cost.append(_result(traced_step.cost.total))
    stages, examples = traced_step.rows.stages, traced_step.rows.examples
    for letter, values in (("x", examples.x), ("y", stages[-1].y), ("t", examples.t)):
        cost.append(
            [
                Atom("    "),
                symbol(letter),
                Atom(" ≈ "),
                matrix(values[row : row + 1], columns=4, shape=False),
            ]
        )
    deltas: list[Group] = [
        [
            symbol("δ", number),
            Atom(" ≈ "),
            matrix(stage.delta[row : row + 1], columns=min(_NODES, per_line), shape=False),
            Atom("    "),
        ]
        for number, stage in reversed(list(enumerate(stages, 1)))
    ]
    return [cost, deltas]


def chain_lines(traced_step: TracedStep, parameter: Parameter, row: int) -> Lines:
    graph, settings, j = traced_step.network.graph, traced_step.settings, parameter.to.node + 1
    number, loss = graph.index(parameter.to.layer) + 1, LOSSES[settings.loss]
    chain, name = traced_step.chain(parameter.to, row), _name(traced_step, parameter)
    g, delta, z = (symbol(letter, number, j) for letter in "gδz")
    at_output = not chain.readers
    lines: Lines = []

    if at_output:
        weighed = "" if traced_step.rows.examples.weights is None else " · the row's weight"
        lines.append(
            [[delta if loss.at_z else g, Atom(f" = {loss.slope}{weighed}")], _result(chain.g)]
        )
    else:
        general: Group = [
            g,
            Atom(" = "),
            Atom("Σ", under="k"),
            Atom(" "),
            symbol("δ", under="k"),
            Atom(" "),
            symbol("w", under=f"{j},k"),
        ]
        terms = _sum(chain.readers)
        if chain.mask is not None:
            terms.append([Atom(f", times the dropout mask {significant(chain.mask)},")])
        lines.append([general, *terms, _result(chain.g)])
    if chain.slope is None and not (at_output and loss.at_z):
        lines.append(
            [
                [
                    delta,
                    Atom(" = "),
                    symbol("y", number, j),
                    Atom(" ("),
                    g,
                    Atom(" − "),
                    symbol("g"),
                    Atom("·"),
                    symbol("y"),
                    Atom(")"),
                ],
                _result(chain.delta),
            ]
        )
    elif chain.slope is not None and not (at_output and loss.at_z):
        product = [Atom(" ≈ "), _number(chain.g), Atom("·"), _number(chain.slope)]
        lines[-1] += [
            [
                Atom("     "),
                delta,
                Atom(" = "),
                g,
                Atom(" "),
                symbol("f"),
                Atom("′("),
                z,
                Atom(")"),
            ],
            [*product],
            _result(chain.delta),
        ]

    signals, deltas = traced_step.factors(parameter)
    pairs = list(zip(signals.tolist(), deltas.tolist(), strict=True))
    source = parameter.source
    signal = symbol("y", graph.index(source.layer) + 1, source.node + 1) if source else Atom("1")
    summed = [Atom("Σ", under="rows"), Atom(" ")] if len(pairs) > 1 else []
    slope = Fraction([Atom("∂"), symbol("C")], [Atom("∂"), name])
    line: list[Group] = [[slope, Atom(" = "), *summed, signal, Atom("·"), delta]]
    terms, weight = _sum(pairs), parameter.value(traced_step.network)
    for strength, general_form, value in (
        (traced_step.l2_of(parameter), " + λ₂ w", weight),
        (settings.penalties().l1 if source else 0, " + λ₁ sign w", (weight > 0) - (weight < 0)),
    ):
        if strength:
            line.append([Atom(general_form)])
            terms.append([Atom(f" + {significant(strength)}·"), _number(value)])
    if traced_step.cost.extra:
        line.append([Atom(" + physics")])
        terms.append([Atom(" + "), _number(parameter.value(traced_step.physics_gradient))])
    check = Fraction([Atom("C(w + h) − C(w − h)")], [Atom("2h")])
    difference = [
        Atom("     "),
        check,
        *_result(traced_step.finite_difference(parameter)),
        Atom(f" for h = {significant(NUDGE)}", colour=look.colours.muted),
    ]
    return [
        *lines,
        [*line, *terms, _result(parameter.value(traced_step.rows.gradient)), difference],
    ]


def update_lines(
    traced_step: TracedStep,
    parameter: Parameter,
    change: Change,
    rate: float | None,
    step: int,
    real: bool,
) -> Lines:
    optimizer, name = traced_step.settings.optimizer, _name(traced_step, parameter)
    constants = [
        f"{spec.label.split()[-1]} = {significant(getattr(optimizer, key))}"
        for key, spec in specs(type(optimizer)).items()
        if key != "lr"
    ]
    if rate is not None:
        constants.insert(0, f"η = {significant(rate)}")
    rule = [
        f"{optimizer.label}:  ",
        *(f"{part},   " for part in (*optimizer.formula.split("\n"), *constants)),
        f"step t = {step:,}",
    ]
    meaning = "∂C/∂w, clipped," if traced_step.settings.in_effect.clip else "∂C/∂w"
    numbers: list[Group] = [[symbol("g"), Atom(f" = {meaning} ≈ {worked(change.gradient)},   ")]]
    numbers += [
        [symbol(letter), Atom(f": {worked(old)} → {worked(new)},   ")]
        for letter, (old, new) in change.quantities.items()
    ]
    numbers.append(
        [
            name,
            Atom(" ← "),
            _number(change.old, True),
            Atom(" + "),
            _number(change.new - change.old),
            *_result(change.new),
        ]
    )
    note = "Step applies exactly this." if real else "Hypothetical: no step is taken on these rows."
    return [[[Atom(part)] for part in rule], [*numbers, [Atom("    ")], *remark(note)]]
