"""Maps from a model's probabilities, or its decision values, to calibrated probabilities.

scikit-learn's sigmoid and isotonic maps move the boundary between classes, so that ``predict``
would no longer give the most probable one. These keep the order of each sample's classes. So does
temperature scaling, which is a special case of both maps, but its log loss is higher: see
examples/benchmarks/calibration.py.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import softmax

# The decision map is piecewise linear in the gap between a sample's two highest scores, with knots
# at these quantiles of that gap.
KNOT_QUANTILES = (0.1, 0.3, 0.6, 0.95)
# Standard deviations of the normal priors on the decision map's log slopes: of the global factor,
# which is an inverse temperature, and of the deviations from it by segment and by class.
TEMPERATURE_PRIOR_STD = 2.0
SEGMENT_PRIOR_STD = 1.0
CLASS_PRIOR_STD = 0.5
# Logits are clipped at this value, since denormal numbers are slow.
MIN_LOGIT = -60


def apply_probability_map(
    probabilities: NDArray, power: float, floor: float, noise: float
) -> NDArray:
    """Apply an increasing map, the same for each class, so that their order is kept.

    Adding `floor` softens the zeros of forests and neighbours, and `power` is an inverse
    temperature. The result is mixed with a fraction `noise` of the uniform distribution.
    """
    raised = np.add(probabilities, floor, dtype=np.float64)
    sharpened = softmax(power * np.log(raised), axis=1)
    return (1 - noise) * sharpened + noise / probabilities.shape[1]


def fit_probability_map(probabilities: NDArray, codes: NDArray, weights: NDArray) -> list[float]:
    """Return the arguments of `apply_probability_map` that minimize the log loss."""
    by_class = np.ascontiguousarray(probabilities.T, dtype=np.float64)
    true_class, fractions, uniform = (
        (codes, np.arange(len(codes))),
        weights / weights.sum(),
        1 / len(by_class),
    )

    def compute_loss(parameters: NDArray) -> tuple[float, NDArray]:
        """Return the loss, and its gradient by the logarithms of the parameters."""
        power, floor, noise = np.exp(parameters)
        raised = by_class + floor
        logs = np.log(raised)
        sharpened = softmax(power * logs, axis=0)
        likelihoods = (1 - noise) * sharpened[true_class] + noise * uniform
        derivatives = [
            (1 - noise)
            * sharpened[true_class]
            * power
            * (term[true_class] - (sharpened * term).sum(axis=0))
            for term in (logs, floor / raised)
        ]
        gradient = np.array([*derivatives, noise * (uniform - sharpened[true_class])]) @ (
            fractions / likelihoods
        )
        return -fractions @ np.log(likelihoods), -gradient

    # n samples cannot show that the label noise is below 1 / n.
    min_noise = min(0.25, 1 / len(codes))
    bounds = np.log([(0.01, 30), (1e-12, 1), (min_noise, 0.5)])
    options = {"jac": True, "bounds": bounds, "options": {"ftol": 1e-5}}
    fits = [minimize(compute_loss, np.log([1, low, min_noise]), **options) for low in (1e-12, 0.01)]
    return np.exp(min(fits, key=lambda fit: fit.fun).x).tolist()


def _compute_segment_features(scores: NDArray, knots: NDArray) -> NDArray:
    """Return the fraction of each segment that a sample's top-two gap covers, over that gap."""
    gaps = np.maximum(np.diff(np.sort(scores, axis=1)[:, -2:]), 1e-9 * knots[-1])
    covered = (gaps - knots[:-1]) / np.diff(knots)
    return covered.clip(0, [*np.ones(len(knots) - 2), np.inf]) / gaps


def apply_decision_map(
    scores: NDArray, knots: NDArray, increments: NDArray, class_weights: NDArray
) -> NDArray:
    """Return the softmax of `scores`, with a temperature for each sample.

    The temperature maps the gap between the sample's two highest scores through a piecewise linear
    function, which for top class c rises by ``increments[c]`` between consecutive `knots`. The
    decision values of an SVM fitted on selected samples are informative mostly inside the margin,
    and differently for each class. The learner's `class_weights` are divided out.
    """
    inverse_temperature = (
        _compute_segment_features(scores, knots) * increments[scores.argmax(axis=1)]
    ).sum(axis=1, keepdims=True)
    return softmax(inverse_temperature * scores - np.log(class_weights), axis=1).clip(min=1e-15)


def fit_decision_map(
    scores: NDArray, codes: NDArray, weights: NDArray, class_weights: NDArray | None
) -> list[NDArray]:
    """Return the maximum a posteriori arguments of `apply_decision_map`.

    The prior is wide for the temperature and narrow for the deviations by segment and class, so a
    small sample determines little more than the temperature. The labels are smoothed, which keeps
    the slopes finite on separable samples. If all `weights` are 0, the result is the prior's mode.
    """
    n_classes = scores.shape[1]
    class_weights = np.ones(n_classes) if class_weights is None else class_weights.clip(1e-9)
    counts = _scale_to_effective_size(weights * class_weights[codes])
    gaps = np.diff(np.sort(scores, axis=1)[:, -2:])
    knots = np.unique(np.r_[0, np.quantile(gaps, KNOT_QUANTILES) if gaps.max() else 1, gaps.max()])
    # Knots are quantiles, so a narrow segment is one where gaps are dense, and is expected to be
    # steeper. The last segment is extrapolated, so its prior slope does not depend on its width.
    widths = np.diff(knots) / (gaps.mean() or 1)
    prior_increments = np.append(np.sqrt(widths[:-1]), widths[-1])
    features, top_classes = (
        _compute_segment_features(scores, knots) * prior_increments,
        scores.argmax(axis=1),
    )
    scores = scores - scores.max(axis=1, keepdims=True)
    by_class = np.ascontiguousarray(
        scores.T, np.float32
    )  # With many classes, exp dominates the time.

    # Platt's smoothing, 1 / (class size + 2), for two equal classes. Applying it to each of many
    # classes would make a large sample underconfident.
    smoothing = 2 / (counts.sum() + 4)
    true_scores = scores[np.arange(len(codes)), codes]
    other_scores = (scores.sum(axis=1) - true_scores) / (n_classes - 1)
    target_scores = (1 - smoothing) * true_scores + smoothing * other_scores

    # The parameters are log factors of `prior_increments`: one global, and then for each segment
    # one that all classes share and one for each class.
    precisions = np.full(1 + (1 + n_classes) * len(prior_increments), CLASS_PRIOR_STD**-2)
    precisions[1 : 1 + len(prior_increments)] = SEGMENT_PRIOR_STD**-2
    precisions[0] = TEMPERATURE_PRIOR_STD**-2

    def compute_factors(parameters: NDArray) -> NDArray:
        deviations = parameters[1:].reshape(1 + n_classes, -1)
        return np.exp(parameters[0] + deviations[0] + deviations[1:])

    def compute_loss(parameters: NDArray) -> tuple[float, NDArray]:
        """Return the negative log posterior and its gradient."""
        terms = features * compute_factors(parameters)[top_classes]
        inverse_temperature = terms.sum(axis=1)
        powers = by_class * inverse_temperature.astype(np.float32)
        np.exp(powers.clip(min=MIN_LOGIT, out=powers), out=powers)
        totals = powers.sum(axis=0, dtype=np.float64)
        loss = counts @ (np.log(totals) - inverse_temperature * target_scores)
        terms *= (counts * (np.einsum("ij,ij->j", powers, by_class) / totals - target_scores))[
            :, None
        ]
        sums = np.array([np.bincount(top_classes, term, n_classes) for term in terms.T]).T
        gradient = np.r_[sums.sum(), sums.sum(axis=0), sums.ravel()]
        return loss + precisions @ parameters**2 / 2, gradient + precisions * parameters

    start = np.zeros(len(precisions))
    fit = minimize(
        compute_loss, start, jac=True, bounds=[(-20, 20)] * len(start), options={"ftol": 1e-5}
    )
    return [knots, prior_increments * compute_factors(fit.x), class_weights]


def _scale_to_effective_size(weights: NDArray) -> NDArray:
    """Scale `weights` to sum to Kish's effective sample size, which unequal weights reduce."""
    return weights * weights.sum() / (weights @ weights) if weights.any() else weights
