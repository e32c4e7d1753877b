"""Seeding the ``random_state`` parameters that the user left as None, and resetting them."""

from typing import Any

from sklearn.base import clone


def find_unset_seeds(estimator: Any) -> list[str]:
    """Return the names of the (nested) ``random_state`` parameters that are None."""
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return [
        name
        for name, value in params.items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]


def set_seeds(estimator: Any, names: list[str], seed: int | None) -> Any:
    """Set the parameters `names` to `seed`, and return `estimator`."""
    if names:
        estimator.set_params(**dict.fromkeys(names, seed))
    return estimator


def clone_with_seed(estimator: Any, seed: int) -> Any:
    """Return a clone of `estimator` in which every unset ``random_state`` is `seed`."""
    return set_seeds(clone(estimator, safe=False), find_unset_seeds(estimator), seed)
