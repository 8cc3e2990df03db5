"""The calculator computes in JavaScript, so it is held to the Python functions here."""

import json
import re
from itertools import cycle, islice

import numpy as np
import pytest
from playwright.sync_api import expect

import pacnb
from pacbook.site.browser import launch, visit
from pacnb import bounds, excess, votes

pytestmark = pytest.mark.browser

# Playwright is slow to pass anything but a string.
TYPE_AND_READ = """(cases) => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const inputs = all(".pacnb-field :is(input, textarea)");
    const part = (box) => (name) => box.querySelector(`.pacnb-${name}`);
    const cards = all(".pacnb-card").map((box) =>
        [box.dataset.bound, ["result", "formula", "python"].map(part(box))]);
    const messages = inputs.map((input) => [input.name, part(input.closest("div"))("message")]);
    history.replaceState = () => {};  // thousands of new addresses would be slow
    const answers = JSON.parse(cases).map((typed) => {
        for (const input of inputs) input.value = typed[input.name] ?? input.defaultValue;
        inputs[0].dispatchEvent(new Event("input"));
        return [
            cards.map(([bound, parts]) => [bound, parts.map((shown) => shown.textContent)]),
            messages.map(([name, shown]) => [name, shown.textContent]).filter(([, said]) => said),
        ].map(Object.fromEntries);
    });
    delete history.replaceState;
    return JSON.stringify(answers);
}"""
SIZES = [1, 2, 3, 5, 9, 30, 137, 1000, 60_000, 10**6 + 1, 10**9, 10**9 + 1, 10**15]
DELTAS = [1e-300, 1e-101, 1e-100, 1e-12, 0.001, 0.05, 0.5]


@pytest.fixture(scope="module")
def page(browser, url):
    """In a browser of its own, which optimises the calculator's loops."""
    with launch(browser.browser_type) as own, own.new_page(permissions=["clipboard-read"]) as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        visit(page, f"{url}book/calculator.html")
        yield page
        assert errors == []


def type_and_read(page, cases):
    """For each case, the texts on each card, and the message beside each field that has one."""
    return json.loads(page.evaluate(TYPE_AND_READ, json.dumps(cases)))


def shares(rng, size):
    """Numbers in [0, 1]: the ends, tiny ones, ones near 1, and ordinary ones."""
    tiny = 10 ** rng.uniform(-12, 0, size)
    kinds = [0 * tiny, 0 * tiny + 1, tiny, 1 - tiny, rng.random(size), rng.random(size) / 4]
    return np.choose(rng.choice(6, size, p=[0.08, 0.04, 0.2, 0.04, 0.24, 0.4]), kinds)


def random_fields(rng, n, delta, size):
    risk = shares(rng, size)
    tandem = np.minimum(risk**2 + shares(rng, size) * (risk - risk**2), risk)
    return {
        "emp_risk": risk,
        "kl_div": np.where(rng.random(size) < 0.1, 0, 10 ** rng.uniform(-3, 7, size)),
        "n": n,
        "delta": delta,
        "emp_variance": shares(rng, size) / 4,
        "tandem": tandem,
        "disagreement": 2 * (risk - tandem) * rng.choice([1, 0.9], size),
        "same_error": tandem * shares(rng, size),
        "m": max(n // int(rng.choice([1, 3, 8])), 1),
        "mu": rng.choice([-30, -0.5, 0, 0.49], size) * shares(rng, size)
        if rng.random() < 0.5
        else None,
        "u_plus": risk * shares(rng, size),
        "u_minus": (1 - risk) * shares(rng, size) ** 2,
        "draws": np.round(10 ** rng.uniform(0, 7, size)),
        "log_ratio": 10 ** rng.uniform(-2, 6, size) - 0.5,
        "tries": rng.choice([1, 20, 10**6], size),
        "vc_dim": np.round(10 ** rng.uniform(0, 7, size)),
        "candidates": rng.choice([1, 40, 10**9] if delta > 1e-200 else [1], size),
        "epsilon": shares(rng, size),
        "mean_loss": rng.normal(size=size) * 10 ** rng.uniform(-3, 5, size),
        "scale": 10 * shares(rng, size),
        "chi2": 10 ** rng.uniform(-3, 6, size),
        "variance_factor": 10 ** rng.uniform(-6, 6, size),
        "variance": 10 ** rng.uniform(-6, 1, size),
    }


def for_a_network(bound, emp_risk, kl_div, n, delta, draws, log_ratio, tries, vc_dim, **_):
    if bound == "sampled":
        limit = bounds.chernoff(emp_risk, draws, delta / 5)
        return bounds.pac_bayes_kl(limit, kl_div, n, 0.8 * delta)
    if bound == "vc_bound":
        return bounds.vc_bound(emp_risk, vc_dim, n, delta)
    each = zip(emp_risk, log_ratio, tries, strict=True)
    return np.array(
        [pacnb.single_draw_certificate(q, r, n, delta, tries=k).value for q, r, k in each]
    )


def of_part_six(bound, emp_risk, kl_div, n, delta, mean_loss, **f):
    errors = np.ceil(emp_risk * n * (1 - 1e-15))
    if bound == "best_of":
        return bounds.clopper_pearson(errors, n, delta / f["candidates"])
    if bound == "anytime":
        return bounds.anytime([1, 0], delta, counts=np.c_[errors, n - errors])[:, -1]
    if bound == "pac_bayes_private":
        return bounds.pac_bayes_private(emp_risk, kl_div, n, delta, epsilon=f["epsilon"])
    if bound == "pac_bayes_chi_square":
        return bounds.pac_bayes_chi_square(mean_loss, f["chi2"], n, delta, variance=f["variance"])
    tails = {name: f[name] for name in ("variance_factor", "scale")}
    return bounds.pac_bayes_sub_gamma(mean_loss, kl_div, n, delta, **tails)


def in_python(bound, emp_risk, kl_div, n, delta, emp_variance, mu, u_plus, u_minus, **rest):
    if bound in ("sampled", "single_draw", "vc_bound"):
        return for_a_network(bound, emp_risk, kl_div, n, delta, **rest)
    if re.search("best_of|anytime|private|chi_square|sub_gamma", bound):
        return of_part_six(bound, emp_risk, kl_div, n, delta, **rest)
    if bound == "clopper_pearson":
        return bounds.clopper_pearson(np.ceil(emp_risk * n * (1 - 1e-15)), n, delta)
    if bound in ("chernoff", "hoeffding"):
        return getattr(bounds, bound)(emp_risk, n, delta)
    if bound == "empirical_bennett":
        return np.minimum(bounds.empirical_bennett(emp_risk, emp_variance, kl_div, n, delta), 1)
    if bound in votes.BOUNDS:
        pairs = {name: rest[name] for name in ("tandem", "disagreement", "same_error", "m")}
        pairs["mu"] = mu if bound in ("cctnd", "ccpbb") else None
        return votes.bound_value(bound, gibbs=emp_risk, kl_div=kl_div, n=n, delta=delta, **pairs)
    if bound in excess.BOUNDS:
        reference = np.clip(emp_risk - u_plus + u_minus, 0, 1)
        stats = excess.ExcessStatistics(u_plus=u_plus, u_minus=u_minus, ref_risk=reference, n=n)
        return excess.risk_bound(stats, bound, kl_div=kl_div, delta=delta)
    return getattr(bounds, bound)(emp_risk, kl_div, n, delta)


def as_typed(fields, size):
    columns = {k: np.broadcast_to(v, size).tolist() for k, v in fields.items() if v is not None}
    return [{name: repr(column[i]) for name, column in columns.items()} for i in range(size)]


def is_rounded_up(shown, value):
    """Never below Python, but for the 1e-14 that it adds itself, and within the fourth digit."""
    return value - 1e-14 <= float(shown.replace("−", "-")) <= value + 1.001e-3 * abs(value)


def test_thousands_of_inputs_give_pythons_values_rounded_up(page):
    rng, size, wrong, informative = np.random.default_rng(0), 40, [], 0
    designs = list(islice(zip(cycle(SIZES), cycle(DELTAS)), 3 * len(SIZES)))
    designs += [(int(10 ** rng.uniform(1, 8)), 10 ** rng.uniform(-6, -0.31)) for _ in range(36)]
    for n, delta in designs:
        fields = random_fields(rng, n, delta, size)
        typed = as_typed(fields, size)
        answers = type_and_read(page, typed)
        assert [messages for _, messages in answers if messages] == []
        for bound in answers[0][0].keys() - {"betting", "folds"}:
            shown = [cards[bound][0] for cards, _ in answers]
            try:
                values = in_python(bound, **fields)
            except ValueError:  # too few rows
                assert n < 2000 and set(shown) == {"–"}, (bound, n, delta)
                continue
            informative += (values < 1).sum()
            rows = zip(shown, values, typed, strict=True)
            wrong += [(bound, *row) for row in rows if not is_rounded_up(*row[:2])]
    assert wrong[:3] == []
    assert len(designs) * size == 3000 and informative > 15_000


def test_each_line_of_python_gives_its_cards_value(page):
    rng = np.random.default_rng(1)
    typed = [{"tandem": "0.03"}, {"emp_risk": "37/500", "n": "500", "tandem": "1%", "mu": "−0,25"}]
    typed = [each | {"draws": "20,000", "log_ratio": "−3", "vc_dim": "9"} for each in typed]
    more = dict.fromkeys(("candidates", "epsilon", "variance_factor", "variance", "chi2"), "2")
    typed = [each | more | {"folds": "12 / 200, 15/200;9/201"} for each in typed]
    for folds in range(2, 14):
        rows = rng.integers(1, 10**4, folds)
        errors = rng.binomial(rows, rng.random() ** 4)
        (each,) = as_typed(random_fields(rng, int(10 ** rng.uniform(2, 6)), 0.01, 1), 1)
        typed.append(each | {"folds": " ".join(map("{}/{}".format, errors, rows))})
    for cards, _ in type_and_read(page, typed):
        for shown, formula, python in cards.values():
            assert is_rounded_up(shown, eval(python, {"pacnb": pacnb})), python
            assert formula and not re.search("NaN|undefined|Infinity", formula)


def test_pasted_losses_give_pythons_betting_bound(page):
    rng, typed, values = np.random.default_rng(2), [], []
    for _ in range(60):
        low, high = [(0, 1), (-1, 1), (0, 250), (-30, -10)][rng.integers(4)]
        losses = low + (high - low) * shares(rng, rng.integers(1, 30))
        counts, delta = rng.integers(1, 10 ** rng.integers(1, 4), len(losses)), rng.choice(DELTAS)
        text = "\n".join(f"{x!r}*{k}" for x, k in zip(losses.tolist(), counts, strict=True))
        typed.append({"losses": text, "low": str(low), "high": str(high), "delta": str(delta)})
        values.append(pacnb.certify_losses(np.repeat(losses, counts), (low, high), delta=delta))
    for (cards, _), found in zip(type_and_read(page, typed), values, strict=True):
        assert is_rounded_up(cards["betting"][0], found.value)


def test_numbers_can_be_written_as_people_write_them(page):
    plain = {"tandem": "0.02", "emp_risk": "0.074", "n": "10000", "kl_div": "2.5"}
    others = [{"n": n} for n in ("10,000", "10 000", "1e4", " 10_000 ")]
    others += [{"emp_risk": risk} for risk in ("7.4%", "0,074", "37/500", "740/10,000", ".074")]
    first, *rest = type_and_read(page, [plain, *(plain | other for other in others)])
    assert rest == [first] * len(others)


BAD = [
    ("emp_risk", ["", "abc", "1.5", "-0.1", "1/0", "<b>x</b>", "0x1", "NaN"]),
    ("n", ["0", "2.5", "1e16", "1.000", "-3"]),
    ("kl_div", ["-1", "1,234", "1e999"]),
    ("delta", ["0", "1", "95", "95%", "0.95", "19/20", "0,9"]),
    ("tandem", ["0.2", "0.001"]),
    ("disagreement", ["0.9"]),
    ("same_error", ["0.11", "-0.01"]),
    ("draws", ["0"]),
    ("log_ratio", ["many"]),
    ("tries", ["", "0.5"]),
    ("m", ["1001"]),
    ("mu", ["0.5"]),
    ("u_plus", ["0.2"]),
    ("u_minus", ["0.95"]),
    ("folds", ["12/200", "0.06 0.07", "3/2 1/2", "1/0 1/2", "1/2,000 1/2"]),
    ("candidates", ["0"]),
    ("epsilon", ["-1"]),
    ("variance", ["0"]),
    ("high", ["0"]),
    ("losses", ["", "0.2 1.5", "0,5 0,7", "0.1×0", "cheap"]),
]


def test_bad_input_gets_a_message_beside_its_field_and_leaves_no_stale_result(page):
    typed = [{name: text} for name, texts in BAD for text in texts]
    for one, (cards, messages) in zip(typed, type_and_read(page, typed), strict=True):
        assert messages.keys() == one.keys()
        assert any("waits" in formula and not python for _, formula, python in cards.values())
    type_and_read(page, [{}])
    page.fill("[name=kl_div]", "<b>x</b>")
    assert "<b>x</b>" in page.inner_text("#kl_div-message")
    assert page.inner_text("#bound-pac_bayes_kl .pacnb-result") == "–"
    assert page.inner_text("#bound-clopper_pearson .pacnb-result") == "0.1170"


@pytest.mark.parametrize(
    "losses", ["0.25×7", " ".join(str(i / 1000) for i in range(1000))], ids=len
)
def test_the_address_keeps_the_state(page, losses):
    type_and_read(page, [{}])
    page.fill("[name=n]", "12345")
    page.fill("[name=losses]", losses)
    before = page.locator(".pacnb-result").all_inner_texts()
    page.click(".pacnb-overview a[href='#bound-tnd']")
    address = page.evaluate("location.href")
    page.goto("about:blank")
    visit(page, address)
    assert page.input_value("[name=n]") == "12345"
    assert page.locator(".pacnb-result").all_inner_texts() == before


def test_every_card_links_to_its_theorem_and_every_example_is_valid(page):
    assert page.locator(".pacnb-card:not(:has(p a[href*='notebooks/']))").count() == 0
    examples = page.eval_on_selector_all("a[href^='?']", "links => links.map((a) => a.href)")
    assert examples
    for address in examples:
        page.evaluate(f"history.replaceState(null, '', {address!r})")
        page.evaluate("dispatchEvent(new Event('popstate'))")
        assert set(page.locator(".pacnb-message").all_inner_texts()) == {""}


def test_the_python_is_copied_even_where_a_page_has_no_clipboard_api(page):
    type_and_read(page, [{}])
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(); }")
    (card := page.locator("#bound-chernoff")).locator("button").click()
    expect(card.locator("button")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.splitlines() == ["import pacnb", card.locator(".pacnb-python").inner_text()]


def test_a_blank_field_never_flatters_the_model(page):
    """Whatever the variance and the tandem risk turn out to be, the blank was an upper bound."""
    given = [{"tandem": t, "emp_variance": v} for t in ("0.01", "0.1") for v in ("0", "0.09")]
    (blank, _), *filled = type_and_read(page, [{}, *given])
    shown = {bound: float(card[0]) for bound, card in blank.items() if card[0] != "–"}
    assert {"tnd", "cctnd", "plurality", "empirical_bennett"} <= shown.keys()
    for cards, _ in filled:
        assert all(float(cards[bound][0]) <= value for bound, value in shown.items())
