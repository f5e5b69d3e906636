"""What a model makes of each column. Of many columns or classes, the weightiest are shown."""

from itertools import combinations
from typing import Any

import numpy as np

from .._dataset import Array
from . import _style as style
from ._style import MOST_NAMES, Axes
from ._subject import Subject

_MOST_ACROSS = 12  # classes, beside the names of the columns


def _function_names(subject: Subject, count: int) -> tuple[list[str], str]:
    """And what they stand for. A class without weight has no function, and leaves only numbers."""
    names = list(map(str, subject.classes))
    if subject.model.options.get("multiclass") == "ovo":
        names = [f"{later} / {earlier}" for earlier, later in combinations(names, 2)]
        things = "pairs of classes"
    else:
        things = "classes"
    if len(names) == count:
        return names, things
    return list(map(str, range(count))), "functions" if names else "targets"


def _count_columns(ax: Axes, shown: int, subject: Subject) -> None:
    if shown < subject.width:
        ax.set_ylabel(style.some(shown, subject.width, "columns"))


def _draw(
    ax: Axes, subject: Subject, values: Array, label: str, owners: tuple[list[str], str], top: int
) -> None:
    """Bars for one row of values, and a shaded table for several."""
    sizes = np.abs(values)
    kept = np.sort(style.largest(sizes.max(axis=1), _MOST_ACROSS))
    columns = style.largest(sizes[kept].max(axis=0), top)
    names = map(subject.column_name, columns)
    _count_columns(ax, len(columns), subject)
    if len(values) == 1:
        style.bars(ax, values[0, columns], names)
        ax.set_xlabel(label)
        return
    style.shade(ax, values[np.ix_(kept, columns)].T, label, signed=bool(values.min() < 0))
    style.name_rows(ax, range(len(columns)), names)
    style.name_columns(ax, range(len(kept)), (owners[0][k] for k in kept))
    ax.set_xlabel(style.some(len(kept), len(values), owners[1]))


def weights(model: Any, top: int = MOST_NAMES, *, ax: Axes | None = None) -> Axes:
    """A linear model's `top` largest weights. If it scales, those on the scaled columns."""
    subject = Subject(model)
    values, label = subject.array("weights"), "weight"
    if subject.model.has("scale"):
        scale = subject.array("scale")
        values, label = values / np.where(scale == 0, 1, scale), "scaled weight"
    if len(subject.classes) == 2:
        label += f" towards {style.literal(subject.classes[1], 12)}"
    ax = style.axes(ax)
    _draw(ax, subject, values, label, _function_names(subject, len(values)), top)
    return ax


def relevances(model: Any, top: int = MOST_NAMES, *, ax: Axes | None = None) -> Axes:
    """The `top` most relevant columns of grlvq, gmlvq or lgmlvq."""
    subject = Subject(model)
    values, names, things = subject.array("relevances"), subject.classes, "classes"
    if len(values) != len(names) or subject.model.options["locality"] == "prototype":
        names, things = names[subject.array("prototype_classes")[0].astype(int)], "prototypes"
    ax = style.axes(ax)
    _draw(ax, subject, values, "relevance", (list(map(str, names)), things), top)
    return ax


def prototypes(model: Any, top: int = MOST_NAMES, *, ax: Axes | None = None) -> Axes:
    """LVQ's prototypes, class by class, in the `top` columns where they differ most."""
    subject = Subject(model)
    values, owners = subject.array("prototypes"), subject.array("prototype_classes")[0].astype(int)
    if subject.model.has("scale"):
        values *= subject.array("scale")
    values -= values.mean(axis=0)
    spreads = values.var(axis=0)
    if subject.model.has("relevances"):
        spreads *= subject.array("relevances").mean(axis=0)
    columns = style.largest(spreads, top)
    kept = np.flatnonzero(np.isin(owners, np.unique(owners)[:_MOST_ACROSS]))
    classes, starts, counts = np.unique(owners[kept], return_index=True, return_counts=True)

    ax = style.axes(ax)
    style.shade(ax, values[np.ix_(kept, columns)].T, "offset from their mean", signed=True)
    ax.vlines(starts[1:] - 0.5, -0.5, len(columns) - 0.5, color="white", linewidth=1.5)
    style.name_rows(ax, range(len(columns)), map(subject.column_name, columns))
    style.name_columns(ax, starts + (counts - 1) / 2, subject.classes[classes])
    ax.set_xlabel(f"prototypes of {style.some(len(classes), len(subject.classes), 'classes')}")
    _count_columns(ax, len(columns), subject)
    return ax
