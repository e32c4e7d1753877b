"""The warnings that a finished fit can emit."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array

from skteach._utils.indexing import take_rows
from skteach._utils.sklearn_private import num_samples

# A warning is attributed to the first caller outside these directories.
LIBRARY_DIRECTORIES = (
    f"{Path(__file__).parents[2]}{os.sep}",
    f"{Path(sklearn.__file__).parent}{os.sep}",
)
# A feature with values of this magnitude is reported as unscaled.
MIN_UNSCALED_VALUE = 100


class RefitWarning(UserWarning):
    """No subset of the samples with a positive weight reproduces the exact SVM in a plain refit.

    ``SVC`` includes samples of weight zero in ``gamma="scale"`` and ``class_weight="balanced"``,
    but ``fit_resample`` never returns them. See :ref:`refit`.
    """


def warn_about_refit() -> None:
    message = (
        "A plain refit on these samples differs from the SVM of all samples, whose gamma, class "
        "weights or transformers depend on samples with a sample_weight of zero. Remove those "
        "samples before fit_resample, or use estimator_, which is fitted already."
    )
    warnings.warn(message, RefitWarning, skip_file_prefixes=LIBRARY_DIRECTORIES)


def warn_about_limit(stop_reason: str, limits: dict[str, Any], X: Any) -> None:
    """Warn if one of `limits`, which maps parameter names to values, or memory ended the run."""
    if stop_reason in limits:
        message = (
            f"Teaching was ended by {stop_reason}={limits[stop_reason]}, so the set may lose more "
            f"than tol. Raise {stop_reason} to let it finish."
        ) + (_describe_unscaled_feature(X) if stop_reason == "max_time" else "")
    elif stop_reason == "working_memory":
        message = (
            "The learner's memory is quadratic in the number of samples, and a larger set would "
            "exceed scikit-learn's working_memory. So the set may lose more than tol: see "
            "loss_estimate_, and raise working_memory with sklearn.set_config."
        )
    else:
        return
    warnings.warn(message, ConvergenceWarning, skip_file_prefixes=LIBRARY_DIRECTORIES)


def _describe_unscaled_feature(X: Any) -> str:
    """Return a sentence about the largest feature of `X` if it is unscaled, and otherwise ""."""
    try:
        subset = take_rows(X, np.arange(0, num_samples(X), 1 + num_samples(X) // 256))
        magnitudes = abs(check_array(subset, accept_sparse="csr")).max(axis=0)
    except TypeError, ValueError:  # X is not numeric.
        return ""
    if (largest := magnitudes.max()) < MIN_UNSCALED_VALUE:
        return ""
    return (
        f" Column {magnitudes.argmax()} has values as large as {largest:.3g}, and unscaled "
        "features can prevent convergence: scale them, for instance with StandardScaler."
    )
