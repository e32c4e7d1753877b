"""Write the estimators that `test_formats.py` goes on from. Run it with 0.4.0 installed."""

import gzip
import pickle
from pathlib import Path

import pandas as pd
import sklearn
from sklearn.datasets import make_friedman1, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import skteach


def main():
    assert skteach.__version__ == "0.4.0"
    moons = make_moons(1200, noise=0.15, random_state=0)
    X_numbers, numbers = make_friedman1(1200, 5, random_state=0)
    settings = {"tol": 0.05, "warm_start": True, "random_state": 0}
    models = {
        "svc": (skteach.TeachingSetSelector(**settings), *moons),
        "frame": (skteach.TeachingSetSelector(LogisticRegression(), **settings), *moons),
        "regressor": (skteach.TeachingSetRegressor(**settings), X_numbers, scale(numbers)),
    }
    cases = {}
    for name, (model, X, y) in models.items():
        given = pd.DataFrame(X, columns=["a", "b"]) if name == "frame" else X
        for method in ("fit", "partial_fit"):
            fitted = getattr(sklearn.clone(model), method)(given[:800], y[:800])
            asked = getattr(fitted, "predict_proba", fitted.predict)
            cases[f"{name} {method}"] = pickle.dumps(fitted), X, y, asked(given[-20:])
    release = sklearn.__version__.rpartition(".")[0]
    path = Path(__file__).with_name(f"updates_0.4.0_sklearn_{release}.pickle.gz")
    path.write_bytes(gzip.compress(pickle.dumps(cases), mtime=0))


if __name__ == "__main__":
    main()
