"""The attributes that describe a run: `history_`, `teaching_rounds_` and `n_iter_`."""

import pandas as pd
import pytest
from sklearn.datasets import make_moons
from sklearn.svm import SVC

from selection_assertions import assert_rounds_match_history
from skteach import TeachingSetSelector


def test_history_has_one_entry_per_round(make_dataset):
    X, y, *_ = make_dataset()
    selector = TeachingSetSelector(random_state=0).fit(X, y)
    history = pd.DataFrame(selector.history_).set_index("n_samples")
    assert len(history) == selector.n_iter_
    assert history.index.is_monotonic_increasing and history.index.is_unique
    assert (history[["fit_time", "probe_time"]] > 0).all(axis=None)
    score = history.loc[len(selector.sample_indices_), "score"]
    assert score == pytest.approx(selector.score(X, y), abs=1e-3)


@pytest.mark.parametrize("tol, stop_reason", [(0.02, "plateau"), (1e-9, "all_rows")])
def test_sample_indices_prefix_reproduces_validation_score_of_its_round(
    make_dataset, spy_class, tol, stop_reason
):
    X, y, *_ = make_dataset(2000, class_sep=1)
    selector = TeachingSetSelector(spy_class(SVC()), tol=tol, random_state=0).fit(X, y)
    assert selector.stop_reason_ == stop_reason
    assert_rounds_match_history(selector)
    validation_indices = selector._checkpoint["validation_indices"]
    X_val, y_val = X[validation_indices], y[validation_indices]
    history = pd.DataFrame(selector.history_).dropna()
    for n_selected, score in zip(history["n_samples"], history["validation_score"], strict=True):
        indices = selector.sample_indices_[:n_selected]
        assert not set(indices) & set(validation_indices)
        model = SVC().fit(X[indices], y[indices])
        assert model.score(X_val, y_val) == pytest.approx(score, abs=2e-3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_n_iter_counts_rounds_of_last_run(method):
    X, y = make_moons(1550, noise=0.2, random_state=0)
    selector = TeachingSetSelector(max_iter=3, warm_start=True, random_state=0)
    for n_samples in (400, 800, 1550):
        assert 1 <= getattr(selector, method)(X[:n_samples], y[:n_samples]).n_iter_ <= 3
    assert len(selector.history_["n_samples"]) > 3
