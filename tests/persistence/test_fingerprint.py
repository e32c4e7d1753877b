"""The hash with which a warm start recognises its data."""

import hashlib
import pickle
import struct

import numpy as np
import pytest
from sklearn.base import clone

from skteach._persistence.fingerprint import compute_fingerprint
from stored_pickles import load_cases

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

LEARNERS = load_cases("learners_*")


@pytest.mark.parametrize("name", [name for name in LEARNERS if name.endswith("default fit")])
def test_format_2_fingerprint_detects_changed_labels(name):
    stored, X, y, *_ = LEARNERS[name]
    y = np.r_[1 - y[0], y[1:]]
    model = pickle.loads(stored)
    np.testing.assert_array_equal(
        model.fit(X, y).sample_indices_, clone(model).fit(X, y).sample_indices_
    )


def test_fingerprint_is_sha256_of_little_endian_arrays():
    y, weights = np.array([5, 3, 5, 9], ">i2"), [1, 2, 0, 7]
    expected = hashlib.sha256(struct.pack("<3q5d", 1, 0, 1, 3, 5, 1, 2, 0)).hexdigest()
    assert compute_fingerprint(y, weights, 3) == f"sha256:{expected}"
