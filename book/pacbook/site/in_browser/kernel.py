"""Run a reader's cells, after the statements of the chapter that they need.

`python-worker.js` makes one `Kernel`, and hands it requests as JSON:

``{"task", "cells": [{"source", "name", "whole"}, ...]}``
    Run the cells that are marked `whole`. `cells` is the chapter's code up to the last of those.
    Any other cell that has the key `apart` counts as that code.
``{..., "explorer": 0, "stops": [2, 0]}``
    Compute an explorer of that run at a position of its sliders.

Outputs are sent as they arise. The reply is ``{}``, ``{"tables"}``, ``{"error"}``, or
``{"fetch": package}``, which asks for the same request again once the package is there.
"""

import ast
import importlib
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stderr, redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from pacbook import shell
from pacbook.site.in_browser import errors, integers, needs, packages
from pacbook.site.in_browser.outputs import Outputs, position


@dataclass
class _Task:
    """What is kept of an exercise or a lab between its runs."""

    module: ModuleType = field(default_factory=lambda: ModuleType("__main__"))
    #: The statements that ran before its first cell, and the values that they left.
    before: list[tuple[str, int, str]] | None = None
    values: dict[str, Any] = field(default_factory=dict)
    #: The cells of its last run, and the explorers that those showed.
    cells: Any = None
    explorers: list[Any] = field(default_factory=list)


class Kernel:
    """`offered` gives the package of each module that can be fetched; `send` takes the outputs."""

    def __init__(self, offered: Mapping[str, str], send: Callable[[str], None]) -> None:
        self.send, self.finder = send, packages.Finder(offered)
        self.tasks: dict[str, _Task] = {}
        meta_path: list[Any] = sys.meta_path
        meta_path.append(self.finder)
        os.environ.update(PACNB_OFFLINE="1", PACNB_STRICT_CHECKS="0", PACNB_CACHE="cache")
        os.environ.update(MPLBACKEND="agg", TQDM_DISABLE="1")
        warnings.filterwarnings("ignore", "tqdm:disabling monitor|FigureCanvasAgg is non-inter")
        integers.accept_wide_indices()
        # The site's wheel carries the data and modules that lie beside the notebooks.
        if (folder := Path(shell.__file__).with_name("_book") / "notebooks").is_dir():
            os.chdir(folder)
            sys.path.insert(0, str(folder))

    def answer(self, text: str) -> str:
        request = json.loads(text)
        task = self.tasks.setdefault(request["task"], _Task())
        moving = "stops" in request
        outputs = Outputs(lambda output: None if moving else self.send(json.dumps(output)))
        shell.show_on_page = outputs.show
        sys.modules["__main__"] = task.module  # where pickle and dataclasses look
        importlib.invalidate_caches()
        reply: dict[str, Any] = {}
        try:
            with redirect_stdout(outputs), redirect_stderr(outputs):
                if not moving or task.cells != request["cells"]:  # as after Stop
                    task.cells, task.explorers = request["cells"], outputs.explorers
                    _run(task, outputs)
                if moving:
                    explorer = task.explorers[request["explorer"]]
                    reply["tables"] = position(explorer, request["stops"])
        except BaseException as error:
            reply = {"error": errors.describe(error)}
        outputs.finish()
        if wanted := self.finder.take():
            task.cells, reply = None, {"fetch": wanted}
        return json.dumps(reply, allow_nan=False, default=float)


def plan(cells: list[dict[str, Any]]) -> list[needs.Statement]:
    """The statements to run, in order."""
    whole = [place for place, cell in enumerate(cells) if cell.get("whole")]
    return needs.needed(list(_script(cells)), whole)


def _script(cells: list[dict[str, Any]]) -> Iterator[needs.Statement]:
    for place, cell in enumerate(cells):
        source = cell["source"] if cell.get("whole") else cell.get("apart", cell["source"])
        try:
            yield from _statements(source, _file(cells, place), place)
        except SyntaxError:  # in an earlier answer, it must not keep a later one from running
            if cell.get("whole"):
                raise


@lru_cache(maxsize=200)  # from one request to the next, few cells change
def _statements(source: str, file: str, place: int) -> tuple[needs.Statement, ...]:
    return tuple(needs.statements(needs.parse(source, file), place))


def _file(cells: list[dict[str, Any]], place: int) -> str:
    return errors.register(cells[place]["source"], cells[place]["name"], place)


def _run(task: _Task, outputs: Outputs) -> None:
    cells, names = task.cells, vars(task.module)
    statements = plan(cells)
    files = [_file(cells, place) for place in range(len(cells))]

    def execute(statement: needs.Statement, last: bool = False) -> None:
        node, file = statement.node, files[statement.cell]
        if last and isinstance(node, ast.Expr):
            value = eval(compile(ast.Expression(node.value), file, "eval"), names)
            if not cells[statement.cell]["source"].rstrip().endswith(";"):
                outputs.show(value)
        else:
            exec(compile(ast.Module([node], []), file, "exec"), names)

    # What comes before the first cell can be slow, and is the same from one try to the next.
    first = next(place for place, cell in enumerate(cells) if cell.get("whole"))
    earlier = [each for each in statements if each.cell < first]
    before = [(files[each.cell], each.node.lineno, each.text) for each in earlier]
    names.clear()
    if before == task.before:
        names |= _copied(task.values)
    else:
        names |= {"__name__": "__main__", "display": shell.display}
        for statement in earlier:
            execute(statement)
        try:
            task.values, task.before = _copied(names), before
        except Exception:  # an open file, say
            task.before = None
    for place in range(first, len(cells)):
        outputs.cell = None
        outputs.show_plots()
        outputs.cell = place if cells[place].get("whole") else None
        own = [each for each in statements if each.cell == place]
        for statement in own:
            execute(statement, last=statement is own[-1])
        outputs.show_plots()


def _copied(names: dict[str, Any]) -> dict[str, Any]:
    """Values that a wrong answer can write to, without spoiling the next try."""
    shared = [v for k, v in names.items() if isinstance(v, ModuleType) or k == "__builtins__"]
    return deepcopy(names, {id(value): value for value in shared})
