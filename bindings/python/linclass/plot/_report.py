"""One page on a model and a table. Its pictures are SVG, whose text the browser sets."""

import warnings
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from html import escape
from importlib.resources import files
from io import BytesIO
from string import Template
from typing import Any, NamedTuple

import numpy as np
from matplotlib import style as styles
from matplotlib.figure import Figure
from sklearn.base import is_outlier_detector

from .._library import Field, Output, lib, names
from .._metrics import Metrics
from .._params import read_options
from .._table import Table
from .._text import printable
from ._answers import confusion, reliability, residuals, roc
from ._columns import prototypes, relevances, weights
from ._plane import decision_regions, projection
from ._style import MOST_IN_LEGEND, largest
from ._subject import Examples

_INCHES = 4.4, 4.0  # at which the text can still be read on a phone
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "linclass",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],  # of like widths
    "font.size": 10.5,
    "xtick.labelsize": "small",
    "ytick.labelsize": "small",
    "axes.edgecolor": "#8a919b",
    "savefig.dpi": 180,
}
_MOST_OPEN_ROWS = 12
_LONGEST_NAME, _LONGEST_NOTE = 80, 1000
_WIDEST_SLICE = 50  # through more columns than this, a plane says little
_METRIC_NAMES = {"f1": "F1", "mcc": "MCC", "auc": "AUC", "rmse": "RMSE", "mae": "MAE", "r2": "R²"}


class Picture(NamedTuple):
    title: str
    caption: str
    draw: Callable[..., Any]


def _text(value: object, longest: int = _LONGEST_NAME) -> str:
    """Isolated, so that a name in a right-to-left script moves nothing round it."""
    shown = printable(value)
    return f"<bdi>{escape(shown if len(shown) <= longest else shown[:longest] + '…')}</bdi>"


def _rate(value: float) -> str:
    return "\N{EN DASH}" if np.isnan(value) else f"{value:.3f}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:#.4g}"


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{_text(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "\n".join(line("td", row) for row in rows)
    return f"<table>{line('th', head)}\n{body}</table>"


def _folded(summary: str, content: str, is_open: bool) -> str:
    return f"<details{' open' * is_open}><summary>{summary}</summary>{content}</details>"


def _figure(picture: Picture) -> str:
    figure, image = Figure(_INCHES, layout="constrained"), BytesIO()
    try:
        picture.draw(ax=figure.subplots())
    except ValueError as error:
        return f'<p class="aside">{picture.title}: {_text(error)}.</p>'
    figure.savefig(
        image, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    source = f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"
    return (
        f'<figure><h3>{picture.title}</h3><img alt="{picture.title}" src="{source}">'
        f"<figcaption>{picture.caption}</figcaption></figure>"
    )


def _gallery(pictures: Iterable[Picture]) -> str:
    """A picture that these rows do not allow leaves its reason under the others."""
    with styles.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        parts = sorted(map(_figure, pictures), key=lambda part: part.startswith("<p"))
    return f'<div class="gallery">{"".join(parts)}</div>' if parts else ""


def _answer_pictures(examples: Examples) -> Iterator[Picture]:
    def of(draw: Callable[..., Any]) -> Callable[..., Any]:
        return partial(draw, examples.estimator, examples.rows)

    if not len(examples.classes):
        yield Picture("Residuals", "A good fit leaves an even band round zero.", of(residuals))
        return
    yield Picture("Confusion", "What the rows of each class were taken for.", of(confusion))
    if examples.model.width(Output.SCORES):
        yield Picture("ROC", "A class against the rest, at every threshold.", of(roc))
    if examples.model.width(Output.PROBABILITIES):
        caption = "Honest probabilities lie on the diagonal. The points have equal shares of rows."
        yield Picture("Reliability", caption, of(reliability))


def _suits_a_plane(examples: Examples) -> bool:
    few = 2 <= examples.width <= _WIDEST_SLICE and 2 <= len(examples.classes) <= MOST_IN_LEGEND
    return few and examples.model.width(Output.SCORES) > 0


def _model_pictures(examples: Examples) -> Iterator[Picture]:
    model, estimator, rows = examples.model, examples.estimator, examples.rows
    for name, draw, caption in (
        ("weights", weights, "The largest come first. Blue raises a score, and red lowers it."),
        ("prototypes", prototypes, "One stripe for each, in the columns where they differ most."),
        ("relevances", relevances, "Each column's share of the learned distance."),
    ):
        if model.has(name):
            yield Picture(name.capitalize(), caption, partial(draw, estimator))
    if model.width(Output.PROJECTION) > 1:
        caption = "The rows along the two leading directions of the learned distance."
        yield Picture("Projection", caption, partial(projection, estimator, rows))
    if _suits_a_plane(examples):
        caption = "The tint is the predicted class, and a dot's colour its actual one."
        if examples.width > 2:
            caption += " Other columns are held at their means, so a right row may look wrong."
        yield Picture("Decision regions", caption, partial(decision_regions, estimator, rows))


def _scores(metrics: Metrics) -> str:
    def title(name: str) -> str:
        return " ".join(_METRIC_NAMES.get(word, word) for word in name.split("_"))

    tiles = (
        f"<div><dt>{title(name)}</dt><dd>{_number(value)}</dd></div>"
        for name, value in metrics.overall.items()
    )
    return f"<dl>{''.join(tiles)}</dl>"


def _classes(metrics: Metrics) -> str:
    if not (classes := metrics.classes):
        return ""
    rates = [map(_rate, metrics.by_class(name)) for name in ("precision", "recall", "f1")]
    support = (f"{weight:,.10g}" for weight in metrics.by_class("support"))
    rows = zip(classes, *rates, support, strict=True)
    table = _table(["class", "precision", "recall", "F1", "support"], rows)
    return _folded(f"{len(classes):,} classes", table, len(classes) <= _MOST_OPEN_ROWS)


def _predictions(examples: Examples) -> str:
    """All that can be said of rows without labels."""
    predicted = examples.output(examples.rows, Output.PREDICTION)
    note = '<p class="aside">The rows have no labels for this model, so nothing is measured.</p>'
    if not len(examples.classes):
        return note
    counts = np.bincount(predicted.ravel().astype(int), minlength=len(examples.classes))
    rows = ((examples.classes[k], f"{counts[k]:,}") for k in largest(counts, len(counts)))
    table = _table(["class", "rows"], rows)
    return note + _folded("Predictions", table, len(counts) <= _MOST_OPEN_ROWS)


def _has_answers(examples: Examples) -> bool:
    """A one-class model is often trained on a file whose labels are about something else."""
    if is_outlier_detector(examples.estimator):
        return bool(examples.labelled.any() and (examples.codes[examples.labelled] >= 0).all())
    return bool(examples.labelled.any() or not np.isnan(examples.targets).all())


def _results(examples: Examples) -> str:
    if not _has_answers(examples):
        return _predictions(examples)
    parts = [_scores(examples.metrics), _gallery(_answer_pictures(examples))]
    if "weights" in names(lib.lc_model_table_role, examples.model):
        parts.append('<p class="aside">Curves and points take no account of row weights.</p>')
    estimator = examples.estimator
    if hasattr(estimator, "probability") and not hasattr(estimator, "predict_proba"):
        advice = "For a reliability plot, train the model with <code>probability=true</code>."
        parts.append(f'<p class="aside">{advice}</p>')
    return "".join([*parts, _classes(examples.metrics)])


def _settings(examples: Examples) -> str:
    model = examples.model
    defaults = read_options(lib.lc_model_params(model), Field.DEFAULT)
    changed = {name: value for name, value in model.options.items() if value != defaults[name]}
    facts: dict[str, object] = {"kind": lib.lc_model_kind(model).decode()}
    facts["columns"] = f"{examples.width:,}"
    for array, title in (("support", "support vectors"), ("prototype_classes", "prototypes")):
        if model.has(array):
            facts[title] = f"{model.array(array).size:,}"
    facts["stop reason"] = examples.estimator.stop_reason_
    for name, value in changed.items():
        facts[name] = str(value).lower() if isinstance(value, bool) else value
    tiles = (f"<div><dt>{name}</dt><dd>{_text(value)}</dd></div>" for name, value in facts.items())
    return f'<dl class="facts">{"".join(tiles)}</dl>'


def _notes(table: Table) -> str:
    if not table.notes:
        return ""
    items = "".join(f"<li>{_text(note, _LONGEST_NOTE)}</li>" for note in table.notes)
    return f"<h2>How the data was read</h2><ul>{items}</ul>"


def render(estimator: Any, table: Table, model_name: str, data_name: str) -> str:
    examples = Examples(estimator, table, None)
    page = Template(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    return page.substitute(
        title=escape(printable(f"{model_name} on {data_name}")),
        model=_text(model_name),
        data=_text(data_name),
        rows=f"{table.shape[0]:,}",
        results=_results(examples),
        settings=_settings(examples),
        pictures=_gallery(_model_pictures(examples)),
        notes=_notes(table),
        version=lib.lc_version().decode(),
    )
