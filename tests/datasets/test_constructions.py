"""The worst-case constructions of Dasgupta et al. (2019)."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skteach.datasets import (
    make_all_but_one,
    make_stumps,
)


@pytest.mark.parametrize("n_features", [1, 5])
def test_each_stumps_feature_has_distinct_pair_closest_to_zero(n_features):
    X, y = make_stumps(n_features)
    assert_array_equal(X[n_features:], -X[:n_features])
    assert_array_equal(X[:n_features] == 1, np.eye(n_features))
    assert_array_equal(
        np.sort(X[:n_features]), np.tile(np.arange(1, n_features + 1), (n_features, 1))
    )
    assert ((X > 0) == y[:, np.newaxis]).all()


def test_all_but_one_has_distinct_samples_in_balanced_groups():
    X, y, groups = make_all_but_one(10, n_groups=3)
    assert len(np.unique(X)) == len(y) == 10 and not y.any()
    assert sorted(np.bincount(groups)) == [3, 3, 4]


@pytest.mark.parametrize(
    ("make_data", "name", "value"),
    [
        (make_stumps, "n_features", 0),
        (make_stumps, "n_features", 2.5),
        (make_all_but_one, "n_samples", 0),
        (make_all_but_one, "n_groups", 101),
    ],
)
def test_invalid_parameter_raises(make_data, name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        make_data(**{name: value})
