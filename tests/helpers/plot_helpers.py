"""The data and the calls that the tests of TeachingSetDisplay share."""

from sklearn.datasets import make_blobs

from skteach import TeachingSetDisplay, TeachingSetSelector

X_BLOBS, Y_BLOBS = make_blobs(300, n_features=6, centers=3, random_state=0)


def plot_set(*args, **kwargs):
    return TeachingSetDisplay.from_estimator(*args, **({"grid_resolution": 50} | kwargs))


def make_selector(learner=None):
    return TeachingSetSelector(learner, max_samples=40, random_state=0)
