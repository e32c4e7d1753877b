"""scikit-learn-intelex replaces ``SVC`` with a class that stores its solution differently."""

import subprocess
import sys

import pytest

# The parts of a script. It runs in a subprocess, because patch_sklearn affects the whole process.
PATCH_SKLEARN = "from sklearnex import patch_sklearn; patch_sklearn(verbose=False)\n"

IMPORT_SKTEACH = "from skteach import TeachingSetSelector\n"

CHECK_PREDICTIONS = """
import numpy as np
from sklearn.datasets import make_blobs
from sklearn.svm import SVC

MIN_AGREEMENT = {"adaptive": 0.93, "set_cover": 0.85, "support": 0.998}
assert SVC.__module__.startswith("sklearnex")
for n_classes in (2, 3):
    X, y = make_blobs(2400, centers=n_classes, cluster_std=0.9, random_state=0)
    expected = SVC().fit(X, y).predict(X)
    for learner in (SVC(), None):
        for strategy, min_agreement in MIN_AGREEMENT.items():
            selector = TeachingSetSelector(learner, strategy=strategy, random_state=0).fit(X, y)
            model = selector.estimator_
            assert learner is None or type(model) is SVC
            assert np.array_equal(selector.predict(X), model.predict(X))
            assert np.allclose(selector.decision_function(X), model.decision_function(X))
            assert np.mean(selector.predict(X) == expected) > min_agreement, (strategy, n_classes)
X = np.r_[-3:-1:10j, 1:3:10j][:, None]
selector = TeachingSetSelector(SVC(kernel="linear", C=100), strategy="disagreement")
assert selector.fit(X, X[:, 0] > 0).score(X, X[:, 0] > 0) == 1
"""


@pytest.mark.parametrize(
    "preamble",
    [PATCH_SKLEARN + IMPORT_SKTEACH, IMPORT_SKTEACH + PATCH_SKLEARN],
    ids=["patch_first", "import_first"],
)
def test_every_strategy_matches_patched_svc(preamble):
    pytest.importorskip("sklearnex")  # It has no build for macOS or Arm.
    options = ["-W", "error::FutureWarning", "-W", "error::DeprecationWarning"]
    command = [sys.executable, *options, "-c", preamble + CHECK_PREDICTIONS]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
