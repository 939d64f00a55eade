"""`layerscope describe`: how a table was read."""

import json

from layerscope.data.reading.options import Reading
from layerscope.data.reading.read import read
from layerscope.data.roles import describe_column, guess_target
from layerscope_app.cli.options import Parser, add_reading
from layerscope_app.cli.summary import as_json, print_table
from layerscope_app.words import column_values, printable, table_size

_EXAMPLES = """examples:
  layerscope describe measurements.csv
  layerscope describe air.csv --missing -200 --kind station=category --json"""


def main(arguments: list[str]) -> int:
    parser = Parser("describe", "Say how a table was read.", _EXAMPLES)
    parser.add_argument("table", metavar="TABLE")
    parser.add_argument("--json", action="store_true", help="Report as JSON.")
    add_reading(parser)
    values = parser.values(arguments)
    source, wants_json = values.pop("table"), values.pop("json", False)
    found = read(source, Reading(**values))
    table, understood = found.table, found.understood
    found.check_kinds()
    columns = [describe_column(column, table) for column in table.columns]
    layout: dict[str, object] = {}
    if understood.sheet:
        layout = {name: getattr(understood, name) for name in ("sheet", "header", "decimal")}
    elif understood.encoding:
        names = ("encoding", "separator", "header", "decimal")
        layout = {name: getattr(understood, name) for name in names}
    questions = [str(question) for question in found.questions]
    if wants_json:
        report = {"rows": len(table), "columns": columns, **layout}
        print(json.dumps(as_json(report | {"notices": table.notices, "questions": questions})))
        return 0

    print(printable(table_size(table)))
    print(
        printable(", ".join(f"{name}: {value or 'none'}" for name, value in layout.items())),
        end="\n\n",
    )
    target = guess_target(table, {each["name"]: each["unused"] for each in columns})
    print_table(
        ("", "column", "kind", "role", "values", "missing"),
        (
            (
                str(number),
                column.title,
                column.kind,
                "target?"
                if column.name == target
                else f"unused: {why}"
                if (why := facts["unused"])
                else "input",
                column_values(column),
                f"{column.missing:,}",
            )
            for number, (column, facts) in enumerate(zip(table.columns, columns, strict=True), 1)
        ),
        left=5,
    )
    for remark in (*table.notices, *questions):
        print(f"\n{printable(remark)}")
    return 0
