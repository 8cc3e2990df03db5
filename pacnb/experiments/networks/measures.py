"""What the parts share: how the images are prepared, and what is measured of a classifier."""

from typing import Any

import numpy as np

from pacnb.certification import certify_losses
from pacnb.datasets import Images
from pacnb.features import upright

#: The certificate; the error on other images, and the test-set bound from them; and the training
#: error, the KL and the number of rows behind the certificate.
MEASURES = ("bound", "test", "holdout", "emp_risk", "kl", "n")


def mapped(function: Any, images: Images) -> Images:
    return images._replace(X=function(images.X), X_test=function(images.X_test))


def prepared(images: Images, fashion: bool) -> Images:
    """Fashion's dark greys are brightened by a square root, and MNIST's digits are set upright."""
    return mapped(np.sqrt if fashion else upright, images)


def measures(method: str, bound: float, errors: Any, delta: float, inputs: Any) -> dict[str, float]:
    """`errors` are the 0-1 losses on the other images, or their expectations."""
    holdout = certify_losses(errors, delta=delta).value
    values = bound, errors.mean(), holdout, inputs["emp_risk"], inputs["kl_div"], inputs["n"]
    return {f"{method}.{what}": value for what, value in zip(MEASURES, values, strict=True)}
