"""Measures a peer at the loosest tolerance that reaches the optimum."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import metadata

from ..race import OBJECTIVE_SLACK, Run, Trial, measure
from .problem import Problem
from .solvers import Solver

TOLERANCES = [10.0**-exponent for exponent in range(1, 13)]
TUNING_TIMEOUT_SECONDS = 10.0


@dataclass(frozen=True)
class Peer:
    package: str
    prepare: Callable[[Problem], Solver]
    environment: str | None = None  # one of bench/environments, or None for the harness's own
    variant: str = ""
    has_jit: bool = False


def compile_solver(peer: Peer, problem: Problem) -> None:
    """Solves a small problem of the same types, so that JIT compilation is not timed."""
    peer.prepare(replace(problem, data=problem.data.head(50), values=problem.values[-2:]))(1e-3)


def measure_peer(
    peer: Peer, problem: Problem, optimum: float, best_seconds: float, repeat_seconds: float
) -> tuple[str, Run]:
    """Returns a label and the run at the first of TOLERANCES that is within OBJECTIVE_SLACK.

    Tuning ends early at the timeout, or once a fit exceeds both `repeat_seconds` and twice
    `best_seconds`, the time of the fastest peer so far. The label then says "unconverged".
    """
    if peer.has_jit:
        compile_solver(peer, problem)
    solve, elapsed_seconds = peer.prepare(problem), 0.0

    def measure_at(tol: float, seconds: float) -> Run:
        trial = Trial(lambda: solve(tol), lambda found: problem.evaluate_solutions(list(found)))
        return measure(trial, seconds)[0]

    for tol in TOLERANCES:
        run = measure_at(tol, 0)
        label = f"{peer.package} {metadata.version(peer.package)}{peer.variant}, tol {tol:.0e}"
        if run.objective is not None and run.objective <= optimum * (1 + OBJECTIVE_SLACK):
            return label, measure_at(tol, repeat_seconds) if run.seconds < repeat_seconds else run
        elapsed_seconds += run.seconds
        if (
            run.seconds > max(2 * best_seconds, repeat_seconds)
            or elapsed_seconds > TUNING_TIMEOUT_SECONDS
        ):
            break
    return f"{label}, unconverged", run
