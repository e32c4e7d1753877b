"""Only the final fit warns, whichever threads or processes the learner uses.

The last test runs the others again with ``-X context_aware_warnings=1``.
"""

import multiprocessing
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

import joblib
import pytest
from joblib import parallel_config
from sklearn.datasets import make_blobs
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import parallel as sklearn_parallel

from skteach import TeachingSetSelector
from skteach._selection.learners.black_box import BlackBoxLearner
from skteach._utils.warning_filters import suppress_warnings


def emit_warning():
    warnings.warn("from a task", ConvergenceWarning, stacklevel=1)


def run_tasks(module, function, **options):
    return module.Parallel(2, **options)(module.delayed(function)() for _ in range(2))


def get_filters():
    """Return the effective filters, which with context-aware warnings are not public."""
    return list(warnings._get_filters())


@pytest.mark.parametrize("module", [joblib, sklearn_parallel], ids=["joblib", "sklearn"])
@pytest.mark.parametrize(
    "config, options",
    [
        ({}, {}),
        ({}, {"prefer": "threads"}),
        ({}, {"require": "sharedmem"}),
        ({"prefer": "threads"}, {}),
        ({"backend": "threading"}, {}),
        ({"backend": "loky"}, {"prefer": "threads"}),
        ({"backend": "loky"}, {"require": "sharedmem"}),
        ({"backend": "sequential"}, {}),
    ],
)
def test_joblib_tasks_inherit_suppression_and_keep_their_backend(module, config, options):
    def is_in_subprocess():
        return multiprocessing.parent_process() is not None

    def is_suppressed():
        # Plain joblib does not send the "error" filter to a process, so check the first filter.
        return issubclass(ConvergenceWarning, warnings._get_filters()[0][2])

    def run_nested_tasks():
        warnings.warn("from a task", ConvergenceWarning, stacklevel=1)
        nested = joblib.Parallel(2)(joblib.delayed(is_suppressed)() for _ in range(2))
        return is_in_subprocess(), is_suppressed() and all(nested)

    with parallel_config(**config), warnings.catch_warnings(action="error"):
        expected = run_tasks(module, is_in_subprocess, **options)
        filters = get_filters()
        with suppress_warnings():
            results = run_tasks(module, run_nested_tasks, **options)
        assert results == [(value, True) for value in expected]
        assert get_filters() == filters


@pytest.mark.parametrize("prefer", ["threads", "processes"])
def test_joblib_tasks_inherit_category_only_inside_the_block(prefer):
    def get_raised_category():
        try:  # An uncaught error would make joblib restart its processes, which takes seconds.
            warnings.warn("first", ConvergenceWarning, stacklevel=1)
            warnings.warn("second", RuntimeWarning, stacklevel=1)
        except Warning as warning:
            return type(warning)

    # One task at a time, since scikit-learn's tasks briefly clear the filters of other threads.
    run = partial(run_tasks, sklearn_parallel, get_raised_category, prefer=prefer, pre_dispatch=1)
    with warnings.catch_warnings(action="error"):
        with suppress_warnings():
            assert run() == [None, None]
        with suppress_warnings(ConvergenceWarning):
            assert run() == [RuntimeWarning, RuntimeWarning]
        assert run() == [ConvergenceWarning, ConvergenceWarning]


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_only_final_fit_raises_with_error_filter(
    make_dataset, select_indices, monkeypatch, backend
):
    def record_fit(self, data, warm_start_model=None, final=False):
        final_flags.append(final)
        return original_fit(self, data, warm_start_model, final)

    final_flags, original_fit = [], BlackBoxLearner.fit
    monkeypatch.setattr(BlackBoxLearner, "fit", record_fit)
    X, y, *_ = make_dataset(400)
    learner = BaggingClassifier(LogisticRegression(max_iter=1), 2, n_jobs=2)
    with parallel_config(backend=backend), warnings.catch_warnings(action="error"):
        filters = get_filters()
        with pytest.raises(ConvergenceWarning):
            select_indices(learner, X, y)
        assert get_filters() == filters
    assert final_flags[-1] and not any(final_flags[:-1]) and len(final_flags) > 2


def test_only_final_fit_warns(make_dataset, select_indices):
    X, y, *_ = make_dataset(600)
    with warnings.catch_warnings(record=True, action="always") as caught:
        select_indices(LogisticRegression(max_iter=1), X, y)
    assert [warning.category for warning in caught] == [ConvergenceWarning]


def test_suppression_excludes_other_threads():
    with warnings.catch_warnings(action="error"), ThreadPoolExecutor(1) as executor:
        context = copy_context()
        with suppress_warnings():
            emit_warning()
            error = executor.submit(context.run, emit_warning).exception()
    assert isinstance(error, ConvergenceWarning)


def test_inherited_context_warns_after_the_block():
    with warnings.catch_warnings(action="error"):
        with suppress_warnings():
            context = copy_context()
        with suppress_warnings(), pytest.raises(ConvergenceWarning):
            context.run(emit_warning)


def test_category_and_exclude_restrict_suppression():
    with warnings.catch_warnings(record=True, action="always") as caught:
        for block in (
            suppress_warnings(ConvergenceWarning),
            suppress_warnings(exclude=(ConvergenceWarning,)),
        ):
            with block:
                emit_warning()
                warnings.warn("other", RuntimeWarning, stacklevel=1)
    assert [warning.category for warning in caught] == [RuntimeWarning, ConvergenceWarning]


def test_interleaved_fits_restore_the_filters(make_dataset, select_indices):
    """The first fit enters ``catch_warnings`` before the second, and also exits before it."""

    class InterleavedClassifier(DummyClassifier):
        def fit(self, X, y):
            if (index := self.constant) in pending_indices:
                pending_indices.remove(index)
                with warnings.catch_warnings(action="ignore", category=BytesWarning):
                    has_entered[index].set()
                    assert (first_has_ended if index else has_entered[1]).wait(60)
                emit_warning()
            return super().fit(X, y)

    def fit_selector(index):
        select_indices(InterleavedClassifier(constant=index), X, y)
        first_has_ended.set()

    X, y, *_ = make_dataset(200)
    pending_indices, first_has_ended = {0, 1}, threading.Event()
    has_entered = threading.Event(), threading.Event()
    with warnings.catch_warnings(), ThreadPoolExecutor(2) as executor:
        warnings.filterwarnings("error", "from a task")
        filters = get_filters()
        first = executor.submit(copy_context().run, fit_selector, 0)
        assert has_entered[0].wait(60)
        second = executor.submit(copy_context().run, fit_selector, 1)
        first.result(), second.result()
        assert get_filters() == filters


def test_forest_worker_threads_suppress_warnings(select_indices):
    class WarningTree(DecisionTreeClassifier):
        def _fit(self, *args, **kwargs):
            warnings.warn("from a tree", stacklevel=1)
            return super()._fit(*args, **kwargs)

    class WarningForest(RandomForestClassifier):
        def _make_estimator(self, append=True, random_state=None):
            return WarningTree(random_state=0)

    X, y = make_blobs(600, random_state=0)
    with pytest.warns(UserWarning, match="from a tree") as caught:
        select_indices(WarningForest(4), X, y, n_jobs=2)
    assert len(caught) <= 4  # One for each tree of the final fit.


def test_ensemble_members_warn_only_in_final_fit(make_dataset):
    X, y, *_ = make_dataset()
    learner = BaggingClassifier(LogisticRegression(max_iter=1), 2)
    with pytest.warns(UserWarning, match="failed to converge") as caught:
        TeachingSetSelector(learner, tol=0.1, random_state=0).fit(X, y)
    assert sum("converge" in str(warning.message) for warning in caught) == 2


@pytest.mark.parametrize("inherit_context", [0, 1])
def test_with_context_aware_warnings(inherit_context):
    flags = "-X", "context_aware_warnings=1", "-X", f"thread_inherit_context={inherit_context}"
    arguments = "-q", "-n", "0", "-p", "no:cacheprovider", "-k", "not context_aware", __file__
    command = [sys.executable, *flags, "-m", "pytest", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=240)
    assert result.returncode == 0, result.stdout
