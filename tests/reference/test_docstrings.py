"""Every public name has an entry in the reference, which says all that a user needs."""

import ast
import doctest
import inspect
import pydoc
import re
from importlib.util import find_spec

import jedi
import numpy as np
import pytest

import pacnb
from pacbook.site.reference import comment, public
from pacbook.site.sources import ROOT, notebooks

LISTED = [
    line.split()
    for page in sorted((ROOT / "book/reference").glob("*.md"))
    for line in re.findall(r"^\.\. reference:: (.*)", page.read_text("utf-8"), re.MULTILINE)
    if line != "pacnb.networks" or find_spec("jax")
    if line != "pacnb.pytorch" or find_spec("torch")
]
ENTRIES = {f"{line[0]}.{name}": value for line in LISTED for name, value in public(*line).items()}
MODULES = [name for name in pacnb.__all__ if inspect.ismodule(getattr(pacnb, name))]
BOOK = "".join(path.read_text("utf-8") for path in notebooks())
STATEMENT = r"(?:Theorem|Lemma|Corollary|Proposition|Definition|Algorithm|Example) \w+\.\d+"


def methods(path, cls):
    """Those that we wrote, and that the reference shows."""
    for name, member in vars(cls).items():
        function = getattr(member, "__func__", member)
        if inspect.isfunction(function) and not re.match(r"_|set_\w+_request", name):
            yield f"{path}.{name}", function


LIBRARY = {path: f for path, f in ENTRIES.items() if callable(f) and path.startswith("pacnb.")}
METHODS = {
    name: method
    for path, cls in LIBRARY.items()
    if inspect.isclass(cls)
    for name, method in methods(path, cls)
}


def sections(doc):
    parts = re.split(r"^([A-Z][\w ]+)\n-{3,}\n", doc, flags=re.MULTILINE)
    return dict(zip(["", *parts[1::2]], parts[::2], strict=True))


def described(section):
    """The names that a section lists with some words under them."""
    heads = re.findall(r"^([\w*, ]+?)(?: :.*)?\n {4}\S", section, re.MULTILINE)
    return {name.strip("* ") for head in heads for name in head.split(",")}


def faults(path, f):
    doc = inspect.cleandoc(f.__doc__ or "")
    found, failure = sections(doc), inspect.isclass(f) and issubclass(f, Exception)
    if not found[""].strip():
        yield "says nothing"
    for statement in re.findall(STATEMENT, " ".join(doc.split())):
        if f"**{statement} " not in BOOK and f"**{statement}." not in BOOK:
            yield f"names {statement}, which the book lacks"
    for number in re.findall(r"Chapter\s(\d+)", doc):
        if not any(path.name.startswith(f"{number:0>2}-") for path in notebooks()):
            yield f"names Chapter {number}, which the book lacks"
    if failure:
        return
    signature = inspect.signature(f)
    arguments = {name for name in signature.parameters if not re.fullmatch("self|cls|_.*", name)}
    parameters = described(found.get("Parameters", ""))
    fields = described(found.get("Attributes", "")) if inspect.isclass(f) else set()
    if missing := arguments - parameters - fields:
        yield f"does not describe {sorted(missing)}"
    if parameters - arguments and not any(
        each.kind is each.VAR_KEYWORD for each in signature.parameters.values()
    ):
        yield f"describes {sorted(parameters - arguments)}, which it does not take"
    gives = inspect.isfunction(f) and f.__annotations__.get("return", True) not in (None, "None")
    if gives and not {"Returns", "Yields"} & set(found):
        yield "does not say what it returns"
    if path not in METHODS:
        if ">>>" not in found.get("Examples", ""):
            yield "has no example"
        if not re.search(
            rf"{STATEMENT}|Chapter \d|Appendix [A-C]|user guide on", " ".join(doc.split())
        ):
            yield "does not say where the book treats it"
    if "numpy._typing" in pydoc.render_doc(f) and inspect.isfunction(f):
        yield "has a signature that help() prints at great length"


@pytest.mark.parametrize(
    "module", [*sorted({path.split(".")[1] for path in LIBRARY} & {*MODULES}), ""]
)
def test_every_entry_is_complete(module):
    ours = {
        path: f
        for path, f in (LIBRARY | METHODS).items()
        if (path.split(".")[1] if path.split(".")[1] in MODULES else "") == module
    }
    assert ours
    assert [f"{path} {fault}" for path, f in ours.items() for fault in faults(path, f)] == []


def test_a_poor_docstring_is_noticed():
    def poor(x, y):
        """Theorem 4.99 of the book.

        Parameters
        ----------
        x, z : float
            Two numbers.
        """

    assert len(list(faults("poor", poor))) == 5


def test_every_public_name_has_an_entry():
    shown = {id(value) for value in ENTRIES.values()}
    modules = ["pacnb", *(f"pacnb.{name}" for name in MODULES)]
    names = {f"{module}.{name}": v for module in modules for name, v in public(module).items()}
    assert [path for path, value in names.items() if id(value) not in shown] == []
    constants = [path for path, value in ENTRIES.items() if not callable(value)]
    assert [path for path in constants if not comment(*path.rsplit(".", 1))] == []


UPPER = re.compile(
    r"(bound|certificate|inv_upper|inv_linear|hoeffding|chernoff|pearson|betting|phi|_kl)\("
    r"|\.(value|upper)\b"
)


def rounded_down(doc):
    """The calls of round(), in the examples of a docstring, that lower an upper bound."""
    sources = [example.source for example in doctest.DocTestParser().get_examples(doc)]
    if not any("round(" in source and UPPER.search(source) for source in sources):
        return
    namespace = {}
    for source in sources:
        exec(source, namespace)
        for call in ast.walk(ast.parse(source)):
            if isinstance(call, ast.Call) and ast.unparse(call.func).split(".")[-1] == "round":
                exact = ast.unparse(getattr(call.func, "value", None) or call.args[0])
                if UPPER.search(exact) and np.any(
                    eval(f"{ast.unparse(call)} < {exact}", namespace)
                ):
                    yield ast.unparse(call)


def test_no_example_rounds_a_bound_down(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    start = ">>> from pacnb.bounds import hoeffding\n>>> round(hoeffding(0.1, 1000), "
    assert list(rounded_down(start + "4)")) and not list(rounded_down(start + "3)"))
    entries = (LIBRARY | METHODS).items()
    assert [(path, call) for path, f in entries for call in rounded_down(f.__doc__ or "")] == []


@pytest.mark.parametrize("module", ["pacnb", *(f"pacnb.{name}" for name in MODULES)])
def test_an_editor_completes_every_public_name(module):
    project = jedi.Project(ROOT, smart_sys_path=False, added_sys_path=[str(ROOT)])
    script = jedi.Script(
        f"import pacnb\n{module}.", project=project, environment=jedi.InterpreterEnvironment()
    )
    wanted = {*public(module), *(MODULES if module == "pacnb" else ())}
    assert wanted - {each.name for each in script.complete()} == set()
