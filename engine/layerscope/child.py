"""Work in a child process, which can be stopped or capped, and never holds this one's lock.

What goes through its pipes is pickled. Both ends are this program, and no file is ever read so.
"""

import _thread
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from typing import Any, TypeVar

from layerscope.errors import LayerscopeError
from layerscope.progress import Progress

T = TypeVar("T")
_POLL = 0.02
_GRACE = 5
"""Seconds for a child to stop the processes that it has started itself."""


class ChildError(RuntimeError):
    """A fault of the program in a child process. The message is the child's traceback."""


def result_of(work: Callable[[], T], progress: Progress, failure: str, memory: int = 0) -> T:
    """`failure` is the message if the child dies, as it does past `memory` bytes on Linux."""
    with closing(_messages(work, False, memory, progress, failure)) as results:
        found: T = next(results)
    return found


def each_of(work: Callable[[], Iterator[T]], progress: Progress, failure: str) -> Generator[T]:
    """What a generator yields. It runs at low priority, so that a window stays smooth."""
    return _messages(work, True, 0, progress, failure)


def _messages(
    work: Callable[[], Any], several: bool, memory: int, progress: Progress, failure: str
) -> Generator[Any]:
    inbox: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    orders, answers = child.stdin, child.stdout
    assert orders is not None
    assert answers is not None

    def converse() -> None:
        try:
            pickle.dump((work, several, memory), orders, pickle.HIGHEST_PROTOCOL)
            orders.flush()
            while True:
                inbox.put(message := pickle.load(answers))
                if message[0] != "value":
                    return
        except (OSError, EOFError, MemoryError, pickle.UnpicklingError):
            inbox.put(("failure", None))
        except Exception:  # such as work that cannot be pickled
            inbox.put(("traceback", traceback.format_exc()))

    listener = threading.Thread(target=converse, name="layerscope-child", daemon=True)
    listener.start()
    try:
        while True:
            progress(0)
            try:
                kind, content = inbox.get(timeout=_POLL)
            except queue.Empty:
                continue
            if kind == "failure":
                raise LayerscopeError(failure)
            if kind == "traceback":
                raise ChildError(content)
            if kind == "error":
                raise LayerscopeError(content)
            if kind == "end":
                return
            yield content
    finally:
        if not several:
            child.kill()
        with suppress(OSError):
            orders.close()
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE)
        child.kill()
        child.wait()
        listener.join()
        answers.close()


def _interrupt_once_orphaned(orders: int) -> None:
    os.read(orders, 1)
    _thread.interrupt_main()


def _serve() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library's chatter is no answer
    # On Windows, a read that waits on standard input blocks each library that looks at it.
    orders = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())

    def send(kind: str, content: object = None) -> None:
        # Pickled whole first, so that a value that fails leaves no half message in the pipe.
        answers.write(pickle.dumps((kind, content), pickle.HIGHEST_PROTOCOL))
        answers.flush()

    try:
        with os.fdopen(orders, "rb", closefd=False) as file:
            work, several, memory = pickle.load(file)
        threading.Thread(target=_interrupt_once_orphaned, args=(orders,), daemon=True).start()
        if sys.platform != "win32" and several:
            os.nice(10)
        if sys.platform == "linux" and memory:
            import resource

            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        for value in work() if several else [work()]:
            send("value", value)
        send("end")
    except LayerscopeError as error:
        send("error", str(error))
    except MemoryError:
        send("failure")
    except Exception:
        send("traceback", traceback.format_exc())


if __name__ == "__main__":
    _serve()
