"""Reports a fit to the callbacks that scikit-learn's `set_callbacks` registered."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any, cast

from sklearn import get_config
from sklearn.callback import with_callbacks
from sklearn.utils.metadata_routing import process_routing


def has_callbacks(estimator: Any) -> bool:
    return "_skl_callbacks" in vars(estimator)


def _route_to_hooks(estimator: Any, caller: str, metadata: dict[str, Any]) -> Any:
    """Returns the metadata for each hook, keyed by the hook's name."""
    if get_config()["enable_metadata_routing"]:
        return process_routing(estimator, caller, **metadata)["callback"]
    return estimator._get_manual_callback_params(metadata.get("sample_weight"))


@with_callbacks  # type: ignore[untyped-decorator]
def run_fit_task(estimator: Any, fit: Callable[[], object], x: Any, y: Any, metadata: Any) -> None:
    """Runs `fit` as a task without subtasks. `metadata` is keyed by hook name."""
    context = estimator._init_callback_context()
    task = {"estimator": estimator, "X": x, "y": y}
    context.call_on_fit_task_begin(**task, metadata=metadata["on_fit_task_begin"])
    fit()
    context.call_on_fit_task_end(
        **task, metadata=metadata["on_fit_task_end"], reconstruction_attributes={}
    )


def _call_with_callbacks(method: Any, estimator: Any, arguments: Any, keywords: Any) -> Any:
    """With metadata routing, a keyword that `method` does not accept goes only to callbacks."""
    method_signature, routed_only = signature(method), {}
    if get_config()["enable_metadata_routing"]:
        names = keywords.keys() - method_signature.parameters.keys()
        routed_only = {name: keywords.pop(name) for name in names}
    bound = method_signature.bind(estimator, *arguments, **keywords)
    metadata = bound.arguments | routed_only
    del metadata["self"]
    x, y = metadata.pop("X"), metadata.pop("y", None)
    hook_metadata = _route_to_hooks(estimator, method.__name__, metadata)
    run_fit_task(estimator, lambda: method(*bound.args, **bound.kwargs), x, y, hook_metadata)
    return estimator


def notify_callbacks[Method: Callable[..., Any]](method: Method) -> Method:
    """Decorates `fit` or `partial_fit`. Without callbacks, the cost is one lookup."""

    @wraps(method)
    def wrapper(self: Any, *arguments: Any, **keywords: Any) -> Any:
        if has_callbacks(self):
            return _call_with_callbacks(method, self, arguments, keywords)
        return method(self, *arguments, **keywords)

    return cast(Method, wrapper)
