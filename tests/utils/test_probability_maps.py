"""The maps from probabilities or decision values to calibrated probabilities."""

import numpy as np
import pytest
from scipy.special import softmax

from skteach._utils.probability_maps import (
    apply_decision_map,
    apply_probability_map,
    fit_decision_map,
    fit_probability_map,
)


@pytest.mark.parametrize("temperature", [0.3, 1, 5])
def test_calibration_inverts_known_temperature(temperature):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(5000, 3))
    class_indices = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    miscalibrated = softmax(logits / temperature, axis=1)
    parameters = fit_probability_map(miscalibrated, class_indices, np.ones(len(class_indices)))
    assert (
        np.abs(apply_probability_map(miscalibrated, *parameters) - softmax(logits, axis=1)).mean()
        < 0.015
    )


@pytest.mark.parametrize("n_samples", [6, 30, 300])
def test_decision_map_on_separable_scores_matches_rule_of_succession(n_samples):
    class_indices = np.arange(n_samples) % 2
    scores = np.eye(2)[class_indices]
    parameters = fit_decision_map(scores, class_indices, np.ones(n_samples), None)
    error_rate = apply_decision_map(scores, *parameters).min(axis=1)
    np.testing.assert_allclose(error_rate, 1 / (n_samples / 2 + 2), rtol=0.15)


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_decision_map_recovers_softmax_at_any_scale(scale):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(4000, 3))
    class_indices = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    parameters = fit_decision_map(scale * logits, class_indices, np.ones(len(class_indices)), None)
    errors = apply_decision_map(scale * logits, *parameters) - softmax(logits, axis=1)
    assert np.abs(errors).mean() < 0.02
