"""Zˡ = Yˡ⁻¹Wˡ + bˡ in numbers, or its column form."""

from layerscope.analysis.concealment import Concealment
from layerscope.analysis.traced_step import TracedStep
from layerscope.arrays import Array
from layerscope.network.activations import ACTIVATIONS
from layerscope_app.controls.formula import Atom, Group, Lines, Matrix, matrix, symbol

_ROWS = 5


def matrix_form(
    traced_step: TracedStep, index: int, columns: bool, width: int, concealed: Concealment
) -> Lines:
    """`width` is how many columns of numbers one matrix may take."""
    stage, layer, number = (
        traced_step.rows.stages[index],
        traced_step.network.layers[index],
        index + 1,
    )
    one = len(stage.z) == 1

    def shown(values: Array, signed: bool = False, unknown: bool = False) -> Matrix:
        if columns:
            return matrix(values.T, _ROWS + 1, width, signed, concealed=unknown)
        return matrix(values, _ROWS, width, signed, concealed=unknown)

    z, y, read = (
        symbol(letter.lower() if one else letter, n)
        for letter, n in (("Z", number), ("Y", number), ("Y", index))
    )
    read = read if index else symbol("x" if one else "X")
    weights, bias = shown(stage.block[:-1], True), shown(stage.block[-1:], True)
    general: Group = (
        [Atom("("), symbol("W", number), Atom(")", "T"), Atom(" "), read]
        if columns
        else [read, Atom(" "), symbol("W", number)]
    )
    inputs = shown(stage.read[:, :-1], unknown=concealed.signal(index))
    zs, ys = (shown(values, unknown=concealed.signal(number)) for values in (stage.z, stage.y))
    factors = [weights, inputs] if columns else [inputs, weights]
    line: list[Group] = [[z, Atom(" = "), *general], [Atom(" ≈ "), factors[0]], [factors[1]]]
    if layer.bias:
        line[0] += [Atom(" + "), symbol("b", number)]
        line.append([Atom(" + "), bias])
    line.append([Atom(" ≈ "), zs])
    name = ACTIVATIONS[layer.activation].label
    return [[*line, [Atom("      "), y, Atom(f" = {name}("), z, Atom(") ≈ "), ys]]]
