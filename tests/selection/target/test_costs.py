"""A learner with quadratic time or memory cost has its target fitted on a subsample."""

import tracemalloc

import numpy as np
import pytest
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from selection_datasets import make_clustered_dataset, make_regression_dataset
from selection_runs import count_fitted_samples, fit_selector
from skteach import TeachingSetRegressor, TeachingSetSelector
from skteach._selection.strategies import priorities
from skteach._selection.target import learning_curve


@pytest.fixture
def target_fit_sizes(monkeypatch):
    """Lower the subsample limit to 5,000, and record the number of samples in each target fit."""
    sizes, original_fit = [], learning_curve._fit_point

    def record_size(*args):
        sizes.append(args[4])
        return original_fit(*args)

    monkeypatch.setattr("skteach._selection.target.costs.SUBSAMPLE_SIZE", 5000)
    monkeypatch.setattr("skteach._selection.target.learning_curve.MIN_SUBSET_SIZE", 50)
    monkeypatch.setattr(learning_curve, "_fit_point", record_size)
    return sizes


@pytest.mark.slow
def test_svm_with_subsampled_target_matches_fit_on_all_samples(target_fit_sizes, monkeypatch):
    boundary_priority_calls, original_function = [], priorities.compute_boundary_priorities

    def record_call(margins):
        boundary_priority_calls.append(len(margins))
        return original_function(margins)

    monkeypatch.setattr(priorities, "compute_boundary_priorities", record_call)
    score_differences, target_score_errors = [], []
    for seed in range(4):
        train_set, test_set = make_clustered_dataset(seed)
        selector = TeachingSetSelector(SVC(), calibrate=False, random_state=seed).fit(*train_set)
        full_model = TeachingSetSelector(SVC(), strategy="support", calibrate=False).fit(*train_set)
        full_score = full_model.score(*test_set)
        score_differences.append(selector.score(*test_set) - full_score)
        target_score_errors.append(selector.target_score_ - full_score)
        assert len(selector.sample_indices_) < len(train_set[1]) / 2
    assert max(target_fit_sizes) == 5000 and boundary_priority_calls
    assert np.mean(score_differences) > -0.01 and abs(np.mean(target_score_errors)) < 0.01


@pytest.mark.parametrize("learner, reference", [(DecisionTreeClassifier(), None), (SVC(), "full")])
def test_tree_and_full_reference_targets_are_not_subsampled(target_fit_sizes, learner, reference):
    X, y = make_clustered_dataset(0)[0]
    params = {"reference": reference, "max_samples": 50, "calibrate": False}
    TeachingSetSelector(learner, **params).fit(X[:10_000], y[:10_000])
    assert max(target_fit_sizes) > 7900


def test_svm_subsample_grows_if_target_does_not_beat_baseline(target_fit_sizes):
    X, y = make_classification(
        16_000, 4, n_redundant=0, weights=[0.9], flip_y=0, class_sep=2, random_state=0
    )
    selector = TeachingSetSelector(SVC(C=0.002), max_samples=50, calibrate=False).fit(X, y)
    assert max(target_fit_sizes) > 5000 and selector.target_score_ > 0.92


def test_quadratic_memory_classifier_respects_working_memory(make_dataset, spy_class):
    X, y, *_ = make_dataset(5000, class_sep=0.7)
    with config_context(working_memory=4), pytest.warns(ConvergenceWarning, match="working_memory"):
        selector = fit_selector(spy_class(GaussianProcessClassifier()), X, y, tol=0.001)
    assert selector.stop_reason_ == "working_memory" and selector.loss_estimate_ > 0
    assert max(count_fitted_samples(spy_class)) < len(X) / 4


@pytest.mark.filterwarnings("ignore:The learner's memory is quadratic")
@pytest.mark.parametrize(
    "learner",
    [
        GaussianProcessRegressor(alpha=0.05, optimizer=None),
        TransformedTargetRegressor(KernelRidge(kernel="rbf", alpha=0.05, gamma=0.5)),
        KernelRidge(),
    ],
)
def test_kernel_regressor_never_allocates_full_kernel_matrix(learner):
    X, y, *_ = make_regression_dataset(8000)
    tracemalloc.start()
    with config_context(working_memory=32):
        model = TeachingSetRegressor(learner, random_state=0).fit(X, y + 9)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 8 * len(X) ** 2 / 2 and len(model.sample_indices_) <= 1024
