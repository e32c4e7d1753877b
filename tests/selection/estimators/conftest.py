"""Fixtures shared by the tests of the public estimators."""

import numpy as np
import pytest


@pytest.fixture
def weighted_dataset(make_dataset):
    """Return `X`, `y` and sample weights that depend on the class and include zeros."""
    X, y, *_ = make_dataset(600, class_sep=0.8)
    return X, y, np.where(y, 5.0, 1.0) * (np.arange(len(y)) % 7 > 0)
