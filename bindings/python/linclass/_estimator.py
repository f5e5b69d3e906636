"""What the estimators share: from scikit-learn's parameters to options, and from arrays to answers.

An estimator is a dataclass of its parameters. Unless `_translate` says otherwise, each goes to the
library as the option of its name, which checks it; None leaves the library's default.
"""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from ctypes import byref, c_char_p
from dataclasses import dataclass, fields
from functools import cache, wraps
from numbers import Integral
from operator import attrgetter
from typing import Any, ClassVar, Self, cast

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.callback import CallbackSupportMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.metadata_routing import AutoRequestMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from ._callbacks import Kernel, run_as_worker
from ._dataset import REALS, Array, Dataset, Matrix
from ._fit_callbacks import notify_callbacks
from ._library import FilePath, Output, c_path, c_string, call, lib
from ._metrics import Metrics
from ._model import Model
from ._params import Params, by_label, label_text
from ._scopes import WORKERS
from ._table import Table, is_frame, is_path
from ._text import format_stop_reason, warn

Options = dict[str, Any]
ClassWeight = Mapping[Any, float] | str | None

_PLAIN = (np.ndarray, sparse.csr_matrix, sparse.csr_array)
_ROWS = {"accept_sparse": "csr", "dtype": [np.float64, np.float32], "ensure_all_finite": False}

# joblib gives each of its worker processes a share of the CPUs through this variable.
_SHARE = os.environ.get("OMP_NUM_THREADS", "")
_DEFAULT_THREADS = int(_SHARE) if _SHARE.isdecimal() else 0


def require(options: Options, **supported: Any) -> None:
    """Removes parameters of scikit-learn's that have only one value here."""
    for name, wanted in supported.items():
        if (value := options.pop(name)) != wanted:
            raise ValueError(f"{name}={value!r} is not supported; only {name}={wanted!r} is")


def drop(options: Options, *names: str) -> None:
    """Removes parameters that cannot change the model."""
    for name in names:
        del options[name]


def fitted[T](read: Callable[[Any, Model], T]) -> Any:
    """An attribute that is copied from the model on request, so that writing to it is refused."""

    def get(self: Estimator) -> T:
        value = read(self, self._fitted_model())
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
        return value

    return property(get, doc=read.__doc__)


def all_or_nothing[Method: Callable[..., Any]](method: Method) -> Method:
    """A method that leaves the estimator as it was if it raises, and fails any other workers."""

    @wraps(method)
    def guarded(self: Estimator, *arguments: Any, **keywords: Any) -> Any:
        before = vars(self).copy()
        try:
            return run_as_worker(lambda: method(self, *arguments, **keywords))
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Method, guarded)


@cache
def _parameters(kind: type) -> tuple[list[str], Callable[[Any], Any]]:
    """Their names, and a function that reads them all."""
    names = [field.name for field in fields(kind)]
    return names, attrgetter(*names)


def _frame_rows(frame: Matrix) -> tuple[Array | None, list[str]]:
    names, kinds = frame.columns.tolist(), set(frame.dtypes.values)
    numbers = all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds)
    if not numbers or {*map(type, names)} != {str} or len({*names}) < len(names):
        return None, []
    return frame.to_numpy(np.result_type(*kinds)), names


def _plain_rows(x: Matrix) -> tuple[Matrix | None, list[str]]:
    """Reals and their columns' names, from the usual forms of a table of numbers; or else None."""
    names: list[str] = []
    if type(x) is list:
        x = np.asarray(x)
    elif type(x) is getattr(sys.modules.get("pandas"), "DataFrame", None):
        x, names = _frame_rows(x)
    if type(x) not in _PLAIN or x.ndim != 2 or not all(x.shape):
        return None, []
    if x.dtype in REALS:
        return x, names
    return x.astype(np.float64) if x.dtype.kind in "biu" else None, names


def _distinct(labels: Array) -> set[Any]:
    return set(labels if labels.dtype == object else np.unique(labels).tolist())


@dataclass(eq=False, repr=False, kw_only=True)
class Estimator(CallbackSupportMixin, AutoRequestMixin, BaseEstimator):  # type: ignore[misc]
    max_iter: int | None = None
    time_limit: float | None = None
    memory_mb: int | None = None
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = None
    verbose: int = 0

    _kind: ClassVar[str]
    _format: ClassVar[str | None] = None  # of a file to train on
    _usual_ends: ClassVar[tuple[str, ...]] = ("converged",)  # any other is warned of
    # The library's defaults, where the class has scikit-learn's instead.
    _search_defaults: ClassVar[Options] = {}

    n_iter_ = fitted(lambda _, model: max(1, lib.lc_model_iterations(model)))
    objective_ = fitted(lambda _, model: lib.lc_model_objective(model))
    gap_ = fitted(lambda _, model: lib.lc_model_gap(model))
    stop_reason_ = fitted(lambda _, model: lib.lc_model_stop_reason(model).decode())

    def _translate(self, options: Options) -> None:
        """Turns parameters into options, in place."""
        seed = options.pop("random_state")
        given = seed is None or isinstance(seed, Integral)
        options["seed"] = seed if given else check_random_state(seed).randint(2**31)
        options["threads"] = self._threads() or None
        options["max_iter"] = None if self.max_iter == -1 else self.max_iter
        drop(options, "n_jobs", "verbose")
        options.pop("warm_start", None)
        options["multiclass"] = options.pop("multi_class", None)

    def _get_search_overrides(self) -> Options:
        """The library's defaults for those parameters that are still at scikit-learn's."""
        return {
            field.name: self._search_defaults[field.name]
            for field in fields(self)
            if field.name in self._search_defaults and getattr(self, field.name) == field.default
        }

    def _threads(self) -> int:
        """0 is every CPU."""
        if self.n_jobs is None:
            return _DEFAULT_THREADS
        if self.n_jobs == -1:
            return 0
        return int(self.n_jobs if self.n_jobs > 0 else effective_n_jobs(self.n_jobs))

    def _kernel(self) -> Kernel | None:
        return None

    def _warm_start(self) -> Model | None:
        return vars(self).get("_model") if getattr(self, "warm_start", False) else None

    def _lend_start(self, params: Params) -> None:
        if start := self._warm_start():
            params.lend(lib.lc_params_borrow_warm_start, start)

    def _read(self, path: FilePath, **options: str) -> Table:
        return Table(path, None, {"format": self._format, **options}).announce(verbose=True)

    def _is_table(self, x: Matrix, reset: bool) -> bool:
        """Whether these rows are the reader's to encode."""
        if type(x) in _PLAIN:
            return False
        if isinstance(x, Table) or is_path(x):
            return True
        return not reset and is_frame(x) and self._fitted_model().from_table

    def _table(self, x: Matrix, reset: bool) -> Table:
        if not isinstance(x, Table):
            x = (
                self._read(x)
                if reset
                else Table(x, self._fitted_model(), {}).announce(bool(self.verbose))
            )
        if reset:
            self.n_features_in_: int = x.shape[1]
            self.__dict__.pop("feature_names_in_", None)
        return cast(Table, x)

    def _rows(self, x: Matrix, reset: bool = False) -> Matrix:
        """Rows as the library takes them. Plain numbers skip scikit-learn's slow checks."""
        if self._is_table(x, reset):
            return self._table(x, reset)
        rows, names = _plain_rows(x)
        if rows is not None:
            if reset:
                self.n_features_in_ = rows.shape[1]
            if reset and names:
                self.feature_names_in_ = np.array(names, object)
            known = list(vars(self).get("feature_names_in_", ()))
            if rows.shape[1] == self.n_features_in_ and names == known:
                return rows
        try:
            return validate_data(self, x, reset=reset, **_ROWS)
        except ValueError as error:
            if reset and is_frame(x) and any(kind.kind == "O" for kind in x.dtypes):
                remedy = "For columns of text, fit linclass.read_table(frame, label=...)"
                raise ValueError(f"{error}. {remedy}") from None
            raise

    def _borrow(self, x: Matrix, reset: bool = True) -> Dataset:
        rows = self._rows(x, reset)
        return rows if isinstance(rows, Table) else Dataset.borrow(rows)

    def _examples(
        self,
        x: Matrix,
        y: ArrayLike | None,
        sample_weight: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
        reset: bool = True,
    ) -> tuple[Dataset, Array | None]:
        """A dataset with all of these, and y as an array. A table holds its own."""
        if lengths is not None and self._kind != "tagger":
            raise ValueError("lengths applies only to a Tagger")
        dataset = self._borrow(x, reset)
        if isinstance(dataset, Table):
            if reset or x is dataset:
                dataset.refuse(y=y, sample_weight=sample_weight, lengths=lengths)
            answers = None if y is None else self._attach(dataset, y)
        else:
            answers = self._attach(dataset, y)
        if sample_weight is not None:
            dataset.set_weights(sample_weight)
        if self._kind == "tagger" and (lengths is not None or not isinstance(dataset, Table)):
            dataset.set_sequences(lengths)
        return dataset, answers

    def _attach(self, dataset: Dataset, y: ArrayLike | None) -> Array:
        labels = self._answers(y)
        dataset.set_labels(labels)
        return labels

    def _answers(self, y: ArrayLike | None, many: bool = False) -> Array:
        """One for each row, or `many`. The library checks their number and their values."""
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        answers = np.asarray(y)
        ready = answers.ndim == 1 or (many and answers.ndim == 2)
        return answers if ready else column_or_1d(y, warn=True)

    def _options_for(self, answers: Array | None) -> Options:
        """Those that depend on the data."""
        return {}

    def _params(self, **more: Any) -> Params:
        kind: type = type(self)
        names, read = _parameters(kind)
        options = dict(zip(names, read(self), strict=True))
        self._translate(options)
        options |= more
        return Params.of_kind(self._kind, options)

    def _train(
        self,
        dataset: Dataset,
        sample_weight: ArrayLike | None,
        earlier: Model | None = None,
        **more: Any,
    ) -> None:
        if isinstance(dataset, Table):
            dataset.refuse(sample_weight=sample_weight)
        elif sample_weight is not None:
            dataset.set_weights(sample_weight)
        params = self._params(**more)
        if not earlier:
            self._lend_start(params)
        self._adopt(Model.fit(dataset, params, earlier, self._kernel(), bool(self.verbose)))

    def _adopt(self, model: Model) -> None:
        self._model = model

    def _record_targets(self, targets: Array | None) -> None:
        """Keeps what the model does not record of y. It is None if a Table held it."""

    def _set_path_value(self, value: float) -> None:
        """Sets the parameter that a regularisation path varies."""
        setattr(self, "C" if hasattr(self, "C") else "alpha", value)

    def _warn(self) -> Self:
        if self.stop_reason_ not in self._usual_ends:
            reason = format_stop_reason(self.stop_reason_, self.gap_)
            warn(f"the fit ended with {reason}", ConvergenceWarning)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def _fitted_model(self) -> Model:
        if "_model" not in vars(self):
            check_is_fitted(self)
        return self._model

    def _output(self, x: Matrix, output: Output) -> Array:
        return self._fitted_model().output(self._rows(x), output, self._threads())

    def _measure(self, x: Matrix, y: ArrayLike | None, **extras: Any) -> Metrics:
        model = self._fitted_model()
        return model.measure(self._examples(x, y, reset=False, **extras)[0], self._threads())

    def save(self, path: FilePath) -> None:
        """Writes the model file that the command and every other binding read."""
        call(lib.lc_model_save, self._fitted_model(), c_path(path))

    def export(self, path: FilePath, format: str) -> None:
        """Writes a "libsvm" or "liblinear" model, and warns where that program's answers differ."""
        caveat, named = c_char_p(), c_string(format.encode())
        call(lib.lc_model_export, self._fitted_model(), c_path(path), named, byref(caveat))
        if caveat.value:
            warn(caveat.value.decode())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = getattr(self, "kernel", None) == "precomputed"
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class RowEstimator(Estimator):
    scale: str | None = None
    precision: str | None = None

    def _values(self, x: Matrix, output: Output) -> Array:
        """With one value per row, a vector."""
        values = self._output(x, output)
        return values[:, 0] if values.shape[1] == 1 else values


class Labeller(ClassifierMixin, Estimator):  # type: ignore[misc]
    def _record_targets(self, targets: Array | None) -> None:
        classes = self._model.classes
        if targets is not None and targets.dtype.kind != "U":
            classes = classes.astype(targets.dtype, copy=False)
        self.classes_: Array = classes


def _require_probabilities(classifier: Classifier) -> bool:
    if not classifier._has_probabilities():
        raise AttributeError("this model has probabilities only if fitted with probability=True")
    return True


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(Labeller, RowEstimator):
    class_weight: ClassWeight = None
    probability: bool | str = False

    def _translate(self, options: Options) -> None:
        super()._translate(options)
        options["class_weight"] = by_label(self.class_weight)
        options["probability"] = self._calibrates()

    def _calibrates(self) -> bool | str:
        return self.probability != "deprecated" and self.probability  # scikit-learn's default

    def _has_own_probabilities(self) -> bool:
        return False

    def _has_probabilities(self) -> bool:
        if "_model" in vars(self):
            return self._model.width(Output.PROBABILITIES) > 0
        return bool(self._calibrates()) or self._has_own_probabilities()

    def _options_for(self, answers: Array | None) -> Options:
        """Weights that name every class may name others too, such as one that a fold lacks."""
        given = self.class_weight
        if answers is None or not isinstance(given, Mapping) or WORKERS.get():
            return {}
        if not (classes := _distinct(answers)) < given.keys():
            return {}
        return {"class_weight": by_label({key: given[key] for key in given if key in classes})}

    @all_or_nothing
    @notify_callbacks
    def fit(
        self, X: Matrix, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        dataset, labels = self._examples(X, y)
        self._train(dataset, sample_weight, **self._options_for(labels))
        self._record_targets(labels)
        return self._warn()

    def predict(self, X: Matrix) -> Array:
        indices = self._output(X, Output.PREDICTION)
        return self.classes_.take(indices.astype(np.intp).ravel())

    def decision_function(self, X: Matrix) -> Array:
        """Each class's score, of which the highest wins; for two classes, the later one's."""
        return self._values(X, Output.SCORES)

    @available_if(_require_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Matrix) -> Array:
        return self._output(X, Output.PROBABILITIES)

    @available_if(_require_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Matrix) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))

    def score(
        self, X: Matrix, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The accuracy. Without y, X is a table that has labels."""
        if y is None:
            return self._measure(X, y, sample_weight=sample_weight)["accuracy"]
        return float(super().score(X, y, sample_weight))


class OnlineClassifier(Classifier):
    """One that can go on with another batch."""

    _takes_classes: ClassVar[bool] = True  # whether its first batch may lack some

    def _is_online(self) -> bool:
        """Calibration needs all the rows at once."""
        return not self._calibrates() or self._has_own_probabilities()

    @available_if(lambda self: self._is_online())  # type: ignore[untyped-decorator]
    @all_or_nothing
    @notify_callbacks
    def partial_fit(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        classes: Iterable[Any] | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """One more epoch, on this batch. The first call names all `classes`, if it lacks some.

        LVQ runs for as long as its `max_iter` says, and needs every class in the first batch.
        """
        earlier = vars(self).get("_model")
        dataset, labels = self._examples(X, y, reset=not earlier)
        named = None if classes is None else set(classes)
        more: Options = {}
        if self._takes_classes:
            listed = None if named is None else ",".join(sorted(map(label_text, named)))
            more = {"max_iter": 1, "classes": earlier.options["classes"] if earlier else listed}
        self._train(dataset, sample_weight, earlier, **more)
        if not earlier:
            self._record_targets(labels)
        if named is not None and (earlier or not self._takes_classes):
            known = _distinct(self.classes_)
            if named != known:
                whose = "model" if earlier else "first batch"
                raise ValueError(f"classes={classes!r} are not the {whose}'s: {sorted(known)}")
        return self


class Regressor(RegressorMixin, RowEstimator):  # type: ignore[misc]
    _many_targets: ClassVar[bool] = True

    def _attach(self, dataset: Dataset, y: ArrayLike | None) -> Array:
        targets = self._answers(y, self._many_targets)
        if targets.dtype.kind not in "biuf":
            targets = check_array(targets, ensure_2d=False, dtype=np.float64, input_name="y")
        dataset.set_targets(targets)
        return targets

    @all_or_nothing
    @notify_callbacks
    def fit(
        self, X: Matrix, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        dataset, targets = self._examples(X, y)
        self._train(dataset, sample_weight)
        self._record_targets(targets)
        return self._warn()

    def _record_targets(self, targets: Array | None) -> None:
        if targets is not None:
            self._flat = targets.ndim == 1

    def score(
        self, X: Matrix, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """R squared. Without y, X is a table that has targets."""
        if y is None:
            return self._measure(X, y, sample_weight=sample_weight)["r2"]
        return float(super().score(X, y, sample_weight))

    def _adopt(self, model: Model) -> None:
        super()._adopt(model)
        self._flat = model.width(Output.PREDICTION) == 1

    def predict(self, X: Matrix) -> Array:
        values = self._output(X, Output.PREDICTION)
        return values[:, 0] if self._flat else values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self._many_targets
        return tags
