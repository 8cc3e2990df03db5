"""Which of a chapter's earlier statements some code needs, so that only those are run."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property

from pacbook import names

_GENERATORS = {"default_rng", "Generator", "RandomState", "Random"}
#: The name under which the global random streams of NumPy and Python are followed.
_STREAM = "the global random stream"
_DRAWS = re.compile(r"(?:\b(?:np|numpy)\.|(?<![\w.]))random\.(?!default_rng)[a-z]")


def parse(source: str, file: str = "cell") -> ast.Module:
    """A cell's statements. IPython's magic commands are passed over, but for what they time."""
    with suppress(SyntaxError):
        return ast.parse(source, file)
    source = re.sub(r"(?m)^([ \t]*)%time(?:it)? +(?=\w)", r"\1", source)
    return ast.parse(re.sub(r"(?m)^([ \t]*)(?:%%?[a-z]|!\w).*", r"\1pass", source), file)


class Statement:
    """A statement at the top of a cell. One import of several names counts as several."""

    def __init__(self, node: ast.stmt, cell: int) -> None:
        self.node, self.cell = node, cell
        self.binds = names.bound(node)
        self.now = set(_taken([node], set(), later=False))
        #: The names that it reads, now or when a function of it is called.
        self.reads = self.now | set(_taken([node], set(), later=True))
        if _DRAWS.search(self.text):
            self.reads.add(_STREAM)

    @cached_property
    def text(self) -> str:
        return ast.unparse(self.node)

    @cached_property
    def alters(self) -> set[str]:
        """The names whose objects it may change in place; for a function, when that is called."""
        lines = self.node.body if isinstance(self.node, ast.FunctionDef) else [self.node]
        return {name for line in lines for name in names.altered(line)}

    @cached_property
    def declares(self) -> set[str]:
        """The names in its `global` statements."""
        found = (node for node in ast.walk(self.node) if isinstance(node, ast.Global))
        return {name for node in found for name in node.names}

    @property
    def replaces(self) -> bool:
        """Whether nothing remains of what its names held before."""
        return isinstance(self.node, ast.Assign | ast.ImportFrom | names.DEFINITIONS)


def statements(module: ast.Module, cell: int) -> Iterator[Statement]:
    for node in module.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                (single := copy(node)).names = [alias]
                yield Statement(single, cell)
        else:
            yield Statement(node, cell)


def needed(script: Sequence[Statement], whole: Iterable[int]) -> list[Statement]:
    """The statements of the cells in `whole`, and those before them that they depend on."""
    cells, known = set(whole), dict[str, Statement]()
    effects = []
    for statement in script:
        reads = _reached(statement, known)
        effects.append((statement, reads, _changed(statement, reads, known)))
        known |= dict.fromkeys(statement.binds, statement)
    wanted, kept = set[str](), []
    for statement, reads, changed in reversed(effects):
        if statement.cell in cells or (wanted | {"*"}) & (statement.binds | changed):
            kept.append(statement)
            wanted = (wanted - statement.binds if statement.replaces else wanted) | reads
    return kept[::-1]


def _taken(block: Iterable[ast.AST], own: set[str], later: bool) -> Iterator[str]:
    """The names that a block reads before it has surely bound them. They are added to `own`."""
    for node in block:
        if isinstance(node, ast.With):
            yield from _taken([*node.items, *node.body], own, later)
        elif isinstance(node, ast.For):
            yield from _taken([node.iter], own, later)
            yield from _taken([*node.body, *node.orelse], own | names.bound(node.target), later)
        else:
            read = {
                use.node.id
                for use in names.uses(node)
                if use.later == later and (later or not _is_target(use.node, node))
            }
            yield from read - own
            if not isinstance(node, ast.If | ast.While | ast.Try | ast.Match):
                own |= names.bound(node)


def _is_target(name: ast.Name, statement: ast.AST) -> bool:
    return isinstance(name.ctx, ast.Store) and isinstance(statement, ast.Assign | ast.withitem)


def _reached(statement: Statement, known: dict[str, Statement]) -> set[str]:
    """The names that a statement reads, itself or in the functions that it may call."""
    reached, waiting = set(statement.reads), list(statement.reads)
    while waiting:
        if maker := known.get(waiting.pop()):
            # An object may hold a function, as an explorer does.
            inside = maker.reads - maker.now | {n for n in maker.now if _is_function(known.get(n))}
            waiting += inside - reached
            reached |= inside
    return reached


def _is_function(maker: Statement | None) -> bool:
    return bool(maker and maker.reads - maker.now)


def _changed(statement: Statement, reads: set[str], known: dict[str, Statement]) -> set[str]:
    """The names whose objects a statement may change, or draw random numbers from."""
    if isinstance(statement.node, names.DEFINITIONS):
        return set()
    changed = statement.alters | reads & {_STREAM}
    for name in reads & known.keys():
        match known[name].node:
            case ast.Assign(value=ast.Call(func=ast.Attribute(attr=kind) | ast.Name(id=kind))):
                changed |= {name} if kind in _GENERATORS else set()
            case ast.FunctionDef(args=arguments):
                function = known[name]
                changed |= function.alters & function.reads | function.declares
                if function.alters & {argument.arg for argument in arguments.args}:
                    changed |= statement.now
    for name in changed & known.keys():  # another name for an object, or a view of an array
        match known[name].node:
            case ast.Assign(value=value):
                changed |= {names.root(value)} - {""}
    return {name for name in changed if not _is_fixed(known.get(name), statement)}


def _is_fixed(maker: Statement | None, statement: Statement) -> bool:
    """Whether the name is a function, or a module that the statement only calls for a result."""
    if maker and isinstance(maker.node, ast.Import | ast.ImportFrom):
        ours = re.match(r"(from|import) pac(nb|book)\b", maker.text)
        return bool(ours) and isinstance(statement.node, ast.Expr | ast.Try | ast.For)
    return bool(maker and isinstance(maker.node, ast.FunctionDef))
