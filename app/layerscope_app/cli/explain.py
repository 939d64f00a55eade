"""`layerscope explain`: which inputs matter to a saved model."""

import json

from layerscope.api import data_notices, importance_of, opened_model
from layerscope_app.cli.options import Parser, add_reading, add_repeated
from layerscope_app.cli.summary import as_json, print_importance, tell

_EXAMPLES = """examples:
  layerscope explain fit.layerscope
  layerscope explain model.onnx --table measurements.csv --target strength --json

Each input is shuffled among the validation rows, and the rise in the error is its importance.
For a model without rows, it is how far each input moves the output over random inputs."""


def main(arguments: list[str]) -> int:
    parser = Parser("explain", "Say which inputs matter to a model.", _EXAMPLES)
    parser.add_argument("model", metavar="MODEL", help="A .layerscope or .onnx file.")
    parser.add_argument("--json", action="store_true", help="Report as JSON.")
    rows = parser.add_argument_group("other rows", "COL is a column's name, or its number from 1.")
    rows.add_argument("--table", metavar="FILE", help="Rows to shuffle, with their targets.")
    add_repeated(rows, "--target", "COL", "The column that the model predicts.")
    add_repeated(rows, "--ignore", "COL", "A column not to use.")
    add_reading(parser)
    values = parser.values(arguments)
    wants_json = values.pop("json", False)
    project = opened_model(values.pop("model"), **values)
    if "table" in values:
        tell(*data_notices(project.dataset))
    found = importance_of(project)
    if wants_json:
        print(json.dumps(as_json(found.as_values())))
    else:
        print_importance(found)
    return 0
