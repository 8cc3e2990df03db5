"""The book as one PDF."""

import re

import pytest
from bs4 import BeautifulSoup
from pypdf import PdfReader

from pacbook.site.pdf import _drop_unneeded_code
from pacbook.site.sources import notebooks


@pytest.fixture(scope="module")
def book(site):
    return PdfReader(site / "pacnb.pdf")


@pytest.fixture(scope="module")
def starts(book):
    tops = [entry for entry in book.outline if not isinstance(entry, list)]
    return {entry.title: book.get_destination_page_number(entry) for entry in tops}


@pytest.mark.browser
def test_every_chapter_has_its_formulas_and_figures_and_ends_with_its_answers(book, starts):
    chapters = [start for title, start in starts.items() if re.match(r"(\d+|A|B)\. ", title)]
    assert len(chapters) == len(notebooks())
    pages = book.pages[chapters[0] : chapters[1]]
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    assert "Theorem 1.1" in text and "δ" in text and "\\" not in text
    assert sum(len(page.images) for page in pages) >= 3
    questions, answers = text.split("Answers to the predictions and questions")
    assert "Question 1.3" in questions and "Question 1.3" in answers
    assert "Yes." not in questions and answers.count("Yes.") >= 4


@pytest.mark.browser
def test_the_contents_are_links(book, starts):
    front = book.pages[: min(starts.values())]
    links = [link.get_object() for page in front for link in page.annotations or []]
    targets = [book.get_page_number(link["/Dest"][0].get_object()) for link in links]
    assert targets == list(starts.values())


@pytest.mark.browser
def test_the_parts_are_numbered_as_one_book_and_link_to_each_other(book, starts):
    """They are printed apart."""
    first = min(starts.values())
    for title, start in starts.items():
        if re.match(r"(1|7|24|A)\. |Bibliography", title):
            text = "".join(book.pages[start].extract_text().split())
            number = book.page_labels[start]
            assert "".join(title.split()) in text and number == str(start - first + 1)
            assert text.startswith(number) or text.endswith(number), title
    links = [link.get_object() for page in book.pages for link in page.annotations or []]
    assert all("/Dest" in link or "/A" in link for link in links)
    seventh, eighth = (start for title, start in starts.items() if re.match(r"[78]\. ", title))
    own = (
        link.get_object() for page in book.pages[seventh:eighth] for link in page.annotations or []
    )
    targets = [book.get_page_number(link["/Dest"][0].get_object()) for link in own]
    assert min(targets) < seventh and max(targets) >= starts["Bibliography"]


def test_hidden_code_is_printed_when_printed_code_needs_it():
    def shown(code):
        return f'<div class="highlight-ipython3"><pre>{code}</pre></div>'

    def hidden(code):
        return f'<details class="above-input"><summary><p>Code</p></summary>{shown(code)}</details>'

    cells = [hidden("width = 3"), hidden("x = draw()"), hidden("def report(x): return x * width")]
    page = BeautifulSoup("".join([*cells, shown("report(2)")]), "html.parser")
    _drop_unneeded_code(page)
    assert [code.text[:5] for code in page.select("pre")] == ["width", "def r", "repor"]
