"""Results that print well, at a prompt and in a notebook."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from layerscope.spelling import printable

_MOST_ROWS = 30
_CELL = '<{0} style="text-align: {1}">{2}</{0}>'


class Grid(NamedTuple):
    """A table of texts. The first `left` columns hold words, and the rest numbers."""

    heads: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1


class Displayed:
    """A dataclass that derives from this needs `repr=False`."""

    def display(self) -> list[str | Grid]:
        """Its paragraphs and tables."""
        raise NotImplementedError

    def __repr__(self) -> str:
        parts = self.display()
        return "\n".join(
            printable(p) if isinstance(p, str) else _as_text(p) for p in parts
        ).rstrip()

    def _repr_html_(self) -> str:
        parts = (
            f"<p>{escape(p)}</p>" if isinstance(p, str) else _as_html(p) for p in self.display()
        )
        # These classes keep a notebook from reading a name with dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _lines(grid: Grid) -> list[Sequence[str]]:
    lines = [grid.heads, *grid.rows[:_MOST_ROWS]]
    if (more := len(grid.rows) - _MOST_ROWS) > 0:
        lines.append([f"and {more:,} more", *[""] * (len(grid.heads) - 1)])
    return lines


def _as_text(grid: Grid) -> str:
    lines = [[printable(cell).replace("\n", " ") for cell in line] for line in _lines(grid)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    text = ""
    for line in lines:
        cells = (
            cell.ljust(widths[place]) if place < grid.left else cell.rjust(widths[place])
            for place, cell in enumerate(line)
        )
        text += f"  {'  '.join(cells).rstrip()}\n"
    return text


def _as_html(grid: Grid) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        sides = ["left" if place < grid.left else "right" for place in range(len(cells))]
        pairs = zip(sides, map(escape, cells), strict=True)
        return f"<tr>{''.join(_CELL.format(tag, side, text) for side, text in pairs)}</tr>"

    heads, *rows = _lines(grid)
    body = "".join(row("td", cells) for cells in rows)
    return f"<table><thead>{row('th', heads)}</thead><tbody>{body}</tbody></table>"
