"""How many threads the matrix products get. It depends only on the network and the batch."""

import sys
import threading
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_WORTH_SHARING = 10_000_000
"""Parameters × rows. Below this, a second thread costs more than it saves."""


@cache
def _controller(with_scipy: bool) -> Any:
    """It knows the libraries that are loaded when it is made, and SciPy brings its own."""
    return ThreadpoolController().select(user_api="blas")


class _OneThread:
    """The limit holds for the whole process, so it is lifted only when its last user leaves."""

    def __init__(self) -> None:
        self._lock, self._limits, self._users = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self._lock:
            self._limits.enter_context(_controller("scipy.linalg" in sys.modules).limit(limits=1))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limits.close()


_ONE_THREAD = _OneThread()


def blas_threads(parameters: int, rows: int) -> AbstractContextManager[object]:
    return nullcontext() if parameters * rows >= _WORTH_SHARING else _ONE_THREAD
