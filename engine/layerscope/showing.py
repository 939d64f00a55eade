"""Opening the window from Python. It is a process of its own, so any prompt stays usable."""

import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from layerscope.errors import LayerscopeError
from layerscope.opening import ENDING
from layerscope.project.project import Project

READY = "ready"


def show_project(project: Project, wait: bool | None) -> None:
    from layerscope.storage.saving import save_project  # start-up does not need its library

    with tempfile.TemporaryDirectory() as folder:
        save_project(project, path := Path(folder, f"network{ENDING}"))
        command = [sys.executable, "-P", "-m", "layerscope_app", "--handed-over", str(path)]
        window = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        assert window.stdout is not None
        said = []
        while (line := window.stdout.readline()) and line.strip() != READY:
            said.append(line.strip().removeprefix("layerscope: "))
    if not line:
        window.communicate()
        raise LayerscopeError(f"The window did not open: {' '.join(said)}")
    at_a_prompt = hasattr(sys, "ps1") or "IPython" in sys.modules
    if not at_a_prompt if wait is None else wait:
        window.communicate()
    else:
        threading.Thread(target=window.communicate, daemon=True).start()
