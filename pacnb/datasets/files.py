"""Find a data set's files, download them if need be, and refuse any that are not right."""

import hashlib
import lzma
import os
import warnings
import zlib
from itertools import product
from pathlib import Path

import numpy as np

from pacnb.datasets import formats
from pacnb.datasets.catalog import Dataset, File
from pacnb.datasets.formats import UNPACKERS, Table, encode, unpack
from pacnb.files import replacing

PACKAGE = Path(__file__).parent
#: Where Debian's ``dataset-fashion-mnist`` puts its folder.
SYSTEM = Path("/usr/share/datasets")
TIMEOUT_SECONDS = 30
_UNREADABLE = (ValueError, IndexError, OSError, EOFError, lzma.LZMAError, zlib.error)


class DataUnavailableError(OSError):
    """A data set is nowhere on this computer and cannot be downloaded, or its file is wrong."""


def cache_folder() -> Path:
    """Where downloads go. See the user guide on data for all the places that are searched.

    Returns
    -------
    Path
        The folder that ``PACNB_CACHE`` names, or else pacnb's part of the user's cache folder.

    Examples
    --------
    >>> from pacnb.datasets import cache_folder
    >>> mnist = cache_folder() / "mnist"
    """
    if named := os.environ.get("PACNB_CACHE"):
        return Path(named).expanduser()
    import pooch  # not at the top, since Pyodide lacks it

    return Path(pooch.os_cache("pacnb"))


def _found(folder: Path, form: tuple[File, ...]) -> dict[File, Path]:
    """Those of the files that the folder has. An unpacked copy comes before a packed one."""
    paths = ((f, folder / (f.path + end)) for f, end in product(form, [*reversed(UNPACKERS), ""]))
    return {file: path for file, path in paths if path.is_file()}


def locate(dataset: Dataset) -> dict[File, Path] | None:
    """The first complete set of files: in the mirror, the package, the cache, the system."""
    mirror = [Path(name).expanduser()] if (name := os.environ.get("PACNB_DATA")) else []
    if mirror and not mirror[0].is_dir():
        warnings.warn(f"PACNB_DATA names {mirror[0]}, which is not a folder", stacklevel=2)
    for folder, form in product([*mirror, PACKAGE, cache_folder(), SYSTEM], dataset.forms):
        if len(found := _found(folder, form)) == len(form):
            return found
    return None


def _parse(file: File, content: bytes) -> tuple[Table, Table]:
    if file.sha256 and (digest := hashlib.sha256(content).hexdigest()) != file.sha256:
        raise ValueError(f"its SHA-256 is {digest}, not {file.sha256}")
    cells, labels = getattr(formats, file.format)(content, **file.options)
    if (rows := max(len(cells), len(labels))) != file.rows:
        raise ValueError(f"it has {rows} rows, not {file.rows}")
    return cells, labels


def _join(dataset: Dataset, parts: list[tuple[Table, Table]]) -> tuple[Table, Table]:
    cells, labels = (np.concatenate([p[i] for p in parts if len(p[i])]) for i in (0, 1))
    X, y = encode(dataset.recipe, cells, labels)
    if X.shape != dataset.shape:
        raise ValueError(f"the table has shape {X.shape}, not {dataset.shape}")
    if not np.isfinite(X).all():
        raise ValueError("the table has values that are not finite")
    counts, expected = np.sort(np.bincount(y)), dataset.class_counts
    if len(counts) != len(expected) or np.abs(counts - expected).max() > dataset.count_slack:
        raise ValueError(f"the classes have {counts.tolist()} rows, not {list(expected)}")
    return X, y


def read(dataset: Dataset, paths: dict[File, Path]) -> tuple[Table, Table]:
    """Read and check files that are already here. A wrong one is reported and left alone."""
    parts = []
    try:
        for file, path in paths.items():
            suspects = {file: path}
            parts.append(_parse(file, unpack(path, path.suffix)))
        suspects = paths
        return _join(dataset, parts)
    except _UNREADABLE as error:
        named = (f"{path} (from {f.url})" if f.url else str(path) for f, path in suspects.items())
        what = f"{' and '.join(named)} for {dataset.title}"
        raise DataUnavailableError(f"cannot use {what}: {error}. Replace or remove it.") from error


def _target(file: File) -> Path:
    suffix = Path(str(file.url)).suffix
    return cache_folder() / (file.path + (suffix if suffix in UNPACKERS else ""))


def _failure(dataset: Dataset, files: list[File], why: object) -> DataUnavailableError:
    by_hand = ", and ".join(f"{file.url} as {_target(file)}" for file in files)
    what = " and ".join(_target(file).name for file in files) + f" for {dataset.title}"
    return DataUnavailableError(f"cannot get {what}: {why}. To do it by hand, save {by_hand}")


def _download(file: File, url: str | None, *mirrors: str) -> None:
    """The file gets its name in the cache only once it is whole and has passed its checks."""
    import pooch

    (target := _target(file)).parent.mkdir(parents=True, exist_ok=True)
    try:
        with replacing(target) as partial:
            pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT_SECONDS)(url, str(partial), None)
            _parse(file, unpack(partial, target.suffix))
    except _UNREADABLE:
        if not mirrors:
            raise
        _download(file, *mirrors)


def fetch(dataset: Dataset, allowed: bool) -> tuple[Table, Table]:
    """Read the data set from wherever it is, downloading it if need be and if that is `allowed`."""
    if paths := locate(dataset):
        return read(dataset, paths)
    form = next(form for form in dataset.forms if all(file.url for file in form))
    missing = [file for file in form if file not in _found(cache_folder(), form)]
    if not allowed or os.environ.get("PACNB_OFFLINE", "") not in ("", "0"):
        raise _failure(dataset, missing, "no copy is on this computer, and downloads are off")
    for done, file in enumerate(missing):
        try:
            _download(file, file.url, *file.mirrors)
        except _UNREADABLE as error:  # the errors of `requests` are OSErrors
            raise _failure(dataset, missing[done:], error) from error
    try:
        return read(dataset, _found(cache_folder(), form))
    except DataUnavailableError as error:
        for file in missing:
            _target(file).unlink(missing_ok=True)
        raise _failure(dataset, list(form), error.__cause__) from error
