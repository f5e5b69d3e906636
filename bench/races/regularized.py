"""L1 logistic regression on wide data, the lasso, the elastic net and linear SVR."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from math import inf

import numpy as np

from ..data import Data, Vector
from ..native import Model, fit_path
from ..peers import solvers
from ..peers.problem import Problem
from ..peers.tuning import Peer, measure_peer
from ..peers.worker import Worker
from ..race import OURS, Quality, Race, Run, Trial
from ..synthetic import make_documents, make_genes

PATH_LENGTH = 50
REFERENCE_TOLERANCE = 1e-7

ADELIE = Peer("adelie", solvers.prepare_adelie, "adelie")
SERIAL_ADELIE = Peer(
    "adelie", partial(solvers.prepare_adelie, thread_count=1), "adelie", ", one thread"
)
CELER = Peer("celer", solvers.prepare_celer)
LIBLINEAR = Peer("liblinear-multicore", solvers.prepare_liblinear)
SCIKIT_LEARN = Peer("scikit-learn", solvers.prepare_scikit_learn)
SKGLM = Peer("skglm", solvers.prepare_skglm, "skglm", has_jit=True)

# A description and a generator for each name.
DATA_SETS: dict[str, tuple[str, Callable[[], Data]]] = {
    "genes": ("500 x 20,000", partial(make_genes, 500, 20_000)),
    "wide": ("500 x 20,000", partial(make_genes, 500, 20_000, regression=True)),
    "tall": ("50,000 x 200", partial(make_genes, 50_000, 200, regression=True)),
    "dense": ("20,000 x 100", partial(make_genes, 20_000, 100, regression=True)),
    "sparse": ("20,000 x 50,000, sparse", partial(make_documents, 20_000, 50_000)),
}


@cache
def load_data(name: str) -> Data:
    return DATA_SETS[name][1]()


@cache
def get_worker(peer: Peer) -> Worker:
    return Worker(peer.environment)


def fit_models(problem: Problem, **overrides: object) -> list[Model]:
    options: dict[str, dict[str, object]] = {
        "logistic": {"penalty": "l1"},
        "elastic-net": {"l1_ratio": problem.l1_ratio},
        "linear-svr": {"epsilon": problem.epsilon, "fit_intercept": False},
    }
    x, y, is_regression = problem.data.x, problem.data.y, problem.kind != "logistic"
    settings = options[problem.kind] | overrides
    if len(problem.values) > 1:
        return fit_path(problem.kind, x, y, is_regression, problem.values, settings)
    settings["alpha" if problem.kind == "elastic-net" else "C"] = problem.values.item()
    return [Model(problem.kind, x, y, is_regression, None, **settings)]


def evaluate_models(problem: Problem, models: list[Model]) -> Quality:
    return problem.evaluate_solutions(
        [(model.array("weights")[0], model.array("intercepts").item()) for model in models]
    )


def measure_peers(
    peers: Sequence[Peer], problem: Problem, repeat_seconds: float
) -> Iterator[tuple[str, Run]]:
    """The optimum is that of our fit at REFERENCE_TOLERANCE, which a duality gap certifies."""
    optimum = evaluate_models(problem, fit_models(problem, tol=REFERENCE_TOLERANCE)).objective
    best_seconds = inf
    for peer in peers:
        arguments = peer, problem, optimum, best_seconds, repeat_seconds
        label, run = get_worker(peer).call_function(measure_peer, *arguments)
        best_seconds = min(best_seconds, run.seconds)
        yield label, run


def create_race(
    name: str,
    data_name: str,
    settings: str,
    create_problem: Callable[[Data], Problem],
    peers: Sequence[Peer],
    target: float = 2,
) -> Race:
    def create_trial(data: Data) -> Trial:
        problem = create_problem(data)
        return Trial(partial(fit_models, problem), partial(evaluate_models, problem))

    return Race(
        name,
        f"{DATA_SETS[data_name][0]}, {settings}",
        lambda _: load_data(data_name),
        {OURS: create_trial},
        target,
        measure_tuned_peers=lambda data, seconds: measure_peers(
            peers, create_problem(data), seconds
        ),
    )


def create_elastic_net(l1_ratio: float, fractions: Vector, data: Data) -> Problem:
    """`fractions` are of alpha_max, the smallest alpha at which every weight is zero."""
    alpha_max = np.abs(data.x.T @ (data.y - data.y.mean())).max() / (len(data.y) * l1_ratio)
    return Problem("elastic-net", data, alpha_max * fractions, l1_ratio)


LOGISTIC_RACES = [
    *(
        create_race(
            f"l1-logistic-genes-c{c:g}",
            "genes",
            f"C {c:g}",
            partial(Problem, "logistic", values=np.array([c])),
            [SKGLM, SERIAL_ADELIE, ADELIE, SCIKIT_LEARN, LIBLINEAR],
            target=3,
        )
        for c in (0.05, 1.0)
    ),
    create_race(
        "l1-logistic-genes-path",
        "genes",
        f"{PATH_LENGTH} C from 0.015 to 1.5",
        partial(Problem, "logistic", values=np.geomspace(0.015, 1.5, PATH_LENGTH)),
        [SERIAL_ADELIE, ADELIE, SKGLM],  # warm starts of scikit-learn take far longer
    ),
]

ELASTIC_NET_RACES = [
    create_race(
        f"{name}-{data_name}{suffix}",
        data_name,
        settings,
        partial(create_elastic_net, l1_ratio, fractions),
        [SERIAL_ADELIE, ADELIE, SCIKIT_LEARN, CELER, SKGLM],
    )
    for name, l1_ratio in (("lasso", 1.0), ("elastic-net", 0.5))
    for data_name in ("wide", "tall", "sparse")
    for suffix, settings, fractions in (
        ("", "alpha_max / 20", np.array([0.05])),
        ("-path", f"{PATH_LENGTH} alpha to alpha_max / 100", np.geomspace(1, 0.01, PATH_LENGTH)),
    )
]

SVR_RACES = [
    create_race(
        f"linear-svr-{data_name}",
        data_name,
        f"C {c:g}, epsilon 0.1",
        partial(Problem, "linear-svr", values=np.array([c])),
        [LIBLINEAR],
    )
    for data_name, c in (("sparse", 1.0), ("dense", 0.1))
]

RACES = [*LOGISTIC_RACES, *ELASTIC_NET_RACES, *SVR_RACES]
