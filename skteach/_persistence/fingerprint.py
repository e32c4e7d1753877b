"""A stored hash of the labels and sample weights, with which a warm start recognises its data."""

import hashlib
import json
import pickle
from typing import Any

import numpy as np
from joblib.hashing import NumpyHasher
from numpy.typing import NDArray

_PREFIX = "sha256:"


def compute_fingerprint(y: NDArray, weights: Any, n_samples: int) -> str:
    """Hash the first `n_samples` labels and weights, independently of library versions."""
    labels, codes, weights = _encode_samples(y, weights, n_samples)
    is_numeric = isinstance(labels, np.ndarray)
    digest = hashlib.sha256(codes.astype("<i8"))
    digest.update(labels.astype("<f8") if is_numeric else json.dumps(labels, default=str).encode())
    if weights is not None:
        digest.update(weights.astype("<f8"))
    return _PREFIX + digest.hexdigest()


def matches_fingerprint(stored: str | None, y: NDArray, weights: Any, n_samples: int) -> bool:
    """Return True if `stored` is a fingerprint, in any format, of the first `n_samples` samples."""
    if stored is None:
        return False
    if stored.startswith(_PREFIX):
        return stored == compute_fingerprint(y, weights, n_samples)
    encoded = _encode_samples(y, weights, n_samples)
    return any(stored == _Format2Hasher(protocol).hash(encoded) for protocol in (4, 5))


def _encode_samples(y: NDArray, weights: Any, n_samples: int) -> tuple[Any, NDArray, Any]:
    # Appended samples may have widened the dtype of y, which must not change the result.
    labels, codes = np.unique(y[:n_samples], return_inverse=True)
    labels = labels.astype(float) if y.dtype.kind in "biuf" else labels.tolist()
    return labels, codes, None if weights is None else np.asarray(weights, float)[:n_samples]


class _Format2Hasher(NumpyHasher):
    """``joblib.hash``, which format 2 stored, under a Python whose default is `protocol`."""

    def __init__(self, protocol: int) -> None:
        super().__init__()
        self._dtype_protocol = protocol

    def save(self, obj: Any) -> None:
        if isinstance(obj, np.dtype):
            self._hash.update(b"_HASHED_DTYPE" + pickle.dumps(obj, self._dtype_protocol))
        else:
            super().save(obj)
