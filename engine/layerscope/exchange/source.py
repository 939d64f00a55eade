"""A model as one readable Python file, for NumPy alone or for PyTorch.

Users' text enters the code only through `ascii`, so it is always a string literal.
"""

import math
import re
import textwrap
from collections.abc import Iterator

from layerscope.arrays import Array
from layerscope.data.reading.cells import GAPS_AMONG_NUMBERS, NUMBERS, RESPELLINGS, Marks
from layerscope.data.reading.options import Reading
from layerscope.exchange.card import tensors
from layerscope.formulas.formula import OPERATIONS, Apply, Constant, Formula, Value
from layerscope.model.model import Model
from layerscope.model.preparation import FARTHEST, REWEIGHTED, Preparation
from layerscope.model.variable import Variable
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.layer import Layer
from layerscope.training.examples import EVEN_ODDS

_HEAD = '''"""{what} from Layerscope. It needs only {needs}.

predict(rows) takes a table in its own units: a data frame or a dict with the columns INPUTS, or a
list of rows, each a dict or the values in that order. None, NaN, GAPS and GAP_CODES are gaps.
{returns}
"""

{math}import re
from numbers import Real
from unicodedata import normalize

'''
_READING = r'''
def as_numbers(rows):
    """Rows x inputs. A category becomes its place in CATEGORIES, and an unknown one -1."""
    if isinstance(rows, list) and rows and isinstance(rows[0], dict):
        rows = {header: [row[header] for row in rows] for header in rows[0]}
    if hasattr(rows, "keys"):
        columns = [rows[header_of(name, list(rows.keys()))] for name in INPUTS]
    else:
        columns = np.array(rows, None if isinstance(rows, np.ndarray) else object, ndmin=2).T
    if len(columns) != len(INPUTS):
        raise ValueError(f"Each row needs {len(INPUTS)} values, not {len(columns)}.")
    found = []
    for name, column in zip(INPUTS, columns):
        if name in CATEGORIES:
            found.append(read_categories(column, CATEGORIES[name], EXACT_ONLY.get(name, ())))
            continue
        if np.asarray(column).dtype.kind in "fiub":
            values = np.asarray(column, float)
        elif name in DATES:
            values = [days(cleaned(cell)) for cell in column]
        else:
            values = read_numbers(column, name)
        found.append(np.where(np.isin(values, GAP_CODES), np.nan, values))
    return np.column_stack(found).astype(float)


def header_of(name, headers):
    """It may differ in padding or letter case."""
    if name in headers:
        return name
    others = [header for header in headers if cleaned(header) not in set(INPUTS) - {name}]
    for spell in (cleaned, key):
        found = [header for header in others if spell(header) == spell(name)]
        if len(found) == 1:
            return found[0]
    raise KeyError(f"The table needs one column called {name!r}.")


def read_categories(column, labels, exact_only):
    """A category is spelled just so, or else has the same key."""
    keys = {key(label): place for place, label in enumerate(labels) if label not in exact_only}
    gap = next((labels.index(each) for each in ("", "NA") if each in labels), -1)

    def place(text):
        if text in labels:
            return labels.index(text)
        if is_gap(text):
            return gap
        if key(text) in keys:
            return keys[key(text)]
        return gap if key(text) in GAP_CODES else -1

    texts = [cleaned(cell) for cell in column]
    places = {text: place(text) for text in set(texts)}
    return [places[text] for text in texts]


def read_numbers(column, name):
    """Text may have a unit, marks between thousands, and a decimal point or comma."""
    cells = list(column)
    texts = {row: cleaned(cell) for row, cell in enumerate(cells) if not isinstance(cell, Real)}
    for row, text in list(texts.items()):
        if is_gap(text, among_numbers=True):
            cells[row] = np.nan
            del texts[row]
        else:
            text = text.removesuffix(UNITS.get(name, "")).strip("%$\u20ac\u00a3 ")
            text = re.sub("[\u2212\u2013]", "-", text)
            for pattern, plainly in RESPELLINGS:
                text = re.sub(pattern, plainly, text)
            is_clock = UNITS.get(name) == "s" and re.fullmatch(r"\d+(:[\d:.,]+|\.\d\d\.\d\d)", text)
            texts[row] = repr(seconds(text)) if is_clock else text
    fitting = [
        mark
        for mark, pattern in NUMBERS.items()
        if all(re.fullmatch(pattern, text) for text in texts.values())
    ]
    if not fitting or (len(fitting) > 1 and any("," in text for text in texts.values())):
        raise ValueError(f"{name!r} must hold numbers, with a decimal mark that is clear.")
    thousands = "," if fitting[0] == "point" else "."
    to_python = str.maketrans(",", ".", thousands + "'\u2019 ")
    for row, text in texts.items():
        cells[row] = float(text.translate(to_python))
    return np.array(cells, float)


def seconds(text):
    """Of h:mm, h:mm:ss or m:ss.f."""
    parts = re.split("[:.]" if ":" not in text else ":", text.replace(",", "."))
    scale = 60 if len(parts) == 2 and "." not in parts[1] else 1
    return scale * sum(float(part) * 60**place for place, part in enumerate(parts[::-1]))


def days(text):
    """Since 1970, for a date's ISO text, or that number itself."""
    if is_gap(text, among_numbers=True):
        return np.nan
    if isinstance(key(text), float):
        return key(text)
    return np.datetime64(text, "us").astype(float) / 86400e6


def is_gap(text, among_numbers=False):
    if text in GAPS or re.fullmatch(r"[\s,;]*", text):
        return True
    return among_numbers and (text.lower() in GAPS_AMONG_NUMBERS or not text.strip("*"))


def cleaned(cell):
    """Its text without padding, and with one spelling for accents and full-width letters."""
    if cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "<NA>", "NaT")):
        return ""
    wide = "[\u00a0\u202f\uff01-\uff5e]"
    text = re.sub(wide, lambda match: normalize("NFKC", match[0]), str(cell))
    return normalize("NFC", text).strip().strip("\ufeff\u200b\0")


def key(cell):
    """One spelling for male, MALE and male., or for 1 and 1.0."""
    text = " ".join(normalize("NFKC", cleaned(cell)).casefold().split())
    text = text.removesuffix(".").strip() or text
    try:
        return text if text == "nan" else float(text)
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
        bias = f' + w["{2 * number - 2}.bias"]' if layer.bias else ""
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
            f"nn.Linear({reads}, {layer.size}{'' if layer.bias else ', bias=False'}),",
            f"{'nn.LogSoftmax(dim=1)' if logarithm else _spelled(layer, 'torch')},",
        ]
        place = 2 * number - 2
        steps.append(
            f"y{number} = self[{place + 1}](self[{place}]({_read(model, number, 'torch')}))"
        )
    methods = _function("__init__(self)", ["super().__init__(", *_indented(modules), ")"])
    if any(layer.skips for layer in graph.layers):
        methods += _function("forward(self, y0)", [*steps, f"return y{len(graph.layers)}"])
    body = _class("Network(nn.Sequential)", "On scaled numbers.", methods)
    if "Apply(" in methods:
        body = _APPLY + body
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
    answer = "np.array(CLASSES)[outputs(rows).argmax(axis=1)]" if classes else "outputs(rows)"
    thresholded = preparation.threshold != EVEN_ODDS
    if thresholded:
        returns += "\nThe second class is chosen where its output is above THRESHOLD."
        answer = "np.array(CLASSES)[(outputs(rows)[:, 1] > THRESHOLD).astype(int)]"
    if preparation.reweighted:
        returns += "\n" + textwrap.fill(REWEIGHTED, 100)
    categories = {v.name: list(v.categories) for v in preparation.inputs if v.categories}
    marks = Marks(Reading(missing=preparation.missing_marks, keep=preparation.kept_values))
    constants = {
        "INPUTS": [variable.name for variable in preparation.inputs],
        "CATEGORIES": categories,
        "EXACT_ONLY": {v.name: labels for v in preparation.inputs if (labels := _exact_only(v))},
        "DATES": [variable.name for variable in preparation.inputs if variable.date],
        "UNITS": {v.name: v.unit for v in preparation.inputs if v.unit and not v.date},
        "GAPS": sorted(marks.spellings),
        "GAPS_AMONG_NUMBERS": sorted(GAPS_AMONG_NUMBERS),
        "GAP_CODES": [code for code in marks.codes if math.isfinite(code)],
        "NUMBERS": {mark: pattern.pattern for mark, pattern in NUMBERS.items()},
        "RESPELLINGS": RESPELLINGS,
        "TARGETS": [target.name for target in preparation.targets],
        **({"CLASSES": list(classes)} if classes else {}),
        **({"THRESHOLD": preparation.output_threshold} if thresholded else {}),
        "DTYPE": str(network.dtype),
    }
    what = (
        f"The mean of {network.members} {network.graph} networks"
        if network.members > 1
        else f"A {network.graph} network"
    )
    import_math = "import math\n" if "math." in body else ""
    parts = [
        _HEAD.format(what=what, needs=needs, returns=returns, math=import_math) + imports + "\n",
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


def _exact_only(variable: Variable) -> list[str]:
    """The categories, such as AA beside Aa, that no other spelling finds."""
    loose = set(variable.loose_places.values())
    return [label for place, label in enumerate(variable.categories or ()) if place not in loose]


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
        yield from _formula_lines(formula, f"d{number + 1}", xp)
        scaled = _scaled(f"d{number + 1}", variable, xp)
        nodes.append(f"{xp}.nan_to_num({scaled}).clip({-FARTHEST:g}, {FARTHEST:g}),")
    yield "nodes = ["
    yield from _indented(nodes)
    yield "]"
    yield f"return {xp}.stack(nodes, 1)"


def _formula_lines(formula: Formula, name: str, xp: str) -> Iterator[str]:
    """A line for each operation, since Python refuses deeply nested brackets."""
    words: list[str] = []
    for place, node in enumerate(formula.nodes):
        if isinstance(node, Value):
            words.append(f"x{node.column + 1}")
            continue
        if isinstance(node, Apply):
            operands = [words[each] for each in node.operands]
            call = f"{xp}.{OPERATIONS[node.operation].function.__name__}({operands[0]})"
            text = f" {_INFIX[node.operation]} ".join(operands) if len(operands) > 1 else call
        else:
            assert isinstance(node, Constant)  # only laws have derivatives
            number = node.value if math.isfinite(node.value) else "np.inf"
            text = f"{xp}.full_like(raw[:, 0], {number})"
        words.append(name if place == len(formula.nodes) - 1 else f"{name}_{place}")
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
    text: str = getattr(ACTIVATIONS[layer.activation].exported, library)
    return text.format(alpha=layer.effective_alpha)


def _weights(model: Model) -> Iterator[str]:
    network = model.network
    several = network.members > 1
    yield "\n\n# As PyTorch has them: a row of weights for each node.\nWEIGHTS = "
    if several:
        yield "["
    for member in range(network.members):
        yield "{\n"
        for name, values in tensors(network.member(member)):
            shape = ", ".join(map(str, values.shape))
            yield f'    "{name}": numbers("""\n{_as_text(values)}    """, {shape}),\n'
        yield "}, " if several else "}"
    yield "]\n" if several else "\n"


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
