"""NumPy's .npy and Parquet, as data frames. Their sizes are checked before their cells are read."""

import tokenize
from pathlib import Path

import numpy as np
import pandas as pd

from layerscope import limits
from layerscope.errors import LayerscopeError


def array_file(path: Path, start: bytes) -> pd.DataFrame | None:
    """None for any other kind of file. Columns without names are called ""."""
    if start.startswith(b"\x93NUMPY"):
        return _numpy(path)
    return _parquet(path) if start.startswith(b"PAR1\x15") else None


def _numpy(path: Path) -> pd.DataFrame:
    try:
        values = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, SyntaxError, OverflowError, tokenize.TokenError) as error:
        raise LayerscopeError(f"It is damaged, or holds Python objects ({error}).") from None
    fields = [values.dtype[name] for name in values.dtype.names or ()]
    if values.ndim not in (1, 2) or (fields and values.ndim > 1) or any(f.shape for f in fields):
        raise LayerscopeError(f"It has the shape {values.shape}, and a table is rows × columns.")
    if any(each.kind not in "fiubUSMm" for each in fields or [values.dtype]):
        raise LayerscopeError(f"It holds {values.dtype}, and a table needs real numbers or text.")
    width = len(fields) or (values.shape[1] if values.ndim > 1 else 1)
    limits.COLUMNS.check(width, "The table")
    limits.CELLS.check(len(values) * width, "It")
    limits.UNPACKED.check(values.nbytes, "It")
    columns = (
        [values[name] for name in values.dtype.names]
        if fields
        else values.reshape(len(values), width).T
    )
    native = (
        np.array(each, "U" if each.dtype.kind == "S" else each.dtype.newbyteorder("="))
        for each in columns
    )
    frame = pd.DataFrame(dict(enumerate(native)))
    return frame.set_axis(list(values.dtype.names or [""] * width), axis="columns")


def _parquet(path: Path) -> pd.DataFrame:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise LayerscopeError(
            "It is Parquet, which needs pyarrow. Save it as CSV, or in a clone of Layerscope "
            'run: pip install ".[parquet]"'
        ) from None
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            sizes = file.metadata
            limits.COLUMNS.check(sizes.num_columns, "The table")
            limits.CELLS.check(sizes.num_rows * sizes.num_columns, "It")
            groups = (sizes.row_group(number) for number in range(sizes.num_row_groups))
            limits.UNPACKED.check(sum(each.total_byte_size for each in groups), "Unpacked, it")
            for each in file.schema_arrow:
                if pyarrow.types.is_nested(each.type):
                    raise LayerscopeError(f"“{each.name}” holds lists or records, and no column.")
            frame: pd.DataFrame = file.read().to_pandas()
    except pyarrow.ArrowException as error:
        raise LayerscopeError(f"It is damaged ({error}).") from None
    return frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
