"""The book's exercises and labs, solved on their pages, in Chromium and Pyodide.

The Python is that of tests/pyodide, and the chapters' editors take turns on one page. With
PACNB_FULL_PYODIDE=1 it is the one that the site names, which takes the network, and then nothing is
left out and each chapter has its own page.
"""

import os
import re
from functools import lru_cache
from pathlib import Path

import editor_driver
import pytest
from editor_driver import STILL, Editor
from page_tasks import cases
from pyodide_server import serving_with_python

from pacbook.site.browser import visit

pytestmark = pytest.mark.browser

FULL = os.environ.get("PACNB_FULL_PYODIDE") == "1"
#: These are left to `sh scripts/test_versions.sh pyodide`, and to the full distribution.
BEYOND_THE_STAND_IN = {"07-worst_case", "08-my_tnd", "16-worst_rate"}
BEYOND_THE_STAND_IN |= {"09-first_order_weights", "09-best_over_shares"}
TO_SAVE_TIME = {f"{chapter:02}-lab" for chapter in (6, 7, 9, 10, 14, 17, 19, 20, 21)}
TO_SAVE_TIME |= {"06-tuned_certificate", "19-best_margin_bound", "21-my_step", "21-my_recursion"}
CASES = [case for case in cases() if FULL or str(case) not in BEYOND_THE_STAND_IN | TO_SAVE_TIME]


@pytest.fixture(scope="module")
def address(site, url):
    if FULL:
        yield url
    else:
        with serving_with_python(site) as server:
            yield server.url


@pytest.fixture(scope="module")
def open_chapter(browser, address):
    page, errors = browser.new_page(), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: errors.append(str(error)))
    if not FULL:
        page.goto(f"{address}licences.txt")
        page.set_content(f"<!doctype html><style>{STILL}</style>")
        page.add_script_tag(path=Path(editor_driver.__file__).with_name("one_page.js"))

    @lru_cache(maxsize=1)
    def opened(name):
        chapter = f"{address}notebooks/{name}.html"
        if FULL:
            visit(page, chapter)
        else:
            page.evaluate("(chapter) => showEditors(chapter)", chapter)
            page.wait_for_function("!document.querySelector('.pacnb-explorer:not([data-ready])')")
        return page

    yield opened
    page.close()
    assert errors == []


def numbers(texts):
    return [float(re.sub("[,%]", "", text).replace("−", "-")) for text in texts]


def solve(case, page):
    editor = Editor(page, case.editable[0])
    assert "your code here" in editor.text.input_value()
    said = editor.run(case.wrong)
    assert re.search(rf"{case.name}: not right yet\. (For .*, got |The check could not)", said)
    assert editor.status.text_content() == "Not right yet."
    said = editor.run(case.right)
    assert said.endswith(f"{case.name}: correct.\n") and "Warning" not in said, said
    assert editor.status.text_content() == "Correct."


def explore(case, page):
    """The book's figure was computed by the whole notebook, under CPython."""
    editors = [Editor(page, place) for place in case.editable]
    for editor in editors[:-1]:
        editor.text.fill(editor.text.input_value() + "\n")  # a changed cell is run whole
    said = editors[-1].run()
    assert editors[-1].status.text_content() == "It ran without an error.", said
    assert not any("Warning" in editor.output.text_content() for editor in editors)
    for stops in [], [1, 0]:
        mine, books = map(numbers, editors[-1].slide(stops))
        assert mine == pytest.approx(books, rel=0.01, abs=2e-4)
        mine, books = editors[-1].curves()
        assert mine == pytest.approx(books, rel=0.01, abs=2e-3, nan_ok=True) and mine


@pytest.mark.parametrize("case", CASES, ids=str)
def test_it_runs_on_the_page(case, open_chapter):
    page = open_chapter(case.chapter)
    if case.jax:
        assert "needs JAX" in Editor(page, case.editable[0]).status.text_content()
    else:
        (explore if case.name == "lab" else solve)(case, page)
