"""Calls functions in a long-lived process of another Python environment.

One process serves a peer for the whole run, so a JIT compiler runs once. Requests and results are
pickled over the worker's standard input and output.
"""

import atexit
import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

ROOT = Path(__file__).parents[2]

# NumPy 1 cannot load the arrays that NumPy 2 writes with protocol 5.
PICKLE_PROTOCOL = 4


def send_message(stream: IO[bytes], message: Any) -> None:
    pickle.dump(message, stream, PICKLE_PROTOCOL)
    stream.flush()


class Worker:
    def __init__(self, environment: str | None) -> None:
        """Raises FileNotFoundError if `./dev bench` has not built the environment."""
        python = ROOT / f"build/bench-{environment}/bin/python" if environment else sys.executable
        self.process = subprocess.Popen(
            [python, "-m", __name__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT
        )
        atexit.register(self.process.communicate)

    def call_function[T](self, function: Callable[..., T], *arguments: Any) -> T:
        """If `function` raises, the worker prints the traceback and this raises EOFError."""
        assert self.process.stdin
        assert self.process.stdout
        send_message(self.process.stdin, (function, arguments))
        result: T = pickle.load(self.process.stdout)
        return result


def serve_requests() -> None:
    warnings.simplefilter("ignore")
    results = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a peer's output must not corrupt a result
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, arguments = pickle.load(sys.stdin.buffer)
        send_message(results, function(*arguments))


if __name__ == "__main__":
    serve_requests()
