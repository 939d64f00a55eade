"""Where the bundled program starts.

Child processes and joblib's workers are started as `sys.executable -m MODULE` or `-c CODE`.
In a bundle that is this program, so it answers to both as Python would.
"""

import io
import os
import runpy
import subprocess
import sys
from contextlib import redirect_stderr
from itertools import dropwhile

from layerscope_app.cli.main import main


def start() -> int:
    if sys.platform == "linux":
        _restore_library_path()
    flags = {"-P", *subprocess._args_from_interpreter_flags()}  # type: ignore[attr-defined]
    match list(dropwhile(flags.__contains__, sys.argv[1:])):
        case ["-m", module, *arguments]:
            sys.argv[1:] = arguments
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case ["-c", code, *arguments]:
            sys.argv[1:] = arguments
            exec(code, {"__name__": "__main__"})
        case ["--multiprocessing-fork", pipe]:  # how joblib starts a bundled worker on Windows
            from joblib.externals.loky.backend import popen_loky_win32

            # The window program's workers have no streams, and joblib's fault handler needs one.
            nowhere = open(os.devnull, "w")  # noqa: PTH123, SIM115
            sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
            popen_loky_win32.main(int(pipe), os.getppid())
        case _:
            return main() if sys.stderr else _main_without_console()
    return 0


def _restore_library_path() -> None:
    """A browser that Help opens must not load the bundle's libraries in place of its own."""
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # so our own children set the path again


def _main_without_console() -> int:
    """On Windows the window program has nowhere to print why it cannot open a file."""
    with redirect_stderr(io.StringIO()) as errors:
        status = main()
    if status and sys.platform == "win32":
        import ctypes

        error_icon = 0x10
        ctypes.windll.user32.MessageBoxW(None, errors.getvalue(), "Layerscope", error_icon)
    return status


if __name__ == "__main__":
    sys.exit(start())
