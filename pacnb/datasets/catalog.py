"""What is known of each data set, from ``catalog.toml``: its files, and the table they make."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

#: The two encodings, and the paper that each follows.
ENCODINGS = {"wu": "Wu et al. (2021)", "biggs": "Biggs and Guedj (2023)"}


@dataclass(frozen=True)
class File:
    """One file. On disk its `path` may be followed by ``.xz``, ``.gz`` or ``.bz2``."""

    path: str
    rows: int
    #: The name of a reader in `formats`, and its further arguments.
    format: str
    options: dict[str, Any] = field(default_factory=dict, hash=False)
    url: str | None = None
    #: Further addresses of the same file, tried in turn if `url` fails.
    mirrors: Sequence[str] = field(default=(), hash=False)
    #: That of the unpacked file, if others have published it too.
    sha256: str | None = None


@dataclass(frozen=True)
class Dataset:
    """What is known of a data set in one paper's encoding. See the user guide on data.

    Attributes
    ----------
    name, title : str
        The name that `load` takes, and the one that the paper prints.
    encoding : {"wu", "biggs"}
        The paper.
    shape : tuple of int
        The rows and features of what `load` returns.
    class_counts : tuple of int
        The sizes of the classes, from the least to the greatest.
    forms : tuple
        Alternative sets of files that hold the rows, in order of preference. Each file has a
        ``path`` and a ``url``.
    recipe : str
        How cells become features, such as ``"one-hot"``.
    scaled : bool
        Whether the paper has each feature scaled to [−1, 1].
    count_slack : int
        By how many rows a class may differ, where only rounded frequencies are published.
    ordered : bool
        Whether the shuffle starts from the files' order although there are several forms.

    Examples
    --------
    >>> from pacnb.datasets import info
    >>> info("satimage").title, info("satimage").shipped
    ('SatImage', True)
    """

    name: str
    title: str
    encoding: str
    shape: tuple[int, int]
    class_counts: tuple[int, ...]
    forms: tuple[tuple[File, ...], ...]
    recipe: str = "numbers"
    scaled: bool = False
    count_slack: int = 0
    ordered: bool = False

    @property
    def shipped(self) -> bool:
        """Whether a copy comes with the package."""
        return any(form[0].path.startswith("shipped/") for form in self.forms)


def _dataset(title: str, encoding: str, features: int, forms: Any, **rest: Any) -> Dataset:
    files = tuple(tuple(File(path, **_CATALOG["file"][path]) for path in form) for form in forms)
    counts = tuple(rest.pop("class_counts"))
    return Dataset(title.lower(), title, encoding, (sum(counts), features), counts, files, **rest)


_CATALOG = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
DATASETS = tuple(_dataset(**entry) for entry in _CATALOG["dataset"])


def names(encoding: str | None = None, *, shipped: bool = False) -> list[str]:
    """The names that `load` takes. Appendix A has a table of the data sets.

    Parameters
    ----------
    encoding : {"wu", "biggs"}, optional
        Give only those of this paper.
    shipped : bool
        Give only those that come with the package.

    Returns
    -------
    list of str
        The names, in the order of the papers' tables.

    Examples
    --------
    >>> from pacnb.datasets import names
    >>> names("wu", shipped=True)
    ['adult', 'pendigits', 'letter', 'satimage']
    """
    if encoding is not None and encoding not in ENCODINGS:
        raise ValueError(f"encoding must be one of {list(ENCODINGS)}; got {encoding!r}")
    chosen = (d for d in DATASETS if encoding in (None, d.encoding) and (d.shipped or not shipped))
    return list(dict.fromkeys(d.name for d in chosen))


def info(name: str, encoding: str | None = None) -> Dataset:
    """What is known of a data set, without loading it. See the user guide on data.

    Parameters
    ----------
    name, encoding

    Returns
    -------
    Dataset
        Its shape, the sizes of its classes, and its files.

    Examples
    --------
    >>> from pacnb.datasets import info
    >>> info("mushroom", "wu").shape, info("mushroom", "biggs").shape
    ((8124, 22), (8124, 117))
    """
    for dataset in DATASETS:
        if dataset.name == str(name).lower() and encoding in (None, dataset.encoding):
            return dataset
    scope = f" for the encoding {encoding!r}" if encoding else ""
    raise ValueError(f"name must be one of {names(encoding)}{scope}; got {name!r}")


_IDX_FILES = info("mnist").forms[:1]
#: The two sets of images, with every pixel as its file has it.
_ALL_PIXELS = replace(info("mnist"), shape=(70000, 784), forms=_IDX_FILES, recipe="numbers")
IMAGES = {"mnist": _ALL_PIXELS, "fashion": info("fashion")}
