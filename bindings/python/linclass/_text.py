"""What is said to the user."""

import inspect
import unicodedata
import warnings
from itertools import takewhile
from math import isnan, nan
from traceback import walk_stack

_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in Indic scripts


def _shows(character: str) -> bool:
    category = unicodedata.category(character)
    return character in _JOINERS or not (category[0] == "C" or category in ("Zl", "Zp"))


def printable(text: object) -> str:
    """With escapes for control characters, and for those that reorder or hide what follows."""
    return "".join(each if _shows(each) else ascii(each)[1:-1] for each in str(text))


def format_stop_reason(reason: str, gap: float = nan) -> str:
    """Returns the end of a ConvergenceWarning's message."""
    if reason == "separated":
        return (
            "separated: the classes are linearly separable, so without a penalty the weights "
            "have no finite optimum. Use a penalty with a finite C, such as penalty='l2', C=1"
        )
    return reason if isnan(gap) else f"{reason}, with an estimated gap of {gap:.2g}"


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns at the line that called into this package."""
    packages = (
        frame.f_globals.get("__package__") for frame, _ in walk_stack(inspect.currentframe())
    )
    inside = takewhile(lambda package: str(package).split(".")[0] == __package__, packages)
    warnings.warn(message, category, stacklevel=len(list(inside)) + 1)
