"""On every code path, the final fit emits the SVM's own warnings once, and no others."""

import warnings

import pytest
from sklearn.datasets import make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from skteach import TeachingSetRegressor, TeachingSetSelector
from skteach._selection.learners.svm import SVMLearner
from skteach._selection.pool import TrainingSet
from skteach._svm.conversion.factory import make_problem
from skteach._svm.model import SVMModel

X, y = make_moons(400, noise=0.2, random_state=0)


class FitWarning(UserWarning):
    """Represents any warning of the SVM's ``fit``, such as a deprecation."""


def record_categories(function, *args, **kwargs):
    with warnings.catch_warnings(record=True, action="always") as caught:
        function(*args, **kwargs)
    return [warning.category for warning in caught]


@pytest.fixture(params=[SVC, SVR])
def svm(request, monkeypatch):
    """Return an SVM whose ``fit`` emits a `FitWarning`."""

    def fit(self, X, y, sample_weight=None):
        warnings.warn("from fit", FitWarning, stacklevel=1)
        return original_fit(self, X, y, sample_weight)

    original_fit = request.param.fit
    monkeypatch.setattr(request.param, "fit", fit)
    return request.param()


@pytest.mark.parametrize("in_pipeline", [False, True])
@pytest.mark.parametrize("path", ["libsvm", "step_limit", "solver", "fallback", "support"])
def test_final_fit_warns_once(svm, monkeypatch, path, in_pipeline):
    if path == "step_limit":
        monkeypatch.setattr("skteach._selection.learners.svm.get_libsvm_max_iter", lambda *_: 1)
    if path in ("solver", "fallback"):
        monkeypatch.setattr("skteach._selection.learners.svm.is_small_problem", lambda _: False)
    if path == "fallback":  # `to_estimator` rejects this solution, and calls `fit_natively`.
        to_libsvm = SVMModel.to_libsvm
        monkeypatch.setattr(SVMModel, "to_libsvm", lambda self: [-part for part in to_libsvm(self)])
    model = (TeachingSetSelector if isinstance(svm, SVC) else TeachingSetRegressor)(
        make_pipeline(StandardScaler(), svm) if in_pipeline else svm,
        strategy="support" if path == "support" else "adaptive",
        random_state=0,
    )
    assert record_categories(model.fit, X, y) == [FitWarning]


def test_internal_step_limit_does_not_warn(svm):
    problem = make_problem(svm, X, y, {})
    assert record_categories(problem.fit_natively, 1) == [FitWarning]


def test_user_max_iter_warns(svm):
    learner = SVMLearner(svm.set_params(max_iter=1), n_jobs=1)
    categories = record_categories(learner.fit, TrainingSet(X, y, {}), final=True)
    assert categories == [FitWarning, ConvergenceWarning]


@pytest.mark.parametrize("strategy", ["adaptive", "support"])
@pytest.mark.parametrize("probability", [False, True])
def test_deprecated_probability_warns_once(strategy, probability):
    selector = TeachingSetSelector(SVC(probability=probability), strategy=strategy, random_state=0)
    assert record_categories(selector.fit, X, y) == [FutureWarning]
