"""The Numba loops: their disk cache."""

import importlib.util
import shutil

import numba
import numpy as np
import pytest

from skteach._svm.compiled import products


@pytest.mark.parametrize("is_writable", [True, False])
def test_compilation_does_not_require_a_cache_directory(tmp_path, monkeypatch, is_writable):
    source_path = shutil.copy(products.__file__, tmp_path)
    if not is_writable:  # A file blocks the directory even for root, unlike permissions.
        (tmp_path / "__pycache__").touch()
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "__pycache__"))
    spec = importlib.util.spec_from_file_location("compiled_copy", source_path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)

    matrix, total = np.random.default_rng(0).normal(size=(3, 4)), np.zeros(4)
    module.subtract_rows(total, matrix, np.arange(3), np.ones(3))
    np.testing.assert_allclose(total, -matrix.sum(axis=0))
    assert any(tmp_path.rglob("*.nbi")) == is_writable
