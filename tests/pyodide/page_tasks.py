"""The book's exercises and labs, with what a reader might type into each."""

import re
from dataclasses import dataclass
from functools import cache

import nbformat

from pacbook.site import cells, editors, regions
from pacbook.site.sources import notebooks


@dataclass
class Case:
    chapter: str
    #: The name of an exercise's function, or "lab".
    name: str
    #: The places of the cells that can be edited, and of all those that are run.
    editable: list
    whole: list
    script: list
    solution: str
    jax: bool

    def __str__(self):
        return f"{self.chapter[:2]}-{self.name}"

    @property
    def right(self):
        return cells.without_marks(self.solution)

    @property
    def wrong(self):
        return regions.replaced(self.solution, regions.SOLUTION, lambda _: "return 0.4321")


@cache
def cases():
    found = []
    for path in notebooks():
        notebook = nbformat.read(path, as_version=4)
        script, code = editors.script(notebook), editors.code_cells(notebook)
        for task in editors.tasks(notebook):
            source = code[task.editable[0]].source
            name = "lab" if task.kind == "lab" else re.search(r"def (\w+)", source)[1]
            whole = sorted({*task.editable, *task.always})
            jax = editors.needs_jax(notebook, task)
            found.append(Case(path.stem, name, task.editable, whole, script, source, jax))
    return found
