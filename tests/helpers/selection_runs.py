"""Functions that fit teaching-set estimators and measure the results."""

import numpy as np
from sklearn.metrics import get_scorer

from skteach import TeachingSetSelector
from skteach._selection.learners.factory import accelerate_model


def fit_selector(learner, X, y, **params):
    """Return a TeachingSetSelector that is fitted with ``random_state=0``."""
    return TeachingSetSelector(learner, random_state=0, **params).fit(X, y)


def fit_over_seeds(learner, X, y, n_seeds=8, **params):
    """Return one fitted TeachingSetSelector for each `random_state` in ``range(n_seeds)``."""
    return [
        TeachingSetSelector(learner, random_state=seed, **params).fit(X, y)
        for seed in range(n_seeds)
    ]


def partial_fit_chunks(model, X, y, n_chunks, convert=lambda X: X, **fit_params):
    """Call ``partial_fit`` on `n_chunks` consecutive chunks, with `convert` applied to `X`."""
    for indices in np.array_split(np.arange(len(y)), n_chunks):
        chunk_params = {name: values[indices] for name, values in fit_params.items()}
        model.partial_fit(convert(X[indices]), y[indices], **chunk_params)
    return model


def compute_score_differences(selectors, full_model, scoring, X_test, y_test):
    """Return the test score of each selector's ``estimator_`` minus that of `full_model`."""
    models = [full_model, *(selector.estimator_ for selector in selectors)]
    scores = [
        get_scorer(scoring)(accelerate_model(model, None), X_test, y_test) for model in models
    ]
    return np.array(scores[1:]) - scores[0]


def compute_selected_fractions(selectors, X):
    """Return the fraction of the samples of `X` that each selector selected."""
    return np.array([len(selector.sample_indices_) / len(X) for selector in selectors])


def count_fitted_samples(spy_class):
    """Return the number of samples in each call to ``fit`` that `spy_class` recorded."""
    return [len(X) for X, _, _ in spy_class.fits]
