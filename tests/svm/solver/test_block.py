"""SMO and Newton steps on ill-conditioned problems."""

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.svm import SVC, SVR

from skteach._svm.solver.block import Block, BlockSolver
from svm_helpers import compute_gram, compute_kkt_violation, fit_with_solver, run_solver


@pytest.mark.parametrize("n_samples", [400, 2000])
@pytest.mark.parametrize(
    "svc, scales, offset",
    [
        (SVC(kernel="linear", gamma=1), [1e4, 1, 30, 0.1], 0),
        (SVC(kernel="linear", gamma=1, C=1e6), 1, 0),
        (SVC(kernel="poly", gamma=0.25), 1, 30),
    ],
)
def test_ill_conditioned_classification_takes_few_steps(svc, scales, offset, n_samples):
    """SMO alone would need over 10,000 steps per sample."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_samples, 4))
    signs = np.sign(X[:, 0] + X[:, 1] + rng.normal(size=n_samples))
    X, bounds = X * scales + offset, np.sort([0 * signs, svc.C * signs], axis=0)
    solution = run_solver(svc, X, signs, *bounds)
    coef = solution.coef
    assert solution.n_steps < 1000 * n_samples and abs(coef.sum()) < 1e-9 * svc.C * n_samples
    assert (bounds[0] <= coef).all() and (coef <= bounds[1]).all()
    assert (
        compute_kkt_violation(compute_gram(svc, X, svc.gamma), coef, signs, *bounds)
        <= 1.1 * svc.tol
    )


def test_regression_on_unscaled_features_takes_few_steps():
    rng = np.random.default_rng(0)
    X, scales = rng.normal(size=(2000, 3)), np.array([1e4, 1, 30])
    y = X.sum(axis=1) + 0.5 * rng.normal(size=2000)
    svr = fit_with_solver(SVR(kernel="linear"), X * scales, y)
    assert svr.n_iter_ < 1000 * len(y)
    np.testing.assert_allclose(svr.coef_[0] * scales, 1, atol=0.05)


def test_slow_newton_steps_back_off_exponentially(monkeypatch):
    step_counts, solver = [], BlockSolver(np.inf)
    monkeypatch.setattr(
        "skteach._svm.solver.block._run_newton_steps",
        lambda *_: step_counts.append(solver.n_steps) or (0, False),
    )
    X, y = make_moons(100, noise=0.3, random_state=0)
    block = Block(1e9 * X @ X.T, np.zeros(100), y - 1.0, y + 0.0)
    for _ in range(20):
        solver.solve(block, 2.0 * y - 1 - block.gram @ block.coef, tol=1e-3)
    assert [each // step_counts[0] for each in step_counts] == [1, 3, 7, 15]


def test_smo_continues_after_step_shifts_whole_gradient(monkeypatch):
    X, y = make_moons(300, noise=0.3, random_state=0)
    calls, solve_block = [], BlockSolver.solve
    monkeypatch.setattr(BlockSolver, "solve", lambda *args: calls.append(1) or solve_block(*args))
    solution = run_solver(
        SVC(kernel="poly", degree=2, gamma=1), X + 5, 2.0 * y - 1, y - 1.0, y + 0.0
    )
    assert solution.n_steps > 100 * len(calls)
