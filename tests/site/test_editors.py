"""What a reader can do with an editor on the page, and what happens when things go wrong."""

import json
import re
import urllib.request
from types import SimpleNamespace
from urllib.error import HTTPError

import elementwise
import nbformat
import numpy as np
import pyodide_copy
import pytest
from axe_playwright_python.sync_playwright import Axe
from editor_driver import SLOW, STILL, Editor
from page_tasks import cases
from playwright.sync_api import expect
from pyodide_server import serving_with_python
from scipy import special

from pacbook.site import editors
from pacbook.site.browser import visit

pytestmark = pytest.mark.browser

# This chapter has an exercise that needs NumPy alone, and a lab that is quick.
CASES = {case.name: case for case in cases() if case.chapter.startswith("13")}
EXERCISE, EARLIER, LAB = CASES["chance_of_riches"], CASES["my_repaired"], CASES["lab"]
PAGE = f"notebooks/{LAB.chapter}"
HEAD = "def chance_of_riches(eta, p, n, delta):\n"
BINDER = "https://binder.example/chapter"
# Each key and click, and axe, would go through the whole chapter's formulas.
WITHOUT_PROSE = """document.querySelectorAll('.bd-article section > *').forEach((part) =>
    part.matches('.pacnb-editable, :has(.pacnb-editable)') || part.remove())"""


@pytest.fixture(scope="module")
def python(site):
    with serving_with_python(site) as server:
        yield server


@pytest.fixture(scope="module")
def other_host(site):
    with serving_with_python(site) as server:
        yield server


@pytest.fixture(scope="module")
def heard():
    """The addresses that the page has asked for, and its uncaught errors."""
    return SimpleNamespace(asked=[], errors=[])


@pytest.fixture(scope="module")
def phone(browser, site, python, other_host, heard):
    """One page for all the tests, so that they start Python only once.

    Its site has a Binder, takes Pyodide from another host, and marks one exercise as needing JAX.
    """
    chapter = json.loads((site / f"{PAGE}.cells.json").read_bytes())
    chapter["pyodide"] = f"{other_host.url}pyodide/"
    html = (site / f"{PAGE}.html").read_text("utf-8")
    html = html.replace("data-binder=", f'data-binder="{BINDER}" data-built-with=')
    html = re.sub(r"(my_repaired.*?jax(?:\"|&quot;): )false", r"\1true", html, count=1)
    size = {"width": 360, "height": 740}
    looks = {"viewport": size, "color_scheme": "dark", "reduced_motion": "reduce"}
    with browser.new_page(has_touch=True, **looks) as page:
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: heard.errors.append(str(error)))
        page.on("request", lambda request: heard.asked.append(request.url))
        page.route("**/*.cells.json", lambda to: to.fulfill(json=chapter), times=1)
        page.route("**/*.html", lambda to: to.fulfill(body=html, content_type="text/html"), times=1)
        visit(page, f"{python.url}{PAGE}.html")
        page.add_style_tag(content=STILL)
        page.evaluate(WITHOUT_PROSE)
        yield page
    assert heard.errors == []


@pytest.fixture
def answer(phone):
    return Editor(phone, EXERCISE.editable[0])


@pytest.fixture
def lab(phone):
    every = [Editor(phone, place) for place in LAB.editable]
    yield every
    for editor in every:
        editor.button("reset").click()


def test_the_site_names_the_version_that_is_tested(site):
    named = json.loads((site / f"{PAGE}.cells.json").read_bytes())["pyodide"]
    assert named == f"https://cdn.jsdelivr.net/pyodide/v{pyodide_copy.VERSION}/full/"


def test_no_solution_is_in_what_the_editors_fetch(site):
    fetched = (site / f"{PAGE}.cells.json").read_text()
    assert "log_wealth" in EXERCISE.right and "log_wealth" not in fetched
    assert "HIDDEN" not in fetched and "chance_of_riches" in fetched


def test_loading_from_another_host_fails_and_then_succeeds(phone, answer, other_host, heard):
    """This must be the first test to use the page."""
    with_jax = Editor(phone, EARLIER.editable[0])
    assert "needs JAX" in with_jax.status.text_content()
    assert not with_jax.button("check").count()
    assert with_jax.status.get_by_role("link").get_attribute("href") == BINDER
    answer.text.fill(EXERCISE.right)
    assert not [a for a in heard.asked if a.endswith((".json", ".whl", "worker.js"))]
    assert other_host.fetched == heard.errors == []

    with pytest.MonkeyPatch.context() as patch:
        patch.delitem(pyodide_copy.files(), "pyodide.asm.wasm")
        assert answer.run() == ""
    assert "Python could not be loaded" in answer.status.text_content()
    assert answer.status.get_by_role("link").get_attribute("href") == BINDER
    with phone.expect_download() as download:
        answer.status.get_by_role("button", name="download the notebook").click()
    assert "log_wealth" in download.value.path().read_text("utf-8")
    heard.errors.clear()  # Pyodide's own, about the missing file

    answer.start()
    expect(answer.status).to_have_text("Loading Python…", timeout=SLOW)
    expect(answer.frame.locator("progress")).to_be_visible()
    assert answer.wait() == "chance_of_riches: correct.\n"
    assert {name.partition("-")[0] for name in other_host.fetched if ".whl" in name} == {"numpy"}
    assert phone.workers


def test_a_blank_and_a_wrong_answer_get_the_notebooks_verdicts(answer):
    answer.button("reset").tap()
    assert answer.run() == "chance_of_riches: not answered yet. The function returns nothing.\n"
    assert answer.run(f"{HEAD}    return 0.25") == (
        "chance_of_riches: not right yet. For η = p = δ = 0.5 and n = 3, got 0.25 but expected "
        "0.125. Whoever has once been rich counts, and only once.\n"
    )


@pytest.mark.parametrize(
    ("code", "line", "error"),
    [
        (
            f"{HEAD}    x = 1\n    return (x +",
            "Line 3 of your answer to Exercise 13.",
            "SyntaxError",
        ),
        (f"{HEAD}    return 1\n\nnp.log(1, 2, 3, 4)", "Line 4 of your answer", "TypeError"),
        (f"{HEAD}    return n / 0", "    return n / 0", "ZeroDivisionError"),
        ("raise SystemExit(3)", "Line 1 of your answer", "SystemExit: 3"),
        ("input()", "    input()", "OSError"),
        ("import pooch", "    import pooch", "ModuleNotFoundError"),
    ],
)
def test_an_error_shows_the_readers_line(answer, code, line, error):
    said = answer.run(code)
    assert line in said and error in said and ".py" not in said


def test_what_is_printed_stays_text(answer):
    markup = "<img src=x onerror=alert(1)> $x$ \\(y\\) &amp;"
    said = answer.run(f"print({markup!r})\ndisplay({markup!r})\nraise ValueError({markup!r})")
    assert said.startswith(f"{markup}\n{markup!r}\n") and said.endswith(f"ValueError: {markup}")
    assert answer.output.locator(":not(pre)").count() == 0


def test_a_verdict_is_not_lost_in_a_long_output(answer):
    said = answer.run(f"print('x' * 10**6, end='')\n{EXERCISE.right}")
    assert said.endswith("chance_of_riches: correct.\n") and len(said) < 21_000
    assert answer.status.text_content() == "Correct."


def test_an_answer_can_use_the_chapters_data_and_an_earlier_answer(phone, answer):
    Editor(phone, EARLIER.editable[0]).text.fill("def my_repaired():\n    return 'mine'")
    said = answer.run(f"print(my_repaired(), X.shape, np.bincount(labels))\n{EXERCISE.wrong}")
    assert said.startswith("mine (4601, 57) [2788 1813]\n")
    # What one try does to the data does not reach the next.
    spoil = f"print(labels.sum())\nlabels[:] = 0\n{EXERCISE.wrong}"
    assert [answer.run(spoil)[:5] for _ in range(2)] == ["1813\n"] * 2


def test_code_that_needs_jax_is_sent_elsewhere(answer):
    answer.run(f"{HEAD}    import jax\n    return 1")
    assert "needs JAX" in answer.status.text_content()
    assert answer.status.get_by_role("button", name="download the notebook").is_visible()


def test_the_keyboard_is_enough(phone, answer):
    answer.button("reset").focus()
    phone.keyboard.press("Enter")
    for _ in range(3):
        phone.keyboard.press("Shift+Tab")
    expect(answer.text).to_be_focused()
    phone.keyboard.press("Tab")  # only passing through
    expect(answer.button("check")).to_be_focused()
    phone.keyboard.press("Shift+Tab")
    phone.keyboard.press("ControlOrMeta+a")
    phone.keyboard.type(f"{HEAD}x = 2\n")
    phone.keyboard.press("Shift+Tab")
    phone.keyboard.press("Tab")
    phone.keyboard.type("return x")
    assert answer.text.input_value() == f"{HEAD}    x = 2\n    return x"
    phone.keyboard.press("Shift+Enter")
    assert "got 2 but expected 0.125" in answer.wait()
    phone.keyboard.press("Escape")
    phone.keyboard.press("Tab")
    expect(answer.button("check")).to_be_focused()


def test_a_change_to_a_labs_first_cell_redraws_its_explorer(phone, lab):
    first, last = lab
    first.run(first.text.input_value().replace("append(guess != label)", "append(0 * x)"))
    assert first.status.text_content() == "Done. The lab's explorer is redrawn."
    mine, books = last.frame.locator("figure").all()
    assert mine.is_visible() and not books.is_visible()
    (now,), (before,) = last.slide([])
    assert now == "1.0000" and float(before) < 0.05  # with no losses, every gambler gets rich
    assert phone.evaluate("document.documentElement.scrollWidth") <= 360
    phone.evaluate(Axe().axe_script)
    found = last.frame.evaluate("(frame) => axe.run(frame, {resultTypes: ['violations']})")
    assert [v["id"] for v in found["violations"] if v["impact"] in ("serious", "critical")] == []
    first.button("reset").click()
    (left,) = last.frame.locator("figure").all()
    assert left.is_visible() and left.get_attribute("id") == "place_your_bets"


def test_sliders_compute_and_stop_ends_any_loop(phone, lab, answer):
    last = lab[-1]
    last.run(
        "def line(a=1):\n"
        "    while a == 5:\n"
        "        pass\n"
        "    return {'x': [0, 1], 'y': [0, a], 'ratio': 6 / (a - 2)}\n"
        "pacbook.explore(line, a=range(7))"
    )
    figure, slider = last.output.locator("figure"), last.output.get_by_role("slider")
    before = figure.locator(".pacnb-plot").screenshot()
    assert last.slide([4])[0] == ["3.0000"]
    assert figure.locator(".pacnb-plot").screenshot() != before
    assert last.slide([2])[0] == ["n/a"]
    assert "Line 4 of cell 2 of the lab" in figure.locator(".pacnb-notice").text_content()
    slider.fill("5")
    last.button("stop").click()
    expect(last.status).to_have_text("Stopped.")
    assert last.slide([3])[0] == ["6.0000"]  # Python starts again

    answer.start("while True:\n    print('again')")
    answer.shows("Some output is left out")
    answer.button("stop").tap()
    expect(answer.status).to_have_text("Stopped.")
    assert len(answer.wait()) < 21_000


def test_work_survives_a_reload_and_is_in_the_notebook(phone, answer, lab, site):
    mine = f"{HEAD}    return 'δ </script>'"
    answer.text.fill(mine)
    lab[0].text.fill("# my lab")
    phone.route(re.compile("mathjax|bokeh|explorer.js"), lambda to: to.abort())  # slow to start
    phone.reload()
    assert (answer.text.input_value(), lab[0].text.input_value()) == (mine, "# my lab")
    with phone.expect_download() as download:
        answer.button("download").tap()
    assert download.value.suggested_filename == f"{LAB.chapter}.ipynb"
    nbformat.validate(notebook := nbformat.read(download.value.path(), 4))
    books = nbformat.read(site / f"_sources/{PAGE}.ipynb", 4)
    pairs = zip(notebook.cells, books.cells, strict=True)
    changed = {new.source: old.source for new, old in pairs if new.source != old.source}
    assert changed[mine].startswith(HEAD) and "threshold" in changed["# my lab"]
    assert len(changed) == 3  # and the other exercise, which is not the book's solution
    assert not any(cell.metadata.get("jupyter") for cell in notebook.cells if cell.source == mine)

    answer.button("reset").tap()
    assert "your code here" in answer.text.input_value()
    assert phone.evaluate("Object.values(localStorage)").count(mine) == 0
    answer.status.get_by_role("button", name="Bring back my code").tap()
    assert answer.text.input_value() == mine


def test_every_chapter_has_its_editors(site):
    counts = {}
    for case in cases():
        counts[case.chapter] = counts.get(case.chapter, 0) + len(case.editable)
    for chapter, count in counts.items():
        page = (site / f"notebooks/{chapter}.html").read_text("utf-8")
        code = json.loads((site / f"notebooks/{chapter}.cells.json").read_bytes())["cells"]
        copy = nbformat.read(site / f"_sources/notebooks/{chapter}.ipynb", 4).cells
        found = [(c["source"], copy[c["in_notebook"]].source) for c in code if "in_notebook" in c]
        assert page.count('class="pacnb-editable"') == len(found) == count, chapter
        assert all(mine == editors.cells.blank(books) for mine, books in found), chapter


@pytest.mark.parametrize("name", elementwise.FUNCTIONS)
def test_the_stand_ins_own_functions_are_scipys(name):
    x = np.array([-30, -1, 0, 1e-200, 1e-9, 0.3, 0.3 + 1e-12, 1, 40])
    given = (x[:, None], x) if name in ("rel_entr", "xlogy", "xlog1py") else (x,)
    found = elementwise.FUNCTIONS[name](*given)
    np.testing.assert_allclose(found, getattr(special, name)(*given), rtol=1e-12)


def test_the_stand_in_answers_only_its_own_pages(python):
    request = urllib.request.Request(f"{python.url}stand-in/", b"", {"Origin": "null"})
    with pytest.raises(HTTPError, match="403"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
