"""Peers that run at a tuned tolerance, in long-lived processes.

These modules, and those that they import, also run on the oldest Python of bench/environments.
"""
