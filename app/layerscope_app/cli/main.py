"""The `layerscope` program: picks the command, and turns bad input into one message."""

import importlib
import io
import os
import sys

COMMANDS = {
    "train": "train without a window",
    "sweep": "train a grid of settings, and rank them",
    "runs": "compare a project's kept runs",
    "describe": "say how a table was read",
    "predict": "predict for the rows of a table",
    "export": "write a model, a figure, the curves or an animation",
    "lesson": "open a lesson, or list them",
}


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        if arguments and arguments[0] in COMMANDS:
            return _run(arguments[0], arguments[1:])
        return _run("window", arguments)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as head, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _run(command: str, arguments: list[str]) -> int:
    """Imports are here so that Ctrl-C during them is quiet too."""
    from layerscope.errors import LayerscopeError
    from layerscope_app.words import printable

    try:
        return int(importlib.import_module(f"layerscope_app.cli.{command}").main(arguments))
    except (LayerscopeError, MemoryError) as error:
        print(f"layerscope: {printable(str(error)) or 'the memory ran out.'}", file=sys.stderr)
        return 2
