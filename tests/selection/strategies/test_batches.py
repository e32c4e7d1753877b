"""On a large pool, each round probes only a subset of the samples as candidates."""

import numpy as np
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from selection_datasets import make_clustered_dataset
from selection_runs import count_fitted_samples, fit_selector
from skteach._selection.strategies import batches


def test_large_pool_is_never_fitted_or_probed_entirely(spy_class):
    X, y = make_moons(200_000, noise=0.3, random_state=0)
    selector = fit_selector(spy_class(LogisticRegression()), X, y)
    assert max(count_fitted_samples(spy_class)) < len(X) / 3
    assert sum(spy_class.probes) < len(spy_class.fits) * len(X) / 3
    assert selector.score(X, y) >= LogisticRegression().fit(X, y).score(X, y) - 0.02


def test_skipped_candidates_are_rarely_inside_margin(monkeypatch):
    counts, original_probe = [], batches.probe_candidates

    def probe_and_compare(learner, prober, latest, previous_margins, max_samples):
        result = original_probe(learner, prober, latest, previous_margins, max_samples)
        unselected = np.setdiff1d(np.arange(len(result)), latest.indices)
        margins, exact_margins = result[unselected], latest.probe.compute_margins(unselected)
        # A candidate that was not probed again holds a lower bound above 1, not its exact margin.
        is_outside = margins > 1
        np.testing.assert_allclose(margins[~is_outside], exact_margins[~is_outside], atol=1e-4)
        is_skipped = ~np.isclose(margins, exact_margins, atol=1e-4)
        is_inside = exact_margins <= 1
        counts.append(
            [len(unselected), is_skipped.sum(), is_inside.sum(), is_inside[is_outside].sum()]
        )
        return result

    monkeypatch.setattr(batches, "probe_candidates", probe_and_compare)
    (X, y), _ = make_clustered_dataset(0)
    fit_selector(SVC(), X, y, tol=1e-4, max_samples=3000)
    n_candidates, n_skipped, n_inside, n_missed = np.sum(counts, axis=0)
    assert n_skipped > n_candidates / 10 and n_missed < n_inside / 100
