"""An alias for ``skteach.datasets._blackbox``, which pickles up to release 0.5 refer to."""

import sys
from importlib import import_module


def register_module_alias() -> None:
    """Make pickle resolve the classes of the former module through this module."""
    sys.modules["skteach.datasets._blackbox"] = sys.modules[__name__]


def __getattr__(name: str) -> type:
    if name not in ("AllButOneClassifier", "ThresholdClassifier"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # The import is deferred because skteach.datasets imports this module.
    return getattr(import_module("skteach.datasets"), name)
