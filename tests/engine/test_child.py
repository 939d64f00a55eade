"""What becomes of work that fails in a child process."""

import json
import os
import sys
from functools import partial

import pytest

from layerscope import child, limits
from layerscope.errors import LayerscopeError
from layerscope.progress import unwatched


def result_of(work, memory=0):
    return child.result_of(work, unwatched, "It is damaged.", memory)


def test_a_fault_arrives_with_its_traceback():
    with pytest.raises(child.ChildError, match=r"(?s)Traceback.*in loads.*JSONDecodeError"):
        result_of(partial(json.loads, "{"))


@pytest.mark.parametrize("work", [lambda: 1, partial(memoryview, b"")])
def test_what_cannot_be_pickled_is_a_fault(work):
    with pytest.raises(child.ChildError, match="pickle"):
        result_of(work)


def test_bad_input_keeps_its_message():
    with pytest.raises(LayerscopeError, match="limit"):
        result_of(partial(limits.NODES.check, 10**9, "It"))


def test_a_death_has_the_plain_message():
    with pytest.raises(LayerscopeError, match="It is damaged"):
        result_of(partial(os._exit, 1))


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_running_out_of_memory_has_the_plain_message():
    with pytest.raises(LayerscopeError, match="It is damaged"):
        result_of(partial(bytearray, 2**32), 2**31)


def test_work_that_reads_standard_input_finds_it_empty():
    assert result_of(partial(os.read, 0, 1)) == b""
