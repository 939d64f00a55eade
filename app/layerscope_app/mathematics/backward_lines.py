"""The backward pass in numbers: the loss, one weight's chain, every δ, and the update."""

from layerscope.analysis.concealment import Concealment
from layerscope.analysis.node_sum import Parameter
from layerscope.analysis.traced_step import NUDGE, Change, TracedStep
from layerscope.settings import specs
from layerscope.training.losses import LOSSES
from layerscope_app.controls.formula import Atom, Fraction, Group, Lines, matrix, remark, symbol
from layerscope_app.theme.look import look
from layerscope_app.words import significant, worked

_TERMS = 4
_NODES = 12


def _number(value: float, concealed: bool = False, colour: bool = False) -> Atom:
    text = worked(value, concealed)
    return Atom(
        f"({text})" if text.startswith("−") else text,
        colour=look.colours.signed(value) if colour else "",
    )


def _result(value: float, concealed: bool) -> Group:
    return [Atom(" ≈ "), Atom(worked(value, concealed), bold=True)]


def _sum(pairs: list[tuple[float, float]], concealed: tuple[bool, bool]) -> list[Group]:
    """The first few products, and the rest added up. `concealed` is for each of the factors."""
    terms: list[Group] = [
        [
            Atom(" + " if place else " ≈ "),
            _number(a, concealed[0]),
            Atom("·"),
            _number(b, concealed[1]),
        ]
        for place, (a, b) in enumerate(pairs[:_TERMS])
    ]
    if rest := pairs[_TERMS:]:
        more = Atom(f" from {len(rest):,} more", colour=look.colours.muted)
        terms.append([Atom(" + "), _number(sum(a * b for a, b in rest), any(concealed)), more])
    return terms


def _name(traced_step: TracedStep, parameter: Parameter) -> Atom:
    graph, j = traced_step.network.graph, parameter.to.node + 1
    number = graph.index(parameter.to.layer) + 1
    return (
        symbol("w", number, f"{parameter.row(graph) + 1},{j}")
        if parameter.source
        else symbol("b", number, j)
    )


def loss_line(traced_step: TracedStep, row: int, concealed: Concealment) -> list[Group]:
    stages, examples = traced_step.rows.stages, traced_step.rows.examples
    line: list[Group] = [
        [
            symbol(letter),
            Atom(" ≈ "),
            matrix(values[row : row + 1], columns=4, shape=False, concealed=unknown),
            Atom("    "),
        ]
        for letter, values, unknown in (
            ("x", examples.x, False),
            ("y", stages[-1].y, concealed.output),
            ("t", examples.t, False),
        )
    ]
    cost: Group = [symbol("C"), Atom(f" = {LOSSES[traced_step.settings.loss].label.lower()}")]
    result = _result(traced_step.cost.total, concealed.loss)
    extras = {"penalties": traced_step.cost.penalty, "physics": traced_step.cost.extra}
    if extras := {name: value for name, value in extras.items() if value}:
        sums = [atom for value in extras.values() for atom in (Atom(" + "), _number(value))]
        loss = _number(traced_step.cost.loss, concealed.loss)
        return [*line, cost, [Atom(f" + {' + '.join(extras)} ≈ "), loss, *sums], result]
    return [*line, [*cost, *result]]


def deltas_line(
    traced_step: TracedStep, row: int, per_line: int, concealed: Concealment
) -> list[Group]:
    return [
        [
            symbol("δ", number),
            Atom(" ≈ "),
            matrix(
                stage.delta[row : row + 1],
                columns=min(_NODES, per_line),
                shape=False,
                concealed=concealed.delta(number),
            ),
            Atom("    "),
        ]
        for number, stage in reversed(list(enumerate(traced_step.rows.stages, 1)))
    ]


def chain_lines(
    traced_step: TracedStep, parameter: Parameter, row: int, concealed: Concealment
) -> Lines:
    graph, settings, j = traced_step.network.graph, traced_step.settings, parameter.to.node + 1
    number, loss = graph.index(parameter.to.layer) + 1, LOSSES[settings.loss]
    chain, name = traced_step.chain(parameter.to, row), _name(traced_step, parameter)
    g, delta, z = (symbol(letter, number, j) for letter in "gδz")
    at_output, unknown = not chain.readers, concealed.delta(number)
    lines: Lines = []

    if at_output:
        weighed = "" if traced_step.rows.examples.weights is None else " · the row's weight"
        lines.append(
            [
                [delta if loss.at_z else g, Atom(f" = {loss.slope}{weighed}")],
                _result(chain.g, unknown),
            ]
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
        terms = _sum(chain.readers, (concealed.delta(number + 1), False))
        if chain.mask is not None:
            terms.append([Atom(f", times the dropout mask {significant(chain.mask)},")])
        lines.append([general, *terms, _result(chain.g, unknown)])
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
                _result(chain.delta, unknown),
            ]
        )
    elif chain.slope is not None and not (at_output and loss.at_z):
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
            *_sum([(chain.g, chain.slope)], (unknown, concealed.slope(number))),
            _result(chain.delta, unknown),
        ]

    signals, deltas = traced_step.factors(parameter)
    pairs = list(zip(signals.tolist(), deltas.tolist(), strict=True))
    source = parameter.source
    signal = symbol("y", graph.index(source.layer) + 1, source.node + 1) if source else Atom("1")
    summed = [Atom("Σ", under="rows"), Atom(" ")] if len(pairs) > 1 else []
    slope = Fraction([Atom("∂"), symbol("C")], [Atom("∂"), name])
    line: list[Group] = [[slope, Atom(" = "), *summed, signal, Atom("·"), delta]]
    unknown_signal = source is not None and concealed.signal(graph.index(source.layer) + 1)
    terms, weight = _sum(pairs, (unknown_signal, unknown)), parameter.value(traced_step.network)
    for strength, general_form, value in (
        (traced_step.l2_of(parameter), " + λ₂ w", weight),
        (settings.penalties().l1 if source else 0, " + λ₁ sign w", (weight > 0) - (weight < 0)),
    ):
        if strength:
            line.append([Atom(general_form)])
            terms.append([Atom(f" + {significant(strength)}·"), _number(value)])
    if traced_step.cost.extra:
        line.append([Atom(" + physics")])
        share = parameter.value(traced_step.physics_gradient)
        terms.append([Atom(" + "), _number(share, concealed.gradients)])
    gradient = parameter.value(traced_step.rows.gradient)
    return [*lines, [*line, *terms, _result(gradient, concealed.gradients)]]


def finite_difference_line(
    traced_step: TracedStep, parameter: Parameter, concealed: Concealment
) -> list[Group]:
    return [
        [
            Fraction([Atom("C(w + h) − C(w − h)")], [Atom("2h")]),
            *_result(traced_step.finite_difference(parameter), concealed.gradients),
            Atom(f" for h = {significant(NUDGE)}", colour=look.colours.muted),
        ]
    ]


def update_lines(
    traced_step: TracedStep,
    parameter: Parameter,
    change: Change,
    rate: float | None,
    step: int,
    real: bool,
    concealed: Concealment,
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
        f"step n = {step:,}",
    ]
    meaning = "∂C/∂w, clipped," if traced_step.settings.in_effect.clip else "∂C/∂w"
    gradient = worked(change.gradient, concealed.gradients)
    numbers: list[Group] = [[symbol("G"), Atom(f" = {meaning} ≈ {gradient},   ")]]
    numbers += [
        [symbol(letter), Atom(f": {worked(old)} → {worked(new, concealed.update)},   ")]
        for letter, (old, new) in change.quantities.items()
    ]
    numbers.append(
        [
            name,
            Atom(" ← "),
            _number(change.old, colour=True),
            Atom(" + "),
            _number(change.new - change.old, concealed.update),
            *_result(change.new, concealed.update),
        ]
    )
    note = "Step applies exactly this." if real else "Hypothetical: Step takes other rows."
    return [[[Atom(part)] for part in rule], [*numbers, [Atom("    ")], *remark(note)]]
