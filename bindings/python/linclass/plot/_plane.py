"""Rows as points in a plane."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.feature_selection import f_classif

from .._dataset import Array, Matrix
from .._library import Output
from .._table import Table
from . import _style as style
from ._style import Axes
from ._subject import Examples, Subject

_STEPS = 160  # along each side of the grid
_BATCH_VALUES = 1 << 22
_MOST_RINGS = 200
_FEWEST_LEVELS = 10  # of a column that spreads the points out
_MOST_WRITTEN = 40


def _dense(rows: Matrix) -> Array:
    return np.asarray(rows.toarray() if sparse.issparse(rows) else rows, float)


def _draw_points(
    ax: Axes, subject: Subject, points: Array, codes: Array, marks: dict[str, Any]
) -> None:
    """Few classes get a legend, and more have their names written on them."""
    palette = style.colours(len(subject.classes))
    size = 18 if len(points) < 500 else 10
    colours = np.where(codes[:, None] < 0, (0.5, 0.5, 0.5, 1), palette[codes])
    ax.scatter(*points.T, size, colours, edgecolors="white", linewidths=0.3, rasterized=size < 18)
    present = np.unique(codes[codes >= 0])
    listed = range(len(palette)) if len(palette) <= style.MOST_IN_LEGEND else range(0)
    for k in () if listed or len(present) > _MOST_WRITTEN else present:
        box = {"facecolor": "white", "edgecolor": palette[k], "boxstyle": "round,pad=0.15"}
        name = style.literal(subject.classes[k], 10)
        middle = np.median(points[codes == k], axis=0)
        ax.text(*middle, name, ha="center", va="center", fontsize="x-small", bbox=box, zorder=5)
    handles = [Line2D([], [], marker="o", linestyle="", color=palette[k]) for k in listed]
    labels = [style.literal(subject.classes[k]) for k in listed]
    if handles or marks:
        style.legend(ax, [*handles, *marks.values()], [*labels, *marks])


def _draw_prototypes(ax: Axes, subject: Subject, points: Array) -> dict[str, Any]:
    owners = subject.array("prototype_classes")[0].astype(int)
    size, colours = 55 if len(points) < 50 else 18, style.colours(len(subject.classes))[owners]
    ax.scatter(*points.T, size, colours, marker="D", edgecolors="black", linewidths=0.7, zorder=3)
    return {"prototypes": Line2D([], [], marker="D", linestyle="", color="black", fillstyle="none")}


def _draw_held_rows(ax: Axes, subject: Subject, columns: list[int]) -> dict[str, Any]:
    """The rows that the model holds, and their entry for the legend."""
    if subject.model.has("prototypes"):
        return _draw_prototypes(ax, subject, subject.array("prototypes")[:, columns])
    if not subject.model.has("support_vectors"):
        return {}
    vectors = subject.model.sparse_array("support_vectors")
    shown = _dense(vectors[style.sample(vectors.shape[0], _MOST_RINGS)][:, columns])
    rings = ax.scatter(*shown.T, 40, facecolors="none", edgecolors="#333", linewidths=0.5, zorder=3)
    return {style.some(len(shown), vectors.shape[0], "support vectors"): rings}


def _encoded(examples: Examples) -> Matrix:
    if not len(examples.classes) or not examples.model.width(Output.SCORES):
        raise ValueError("only a classifier of single rows has decision regions")
    if examples.model.options.get("kernel") == "precomputed":
        raise ValueError("a precomputed kernel has no decision regions")
    rows = examples.rows.to_csr() if isinstance(examples.rows, Table) else examples.rows
    if rows.shape[1] != examples.width or examples.width < 2:
        raise ValueError("decision regions need all of the model's columns, and at least two")
    return rows


def _telling_columns(rows: Matrix, codes: Array) -> list[int]:
    """The two that best part the classes, by preference among those with many values."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # about constant columns
        scores = np.nan_to_num(f_classif(rows, codes)[0], nan=-1)
    likely = style.largest(scores, 200)
    levels = np.array([len(np.unique(column)) for column in _dense(rows[:, likely]).T])
    return sorted(likely[style.largest(np.minimum(levels, _FEWEST_LEVELS), 2)].tolist())


def _column_numbers(subject: Subject, columns: Sequence[int | str]) -> list[int]:
    every = range(subject.width)
    places: dict[int | str, int] = {subject.column_name(j): j for j in every} | {
        j: j for j in every
    }
    if len(columns) != 2 or not set(columns) <= places.keys():
        raise ValueError(f"columns must be two of the model's, by name or from 0, not {columns!r}")
    return [places[column] for column in columns]


def _span(values: Array) -> Array:
    """Evenly spaced over the values, but for the far outliers of a large sample."""
    tail = 0.005 if len(values) > 500 else 0
    low, high = np.quantile(values, [tail, 1 - tail])
    margin = 0.06 * (high - low) or 1
    return np.linspace(low - margin, high + margin, _STEPS)


def _classify_grid(subject: Subject, centre: Array, columns: list[int], grid: Array) -> Array:
    classes = []
    for part in np.array_split(grid, min(len(grid), 1 + len(grid) * len(centre) // _BATCH_VALUES)):
        rows = np.tile(centre, (len(part), 1))
        rows[:, columns] = part
        classes.append(subject.output(rows, Output.PREDICTION))
    return np.concatenate(classes).astype(int).reshape(_STEPS, _STEPS)


def decision_regions(
    model: Any,
    X: Matrix,
    y: ArrayLike | None = None,
    columns: Sequence[int | str] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """The class that each point of a plane gets, with the rows, and support vectors or prototypes.

    The plane is of two `columns`, by default the most telling. Any others are held at their means.
    """
    examples = Examples(model, X, y)
    shown = style.sample(examples.rows.shape[0])
    rows, codes = _encoded(examples)[shown], examples.codes[shown]
    pair = _telling_columns(rows, codes) if columns is None else _column_numbers(examples, columns)
    points = _dense(rows[:, pair])
    across, up = map(_span, points.T)
    grid = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    regions = _classify_grid(examples, np.asarray(rows.mean(axis=0), float).ravel(), pair, grid)

    ax, extent = style.axes(ax), (across[0], across[-1], up[0], up[-1])
    tints = 0.8 + 0.2 * style.colours(len(examples.classes))
    ax.imshow(
        tints[regions], extent=extent, origin="lower", aspect="auto", interpolation="bilinear"
    )
    _draw_points(ax, examples, points, codes, _draw_held_rows(ax, examples, pair))
    names = [style.literal(examples.column_name(j), 36) for j in pair]
    ax.set(xlim=extent[:2], ylim=extent[2:], xlabel=names[0], ylabel=names[1])
    ax.locator_params(nbins=6)
    return ax


def projection(
    model: Any, X: Matrix, y: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """The rows and prototypes along the two leading directions of gmlvq's metric."""
    examples = Examples(model, X, y)
    if examples.model.width(Output.PROJECTION) < 2:
        raise ValueError("a projection needs LVQ with rule='gmlvq' and a rank of at least 2")
    shown = style.sample(examples.rows.shape[0])
    points = examples.output(examples.rows, Output.PROJECTION)[shown, :2]
    centres = examples.output(examples.array("prototypes"), Output.PROJECTION)[:, :2]
    ax = style.axes(ax)
    _draw_points(
        ax, examples, points, examples.codes[shown], _draw_prototypes(ax, examples, centres)
    )
    ax.set(xlabel="first direction", ylabel="second direction")
    return ax
