"""The decks, and the teaching guide's numbers for their slides."""

import io
import re
import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup
from pypdf import PdfReader

from pacbook.site.browser import visit
from pacbook.site.dependence import has_jax, needing_jax
from pacbook.site.slide_content import typeset
from pacbook.site.sources import notebooks, parts

pytestmark = pytest.mark.browser

PARTS = [caption for caption in parts() if re.match(r"[IVX]+\. ", caption)]
DECKS = [*(f"part-{number}" for number in range(1, len(PARTS) + 1)), "lecture"]
BY_ITSELF = ".pacnb-box, .pacnb-table"
# These are scripts, because a locator searches the whole deck again at each use.
BAD_FORMULA = """document.querySelector(
    '[data-mjx-error], mtext[mathcolor=red], .math:not(:has(mjx-container))')?.outerHTML"""
# An explorer starts when its slide comes near. Here all do, without the cost of showing each.
ALL_ARE_NEAR = """window.IntersectionObserver = class {
    constructor(tell) { addEventListener('near', () => tell([{ isIntersecting: true }])) }
    observe() {}
    disconnect() {}
}"""
START = """() => new Promise((done, fail) => {
    const late = () => document.querySelector('.pacnb-explorer:not([data-ready])');
    addEventListener('pacnb-ready', () => late() || requestAnimationFrame(done));
    setTimeout(() => late() && fail(new Error(`${late().id} did not start`)), 120_000);
    dispatchEvent(new Event('near'));
})"""
# Each measuring lays the deck out, so the first folds of all slides are opened together, and so on.
OVERFLOWING = """(slides) => {
    const folds = slides.map((slide) => slide.querySelectorAll('details'));
    const overflows = (slide) => {
        const content = slide.firstElementChild;
        const wide = [content, ...content.querySelectorAll('pre, table')].map((b) => b.scrollWidth);
        return slide.offsetHeight > 721 || Math.max(...wide) > content.clientWidth + 2;
    };
    const found = slides.filter(overflows);
    for (let i = 0; folds.some((own) => own[i]); i++) {
        for (const own of folds) own.forEach((fold, j) => (fold.open = i === j));
        found.push(...slides.filter(overflows));
    }
    return found.map((slide) => `${slide.id}: ${slide.innerText.slice(0, 80)}`);
}"""
SMALLEST_TEXT = """(slides) => Math.min(...slides.map(
    (slide) => parseFloat(getComputedStyle(slide.firstElementChild).fontSize)))"""
SMALLEST_LABEL = """() => Math.min(...[...document.querySelectorAll('.pacnb-explorer')]
    .flatMap((figure) => figure.spec.panels).flatMap(({plot}) => [...plot.left, ...plot.below])
    .flatMap((axis) => [axis.major_label_text_font_size, axis.axis_label_text_font_size])
    .filter(Boolean).map((size) => parseFloat(size.value ?? size)))"""


def read(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def open_deck(browser, address, script="", **options):
    page = browser.new_context(viewport={"width": 1280, "height": 720}, **options).new_page()
    page.add_init_script(script)
    page.trouble = []
    page.on("pageerror", lambda error: page.trouble.append(error))
    page.on("requestfailed", lambda request: page.trouble.append(request))
    visit(page, address)
    page.wait_for_function("document.body.dataset.fitted")
    return page


@pytest.fixture(scope="module")
def decks(site):
    return {name: read(site / f"slides/{name}.html") for name in DECKS}


@pytest.fixture(scope="module")
def unpacked(site, tmp_path_factory):
    shutil.unpack_archive(site / "slides.zip", folder := tmp_path_factory.mktemp("download"))
    return folder / "slides"


@pytest.mark.parametrize("name", DECKS)
def test_a_deck_works_offline_fits_the_screen_and_can_be_read(name, unpacked, browser):
    page = open_deck(browser, (unpacked / f"{name}.html").as_uri(), ALL_ARE_NEAR, offline=True)
    assert page.evaluate(BAD_FORMULA) is None

    page.evaluate(START)
    figure = page.query_selector(".pacnb-explorer:has(input):has(dd)")
    readouts = []
    for key in ("Home", "End"):
        for slider in figure.query_selector_all("input"):
            slider.press(key)
        readouts.append(figure.query_selector("dl").inner_text())
    assert readouts[0] != readouts[1]

    slides = page.evaluate_handle("[...document.querySelectorAll('.slide')]")
    assert slides.evaluate(OVERFLOWING) == []
    assert slides.evaluate(SMALLEST_TEXT) >= 20
    assert page.evaluate(SMALLEST_LABEL) >= 22
    assert page.trouble == []
    page.context.close()


def test_slides_have_addresses_follow_the_keyboard_and_print_with_their_plots(browser, url, decks):
    page = open_deck(browser, f"{url}slides/lecture.html#slide-5")

    def is_shown(number):
        page.wait_for_url(f"**#slide-{number}")
        return page.locator(f"#slide-{number}").bounding_box()["y"] == pytest.approx(0, abs=1)

    assert is_shown(5)
    page.keyboard.press("PageDown")
    assert is_shown(6)
    number = decks["lecture"].select(".question:has(.pacnb-option)")[-1].footer.a.text
    page.keyboard.type(f"{number}\n")
    assert is_shown(number)
    responses = page.locator(f"#slide-{number} .pacnb-response")
    for key, shown in [("b", [False, True]), ("a", [True, False])]:
        page.keyboard.press(key)
        assert [response.is_visible() for response in responses.all()[:2]] == shown

    printed = PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True))).pages
    slides = decks["lecture"].select(".slide")
    assert [bool(sheet.images) for sheet in printed] == [bool(slide.figure) for slide in slides]

    number = int(decks["lecture"].select_one(".slide:has(input)").footer.a.text)
    page.keyboard.type(f"{number}\n")
    page.wait_for_selector(f"#slide-{number} .pacnb-explorer[data-ready]")
    assert page.locator(".pacnb-explorer:not([data-ready])").count()  # those that are far away
    (slider := page.locator(f"#slide-{number} input").first).click()
    value = slider.input_value()
    page.keyboard.press("ArrowRight")
    assert is_shown(number + 1) and slider.input_value() == value
    page.context.close()


def test_all_that_a_chapter_marks_is_on_a_slide_and_no_solution_is(decks):
    slides = [slide for name in DECKS[:-1] for slide in decks[name].select(".slide")]
    for path in (path for path in notebooks() if path.name[0].isdigit()):
        cells = nbformat.read(path, as_version=4).cells
        skipped = [] if has_jax() else needing_jax(cells)
        text = "\n".join(cell.source for cell in cells if cell not in skipped)
        own = [s for s in slides if s.footer.text.startswith(f"{int(path.name[:2])}. ")]
        titles = [slide.h3.text for slide in own if slide.h3 and not slide.select(BY_ITSELF)]
        marked = re.findall(r"<!-- slide(?: only)?: (.*?)(?: -->)?\n", text)
        assert len(titles) == len(marked) + 1, path.name  # and the summary
        tables = len(re.findall(r"(?m)^table\(", text))
        assert sum(bool(slide.select(".pacnb-table")) for slide in own) >= tables, path.name
        assert {typeset(title) for title in marked if "{" not in title} <= set(titles)
        folds = [summary.text for slide in own for summary in slide.select("summary")]
        assert folds.count("Hint") == text.count("<summary>Hint") > 0
        assert not any(fold.startswith(("Solution", "How this")) for fold in folds)


def test_every_item_of_the_plans_has_its_slides(site, decks):
    guide = read(site / "book/teaching.html")
    rows = guide.select(":is(#one-lecture, #two-weeks, #six-weeks, #twelve-weeks) tbody tr")
    assert rows and all(row.select(".pacnb-slides a") for row in rows)
    numbers = [found.text for found in guide.select(".pacnb-slides")]
    assert "left out" not in numbers or not has_jax()
    for link in guide.select(".pacnb-slides a"):
        deck, anchor = re.fullmatch(r"\.\./slides/(.*)\.html#(.*)", link["href"]).groups()
        assert decks[deck].find(id=anchor).footer.a.text == link.text.partition("–")[0]
    statement = guide.select_one("#misconceptions-to-expect .pacnb-slides a")["href"]
    assert "Exercise 1.3" in decks["part-1"].find(id=statement.partition("#")[2]).text
