"""The teachers' selections and the student's steps, compared with reference implementations."""

from functools import partial
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit, log_softmax, softmax
from scipy.stats import ortho_group
from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.preprocessing import FunctionTransformer

import skteach
from skteach._iterative.linear.features import Features
from skteach._iterative.linear.losses import LogisticLoss
from skteach._iterative.linear.problem import Problem
from skteach._iterative.teachers.base import Candidates
from skteach._iterative.teachers.imitation import ImitationTeacher
from skteach._iterative.teachers.surrogate import SurrogateTeacher

LOSS_CASES = [("log_loss", 2), ("log_loss", 4), ("hinge", 2), ("hinge", 3)]
LOSS_CASES += [("squared_error", 0), ("absolute_error", 0)]


def compute_loss_and_gradient(loss, outputs, label):
    """Return one sample's loss and its derivative with respect to the outputs."""
    if loss == "squared_error":
        return 0.5 * (outputs[0] - label) ** 2, outputs - label
    if loss == "absolute_error":
        return abs(outputs[0] - label), np.sign(outputs - label)
    is_label = np.arange(len(outputs)) == label if len(outputs) > 1 else np.array([label == 1])
    signs = np.where(is_label, 1, -1)
    if loss == "hinge":
        return np.maximum(1 - signs * outputs, 0).sum(), -signs * (signs * outputs <= 1)
    if len(outputs) > 1:
        return -log_softmax(outputs)[label], softmax(outputs) - is_label
    return np.logaddexp(0, -signs * outputs)[0], expit(outputs) - is_label


class ReferenceStudent:
    """A random problem and a naive SGD student. The last column of a model is the intercept."""

    def __init__(self, loss_case, seed, alpha=0.0, fit_intercept=True, weighted=False):
        self.loss, self.n_classes = loss_case
        self.alpha, self.fit_intercept, self.eta = alpha, fit_intercept, 0.1
        rng = np.random.default_rng(seed)
        # Integer features make ties, duplicate samples and all-zero samples likely.
        self.X = rng.integers(-2, 3, size=(12, 3)) * (1.0 if seed % 2 else rng.random((12, 3)))
        self.y = np.arange(12) % self.n_classes if self.n_classes else rng.normal(size=12)
        self.weights = rng.uniform(0.2, 3, size=12) if weighted else np.ones(12)
        self.X_augmented = np.c_[self.X, np.full(12, fit_intercept)]
        shape = (2, self.n_classes if self.n_classes > 2 else 1, 4)
        self.model, self.target = rng.normal(size=shape) * [1, 1, 1, fit_intercept]

    def fit(self, teacher, container=np.asarray, **parameters):
        estimator_class = getattr(
            skteach, f"{teacher}TeacherSGD{'' if self.n_classes else 'Regressor'}"
        )
        target = self.target[:, :-1], self.target[:, -1]
        student = estimator_class(self.loss, target=target, alpha=self.alpha, eta0=self.eta, tol=0)
        student.set_params(fit_intercept=self.fit_intercept, max_iter=8, **parameters)
        start = self.model[:, :-1], self.model[:, -1]
        return student.fit(container(self.X), self.y, *start, sample_weight=self.weights)

    def evaluate_sample(self, model, index, features=None):
        x = self.X_augmented[index] if features is None else features[index]
        value, output_gradient = compute_loss_and_gradient(self.loss, model @ x, self.y[index])
        return self.weights[index] * value, self.weights[index] * np.outer(output_gradient, x)

    def compute_next_model(self, batch):
        gradient = np.mean([self.evaluate_sample(self.model, index)[1] for index in batch], axis=0)
        return (
            self.model * (1 - self.eta * self.alpha * np.array([1, 1, 1, 0])) - self.eta * gradient
        )

    def compute_next_distance(self, batch):
        return np.linalg.norm(self.compute_next_model(batch) - self.target)


REFERENCE_STUDENTS = st.builds(
    ReferenceStudent,
    st.sampled_from(LOSS_CASES),
    st.integers(0, 10_000),
    st.sampled_from([0.0, 0.5, 9.0]),
    st.booleans(),
    st.booleans(),
)
CONTAINERS = st.sampled_from([np.asarray, sparse.csr_matrix, sparse.coo_array])


@given(REFERENCE_STUDENTS, CONTAINERS)
def test_omniscient_selection_minimizes_distance(reference, container):
    student = reference.fit("Omniscient", container)
    for index, distance in zip(
        student.teaching_indices_, student.history_["distance"], strict=True
    ):
        assert (
            reference.compute_next_distance([index])
            <= min(map(reference.compute_next_distance, zip(range(12)))) + 1e-9
        )
        assert distance == pytest.approx(reference.compute_next_distance([index]))
        reference.model = reference.compute_next_model([index])
    assert_allclose(
        np.c_[np.atleast_2d(student.coef_), student.intercept_], reference.model, atol=1e-9
    )


@given(REFERENCE_STUDENTS, CONTAINERS)
def test_surrogate_selection_minimizes_score(reference, container):
    def compute_score(index):
        value, gradient = reference.evaluate_sample(reference.model, index)
        excess = value - reference.evaluate_sample(reference.target, index)[0]
        return reference.eta**2 * np.sum(gradient**2) - 2 * reference.eta * excess

    for index in reference.fit("Surrogate", container).teaching_indices_:
        assert compute_score(index) <= min(map(compute_score, range(12))) + 1e-9
        reference.model = reference.compute_next_model([index])


@given(REFERENCE_STUDENTS, CONTAINERS)
def test_imitation_selection_and_update_match_paper(reference, container):
    rotation = ortho_group.rvs(3, random_state=0)
    features = np.c_[reference.X @ rotation, reference.X_augmented[:, -1]]
    target = np.c_[reference.target[:, :-1] @ rotation, reference.target[:, -1]]
    copy = np.zeros_like(target)

    def compute_score(index):
        difficulty = np.sum(reference.evaluate_sample(reference.model, index)[1] ** 2)
        usefulness = np.sum((copy - target) * reference.evaluate_sample(copy, index, features)[1])
        return reference.eta**2 * difficulty - 2 * reference.eta * usefulness

    transformer = FunctionTransformer(lambda X: X @ rotation)
    for index in reference.fit(
        "Imitation", container, teacher_features=transformer, eta_v=0.05
    ).teaching_indices_:
        assert compute_score(index) <= min(map(compute_score, range(12))) + 1e-9
        reference.model = reference.compute_next_model([index])
        copy -= 0.05 * np.outer(
            copy @ features[index] - reference.model @ reference.X_augmented[index], features[index]
        )


@given(REFERENCE_STUDENTS, CONTAINERS)
def test_batch_selection_is_greedy(reference, container):
    student = reference.fit("Omniscient", container, batch_size=3)
    for batch in student.teaching_indices_.reshape(-1, 3).tolist():
        assert len(set(batch)) == 3
        others = [[*batch[:2], index] for index in range(12) if index not in batch[:2]]
        assert (
            reference.compute_next_distance(batch)
            <= min(map(reference.compute_next_distance, others)) + 1e-9
        )
        reference.model = reference.compute_next_model(batch)
    assert_allclose(np.atleast_2d(student.coef_), reference.model[:, :-1], atol=1e-9)


def test_joint_batch_outperforms_independent_selection():
    joint, independent, optimal = [], [], []
    for seed in range(0, 20, 2):
        reference = ReferenceStudent(("squared_error", 0), seed)
        reference.eta = 0.6
        joint.append(reference.fit("Omniscient", batch_size=3).history_["distance"][0])
        independent.append(
            reference.compute_next_distance(
                sorted(range(12), key=lambda r: reference.compute_next_distance([r]))[:3]
            )
        )
        optimal.append(min(map(reference.compute_next_distance, combinations(range(12), 3))))
    assert np.mean(optimal) <= np.mean(joint) < np.mean(independent)


@pytest.mark.parametrize("teacher", ["Omniscient", "Surrogate", "Imitation"])
@pytest.mark.parametrize("settings", [{}, {"teaching": "random"}, {"n_candidates": 20}], ids=str)
@pytest.mark.parametrize(
    ("loss", "n_classes"), [loss_case for loss_case in LOSS_CASES if loss_case[1] < 3]
)
def test_fit_matches_sklearn_sgd_on_taught_samples(
    teacher, settings, loss, n_classes, make_dataset
):
    X, y = make_dataset(n_classes)
    weights = np.random.default_rng(0).integers(0, 3, len(y))
    common_params = {"alpha": 0.01} | ({"class_weight": {0: 2.0}} if n_classes else {})
    estimator_class = getattr(skteach, f"{teacher}TeacherSGD{'' if n_classes else 'Regressor'}")
    student = estimator_class(
        loss, max_iter=150, tol=0, random_state=0, **common_params, **settings
    )
    indices = student.fit(X, y, sample_weight=weights).teaching_indices_

    common_params |= {"learning_rate": "constant", "eta0": student.eta_, "shuffle": False}
    if n_classes:
        oracle = SGDClassifier(loss, **common_params).partial_fit(
            X[indices], y[indices], [0, 1], weights[indices]
        )
    else:
        sklearn_loss = loss.replace("absolute_error", "epsilon_insensitive")
        oracle = SGDRegressor(sklearn_loss, epsilon=0, **common_params)
        oracle.partial_fit(X[indices], y[indices], weights[indices])
    assert weights[indices].all() and student.coef_.any()
    assert_allclose(student.coef_, oracle.coef_, rtol=0, atol=1e-8)
    assert_allclose(student.intercept_, oracle.intercept_, rtol=0, atol=1e-8)


@pytest.mark.parametrize("teacher", ["Omniscient", "Surrogate", "Imitation"])
def test_teaching_outperforms_random_sampling(teacher, loss_case):
    make_estimator, X, y = loss_case
    taught_distance, random_distance = (
        make_estimator(teacher, teaching=teaching, max_iter=400, tol=0)
        .fit(X, y)
        .history_["distance"][-1]
        for teaching in ("pool", "random")
    )
    # The surrogate's lower bound is loose for the hinge loss, as in the paper.
    assert (
        taught_distance
        < (0.9 if (teacher, make_estimator().loss) == ("Surrogate", "hinge") else 0.7)
        * random_distance
    )


@pytest.mark.parametrize(
    "make_teacher", [SurrogateTeacher, partial(ImitationTeacher, query_student=None)]
)
def test_teacher_requires_only_student_outputs(make_teacher):
    labels = np.ones((1, 3))
    problem = Problem(Features(np.eye(3), 0), labels, None, LogisticLoss(), 0, is_regression=False)
    outputs = np.array([[2.0, -3.0, 1.0]])
    pool = Candidates(np.arange(3), problem, 2 * labels)
    teacher = make_teacher(pool, 0.1)
    teacher.set_candidates(pool, SimpleNamespace(get_outputs=lambda indexer: outputs[:, indexer]))
    _, scores = teacher.score_candidates(slice(None))
    assert scores.argmin() == 1
