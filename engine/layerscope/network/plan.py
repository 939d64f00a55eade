"""A formula written down once as NumPy calls on fixed buffers, then replayed.

A small network costs the number of Python calls, not arithmetic. Recording moves every
look-up, branch and allocation out of the training loop.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from layerscope.arrays import Array


class Plan:
    def __init__(self) -> None:
        self.calls: list[Callable[[], object]] = []

    def __call__(
        self,
        function: np.ufunc,
        first: Array | float,
        *rest: Array | float,
        out: Array | None = None,
    ) -> Array:
        """Record `function(first, *rest)`, and return the buffer that will hold the result."""
        like = next(x for x in (first, *rest) if isinstance(x, np.ndarray))
        out = np.empty_like(like) if out is None else out
        # The two are vectorised only between whole arrays, and take `out` only by name.
        extreme = function in (np.maximum, np.minimum)
        constant = partial(np.full_like, like) if extreme else partial(np.array, dtype=like.dtype)
        *operands, target = (
            _as_stored(x if isinstance(x, np.ndarray) else constant(x), out)
            for x in (first, *rest, out)
        )
        if extreme:
            self.calls.append(partial(function, *operands, out=target))
        else:
            self.calls.append(partial(function, *operands, target))
        return out

    def product(self, left: Array, right: Array, out: Array) -> Array:
        """Record `left @ right`."""
        if out.ndim > 2 and left.shape[-1] == 1:  # matmul has only a slow loop for outer products
            self(np.multiply, left, right, out=out)
        elif out.ndim > 2:
            self.calls.append(partial(np.matmul, left, right, out))
        elif out.flags.c_contiguous:
            self.calls.append(partial(left.dot, right, out))
        else:
            self.calls.append(partial(right.T.dot, left.T, out.T))
        return out

    def across(self, function: np.ufunc, values: Array) -> Array:
        """Record a sum or maximum over the nodes of each row, kept as one column."""
        out = np.empty_like(values[..., :1])
        if function is np.add:  # a product with ones is several times quicker than a sum
            return self.product(values, np.ones((values.shape[-1], 1), values.dtype), out)
        self.calls.append(partial(function.reduce, values, -1, None, out, keepdims=True))
        return out

    def positive(self, values: Array) -> Array:
        """Record 1 where a value is above zero, and 0 elsewhere."""
        above = self(np.greater, values, 0, out=np.empty_like(values, bool))
        return self.copy(above, out=np.empty_like(values))

    def copy(self, values: Array, out: Array) -> Array:
        if values is not out:
            self.calls.append(partial(out.__setitem__, ..., values))
        return out

    def then(self, call: Callable[[], object]) -> None:
        self.calls.append(call)

    def run(self) -> None:
        # Overflow is part of the formulas, as in 1 / (1 + e¹⁰⁰⁰) = 0.
        with np.errstate(all="ignore"):
            for call in self.calls:
                call()


def _as_stored(values: Array, out: Array) -> Array:
    """An ensemble's signals in the order of their memory, which NumPy sets up far quicker."""
    return values.transpose(2, 0, 1) if values.ndim == out.ndim == 3 else values
