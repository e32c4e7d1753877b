"""Write estimators whose learners differ between scikit-learn 1.9 and 1.10.

Run it with commit 5298981 and scikit-learn 1.9, on Python 3.13 and 3.14, whose default pickle
protocols differ.
"""

import gzip
import pickle
import sys
import warnings
from pathlib import Path

import sklearn
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, PoissonRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

import skteach
from skteach import OmniscientTeacherSGD, TeachingSetRegressor, TeachingSetSelector


def make_models():
    settings = {"tol": 0.05, "warm_start": True, "random_state": 0}
    learners = {
        "default": None,
        "logistic": LogisticRegression(),
        "cv": LogisticRegressionCV(cv=2, scoring="neg_log_loss"),
        "spline": make_pipeline(SplineTransformer(), LogisticRegression()),
        "deprecated penalty l1": LogisticRegression(
            penalty="l1", C=0.5, solver="liblinear", tol=1e-8
        ),
        "deprecated penalty none": LogisticRegression(penalty=None, tol=1e-8),
    }
    models = {name: TeachingSetSelector(each, **settings) for name, each in learners.items()}
    with sklearn.config_context(enable_metadata_routing=True):
        learner = LogisticRegression().set_fit_request(sample_weight="importance")
        routing = TeachingSetSelector(learner, **settings).set_score_request(sample_weight=False)
    return models | {
        "routing": routing,
        "support": TeachingSetSelector(strategy="support", **settings),
        "poisson": TeachingSetRegressor(PoissonRegressor(), **settings),
        "teacher": OmniscientTeacherSGD(target=LogisticRegression(), max_iter=200, random_state=0),
    }


def main():
    assert skteach.__version__ == "0.5.0" and sklearn.__version__.startswith("1.9.")
    warnings.simplefilter("ignore")
    X, y = make_moons(1000, noise=0.15, random_state=0)
    X, cases = X.round(3), {}
    for method in ("fit", "partial_fit"):
        for name, model in make_models().items():
            if not hasattr(model, method):
                continue
            params = {"classes": [0, 1]} if (name, method) == ("teacher", "partial_fit") else {}
            stored = pickle.dumps(getattr(model, method)(X[:800], y[:800], **params))
            predictions = getattr(model, "predict_proba", model.predict)(X[-50:])
            model.fit(X, y) if method == "fit" else model.partial_fit(X[800:], y[800:])
            cases[f"{name} {method}"] = stored, X, y, predictions, model.predict(X)
    python = "{}.{}".format(*sys.version_info)
    path = Path(__file__).with_name(f"learners_0.5.0_python_{python}_sklearn_1.9.pickle.gz")
    path.write_bytes(gzip.compress(pickle.dumps(cases), mtime=0))


if __name__ == "__main__":
    main()
