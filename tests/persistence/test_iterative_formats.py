"""The stored format of the iterative teachers, and pickles that earlier releases wrote."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone

import skteach
from skteach._iterative.convergence import ScoreGap
from skteach._iterative.learning_rate import NormStatistics
from skteach._iterative.online.summary import StreamSummary
from skteach._persistence.iterative_state import RECORD_KEYS
from stored_pickles import load_cases

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

FORMAT_1_MODELS = {name: case for name, case in load_cases("format_1").items() if "SGD" in name}
FORMAT_1_STREAMS = load_cases("streams_0.[23].0")
FORMAT_2_STREAMS = load_cases("streams_0.4.0")
RESUMED_STREAMS = load_cases("resumed_streams_0.5.0")

# The keys of each dict in ``_stream_state``. Changing them requires a new format version.
FORMAT_3_KEYS = {
    "_stream_state": "seed validated_params class_totals norm_statistics score_gap summary "
    "has_warned student_copy fitted_transformer transformer_params",
    "norm_statistics": "n_samples mean_squared_norm max_squared_norm mean_gradient_norm",
    "score_gap": "gap balanced_gap total_weight label_average squared_label_average",
    "summary": "n_samples mean_residual median_sum_of_squares hessian gradient_test error_test "
    "class_distribution label_order",
    "hessian": "output_weights center sums_of_squares cross_products",
    "gradient_test": "gradient_sums statistics",
    "error_test": "n_samples n_errors log_odds",
    "class_distribution": "recent_counts earlier_counts run_counts turnover is_representative "
    "predicted_excess mean_weights",
    "label_order": "last_label last_output label_change output_change n_samples label_mean "
    "label_variance",
}


def assert_format_3_keys(name, value):
    if isinstance(value, dict) and name != "transformer_params":  # Its keys are the user's.
        assert list(value) == FORMAT_3_KEYS[name].split()
        for key, child in value.items():
            assert_format_3_keys(key, child)
    else:
        assert not type(value).__module__.startswith("skteach")


def assert_stream_resumes(estimator, X, y, score):
    # If the summary had been lost, four samples with extreme labels would reduce the score.
    extreme = np.argsort(y)[:4]
    assert estimator.partial_fit(X[extreme], y[extreme]).score(X, y) > score - 0.03
    assert estimator.partial_fit(X, y).score(X, y) > score - 0.03


@pytest.mark.parametrize("name", [name for name in skteach.__all__ if "SGD" in name])
def test_format_3_keys(name):
    X, y = np.random.default_rng(0).normal(size=(30, 3)), np.arange(30) % 3
    estimator = getattr(skteach, name)(max_iter=5, tol=0).fit(X, y).partial_fit(X, y)
    state = estimator.__getstate__()
    private_keys = {key for key in state if key.startswith("_")}
    assert private_keys == {"_format_version", "_sklearn_version", "_stream_state"}
    assert state["_format_version"] == 3 and state["_stream_state"]["summary"]
    assert_format_3_keys("_stream_state", state["_stream_state"])


def test_record_fields_are_in_stored_order():
    # Records are packed by position, so swapping two fields would silently change the format.
    X, y = np.random.default_rng(0).normal(size=(30, 3)), np.arange(30) % 3
    state = skteach.OmniscientTeacherSGD(max_iter=5, tol=0).fit(X, y)._stream_state
    summary = StreamSummary.from_record(state["summary"])
    classes = {"norm_statistics": NormStatistics, "score_gap": ScoreGap, "summary": StreamSummary}
    classes |= {name: type(value) for name, value in summary._asdict().items()}
    for name, keys in RECORD_KEYS.items():
        kept_fields = [field for field in classes[name]._fields if field in keys]
        assert all(classes[name]._fields.index(each) == keys.index(each) for each in kept_fields)


@pytest.mark.parametrize("name", FORMAT_1_MODELS)
def test_format_1_predictions_are_unchanged(name):
    stored, X, predictions = FORMAT_1_MODELS[name]
    loaded = pickle.loads(stored)
    assert type(clone(loaded)) is type(loaded) is getattr(skteach, type(loaded).__name__)
    for estimator in (loaded, pickle.loads(pickle.dumps(loaded))):
        for method, expected in predictions.items():
            np.testing.assert_allclose(getattr(estimator, method)(X), expected, atol=1e-6)


def test_format_1_loads_before_skteach_is_imported():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).n_features_in_)"
    stored = FORMAT_1_MODELS["format_1_sklearn_1.9 OmniscientTeacherSGD"][0]
    assert subprocess.check_output([sys.executable, "-c", code], input=stored).strip() == b"4"


@pytest.mark.parametrize("name", FORMAT_1_STREAMS)
def test_format_1_stream_loads_and_resumes(name):
    stored, attributes, X, y, score, reservoir_sample = FORMAT_1_STREAMS[name]
    estimator = pickle.loads(stored)
    assert type(estimator) is getattr(skteach, type(estimator).__name__)
    np.testing.assert_equal({key: getattr(estimator, key) for key in attributes}, attributes)
    assert not hasattr(estimator, "reservoir_size")
    repickled = pickle.dumps(estimator)
    assert b"skteach." not in repickled and reservoir_sample.tobytes() not in repickled

    if "unfitted" in name:
        assert estimator.fit(X, y).score(X, y) > score - 0.03
        return
    assert_format_3_keys("_stream_state", estimator._stream_state)
    assert_stream_resumes(estimator, X, y, score)
    assert estimator.t_ >= attributes["t_"]


@pytest.mark.parametrize("name", FORMAT_2_STREAMS)
def test_format_2_stream_loads_and_resumes(name):
    stored, attributes, X, y, score, _ = FORMAT_2_STREAMS[name]
    estimator = pickle.loads(stored)
    np.testing.assert_equal({key: getattr(estimator, key) for key in attributes}, attributes)
    if "unfitted" in name:
        estimator.fit(X, y)
    assert not hasattr(estimator, "_stream")
    assert_format_3_keys("_stream_state", estimator._stream_state)
    assert_stream_resumes(estimator, X, y, score)
    assert estimator.t_ >= attributes.get("t_", 1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", RESUMED_STREAMS)
def test_resumed_stream_matches_release_that_wrote_it(name):
    stored, chunks, expected_attributes = RESUMED_STREAMS[name]
    estimator = pickle.loads(stored)
    for chunk, attributes in zip(chunks, expected_attributes, strict=True):
        estimator.partial_fit(**chunk)
        for key, expected in attributes.items():
            np.testing.assert_allclose(getattr(estimator, key), expected, atol=1e-9, err_msg=key)
