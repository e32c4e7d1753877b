"""Write the selectors and samplers that `test_formats.py` opens. Run it with 0.3.0 installed."""

import gzip
import pickle
import warnings
from pathlib import Path

import sklearn
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import skteach

SETTINGS = {
    "default": {},
    "svc": {"estimator": SVC(decision_function_shape="ovo"), "max_samples": 120},
    "support": {"estimator": SVC(), "strategy": "support"},
    "calibrated": {
        "estimator": make_pipeline(StandardScaler(), LogisticRegression()),
        "max_samples": 80,
    },
    "calibrated set_cover": {"estimator": KNeighborsClassifier(), "strategy": "set_cover"},
}


def main():
    assert skteach.__version__ == "0.3.0"
    warnings.simplefilter("ignore")
    X, y = make_classification(
        530, 4, n_informative=3, n_redundant=0, n_classes=3, class_sep=2, random_state=0
    )
    X, X_new, y = X[:500], X[500:], y[:500]
    cases = {"unfitted": (pickle.dumps(skteach.TeachingSetSelector(tol=0.05)), X_new, {}, {})}
    for name, settings in SETTINGS.items():
        selector = skteach.TeachingSetSelector(tol=0.05, random_state=0, **settings).fit(X, y)
        sampler = skteach.TeachingSetSampler(tol=0.05, random_state=0, **settings)
        sampler.fit_resample(X, y)
        assert (selector._calibration is not None) == ("calibrated" in name)
        for kind, model, asked in [
            ("selector", selector, selector),
            ("sampler", sampler, sampler.estimator_),
        ]:
            methods = ("predict", "decision_function", "predict_proba", "transform")
            answers = {m: getattr(asked, m)(X_new) for m in methods if hasattr(asked, m)}
            public = {k: v for k, v in vars(model).items() if k.endswith("_") and k[0] != "_"}
            attributes = {k: v for k, v in public.items() if not hasattr(v, "fit")}
            cases[f"{kind} {name}"] = pickle.dumps(model), X_new, answers, attributes
    release = sklearn.__version__.rpartition(".")[0]
    path = Path(__file__).with_name(f"format_2_sklearn_{release}.pickle.gz")
    path.write_bytes(gzip.compress(pickle.dumps(cases), mtime=0))


if __name__ == "__main__":
    main()
