"""The bundle runs this, to reach what only a click in the window would."""

import importlib
import pkgutil
import re
from functools import partial

import layerscope
import layerscope_app
from layerscope.api import planned_sweep
from layerscope.child import each_of
from layerscope.experiments.sweeping import outcomes
from layerscope_app.cli.launch import start_qt
from layerscope_app.lessons.text_images import formula_image
from layerscope_app.panels.manual import _linked_file, manual_pages

application = start_qt()
for package in (layerscope, layerscope_app):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        try:
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)
        except ImportError as error:
            if not re.search("sklearn|scikit-learn", str(error)):  # that is for Python's users
                raise

assert not application.windowIcon().pixmap(32).isNull()
assert formula_image(r"\frac{\partial L}{\partial w} = \sum_i \delta_i", True, 300, 1)
for page in manual_pages():
    text = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    for link in re.findall(r"\]\((?!https:)([^)#]+)", text):
        assert _linked_file(page, link).is_file(), link

# The window sweeps in a child process, which starts workers of its own.
_, sweep = planned_sweep("iris", {"lr": [0.01, 0.03]}, epochs=2)
assert len(list(each_of(partial(outcomes, sweep, 2), lambda _: None, "The child died."))) == 2
print("complete")
