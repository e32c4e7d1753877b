"""Write iterative teachers in mid-stream, and their results after resuming. Run it with 0.5.0."""

import gzip
import pickle
import warnings
from pathlib import Path

import numpy as np
import sklearn
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

import skteach
from skteach import ImitationTeacherSGD, OmniscientTeacherSGD, OmniscientTeacherSGDRegressor

# The chunk boundaries. The estimator is pickled after the first N_STORED_CHUNKS chunks.
BOUNDARIES = [80, 81, 120, 160, 161, 170, 200]
N_STORED_CHUNKS = 4
COMPARED_ATTRIBUTES = ("coef_", "intercept_", "target_coef_", "target_intercept_", "eta_", "t_")


def make_chunks(name, estimator):
    """Return the arguments of each call to ``partial_fit``. The case's `name` selects the data."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(240, 70 if "wide" in name else 3)).round(2)
    y = (X[:, :3] @ [2, -1, 1] + 0.5 + 0.5 * rng.normal(size=240)).round(2)
    if "drift" in name:
        y[140:] *= -1
    if "sorted" in name:
        X, y = X[np.argsort(y)], np.sort(y)
    if "sparse" in name:
        X = sparse.csr_array(X * (np.abs(X) > 1))
    arguments = {}
    if is_classifier(estimator):
        arguments["classes"] = np.array(["a", "b", "c"])
        y = arguments["classes"][np.digitize(y, [-1, 1.5])]
    chunks = np.split(np.arange(240), BOUNDARIES)
    return [{"X": X[indices], "y": y[indices]} | arguments for indices in chunks]


def main():
    assert skteach.__version__ == "0.5.0"
    warnings.simplefilter("ignore")
    estimators = {name: getattr(skteach, name)() for name in skteach.__all__ if "SGD" in name} | {
        "drift": OmniscientTeacherSGD(),
        "regression drift": OmniscientTeacherSGDRegressor("absolute_error"),
        "sorted": OmniscientTeacherSGD(),
        "regression sorted": OmniscientTeacherSGDRegressor(),
        "wide sparse": OmniscientTeacherSGD(),
        "balanced": OmniscientTeacherSGD("hinge", class_weight="balanced"),
        "random": OmniscientTeacherSGD(teaching="random"),
        "estimator target": OmniscientTeacherSGD(target=LogisticRegression()),
        "fixed target": OmniscientTeacherSGDRegressor(target=([2, -1, 1], 0.5)),
        "student copy": ImitationTeacherSGD(teacher_features=PCA(), eta_v=0.1),
    }
    cases = {}
    for name, estimator in estimators.items():
        chunks, expected = make_chunks(name, estimator), []
        estimator.set_params(random_state=0, max_iter=20)
        for chunk in chunks[:N_STORED_CHUNKS]:
            estimator.partial_fit(**chunk)
        stored = pickle.dumps(estimator)
        for chunk in chunks[N_STORED_CHUNKS:]:
            estimator.partial_fit(**chunk)
            expected.append({key: getattr(estimator, key) for key in COMPARED_ATTRIBUTES})
        cases[name] = stored, chunks[N_STORED_CHUNKS:], expected
    release = sklearn.__version__.rpartition(".")[0]
    path = Path(__file__).with_name(f"resumed_streams_0.5.0_sklearn_{release}.pickle.gz")
    path.write_bytes(gzip.compress(pickle.dumps(cases), mtime=0))


if __name__ == "__main__":
    main()
