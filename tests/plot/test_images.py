"""The image grid of TeachingSetDisplay."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from plot_helpers import plot_set
from skteach import (
    OmniscientTeacherSGD,
    TeachingSetSelector,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def test_images_are_in_teaching_order():
    X, y = load_digits(n_class=3, return_X_y=True)
    teacher = OmniscientTeacherSGD(max_iter=20, tol=0).fit(X / 16, y)
    display = plot_set(teacher, X / 16, y, image_shape=(8, 8), max_images=7, n_columns=3)
    indices = teacher.teaching_indices_[:7]
    assert [caption.get_text() for caption in display.captions_] == list(map(str, y[indices]))
    corners = [
        (int(x - 3.5), int(y + 0.5)) for x, y in map(plt.Text.get_position, display.captions_)
    ]
    assert len({left for left, _ in corners}) == 3
    assert corners == sorted(corners, key=lambda corner: (corner[1], corner[0]))
    for index, (left, top) in zip(indices, corners, strict=True):
        shown = display.image_.get_array()[top : top + 8, left : left + 8]
        assert_allclose(shown, X[index].reshape(8, 8) / 16)


@pytest.mark.parametrize("shape", [(5, 6), (1, 5, 6), (5, 6, 3), (3, 5, 6), (5, 6, 4)])
def test_image_arrays_do_not_require_image_shape(shape):
    y = np.arange(40) % 2
    X = (np.random.default_rng(0).random((*shape, 40)) + y).transpose(-1, *range(len(shape)))
    flatten = FunctionTransformer(lambda images: images.reshape(len(images), -1))
    selector = TeachingSetSelector(make_pipeline(flatten, SVC()), random_state=0).fit(X, y)
    display = plot_set(selector, X, y)
    assert display.X.shape[:3] == (len(selector.sample_indices_), 5, 6)
    assert display.image_.get_array().ndim == (2 if X[0].size == 30 else 3)
