"""Arrangement of image samples in a grid."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from skteach._plot.inputs import densify_array

# The supported numbers of channels: greyscale, RGB and RGBA.
CHANNEL_COUNTS = (1, 3, 4)


def convert_to_images(X: Any, image_shape: tuple[int, ...] | None) -> NDArray:
    """Return the samples of `X` as an array of shape (n_images, height, width, n_channels)."""
    images = np.asarray(densify_array(X), dtype=np.float64)
    if image_shape is not None:
        check_scalar(image_shape, "image_shape", (tuple, list))
        if math.prod(image_shape) != math.prod(images.shape[1:]):
            raise ValueError(
                f"image_shape={image_shape} has {math.prod(image_shape)} values, but a sample of "
                f"X has {math.prod(images.shape[1:])}."
            )
        images = images.reshape(len(images), *image_shape)
    if images.ndim == 3:
        return images[..., np.newaxis]
    if images.ndim == 4 and images.shape[3] in CHANNEL_COUNTS:
        return images
    if images.ndim == 4 and images.shape[1] in CHANNEL_COUNTS:
        return np.moveaxis(images, 1, 3)
    raise ValueError(
        "An image must have a height, a width and optionally a first or last axis of 1, 3 or 4 "
        f"channels, got shape {images.shape[1:]}."
    )


def tile_images(images: NDArray, n_columns: int) -> tuple[NDArray, NDArray]:
    """Return the grid as one image with values in [0, 1], and the (x, y) of each caption.

    A caption is anchored at the centre of its image's top edge. The padding is transparent or NaN.
    """
    n_images, height, width, n_channels = images.shape
    images = (images - np.nanmin(images)) / (np.nanmax(images) - np.nanmin(images) or 1)
    if n_channels == 3:
        images = np.concatenate([images, np.ones_like(images[..., :1])], axis=3)
    caption_height, padding = math.ceil(0.4 * height), math.ceil(0.1 * width)
    rows, columns = np.divmod(np.arange(n_images), n_columns)
    tops = caption_height + rows * (height + caption_height)
    lefts = columns * (width + padding)
    shape = (tops.max() + height, lefts.max() + width, images.shape[3])
    grid = np.full(shape, np.nan if n_channels == 1 else 0.0)
    for image, top, left in zip(images, tops, lefts, strict=True):
        grid[top : top + height, left : left + width] = image
    anchors = np.column_stack([lefts + width / 2, tops]) - 0.5
    return grid[..., 0] if n_channels == 1 else grid, anchors
