"""Python code that runs in the middle of a library call: signal handlers, kernels and the bar.

ctypes prints and drops whatever a callback raises. A `try` in the callback is not enough, because
on the main thread a signal handler may raise as the function is entered. So the library resumes a
generator there, which is already inside its `try`, and calls functions only on other threads.
"""

import threading
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
from numpy.ctypeslib import as_array
from tqdm import tqdm

from ._dataset import Array
from ._library import (
    Handle,
    KernelFunction,
    PollFunction,
    ProgressFunction,
    SumFunction,
    call,
    get_status,
    lib,
)
from ._params import Params
from ._scopes import CHECKPOINT, WORKERS, Workers

# Each poll takes the GIL, for which a busy thread may keep it waiting 5 ms.
_POLL_SECONDS = 0.1


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _handle_signals(raised: list[BaseException]) -> Generator[int]:
    """Each step lets Python run the handlers of pending signals. It ends when one raises."""
    try:
        for _ in repeat(None):
            yield 0
    except GeneratorExit:
        return
    except BaseException as error:
        raised.append(error)


class _Poll:
    """A callback that lets signal handlers run, and a cancel flag that polls it."""

    def __init__(self) -> None:
        self.raised: list[BaseException] = []
        self.steps = _handle_signals(self.raised)
        self._as_parameter_ = PollFunction(partial(next, self.steps, 1))
        self.cancel = Handle(lib.lc_cancel_free, lib.lc_cancel_new)
        lib.lc_cancel_set_poll(self.cancel, self, None)


# Making one takes a twentieth of a small fit, so it is kept for the next.
_idle_polls: list[_Poll] = []


def _run_with_poll[T](work: Callable[[_Poll], T]) -> T:
    """Raises what a signal handler raised while the library was calling the poll."""
    poll = _idle_polls.pop() if _idle_polls else _Poll()
    try:
        next(poll.steps)
        return work(poll)
    finally:
        if poll.raised:
            raise poll.raised.pop() from None
        _idle_polls.append(poll)


def _fit_with_poll[T](params: Params, fit: Callable[[], T], poll: _Poll) -> T:
    params.lend(lib.lc_params_set_progress, poll, None)
    lib.lc_params_set_progress_interval(params, _POLL_SECONDS)
    return fit()


def _predict_with_poll[T](predict: Callable[[], T], poll: _Poll) -> T:
    previous = None
    try:
        previous = lib.lc_cancel_bind(poll.cancel)
        return predict()
    finally:
        lib.lc_cancel_bind(previous)


def run_prediction[T](predict: Callable[[], T]) -> T:
    """Runs a prediction so that Ctrl-C, or any signal handler that raises, stops it."""
    return _run_with_poll(partial(_predict_with_poll, predict)) if _on_main_thread() else predict()


class Relay:
    """Carries exceptions across the library: out of callbacks, and an interrupt into them."""

    def __init__(self) -> None:
        self._raised: list[BaseException] = []
        self._interrupted = threading.Event()

    def callback(self, prototype: Any, function: Callable[..., object], stops: bool = True) -> Any:
        """With `stops`, the callback also fails once there has been an interrupt."""
        raised, interrupted = self._raised, self._interrupted

        def guarded(_user: int, *arguments: Any) -> bool:
            try:
                function(*arguments)
            except BaseException as error:
                raised.append(error)
                return True
            return stops and interrupted.is_set()

        return prototype(guarded)

    def run[T](self, work: Callable[[], T]) -> T:
        """`work` may outlast an interrupt, so it must hold all the memory that it uses."""
        self._interrupted.clear()
        try:
            return self._run_in_thread(work) if _on_main_thread() else work()
        except RuntimeError as error:
            raise next(iter(self._raised), error) from None
        finally:
            self._raised.clear()

    def _run_in_thread[T](self, work: Callable[[], T]) -> T:
        with ThreadPoolExecutor(1) as pool:
            try:
                wait([future := pool.submit(work)])
            except BaseException:
                self._interrupted.set()
                raise
        return future.result()


class Kernel(Relay):
    """A function of two matrices as the library's callback."""

    def __init__(self, function: Callable[[Array, Array], Any]) -> None:
        super().__init__()
        self.function = function

        def fill(a: Any, a_rows: int, b: Any, b_rows: int, columns: int, out: Any) -> None:
            left, right = as_array(a, (a_rows, columns)), as_array(b, (b_rows, columns))
            values = np.asarray(function(left.copy(), right.copy()))
            if values.shape != (a_rows, b_rows):
                raise ValueError(f"the kernel gave {values.shape}, not {(a_rows, b_rows)}")
            as_array(out, values.shape)[:] = values

        self._as_parameter_ = self.callback(KernelFunction, fill)


# Whether the other workers have received the status of the current fit.
_WORKERS_NOTIFIED = ContextVar("workers_notified", default=False)


def _make_sum_callback(relay: Relay, workers: Workers) -> Any:
    """It keeps working after an interrupt, because it carries the cancellation to the others."""
    return relay.callback(
        SumFunction, lambda values, count: workers.sum_in_place(as_array(values, (count,))), False
    )


def _abort_workers(workers: Workers, error: BaseException) -> None:
    relay = Relay()
    message = (str(error) or type(error).__name__).encode(errors="replace")
    arguments = (workers.rank, workers.size, _make_sum_callback(relay, workers), None)
    # The call always raises the shared error, and the caller raises the original instead.
    with suppress(Exception):
        relay.run(partial(call, lib.lc_workers_abort, *arguments, get_status(error), message))


def run_as_worker[T](fit: Callable[[], T]) -> T:
    """Runs `fit`. If it raises before it reaches the library, any other workers get its error."""
    if not (workers := WORKERS.get()):
        return fit()
    _WORKERS_NOTIFIED.set(False)
    try:
        return fit()
    except BaseException as error:
        if not _WORKERS_NOTIFIED.get():
            _WORKERS_NOTIFIED.set(True)
            _abort_workers(workers, error)
        raise


def run_fit[T](params: Params, fit: Callable[[], T], kernel: Kernel | None, verbose: bool) -> T:
    """Runs a fit with these options so that Ctrl-C, or any signal handler that raises, stops it."""
    if checkpoint := CHECKPOINT.get():
        params.lend(lib.lc_params_borrow_checkpoint, *checkpoint)
    workers = WORKERS.get()
    if not kernel and not verbose and not workers:
        return _run_with_poll(partial(_fit_with_poll, params, fit)) if _on_main_thread() else fit()
    relay = kernel or Relay()
    layout = "{percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    with tqdm(total=1.0, bar_format=layout, disable=not verbose) as bar:

        def draw(fraction: float, iteration: int, objective: float, gap: float) -> None:
            bar.set_postfix(iteration=iteration, objective=objective, gap=gap, refresh=False)
            bar.update(fraction - bar.n)

        params.lend(lib.lc_params_set_progress, relay.callback(ProgressFunction, draw), None)
        params.lend(lib.lc_params_set_kernel, kernel, None)
        if workers:
            add = _make_sum_callback(relay, workers)
            params.lend(
                partial(call, lib.lc_params_set_workers), workers.rank, workers.size, add, None
            )
            _WORKERS_NOTIFIED.set(True)
        result = relay.run(fit)
        bar.update(1 - bar.n)  # the library may have last spoken well before the end
        return result
