"""Grid search, in one library call."""

import time
from collections import Counter
from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning, UndefinedMetricWarning
from sklearn.metrics import check_scoring, get_scorer_names
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._dataset import Array, Dataset, Matrix
from ._estimator import Estimator, Options, all_or_nothing
from ._fit_callbacks import has_callbacks, run_fit_task
from ._folds import Fold, split_rows, split_sequences
from ._library import Field, FilePath, lib
from ._metrics import check_meaning, find_scoring
from ._params import Params, read_options
from ._table import Table, is_path
from ._text import format_stop_reason, warn
from ._trials import Outcome, Trials


def _omit_none(**values: Any) -> Options:
    return {name: value for name, value in values.items() if value is not None}


def _check_candidate(candidate: Options, estimator: Estimator) -> None:
    """All cells share what options only point to."""
    for name, value in candidate.items():
        functions = name == "kernel" and (callable(value) or estimator._kernel())
        if functions or name in ("kernel_params", "initial_prototypes"):
            what = "a callable kernel" if functions else name
            raise ValueError(f"{what} cannot vary in SearchCV; GridSearchCV can do that")


def _get_default_candidates(base: Params, cells: list[Options]) -> list[Options]:
    """Returns the options that vary. In the default grid, each is named like its parameter."""
    before = read_options(base, Field.VALUE)
    varied = [name for name in before if any(cell[name] != before[name] for cell in cells)]
    return [
        {name: int(cell[name]) if str(cell[name]).isdecimal() else cell[name] for name in varied}
        for cell in cells
    ]


def _compute_ranks(means: Array, late: Array) -> Array:
    """Equal cells share a rank. Those that ran out of time come after the rest, and NaN last."""
    tiers = np.where(np.isnan(means), 2, late)
    keys = np.column_stack([tiers, np.nan_to_num(-means)])
    _, indices, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts + 1)[indices.ravel()], np.int32)


def _get_best_index(results: Options) -> int:
    return int(results["rank_test_score"].argmin())


def _build_parameter_columns(candidates: list[Options]) -> dict[str, Array]:
    columns: dict[str, Array] = {}
    for index, candidate in enumerate(candidates):
        for name, value in candidate.items():
            if f"param_{name}" not in columns:
                columns[f"param_{name}"] = np.ma.array(np.empty(len(candidates), object), mask=True)
            columns[f"param_{name}"][index] = value
    return columns


@dataclass(eq=False, repr=False)
class SearchCV(GridSearchCV):  # type: ignore[misc]
    """GridSearchCV for this package's estimators, sharing work between cells and folds.

    Without `param_grid` it searches a default grid over the main parameters that are at their
    defaults. `cell_time_limit` is the seconds that one cell has for all of its folds.
    """

    estimator: Any
    param_grid: Any = None
    _: KW_ONLY
    scoring: str | None = None
    cv: Any = None
    refit: Any = True
    cell_time_limit: float | None = None
    error_score: float | str = np.nan
    n_jobs: int | None = None
    verbose: int = 0
    pre_dispatch: int | str = "2*n_jobs"
    return_train_score: bool = False

    _parameter_constraints: ClassVar[Options] = GridSearchCV._parameter_constraints | {
        "param_grid": [dict, list, None]
    }

    @all_or_nothing
    def fit(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """`params` is other metadata to route, such as an alias of `sample_weight`."""
        self._check_parameters()
        X = self.estimator._read(X) if is_path(X) else X
        if sample_weight is not None and self._declines_weights():
            sample_weight = None
        params = _omit_none(groups=groups, sample_weight=sample_weight, **params)
        routed = self._get_routed_params_for_fit(params)
        groups = routed["splitter"]["split"].get("groups")
        fit_params = _omit_none(**{"lengths": lengths, **routed["estimator"]["fit"]})
        if self._needs_separate_fits(X, routed):
            self._separate_grid = self._resolve_grid(X, y, groups, fit_params)
            super().fit(X, y, **params, **_omit_none(lengths=lengths))
            del self._separate_grid
        elif has_callbacks(self):
            search = partial(self._search, X, y, groups, fit_params)
            run_fit_task(self, search, X, y, routed["callback"])
        else:
            self._search(X, y, groups, fit_params)
        return self

    def _declines_weights(self) -> bool:
        """Whether set_fit_request(sample_weight=False) was called on the search itself."""
        return self._get_metadata_request().fit.requests.get("sample_weight") is False

    def _needs_separate_fits(self, x: Matrix, routed: Any) -> bool:
        """Whether GridSearchCV has to run the fits. The library's search has one weight vector,
        computes no training scores, and cannot call Python around each fit."""
        fit_weights = routed["estimator"]["fit"].get("sample_weight")
        score_weights = routed["scorer"]["score"].get("sample_weight")
        is_required = self.return_train_score or fit_weights is not score_weights
        if isinstance(x, Table) or self.estimator._kind == "tagger" or self.cell_time_limit:
            if is_required:
                raise ValueError(
                    "return_train_score=True, and different sample_weight for fit and score, "
                    "are not supported with a Table, a Tagger or cell_time_limit"
                )
            return False
        return is_required or has_callbacks(self) or has_callbacks(self.estimator)

    def _resolve_grid(self, x: Matrix, y: Any, groups: Any, fit_params: Options) -> list[Options]:
        """Returns the candidates. The default grid is only known once the library has run it."""
        if self.param_grid is not None:
            return list(ParameterGrid(self.param_grid))
        return self._evaluate_candidates(x, y, groups, fit_params)[0]

    def _run_search(self, evaluate_candidates: Any, *, callback_ctx: Any) -> None:
        """Called by GridSearchCV.fit."""
        fit_count = len(self._separate_grid) * self.n_splits_
        context = callback_ctx.subcontext(
            task_name="search", max_subtasks=fit_count, sequential_subtasks=False
        )
        context.call_on_fit_task_begin(estimator=self)
        evaluate_candidates(self._separate_grid, callback_ctx=context)
        context.call_on_fit_task_end(estimator=self)

    def _get_scorers(self) -> Any:
        """Metrics that scikit-learn lacks request the same metadata as the estimator's score."""
        is_known = self.scoring in get_scorer_names()
        return check_scoring(self.estimator, self.scoring if is_known else None), "score"

    def _search(self, x: Matrix, y: Any, groups: Any, fit_params: Options) -> None:
        candidates, outcomes = self._evaluate_candidates(x, y, groups, fit_params)
        self._record(candidates, outcomes)
        if self.refit:
            self._refit(outcomes[self.best_index_], x, y, fit_params)

    def _evaluate_candidates(
        self, x: Matrix, y: Any, groups: Any, fit_params: Options
    ) -> tuple[list[Options], list[Outcome]]:
        template = clone(self.estimator)
        if self.n_jobs is not None:
            template.n_jobs = self.n_jobs
        dataset, targets = template._examples(x, y, **fit_params)
        return self._try_cells(template, x, dataset, targets, groups)

    def _check_parameters(self) -> None:
        if not isinstance(self.estimator, Estimator):
            raise TypeError(
                f"SearchCV takes linclass's estimators, not {type(self.estimator).__name__}. Their "
                "scale= is fitted within each fold; for any other pipeline use GridSearchCV"
            )
        if self.error_score != "raise" and not isinstance(self.error_score, Real):
            raise ValueError(f"error_score must be a number or 'raise', not {self.error_score!r}")
        find_scoring(self._scoring())

    def _scoring(self) -> str:
        if self.scoring is not None:
            return self.scoring
        if not is_classifier(self.estimator) and not is_regressor(self.estimator):
            raise ValueError(f"{type(self.estimator).__name__} has no score, so it needs scoring=")
        return "r2" if is_regressor(self.estimator) else "accuracy"

    def _plan(
        self, x: Matrix, dataset: Dataset, answers: Array, groups: ArrayLike | None
    ) -> tuple[list[Fold], Options]:
        """The folds, and the options of the search."""
        metric = find_scoring(self._scoring()).metric
        options: Options = {"metric": metric, "cell_time_limit": self.cell_time_limit}
        if isinstance(x, Table):
            if self.cv is None or isinstance(self.cv, Integral):
                x.refuse(groups=groups)
                return [], options | {"folds": self.cv}
            x, answers = answers, answers if answers.ndim > 1 else answers.astype(str)
        if self.estimator._kind == "tagger" and lib.lc_dataset_sequences(dataset) < len(answers):
            return split_sequences(self.cv, dataset.lengths, answers, groups), options
        return split_rows(self.cv, x, answers, groups, is_classifier(self.estimator)), options

    def _try_cells(
        self, template: Estimator, x: Matrix, dataset: Dataset, answers: Any, groups: Any
    ) -> tuple[list[Options], list[Outcome]]:
        is_default_grid = self.param_grid is None
        overrides = template._get_search_overrides()
        candidates = [overrides] if is_default_grid else list(ParameterGrid(self.param_grid))
        cells, failures, probabilities = [], {}, True
        for index, candidate in enumerate(candidates):
            _check_candidate(candidate, template)
            estimator = clone(template).set_params(**clone(candidate, safe=False))
            probabilities &= hasattr(estimator, "predict_proba")
            try:
                more = estimator._options_for(answers)
                if is_default_grid and getattr(estimator, "gamma", "") is None:
                    more["gamma"] = None  # left open, rather than taken for "auto"
                cells.append(estimator._params(**more))
            except ValueError as error:
                failures[index] = str(error)
        if failures and (not cells or self.error_score == "raise"):
            raise ValueError(next(iter(failures.values())))
        if not cells:
            raise ValueError("param_grid has no cells")

        if isinstance(x, Table):
            answers = x.targets if is_regressor(template) else x.labels
        check_meaning(self._scoring(), answers, probabilities)
        folds, options = self._plan(x, dataset, answers, groups)
        template._lend_start(base := cells[0])
        verbose = bool(self.verbose or template.verbose)
        given = [] if is_default_grid else cells
        trials = Trials.run(base, given, folds, options, dataset, template._kernel(), verbose)
        outcomes = trials.outcomes()
        for index, failure in failures.items():
            outcomes.insert(
                index, Outcome(np.full_like(outcomes[0].scores, np.nan), failure=failure)
            )
        if is_default_grid:
            varied = _get_default_candidates(base, trials.options())
            candidates = [overrides | candidate for candidate in varied]
        return candidates, outcomes

    def _warn(self, outcomes: list[Outcome]) -> None:
        def format_count(count: int) -> str:
            return f"{count} of the {len(outcomes)} cells"

        failures = Counter(each.failure for each in outcomes if each.failure)
        if failures and self.error_score == "raise":
            raise ValueError(next(iter(failures)))
        if failures:
            causes = "".join(f"\n{count}: {cause}" for cause, count in failures.most_common(5))
            failed = f"{format_count(failures.total())} failed, and score {self.error_score}"
            warn(f"{failed}.{causes}", FitFailedWarning)
        done = [each for each in outcomes if not each.failure]
        for reason, count in Counter(each.stop_reason for each in done).items():
            if reason not in self.estimator._usual_ends:
                ending = format_stop_reason(reason)
                warn(
                    f"{format_count(count)} had a fit that ended with {ending}", ConvergenceWarning
                )
        if count := sum(bool(np.isnan(each.scores).any()) for each in done):
            undefined = f"{self._scoring()} is not defined on some folds of {format_count(count)}"
            warn(f"{undefined}; the mean is over the others", UndefinedMetricWarning)

    def _record(self, candidates: list[Options], outcomes: list[Outcome]) -> None:
        self._warn(outcomes)
        scores = find_scoring(self._scoring()).convert(np.array([each.scores for each in outcomes]))
        stops = np.array([each.stop_reason for each in outcomes], object)
        failed = (stops == "failed")[:, None]
        if failed.any():
            scores[np.isnan(scores) & failed] = self.error_score
        defined = ~np.isnan(scores)
        counted = defined | failed | ~defined.any(axis=1, keepdims=True)
        means = scores.mean(axis=1, where=counted)
        self.n_splits_: int = scores.shape[1]
        self.cv_results_: Options = {
            "mean_fit_time": np.array([each.seconds for each in outcomes]) / self.n_splits_,
            **_build_parameter_columns(candidates),
            "params": candidates,
            **{f"split{k}_test_score": fold for k, fold in enumerate(scores.T)},
            "mean_test_score": means,
            "std_test_score": scores.std(axis=1, where=counted),
            "rank_test_score": _compute_ranks(means, stops == "time_limit"),
            "stop_reason": stops,
        }
        choose = self.refit if callable(self.refit) else _get_best_index
        self.best_index_: int = choose(self.cv_results_)
        self.best_params_: Options = candidates[self.best_index_]
        self.best_score_: float = means[self.best_index_]
        self.multimetric_ = False
        self.__dict__.pop("best_estimator_", None)
        self.__dict__.pop("feature_names_in_", None)

    def _refit(self, outcome: Outcome, x: Matrix, y: ArrayLike | None, extras: Options) -> None:
        """A cell that ran out of time would do so again, and gets no longer than it had."""
        best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
        if self.n_jobs is not None:
            best.n_jobs = self.n_jobs
        if outcome.stop_reason == "time_limit" and best.time_limit is None:
            best.time_limit = self.cell_time_limit or outcome.seconds
        start = time.perf_counter()
        self.best_estimator_: Any = best.fit(x, y, **extras)
        self.refit_time_ = time.perf_counter() - start
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_

    def _best(self) -> Any:
        if not self.refit:
            raise AttributeError("with refit=False, a search keeps no model")
        check_is_fitted(self)
        return self.best_estimator_

    @available_if(lambda self: self.refit)  # type: ignore[untyped-decorator]
    def predict(self, X: Matrix, **keywords: Any) -> Array:
        return np.asarray(self._best().predict(X, **keywords))

    def score(self, X: Matrix, y: ArrayLike | None = None, **params: Any) -> float:
        """Evaluates `scoring` on the best estimator."""
        lengths = params.pop("lengths", None)
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self, "score", **params)["scorer"]["score"]
        scoring = find_scoring(self._scoring())
        metrics = self._best()._measure(X, y, **{"lengths": lengths, **params})
        return float(scoring.convert(metrics[scoring.metric]))

    def save(self, path: FilePath) -> None:
        """Writes the best model's file."""
        self._best().save(path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags = get_tags(self.estimator).target_tags
        return tags
