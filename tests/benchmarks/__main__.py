"""./run bench [NAME ...] runs the named benchmarks, or all of them."""

import importlib
import sys
from pathlib import Path

files = Path(__file__).parent.glob("[a-z]*.py")
names = sorted(path.stem for path in files if "\ndef main(" in path.read_text("utf-8"))
for name in sys.argv[1:] or names:
    if name not in names:
        sys.exit(f"The benchmarks are {', '.join(names)}.")
    module = importlib.import_module(name)
    print(f"\n== {name}: {module.__doc__.splitlines()[0]}")
    module.main()
