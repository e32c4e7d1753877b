"""ConvergenceWarning for a student that is far from its target."""

import warnings

import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from iterative_helpers import fit_in_chunks, make_three_classes
from skteach import OmniscientTeacherSGD


def test_fit_warning_recommends_scaling(estimator, data):
    X, y = data
    estimator.set_params(max_iter=500, tol=1e-3)
    with pytest.warns(ConvergenceWarning, match="StandardScaler") as caught:
        estimator.fit(X * [1e3, 1, 1, 1, 1, 1] + 100, y)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        estimator.fit(X, y)


@pytest.mark.parametrize("scale", [1, 20, 1e4])
def test_unscaled_feature_in_stream_converges_or_warns_once(scale):
    X, y = make_three_classes(0)
    expected = LogisticRegression().fit(X, y).score(X, y)
    X[:, 0] *= scale
    with warnings.catch_warnings(record=True, action="always") as caught:
        student = fit_in_chunks(OmniscientTeacherSGD(random_state=0), X, y, 12)
    assert ["StandardScaler" in str(each.message) for each in caught] == [True] * (scale > 100)
    assert scale > 100 or student.score(X, y) > expected - 0.03
