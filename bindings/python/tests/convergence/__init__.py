"""Checks `converged` and `gap_bound` against an independent solver, on generated problems."""
