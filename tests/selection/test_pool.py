"""The pool: precomputed matrices, memory maps and degenerate class distributions."""

import numpy as np
import pytest
from sklearn.decomposition import KernelPCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from selection_datasets import make_regression_dataset
from skteach import TeachingSetRegressor, TeachingSetSelector


@pytest.mark.parametrize(
    "learner, compute_pairwise",
    [
        (SVC(kernel="precomputed"), rbf_kernel),
        (make_pipeline(KernelPCA(5, kernel="precomputed"), SVC()), linear_kernel),
        (KNeighborsClassifier(metric="precomputed"), pairwise_distances),
    ],
)
def test_precomputed_matrix_is_sliced_on_both_axes(make_dataset, learner, compute_pairwise):
    X, y, X_test, y_test = make_dataset(600, class_sep=2)
    selector = TeachingSetSelector(learner, random_state=0)
    X_selected, _ = selector.fit_resample(compute_pairwise(X), y)
    np.testing.assert_allclose(X_selected, compute_pairwise(X[selector.sample_indices_]), atol=1e-6)
    assert len(X_selected) < 0.9 * len(X)
    assert selector.score(compute_pairwise(X_test, X), y_test) > 0.9
    assert cross_val_score(selector, compute_pairwise(X), y, cv=2).mean() > 0.9


def test_regressor_accepts_precomputed_kernel():
    X, y, X_test, y_test = make_regression_dataset(1000)
    model = TeachingSetRegressor(SVR(kernel="precomputed"), tol=0.05, random_state=0)
    model.fit(rbf_kernel(X, gamma=2), y)
    assert len(model.sample_indices_) < 500
    assert model.score(rbf_kernel(X_test, X, gamma=2), y_test) > 0.85


@pytest.mark.parametrize("strategy", ["adaptive", "support"])
def test_read_only_memory_map_matches_array(make_dataset, tmp_path, strategy):
    X, y, *_ = make_dataset()
    np.save(tmp_path / "X.npy", X.astype(np.float32))
    selector = TeachingSetSelector(strategy=strategy, random_state=0)
    expected = selector.fit(X.astype(np.float32), y).sample_indices_
    selector.fit(np.load(tmp_path / "X.npy", mmap_mode="r"), y)
    np.testing.assert_array_equal(selector.sample_indices_, expected)


@pytest.mark.parametrize("strategy", ["adaptive", "set_cover", "support"])
def test_sorted_labels_with_conflicting_duplicates_and_singleton_class(make_dataset, strategy):
    X, y, X_test, y_test = make_dataset(600)
    X, y = np.vstack([X, X[:30], X[:1] + 9]), np.concatenate([y, 1 - y[:30], [2]])
    X, y = X[np.argsort(y)], np.sort(y)
    selector = TeachingSetSelector(strategy=strategy, random_state=0).fit(X, y)
    assert len(X) - 1 in selector.sample_indices_
    assert selector.score(X_test, y_test) > SVC().fit(X, y).score(X_test, y_test) - 0.02


@pytest.mark.parametrize("reference", [None, "full"])
@pytest.mark.parametrize("last_step", [LogisticRegression(), SVC()])
def test_in_place_transformer_changes_neither_input_nor_selection(
    make_dataset, last_step, reference
):
    X, y, *_ = make_dataset(600)
    X_input = 5 * X + 10
    selections = [
        TeachingSetSelector(
            make_pipeline(StandardScaler(copy=copy), last_step), reference=reference, random_state=0
        )
        .fit(X_input, y)
        .sample_indices_
        for copy in (True, False)
    ]
    np.testing.assert_array_equal(*selections)
    np.testing.assert_array_equal(X_input, 5 * X + 10)
