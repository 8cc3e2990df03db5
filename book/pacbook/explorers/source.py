"""An explorer's source, standing alone: its call, and just the statements that the call needs.

Helpers of the book's chapters are written out. Everything else, the library included, is imported.
"""

import ast
import builtins
import inspect
import re
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from types import ModuleType
from typing import Any

from pacbook import names
from pacbook.explorers.call_site import Origin, Script, Statement, module_script, parsed
from pacbook.explorers.literals import definition, import_lines, literal
from pacbook.explorers.mutations import may_change

_CHAPTERS = "pacbook.chapters"
#: A name in a script, or an import as (module, name in it or "", the name that it is given).
Symbol = tuple[Script, str] | tuple[str, str, str]


class Source(str):
    """Python, which a notebook shows as code."""

    def _repr_markdown_(self) -> str:
        return f"````python\n{self}\n````"

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(self)


def standalone(origin: Origin) -> str:
    script, call = origin.script()
    gathered = _Slice(script)
    gathered.take(script, call, len(script.statements), len(script.statements))
    return gathered.text()


class _Slice:
    """Statements taken from scripts, and what each name in them stands for."""

    def __init__(self, main: Script) -> None:
        self.main, self.modules = main, dict[Any, Script]()
        self.taken: dict[Script, dict[Statement, float]] = defaultdict(dict)
        self.meanings: dict[Statement, dict[Any, Symbol | str]] = defaultdict(dict)
        self.needs: dict[Script, list[Script]] = {main: []}
        self.found: dict[tuple[Script, str, int], Symbol | None] = {}

    def take(self, script: Script, statement: Statement, place: int, called_at: int) -> None:
        self.taken[script].setdefault(statement, place)
        for node, dotted, later in statement.uses:
            if node.id == "__package__":
                self.meanings[statement][node] = repr(script.values[node.id])
            elif dotted and _is_chapter(script.values.get(node.id)):
                module = script.values[node.id]
                self.meanings[statement][dotted] = self.borrow(script, module.__name__, dotted.attr)
            elif not isinstance(node.ctx, ast.Load) and not _augmented(statement, node):
                self.meanings[statement][node] = script, node.id
            elif symbol := self.need(script, node.id, called_at if later else place, statement):
                self.meanings[statement][node] = symbol

    def borrow(self, script: Script, module: str, name: str) -> Symbol:
        if module not in self.modules:
            self.modules[module] = module_script(module)
        home = self.modules[module]
        self.needs.setdefault(script, []).append(home)
        return self.need(home, name, len(home.statements), None) or (module, name, name)

    def need(self, script: Script, name: str, at: int, user: Statement | None) -> Symbol | None:
        """Take what gave `name` the value that it has before statement `at`."""
        if (script, name, at) in self.found:
            return self.found[script, name, at]
        symbol: Symbol = script, name
        self.found[script, name, at] = symbol
        start = script.given[name] if script.given.get(name, at + 1) <= at else 0
        changes, settled = [], False
        for place in reversed(range(start, at)):
            statement = script.statements[place]
            if name in statement.bound and isinstance(statement.node, ast.Import | ast.ImportFrom):
                self.found[script, name, at] = symbol = self.imported(script, statement.node, name)
                settled = True
            elif name in statement.bound or may_change(script, statement, name):
                changes.append(place)
                plain = isinstance(statement.node, ast.Assign | ast.AnnAssign | names.DEFINITIONS)
                settled = plain and name in statement.bound
            if settled:
                break
        made = any(name in script.statements[place].bound for place in changes)
        if not (settled or made or (user and name in user.bound and not start)):
            if name not in script.values or (name in vars(builtins) and not start):
                self.found[script, name, at] = None
                return None
            self.write_value(script, name, start)
            return symbol
        for place in changes:
            self.take(script, script.statements[place], place, at)
        return symbol

    def imported(self, script: Script, node: ast.Import | ast.ImportFrom, name: str) -> Symbol:
        alias = next(alias for alias in node.names if name in names.bound(alias))
        if isinstance(node, ast.Import):
            return alias.name, "", name
        module = node.module or ""
        if module.startswith(f"{_CHAPTERS}."):
            return self.borrow(script, module, alias.name)
        return module, alias.name, name

    def write_value(self, script: Script, name: str, place: int) -> None:
        """No statement is known to have made `name`, so write what it is."""
        value: Any = script.values[name]
        home, called = getattr(value, "__module__", None) or "", getattr(value, "__name__", "")
        if isinstance(value, ModuleType):
            text = f"import {called} as {name}"
        elif inspect.isfunction(value) and not home.startswith(("pacnb", "pacbook")):
            text = definition(value, name)
            script = self.beside(script, value)
        elif home and getattr(sys.modules.get(home), called, None) is value:
            text = f"from {home} import {called} as {name}"
        else:
            text = f"{name} = {literal(name, value)}"
            text = "import numpy\n" * ("numpy." in text) + text
        for statement in parsed(text.replace(f" {name} as {name}", f" {name}")):
            if inspect.isfunction(value):
                self.take(script, statement, place, len(script.statements))
            self.taken[script][statement] = place - 0.5

    def beside(self, script: Script, function: Any) -> Script:
        """A script that knows just the values which `function` sees."""
        if function not in self.modules:
            cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
            values = function.__globals__ | {name: cell.cell_contents for name, cell in cells}
            self.modules[function] = Script("", [], values)
            self.needs.setdefault(script, []).append(self.modules[function])
        return self.modules[function]

    def spellings(self) -> dict[Symbol, str]:
        """A name for each symbol: its own, unless that is taken, or hidden where it is needed."""
        hidden: dict[Symbol, set[str]] = defaultdict(set)
        for script in sorted(self.taken, key=lambda script: script is not self.main):
            for statement in self.taken[script]:
                for node, symbol in self.meanings[statement].items():
                    if not isinstance(symbol, str):
                        as_written = getattr(node, "id", None) == symbol[-1]
                        hidden[symbol] |= set() if as_written else _inner_names(statement)
        spelt: dict[Symbol, str] = {}
        for symbol in sorted(hidden, key=lambda symbol: bool(_prefix(symbol))):
            name, prefix = symbol[-1], _prefix(symbol)
            while prefix and (name in hidden[symbol] or name in spelt.values()):
                name = f"{prefix}_{name.lstrip('_')}"
            spelt[symbol] = name
        return spelt

    def text(self) -> str:
        spelt = self.spellings()
        imports = import_lines((s[0], s[1], name) for s, name in spelt.items() if len(s) == 3)
        pieces = [imports + "\n"] if imports else []
        for script in TopologicalSorter(self.needs).static_order():
            for statement in sorted(self.taken[script], key=self.taken[script].__getitem__):
                meanings = self.meanings[statement].items()
                edits = {node: s if isinstance(s, str) else spelt[s] for node, s in meanings}
                edits = {node: new for node, new in edits.items() if getattr(node, "id", 0) != new}
                text = statement.text(edits)
                if isinstance(statement.node, names.DEFINITIONS):
                    old = statement.node.name
                    new = spelt.get((script, old), old)
                    text = re.sub(rf"(?m)^(def|class) {old}\b", rf"\1 {new}", text, count=1)
                    text = f"\n\n{text}\n\n"
                pieces.append(text)
        *before, call = pieces
        text = "\n".join([*before, "", call])
        return re.sub(r"\n{4,}", "\n\n\n", text).strip()


def _is_chapter(value: Any) -> bool:
    return isinstance(value, ModuleType) and value.__name__.startswith(f"{_CHAPTERS}.")


def _augmented(statement: Statement, name: ast.Name) -> bool:
    return any(isinstance(n, ast.AugAssign) and n.target is name for n in ast.walk(statement.node))


def _inner_names(statement: Statement) -> set[str]:
    """The names of its arguments, local variables and inner functions."""
    ours = {statement.node, *(use.node for use in statement.uses)}
    inner = [node for node in ast.walk(statement.node) if node not in ours]
    arguments = {node.arg for node in inner if isinstance(node, ast.arg)}
    bindings = (node for node in inner if isinstance(node, ast.Name | names.DEFINITIONS))
    return arguments.union(*map(names.bound, bindings))


def _prefix(symbol: Symbol) -> str:
    """What goes before its name if that is taken; nothing, if the name must stay."""
    if isinstance(symbol[0], Script):
        return symbol[0].name.rpartition(".")[2]
    plain_import = not symbol[1] and symbol[-1] == symbol[0].partition(".")[0]
    return "" if plain_import else symbol[0].rpartition(".")[2]
