"""The library's search: every cell on every fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._callbacks import Kernel, run_fit
from ._dataset import Array, Dataset, address
from ._folds import Fold
from ._library import Field, Handle, call, lib
from ._params import Params, read_options


@dataclass
class Outcome:
    """Of one cell. Its scores are NaN where a fit failed or the metric is not defined."""

    scores: Array
    seconds: float = 0.0
    stop_reason: str = "failed"
    failure: str | None = None


class Trials(Handle):
    @classmethod
    def run(
        cls,
        base: Params,
        cells: Sequence[Params],
        folds: Sequence[Fold],
        options: Mapping[str, Any],
        dataset: Dataset,
        kernel: Kernel | None,
        verbose: bool,
    ) -> Trials:
        """With no cells it takes the usual grid round `base`, and with no folds it draws them."""
        settings = Params((lib.lc_params_new_search,), options)

        def work() -> Trials:
            trials = cls(lib.lc_search_free, lib.lc_search_new, base, settings)
            for cell in cells:
                call(lib.lc_search_add_cell, trials, cell)
            for fold in folds:
                trials._add_fold(*(np.ascontiguousarray(rows, np.int64) for rows in fold))
            call(lib.lc_search_run, trials, dataset, None)
            return trials

        return run_fit(base, work, kernel, verbose)

    def _add_fold(self, training: Array, held_out: Array) -> None:
        lists = address(held_out), len(held_out), address(training), len(training)
        call(lib.lc_search_add_fold, self, *lists)

    def options(self) -> list[dict[str, Any]]:
        cells = range(lib.lc_search_cells(self))
        return [read_options(lib.lc_search_cell_params(self, cell), Field.VALUE) for cell in cells]

    def outcomes(self) -> list[Outcome]:
        return [self._outcome(cell) for cell in range(lib.lc_search_cells(self))]

    def _outcome(self, cell: int) -> Outcome:
        folds = range(lib.lc_search_folds(self))
        scores = np.array([lib.lc_search_score(self, cell, fold) for fold in folds])
        seconds = lib.lc_search_seconds(self, cell)
        if failure := lib.lc_search_failure(self, cell):
            return Outcome(scores, seconds, failure=failure.decode(errors="replace"))
        return Outcome(scores, seconds, lib.lc_search_stop_reason(self, cell).decode())
