"""The command line's settings, made from the same specs as the window's forms."""

import argparse
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NoReturn

from layerscope.data.builtin import Sample
from layerscope.data.reading.options import ENCODING, KIND, Reading
from layerscope.data.usage import Usage, parse_shares
from layerscope.errors import LayerscopeError
from layerscope.network.layer import Layer
from layerscope.opening import REWIND
from layerscope.physics.settings import Term
from layerscope.settings import Spec, specs
from layerscope.setup.options import FOR_ALL_LAYERS, FOR_HIDDEN
from layerscope.setup.setup import Setup, parse_sizes
from layerscope.training.settings import Training
from layerscope.training.solvers import OPTIMIZER, OPTIMIZER_SETTINGS

_FORMULAS = ("--physics", "--derive")


class Varied(list[Any]):
    """The values of a setting that was given more than once."""


class _Collect(argparse.Action):
    def __call__(self, parser: Any, found: Any, value: Any, option: str | None = None) -> None:
        if hasattr(found, self.dest):
            old = getattr(found, self.dest)
            value = Varied([*old, value] if isinstance(old, Varied) else [old, value])
        setattr(found, self.dest, value)


class Parser(argparse.ArgumentParser):
    """An option that is not given is absent from the result, so that defaults stand once."""

    def __init__(self, command: str, description: str, examples: str) -> None:
        super().__init__(
            f"layerscope {command}".strip(),
            description=description,
            epilog=examples,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )

    def error(self, message: str) -> NoReturn:
        raise LayerscopeError(
            f"{message.removeprefix('argument ').rstrip('.')}. See `{self.prog} --help`."
        )

    def format_help(self) -> str:
        """The usage line would otherwise repeat every option."""
        places = [str(each.metavar) for each in self._actions if not each.option_strings]
        self.usage = " ".join(["%(prog)s", *places, "[options]"])
        return super().format_help()

    def collect_repeats(self) -> None:
        """For the options added from now on."""
        self.register("action", None, _Collect)

    def values(self, arguments: list[str]) -> dict[str, Any]:
        joined: list[str] = []
        for word in arguments:  # argparse would take a formula with a leading minus for an option
            if joined and joined[-1] in _FORMULAS and not word.startswith("--"):
                joined[-1] += f"={word}"
            else:
                joined.append(word)
        return vars(self.parse_args(joined))


def reading(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """Makes argparse pass on the parser's own message."""

    def read(text: str) -> Any:
        try:
            return parse(text)
        except LayerscopeError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return read


def add_spec(
    group: argparse._ActionsContainer, name: str, spec: Spec, checked: bool = True
) -> None:
    kind = "NAME" if spec.choices else "N" if spec.kind is int else "X"
    text = (
        f"{spec.help} {spec.allowed[0].upper()}{spec.allowed[1:]}."
        if spec.choices or spec.blank
        else spec.help
    )
    option = "--" + (spec.option or name.replace("_", "-"))
    group.add_argument(
        option,
        dest=name,
        type=reading(spec.parse) if checked else str,
        metavar=kind,
        help=text.replace("%", "%%"),
    )


def add_repeated(
    group: argparse._ActionsContainer, option: str, form: str, text: str, **more: Any
) -> None:
    group.add_argument(option, action="append", metavar=form, help=f"{text} Repeatable.", **more)


def _numbers(count: int) -> Callable[[str], tuple[int, ...]]:
    def parse(text: str) -> tuple[int, ...]:
        words = text.split(":")
        if len(words) != count or not all(word.isdecimal() for word in words):
            raise argparse.ArgumentTypeError(
                f"needs {count} whole numbers joined by colons, not {text!r}"
            )
        return tuple(map(int, words))

    return parse


def _kind(text: str) -> tuple[str, str]:
    column, _, kind = text.rpartition("=")
    return column, KIND.parse(kind)


def _weights(text: str) -> list[float]:
    return [specs(Term)["weight"].parse(word) for word in text.split(",")]


def add_reading(parser: Parser) -> None:
    group = parser.add_argument_group("reading a table", "Each of these overrules a guess.")
    group.add_argument("--sheet", metavar="NAME", help="A workbook's sheet, by name or number.")
    for name, spec in specs(Reading).items():
        # Reading itself checks these two, since it also takes the bare marks.
        add_spec(group, name, spec, checked=name not in ("separator", "decimal"))
    group.add_argument("--encoding", metavar="NAME", help=f"{ENCODING.help} Such as cp1250.")
    add_repeated(group, "--missing", "MARK", "A value that marks a gap, such as -200.")
    add_repeated(
        group, "--keep", "VALUE", "A value that is real, though it looks like such a mark."
    )
    add_repeated(
        group, "--kind", "COL=KIND", f"KIND is {KIND.allowed}.", dest="kinds", type=reading(_kind)
    )


def add_settings(parser: Parser) -> None:
    add_reading(parser)
    _add_data(parser)
    _add_network(parser)
    add_training(parser, specs(Training) | specs(Setup))
    add_physics(
        parser,
        " On a project they replace its terms, and none removes them.",
        "Where the terms hold, if not just at the data.",
    )
    past = parser.add_argument_group("a saved project's past")
    past.add_argument("--restore", metavar="RUN", help="Go on from the kept run of this name.")
    add_spec(past, "rewind", REWIND)


def _add_data(parser: Parser) -> None:
    data = parser.add_argument_group("data", "COL is a column's name, or its number from 1.")
    data.add_argument("--table", metavar="FILE", help="Rows for a saved model to go on with.")
    add_repeated(data, "--target", "COL", "The column to predict.")
    add_repeated(data, "--ignore", "COL", "A column not to use.")
    add_repeated(data, "--use", "COL", "Make an input of a column that starts unused.")
    add_repeated(data, "--sigma", "COL", "A target's uncertainty σ, which weighs its loss by 1/σ².")
    add_repeated(data, "--log", "COL", "Take the logarithm of an input or target.")
    add_repeated(
        data, "--derive", "FORMULA", "One more input, such as x1^2 or sin(x2).", dest="derived"
    )
    data.add_argument(
        "--split",
        dest="shares",
        type=reading(parse_shares),
        metavar="70,15,15",
        help="The percentages of training, validation and test rows.",
    )
    data.add_argument(
        "--group", metavar="COL", help="Split by this column, keeping each group whole."
    )
    for name, spec in (specs(Usage) | specs(Sample)).items():
        if name != "name":
            add_spec(data, name, spec)


def add_layers(network: argparse._ActionsContainer, names: Iterable[str]) -> None:
    network.add_argument(
        "--hidden",
        type=reading(parse_sizes),
        metavar="16,16",
        help="The sizes of the hidden layers, or none.",
    )
    for name in names:
        add_spec(network, name, specs(Layer)[name])


def _add_network(parser: Parser) -> None:
    network = parser.add_argument_group(
        "network", "Layers and nodes count from 1; the input is layer 0."
    )
    add_layers(network, (*FOR_HIDDEN, *FOR_ALL_LAYERS))
    network.add_argument(
        "--output-activation",
        type=reading(specs(Layer)["activation"].parse),
        metavar="NAME",
        help="By default it follows the task.",
    )
    add_repeated(network, "--skip", "FROM:TO", "A skip connection.", type=_numbers(2))
    add_repeated(network, "--freeze", "LAYER", "A layer that training leaves alone.", type=int)
    add_repeated(network, "--no-bias", "LAYER", "A layer without bias.", type=int)
    add_repeated(
        network,
        "--cut",
        "LAYER:I:J",
        "Hold the weight from node I to a layer's node J at zero.",
        type=_numbers(3),
    )
    network.add_argument(
        "--new-weights",
        action="store_true",
        help="Start from fresh weights, in place of those of an imported or saved model.",
    )


def add_training(parser: Parser, settings: Mapping[str, Spec]) -> None:
    training = parser.add_argument_group("training")
    add_spec(training, "optimizer", OPTIMIZER)
    for name, spec in {**OPTIMIZER_SETTINGS, **settings}.items():
        add_spec(training, name, replace(spec, least=0) if name == "epochs" else spec)


def add_physics(parser: Parser, more_on_terms: str, on_ranges: str) -> None:
    physics = parser.add_argument_group("physics", "d(x,t,2) is the second derivative of x by t.")
    add_repeated(
        physics,
        "--physics",
        "TERM",
        f'What you know: "d(x,t,2) = -4*x", "x = 1 at t=0" or "x >= 0".{more_on_terms}',
    )
    add_repeated(physics, "--range", "t=0:8", on_ranges)
    add_repeated(
        physics,
        "--constant",
        "k[=0.5]",
        "A name in the terms whose value is to be found, with a start if you have one.",
    )
    physics.add_argument(
        "--physics-weight",
        type=reading(_weights),
        metavar="X[,X…]",
        help="For all terms, or for each. 1 by default, which suits any units.",
    )
