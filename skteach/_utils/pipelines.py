"""Access to the steps of an estimator that may be a nested Pipeline, or a subclass of Pipeline."""

from collections import Counter
from typing import Any

from sklearn.pipeline import Pipeline


def get_last_step_path(estimator: Any) -> list[tuple[str, Any]]:
    """Return the ``(name, step)`` of the last step at each nesting level, outermost first."""
    path = []
    while isinstance(estimator, Pipeline) and estimator.steps:
        path.append(estimator.steps[-1])
        estimator = path[-1][1]
    return path


def get_last_step(estimator: Any) -> Any:
    """Return the innermost last step, or `estimator` itself if it is not a Pipeline."""
    path = get_last_step_path(estimator)
    return path[-1][1] if path else estimator


def replace_last_step(estimator: Any, new_step: Any) -> Any:
    """Replace the innermost last step with `new_step`, in place, and return the estimator."""
    if not get_last_step_path(estimator):
        return new_step
    name, step = estimator.steps[-1]
    estimator.steps = [*estimator.steps[:-1], (name, replace_last_step(step, new_step))]
    return estimator


def split_pipeline(estimator: Any, split_subclasses: bool = False) -> tuple[list[Any], Any]:
    """Return the transformers of a (nested) Pipeline, and its last step.

    A subclass of Pipeline may do more than apply its transformers, such as resample. So it counts
    as a single step, unless `split_subclasses` is set.
    """
    if not get_last_step_path(estimator) or not (split_subclasses or type(estimator) is Pipeline):
        return [], estimator
    *outer_steps, last_step = (step for _, step in estimator.steps)
    transformers = [step for step in outer_steps if step not in (None, "passthrough")]
    inner_transformers, last_step = split_pipeline(last_step, split_subclasses)
    return transformers + inner_transformers, last_step


def apply_transformers(transformers: list[Any], X: Any) -> Any:
    """Apply fitted transformers to `X`, in order."""
    for transformer in transformers:
        X = transformer.transform(X)
    return X


def name_estimators(estimators: list[Any]) -> dict[str, Any]:
    """Name each estimator by the class of its last step, with a number if that occurs twice."""
    names = [type(get_last_step(each)).__name__ for each in estimators]
    counts, seen, named = Counter(names), Counter[str](), {}
    for name, estimator in zip(names, estimators, strict=True):
        seen[name] += 1
        named[name if counts[name] == 1 else f"{name}-{seen[name]}"] = estimator
    return named
