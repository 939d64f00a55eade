"""The same formulas as LaTeX, for amsmath. Users' names stay text."""

import re
import unicodedata

from layerscope_app.controls.formula import Atom, Fraction, Item, Lines

_SIGNS = {
    **{"−": "-", "·": r"\cdot ", "≈": r"\approx ", "×": r"\times ", "→": r"\to ", "←": r"\gets "},
    **{"Σ": r"\sum ", "∂": r"\partial ", "⊙": r"\odot ", "′": "'", "√": r"\surd ", "∞": r"\infty "},
    **{"⋯": r"\cdots ", "⋮": r"\vdots ", "…": r"\dots ", "½": r"\tfrac12 ", "¼": r"\tfrac14 "},
    **{"δ": r"\delta ", "η": r"\eta ", "λ": r"\lambda ", "β": r"\beta ", "ε": r"\varepsilon "},
    **{"μ": r"\mu ", "ρ": r"\rho ", "σ": r"\sigma ", "Δ": r"\Delta ", "ᵀ": r"\top ", " ": r"\ "},
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{"\\": r"\backslash ", "^": r"\hat{}", "~": r"\sim "},
}


def _text(text: str) -> str:
    def convert(match: re.Match[str]) -> str:
        piece = match[0]
        if len(piece) > 1:
            return (
                rf"\text{{{piece}}}" if piece[0].isalpha() else rf"\times 10^{{{_text(piece[1:])}}}"
            )
        form = unicodedata.decomposition(piece)
        if piece not in _SIGNS and form.startswith(("<sub>", "<super>")):
            sign = "^" if form.startswith("<super>") else "_"
            return "{}" + sign + f"{{{unicodedata.normalize('NFKC', piece)}}}"
        return _SIGNS.get(piece, piece)

    spaced = re.sub(r" *([=≈+→←]) *", r"\1", text)
    spaced = re.sub(r"(?<=\d)e(−?\d+)", "\0\\1", spaced)
    return re.sub(r"[A-Za-z][A-Za-z ]*[A-Za-z]|\0−?\d+|.", convert, spaced)


def _item(item: Item) -> str:
    if isinstance(item, Atom):
        indices = [
            f"{sign}{{{_text(index)}}}"
            for sign, index in (("^", item.over), ("_", item.under))
            if index
        ]
        return _text(item.text) + "".join(indices)
    if isinstance(item, Fraction):
        return r"\frac" + "".join(
            f"{{{''.join(map(_item, half))}}}" for half in (item.top, item.bottom)
        )
    rows = r" \\ ".join(" & ".join(map(_item, row)) for row in item.cells)
    return rf"\begin{{bmatrix}}{rows}\end{{bmatrix}}"


def as_latex(lines: Lines) -> str:
    body = " \\\\\n".join(
        "& " + "".join(_item(item) for group in line for item in group) for line in lines if line
    )
    return f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"
