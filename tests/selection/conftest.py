"""Configuration shared by the tests of ``skteach._selection``."""

import pytest

# pytest shows the operands of a failed assert only in the modules that it rewrites.
pytest.register_assert_rewrite("selection_assertions")
