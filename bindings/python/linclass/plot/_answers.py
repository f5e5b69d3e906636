"""A model's answers against the true ones. The curves are scikit-learn's."""

from typing import Any

import numpy as np
from matplotlib.colors import PowerNorm
from numpy.typing import ArrayLike
from sklearn.calibration import calibration_curve
from sklearn.metrics import auc, roc_curve

from .._dataset import Matrix
from .._library import Output
from . import _style as style
from ._style import BLUE, GREY, Axes
from ._subject import Examples

_MOST_CURVES = 6
_ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS = 40, 3, 10


def _unit_square(ax: Axes | None, across: str, up: str) -> Axes:
    ax = style.axes(ax)
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--")
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=across, ylabel=up)
    return ax


def _count(weight: float) -> str:
    if weight >= 10_000:
        return f"{weight / 1e6:.1f}M" if weight >= 1e6 else f"{weight / 1e3:.0f}k"
    return f"{weight:.4g}" if weight else ""


def confusion(model: Any, X: Matrix, y: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """What the rows of each class were taken for. Of many classes, those with most mistakes."""
    metrics = Examples(model, X, y).metrics
    if not metrics.classes:
        raise ValueError("a regression has no confusion matrix")
    support = metrics.by_class("support")
    missed = np.nan_to_num(support * (1 - metrics.by_class("recall")))
    kept = np.sort(style.largest(missed))
    counts = metrics.confusion(kept.tolist())
    if np.isnan(counts).any():
        raise ValueError("there are too many classes for a confusion matrix")
    shares = counts / np.where(support > 0, support, 1)[kept, None]

    ax, numbered = style.axes(ax), style.has_room_for_numbers(counts)
    # The root lets a rare mistake show beside the diagonal.
    scale = PowerNorm(0.5, vmin=0, vmax=1)
    mesh = style.shade(ax, shares, None if numbered else "share of the actual class", norm=scale)
    if numbered:
        style.write_numbers(ax, mesh, counts, _count)
    names = np.array(metrics.classes, object)[kept]
    style.name_rows(ax, range(len(kept)), names)
    style.name_columns(ax, range(len(kept)), names)
    part = f"; the {len(kept)} most missed of {len(support):,}" if len(kept) < len(support) else ""
    ax.set(xlabel="predicted", ylabel=f"actual{part}")
    return ax


def roc(model: Any, X: Matrix, y: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """The ROC curve of each class against the rest. Of many classes, those of lowest F1."""
    examples = Examples(model, X, y)
    many = len(examples.classes) > 2
    calibrated = many and examples.model.width(Output.PROBABILITIES)
    codes, scores = examples.answers(Output.PROBABILITIES if calibrated else Output.SCORES)
    counts = np.bincount(codes[codes >= 0], minlength=len(examples.classes))
    able = np.flatnonzero((counts > 0) & (counts < len(codes)))
    able = able if many else able[able == 1]
    if not len(able):
        raise ValueError("a ROC curve needs rows both of a class and of another")
    kept = able
    if len(able) > _MOST_CURVES:
        kept = able[style.largest(-examples.metrics.by_class("f1")[able], _MOST_CURVES)]

    part = f"; the {len(kept)} hardest of {len(able):,} classes" if len(kept) < len(able) else ""
    ax = _unit_square(ax, f"false positive rate{part}", "true positive rate")
    lines, labels = [], []
    for k, colour in zip(kept, style.colours(len(kept)), strict=True):
        finite = np.clip(scores[:, k if many else 0], -1e300, 1e300)
        false, true, _ = roc_curve(codes == k, finite)
        lines += ax.plot(false, true, color=colour, linewidth=1.5)
        labels.append(f"{style.literal(examples.classes[k])} (AUC {auc(false, true):.3f})")
    ax.legend(lines, labels, loc="lower right", fontsize="small", edgecolor="none")
    return ax


def reliability(
    model: Any, X: Matrix, y: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """How often a probability comes true: that of the later of two, or of the likeliest."""
    examples = Examples(model, X, y)
    codes, probabilities = examples.answers(Output.PROBABILITIES)
    if len(examples.classes) == 2:
        name = style.literal(examples.classes[1], 16)
        hits, claims = codes == 1, probabilities[:, 1]
        ax = _unit_square(ax, f"predicted probability of {name}", f"share that are {name}")
    else:
        hits, claims = codes == probabilities.argmax(axis=1), probabilities.max(axis=1)
        ax = _unit_square(ax, "probability of the predicted class", "share that are right")
    bins = int(np.clip(len(hits) // _ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS))
    found, claimed = calibration_curve(
        hits, claims, pos_label=True, n_bins=bins, strategy="quantile"
    )
    ax.plot(claimed, found, color=BLUE, marker="o", markersize=4, linewidth=1.5)
    return ax


def residuals(model: Any, X: Matrix, y: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """A regression's errors against its predictions, in a colour for each target."""
    examples = Examples(model, X, y)
    if len(examples.classes):
        raise ValueError("only a regression has residuals")
    predicted, actual = examples.output(examples.rows, Output.PREDICTION), examples.targets
    if actual.shape != predicted.shape:
        raise ValueError(
            f"the model has {predicted.shape[1]} targets, and the rows {actual.shape[1]}"
        )
    shown = style.sample(actual.size)
    colours = style.colours(actual.shape[1])[shown % actual.shape[1]]
    points = predicted.flat[shown], (actual - predicted).flat[shown]
    ax = style.axes(ax)
    ax.axhline(0, color=GREY, linewidth=0.8, linestyle="--")
    ax.scatter(*points, 10, colours, alpha=0.5, linewidths=0, rasterized=True)
    ax.set(xlabel="predicted", ylabel="actual less predicted")
    ax.locator_params(nbins=5)
    return ax
