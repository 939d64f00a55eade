"""How many threads the matrix products get. It depends only on the network and the batch."""

import sys
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_WORTH_SHARING = 10_000_000
"""Parameters × rows. Below this, a second thread costs more than it saves."""


@cache
def _controller(with_scipy: bool) -> Any:
    """It knows the libraries that are loaded when it is made, and SciPy brings its own."""
    return ThreadpoolController().select(user_api="blas")


def blas_threads(parameters: int, rows: int) -> AbstractContextManager[object]:
    if parameters * rows >= _WORTH_SHARING:
        return nullcontext()
    limit: AbstractContextManager[object] = _controller("scipy.linalg" in sys.modules).limit(
        limits=1
    )
    return limit
