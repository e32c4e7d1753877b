import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.datasets import make_classification, make_regression
from sklearn.preprocessing import scale

import skteach

ESTIMATOR_NAMES = [
    f"{teacher}TeacherSGD{suffix}"
    for teacher in ("Omniscient", "Surrogate", "Imitation")
    for suffix in ("", "Regressor")
]


@pytest.fixture(params=ESTIMATOR_NAMES)
def estimator(request):
    """Each of the six estimators, limited to 40 steps."""
    return getattr(skteach, request.param)(max_iter=40, tol=0, random_state=0)


@pytest.fixture(scope="session")
def make_dataset():
    """Return a generator of scaled, noisy data. ``n_classes=0`` means regression."""

    def make_data(n_classes, n_samples=200, n_features=6, seed=0):
        if not n_classes:
            X, y = make_regression(n_samples, n_features, noise=20, bias=30, random_state=seed)
            return scale(X), y / np.std(y)
        X, y = make_classification(
            n_samples,
            n_features,
            n_informative=4,
            n_redundant=0,
            n_classes=n_classes,
            n_clusters_per_class=1,
            flip_y=0.1,
            random_state=seed,
        )
        return scale(X), y

    return make_data


@pytest.fixture
def data(estimator, make_dataset):
    """Classification or regression data, as `estimator` requires."""
    return make_dataset(3 if is_classifier(estimator) else 0)


@pytest.fixture(
    params=[("log_loss", 2), ("log_loss", 3), ("hinge", 2), ("hinge", 3)]
    + [("squared_error", 0), ("absolute_error", 0)],
    ids=str,
)
def loss_case(request, make_dataset):
    """For each loss: a factory of estimators with that loss, X and y."""
    loss, n_classes = request.param

    def make_estimator(teacher="Omniscient", **parameters):
        estimator_class = getattr(skteach, f"{teacher}TeacherSGD{'' if n_classes else 'Regressor'}")
        return estimator_class(loss, **{"random_state": 0} | parameters)

    return make_estimator, *make_dataset(n_classes)
