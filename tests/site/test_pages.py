"""Every page of the built book, in Chromium, as a reader meets it."""

import gzip
import random
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from lattice_reader import readouts_at

from pacbook.catalogue import catalogue
from pacbook.site.browser import visit
from pacbook.site.sources import parts

pytestmark = pytest.mark.browser

# test_links.py crawls the site, and shows that these and the slides are all of its pages.
PAGES = [name for part in parts().values() for name in part] + ["search"]
# These take a figure's name, because Playwright's own handles load a large script into each page.
PICTURE = """async (name) => {
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    const canvases = (node) => [...node.querySelectorAll('*')].flatMap((el) =>
        el.localName === 'canvas' ? [el] : el.shadowRoot ? canvases(el.shadowRoot) : []);
    let hash = 0;
    for (const canvas of canvases(document.querySelector(`figure#${name} .pacnb-panels`))) {
        const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
        const pixels = new Int32Array(data.buffer);
        for (let i = 0; i < pixels.length; i++) hash = (Math.imul(hash, 31) + pixels[i]) | 0;
    }
    return hash;
}"""
FOCUS = """([name, slider, from_the_start]) => {
    const inputs = document.querySelectorAll(`figure#${name} input`);
    if (from_the_start) for (const input of inputs) input.value = input.defaultValue;
    inputs[slider].focus({ preventScroll: true });
}"""
SLIDE = """([name, states]) => states.map((positions) => {
    const figure = document.querySelector(`figure#${name}`);
    const inputs = [...figure.querySelectorAll('input')];
    inputs.forEach((input, i) => (input.value = positions[i]));
    inputs.at(-1).dispatchEvent(new Event('input'));
    const shown = [...figure.querySelectorAll('dd')].map((readout) => readout.textContent);
    return [shown, figure.querySelector('.pacnb-calculator')?.href];
})"""
EXPLORERS = """(having) => [...document.querySelectorAll(`.pacnb-explorer:has(${having})`)]
.map((figure) => {
    const inputs = [...figure.querySelectorAll('input')];
    const [starts, lengths] = [inputs.map((i) => +i.defaultValue), inputs.map((i) => +i.max + 1)];
    const { readouts } = JSON.parse(figure.querySelector('script').textContent);
    const packed = `<script type="application/json">${JSON.stringify({ readouts })}</script>`;
    return [figure.id, packed, starts, lengths];
})"""
CALCULATE = """(address) => {
    history.replaceState(null, '', address);
    dispatchEvent(new Event('popstate'));
    return [...document.querySelectorAll('.pacnb-result')].map((card) => +card.textContent);
}"""
HEIGHTS = """() => [...document.querySelectorAll('.pacnb-explorer:has(input)')].map((figure) => {
    const all = (part) => [...figure.querySelectorAll(part)].map((p) => p.getBoundingClientRect());
    const whole = all('.pacnb-sliders')[0].bottom - all('.pacnb-panels')[0].top;
    return [figure.id, whole, Math.min(...all('.pacnb-plot').map((plot) => plot.height))];
})"""
READY_MADE = catalogue()
NEW_MARKUP = Path(__file__).with_name("new_markup.js").read_text("utf-8")
SERIOUS_RULES = """axe._audit.rules
    .filter((rule) => rule.enabled && !['minor', 'moderate'].includes(rule.impact))
    .filter((rule) => !rule.tags.some((tag) => axe._audit.tagExclude.includes(tag)))
    .map((rule) => rule.id)"""
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
VIOLATIONS = """async (options) => (await axe.run('main .bd-article-container', options)).violations
    .filter(({ impact }) => ['serious', 'critical'].includes(impact))
    .map(({ id, nodes }) => [id, nodes[0].html.slice(0, 200)])"""
OPEN_THE_FOLDS = """async () => {
    for (const fold of document.querySelectorAll('article details')) fold.open = true;
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
}"""
BROKEN_NAMES = """() => [...document.querySelectorAll('article table.table code span.pre')]
    .filter((word) => /^\\w+$/.test(word.textContent) && word.getClientRects().length > 1)
    .map((word) => word.textContent)"""
BAD_FORMULAS = r"""() => {
    const bad = 'mjx-merror, mtext[mathcolor=red], .math:not(:has(mjx-container))';
    const prose = document.querySelector('main').cloneNode(true);
    // In the reference, the name of a parameter may start with two stars.
    const names = '.sig, .field-list p > strong:first-child';
    const notProse = `pre, code, script, .math, .prism-code-editor, ${names}`;
    prose.querySelectorAll(notProse).forEach((node) => node.remove());
    const leaked = prose.textContent.match(/.{0,30}(\$|\\[a-z]{3}|\*\*|\{ref\}).{0,30}/g) ?? [];
    return [...[...document.querySelectorAll(bad)].map((node) => node.textContent), ...leaked];
}"""


@pytest.fixture(scope="module")
def phone(browser):
    """One tab for all the pages, so that the scripts which they share are compiled once."""
    page = browser.new_page(viewport={"width": 360, "height": 740})
    page.requests, page.errors = [], []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
    yield page
    page.close()


@pytest.fixture(scope="module")
def calculator(browser, url):
    with browser.new_page() as page:
        visit(page, f"{url}book/calculator.html")
        yield page


@pytest.fixture(scope="module", params=PAGES)
def page(request, phone, url):
    """A page on a phone, with its folds open, and a record of what it asked for."""
    phone.requests, phone.errors = [], []
    visit(phone, f"{url}{request.param}.html")
    phone.evaluate(OPEN_THE_FOLDS)
    return phone


def test_formulas_are_set(page):
    assert page.evaluate(BAD_FORMULAS) == []


def test_fits_a_phone(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate(BROKEN_NAMES) == []


def test_plots_and_sliders_fit_one_screen_of_a_phone(page):
    if not re.search("/0[1578]-", page.url):
        pytest.skip("measured on four chapters")
    heights = page.evaluate(HEIGHTS)
    assert [name for name, whole, least in heights if whole > 740 - 60 or least < 130] == []


@cache
def gzipped(file):
    return len(gzip.compress(file.read_bytes(), 6))


def test_weight(page, site):
    files = {site / unquote(urlsplit(address).path[1:]) for address in page.requests}
    assert site / "_static/book.js" in files  # none is missed for being in the browser's cache
    assert sum(map(gzipped, files)) <= 2_500_000


def test_explorers_follow_the_keyboard_and_show_pythons_numbers(page):
    """Each chapter's own tests hold `readouts_at` to the explorer's Python function."""
    rng = random.Random(0)
    for name, packed, starts, lengths in page.evaluate(EXPLORERS, "input"):
        first = page.evaluate(PICTURE, name)
        for slider, (start, length) in enumerate(zip(starts, lengths, strict=True)):
            # A lab may have a slider that acts only with another.
            page.evaluate(FOCUS, [name, slider, name in READY_MADE])
            page.keyboard.press("End" if 2 * start < length - 1 else "Home")
            if name in READY_MADE or slider == len(starts) - 1:
                assert page.evaluate(PICTURE, name) != first, f"{name}: a slider does nothing"
        states = [[rng.randrange(length) for length in lengths] for _ in range(3)]
        for positions, (shown, _) in zip(states, page.evaluate(SLIDE, [name, states]), strict=True):
            assert shown == readouts_at(packed, positions), name


def test_the_calculator_reproduces_each_explorer_that_links_to_it(page, calculator):
    rng = random.Random(1)
    for name, _, starts, lengths in page.evaluate(EXPLORERS, ".pacnb-calculator"):
        readouts = READY_MADE[name]().readouts
        # The calculator has no card for the fast-rate relaxation.
        bounds = [i for i, r in enumerate(readouts) if r.direction == "up" and r.key != "fast_rate"]
        assert bounds
        states = [starts, *([rng.randrange(n) for n in lengths] for _ in range(8))]
        for shown, address in page.evaluate(SLIDE, [name, states]):
            cards = calculator.evaluate(CALCULATE, address)
            for text in (shown[i] for i in bounds):
                last_digit = 10.0 ** -len(text.partition(".")[2])
                expected = pytest.approx(min(float(text), 1), abs=last_digit, rel=1e-3)
                assert any(card == expected for card in cards), (name, address, text)


def test_figures_have_captions_and_alternative_text(page):
    bare = "article img:not([alt]), article img[alt=''], article figure:not(:has(figcaption))"
    bare += ", .cell_output img:not(figure img)"
    assert page.evaluate("(bare) => document.querySelector(bare)?.outerHTML", bare) is None


@pytest.fixture(scope="module")
def known():
    """The kinds of markup that axe has passed on earlier pages."""
    return []


def serious(page, known):
    """What axe finds, in either theme, in the markup that is not `known`. It ruins the page."""
    if not (new := page.evaluate(NEW_MARKUP, "\n".join(known))):
        return []
    page.evaluate(Axe().axe_script)
    found = []
    for theme, rules in [("dark", COLOUR_RULES), ("light", page.evaluate(SERIOUS_RULES))]:
        options = {"runOnly": rules, "resultTypes": ["violations"], "preload": False}
        page.evaluate("(theme) => (document.documentElement.dataset.theme = theme)", theme)
        found += [(theme, *violation) for violation in page.evaluate(VIOLATIONS, options)]
    if not found:
        known += new
    return found


def test_axe_finds_nothing_serious(page, known):
    assert serious(page, known) == []


def test_no_script_error_and_no_outside_request(page, url):
    assert page.errors == []
    assert [address for address in page.requests if not address.startswith(url)] == []


PLANT = """(faults) => {
    document.head.insertAdjacentHTML('beforeend', `<style>
        [data-theme=dark] .dim { color: #333 } p:has(+ .after) { color: #ccc !important }
        .line { overflow: auto; white-space: nowrap }</style>`);
    document.querySelector('article section').insertAdjacentHTML('beforeend', faults);
}"""
FAULTS = {
    ("dark", "color-contrast"): '<p class="dim">Too dark.</p>',
    ("light", "color-contrast"): '<p>Too pale.</p><p class="after">Its neighbour.</p>',
    ("light", "link-name"): '<p>See <a href="api.html">this</a> and <a href="api.html"></a>.</p>',
    ("light", "label"): '<p><label for="a">A</label><input id="a"></p><p><input id="b"></p>',
    ("light", "list"): "<ul><li>One</li></ul><ul><li>One</li><p>Two</p></ul>",
    ("light", "scrollable-region-focusable"): f"<p class=line>{'wide ' * 99}</p>",
}


def test_a_fault_is_found_among_markup_that_axe_has_passed(phone, url):
    known = []
    visit(phone, f"{url}book/get-the-code.html")
    assert serious(phone, known) == []
    visit(phone, f"{url}book/get-the-code.html")
    phone.evaluate(PLANT, "".join(FAULTS.values()))
    assert {(theme, rule) for theme, rule, _ in serious(phone, known)} == FAULTS.keys()
