import os
import sys

import hypothesis
import pytest

from layerscope_resources import FOLDER

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # there, that platform has to be told where fonts are
    os.environ.setdefault("QT_QPA_FONTDIR", str(FOLDER / "fonts"))
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--torch", action="store_true", help="also compare with PyTorch")
    parser.addoption("--stress", action="store_true", help="run the stress tests at full length")


def pytest_configure(config):
    # On Windows, Qt says so when it has to use a coarse timer, which does no harm.
    config.addinivalue_line("qt_log_ignore", "Failed to create a precise timer")


@pytest.fixture
def stress(pytestconfig):
    return pytestconfig.getoption("--stress")


def pytest_ignore_collect(collection_path, config):
    if collection_path.name in (
        "test_against_torch.py",
        "test_with_peers.py",
    ) and not config.getoption("--torch"):
        return True
    return None
