"""Imports point one way: down the layers, from the book to the library, and never in a circle."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import pacbook
import pacnb

# A part of the library may import from its own layer and from those above it in this list.
LAYERS = [
    {
        "arguments",
        "checks",
        "certificate",
        "extras",
        "files",
        "keys",
        "record",
        "streams",
        "typing",
    },
    {"divergences", "features"},
    {"bounds", "simplex"},
    {"votes", "excess"},
    {"gibbs"},
    {"rows", "guards"},
    {"datasets", "certification"},
    {"estimators", "networks", "pytorch"},
    {"tables"},
    {"experiments", "audit"},
    {"cli", "__main__"},
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}
MATHEMATICS = set().union(*LAYERS[:5]) - {"extras", "files"}
NO_INPUT_OR_OUTPUT = set(sys.stdlib_module_names) - {"io", "os", "pathlib", "urllib", "subprocess"}
THE_BOOKS = {"pacbook", "matplotlib", "bokeh", "ipywidgets", "IPython", "sphinx", "nbformat"}

FILES = {
    ".".join(path.relative_to(folder.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for folder in (Path(package.__file__).parent for package in (pacnb, pacbook))
    for path in folder.rglob("*.py")
}


def imported(source):
    """The modules that some code imports, at its top or anywhere else."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else node.module for name in names)


IMPORTS = {name: set(imported(path.read_text("utf-8"))) for name, path in FILES.items()}


def part(module):
    return ".".join(module.split(".")[:2])


def imports_of(name):
    return set().union(*(used for module, used in IMPORTS.items() if part(module) == name))


def circle(graph):
    try:
        TopologicalSorter({name: used - {name} for name, used in graph.items()}).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_every_part_has_a_layer():
    assert {part(name) for name in FILES if name.startswith("pacnb.")} == {
        f"pacnb.{p}" for p in RANK
    }


@pytest.mark.parametrize("name", sorted(RANK))
def test_imports_point_down_the_layers(name):
    used = {m.split(".")[1] for m in imports_of(f"pacnb.{name}") if m.startswith("pacnb.")}
    assert {other for other in used if RANK[other] > RANK[name]} == set()


def test_a_circle_is_noticed_even_inside_a_function():
    graph = {"a": set(imported("import b")), "b": set(imported("def f():\n from a import x"))}
    assert set(circle(graph)) == {"a", "b"}


def test_no_files_import_each_other():
    assert circle(IMPORTS) is None


def test_no_packages_import_each_other():
    parts = {part(name) for name in FILES if "." in name}
    assert circle({name: set(map(part, imports_of(name))) for name in parts}) is None


def test_only_the_books_commands_and_the_export_of_a_plot_use_the_books_libraries():
    library = {name: used for name, used in IMPORTS.items() if name.startswith("pacnb")}
    leading = {
        name for name, used in library.items() if THE_BOOKS & {m.split(".")[0] for m in used}
    }
    commands = {"book", "lab", "assignment", "edition_options"}
    assert leading <= {"pacnb.experiments.export", *(f"pacnb.cli.{name}" for name in commands)}


def test_every_import_of_ours_exists():
    ours = {name for used in IMPORTS.values() for name in used if name.startswith("pacnb")}
    assert ours - set(FILES) == set()


@pytest.mark.parametrize("name", sorted(MATHEMATICS))
def test_the_mathematics_needs_only_numpy_and_scipy(name):
    libraries = {module.split(".")[0] for module in imports_of(f"pacnb.{name}")}
    assert libraries - NO_INPUT_OR_OUTPUT <= {"numpy", "scipy", "pacnb"}


def test_the_mathematics_loads_nothing_slow_and_the_public_names_no_plotting_library():
    code = """import gc, os, sys
gc.disable()
import pacnb
pacnb.bounds, pacnb.votes, pacnb.phi
print(*sys.modules)
from pacnb import *
print(*sys.modules, flush=True)
os._exit(0)  # which spares taking them all apart"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    at_first, in_all = (set(line.split()) for line in printed.splitlines())
    assert "pacnb.votes" in at_first and not {"sklearn", "jax", "pandas"} & at_first
    assert "sklearn" in in_all and not THE_BOOKS & in_all
