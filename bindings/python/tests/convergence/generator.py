"""Seeded problems whose model, size, conditioning and targets vary independently."""

import numpy as np
from scipy import sparse

from .problem import REGRESSION_KINDS, Problem

_L1 = {"l1_ratio": 1.0}
_ELASTIC_NET = {"l1_ratio": 0.5}

# Problem N has model N modulo their count, so consecutive numbers cover all of them.
MODELS = (
    *(("logistic", penalty) for penalty in ({}, _L1, _ELASTIC_NET)),
    *(("logistic", {"multiclass": "joint"} | penalty) for penalty in ({}, _L1, _ELASTIC_NET)),
    ("probit", {}),
    ("probit", _L1),
    *(("linear-svm", {"loss": "squared_hinge"} | penalty) for penalty in ({}, _L1, _ELASTIC_NET)),
    ("linear-svm", {"loss": "hinge"}),
    ("linear-svm", {"multiclass": "joint"}),
    ("ridge", {"task": "regress"}),
    ("ridge", {"task": "regress", "positive": True}),
    ("linear-svr", {"loss": "epsilon_insensitive"}),
    ("linear-svr", {"loss": "squared_epsilon_insensitive"}),
    ("elastic-net", _L1),
    ("elastic-net", _ELASTIC_NET),
    ("elastic-net", _ELASTIC_NET | {"positive": True}),
)

_TRAIT_PROBABILITIES = {
    "low-rank": 0.3,
    "heavy-tailed": 0.2,
    "sparse": 0.25,
    "offset": 0.25,
    "scaled": 0.3,
    "float32": 0.2,
    "weighted": 0.25,
    "noiseless": 0.35,
}


def get_kind(number):
    return MODELS[number % len(MODELS)][0]


def generate_problem(number):
    """The same `number` always gives the same problem."""
    random = np.random.default_rng(number)
    kind, model_options = MODELS[number % len(MODELS)]
    traits = tuple(name for name, p in _TRAIT_PROBABILITIES.items() if random.random() < p)
    options = _draw_options(random, kind, model_options)
    latent = _draw_latent_features(random, _draw_shape(random, options), traits)
    if kind in REGRESSION_KINDS:
        targets = _draw_targets(random, latent, traits)
    else:
        class_count = random.integers(3, 6) if "multiclass" in options else 2
        targets = _draw_labels(random, latent, traits, class_count)
    options |= _draw_regularisation(random, kind, targets)
    features = _convert_features(_distort_columns(random, latent, traits), traits)
    row_weights = 10 ** random.uniform(-2, 2, len(targets)) if "weighted" in traits else None
    return Problem(kind, options, features, targets, row_weights, traits)


def _draw_log_uniform(random, low, high):
    """Rounded to three significant digits, so that descriptions are short and exact."""
    return float(f"{np.exp(random.uniform(np.log(low), np.log(high))):.3g}")


def _draw_options(random, kind, model_options):
    options = model_options | {"fit_intercept": bool(random.random() < 0.7)}
    if options.get("l1_ratio") == _ELASTIC_NET["l1_ratio"]:
        options["l1_ratio"] = float(random.choice([0.1, 0.5, 0.9, 0.99]))
    if kind not in REGRESSION_KINDS and random.random() < 0.25:
        options.setdefault("multiclass", str(random.choice(["ovr", "ovo"])))
    return options


def _draw_shape(random, options):
    if "multiclass" in options:
        max_rows, max_columns = 250, 60
    elif options.get("loss") in ("hinge", "epsilon_insensitive"):
        max_rows, max_columns = 400, 250
    else:
        max_rows, max_columns = 600, 400
    row_count = round(_draw_log_uniform(random, 20, max_rows))
    return row_count, round(_draw_log_uniform(random, 3, max_columns))


def _draw_latent_features(random, shape, traits):
    """Columns of about unit scale, from which the targets are computed."""
    latent = random.standard_normal(shape)
    if "low-rank" in traits:
        rank = random.integers(1, max(2, min(shape) // 3), endpoint=True)
        signal = latent[:, :rank] @ random.standard_normal((rank, shape[1])) / np.sqrt(rank)
        latent = signal + _draw_log_uniform(random, 1e-6, 1e-1) * random.standard_normal(shape)
    if "heavy-tailed" in traits:
        per_entry = random.random() < 0.5
        latent *= random.standard_t(1.5, shape if per_entry else (shape[0], 1))
    if "sparse" in traits:
        density = max(_draw_log_uniform(random, 0.02, 0.4), 2 / shape[1])
        latent *= random.random(shape) < density
    return latent


def _distort_columns(random, latent, traits):
    features, column_count = latent.copy(), latent.shape[1]
    if "scaled" in traits:
        count = column_count if random.random() < 0.5 else random.integers(1, 4)
        features[:, random.permutation(column_count)[:count]] *= 10 ** random.uniform(-4, 8, count)
    if "offset" in traits:
        count = random.integers(1, 4)
        offsets = random.choice([-1, 1], count) * 10 ** random.uniform(2, 8, count)
        features[:, random.permutation(column_count)[:count]] += offsets
    return features


def _convert_features(features, traits):
    features = features.astype(np.float32 if "float32" in traits else np.float64)
    return sparse.csr_array(features) if "sparse" in traits else features


def _draw_scores(random, latent, traits, function_count):
    """Linear functions of about ten columns, with noise unless the problem is noiseless."""
    shape = latent.shape[1], function_count
    weights = random.standard_normal(shape) * np.where(
        random.random(shape) < 10 / shape[0], 1, 0.01
    )
    scores = latent @ weights
    scores /= np.abs(scores).mean()
    noise = 0 if "noiseless" in traits else _draw_log_uniform(random, 0.05, 3)
    return scores + noise * random.standard_normal(scores.shape)


def _draw_labels(random, latent, traits, class_count):
    labels = _draw_scores(random, latent, traits, class_count).argmax(axis=1)
    if len(np.unique(labels)) < class_count:
        labels[:class_count] = np.arange(class_count)
    return labels


def _draw_targets(random, latent, traits):
    targets = _draw_scores(random, latent, traits, 1)[:, 0]
    if random.random() < 0.3:
        targets += _draw_log_uniform(random, 1, 1e6)
    if random.random() < 0.4:
        targets *= _draw_log_uniform(random, 1e-4, 1e6)
    return targets


def _draw_regularisation(random, kind, targets):
    if kind == "ridge":
        return {"alpha": _draw_log_uniform(random, 1e-6, 1e4)}
    spread = np.abs(targets - np.median(targets)).mean()
    if kind == "elastic-net":
        return {"alpha": _draw_log_uniform(random, 1e-8 * spread, spread)}
    options = {"C": _draw_log_uniform(random, 1e-4, 1e6)}
    if kind == "linear-svr":
        epsilon = _draw_log_uniform(random, 1e-3 * spread, 0.5 * spread)
        options["epsilon"] = epsilon if random.random() < 0.7 else 0.0
    return options
