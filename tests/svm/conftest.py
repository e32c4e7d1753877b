import pytest

from skteach._svm.conversion.problem import SVMProblem


@pytest.fixture
def force_working_sets(monkeypatch):
    """Solve even a few hundred samples by working sets, and make a native fit fail."""
    monkeypatch.setattr("skteach._svm.solver.working_set.BLOCK_SIZE", 32)
    monkeypatch.setattr("skteach._svm.solver.libsvm.MAX_LIBSVM_SAMPLES", 100)
    monkeypatch.setattr("skteach._svm.solver.one_vs_one.MAX_SMALL_CLASS_SIZE", 50)
    monkeypatch.delattr(SVMProblem, "fit_natively")
