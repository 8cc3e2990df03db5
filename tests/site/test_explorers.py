"""Explorers in Chromium: saved, linked to, embedded, printed, and on a phone."""

import re
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

import pacbook
from pacbook.chapters.classical import classical_bounds
from pacbook.explorers import Axis, Panel, Points
from pacbook.site.browser import serving, visit

pytestmark = pytest.mark.browser

CHAPTER = "notebooks/04-classical-bounds.html"
X = np.linspace(0, 1, 5)


def line(n=100):
    if n == 7:
        raise ValueError("seven <b>fails</b>")
    return {"x": X, "y": X / n, "rows": n, "words": [f"<i>{x}</i> of {n}" for x in X]}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    panel = Panel(Axis("x", -1, 2), Axis("y", -1e-4, 1e-4), [Points("x", "y", 30, hover="words")])
    readouts = [pacbook.explorers.Readout("rows", "rows", ",d")]
    explorer = pacbook.explore(line, n=[7, 100, 3000, 10_000], panels=[panel], readouts=readouts)
    with pytest.warns(UserWarning, match="seven"):
        return explorer.save(tmp_path_factory.mktemp("saved") / "a line.html").as_uri()


@pytest.fixture(scope="module")
def tab(browser):
    """One for all the tests, so that Bokeh is compiled once."""
    with browser.new_page(permissions=["clipboard-read", "clipboard-write"]) as page:
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        yield page


@pytest.fixture
def page(tab):
    tab.errors = []
    tab.emulate_media(media="null")
    tab.set_viewport_size({"width": 1280, "height": 720})
    yield tab
    assert tab.errors == []


def test_a_saved_explorer_needs_nothing_else(page, saved):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    visit(page, saved)
    page.get_by_label("sample size n").last.press("End")
    expect(page.locator("dd")).to_have_text("10,000")
    assert [address for address in requests if not address.startswith("data:")] == [saved]
    assert page.locator("a").count() == 0  # there is no site to link to

    page.locator("input").press("Home")
    expect(page.get_by_role("status")).to_have_text("ValueError: seven <b>fails</b>")
    expect(page.locator(".pacnb-plot")).to_be_hidden()


def test_ticks_hover_focus_and_font(page, saved):
    visit(page, f"{saved}?line.n=10000")
    plot = "Bokeh.index.roots[0]"
    ticks = page.evaluate(f"{plot}.model.left[0].formatter.doFormat([-2e-7, 1e-23, 5e-4, 2e4])")
    assert ticks == ["0", "0", "0.0005", "20,000"]
    ticks = page.evaluate(f"{plot}.model.left[0].formatter.doFormat([0, 2.5e-7, 1e6 / 1e12])")
    assert ticks == ["0", "2.5×10⁻⁷", "10⁻⁶"]

    box = page.locator(".pacnb-plot").bounding_box()
    x, y = page.evaluate(f"['x', 'y'].map((a) => {plot}.frame[a + '_scale'].compute(0))")
    page.mouse.move(box["x"] + x, box["y"] + y)
    expect(page.get_by_text("<i>0.0</i> of 10000")).to_be_visible()

    page.keyboard.press("Tab")
    assert (
        page.evaluate("getComputedStyle(document.activeElement.parentNode).outlineStyle") == "solid"
    )

    page.add_style_tag(content=".pacnb-plot { font-size: 24px }")
    page.set_viewport_size({"width": 700, "height": 700})
    page.wait_for_function(f"{plot}.model.below[0].major_label_text_font_size === '24px'")


@pytest.mark.parametrize(
    ("asked", "shown", "owns_up"),
    [
        ("10,000", "10,000", False),
        ("3e3", "3,000", False),
        ("5000", "3,000", True),
        ("<b>", "100", True),
    ],
)
def test_an_address_is_obeyed_or_the_page_says_that_it_is_not(page, saved, asked, shown, owns_up):
    visit(page, f"{saved}?line.n={asked}")
    expect(page.locator("dd")).to_have_text(shown)
    notice = page.get_by_role("status").text_content()
    assert (f"= {asked}, which is not on the slider" in notice) == owns_up
    page.locator("input").press("ArrowLeft" if shown != "100" else "End")
    expect(page.get_by_role("status")).to_be_empty()


def test_back_moves_the_sliders(page, saved):
    visit(page, saved)
    page.evaluate("location.hash = 'elsewhere'")
    page.locator("input").press("End")
    page.go_back()
    expect(page.locator("dd")).to_have_text("100")
    page.go_forward()
    expect(page.locator("dd")).to_have_text("10,000")


def test_print_shows_the_picture_of_the_values_that_it_prints(page, saved):
    pictures = []
    for n in (3000, 10_000):
        page.emulate_media(media="screen")
        visit(page, f"{saved}?line.n={n}")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        page.emulate_media(media="print")
        expect(page.locator(".pacnb-still")).to_be_hidden()
        expect(page.locator(".pacnb-code")).to_be_hidden()
        expect(page.locator("dd")).to_have_text(f"{n:,}")
        pictures.append(page.locator("canvas.pacnb-print").screenshot())
    assert pictures[0] != pictures[1]


def test_names_slant_when_they_would_collide(page, tmp_path):
    explorer = pacbook.explore(lambda word: len(word), word=[f"a long name {c}" for c in "abcde"])
    visit(page, explorer.save(tmp_path / "names.html").as_uri())
    slant = "Bokeh.index.roots[0].model.below[0].major_label_orientation"
    assert page.evaluate(slant) == "horizontal"
    page.set_viewport_size({"width": 360, "height": 740})
    page.wait_for_function(f"{slant} > 0")


def test_the_tools_under_a_chapters_explorer(page, url, tmp_path):
    visit(
        page, f"{url}{CHAPTER}?classical_bounds.n=5000&classical_bounds.kl_div=50#classical_bounds"
    )
    figure, explorer = page.locator("#classical_bounds"), classical_bounds()
    expect(figure.locator(".pacnb-title")).to_be_in_viewport()

    def calculation(link):
        address = urlsplit(link.evaluate("(link) => link.href"))
        assert address.path == "/book/calculator.html"
        return {name: float(value) for name, value in parse_qsl(address.query)}

    state = {slider.name: slider.start for slider in explorer.sliders} | {"kl_div": 50}
    assert calculation(figure.locator(".pacnb-notice a")) == state | {"n": 5000}
    figure.locator("#classical_bounds-n").press("Home")
    state["n"] = 100
    assert calculation(figure.get_by_text("Open in the calculator")) == state

    figure.get_by_text("How this is computed").click()
    figure.locator(".pacnb-copy").click()
    expect(figure.locator(".pacnb-copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == explorer.code()

    figure.get_by_role("button", name="Embed").click()
    snippet = figure.locator("textarea").input_value()

    page.locator("#summary").evaluate("(part) => part.scrollIntoView({ behavior: 'instant' })")
    page.reload()
    page.wait_for_function("!document.querySelector('.pacnb-explorer:not([data-ready])')")
    expect(figure).not_to_be_in_viewport()

    (tmp_path / "index.html").write_text(snippet, "utf-8")
    with serving(tmp_path) as lecturers_page:
        page.goto(lecturers_page)
    frame = page.frame_locator("iframe")
    expected = list(explorer.read(explorer.evaluate(**state)).values())
    expect(frame.locator("dd")).to_have_text(expected, timeout=60_000)
    expect(frame.get_by_text("How this is computed")).to_be_visible()
    for width in (360, 700, 900):
        page.set_viewport_size({"width": width, "height": 740})
        page.frames[1].wait_for_function("document.documentElement.scrollHeight <= innerHeight")
    home = re.compile(re.escape(url + CHAPTER) + r"\?.*kl_div=50.*#classical_bounds")
    expect(frame.get_by_text("Open in the book")).to_have_attribute("href", home)
