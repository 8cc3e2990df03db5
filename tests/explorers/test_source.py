"""`code()` and `edit()` for explorers that are made in notebooks, scripts and functions."""

import ast
import json
import runpy
import subprocess
import sys

import numpy as np
import pytest

import pacbook
from pacbook.chapters import holdout

SCALE = 3
# IPython takes over the process that starts it, so the notebooks run in another.
SHELL = """
import contextlib, gc, io, json, sys
gc.disable()
from IPython import InteractiveShell
shell, results = InteractiveShell.instance(), {}
shell.display_formatter.format = lambda *_, **__: ({}, {})  # drawing is slow
shell.set_next_input = lambda text, replace=False: results.update(edited=(text, replace))
for name, cells in json.load(sys.stdin).items():
    gc.freeze()  # or the reset would walk through all that is imported
    shell.reset()
    with contextlib.redirect_stdout(io.StringIO()):
        for cell in cells:
            explorer = shell.run_cell(cell, store_history=name != "no history").result
        expected = explorer.evaluate(a=7)["y"].tolist()
        shell.push({"mine": explorer})
        shell.run_cell("kept = 1\\nmine.edit()", store_history=True)
        code, replaces = results.pop("edited")
        shell.push({"data": "the notebook's own"})
        again = shell.run_cell(code, store_history=True).result
    results[name] = code, expected, replaces, str(shell.user_ns["data"]), str(again.code())
print(json.dumps(results))
gc.freeze()
"""
IMPORTS = "# Hidden: imports\nimport math\nimport numpy as np\nimport pacbook\nUNUSED = 1"
EXPLORE = "pacbook.explore(f, a=[1, 2, 3])"
F = "def f(a):\n    return {'x': [0, 1, 2], 'y': a * data}\n"
NOTEBOOKS = {
    "redefined": ["data = UNUSED", "data = np.arange(3)  # é\ndata = data + 1", F, EXPLORE],
    "defined late": [F, "data = np.ones(3); UNUSED += 1", f"e = {EXPLORE}", "data2 = 1\ne"],
    "changed in place": [
        "data = np.zeros(3)\nfor i in range(3):\n    data[i] = i\ndata += 2\nprint(UNUSED, data)",
        "def double(v):\n    v[:] *= 2\ndouble(data)",
        F + EXPLORE,
    ],
    "random": [
        "rng = np.random.default_rng(0)\ndef noise():\n    return rng.normal(size=3)",
        "skipped = noise()\ndata = noise()\nrng.shuffle(data)",
        F + EXPLORE,
    ],
    "seeded": ["np.random.seed(1)\nnp.random.rand()\ndata = np.random.rand(3)", F + EXPLORE],
    "fitted": [
        "from sklearn.linear_model import Ridge\nmodel = Ridge()\nmodel.fit(np.eye(3), [1, 2, 4])",
        "data = model.coef_\n" + F + EXPLORE,
    ],
    "mistakes": [
        "data = (",
        "data = UNUSED.oops",
        "%time data = None\ndata = np.ones(3)",
        F + EXPLORE,
    ],
    "in a loop": [F, f"for data in [np.ones(3), np.arange(3)]:\n    e = {EXPLORE}\ne"],
    "in a function": [
        "def make(power):\n    data = np.arange(3) ** power\n"
        "    return pacbook.explore(lambda a: {'x': data, 'y': a * data}, a=[1, 2])",
        "make(2)",
    ],
    "a class": [
        "class Line:\n    slope = 2\n    def at(self, x):\n        return self.slope * x + offset",
        "offset = 1\ndata = Line().at(np.arange(3))\n" + F + EXPLORE,
    ],
    "from a chapter": [
        "from pacbook.chapters import curves\n_W = 5\ndata = curves._W[:3] + _W",
        F + EXPLORE,
    ],
    "global": [
        "count = 1\ndef bump():\n    global count\n    count += 1\n    return count",
        'data = np.arange(3) * bump() + len("""a\nb""")\n' + F + EXPLORE,
    ],
    "no history": ["data = np.arange(3.0)", F, EXPLORE],
}


def run(code):
    *statements, last = ast.parse(code).body
    exec(compile(ast.Module(statements, []), "<cell>", "exec"), namespace := {})
    return eval(ast.unparse(last), namespace)


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    cells = json.dumps({name: [IMPORTS, *cells] for name, cells in NOTEBOOKS.items()})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(tmp_path_factory.mktemp("ipython")))
        patch.setenv("PACNB_STATIC", "0")
        printed = subprocess.check_output([sys.executable, "-c", SHELL], input=cells, text=True)
    return json.loads(printed.splitlines()[-1])


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebooks_explorer_stands_alone(edited, name):
    code, expected, *_ = edited[name]
    assert run(code).evaluate(a=7)["y"].tolist() == expected
    for needless in ("UNUSED", "math", "Hidden", "chapters"):
        assert needless not in code


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_editing_replaces_the_call_and_no_name_of_the_notebook(edited, name):
    code, _, replaces, data, _ = edited[name]
    assert replaces and code.startswith("kept = 1\n") and ".edit()" not in code
    assert data == "the notebook's own"


@pytest.mark.parametrize("name", ["redefined", "in a function", "from a chapter"])
def test_an_edited_explorer_has_a_source_too(edited, name):
    _, expected, *_, again = edited[name]
    assert run(again).evaluate(a=7)["y"].tolist() == expected


def helper(x):
    return SCALE * x


def steps(a):
    return 1 + steps(a - 1) if a else 0


@pytest.mark.parametrize(
    "function", [lambda a: [0, helper(a)], lambda a: [a, np.sqrt(a)], lambda a: [0, steps(a)]]
)
def test_a_function_that_is_handed_in(function):
    explorer = pacbook.explore(function, a=[1, 4])
    copy = run(explorer.code())
    assert copy.evaluate(a=9)["value"].tolist() == explorer.evaluate(a=9)["value"].tolist()


def test_a_function_inside_another():
    shift = helper(2)

    def line(a):
        return helper(a) + shift

    code = pacbook.explore(line, a=range(3)).code()
    assert run(code).evaluate(a=5)["line"] == 21
    assert run(code.replace("SCALE = 3", "SCALE = 4")).evaluate(a=5)["line"] == 28
    assert "NOTEBOOKS" not in code


def test_a_script(tmp_path):
    (script := tmp_path / "mine.py").write_text(
        "from pacbook import explore\nfrom pacnb.bounds import *\n"
        "if True:\n    e = explore(hoeffding, n=[10, 100], emp_risk=0.1).draw(n=55)\n"
    )
    explorer = runpy.run_path(script)["e"]
    copy = run(explorer.code())
    assert (copy.title, copy.read(copy.evaluate())) == (
        explorer.title,
        explorer.read(explorer.evaluate()),
    )


def test_a_change_to_the_books_source_takes_effect():
    code = holdout.kl_inverse().code()
    changed = run(code.replace("2 * (p - emp_risk) ** 2", "4 * (p - emp_risk) ** 2"))
    np.testing.assert_allclose(changed.evaluate()["parabola"], 2 * run(code).evaluate()["parabola"])


def test_with_no_source_it_says_so_and_still_shows():
    explorer = run("import pacbook\npacbook.explore(lambda a: a, a=[1, 2])")
    with pytest.raises(ValueError, match="kept no source"):
        explorer.code()
    assert "How this is computed" not in explorer.to_html()
