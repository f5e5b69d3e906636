"""Every parameter of every estimator sets its own library option and no other."""

from contextlib import suppress

import linclass
import pytest
from linclass._library import Field
from linclass._params import read_options

ESTIMATORS = [value for value in vars(linclass).values() if hasattr(value, "_kind")]
OPTION_NAMES = {
    "cache_size": "memory_mb",
    "multi_class": "multiclass",
    "n_jobs": "threads",
    "random_state": "seed",
}
WORDS = "balanced standard ovo ovr f32 cg newton l1 hinge plain rbf lvq3 random cosine constant"
TRIAL_VALUES = [
    *WORDS.split(),
    "prototype",
    "voted",
    "squared_epsilon_insensitive",
    True,
    False,
    7,
    0.25,
]

# Parameters without a library option: the binding implements them, or accepts them for
# compatibility with scikit-learn. Any other parameter must reach the library.
NON_OPTIONS = {
    "break_ties",
    "copy_X",
    "decision_function_shape",
    "dual",
    "initial_prototypes",
    "intercept_scaling",
    "kernel_params",
    "precompute",
    "selection",
    "shrinking",
    "verbose",
    "warm_start",
}
PERCEPTRON_NON_OPTIONS = {
    "alpha",
    "early_stopping",
    "eta0",
    "l1_ratio",
    "n_iter_no_change",
    "penalty",
    "tol",
    "validation_fraction",
}


def get_options(estimator):
    return read_options(estimator._params(), Field.VALUE)


def get_expected_option(estimator, parameter, value):
    """Returns the name of the option and the values that it may take."""
    if parameter == "alpha" and hasattr(estimator, "C"):
        return "C", [pytest.approx(1 / value if value else float("inf"))]
    if parameter == "cache_size":
        return "memory_mb", [max(value, 1)]
    return OPTION_NAMES.get(parameter, parameter), [value, str(value).lower()]


def find_changes(estimator_class, parameter):
    """Yields each accepted trial value that changes an option, with the changed options."""
    base = {"kernel": "poly", "coef0": 0} if "kernel" in estimator_class().get_params() else {}
    before = get_options(estimator_class(**base))
    for value in TRIAL_VALUES:
        with suppress(ValueError, TypeError):
            after = get_options(estimator_class(**base | {parameter: value}))
            if changes := dict(after.items() - before.items()):
                yield value, changes


@pytest.mark.parametrize("estimator_class", ESTIMATORS)
def test_each_parameter_sets_only_its_option(estimator_class):
    estimator, unused = estimator_class(), set()
    for parameter in estimator.get_params():
        trials = list(find_changes(estimator_class, parameter))
        if not trials:
            unused.add(parameter)
        for value, changes in trials:
            option, expected_values = get_expected_option(estimator, parameter, value)
            assert changes.keys() == {option}, parameter
            assert changes[option] in expected_values, parameter
    exempt = PERCEPTRON_NON_OPTIONS if estimator_class is linclass.Perceptron else set()
    assert unused == (NON_OPTIONS | exempt) & estimator.get_params().keys()
