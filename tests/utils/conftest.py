import pytest
from threadpoolctl import threadpool_limits

from skteach import TeachingSetSelector


@pytest.fixture
def force_threads(monkeypatch):
    """Make `WorkerPool.map` use threads even for short tasks."""
    monkeypatch.setattr("skteach._utils.workers.MIN_PARALLEL_SECONDS", -1)


@pytest.fixture
def two_native_threads():
    """Set the BLAS and OpenMP limits to 2, so that a limit of 1 that is not restored is visible.

    Inside ``with threadpool_limits``, only this thread could change a process-wide limit.
    """
    limiter = threadpool_limits(2)
    with threadpool_limits(None):  # The exit releases this thread's control of the limits.
        pass
    yield
    limiter.restore_original_limits()


@pytest.fixture(scope="session")
def select_indices():
    """Return a function that fits a selector, and returns the selected indices as a list."""

    def fit_selector(learner, X, y, **params):
        selector = TeachingSetSelector(learner, tol=0.05, random_state=0, **params)
        return selector.fit(X, y).sample_indices_.tolist()

    return fit_selector
