"""A node's attributes, with the defaults of the ONNX specification. Unread ones are refused."""

from typing import Any

import onnx

from layerscope.errors import LayerscopeError
from layerscope.exchange.onnx_file import OnnxFile

READ = {
    "ArgMax": ("axis",),
    "BatchNormalization": ("epsilon", "is_test"),
    "Binarizer": ("threshold",),
    "Cast": ("to",),
    "Celu": ("alpha",),
    "Clip": ("min", "max"),
    "Concat": ("axis",),
    "Constant": (
        *("value", "value_float", "value_floats", "value_int", "value_ints"),
        *("value_string", "value_strings"),
    ),
    "Dropout": ("is_test",),
    "Elu": ("alpha",),
    "FeatureVectorizer": ("inputdimensions",),
    "Flatten": ("axis",),
    "Gather": ("axis",),
    "Gelu": ("approximate",),
    "Gemm": ("alpha", "beta", "transB"),
    "Imputer": ("imputed_value_floats", "replaced_value_float"),
    "LabelEncoder": (
        *("keys_strings", "keys_int64s", "keys_floats"),
        *("values_int64s", "values_floats", "default_int64", "default_float"),
    ),
    "LeakyRelu": ("alpha",),
    "LogSoftmax": ("axis",),
    "OneHotEncoder": ("cats_strings", "cats_int64s"),
    "Reshape": ("allowzero",),
    "Scaler": ("offset", "scale"),
    "Selu": ("alpha", "gamma"),
    "Shape": ("start", "end"),
    "Slice": ("starts", "ends", "axes"),
    "Softmax": ("axis",),
    "Squeeze": ("axes",),
    "Swish": ("alpha",),
    "Transpose": ("perm",),
    "Unsqueeze": ("axes",),
    "ZipMap": ("classlabels_int64s", "classlabels_strings"),
}
"""These reach the operator's function. It computes what the defaults of all others say."""
WITHOUT_EFFECT = {
    "ArgMax": ("keepdims",),  # either way, a row has one label
    "BatchNormalization": ("momentum",),  # for training
    "Cast": ("saturate", "round_mode"),  # for 8-bit floats, which are refused
    "CastLike": ("saturate", "round_mode"),
    "Dropout": ("ratio", "seed"),  # for training
    "Gemm": ("broadcast",),  # it only permits a bias of one row
    "OneHotEncoder": ("zeros",),  # whether an unseen category is an error; ours is flagged
}


def attributes_of(node: onnx.NodeProto, file: OnnxFile) -> dict[str, Any]:
    name, domain = node.op_type, "" if node.domain == "ai.onnx" else node.domain
    try:
        specified = onnx.defs.get_schema(name, file.opset, domain).attributes
    except onnx.defs.SchemaError:
        raise LayerscopeError(f"It uses {name}, which its version of ONNX does not have.") from None
    read = READ.get(name, ())
    found = {
        key: file.attribute(each.default_value)
        for key, each in specified.items()
        if key in read and each.default_value.type
    }
    for given in node.attribute:
        known = specified.get(given.name)
        if known is not None and given.type == known.type.value:  # type: ignore[attr-defined]
            if given.name in read:
                found[given.name] = file.attribute(given)
                continue
            if given.name in WITHOUT_EFFECT.get(name, ()):
                continue
            default = known.default_value
            if default.type and file.attribute(given) == file.attribute(default):
                continue
        raise LayerscopeError(
            f"It uses {name} with a setting of “{given.name}” that Layerscope does not follow."
        )
    return found
