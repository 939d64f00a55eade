"""The description of one layer."""

from dataclasses import KW_ONLY, MISSING, dataclass

from layerscope import limits
from layerscope.errors import LayerscopeError
from layerscope.network.activations import ACTIVATIONS
from layerscope.network.initialisers import INITIALISERS
from layerscope.settings import Settings, Spec, setting

INPUT = 0
"""The id of the input layer."""


@dataclass(frozen=True)
class Layer(Settings):
    size: int = setting(
        MISSING,
        Spec(
            "Layer size",
            "The number of nodes. More nodes can draw finer shapes, and overfit sooner.",
            int,
            least=1,
            most=limits.NODES.most,
        ),
    )
    activation: str = setting(
        "linear",
        Spec(
            "Activation",
            "The function f that turns each node's sum z into its output y.",
            choices=ACTIVATIONS,
        ),
    )
    _: KW_ONLY
    alpha: float | None = setting(
        None,
        Spec(
            "α",
            "Leaky ReLU's slope below zero (0.01), or the depth at which ELU levels off (1).",
            least=0,
            blank="default",
        ),
    )
    dropout: float = setting(
        0.0,
        Spec(
            "Dropout",
            "The share of a hidden layer's nodes silenced at random for each training row. The "
            "rest are scaled up to keep the mean. It is off in predictions and curves.",
            least=0,
            below=1,
        ),
    )
    initialiser: str = setting(
        "auto",
        Spec(
            "Initialiser",
            "How fresh weights are drawn. Automatic picks He for the ReLU family, else Glorot. "
            "Spread, for a first layer on scaled inputs, also places each node among the rows.",
            choices={"auto": "automatic", **INITIALISERS},
        ),
    )
    scale: float = setting(
        1.0,
        Spec(
            "Initial scale", "Multiplies the fresh weights.", least=0, most=1e6, option="init-scale"
        ),
    )
    bias: bool = setting(True, Spec("Bias", "Without a bias, z is the weighted sum alone.", bool))
    frozen: bool = setting(
        False, Spec("Frozen", "Training leaves this layer's weights and biases alone.", bool)
    )
    skips: tuple[int, ...] = ()
    """The ids of earlier layers that this one reads, beside the one before it."""
    cuts: tuple[tuple[int, int, int], ...] = ()
    """Edges held at zero: (the source layer's id, its node, this layer's node), nodes from 0."""
    id: int | None = None
    """A name that survives edits. Left out, it is the layer's number from 1."""

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            skips = tuple(sorted({int(source) for source in self.skips}))
            cuts = tuple(sorted({(int(source), int(i), int(j)) for source, i, j in self.cuts}))
        except (TypeError, ValueError):
            raise LayerscopeError(
                "skips must be a list of layer ids, and cuts a list of (layer id, node, node)."
            ) from None
        object.__setattr__(self, "skips", skips)
        object.__setattr__(self, "cuts", cuts)

    @property
    def effective_alpha(self) -> float:
        return (ACTIVATIONS[self.activation].alpha or 0) if self.alpha is None else self.alpha
