"""The papers' tables, and our results set beside them cell by cell."""

import csv
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pacnb import checks
from pacnb.certificate import round_up
from pacnb.experiments import export, networks, store
from pacnb.experiments.results import Results
from pacnb.experiments.studies import get_study
from pacnb.typing import ArrayLike

PUBLISHED = Path(__file__).parent / "published"
#: Two means agree when they differ by no more than this, or than three published deviations.
TOLERANCE = 0.005
_PROVEN = "proven: trained and certified once, on the 10,000 test images alone"
_UNPROVEN = "unproven: training images, with the design taken as given, as published figures are"


class Summary(NamedTuple):
    """A quantity over the splits of one data set, as the tables of Appendix A show it.

    Attributes
    ----------
    mean : float
        Its mean.
    sd : float or None
        Its standard deviation between splits, if that is known.

    Examples
    --------
    >>> from pacnb.experiments import Summary
    >>> print(Summary(0.45, 0.003))
    0.4500 ± 0.0030
    """

    mean: float
    sd: float | None = None

    def __str__(self) -> str:
        return f"{self.mean:.4f}" + ("" if self.sd is None else f" ± {self.sd:.4f}")


def summarize(values: ArrayLike) -> Summary | None:
    """The mean and the sample standard deviation; None for no values.

    >>> from pacnb.experiments.comparison import summarize
    >>> print(summarize([0.1, 0.2, 0.3]))
    0.2000 ± 0.1000
    """
    if not (array := np.asarray(values)).size:
        return None
    return Summary(float(array.mean()), float(array.std(ddof=1)) if array.size > 1 else None)


def published_table(table: str) -> dict[str, dict[str, Summary | None]]:
    """A table of one of the two papers, as printed, and as Appendix A shows it.

    Parameters
    ----------
    table : str
        ``"wu-1"`` to ``"wu-7"`` for Wu et al. (2021); ``"biggs-1"`` or ``"biggs-2"`` for Biggs and
        Guedj (2023).

    Returns
    -------
    dict
        A `Summary` by data set and quantity, or None for a cell that our text of the paper lacks.

    Examples
    --------
    >>> from pacnb.experiments import published_table
    >>> published_table("wu-3")["letter"]["paper_tnd.bound"]
    Summary(mean=0.4504, sd=0.0032)
    """
    checks.choice("table", table, sorted(path.stem for path in PUBLISHED.glob("*.csv")))
    with (PUBLISHED / f"{table}.csv").open(encoding="utf-8") as file:
        rows = {row.pop("dataset"): row for row in csv.DictReader(file)}
    return {name: {key: _parse(text) for key, text in row.items()} for name, row in rows.items()}


def _parse(text: str) -> Summary | None:
    return Summary(*(float(part.strip("()")) for part in text.split())) if text else None


@dataclass(frozen=True)
class Cell:
    r"""One cell of a published table, with our value for it.

    The two agree if

    .. math:: |\bar x - \bar x_0| \le \max(0.005,\ 3 s_0),

    where :math:`\bar x` is our mean, and :math:`\bar x_0` and :math:`s_0` are the published mean
    and standard deviation (Chapter 10).

    Attributes
    ----------
    table, dataset, quantity : str
        Where the cell stands.
    published, ours : Summary or None
        None if our text of the paper lacks the cell, or if the data set was not run.
    seeds : int
        The number of our runs.

    Examples
    --------
    >>> from pacnb.experiments import Cell, Summary
    >>> Cell("wu-2", "letter", "uniform.test", Summary(0.2, 0.01), Summary(0.24), 10).verdict
    'higher'
    """

    table: str
    dataset: str
    quantity: str
    published: Summary | None
    ours: Summary | None
    seeds: int

    @property
    def agrees(self) -> bool | None:
        """Whether the means are within 0.005 or three published deviations; None without both."""
        if self.published is None or self.ours is None:
            return None
        allowed = max(TOLERANCE, 3 * (self.published.sd or 0))
        return abs(self.ours.mean - self.published.mean) <= allowed

    @property
    def verdict(self) -> str:
        """``"agrees"``, ``"lower"``, ``"higher"``, ``"not run"`` or ``"not published"``."""
        if self.ours is None or self.published is None:
            return "not published" if self.ours else "not run"
        side = "lower" if self.ours.mean < self.published.mean else "higher"
        return "agrees" if self.agrees else side


def compare(results: Results, table: str | None = None) -> list[Cell]:
    """Set results beside a paper's tables, cell by cell, as Appendix A does.

    Parameters
    ----------
    results
    table : str, optional
        As for `published_table`; by default, the study's tables of test losses and bounds.

    Returns
    -------
    list of Cell
        Every cell of the tables. A data set of your own fills none, whatever its name.

    Examples
    --------
    >>> from pacnb.experiments import compare, load_results
    >>> {cell.verdict for cell in compare(load_results("difficulty"))}
    {'agrees'}
    """
    runs = {name: each for name, each in results.runs.items() if name not in results.own_data}
    papers, cells = Results(results.study, runs), []
    for name in [table] if table else get_study(results.study).tables:
        for dataset, row in published_table(name).items():
            row.pop("rows", None)  # the size of the data set, which is no result
            for quantity, published in row.items():
                ours = papers.values(dataset, quantity)
                cells.append(Cell(name, dataset, quantity, published, summarize(ours), len(ours)))
    return cells


def report(results: Results) -> str:
    """The results as `pacnb reproduce` prints them. See the user guide on experiments.

    Parameters
    ----------
    results

    Returns
    -------
    str
        The paper's data sets, run with its settings, beside its tables. With other data, other
        settings or your own bounds, a table of the main bounds follows, or stands in their place.

    Examples
    --------
    >>> from pacnb.experiments import load_results, report
    >>> report(load_results("difficulty")).split()[:6]
    ['data', 'set', 'seeds', 'quantity', 'published', 'ours']
    """
    if results.study == "networks" and results.datasets:
        return _run_by_run(results)
    study, parts = get_study(results.study), []
    attempted = {*results.datasets, *(name for name, _ in results.failures)} - {*results.own_data}
    settings = {name: value for name, value in results.settings.items() if name != "bounds"}
    if study.tables and store.as_text(settings) == store.as_text(study.settings) and attempted:
        parts.append(_beside_the_paper(results, [n for n in study.datasets if n in attempted]))
    if results.datasets and (not parts or results.own_data or "bounds" in results.settings):
        parts.append(export.plain(results.sheet()))
    if {*results.own_data} & {*results.datasets}:
        parts.append("The bounds assume i.i.d. rows. Equal ones count once, unless --independent.")
    return "\n\n".join(parts) or "No run has succeeded."


def _beside_the_paper(results: Results, names: list[str]) -> str:
    rows, cells = [["data set", "seeds", "quantity", "published", "ours", ""]], compare(results)
    for c in (cell for name in names for cell in cells if cell.dataset == name):
        row = results.title(c.dataset), c.seeds, c.quantity, c.published or "-", c.ours or "not run"
        rows.append([*map(str, row), c.verdict if c.agrees is False else ""])
    verdicts = [cell.agrees for cell in cells if cell.agrees is not None]
    within = f"within {TOLERANCE} or three published standard deviations of the paper"
    return f"{export.aligned(rows)}\n\n{sum(verdicts)} of {len(verdicts)} cells are {within}."


def _run_by_run(results: Results) -> str:
    """Each certificate of ``networks``, its error on other images, and the bound from those."""
    sections: dict[str, list[str]] = {}
    for name, (key, part) in product(results.datasets, networks.PARTS.items()):
        title = f"\n{results.title(name)}, {_PROVEN if key == 'proven' else _UNPROVEN}"
        for method, (seed, run) in product(part.METHODS, sorted(results.runs[name].items())):
            bound, test, held = (run.get(f"{method}.{what}") for what in networks.MEASURES[:3])
            if bound is not None:
                row = f"{part.METHODS[method]:<48}{part.SETTINGS.get('seed', seed):>7}"
                limit = round_up(held, 3) if held else "-"
                row += f"{round_up(bound, 3):>13}{test:>12.4f}{limit:>10}"
                sections.setdefault(title, []).append(row)
    columns = f"{'seed':>55}  certificate  test error  hold-out"
    lines = [line for title, rows in sections.items() for line in (title, columns, *rows)]
    others = (PUBLISHED / "networks.txt").read_text("utf-8").splitlines()
    return "\n".join([results.described(), *lines, "", *others])
