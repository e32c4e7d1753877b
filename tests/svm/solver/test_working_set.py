"""`solve_dual` against the KKT conditions in float64, and against libsvm."""

import time
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import make_moons
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from skteach._svm.solver.resources import Resources
from skteach._utils.threads import ThreadPool
from svm_helpers import (
    compute_gram,
    compute_kkt_violation,
    run_solver,
)


@given(
    seed=st.integers(0, 999),
    n_samples=st.integers(4, 300),
    kernel=st.sampled_from(["rbf", "linear", "poly"]),
    C=st.sampled_from([0.01, 1, 100]),
    gamma=st.sampled_from([0.003, 0.3, 30]),
    offset=st.sampled_from([0, 50]),
    has_ties=st.booleans(),
    is_warm=st.booleans(),
)
def test_solution_is_optimal(seed, n_samples, kernel, C, gamma, offset, has_ties, is_warm):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_samples, 3))
    X = X.round() if has_ties else X  # Then most samples have duplicates, often of the other class.
    signs = np.where(X[:, 0] + rng.normal(size=n_samples) > 0, 1.0, -1.0)
    signs[:2], weights = (1, -1), rng.choice([0.1, 1, 3], n_samples)
    gamma, offset = (min(gamma, 0.3), 0) if kernel == "poly" else (gamma, offset)
    svc = SVC(kernel=kernel, C=C, gamma=gamma, degree=2, coef0=1)
    lower, upper = np.sort([0 * signs, C * weights * signs], axis=0)
    start = rng.normal(size=n_samples) * C if is_warm else None
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("skteach._svm.solver.working_set.BLOCK_SIZE", 32)
        solution = run_solver(svc, X + offset, signs, lower, upper, start=start)
    coef, K = solution.coef, compute_gram(svc, X, gamma)
    assert solution.converged and (lower <= coef).all() and (coef <= upper).all()
    assert abs(coef.sum()) < 1e-9 * C * n_samples
    assert compute_kkt_violation(K, coef, signs, lower, upper) <= svc.tol * (1 + 1e-4)

    libsvm_coef = np.zeros(n_samples)
    svc.fit(X, signs, sample_weight=weights)
    libsvm_coef[svc.support_] = svc.dual_coef_[0]
    objective, expected = (signs @ each - each @ K @ each / 2 for each in (coef, libsvm_coef))
    assert objective >= expected - 1e-4 * abs(expected) > 0 - 1e-9


@pytest.mark.parametrize("case", ["outliers", "large C", "wide"])
def test_solution_is_certified_when_float32_is_inaccurate(case):
    X, y = make_moons(2500, noise=0.25, random_state=0)
    rng = np.random.default_rng(0)
    X = np.c_[X, 0.02 * rng.normal(size=(len(X), 300 if case == "wide" else 1))]
    X[: 15 * (case == "outliers"), 2] = -9999
    svc, signs = SVC(gamma=1, C=3000 if case == "large C" else 1), 2.0 * y - 1
    bounds = np.sort([0 * signs, svc.C * signs], axis=0)
    coef = run_solver(svc, X, signs, *bounds).coef
    assert compute_kkt_violation(compute_gram(svc, X, 1), coef, signs, *bounds) <= svc.tol * (
        1 + 1e-4
    )


def test_free_samples_may_exceed_working_set_size():
    rng = np.random.default_rng(0)
    X, signs = rng.normal(size=(2500, 700)), rng.choice([-1.0, 1.0], 2500)
    svc, bounds = SVC(gamma=0.002), np.sort([0 * signs, 100 * signs], axis=0)
    coef = run_solver(svc, X, signs, *bounds).coef
    assert np.count_nonzero(coef) > 2400
    assert compute_kkt_violation(
        compute_gram(svc, X, svc.gamma), coef, signs, *bounds
    ) <= svc.tol * (1 + 1e-4)


def test_warm_start_reduces_step_count():
    X, y = make_moons(4000, noise=0.3, random_state=0)
    problem = SVC(gamma=1), X, 2.0 * y - 1, y - 1.0, y + 0.0
    cold = run_solver(*problem)
    start = cold.coef * (np.arange(len(y)) >= 100)  # It no longer sums to zero.
    warm = run_solver(*problem, start=start)
    assert warm.n_steps < cold.n_steps / 2
    np.testing.assert_allclose(warm.decision_values, cold.decision_values, atol=0.01)


def test_deadline_stops_non_converging_solve(disable_newton_steps):
    X, y = make_moons(2000, noise=0.3, random_state=0)
    problem = SVC(kernel="linear", gamma=1), X * [1e5, 1], 2.0 * y - 1, y - 1.0, y + 0.0
    assert not run_solver(
        *problem, Resources(ThreadPool(), 2**28, time.perf_counter() + 0.1)
    ).converged


def test_excessive_kernel_values_raise():
    X, y = make_moons(300, noise=0.3, random_state=0)
    problem = SVC(kernel="poly", gamma=1), 1e6 + X, 2.0 * y - 1, y - 1.0, y + 0.0
    with pytest.raises(ValueError, match="Scale the features"):
        run_solver(*problem, start=np.where(y, 1.0, -1.0))


def test_peak_memory_respects_working_memory():
    X, y = make_moons(6000, noise=0.3, random_state=0)
    problem = SVC(gamma=300), X, 2.0 * y - 1, y - 1.0, y + 0.0
    expected = run_solver(*problem).decision_values
    tracemalloc.start()
    values = run_solver(*problem, Resources(ThreadPool(), 2**22)).decision_values
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24 < 4 * len(X) ** 2 / 8  # A block, and the tiles of a product.
    np.testing.assert_allclose(values, expected, atol=0.01)


@pytest.mark.parametrize("memory_bytes", [2**20, 2**28])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_solution_on_text_like_features_is_certified(kernel, memory_bytes):
    rng = np.random.default_rng(0)
    words = rng.zipf(1.3, size=(2500, 30)) % 5000
    X = sparse.csr_array((np.ones(words.size), (np.arange(words.size) // 30, words.ravel())))
    X, svc = normalize(X.log1p()), SVC(kernel=kernel, gamma=1, C=10)
    signs = np.sign(X @ rng.normal(size=X.shape[1]) - 0.1)
    bounds = np.sort([0 * signs, svc.C * signs], axis=0)
    coef = run_solver(svc, X, signs, *bounds, Resources(ThreadPool(), memory_bytes)).coef
    assert compute_kkt_violation(compute_gram(svc, X, 1), coef, signs, *bounds) <= svc.tol * 1.0001


def test_solution_is_certified_when_duplicates_share_their_rounding_errors():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(12, 3)) * 3)[rng.integers(12, size=3000)]
    signs, svc = np.sign(X[:, 0] + 3 * rng.normal(size=len(X))), SVC(kernel="poly", gamma=0.1, C=30)
    bounds = np.sort([0 * signs, svc.C * signs], axis=0)
    coef = run_solver(svc, X, signs, *bounds).coef
    assert (
        compute_kkt_violation(compute_gram(svc, X, 0.1), coef, signs, *bounds) <= svc.tol * 1.0001
    )
