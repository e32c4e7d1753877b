"""Reference implementations, inputs and shortcuts that the SVM tests share."""

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.svm import SVC

from skteach._svm.conversion.factory import make_problem
from skteach._svm.kernels import Kernel
from skteach._svm.solver.resources import Resources
from skteach._svm.solver.working_set import solve_dual
from skteach._utils.threads import ThreadPool

DEFAULT_RESOURCES = Resources(ThreadPool(), 2**28)
SVC_VARIANTS = [
    SVC(),
    SVC(kernel="linear", C=0.1),
    SVC(kernel="poly", degree=2),
    SVC(kernel="poly", coef0=1, gamma="auto", class_weight="balanced"),
    SVC(kernel="sigmoid", gamma=0.002),
    SVC(break_ties=True),
    make_pipeline(MaxAbsScaler(), "passthrough", make_pipeline(SVC(C=10))),
]


def to_low_density_csr(X):
    """Append enough zero features that the kernel uses sparse products."""
    return sparse.csr_matrix(sparse.hstack([X, sparse.csr_matrix((len(X), 40 * X.shape[1]))]))


CONVERTERS = [np.asarray, sparse.csr_matrix, to_low_density_csr]


def make_mixed_features(n_samples, seed=0):
    """Return numeric, rare and nearly constant features, with some samples that are all zero."""
    rng = np.random.default_rng(seed)
    rare = rng.normal(size=(n_samples, 40)) * (rng.random((n_samples, 40)) < 0.04)
    X = np.c_[rng.normal(size=(n_samples, 3)) + 2, rare, rng.random((n_samples, 5)) < 0.95]
    X[::50] = 0
    return X


def compute_gram(svm, X, gamma):
    params = {"gamma": gamma, "degree": svm.degree, "coef0": svm.coef0}
    return pairwise_kernels(X, metric=svm.kernel, filter_params=True, **params)


def compute_kkt_violation(K, coef, targets, lower, upper):
    gradient = targets - K @ coef
    return gradient[coef < upper].max() - gradient[coef > lower].min()


def run_solver(svm, X, targets, lower, upper, resources=DEFAULT_RESOURCES, start=None):
    """Call `solve_dual` with the kernel and ``tol`` of `svm`."""
    kernel = Kernel.from_estimator(svm, svm.gamma, X)
    start = np.zeros(len(targets)) if start is None else start
    points = kernel.prepare_float32_points(X)
    return solve_dual(kernel, points, X, targets, (lower, upper), start, resources, tol=svm.tol)


def fit_with_solver(svm, X, y, sample_weight=None, n_jobs=1):
    """Return a clone of `svm` that holds the solver's solution."""
    problem = make_problem(svm, X, y, {"sample_weight": sample_weight})
    solution = problem.solve(n_jobs)
    assert solution.converged
    return problem.to_estimator(solution)
