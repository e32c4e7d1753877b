"""Rescaled, combined and synthesized examples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn import config_context
from sklearn.linear_model import SGDClassifier, SGDRegressor

from iterative_helpers import assert_raises_without_change
from skteach import OmniscientTeacherSGD, OmniscientTeacherSGDRegressor

LOSSES = ["log_loss", "hinge", "squared_error", "absolute_error"]
SYNTHETIC_MODES = ["rescaled", "combination", "synthesis"]


def fit_student(loss, teaching, target, n_samples=30, seed=0, container=np.asarray, **parameters):
    """Fit under the assumptions of Theorem 4, unless `parameters` override them."""
    coef, intercept = target
    X = np.random.default_rng(seed).uniform(-1, 1, size=(n_samples, len(coef))) / np.sqrt(len(coef))
    is_regression = loss.endswith("error")
    y = X @ coef + intercept if is_regression else np.arange(n_samples) % 2
    estimator_class = OmniscientTeacherSGDRegressor if is_regression else OmniscientTeacherSGD
    settings = {
        "alpha": 0,
        "fit_intercept": False,
        "eta0": 0.1,
        "radius": 1,
        "tol": 0,
        "max_iter": 40,
    }
    student = estimator_class(loss, teaching=teaching, target=target, **settings | parameters)
    return student.fit(container(X), y), X


def make_target(n_features, seed=1, norm=1.0):
    coef = np.random.default_rng(seed).normal(size=n_features)
    return norm * coef / np.linalg.norm(coef), 0.0


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("eta", [0.01, 0.3, 5.0])
def test_synthesis_converges_at_rate_of_theorem_4(loss, eta):
    # Propositions 9 to 12, with a radius and a starting distance of 1.
    gamma = min(1 / eta, 1)
    nu = {"log_loss": gamma * expit(-gamma), "squared_error": gamma}.get(loss, gamma)
    student, _ = fit_student(loss, "synthesis", make_target(5), eta0=eta)
    distances = np.append(1, student.history_["distance"])
    assert (distances[1:] <= (1 - eta * nu) * distances[:-1] + 1e-6).all()


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("batch_size", [1, 2])
def test_synthesis_converges_with_intercept_and_penalty(loss, batch_size):
    target = make_target(5, norm=4)[0], -1.5
    settings = {"fit_intercept": True, "alpha": 1e-3, "radius": 2, "batch_size": batch_size}
    n_steps = {"log_loss": 400, "hinge": 800}.get(loss, 100)
    student, _ = fit_student(loss, "synthesis", target, max_iter=n_steps, **settings)
    # A piecewise linear loss changes the intercept by multiples of eta0, which is 0.1.
    assert student.history_["distance"][-1] < 0.1


@pytest.mark.parametrize("loss", LOSSES)
def test_combination_equals_synthesis_on_full_rank_pool(loss):
    combined, synthesized = (
        fit_student(loss, teaching, make_target(5))[0] for teaching in ("combination", "synthesis")
    )
    assert_allclose(combined.history_["distance"], synthesized.history_["distance"])


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_combination_converges_to_projected_target(loss, container):
    target = make_target(12)
    student, X = fit_student(
        loss, "combination", target, n_samples=4, eta0=0.6, container=container
    )
    projection = np.linalg.pinv(X) @ X
    assert_allclose(student.coef_.ravel(), projection @ target[0], atol=1e-5)
    assert_allclose(student.teaching_examples_ @ projection, student.teaching_examples_, atol=1e-9)
    assert student.history_["distance"][-1] > 0.5


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("seed", range(3))
def test_larger_example_space_never_gives_worse_step(loss, seed):
    target = make_target(4, seed)[0], 0.3
    distances = [
        fit_student(loss, teaching, target, 8, seed, fit_intercept=True, eta0=0.7, max_iter=1)[
            0
        ].history_["distance"][0]
        for teaching in ["pool", *SYNTHETIC_MODES]
    ]
    assert (np.diff(distances) < 1e-7).all()
    assert distances[-1] < distances[0]


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("teaching", SYNTHETIC_MODES)
def test_teaching_examples_reproduce_student(loss, teaching):
    target = make_target(5, norm=2)[0], 0.5
    student, _ = fit_student(
        loss, teaching, target, fit_intercept=True, alpha=0.01, radius=0.8, max_iter=15
    )
    X, y = student.teaching_examples_, student.teaching_labels_
    assert X.shape == (15, 5)
    assert np.linalg.norm(X, axis=1).max() <= 0.8 + 1e-9

    settings = {"alpha": 0.01, "learning_rate": "constant", "eta0": 0.1, "shuffle": False}
    if loss.endswith("error"):
        assert_allclose(y, X @ target[0] + target[1])
        sklearn_loss = loss.replace("absolute_error", "epsilon_insensitive")
        oracle = SGDRegressor(sklearn_loss, epsilon=0, **settings).partial_fit(X, y)
    else:
        oracle = SGDClassifier(loss, **settings).partial_fit(X, y, classes=[0, 1])
    assert_allclose(student.coef_, oracle.coef_, atol=1e-8)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_rescaled_examples_are_multiples_of_samples(loss_case, container):
    make_estimator, X, y = loss_case
    student = make_estimator(teaching="rescaled", max_iter=30, tol=0).fit(container(X), y)
    examples, indices = (
        sparse.csr_array(student.teaching_examples_).toarray(),
        student.teaching_indices_,
    )
    scales = examples[:, :1] / X[indices, :1]
    assert_allclose(examples, scales * X[indices])
    assert (
        student.history_["distance"][-1]
        < make_estimator(max_iter=30, tol=0).fit(X, y).history_["distance"][-1]
    )


@pytest.mark.parametrize("teaching", SYNTHETIC_MODES)
def test_all_zero_pool_teaches_intercept(teaching):
    student = OmniscientTeacherSGDRegressor(teaching=teaching).fit(
        np.zeros((4, 2)), np.full(4, 3.0)
    )
    assert student.predict([[1, 1]]) == pytest.approx(3, rel=0.01)


@pytest.mark.parametrize("teaching", ["combination", "synthesis"])
def test_synthetic_examples_respect_working_memory(teaching, make_dataset):
    student = OmniscientTeacherSGDRegressor(teaching=teaching)
    with config_context(working_memory=1e-6):
        assert_raises_without_change(
            student, "working_memory", lambda: student.fit(*make_dataset(0))
        )
