"""The studies: each is a function from a data set and a seed to named numbers.

To add one, write its `run` and `quantities` in a file of their own, and list it in `STUDIES`.
"""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from pacnb import checks, datasets
from pacnb.excess.certificates import record_for as excess_record
from pacnb.experiments import difficulty, ensembles, folds, networks, own_data, voting
from pacnb.experiments.export import check_name
from pacnb.experiments.own_bounds import freeze
from pacnb.experiments.store import Unit, as_text
from pacnb.extras import require
from pacnb.record import Bound, NameOrFunction
from pacnb.votes.bound import record_for as vote_record

#: Further bounds by the names that their results get. In a list, each goes by its own name.
OwnBounds: TypeAlias = Mapping[str, NameOrFunction] | Sequence[NameOrFunction]


@dataclass(frozen=True)
class Study:
    """An experiment: what one run does, and how its results are named and shown."""

    name: str
    #: ``run(X, y, seed, delta=...)`` makes one split and measures everything on it. On a user's
    #: data it also gets them as ``rows``, and each certificate must hold `own_data.either_way`.
    run: Callable[..., Mapping[str, float]]
    #: All that `run` depends on besides its arguments. It is stored with each result. Raise its
    #: ``revision`` with any change of code that alters the results, so that none is resumed.
    settings: Mapping[str, Any]
    #: Each key of a run, with its method and its measure, given the names of the user's bounds.
    quantities: Callable[[Iterable[str]], list[tuple[str, str, str]]]
    #: What tables call each method.
    labels: Mapping[str, str]
    #: The bounds that a table or a plot shows unless it is asked for others.
    headline: tuple[str, ...]
    #: The default number of seeds.
    repeats: int = 10
    #: The paper's encoding of the data: ``"wu"`` or ``"biggs"``.
    encoding: str = "wu"
    #: The record of a bound, from its name or its function; None if the user can add none.
    record: Callable[[NameOrFunction], Bound] | None = None
    #: The paper's tables of test losses and bounds, and the data sets that they leave out.
    tables: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    #: Keys that older files lack, since they were added without a new revision.
    later: tuple[str, ...] = ()
    #: The user's modules that a bound imports as it runs, and that other processes may lack.
    imports: tuple[str, ...] = ()

    @property
    def datasets(self) -> list[str]:
        """The data sets of the paper's tables, in their order."""
        return [name for name in datasets.names(self.encoding) if name not in self.without]

    def keys(self, settings: Mapping[str, Any]) -> list[str]:
        """The keys of a run that has these settings."""
        return [key for key, _, _ in self.quantities(settings.get("bounds", ()))]

    def load(self, dataset: str) -> tuple[Any, Any]:
        return datasets.load(dataset, self.encoding)

    def plan(self, seeds: range, parts: Sequence[str] | None) -> list[tuple[int, Any]]:
        """The seed and the settings of each run that one data set needs."""
        if parts is not None:
            raise ValueError(f"parts are for the networks study; {self.name} has none")
        return [(seed, self.settings) for seed in seeds]

    def whole(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        """A run's settings without its part of ``networks``, if that still has this design."""
        part = networks.PARTS.get(str(settings.get("part")))
        current = part and as_text(settings.get("design")) == as_text(part.SETTINGS)
        return {k: v for k, v in settings.items() if not (current and k in ("part", "design"))}

    def is_current(self, settings: Mapping[str, Any]) -> bool:
        """Whether today's code would make a run with these settings."""
        whole = self.whole(settings)
        return whole["revision"] == self.settings["revision"] and "part" not in whole

    def run_unit(self, table: Any, unit: Unit) -> Mapping[str, float]:
        if not unit.own_data:
            return self.run(*table, unit.seed)
        rows = table.take(own_data.draw(table, unit.seed))
        return self.run(rows.X, rows.y, unit.seed, rows=rows)


class NetworkStudy(Study):
    """Each of its parts is run, stored and resumed by itself, since it takes minutes."""

    datasets = list(networks.DATASETS)  # noqa: RUF012

    def keys(self, settings: Mapping[str, Any]) -> list[str]:
        return [key for key, _, _ in networks.quantities([settings["part"]])]

    def load(self, dataset: str) -> tuple[Any, Any]:
        X, y, X_test, y_test = datasets.load_images(dataset)
        return np.concatenate([X, X_test]), np.concatenate([y, y_test])

    def plan(self, seeds: range, parts: Sequence[str] | None) -> list[tuple[int, Any]]:
        """A part with a seed of its own runs once."""
        listed = [parts] if isinstance(parts, str) else networks.PARTS if parts is None else parts
        if not listed or not {*listed} <= {*networks.PARTS}:
            raise ValueError(f"parts must be among {', '.join(networks.PARTS)}; got {list(listed)}")
        if {*listed} & {"network", "prior", "proven", "wide"}:
            require("networks", "jax", "optax")
        chosen = {name: networks.PARTS[name].SETTINGS for name in listed}
        each = [{**self.settings, "part": name, "design": chosen[name]} for name in chosen]
        return [(seed, s) for seed in seeds for s in each if not seed or "seed" not in s["design"]]

    def run_unit(self, table: Any, unit: Unit) -> Mapping[str, float]:
        return self.run(*table, unit.seed, part=unit.settings["part"], dataset=unit.dataset)


def _voting(name: str, **paper: Any) -> Study:
    headline = ("fo.bound", "tnd.bound", "cctnd.bound", "ccpbb.bound")
    basics = partial(voting.run, name), voting.settings(name), voting.quantities, voting.LABELS
    return Study(name, *basics, headline, record=vote_record, later=voting.LATER, **paper)


#: The studies on tables.
STUDIES = {
    "forest": _voting("forest", tables=("wu-2", "wu-3"), without=("protein",)),
    "mixed": _voting("mixed", tables=("wu-5", "wu-6")),
    "folds": Study(
        name="folds",
        run=folds.run,
        settings=folds.SETTINGS,
        quantities=folds.quantities,
        labels={"folds": "three folds"},
        headline=folds.KEYS[:3],
        repeats=3,
        without=("protein",),
    ),
    "difficulty": Study(
        name="difficulty",
        run=difficulty.run,
        settings={"revision": 1, **difficulty.SETTINGS},
        quantities=difficulty.quantities,
        labels=difficulty.COLUMNS,
        headline=("maurer", "bernstein", "repaired"),
        repeats=20,
        encoding="biggs",
        record=excess_record,
        tables=("biggs-2",),
    ),
}
NETWORKS = NetworkStudy(
    name="networks",
    run=partial(networks.run, delta=0.05),
    settings={"revision": 1, "delta": 0.05},
    quantities=lambda own: networks.quantities(),
    labels=networks.LABELS,
    headline=tuple(f"{method}.bound" for method in networks.LABELS),
    repeats=3,
)


def get_study(name: str, *, delta: float = 0.05, bounds: Any = None, **vote: Any) -> Study:
    """A study, with the options of `reproduce`. One that is left at its default changes nothing."""
    known = STUDIES | {NETWORKS.name: NETWORKS}
    checks.choice("study", name, list(known))
    study, options = known[name], dict[str, Any](delta=checks.one_confidence(delta))
    options |= {key: value for key, value in vote.items() if value is not None}
    if options == {"delta": study.settings["delta"]} and not bounds:
        return study
    if len(options) > 1 and name not in ensembles.VOTERS:
        raise ValueError(f"voters and max_samples are for forest and mixed; {name} has no vote")
    changed = voting.settings(name, **options) if name in ensembles.VOTERS else options
    settings = {**study.settings, **changed}
    study = replace(study, run=partial(study.run, **options), settings=settings)
    return _with_bounds(study, bounds) if bounds else study


def _with_bounds(study: Study, bounds: OwnBounds) -> Study:
    """Check the user's bounds and their names, and take a copy of each as it is now."""
    if (record := study.record) is None:
        raise ValueError(f"bounds of your own are not for {study.name}")
    listed = [bounds] if callable(bounds) or isinstance(bounds, str) else bounds
    pairs = bounds.items() if isinstance(bounds, Mapping) else [(record(b).name, b) for b in listed]
    names = [check_name("the name of a bound", name) for name, _ in pairs]
    keys, copies, digests = Counter(study.keys({"bounds": names})), {}, {}
    for name, bound in pairs:
        if any(keys[key] > 1 for key, *parts in study.quantities([name]) if name in parts):
            raise ValueError(f"the name {name!r} is taken in {study.name}; give your bound another")
        formula = record(bound).function  # that of a name may be edited too
        copies[name], digests[name], imports = freeze([bound, isinstance(bound, str) and formula])
        study = replace(study, imports=(*study.imports, *imports))
    settings = {**study.settings, "bounds": digests}
    return replace(study, run=partial(_run, study.run, copies), settings=settings)


def _run(run: Callable[..., Any], copies: Mapping[str, bytes], *split: Any, **options: Any) -> Any:
    """With fresh copies, so that no run sees what an earlier one left in a cache or a counter."""
    return run(*split, bounds={name: pickle.loads(b)[0] for name, b in copies.items()}, **options)
