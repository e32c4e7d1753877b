"""The steps after the default strategy's loop."""

import numpy as np
import pytest

from skteach._selection.rounds import Round, RoundLosses
from skteach._selection.strategies.completion import _is_worst_loss_no_worse


def make_round(r2_loss, bias_loss):
    values, stds = np.array([r2_loss, bias_loss]), np.array([0.001, 0.0004])
    losses = RoundLosses(["accuracy_or_r2", "bias"], values, stds, np.zeros(2))
    return Round(np.arange(10), 0.9, 0, 0, losses=losses)


@pytest.mark.parametrize(
    ("losses", "expected"),
    [((-0.08, 0.003), True), ((-0.08, 0.02), False), ((0.007, 0), False), ((np.nan, 0), False)],
)
def test_validation_batch_is_rejected_only_if_worst_loss_rises(losses, expected):
    assert _is_worst_loss_no_worse(make_round(*losses), make_round(0.005, 0.001)) is expected
