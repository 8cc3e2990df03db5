"""One small JSON file for each (study, data set, seed), written whole or not at all.

A file's folder is named after a hash of the settings and of the data, so results that were made
differently never meet: ``forest/letter-1a2b3c4d/seed-00.json``.
"""

import hashlib
import json
import math
import os
import platform
import re
import uuid
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pacnb.files import replacing

FORMAT_VERSION = 1
#: The results that the book shows.
STORED = Path(__file__).parent / "stored"
_FIELDS = {"format_version": int, "study": str, "dataset": str, "seed": int, "settings": dict}
_FIELDS |= {"data_sha256": str, "own_data": bool, "versions": dict, "values": dict}


class DamagedFileError(ValueError):
    """A result file is in today's format, but cannot be used."""


def as_text(settings: Any) -> str:
    """Settings are compared as text, in which a bag of 1 row differs from 1.0 times the rows."""
    return json.dumps(settings, sort_keys=True)


@dataclass(frozen=True)
class Unit:
    """One run of a study: all that determines its result."""

    study: str
    dataset: str
    seed: int
    settings: Mapping[str, Any]
    data_sha256: str
    #: Whether the rows are the user's own, whatever their name.
    own_data: bool = False

    def path(self, folder: Path) -> Path:
        settings = dict(self.settings)
        if self.study == "difficulty" and settings.get("revision") == 1:
            del settings["revision"]  # its first files had none, and are resumed where they lie
        identity, name = [settings, self.data_sha256], self.dataset
        if self.own_data:  # a user's name may be anything, and a folder's may not
            identity.append(name)
            name = "own-" + re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-")
        key = hashlib.sha256(as_text(identity).encode()).hexdigest()[:8]
        return folder / self.study / f"{name}-{key}" / f"seed-{self.seed:02d}.json"


@cache
def versions(study: str) -> dict[str, str]:
    """The versions of Python and of the libraries that a study's numbers depend on."""
    libraries = ["pacnb", "numpy", "scipy", "scikit-learn"]
    libraries += filter(find_spec, ("jax", "optax") if study == "networks" else ())
    return {"python": platform.python_version(), **{name: version(name) for name in libraries}}


def rounded(values: Mapping[str, float]) -> dict[str, float]:
    """Six significant digits, as stored. A value that is not finite marks a failed run."""
    for name, value in values.items():
        if isinstance(value, bool) or not math.isfinite(value):
            raise ValueError(f"{name} must be finite; got {value!r}")
    return {name: float(f"{value:.6g}") for name, value in values.items()}


def save(folder: Path, unit: Unit, values: Mapping[str, float], made_by: Mapping[str, str]) -> None:
    """Write the file whole or not at all, so that a kill never leaves half of one."""
    record = {"format_version": FORMAT_VERSION, **vars(unit), "versions": made_by, "values": values}
    unit.path(folder).parent.mkdir(parents=True, exist_ok=True)
    with replacing(unit.path(folder)) as draft, draft.open("w", encoding="utf-8") as file:
        print(json.dumps(record, indent=1), file=file, flush=True)
        os.fsync(file.fileno())


def read(path: Path, study: Any = None) -> tuple[Unit, dict[str, float]]:
    """Read one file, or raise a `ValueError` that names it. A `study` also checks its keys."""
    try:
        record = {"own_data": False} | json.loads(path.read_bytes())
        if (found := record["format_version"]) == FORMAT_VERSION:
            _check_keys(record, _FIELDS)
            for name, kind in _FIELDS.items():
                if type(record[name]) is not kind:
                    raise ValueError(f"its {name} is not of type {kind.__name__}")
            record["settings"] = {"revision": 1} | record["settings"]
            if study and study.is_current(record["settings"]):
                later = {*study.later}  # an older file has none of these
                absent = set() if later & record["values"].keys() else later
                _check_keys(record["values"], {*study.keys(record["settings"])} - absent)
            unit = Unit(**{name: record[name] for name in Unit.__dataclass_fields__})
            return unit, rounded(record["values"])
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        why = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise DamagedFileError(f"{path} is not a whole result file: {why}") from None
    remedy = "Use the version of pacnb that wrote it, or another folder."
    raise ValueError(f"format_version must be {FORMAT_VERSION}; got {found!r} in {path}. {remedy}")


def _check_keys(found: Collection[str], expected: Collection[str]) -> None:
    if missing := {*expected} - {*found}:
        raise KeyError(min(missing))
    if foreign := {*found} - {*expected}:
        raise ValueError(f"it has the foreign key {min(foreign)!r}")


def finished(folder: Path, unit: Unit, study: Any) -> dict[str, float] | None:
    """The values of exactly this unit, if the folder has them.

    A file that is damaged, or holds another unit, is set aside under a new name, with a warning.
    """
    if not (path := unit.path(folder)).exists():
        return None
    try:
        found, values = read(path, study)
        if as_text(vars(found)) != as_text(vars(unit)):
            raise DamagedFileError(f"{path} holds the results of another run")
    except DamagedFileError as error:
        aside = path.replace(path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.set-aside"))
        warnings.warn(f"{error}. It is now {aside.name}, and the run is repeated.", stacklevel=3)
        return None
    return values
