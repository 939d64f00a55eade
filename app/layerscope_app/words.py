"""How numbers and names are spelled for people. Both the window and the command line use it."""

import math
import re
from functools import lru_cache

from layerscope.analysis.node_sum import Parameter
from layerscope.analysis.scores import Coverage
from layerscope.analysis.scores import score as score
from layerscope.analysis.scores import score_interval as score_interval
from layerscope.data.table import Column, Table, spelled
from layerscope.experiments.sweep import swept_score as swept_score
from layerscope.network.graph import Graph
from layerscope.network.layer import INPUT
from layerscope.project.snapshot import Snapshot
from layerscope.spelling import counted as counted
from layerscope.spelling import fixed as fixed
from layerscope.spelling import printable as printable
from layerscope.spelling import significant as significant

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
UNKNOWN = "?"
"""In place of a number that the reader is to work out."""


def percent(share: float) -> str:
    """To two digits, however small."""
    return "–" if math.isnan(share) else f"{significant(100 * share, 2)}%"


def decimals_for(extent: float) -> int:
    """Enough for a few hundred steps across a range of this extent."""
    return 2 - math.floor(math.log10(extent))


def within(value: float, extent: float) -> str:
    """With the digits that tell it from its neighbours in a range of this extent."""
    if not (math.isfinite(value) and extent > 0) or value == 0:
        return significant(value)
    decimals = decimals_for(extent)
    rounded = round(value, decimals)
    digits = math.floor(math.log10(abs(rounded))) + decimals + 1 if rounded else 1
    return significant(rounded, min(15, max(1, digits)))


@lru_cache(4096)
def pretty(name: str) -> str:
    """x1 as x₁, and x1^2 as x₁²."""
    name = re.sub(r"\b([xy])(\d+)\b", lambda m: m[1] + m[2].translate(_SUBSCRIPTS), name)
    return " ".join(re.sub(r"\^2\b", "²", name).replace("*", "·").split())


def parameters_counted(count: int, concealed: bool) -> str:
    return f"{UNKNOWN} parameters" if concealed else counted(count, "parameter")


def layer_name(graph: Graph, layer_id: int) -> str:
    if layer_id == INPUT:
        return "Input"
    return "Output" if layer_id == graph.ids[-1] else f"Hidden {graph.index(layer_id) + 1}"


def parameter_name(graph: Graph, parameter: Parameter) -> str:
    """As in w²₃,₁ or b²₁."""
    layer = str(graph.index(parameter.to.layer) + 1).translate(_SUPERSCRIPTS)
    to = str(parameter.to.node + 1).translate(_SUBSCRIPTS)
    if parameter.source is None:
        return f"b{layer}{to}"
    return f"w{layer}{str(parameter.row(graph) + 1).translate(_SUBSCRIPTS)},{to}"


def column_values(column: Column) -> str:
    """A column's range, or its first few labels."""
    if column.coded:
        shown = ", ".join(" ".join(label.split())[:18] for label in column.labels[:3])
        return f"{shown}, … ({len(column.labels):,})" if len(column.labels) > 3 else shown
    known = column.known()
    if not len(known):
        return ""
    return value_range(float(known.min()), float(known.max()), column.kind)


def value_range(low: float, high: float, kind: str) -> str:
    if kind == "date":
        return " to ".join(spelled(end, "date") for end in (low, high))
    return " to ".join(_end_of_range(end, high - low) for end in (low, high))


def _end_of_range(end: float, extent: float) -> str:
    """A far end must not round the near one away, nor lose whole digits itself."""
    precision = min(extent / 10, abs(end))
    return within(end, min(precision, 100) if abs(end) < 1e7 else precision)


def moment(snapshot: Snapshot) -> str:
    """The epoch of a snapshot's weights, in words."""
    text = f"epoch {snapshot.kept_epoch or snapshot.epoch:,}"
    return text + (", edited" if snapshot.edited else " and a part" if snapshot.row else "")


def nodes_off(snapshot: Snapshot) -> str:
    """For a snapshot in which at least one node is switched off."""
    node, *others = snapshot.view.off
    if others:
        return f"{1 + len(others):,} nodes are off"
    return f"{layer_name(snapshot.setup.graph, node.layer)}, node {node.node + 1} is off"


def table_size(table: Table) -> str:
    return f"{table.name}: {counted(len(table), 'row')}, {counted(len(table.columns), 'column')}"


def worked(value: float, concealed: bool = False) -> str:
    """Four decimals, as in a worked sum, or three digits of what those would hide."""
    if concealed:
        return UNKNOWN
    return fixed(value, 4) if value == 0 or abs(value) >= 1e-3 else significant(value, 3)


def coverage(found: Coverage) -> str:
    width = significant(found.width, 3)
    return f"The {found.level}% interval covers {found.covered:.1%}; it is {width} wide"


def coverage_in_full(found: Coverage) -> str:
    """The coverage, and if it is below the level, whether chance can explain that."""
    text, low = f"{coverage(found)}.", found.level / 100 - found.luck
    if found.covered >= found.level / 100:
        return text
    verdict = ", so take it as too narrow" if found.covered < low else ""
    return f"{text} With this many rows, chance alone goes down to {low:.0%}{verdict}."
