"""The Layerscope window and command line."""

import os
import sys

# pyqtgraph would follow the user's setting, or prefer PyQt6, and two bindings of Qt cannot mix.
os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"

if sys.platform == "win32":
    import contextlib
    import ctypes

    # Qt needs Windows' own icuuc.dll. Anaconda has another of that name, which would be found
    # first, but a library that is loaded already is not looked for again.
    _SEARCH_SYSTEM32 = 0x800
    with contextlib.suppress(OSError):  # commands that draw nothing work without it
        ctypes.WinDLL("icuuc.dll", winmode=_SEARCH_SYSTEM32)
