"""An ONNX file's graph and constants. Sizes are checked before their memory is taken."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, external_data_helper, numpy_helper

from layerscope import limits
from layerscope.arrays import Array
from layerscope.errors import LayerscopeError

FLOATS = {TensorProto.FLOAT: "float32", TensorProto.DOUBLE: "float64"}
WHOLE = (TensorProto.INT32, TensorProto.INT64)


class OnnxFile:
    def __init__(self, path: Path) -> None:
        limits.MODEL_FILE.check(path.stat().st_size, "It")
        self._folder, self._values = path.parent.resolve(), 0
        self.proto = onnx.load_model_from_string(path.read_bytes())
        if not self.proto.graph.node:
            raise ValueError("it holds no operator")
        limits.OPERATORS.check(len(self.proto.graph.node), "It")
        self.opset = max(
            (o.version for o in self.proto.opset_import if o.domain in ("", "ai.onnx")), default=13
        )

    def array(self, tensor: TensorProto) -> Array:
        if min(tensor.dims, default=0) < 0:
            raise ValueError("a size is negative")
        self._values += math.prod(tensor.dims)
        limits.CONSTANTS.check(self._values, "It")
        if tensor.data_type not in (*FLOATS, *WHOLE, TensorProto.BOOL, TensorProto.STRING):
            raise LayerscopeError(unsupported_type(tensor.data_type))
        if external_data_helper.uses_external_data(tensor):
            self._read_side_file(tensor)
        return numpy_helper.to_array(tensor)

    def attribute(self, attribute: onnx.AttributeProto) -> Any:
        value = onnx.helper.get_attribute_value(attribute)
        if isinstance(value, TensorProto):
            return self.array(value)
        if isinstance(value, list):
            return [each.decode() if isinstance(each, bytes) else each for each in value]
        return value.decode() if isinstance(value, bytes) else value

    def _read_side_file(self, tensor: TensorProto) -> None:
        info = {entry.key: entry.value for entry in tensor.external_data}
        name = info.get("location", "")
        side = (self._folder / name).resolve()
        if not side.is_relative_to(self._folder):
            raise LayerscopeError(
                f"Its weights are in {name}, outside its folder, so are not read."
            )
        if not side.is_file():
            raise LayerscopeError(f"Its weights are in {name}, which is missing from its folder.")
        size = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type)).itemsize
        with side.open("rb") as file:
            file.seek(int(info.get("offset", 0)))
            tensor.raw_data = file.read(size * math.prod(tensor.dims))
        tensor.data_location = TensorProto.DEFAULT


def unsupported_type(kind: int) -> str:
    name = TensorProto.DataType.Name(kind).lower()
    if "float" not in name:
        return f"It holds {name} values. Layerscope reads only floats, int32, int64 and text."
    return (
        f"It holds {name} numbers, which Layerscope would only approximate. Export it as float32."
    )
