"""Sample weights that increase until they exceed their random thresholds."""

import numpy as np

from skteach._selection.strategies.weights import CoverWeights


def test_weights_exceed_thresholds_in_proportion_to_priority():
    weights, indices = CoverWeights(30_000, 1, np.random.default_rng(0)), np.arange(30_000)
    # The thresholds are memoryless, so the first iteration's weights must not bias the second.
    for priorities in ([1, 2, 4], [4, 2, 1]):
        selected = weights.draw_batch(indices, np.array(priorities)[indices % 3], 1400)
        assert (weights.weights[selected] >= weights.thresholds[selected] - 1e-12).all()
        indices = np.setdiff1d(indices, selected)
        assert (weights.weights[indices] < weights.thresholds[indices]).all()
        np.testing.assert_allclose(np.bincount(selected % 3), 200 * np.array(priorities), atol=80)
