"""The SVM adapter against the generic adapter, which uses libsvm."""

import numpy as np
import pytest
from sklearn.svm import SVC

from skteach import TeachingSetSelector
from skteach._selection.learners.black_box import BlackBoxLearner
from skteach._selection.learners.svm import SVMLearner
from skteach._selection.pool import SampleBlock, TrainingSet
from svm_helpers import CONVERTERS, SVC_VARIANTS


def compute_margins(learner, X, y, sizes):
    """Return the margins of all samples, after warm-started fits on growing prefixes."""
    model = None
    for size in sizes:
        model = learner.fit(TrainingSet(X[:size], y[:size], {}), model)
    return learner.probe(model, SampleBlock(X, np.arange(len(y)), y)).margins


@pytest.mark.parametrize("convert", CONVERTERS)
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("svc", SVC_VARIANTS)
def test_svm_and_generic_adapters_misclassify_same_samples(
    make_dataset, monkeypatch, svc, n_classes, convert
):
    monkeypatch.setattr("skteach._selection.learners.svm.TRIAL_TOL_FRACTION", 0)
    monkeypatch.setattr("skteach._svm.solver.one_vs_one.MAX_SMALL_CLASS_SIZE", 120)
    X, y, *_ = make_dataset(700, n_classes, n_features=60)
    expected = compute_margins(BlackBoxLearner(svc, np.unique(y)), convert(X), y, [500])
    actual = compute_margins(SVMLearner(svc, n_jobs=1), convert(X), y, [100, 500])
    assert 0 < np.mean(expected < 0) < 0.8
    assert np.mean(np.sign(actual) != np.sign(expected)) < 0.005
    if n_classes == 2:
        np.testing.assert_allclose(actual, expected, atol=0.01)


@pytest.mark.parametrize("transform", [lambda X: X + 1e7, lambda X: X * 1e25, lambda X: X * 1e-25])
def test_margins_are_invariant_to_extreme_offset_and_scale(make_dataset, transform):
    X, y, *_ = make_dataset(900)
    margins = [compute_margins(SVMLearner(SVC(), 1), data, y, [600]) for data in (X, transform(X))]
    np.testing.assert_allclose(*margins, atol=0.05)


def test_max_iter_gives_libsvm_iterate(make_dataset):
    X, y, *_ = make_dataset(900)
    svc = SVC(max_iter=10)
    with pytest.warns(UserWarning, match="terminated early"):
        margins = [
            compute_margins(each, X, y, [600])
            for each in (SVMLearner(svc, 1), BlackBoxLearner(svc, np.r_[0, 1]))
        ]
    np.testing.assert_allclose(*margins, atol=1e-4)


def test_svc_subclass_uses_generic_adapter(make_dataset):
    class InvertedSVC(SVC):
        def predict(self, X):
            return 1 - super().predict(X)

    X, y, *_ = make_dataset()
    selector = TeachingSetSelector(InvertedSVC(), reference=0, tol=0, random_state=0).fit(X, y)
    np.testing.assert_array_equal(selector.predict(X), selector.estimator_.predict(X))
    assert selector.history_["score"][0] == pytest.approx(selector.score(X, y))
