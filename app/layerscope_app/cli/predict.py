"""`layerscope predict`: a saved model's predictions for a table, as CSV."""

import sys
from pathlib import Path

from layerscope.exchange.formats import read_model
from layerscope.model.prediction import flag_notice, predict_for, write_csv
from layerscope.model.uncertainty import INTERVAL
from layerscope.opening import is_model, load_any
from layerscope.training.settings import THRESHOLD
from layerscope_app.cli.options import Parser, add_reading, add_repeated, add_spec
from layerscope_app.cli.summary import tell

_EXAMPLES = """examples:
  layerscope train measurements.csv --target strength --out fit.layerscope
  layerscope predict fit.layerscope new.csv > predictions.csv

Columns match by name, in any order or letter case. The last column flags rows far from the
training rows or outside an equation's range, with an unseen category, or with a gap that
was filled."""


def main(arguments: list[str]) -> int:
    parser = Parser("predict", "Predict for each row of a table.", _EXAMPLES)
    parser.add_argument("model", metavar="MODEL", help="A .layerscope or .onnx file.")
    parser.add_argument("table", metavar="TABLE")
    add_spec(parser, "interval", INTERVAL)
    add_spec(parser, "threshold", THRESHOLD)
    parser.add_argument(
        "--spread",
        action="store_true",
        help="Add an ensemble's standard deviation between seeds. It is no error bar.",
    )
    add_repeated(parser, "--ignore", "COL", "A column to leave out, where they go by position.")
    add_reading(parser)
    values = parser.values(arguments)
    path = Path(values.pop("model"))
    # A project around a large model would hold several copies of its weights, for training.
    model = read_model(path) if is_model(path) else load_any(path).model
    predictions = predict_for(model, values.pop("table"), **values)
    write_csv(predictions, sys.stdout)
    tell(*predictions.attrs["notices"], flag_notice(predictions))
    return 0
