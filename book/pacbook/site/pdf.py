"""The whole book as one PDF: its built pages joined, and printed by Chromium."""

import io
import posixpath
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from playwright.sync_api import Page
from pypdf import PageObject, PdfReader, PdfWriter
from pypdf.generic import ArrayObject, Fit, NameObject

from pacbook.site.articles import articles, document, having
from pacbook.site.browser import SHORT_VISITS, chromium, serving, visit
from pacbook.site.dependence import names
from pacbook.site.sources import is_reference, title
from pacnb import __version__

NAME = "pacnb.pdf"
#: A page, counted from the first with a number, and a point on it.
Place = tuple[int, Fit]
_ONLINE_ONLY = ("book/gallery", "book/calculator")  # and the reference
# Nothing is laid out until it is printed, so print.css sizes the formulas, and MathJax does not.
_MATHJAX = """{options: {
    processHtmlClass: "math", enableAssistiveMml: false, enableMenu: false,
    renderActions: {metrics: [110, (page) => {
        for (const formula of page.math) formula.setMetrics(14, 7, 627, 1e6, 1);
    }, ""]},
}}"""
_FONTS = "async () => { await Promise.all([...document.fonts].map((font) => font.load())) }"
_SHOW = """([piece, first]) => {
    for (const each of document.querySelectorAll('main')) each.hidden = each.id !== piece;
    document.querySelector('style').textContent = `@page :first { counter-set: page ${first} }`;
}"""
_STYLES = ("pygments.css", "explorer.css", "questions.css", "print.css")


def write_pdf(site: Path) -> None:
    """Print each part by itself, since Chromium's time for a page grows with the document."""
    parts = articles(site, lambda _, name: name not in _ONLINE_ONLY and not is_reference(name))
    pages = {name: page for part in parts.values() for name, page in part.items()}
    for name, page in pages.items():
        _for_print(name, page, set(pages))
    headings = [found for page in pages.values() for found in page.find_all(["h1", "h2", "h3"])]
    for number, heading in enumerate(headings):
        heading.attrs.setdefault("id", f"heading-{number}")
    pieces = [
        "".join(f'<article id="{name}:">{pages[name].decode_contents()}</article>' for name in part)
        for part in parts.values()
        if part
    ]
    body = "".join(f'<main id="piece-{i}">{piece}</main>' for i, piece in enumerate(pieces))
    # Chromium records the place of whatever a link leads to.
    body += "".join(f'<a hidden href="#{heading["id"]}"></a>' for heading in headings)

    whole, places = PdfWriter(), dict[str, Place]()
    with serving(site) as url, chromium(SHORT_VISITS) as browser:
        tab = browser.new_page(base_url=url)
        _open(tab, site / "print.html", f'<main id="front"></main>{body}')
        for i in range(len(pieces)):
            piece = _print(tab, f"piece-{i}", len(whole.pages) + 1)
            for name, place in piece.named_destinations.items():
                sheet = len(whole.pages) + (piece.get_destination_page_number(place) or 0)
                places[unquote(name[1:])] = (sheet, Fit.xyz(place.left, place.top))
            for page in piece.pages:
                whole.add_page(page)
        tab.evaluate("(html) => { front.innerHTML = html }", _front(parts, places))
        front = _print(tab, "front", 1).pages
    numbered = list(whole.pages)
    for i, page in enumerate(front):
        whole.insert_page(page, i)
    _add_links(whole, numbered, places)
    _add_outline(whole, numbered, places, headings)
    whole.add_metadata({"/Title": title(), "/Author": "The pacnb developers"})
    whole.set_page_label(0, len(front) - 1, "/r")  # type: ignore[arg-type]
    whole.set_page_label(len(front), len(whole.pages) - 1, "/D")  # type: ignore[arg-type]
    whole.write(site / NAME)


def _for_print(name: str, page: Any, printed: set[str]) -> None:
    """Open a page's folds, and make its links lead to places in the one document."""
    for extra in having(page, {"script", "template", ".pacnb-panels", "input"}):
        extra.extract()
    _drop_unneeded_code(page)
    for fold in page.select("details:not(.pacnb-option)"):
        fold["open"] = ""
    for image in page.select("img:not([src^='data:'])"):
        image["src"] = posixpath.normpath(posixpath.join(posixpath.dirname(name), image["src"]))
    for element in page.find_all(id=True):
        element["id"] = f"{name}:{element['id']}"
    for link in page.select("a[href]:not([href*='://'])"):
        path, _, anchor = link["href"].partition("#")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(name), path)) if path else name
        if (target := target.removesuffix(".html")) in printed:
            link["href"] = f"#{target}:{anchor}"
        else:
            link.unwrap()


def _drop_unneeded_code(page: Any) -> None:
    """Leave out the hidden code, unless code that is printed uses a name that it defines."""
    needed: set[str] = set()
    for code in reversed(page.select(".highlight-ipython3 pre, .highlight-python pre")):
        fold = code.find_parent("details", class_="above-input")
        used, defined = names(code.text)
        if fold and fold.summary.p.text.startswith("Code") and not defined & needed:
            fold.extract()
        else:
            needed = (needed - defined) | used


def _add_links(whole: PdfWriter, numbered: list[PageObject], places: dict[str, Place]) -> None:
    """A link only names its target, which may have been printed in another piece."""
    for page in whole.pages:
        for link in (annotation.get_object() for annotation in page.annotations or []):
            if (name := link.pop("/Dest", None)) and (place := places.get(unquote(name[1:]))):
                sheet, fit = place
                target = [numbered[sheet].indirect_reference, fit.fit_type, *fit.fit_args]
                link[NameObject("/Dest")] = ArrayObject(target)


def _add_outline(
    whole: PdfWriter, numbered: list[PageObject], places: dict[str, Place], headings: list[Any]
) -> None:
    above: dict[str, Any] = {}  # the last entry of each rank, such as "h2"
    for heading in (heading for heading in headings if heading["id"] in places):  # not a hidden one
        sheet, fit = places[heading["id"]]
        above = {rank: entry for rank, entry in above.items() if rank < heading.name}
        parent = above[max(above)] if above else None
        entry = whole.add_outline_item(
            title=heading.text, page_number=numbered[sheet], parent=parent, fit=fit
        )
        above[heading.name] = entry


def _front(parts: dict[str, dict[str, Any]], places: dict[str, Place]) -> str:
    """The title page and the contents."""
    lines = []
    for part, pages in parts.items():
        lines.append(f"<h3>{escape(part)}</h3>" * bool(pages))
        for page in pages.values():
            heading, anchor = escape(page.h1.text) if part else "Welcome", page.h1["id"]
            lines.append(f'<a href="#{anchor}"><span>{heading}</span>{places[anchor][0] + 1}</a>')
    return (
        f'<article class="cover"><h1>{escape(title())}</h1><p>The pacnb developers</p>'
        f"<p>Version {__version__}</p><p>Each figure with sliders is printed where its sliders "
        "start. In the online book and in the notebooks, they move.</p></article>"
        f'<article class="contents"><h1>Contents</h1>{"".join(lines)}</article>'
    )


def _open(tab: Page, source: Path, body: str) -> None:
    head = "<style></style>"
    head += "".join(f'<link rel="stylesheet" href="_static/{name}">' for name in _STYLES)
    head += f"<script>MathJax = {_MATHJAX}</script>"
    head += '<script defer src="_static/mathjax/tex-chtml.js"></script>'
    source.write_text(
        document(title(), head, body.replace('"pacnb-explorer ', '"pacnb-figure ')), "utf-8"
    )
    visit(tab, source.name)
    source.unlink()
    tab.evaluate(_FONTS)


def _print(tab: Page, piece: str, first_page: int) -> PdfReader:
    tab.evaluate(_SHOW, [piece, first_page])
    return PdfReader(io.BytesIO(tab.pdf(prefer_css_page_size=True, print_background=True)))
