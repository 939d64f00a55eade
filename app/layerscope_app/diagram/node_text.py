"""What each node says."""

from dataclasses import dataclass

from layerscope.analysis.concealment import Concealment
from layerscope.arrays import Array
from layerscope.model.model import Model
from layerscope.network.network import Signals
from layerscope_app.diagram.walk import Walk
from layerscope_app.words import UNKNOWN, fixed, pretty, significant, within


@dataclass(frozen=True)
class NodeText:
    """The diagram's numbers at one probe, all from the same weights."""

    model: Model
    signals: Signals
    probe: Array
    prediction: Array
    walk: Walk | None
    concealed: Concealment

    def is_unknown(self, column: int) -> bool:
        """Whether its z and y are concealed, or the walk-through has yet to reach them."""
        return self.concealed.signal(column) or bool(self.walk and column > self.walk.reached)

    def numbers(self, column: int, node: int, bias: float) -> list[tuple[str, str]]:
        """Each line as a letter and a value. An input's first line is its name."""
        if column:
            known = not self.is_unknown(column)
            lines = [
                ("z", fixed(self.signals.z[column - 1][0, node]) if known else UNKNOWN),
                ("y", fixed(self.signals.y[column - 1][0, node]) if known else UNKNOWN),
            ]
            if self.walk and column in self.walk.deltas:
                delta = float(self.walk.deltas[column][node])
                text = fixed(delta) if abs(delta) > 0.0995 else significant(delta, 1)
                return [*lines, ("δ", UNKNOWN if self.concealed.delta(column) else text)]
            return (
                [*lines, ("b", fixed(bias))]
                if self.model.network.layers[column - 1].bias
                else lines
            )
        preparation = self.model.preparation
        source, value = preparation.nodes[node], fixed(self.signals.x[0, node])
        variable = source.variable
        if variable.categories is not None:
            category = source.name.removeprefix(f"{variable.name} ")
            return [("", pretty(variable.name)), ("", category), ("y", value)]
        if variable.scaled and source.column < len(self.probe):
            raw = within(self.probe[source.column], variable.high - variable.low)
            return [("", pretty(source.name)), ("raw", raw), ("scaled", value)]
        return [("", pretty(source.name)), ("scaled" if variable.scaled else "y", value)]

    def is_category(self, column: int, node: int) -> bool:
        return not column and self.model.preparation.nodes[node].variable.categories is not None

    def caption(self, node: int) -> str:
        """What an output node stands for, in the table's own units."""
        preparation = self.model.preparation
        name = pretty(preparation.output_names[node])
        if preparation.classes:
            return f"P({name})" if len(preparation.output_names) == 1 else name
        target, value = preparation.targets[node], self.prediction[node]
        if preparation.log_softmax:
            name, text = "ln y", fixed(value)
        elif target.scaled:
            text = within(value, (target.high - target.low) / 10)
        else:
            return ""
        return f"{name} = {UNKNOWN if self.is_unknown(len(self.signals.y)) else text}"


def name_lengths(model: Model) -> tuple[int, int]:
    preparation = model.preparation
    inputs = max(
        max(len(v.name), 12 if v.scaled else 0, *(len(label) + 2 for label in v.labels[:50]))
        for v in (*preparation.inputs[:100], *preparation.derived)
    )
    outputs = max(len(name) for name in preparation.output_names)
    if preparation.classes:
        return inputs, outputs
    return inputs, outputs + 8 if preparation.targets[0].scaled or preparation.log_softmax else 0
