import subprocess
import sys

import pytest

from skteach import TeachingCurveDisplay, TeachingSetDisplay


def test_package_import_does_not_import_matplotlib():
    code = "import sys, skteach; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("display_class", [TeachingCurveDisplay, TeachingSetDisplay])
def test_missing_matplotlib_error_gives_install_command(
    display_class, selector, moons, monkeypatch
):
    with monkeypatch.context() as patch, pytest.raises(ImportError, match="pip install matplotlib"):
        patch.setitem(sys.modules, "matplotlib.pyplot", None)
        display_class.from_estimator(selector, *moons)
