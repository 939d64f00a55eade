"""The `layerscope` program: picks the command, and turns bad input into one message."""

import gc
import importlib
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout

from layerscope_app.cli.streams import Stream

COMMANDS = {
    "train": "train without a window",
    "solve": "solve equations from their conditions",
    "sweep": "train a grid of settings, and rank them",
    "runs": "compare a project's kept runs",
    "describe": "say how a table was read",
    "predict": "predict for the rows of a table",
    "explain": "say which inputs matter to a model",
    "export": "write a model, a figure, the curves, an animation or a report",
    "lesson": "open a lesson, or list them",
    "mark": "check the answers in saved lessons",
}


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    out, errors = Stream(sys.stdout), Stream(sys.stderr)
    with redirect_stdout(out), redirect_stderr(errors):
        try:
            if arguments and arguments[0] in COMMANDS:
                status = _run(arguments[0], arguments[1:])
            else:
                status = _run("window", arguments)
        except KeyboardInterrupt:
            status = 130
        except SystemExit as ending:  # after --help
            status = int(ending.code or 0)
        out.flush()
        if out.failure:
            reason = out.failure.strerror
            print(f"layerscope: the output was not written: {reason}.", file=sys.stderr)
            status = status or 2
        errors.flush()
    return status


def _run(command: str, arguments: list[str]) -> int:
    """Imports are here so that Ctrl-C during them is quiet too."""
    if command == "window":
        gc.disable()  # start-up makes little garbage, and the window then collects it itself
    from layerscope.errors import LayerscopeError
    from layerscope.formulas.parsing import FormulaError
    from layerscope_app.words import printable

    try:
        return int(importlib.import_module(f"layerscope_app.cli.{command}").main(arguments))
    except (LayerscopeError, MemoryError) as error:
        message = str(error) or "the memory ran out."
        if isinstance(error, FormulaError) and error.unknown_name:
            message = f"{message.removesuffix('.')}: --constant {shlex.quote(error.unknown_name)}"
        print(f"layerscope: {printable(message)}", file=sys.stderr)
        return 2
