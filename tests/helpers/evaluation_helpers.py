"""The data and the selector that the tests of evaluate_shrinkage share."""

import numpy as np
from sklearn.datasets import make_moons

from skteach import TeachingSetSelector

X, y = make_moons(400, noise=0.2, random_state=0)
TRAIN, TEST = np.arange(300), np.arange(300, 400)
ONE_SPLIT = [(TRAIN, TEST)]
WEIGHTS = np.random.default_rng(0).integers(0, 5, len(y))
TEACHING, RANDOM, ALL = range(3)  # The rows of the results.


def make_selector(learner=None, **params):
    return TeachingSetSelector(learner, random_state=0, **params)
