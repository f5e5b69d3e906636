"""Fits generated problems, and fails on any violation or if under 99% of the fits converge."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from .cache import ReferenceCache
from .fitting import fit_problem
from .generator import generate_problem, get_kind
from .problem import KINDS
from .verdict import judge_fit

_SLOW_SECONDS = 0.5
_MIN_CONVERGED_FRACTION = 0.99
_FLAGS = ("error", "not converged", "violation", "over 3 tol", "weak reference", "slow")


def parse_numbers(text):
    return [int(number) for number in text.split(",")]


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m convergence", description=__doc__)
    parser.add_argument("--count", type=int, default=600, help="how many problem numbers to cover")
    parser.add_argument("--first", type=int, default=0, help="the first problem number")
    parser.add_argument(
        "--only", type=parse_numbers, metavar="N,N", help="run and print just these"
    )
    parser.add_argument("--kind", choices=KINDS, help="skip the problems of other kinds")
    parser.add_argument("--cache", type=Path, metavar="FILE", help="JSON of reference objectives")
    arguments = parser.parse_args()
    numbers = arguments.only or range(arguments.first, arguments.first + arguments.count)
    arguments.numbers = [number for number in numbers if arguments.kind in (None, get_kind(number))]
    if not arguments.numbers or min(arguments.numbers) < 0:
        parser.error("select at least one problem, and no negative problem number")
    return arguments


def list_flags(verdict):
    conditions = {
        "not converged": not verdict.converged,
        "violation": verdict.violations,
        "over 3 tol": verdict.is_inaccurate,
        "weak reference": verdict.has_weak_reference,
        "slow": verdict.fit.seconds > _SLOW_SECONDS,
    }
    return [flag for flag, applies in conditions.items() if applies]


def format_verdict(verdict):
    fit = verdict.fit
    return (
        f"{fit.stop_reason} {fit.seconds:.2f} s gap={verdict.true_gap:.1e} "
        f"gap_bound={fit.gap_bound:.1e} plan={fit.plan!r}"
    )


def check_problem(problem, cache):
    """Returns the flags and a summary of the fit."""
    try:
        fit = fit_problem(problem)
    except (ValueError, RuntimeError, MemoryError) as error:
        return ["error", "not converged"], str(error)
    verdict = judge_fit(problem, fit, cache.get_optimum(problem))
    return list_flags(verdict) + verdict.violations, format_verdict(verdict)


def main():
    arguments = parse_arguments()
    cache, totals = ReferenceCache(arguments.cache), Counter()
    for number in arguments.numbers:
        problem = generate_problem(number)
        flags, summary = check_problem(problem, cache)
        totals.update(flags)
        if flags or arguments.only:
            print(f"{number} {problem.describe()} | {summary} | {', '.join(flags)}", flush=True)
    count = len(arguments.numbers)
    converged_fraction = (count - totals["not converged"]) / count
    print(f"{count} problems, {converged_fraction:.1%} converged")
    print(", ".join(f"{flag}: {totals[flag]}" for flag in _FLAGS))
    failed = totals["error"] or totals["violation"] or converged_fraction < _MIN_CONVERGED_FRACTION
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
