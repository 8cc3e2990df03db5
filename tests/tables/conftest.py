import numpy as np
import pytest

from pacnb.streams import stream
from pacnb.tables import methods, training


@pytest.fixture
def split():
    """The rows, or groups, in the order of the split: those that are scored come last."""
    return lambda n, seed=0: np.argsort(stream(seed, "table split").permutation(n))


@pytest.fixture
def few_trees(monkeypatch):
    """Forests of 10 trees in place of 100, for tests that do not ask how good the model is."""
    for name, kind in methods._FORESTS.items():
        monkeypatch.setitem(methods._FORESTS, name, lambda _, k=kind, **rest: k(10, **rest))


@pytest.fixture
def one_split(monkeypatch):
    """Spare the forests of the second split, which chooses nothing. test_dependence.py tries it."""
    monkeypatch.setattr(training, "check_independence", lambda *_: None)
