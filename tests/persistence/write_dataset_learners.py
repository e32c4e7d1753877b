"""Write the learners of skteach.datasets, alone and in a selector, under their former module name.

Run it with skteach 0.5.0 and scikit-learn 1.9.
"""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import clone

import skteach
from skteach import TeachingSetSelector
from skteach.datasets import AllButOneClassifier, ThresholdClassifier


def main():
    assert skteach.__version__ == "0.5.0" and sklearn.__version__.startswith("1.9.")
    X, columns = np.arange(120.0).reshape(60, 2), ["a", "b"]
    learners = {
        "threshold": (ThresholdClassifier(1, position=0.25), X[:, 0] > 40),
        "all_but_one": (AllButOneClassifier(X[5:10]), X[:, 0] == 14),
    }
    cases = {}
    for name, (learner, is_positive) in learners.items():
        y, frame = is_positive.astype(int), pd.DataFrame(X, columns=columns)
        selector = TeachingSetSelector(clone(learner), strategy="set_cover", tol=0, random_state=0)
        for container, model in {"alone": learner, "selector": selector}.items():
            model.fit(frame, y)
            cases[f"{name} {container}"] = {
                "pickle": pickle.dumps(model),
                "learner_state": vars(getattr(model, "estimator_", model)),
                "X": dict(zip(columns, X.T, strict=True)),
                "y": y,
                "predictions": model.predict(frame),
            }
    path = Path(__file__).with_name("dataset_learners_0.5.0_sklearn_1.9.pickle.gz")
    path.write_bytes(gzip.compress(pickle.dumps(cases), mtime=0))


if __name__ == "__main__":
    main()
