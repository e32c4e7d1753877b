"""A whole run: the final model, interruption and progress output."""

import threading

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skteach import TeachingSetSelector


@pytest.mark.parametrize("strategy", ["adaptive", "set_cover"])
@pytest.mark.parametrize(
    "learner",
    [
        SVC(class_weight="balanced"),
        make_pipeline(StandardScaler(), SVC(kernel="poly")),
        LogisticRegression(),
        RandomForestClassifier(5, random_state=0),
    ],
)
def test_refit_on_selected_samples_matches_selector(make_dataset, learner, strategy):
    X, y, X_test, _ = make_dataset(600, n_classes=3, weights=[0.6, 0.3])
    selector = TeachingSetSelector(learner, strategy=strategy, tol=0.1, random_state=0)
    X_selected, y_selected = clone(selector).fit_resample(X, y)
    indices = selector.fit(X, y).sample_indices_
    assert len(set(indices)) == len(indices) < len(X)
    np.testing.assert_array_equal(X_selected, X[indices])
    refitted_model = clone(learner).fit(X_selected, y_selected)
    np.testing.assert_array_equal(refitted_model.predict(X_test), selector.predict(X_test))
    assert repr(selector.estimator_) == repr(learner)


@pytest.mark.parametrize("was_fitted", [False, True])
def test_keyboard_interrupt_stops_workers_and_keeps_attributes(
    make_dataset, monkeypatch, was_fitted
):
    monkeypatch.setattr("skteach._utils.workers.MIN_PARALLEL_SECONDS", -1)
    X, y, *_ = make_dataset(3000)
    selector = TeachingSetSelector(LogisticRegression(), n_jobs=2, tol=0.1, random_state=0)
    if was_fitted:
        selector.fit(X[:100, :4], y[:100])
    attributes_before, threads_before = dict(vars(selector)), set(threading.enumerate())

    def raise_interrupt(self, X):
        raise KeyboardInterrupt

    monkeypatch.setattr(LogisticRegression, "predict_proba", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        selector.fit(X, y)
    for thread in set(threading.enumerate()) - threads_before:
        thread.join(10)
        assert not thread.is_alive()
    assert vars(selector).keys() == attributes_before.keys()
    assert all(vars(selector)[name] is value for name, value in attributes_before.items())
    if not was_fitted:
        with pytest.raises(NotFittedError):
            selector.predict(X)


def test_verbose_reports_each_phase_and_loss(make_dataset, capsys):
    X, y, *_ = make_dataset(3000)
    silent_selector = TeachingSetSelector(random_state=0).fit(X, y)
    assert capsys.readouterr() == ("", "")
    selector = TeachingSetSelector(random_state=0, verbose=1).fit(X, y)
    lines = [line.rpartition("\r")[2] for line in capsys.readouterr().err.strip("\n").split("\n")]
    assert [line.split()[0] for line in lines] == ["Target", "Teaching", "Solving", "Calibrating"]
    assert all("n_samples=" in line and "loss=" in line for line in lines[:3])
    assert f"round={selector.n_iter_}" in lines[1] and "score=" in lines[1]
    assert f"loss={selector.loss_estimate_:.4f}" in lines[2]
    assert f"n_samples={len(selector.sample_indices_)}" in lines[2]
    np.testing.assert_array_equal(selector.sample_indices_, silent_selector.sample_indices_)


def test_verbose_reports_solver_steps(make_dataset, capsys, monkeypatch):
    monkeypatch.setattr("skteach._utils.progress.REFRESH_INTERVAL_SECONDS", 0)
    TeachingSetSelector(strategy="support", verbose=1).fit(*make_dataset(4000)[:2])
    stderr = capsys.readouterr().err
    assert "Solving" in stderr and stderr.count("solver_steps=") > 2 and "loss=0.0000" in stderr
