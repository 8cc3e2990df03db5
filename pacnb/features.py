"""Features of single images, which are not fitted to the sample (Chapter 19).

Their settings were tuned on the training images of MNIST and Fashion-MNIST. For any other images
they are fixed in advance, and cost a certificate nothing. On those training images a certificate
is unproven: it takes the design as given, as published figures do.
"""

from collections.abc import Callable

import numpy as np

from pacnb import checks
from pacnb.arguments import describe
from pacnb.typing import Array, ArrayLike

__all__ = ["edge_histograms", "upright"]

_DIRECTIONS = 12
_STRIDE, _BLUR = 4, 2.0  # in pixels
_BLOCK = 100  # images at a time


def edge_histograms(images: ArrayLike) -> Array:
    r"""For each image, how much edge there is in each of 12 directions, around every fourth pixel.

    .. math:: f_{k,p} \propto \sqrt{\sum_q w_{pq}\, \|g_q\| \max(\cos\alpha_{qk}, 0)^8}

    Here :math:`g_q` is the Sobel gradient at the pixel :math:`q`, :math:`\alpha_{qk}` is its angle
    with the direction :math:`k`, and :math:`w_{pq}` is a Gaussian weight of σ = 2 pixels around the
    place :math:`p`. The features of each image are scaled to length 1.

    Parameters
    ----------
    images : array
        Images × height × width, with values in [0, 1].

    Returns
    -------
    array
        Images × features. An image of 28 × 28 has 588.

    Notes
    -----
    No image affects another's features. The settings were tuned on the training images of MNIST
    and Fashion-MNIST, so only other images give a proven certificate (Chapter 19).

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb.features import edge_histograms
    >>> edge_histograms(np.eye(28)[None]).shape
    (1, 588)
    """
    return _in_blocks(_histograms, images)


def upright(images: ArrayLike) -> Array:
    """Take the slant out of each image, as one would out of handwriting.

    The slant is the slope of the least-squares line through the ink, as columns against rows. Each
    row of pixels slides sideways, so that this line is vertical. No image affects another.

    Parameters
    ----------
    images : array
        Images × height × width, with values in [0, 1].

    Returns
    -------
    array
        The deskewed images, in the same shape.

    Notes
    -----
    We chose this step by looking at MNIST's training images (Chapter 19).

    Examples
    --------
    >>> import numpy as np
    >>> from pacnb.features import upright
    >>> upright(np.eye(3)[None])[0].tolist()
    [[0.0, 1.0, 0.0], [0.0, 1.0, 0.0], [0.0, 1.0, 0.0]]
    """
    return _in_blocks(_upright, images)


def pooling_matrix(size: int) -> Array:
    """Averages along one side of an image: a row of Gaussian weights for every fourth pixel."""
    count = -(-size // _STRIDE)
    centres = (size - 1) / 2 + _STRIDE * (np.arange(count) - (count - 1) / 2)
    weights = np.exp(-(((np.arange(size) - centres[:, None]) / _BLUR) ** 2) / 2)
    return weights / weights.sum(axis=1, keepdims=True)


def _in_blocks(function: Callable[[Array], Array], images: ArrayLike) -> Array:
    images = np.asarray(checks.unmasked("images", images))
    checks.shaped("images", images, (None, None, None), "be images × height × width")
    blocks = np.split(images, range(_BLOCK, len(images), _BLOCK))
    return np.concatenate([function(checks.probability("images", block)) for block in blocks])


def _upright(images: Array) -> Array:
    height, width = images.shape[1:]
    ink, columns = images.sum(axis=2), np.arange(width)
    middle = ink @ np.arange(height) / np.maximum(ink.sum(axis=1), 1e-300)
    below = np.arange(height) - middle[:, None]
    spread = (ink * below**2).sum(axis=1)
    # Ink that lies in one row has no slant.
    slant = (images @ columns * below).sum(axis=1) / np.where(spread > 1e-9, spread, np.inf)
    source = np.clip(columns + (slant[:, None] * below)[:, :, None], -1, width) + 1
    padded, left = np.pad(images, ((0, 0), (0, 0), (1, 2))), source.astype(int)
    here, beside = (np.take_along_axis(padded, left + step, axis=2) for step in (0, 1))
    return np.clip(here + (source - left) * (beside - here), 0, 1)


def _histograms(images: Array) -> Array:
    padded = np.pad(images, ((0, 0), (1, 1), (1, 1)))
    down, right = padded[:, 2:] - padded[:, :-2], padded[:, :, 2:] - padded[:, :, :-2]
    down = down[:, :, :-2] + 2 * down[:, :, 1:-1] + down[:, :, 2:]
    right = right[:, :-2] + 2 * right[:, 1:-1] + right[:, 2:]
    length = np.hypot(down, right)
    down, right = (part / np.where(length > 0, length, 1) for part in (down, right))
    rows, columns = (pooling_matrix(size) for size in images.shape[1:])
    pooled = []
    for angle in 2 * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS:
        cosine = np.maximum(np.cos(angle) * right + np.sin(angle) * down, 0)
        pooled.append(rows @ (length * ((cosine**2) ** 2) ** 2) @ columns.T)
    features = np.sqrt(np.stack(pooled, axis=1)).reshape(len(images), -1)
    norms = np.linalg.norm(features, axis=1, keepdims=True)
    return features / np.where(norms > 0, norms, 1)


describe(globals())
