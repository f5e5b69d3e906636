"""The scores of a search."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle

from .._dataset import Array
from . import _style as style
from ._style import Axes

_ABSENT = "(not set)"


def _spell(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _levels(cells: list[dict[str, Any]], name: str | None) -> tuple[list[str], list[int]]:
    """A parameter's values, with numbers rising, and each cell's place among them."""
    values = [cell.get(name, _ABSENT) if name else "" for cell in cells]
    ordered = sorted(values, key=lambda value: float(value) if isinstance(value, Real) else np.inf)
    distinct = {str(value): _spell(value) for value in ordered}
    places = {text: place for place, text in enumerate(distinct)}
    return list(distinct.values()), [places[str(value)] for value in values]


def _ticks(names: list[str]) -> tuple[range, list[str]]:
    step = -(-len(names) // style.MOST_NAMES)
    return range(0, len(names), step), names[::step]


def _draw_table(ax: Axes, scores: Array, best: tuple[int, int], label: str) -> None:
    """The worst quarter shares one shade, which leaves the others for the cells that matter."""
    mesh = style.shade(ax, scores, label, vmin=np.nanquantile(scores, 0.25))
    if style.has_room_for_numbers(scores):
        style.write_numbers(ax, mesh, scores, lambda score: f"{score:#.3g}".replace("nan", ""))
    corner = best[0] - 0.5, best[1] - 0.5
    ax.add_patch(Rectangle(corner, 1, 1, fill=False, color=style.RED, linewidth=2, clip_on=False))
    ax.invert_yaxis()


def search_surface(
    search: Any, parameters: Sequence[str] | None = None, *, ax: Axes | None = None
) -> Axes:
    """The mean score over one or two parameters, at the best of any others. The winner is boxed.

    By default they are the two with most values. It takes a fitted SearchCV or GridSearchCV.
    """
    cells, means = (search.cv_results_[key] for key in ("params", "mean_test_score"))
    counts = {name: len(_levels(cells, name)[0]) for name in {n: 0 for c in cells for n in c}}
    if parameters is None:
        varied = [name for name in counts if counts[name] > 1] or list(counts)
        parameters = sorted(varied, key=lambda name: -counts[name])[:2]
    if not 1 <= len(parameters) <= 2 or not set(parameters) <= counts.keys():
        raise ValueError(f"parameters must be one or two of those searched: {list(counts)}")
    ax = style.axes(ax)
    label = f"mean {search.scoring if isinstance(search.scoring, str) else 'score'}"
    across, down = (*parameters, None)[:2]
    (columns, xs), (rows, ys) = _levels(cells, across), _levels(cells, down)
    scores = np.full((len(rows), len(columns)), np.nan)
    np.fmax.at(scores, (ys, xs), means)
    best = xs[search.best_index_], ys[search.best_index_]
    if down:
        _draw_table(ax, scores, best, label)
        style.name_rows(ax, *_ticks(rows))
    else:
        ax.plot(scores[0], color=style.BLUE, marker="o", markersize=4)
        ax.plot(best[0], means[search.best_index_], "s", color=style.RED, ms=12, fillstyle="none")
    style.name_columns(ax, *_ticks(columns))
    ax.set(xlabel=style.literal(across), ylabel=style.literal(down) if down else label)
    return ax
