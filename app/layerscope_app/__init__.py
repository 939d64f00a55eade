"""The Layerscope window and command line."""

import os

# pyqtgraph would follow the user's setting, or prefer PyQt6, and two bindings of Qt cannot mix.
os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
