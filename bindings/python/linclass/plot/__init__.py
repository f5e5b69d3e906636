"""Pictures of searches, models and their answers. Each takes an optional Axes, and returns it."""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    message = "pictures need matplotlib: pip install 'linclass[plot]'"
    raise ModuleNotFoundError(message, name=error.name) from error

from ._answers import confusion, reliability, residuals, roc
from ._columns import prototypes, relevances, weights
from ._plane import decision_regions, projection
from ._surface import search_surface

__all__ = [
    "confusion",
    "decision_regions",
    "projection",
    "prototypes",
    "relevances",
    "reliability",
    "residuals",
    "roc",
    "search_surface",
    "weights",
]
