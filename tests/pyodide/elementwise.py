"""The few functions of `scipy.special` that are called in inner loops, in NumPy.

A request to the server for each call would take minutes. tests/site/test_editors.py holds these to
SciPy's own.
"""

import math

import numpy as np


def _quiet(function):
    def call(*args, **options):
        with np.errstate(all="ignore"):
            return function(*(np.asarray(each, dtype=float) for each in args), **options)[()]

    return call


@_quiet
def rel_entr(x, y):
    ratio = x / y
    far = np.where((ratio > 1e-300) & (ratio < np.inf), np.log(ratio), np.log(x) - np.log(y))
    value = x * np.where((ratio > 0.5) & (ratio < 2), np.log1p((x - y) / y), far)
    edge = np.where(np.isnan(x + y), np.nan, np.where((x == 0) & (y >= 0), 0, np.inf))
    return np.where((x > 0) & (y > 0), value, edge)


@_quiet
def xlogy(x, y):
    return np.where((x == 0) & ~np.isnan(y), 0, x * np.log(y))


@_quiet
def xlog1py(x, y):
    return np.where((x == 0) & ~np.isnan(y), 0, x * np.log1p(y))


@_quiet
def expit(x):
    return np.asarray(1 / (1 + np.exp(-x)))


@_quiet
def ndtr(x):
    values = map(math.erfc, np.ravel(-x / math.sqrt(2)).tolist())
    return (np.fromiter(values, float, x.size) / 2).reshape(x.shape)


@_quiet
def softmax(x, axis=None):
    powers = np.exp(x - x.max(axis=axis, keepdims=True))
    return powers / powers.sum(axis=axis, keepdims=True)


FUNCTIONS = {"rel_entr": rel_entr, "xlogy": xlogy, "xlog1py": xlog1py}
FUNCTIONS |= {"expit": expit, "ndtr": ndtr, "softmax": softmax}
