"""`layerscope runs`: a project's kept runs, and the settings in which they differ."""

import json
from pathlib import Path

from layerscope.setup.description import differing
from layerscope.storage.loading import load_project
from layerscope_app.cli.options import Parser
from layerscope_app.cli.summary import as_json, print_table
from layerscope_app.words import score

_EXAMPLES = """examples:
  layerscope train moons --keep-run narrow --out moons.layerscope
  layerscope train moons.layerscope --hidden 32,32 --keep-run wide --out moons.layerscope
  layerscope runs moons.layerscope"""


def main(arguments: list[str]) -> int:
    parser = Parser("runs", "Compare the runs that a project has kept.", _EXAMPLES)
    parser.add_argument("project", metavar="PROJECT", type=Path)
    parser.add_argument("--json", action="store_true", help="Report as JSON.")
    values = parser.values(arguments)
    runs = load_project(values["project"]).experiments.runs
    settings = differing([run.setup for run in runs])
    own = [{label: texts[place] for label, texts in settings.items()} for place in range(len(runs))]
    if values.get("json"):
        report = [
            {
                "name": run.name,
                "measure": run.score and run.score.name,
                "score": run.score and run.score.value,
                "epochs": run.state.epoch,
                "settings": differences,
            }
            for run, differences in zip(runs, own, strict=True)
        ]
        print(json.dumps(as_json({"runs": report})))
        return 0
    print_table(
        ["run", *settings, "epochs", "validation"],
        (
            [
                run.name,
                *differences.values(),
                f"{run.state.epoch:,}",
                f"{run.score.name} {score(run.score.name, run.score.value)}" if run.score else "",
            ]
            for run, differences in zip(runs, own, strict=True)
        ),
        left=1 + len(settings),
    )
    return 0
