"""Pickles of the learners in skteach.datasets: current ones, and those of release 0.5.0."""

import gzip
import inspect
import pickle
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_array_equal, assert_equal
from sklearn.base import clone

from skteach.datasets import AllButOneClassifier, ThresholdClassifier

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

CASES_PATH = Path(__file__).with_name("dataset_learners_0.5.0_sklearn_1.9.pickle.gz")
CASES = pickle.loads(gzip.decompress(CASES_PATH.read_bytes()))


@pytest.mark.parametrize("learner_class", [AllButOneClassifier, ThresholdClassifier])
def test_learner_has_public_module_and_source(learner_class):
    assert learner_class.__module__ == "skteach.datasets"
    assert b"skteach.datasets._" not in pickle.dumps(learner_class())
    assert inspect.getsource(learner_class).startswith(f"class {learner_class.__name__}(")


@pytest.mark.parametrize("name", CASES)
def test_old_pickle_restores_state_predicts_and_refits(name):
    case = CASES[name]
    assert b"skteach.datasets._blackbox" in case["pickle"]
    model, X = pickle.loads(case["pickle"]), pd.DataFrame(case["X"])
    learner = getattr(model, "estimator_", model)
    assert type(learner) is (ThresholdClassifier if "threshold" in name else AllButOneClassifier)
    assert_equal(vars(learner), case["learner_state"])
    assert_array_equal(model.predict(X), case["predictions"])
    assert_array_equal(clone(model).fit(X, case["y"]).predict(X), case["predictions"])
    assert b"_blackbox" not in pickle.dumps(model)


def test_old_pickle_loads_before_skteach_is_imported():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).threshold_)"
    case = CASES["threshold alone"]
    output = subprocess.check_output([sys.executable, "-c", code], input=case["pickle"])
    assert float(output) == case["learner_state"]["threshold_"]
