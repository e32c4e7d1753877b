"""Write the pickles that `test_formats.py` opens. Run it with commit ddf4afe installed."""

import gzip
import pickle
import warnings
from pathlib import Path

import sklearn
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import skteach


def main():
    assert skteach.__version__ == "0.2.0"
    warnings.simplefilter("ignore")
    X, y = make_classification(340, 4, n_informative=3, n_redundant=0, n_classes=3, random_state=0)
    X, X_new, y = X[:300], X[300:], y[:300]
    learners = {
        "default": {},
        "support": {"estimator": SVC(decision_function_shape="ovo"), "strategy": "support"},
        "calibrated": {"estimator": make_pipeline(StandardScaler(), LogisticRegression())},
        "precomputed": {"estimator": SVC(kernel="precomputed")},
    }
    cases = {}

    def store(name, model, data, methods):
        stored = pickle.dumps(model)  # First, since an answer would set off a deferred fit.
        asked = model if hasattr(model, "predict") else model.estimator_
        answers = {each: getattr(asked, each)(data) for each in methods if hasattr(asked, each)}
        cases[name] = stored, data, answers

    methods = ("predict", "decision_function", "predict_proba", "transform")
    for name, settings in learners.items():
        data = (rbf_kernel(X), rbf_kernel(X_new, X)) if name == "precomputed" else (X, X_new)
        for method in ("fit", "fit_resample"):
            selector = skteach.TeachingSetSelector(tol=0.05, random_state=0, **settings)
            getattr(selector, method)(data[0], y, sample_weight=1.0 + (y == 0))
            store(f"{name} {method}", selector, data[1], methods)
    sampler = skteach.TeachingSetSampler(tol=0.05, random_state=0)
    sampler.fit_resample(X, y)
    store("sampler", sampler, X_new, methods)
    store("unfitted", skteach.TeachingSetSelector(tol=0.05), X_new, ())
    for name in skteach.__all__:
        if "SGD" in name:
            model = getattr(skteach, name)(random_state=0, max_iter=20)
            store(name, model.fit(X[:60], y[:60]), X_new, methods)
    release = sklearn.__version__.rpartition(".")[0]
    path = Path(__file__).with_name(f"format_1_sklearn_{release}.pickle.gz")
    path.write_bytes(gzip.compress(pickle.dumps(cases), mtime=0))


if __name__ == "__main__":
    main()
