"""`layerscope solve`: equations and their conditions, without a table."""

from pathlib import Path

from layerscope.api import asks_no_training, ready_to_solve
from layerscope.opening import ENDING
from layerscope.settings import specs
from layerscope.training.settings import Training
from layerscope_app.cli.destination import Destination, add_force
from layerscope_app.cli.options import Parser, add_layers, add_physics, add_repeated, add_training
from layerscope_app.cli.train import train_and_report

_EXAMPLES = """examples:
  layerscope solve --target y --range t=0:5 --physics "d(y,t) = -y" --physics "y = 1 at t=0"
  layerscope solve --target u --range x=0:1 --physics "-d(u,x,2) = E*u" --constant E=10 \\
      --physics "u = 0 at x=0" --physics "u = 0 at x=1" --physics "d(u,x) = 1 at x=0"

It ends with a verdict on whether the solution can be trusted. What --out saves is an ordinary
project, for predict, export, train and the window."""
_TRAINING = ("epochs", "seed", "clip", "schedule", "schedule_length", "schedule_factor")
"""The settings that mean something without rows."""


def main(arguments: list[str]) -> int:
    parser = Parser("solve", "Solve equations from their conditions, without a table.", _EXAMPLES)
    add_repeated(parser, "--target", "NAME", "An unknown function.")
    add_repeated(parser, "--log", "NAME", "An input or target that is above 0 and spans decades.")
    parser.add_argument("--json", action="store_true", help="Report as JSON.")
    parser.add_argument("--out", type=Path, metavar=f"F{ENDING}", help="Save the project.")
    add_force(parser)
    add_physics(parser, "", "An input, and where the terms hold along it.")
    add_layers(parser.add_argument_group("network"), ("activation", "initialiser", "scale"))
    add_training(parser, {name: specs(Training)[name] for name in _TRAINING})
    values = parser.values(arguments)
    wants_json, out = values.pop("json", False), values.pop("out", None)
    force = values.pop("force", False)
    destination = Destination(out, force) if out else None
    only_setting_up = asks_no_training(values)
    project = ready_to_solve(values.pop("target", ()), values.pop("range", ()), **values)
    if destination:
        destination.check(project)
    return train_and_report(project, destination, wants_json, only_setting_up)
