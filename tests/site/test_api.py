"""The pages that document the package."""

import re
from pathlib import Path
from pkgutil import iter_modules

import pytest

import pacnb
from pacbook.site.articles import articles
from pacbook.site.browser import visit
from pacbook.site.sources import is_reference

pytestmark = pytest.mark.browser

# What each example's copy button puts on the clipboard.
COPIED = """(buttons) => buttons.map((button) => {
    let copied;
    document.execCommand = () => (copied = document.activeElement.value);
    button.click();
    return copied;
})"""


@pytest.fixture(scope="module")
def pages(site):
    parts = articles(site, lambda _, name: name == "book/api" or is_reference(name))
    return {Path(name).name: page for part in parts.values() for name, page in part.items()}


def test_the_examples_run_as_pasted(browser, url):
    """The doctests run every example, each with its own imports. This tries the copy buttons."""
    page = browser.new_page()
    visit(page, f"{url}book/reference/votes.html")
    examples = page.locator(".doctest .copybtn").evaluate_all(COPIED)
    assert len(examples) == page.locator(".doctest").count() > 10
    page.close()
    for code in examples:
        exec(code, {"__name__": "__main__"})


def test_names_are_shown_as_they_are_typed(pages):
    entry = pages["estimators"].find(id="pacnb.estimators.MajorityVoteClassifier").parent
    assert {"certificate_", "weights_"} <= {name.text for name in entry.select("li strong")}
    for page in pages.values():
        assert re.findall(r"(?<![\w)\]])~pac[\w.]+|:\w+:`", page.text) == []


def test_every_name_in_the_index_leads_to_its_entry(pages):
    links = {name["id"]: name.a["href"] for name in pages["api"].select("span[id^=pac]:has(a)")}
    assert len(links) == len(pages["api"].select("span[id^=pac]:has(code)"))
    names = set(pacnb.__all__) - {module.name for module in iter_modules(pacnb.__path__)}
    assert {f"pacnb.{n}" for n in names if callable(getattr(pacnb, n))} <= set(links)
    terms = ((name, term) for name, page in pages.items() for term in page.find_all("dt", id=True))
    assert set(links.values()) <= {f"reference/{name}.html#{term['id']}" for name, term in terms}


def test_an_entry_leads_to_its_theorem_and_its_guide(pages):
    entry = pages["votes"].find(id="pacnb.votes.vote_bound").parent
    links = {link["href"] for link in entry.select("a")}
    assert "../../notebooks/08-oracle-to-certificate.html#theorem-8-3" in links
    assert "../guide/votes.html" in links
