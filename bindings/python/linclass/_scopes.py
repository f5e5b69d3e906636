"""Settings for the fits inside a `with` block. They concern the process, not the model."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from ._dataset import Array
from ._library import FilePath, c_path


class Workers(NamedTuple):
    rank: int
    size: int
    sum_in_place: Callable[[Array], object]


WORKERS = ContextVar[Workers | None]("workers", default=None)
CHECKPOINT = ContextVar[tuple[bytes, float] | None]("checkpoint", default=None)


@contextmanager
def _set_temporarily[T](variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def workers(
    rank: int, size: int, sum_in_place: Callable[[Array], object]
) -> AbstractContextManager[None]:
    """Makes each fit one of `size` that fit one model to all their rows.

    `sum_in_place` replaces an array of float64 by its sum over the workers, as Allreduce does.
    """
    return _set_temporarily(WORKERS, Workers(rank, size, sum_in_place))


def checkpoint(path: FilePath, seconds: float = 60) -> AbstractContextManager[None]:
    """Makes a fit save itself at `path` as it goes, and go on from that file if it is there."""
    return _set_temporarily(CHECKPOINT, (c_path(path), seconds))
