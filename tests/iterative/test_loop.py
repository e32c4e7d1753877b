"""The step loop: history, progress output and divergence."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss

from iterative_helpers import assert_raises_without_change
from skteach import ImitationTeacherSGD, OmniscientTeacherSGD, OmniscientTeacherSGDRegressor


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("n_candidates", [None, 20])
def test_history_matches_final_model(n_classes, n_candidates, make_dataset):
    X, y = make_dataset(n_classes)
    student = OmniscientTeacherSGD(alpha=0.1, max_iter=77, tol=0, n_candidates=n_candidates)
    history = pd.DataFrame(student.fit(X, y).history_)
    objective = log_loss(y, student.predict_proba(X)) + 0.05 * np.sum(student.coef_**2)
    gap = np.append(
        student.coef_ - student.target_coef_, student.intercept_ - student.target_intercept_
    )
    assert_allclose(history.iloc[-1], [77, np.linalg.norm(gap), objective])
    assert len(history) == 77 > history["objective"].count() > 10


def test_progress_bar_requires_verbose(estimator, data, capsys):
    estimator.fit(*data)
    assert capsys.readouterr() == ("", "")
    estimator.set_params(verbose=1).fit(*data)
    assert "40/40" in capsys.readouterr().err


def test_divergence_raises_error(make_dataset):
    X, y = make_dataset(0)
    student = OmniscientTeacherSGDRegressor(teaching="random", random_state=0).partial_fit(X, y)
    student.set_params(eta0=50)
    assert_raises_without_change(student, "diverged.*eta0", lambda: student.partial_fit(X, y))
    student = ImitationTeacherSGD(eta_v=100, tol=0)
    assert_raises_without_change(student, "diverged.*eta_v", lambda: student.fit(X, y > 0))
