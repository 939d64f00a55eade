"""A model as one readable Python file, for NumPy alone or for PyTorch.

Users' text enters the code only through `ascii`, so it is always a string literal.
"""

import math
import re
from collections.abc import Iterator

from layerscope.arrays import Array
from layerscope.data.formulas import OPERATIONS, Apply, Formula, Value
from layerscope.data.model import Model
from layerscope.data.preparation import FARTHEST, Preparation
from layerscope.data.variable import Variable
from layerscope.exchange.card import tensors
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.layer import Layer

_HEAD = '''"""{what} from Layerscope. It needs only {needs}.

predict(rows) takes a table in its own units: a data frame or a dict with the columns INPUTS, or a
list of rows with the values in that order. None, NaN and MISSING are gaps.
{returns}
"""

'''
_READING = '''
def as_numbers(rows):
    """Rows x inputs. A category becomes its place in CATEGORIES, and an unknown one -1."""
    if hasattr(rows, "keys"):
        keys = {spelling(key): key for key in rows.keys()}
        columns = [rows[name if name in rows else keys[spelling(name)]] for name in INPUTS]
    else:
        columns = np.array(rows, object if CATEGORIES else float, ndmin=2).T
    if len(columns) != len(INPUTS):
        raise ValueError(f"Each row needs {len(INPUTS)} values, not {len(columns)}.")
    found = []
    for name, column in zip(INPUTS, columns):
        if name in CATEGORIES:
            places = {spelling(label): place for place, label in enumerate(CATEGORIES[name])}
            places.update({label: place for place, label in enumerate(CATEGORIES[name])})
            places.update({spelling(mark): places.get("", -1) for mark in MISSING})
            found.append([places.get(str(x), places.get(spelling(x), -1)) for x in column])
        elif name in DATES and np.asarray(column).dtype.kind not in "fiu":
            found.append([days(x) for x in column])
        else:
            values = np.asarray(column, float)
            codes = [code for code in map(spelling, MISSING) if isinstance(code, float)]
            found.append(np.where(np.isin(values, codes), np.nan, values))
    return np.column_stack(found).astype(float)


def days(date):
    """Since 1970, for a date, its ISO text, or that number itself."""
    if isinstance(spelled := spelling(date), float):
        return spelled
    return np.nan if spelled == "" else np.datetime64(str(date), "us").astype(float) / 86400e6


def spelling(value):
    text = " ".join(str(value).casefold().split())
    if value is None or text in ("nan", "<na>", "nat"):
        return ""
    try:
        return float(text)
    except ValueError:
        return text


def numbers(text, *shape):
    return np.array(text.split(), DTYPE).reshape(shape)
'''
_APPLY = """
class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, z):
        return self.function(z)
"""
_INFIX = {"+": "+", "-": "-", "*": "*", "/": "/", "^": "**"}


def for_numpy(model: Model) -> bytes:
    network, lines = model.network, []
    last, logarithm = len(network.layers), model.preparation.log_softmax
    for number, layer in enumerate(network.layers, 1):
        bias = f' + w["{2 * number - 2}.bias"]' * layer.bias
        lines.append(f'z = {_read(model, number, "np")} @ w["{2 * number - 2}.weight"].T{bias}')
        if number == last and logarithm:
            lines.append(f"y{number} = z - np.logaddexp.reduce(z, axis=1, keepdims=True)")
        else:
            lines.append(f"y{number} = {_spelled(layer, 'numpy')}")
    result = "decode(network(x, WEIGHTS))"
    if network.members > 1:
        result = "np.mean([decode(network(x, weights)) for weights in WEIGHTS], axis=0)"
    body = _function("network(y0, w)", [*lines, f"return y{last}"])
    body += _function("outputs(rows)", ["x = encode(as_numbers(rows))", f"return {result}"])
    return _file(model, "NumPy", "import numpy as np\n", "np", body)


def for_torch(model: Model) -> bytes:
    network, graph, modules, steps = model.network, model.network.graph, [], []
    for number, (layer, reads) in enumerate(zip(graph.layers, graph.fan_ins, strict=True), 1):
        logarithm = number == len(graph.layers) and model.preparation.log_softmax
        modules += [
            f"nn.Linear({reads}, {layer.size}{', bias=False' * (not layer.bias)}),",
            f"{'nn.LogSoftmax(dim=1)' if logarithm else _spelled(layer, 'torch')},",
        ]
        place = 2 * number - 2
        steps.append(
            f"y{number} = self[{place + 1}](self[{place}]({_read(model, number, 'torch')}))"
        )
    methods = _function("__init__(self)", ["super().__init__(", *_indented(modules), ")"])
    if any(layer.skips for layer in graph.layers):
        methods += _function("forward(self, y0)", [*steps, f"return y{len(graph.layers)}"])
    body = _APPLY * ("Apply(" in methods) + _class(
        "Network(nn.Sequential)", "On scaled numbers.", methods
    )
    members = "[Network() for _ in WEIGHTS]" if network.members > 1 else "[Network()]"
    start = [
        "super().__init__()",
        f"self.members = nn.ModuleList({members}).to(torch.{network.dtype})",
        "for member, weights in zip(self.members, "
        f"{'WEIGHTS' if network.members > 1 else '[WEIGHTS]'}):",
        "    member.load_state_dict({k: torch.from_numpy(v) for k, v in weights.items()})",
    ]
    forward = [
        "x = encode(raw.double()).to(self.members[0][0].weight.dtype)",
        "return torch.stack([decode(member(x).double()) for member in self.members]).mean(0)",
    ]
    methods = _function("__init__(self)", start) + _function("forward(self, raw)", forward)
    body += _class("Model(nn.Module)", "With its weights, on what as_numbers gives.", methods)
    run = [
        "with torch.no_grad():",
        "    return Model()(torch.from_numpy(as_numbers(rows))).numpy()",
    ]
    body += _function("outputs(rows)", run)
    imports = "import numpy as np\nimport torch\nfrom torch import nn\n"
    return _file(model, "PyTorch and NumPy", imports, "torch", body)


def _file(model: Model, needs: str, imports: str, xp: str, body: str) -> bytes:
    preparation, network, classes = model.preparation, model.network, model.preparation.classes
    returns = "It returns rows x TARGETS."
    if classes:
        returns = "It returns each row's class, and outputs(rows) the probabilities of CLASSES."
    categories = {v.name: list(v.categories) for v in preparation.inputs if v.categories}
    constants = {
        "INPUTS": [variable.name for variable in preparation.inputs],
        "CATEGORIES": categories,
        "DATES": [variable.name for variable in preparation.inputs if variable.date],
        "MISSING": list(preparation.missing_marks),
        "TARGETS": [target.name for target in preparation.targets],
        **({"CLASSES": list(classes)} if classes else {}),
        "DTYPE": str(network.dtype),
    }
    what = (
        f"The mean of {network.members} {network.graph} networks"
        if network.members > 1
        else f"A {network.graph} network"
    )
    answer = "np.array(CLASSES)[outputs(rows).argmax(axis=1)]" if classes else "outputs(rows)"
    parts = [
        _HEAD.format(what=what, needs=needs, returns=returns) + imports + "\n",
        *(f"{name} = {value!a}\n" for name, value in constants.items()),
        "\n",
        _function("predict(rows)", [f"return {answer}"]),
        _function("encode(raw)", [*_encoding(preparation, xp)]),
        body,
        _function("decode(y)", [*_decoding(preparation, xp)]),
        _READING,
        *_weights(model),
    ]
    return re.sub(r"\n+(?=def |class )", "\n\n\n", "".join(parts)).encode()


def _encoding(preparation: Preparation, xp: str) -> Iterator[str]:
    nodes = []
    for place, variable in enumerate(preparation.inputs):
        column, name = f"raw[:, {place}]", f"  # {variable.name[:40]!a}"
        if variable.categories:
            nodes += [
                f"1.0 * ({column} == {code}),{name} is {label[:30]!a}"
                for code, label in enumerate(variable.categories)
            ]
        else:
            filled = f"{xp}.where({xp}.isnan({column}), {variable.typical!r}, {column})"
            yield f"x{place + 1} = {filled}{name}"
            nodes.append(_scaled(f"x{place + 1}", variable, xp) + ",")
    for number, (variable, formula) in enumerate(
        zip(preparation.derived, preparation.formulas, strict=True)
    ):
        yield from _steps(formula, f"d{number + 1}", xp)
        scaled = _scaled(f"d{number + 1}", variable, xp)
        nodes.append(f"{xp}.nan_to_num({scaled}).clip({-FARTHEST:g}, {FARTHEST:g}),")
    yield "nodes = ["
    yield from _indented(nodes)
    yield "]"
    yield f"return {xp}.stack(nodes, 1)"


def _steps(formula: Formula, name: str, xp: str) -> Iterator[str]:
    """A line for each operation, since Python refuses deeply nested brackets."""
    words: list[str] = []
    for place, step in enumerate(formula.steps):
        if isinstance(step, Value):
            words.append(f"x{step.column + 1}")
            continue
        if isinstance(step, Apply):
            operands = [words[each] for each in step.operands]
            call = f"{xp}.{OPERATIONS[step.operation].function.__name__}({operands[0]})"
            text = f" {_INFIX[step.operation]} ".join(operands) if len(operands) > 1 else call
        else:
            text = f"{xp}.full_like(raw[:, 0], {step if math.isfinite(step) else 'np.inf'})"  # type: ignore[arg-type]
        words.append(name if place == len(formula.steps) - 1 else f"{name}_{place}")
        yield f"{words[-1]} = {text}"
    if words[-1] != name:
        yield f"{name} = {words[-1]}"


def _scaled(name: str, variable: Variable, xp: str) -> str:
    value = f"{xp}.log({name})" if variable.log else name
    return f"({value} - {variable.centre!r}) / {variable.spread!r}" if variable.scaled else value


def _decoding(preparation: Preparation, xp: str) -> Iterator[str]:
    if preparation.classes or not any(target.scaled for target in preparation.targets):
        two = preparation.classes and len(preparation.output_names) == 1
        yield f"return {xp}.hstack([1 - y, y])" if two else "return y"
        return
    yield "targets = ["
    for place, target in enumerate(preparation.targets):
        value = f"y[:, {place}] * {target.spread!r} + {target.centre!r}"
        yield f"    {f'{xp}.exp({value})' if target.log else value},  # {target.name[:40]!a}"
    yield "]"
    yield f"return {xp}.stack(targets, 1)"


def _read(model: Model, number: int, xp: str) -> str:
    graph = model.network.graph
    names = [f"y{graph.index(source) + 1}" for source in graph.sources[number - 1]]
    return f"{xp}.hstack([{', '.join(names)}])" if len(names) > 1 else names[0]


def _spelled(layer: Layer, library: str) -> str:
    text: str = getattr(ACTIVATIONS[layer.activation].elsewhere, library)
    return text.format(alpha=layer.effective_alpha)


def _weights(model: Model) -> Iterator[str]:
    network = model.network
    several = network.members > 1
    yield "\n\n# As PyTorch has them: a row of weights for each node.\nWEIGHTS = " + "[" * several
    for member in range(network.members):
        yield "{\n"
        for name, values in tensors(network.member(member)):
            shape = ", ".join(map(str, values.shape))
            yield f'    "{name}": numbers("""\n{_as_text(values)}    """, {shape}),\n'
        yield "}" + ", " * several
    yield "]" * several + "\n"


def _as_text(values: Array) -> str:
    spell = "{:.9g}".format if values.dtype.itemsize == 4 else repr
    rows = values.reshape(-1, values.shape[-1]).tolist()
    return "".join(f"        {' '.join(map(spell, row))}\n" for row in rows)


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def _function(head: str, lines: list[str]) -> str:
    return "\n".join(["", f"def {head}:", *_indented(lines), ""])


def _class(head: str, text: str, methods: str) -> str:
    return "\n".join(["", f"class {head}:", f'    """{text}"""', *_indented(methods.split("\n"))])
