"""The selected node's formulas, in symbols and in the current numbers."""

from layerscope.analysis.concealment import Concealment
from layerscope.analysis.node_sum import NodeRef, NodeSum, Parameter, node_sum
from layerscope.arrays import Array
from layerscope.model.model import Model
from layerscope.model.variable import Variable
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.layer import INPUT
from layerscope.network.network import Signals
from layerscope_app.controls.formula import Atom, Group, symbol
from layerscope_app.theme.look import look
from layerscope_app.words import UNKNOWN, fixed, pretty, significant

DECIMALS = 4


def worked_sum(
    model: Model,
    signals: Signals,
    probe: Array,
    node: NodeRef,
    most_terms: int,
    concealed: Concealment,
) -> list[list[Group]]:
    if node.layer == INPUT:
        return _input_lines(model, signals, probe, node.node)
    found = node_sum(model.network, signals, node, most_terms)
    return [
        _sum_line(model, node, found, concealed),
        _output_line(model, signals, node, found, concealed),
    ]


def _relation(*values: float) -> Atom:
    """= where the digits shown are exact, and ≈ where they are rounded."""
    exact = all(
        abs(value) < 1e5 and abs(round(value, DECIMALS) - value) < 1e-12 for value in values
    )
    return Atom(" = " if exact else " ≈ ")


def _factor(value: float, parameter: Parameter | None = None) -> Atom:
    text = fixed(value, DECIMALS)
    colour = look.colours.signed(value) if parameter else ""
    return Atom(f"({text})" if text.startswith("−") else text, colour=colour, link=parameter)


def _result(value: float) -> Group:
    return [Atom(fixed(value, DECIMALS), bold=True)]


def _unknown() -> Group:
    return [Atom(" = "), Atom(UNKNOWN, bold=True)]


def _sum_line(model: Model, node: NodeRef, found: NodeSum, concealed: Concealment) -> list[Group]:
    graph = model.network.graph
    number, j = graph.index(node.layer) + 1, node.node + 1
    line: list[Group] = [[symbol("z", number, j), Atom(" = ")]]
    for place, source in enumerate(graph.sources[number - 1]):
        rows = graph.sources[number - 1][source]
        i = f"i+{rows.start}" if rows.start else "i"
        sum_over = [Atom(" + " if place else ""), Atom("Σ", under="i"), Atom(" ")]
        line.append(
            [
                *sum_over,
                symbol("w", number, f"{i},{j}"),
                Atom(" "),
                symbol("y", graph.index(source) + 1, "i"),
            ]
        )
    if found.bias is not None:
        line.append([Atom(" + "), symbol("b", number, j)])

    shown = [number for term in found.terms for number in (term.weight, term.signal)]
    shown += [found.rest, found.bias or 0]
    unknown_sources = concealed.signal(number - 1)
    for place, term in enumerate(found.terms):
        joint = Atom(" + ") if place else _relation(*shown)
        signal = Atom(UNKNOWN) if unknown_sources else _factor(term.signal)
        line.append([joint, _factor(term.weight, term.parameter), Atom("·"), signal])
    if found.left_out:
        others = Atom(f" from {found.left_out:,} more", colour=look.colours.muted)
        line.append(
            [Atom(" + "), Atom(UNKNOWN) if unknown_sources else _factor(found.rest), others]
        )
    if found.bias is not None:
        line.append([Atom(" + "), _factor(found.bias, Parameter(node))])
    if concealed.signal(number):
        return [*line, _unknown()]
    return [*line, [_relation(*shown, found.z), *_result(found.z)]]


def _output_line(
    model: Model, signals: Signals, node: NodeRef, found: NodeSum, concealed: Concealment
) -> list[Group]:
    graph, preparation = model.network.graph, model.preparation
    number, j = graph.index(node.layer) + 1, node.node + 1
    layer = graph.layers[number - 1]
    z, y = symbol("z", number, j), symbol("y", number, j)
    general: Group
    filled: list[Group]
    if layer.activation == "softmax":
        general = [
            Atom("exp("),
            z,
            Atom(") / "),
            Atom("Σ", under="k"),
            Atom(" exp("),
            symbol("z", number, "k"),
            Atom(")"),
        ]
        powers = [f"exp({fixed(value, DECIMALS)})" for value in signals.z[number - 1][0, :4]]
        first, *others = [*powers[:3], "…"] if len(powers) > 3 else powers
        relation = _relation(*signals.z[number - 1][0].tolist())
        filled = [[relation, Atom(f"exp({fixed(found.z, DECIMALS)}) / ({first}")]]
        filled += [[Atom(f" + {power}")] for power in others]  # so that the line can wrap
        filled[-1].append(Atom(")"))
    else:
        name = ACTIVATIONS[layer.activation].label
        general = [Atom(f"{name}("), z, Atom(")")]
        filled = [[_relation(found.z), Atom(f"{name}({fixed(found.z, DECIMALS)})")]]
    if concealed.signal(number):
        return [[y, Atom(" = "), *general], _unknown()]
    line: list[Group] = [
        [y, Atom(" = "), *general],
        *filled,
        [_relation(found.z, found.y), *_result(found.y)],
    ]

    if node.layer == graph.ids[-1] and not preparation.classes:
        target = preparation.targets[node.node]
        if preparation.log_softmax:
            value = model.mean_for(signals.x)[0, node.node]
            line.append([Atom("      the model gives ln "), y, Atom(" ≈ "), *_result(value)])
        elif target.scaled:
            value = preparation.decode(signals.output)[0, node.node]
            back = f" · {significant(target.spread, 6)} + {_centre(target)}"
            opening, closing = ("exp(", ")") if target.log else ("", "")
            line.append(
                [Atom(f"      {pretty(target.name)[:30]} ≈ {opening}"), y, Atom(back + closing)]
            )
            line.append([Atom(" ≈ "), Atom(f"{significant(value, 6)} {target.unit}", bold=True)])
    return line


def _input_lines(model: Model, signals: Signals, probe: Array, index: int) -> list[list[Group]]:
    source, value = model.preparation.nodes[index], float(signals.x[0, index])
    variable, name = source.variable, pretty(source.name)[:60]
    line: list[Group] = [[symbol("y", 0, index + 1), Atom(" = ")]]
    if variable.categories is not None:
        line.append([Atom(f"1 if {name}, else 0")])
    elif variable.scaled:
        opening, closing = ("ln(", ")") if variable.log else ("", "")
        line.append([Atom(f"({opening}{name}{closing} − centre) / spread")])
        raw = significant(probe[source.column], 12) if source.column < len(probe) else name
        spread = significant(variable.spread, 6)
        line.append([Atom(f" ≈ ({opening}{raw}{closing} − {_centre(variable)}) / {spread}")])
    else:
        line.append([Atom(name)])
    line.append([_relation(value), *_result(value)])
    note = "They are the mean and the standard deviation of the rows that the model was fitted to."
    if not model.preparation.from_data:
        note = "This scaling came with the model."
    return [line, [[Atom(note, colour=look.colours.muted)]]] if variable.scaled else [line]


def _centre(variable: Variable) -> str:
    text = significant(variable.centre, 14 if abs(variable.centre) > 100 * variable.spread else 6)
    return f"({text})" if variable.centre < 0 else text
