"""What the pictures share: text, colours, legends, bars and shaded tables."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import CenteredNorm

from .._dataset import Array
from .._text import printable

type Axes = Any

BLUE, RED, GREY = "#2b6cb0", "#c8443c", "#8a919b"
MOST_NAMES = 20  # along one axis
MOST_POINTS = 2000
MOST_IN_LEGEND = 10
_MOST_NUMBERS = 10  # across a shaded table
_LEGEND_WIDTH, _AXIS_WIDTH = 50, 30  # in small letters


def _width(character: str) -> float:
    """Roughly, in small letters."""
    if character in "MWm@%" or unicodedata.east_asian_width(character) in "WF":
        return 1.8
    return 1.25 if character.isupper() else 1


def _widest(labels: Iterable[str]) -> float:
    return max(sum(map(_width, label)) for label in labels)


def _start(text: str, width: int) -> str:
    return text[: sum(used <= width for used in accumulate(map(_width, text[:width])))]


def literal(text: object, width: int = 24) -> str:
    """Text that matplotlib draws as it is. A long one keeps both ends, which tell names apart."""
    shown = printable(text)
    if _start(shown, width) != shown:
        shown = f"{_start(shown, width // 2)}…{_start(shown[::-1], (width - 1) // 2)[::-1]}"
    return shown.replace("$", r"\$")


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # which picks a backend, and so only if it must

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def colours(count: int) -> Array:
    """Strong ones first. They come round again after twenty."""
    pairs = colormaps["tab20"](np.arange(20))
    return np.resize(np.vstack([pairs[::2], pairs[1::2]]), (count, 4))


def largest(sizes: Array, count: int = MOST_NAMES) -> Array:
    return np.argsort(-sizes, kind="stable")[:count]


def sample(rows: int, count: int = MOST_POINTS) -> Array:
    """In random order, so that no class is drawn over the others."""
    return np.random.default_rng(0).choice(rows, min(rows, count), replace=False)


def some(shown: int, total: int, things: str) -> str:
    return f"{shown:,} of {total:,} {things}" if shown < total else things


def legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    """Above the axes, where it hides nothing."""
    across = max(1, int(_LEGEND_WIDTH / (_widest(labels) + 5)))
    spacing = {"handlelength": 1.2, "handletextpad": 0.4, "columnspacing": 1, "borderpad": 0}
    place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": across}
    ax.legend(handles, labels, frameon=False, fontsize="small", **place, **spacing)


def name_rows(ax: Axes, places: Iterable[float], names: Iterable[object]) -> None:
    ax.set_yticks(list(places), [literal(name) for name in names], fontsize="small")
    ax.tick_params(axis="y", length=0)


def name_columns(ax: Axes, places: Iterable[float], names: Iterable[object]) -> None:
    labels = [literal(name, 20) for name in names]
    widest = _widest(labels)
    turned = widest > 1.8 and len(labels) * (widest + 1) > _AXIS_WIDTH
    turn = {"rotation": 90, "rotation_mode": "anchor", "ha": "right", "va": "center"}
    ax.set_xticks(list(places), labels, fontsize="small", **turn if turned else {})
    ax.tick_params(axis="x", length=0)


def bars(ax: Axes, values: Array, names: Iterable[object]) -> None:
    ax.barh(range(len(values)), values, color=np.where(values < 0, RED, BLUE), height=0.7)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_ylim(len(values) - 0.4, -0.6)
    ax.spines["left"].set_visible(False)
    ax.locator_params(axis="x", nbins=5)
    name_rows(ax, range(len(values)), names)


def shade(ax: Axes, values: Array, label: str | None, signed: bool = False, **style: Any) -> Any:
    """A table of colours, with a key if it has a label."""
    style |= {"cmap": "RdBu", "norm": CenteredNorm()} if signed else {"cmap": "Blues"}
    edges = (np.arange(size + 1) - 0.5 for size in values.shape[::-1])
    mesh = ax.pcolormesh(*edges, values, rasterized=values.size > MOST_NAMES**2, **style)
    ax.set_ylim(len(values) - 0.5, -0.5)
    ax.spines[:].set_visible(False)
    if label:
        key = ax.figure.colorbar(mesh, ax=ax, label=label, aspect=30, pad=0.03)
        key.outline.set_visible(False)
        key.ax.tick_params(labelsize="small")
    return mesh


def has_room_for_numbers(values: Array) -> bool:
    return bool(max(values.shape) <= _MOST_NUMBERS)


def write_numbers(ax: Axes, mesh: Any, values: Array, spell: Callable[[float], str]) -> None:
    dark = np.ma.filled(mesh.norm(mesh.get_array()), 0).reshape(values.shape) > 0.6
    size = "medium" if values.shape[1] <= 3 else "small" if values.shape[1] <= 6 else "x-small"
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if dark[row, column] else "black"
        ax.text(column, row, spell(value), ha="center", va="center", color=colour, fontsize=size)
