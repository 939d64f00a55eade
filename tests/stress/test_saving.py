"""A save that is killed, or runs out of room, leaves a whole project."""

import random
import signal
import subprocess
import sys
import time

import pytest

import layerscope as ls

SAVING = """
import sys, layerscope as ls
project = ls.open_project(sys.argv[1])
print(flush=True)
while True:
    project.trainer.run(1)
    ls.save(project, sys.argv[1])
"""
WITHOUT_ROOM = """
import resource, sys
from layerscope_app.cli.main import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
sys.exit(main(["train", sys.argv[1], "--epochs", "1", "--out", sys.argv[1]]))
"""


@pytest.fixture
def saved(tmp_path):
    ls.save(ls.train("circle", rows=20, hidden=[300, 300], epochs=3), tmp_path / "p.layerscope")
    return tmp_path / "p.layerscope"


def test_a_killed_save_loses_nothing(saved, stress):
    rng, epoch, kills = random.Random(0), 0, 0
    while kills < (100 if stress else 2):
        with subprocess.Popen(
            [sys.executable, "-c", SAVING, saved], stdout=subprocess.PIPE
        ) as child:
            child.stdout.readline()
            earlier = {*saved.parent.glob(".*.part")}
            while child.poll() is None and not {*saved.parent.glob(".*.part")} - earlier:
                pass
            if stress:
                time.sleep(rng.uniform(0, 0.1))
            child.kill()
        assert child.returncode == (1 if sys.platform == "win32" else -signal.SIGKILL)
        kills += bool({*saved.parent.glob(".*.part")} - earlier)  # it was in the midst of one
        now = ls.open_project(saved).state.epoch
        assert now >= epoch
        epoch = now
        if stress:  # so that the file does not grow with its checkpoints
            ls.save(ls.open_project(saved).rewound(3), saved)
            epoch = 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size to set")
@pytest.mark.parametrize("room", [0, 1_000_000])
def test_a_full_disk_loses_nothing(saved, room):
    before = saved.read_bytes()
    done = subprocess.run(
        [sys.executable, "-B", "-c", WITHOUT_ROOM, saved, str(room)], capture_output=True, text=True
    )
    assert (done.returncode, "was not saved" in done.stderr) == (2, True)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
