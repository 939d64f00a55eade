"""Long NumPy calls on two threads. They let go of the interpreter, so both cores work."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from layerscope.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")
_WORTH_THREADS = 1_000_000


def mapped(
    function: Callable[[Item], Result], items: Sequence[Item], cells: int, progress: Progress
) -> list[Result]:
    """`cells` is how many numbers the whole job goes through. `progress` runs on this thread."""
    results: list[Result] = []
    pool = ThreadPoolExecutor(2, "layerscope-columns")
    try:
        for result in pool.map(function, items) if cells > _WORTH_THREADS else map(function, items):
            results.append(result)
            progress(len(results) / len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
