"""Write the decks: one for each part, and a short one for the single lecture."""

import re
import shutil
from base64 import b64decode
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from pacbook.site import teaching_plans
from pacbook.site.articles import articles, document
from pacbook.site.licences import IN_SLIDES, write_licences
from pacbook.site.slide_content import Slide, cut
from pacbook.site.sources import title

# This build of MathJax has its fonts and its extensions inside it.
_SCRIPTS = ("mathjax/tex-svg-full.js", "bokeh.min.js", "explorer.js", "questions.js", "slides.js")
_STYLES = ("explorer.css", "questions.css", "slides.css")
# Without its cache of glyphs, a formula is fewer elements, which are much quicker to style.
_MATHJAX = "{svg: {fontCache: 'none'}, options: {menuOptions: {settings: {inTabOrder: false}}}}"
_NUMBERED = re.compile(r"(\w+)\. ")
_NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")
_KEYS = (
    '<p class="keys">The arrow keys, or Page Down and Page Up, turn the slides. A number and Enter '
    "goes to that slide. A to D answer a question, H shows a hint, and F fills the screen.</p>"
)


def write_slides(site: Path) -> None:
    """Write the decks to `slides/`, their numbers into the teaching guide, and `slides.zip`."""
    folder = site / "slides"
    (assets := folder / "assets").mkdir(parents=True)
    for name in (*_SCRIPTS, *_STYLES):
        shutil.copy(site / "_static" / name, assets)
    write_licences(folder, IN_SLIDES)

    decks: dict[str, tuple[str, list[Slide]]] = {}
    every = []
    # The welcome page is in no part, but opens the single lecture.
    for part, pages in articles(site, lambda part, _: not part or _NUMBERED.match(part)).items():
        numbered = _NUMBERED.match(part)
        slides = [slide for name, page in pages.items() for slide in _cut(name, page, assets)]
        every += slides
        if numbered and slides:
            label = numbered[1]
            number = _NUMERALS.index(label) + 1 if label in _NUMERALS else label.lower()
            decks[f"part-{number}"] = (label, [_cover(f"Part {part}", slides), *slides])

    guide = site / f"{teaching_plans.GUIDE}.html"
    if guide.exists():
        page = guide.read_text("utf-8")
        slides = teaching_plans.lecture(page, every)
        decks[teaching_plans.LECTURE] = ("", [_cover("PAC-Bayes in one lecture", []), *slides])
        guide.write_text(teaching_plans.with_numbers(page, decks), "utf-8")
    for name, (label, slides) in decks.items():
        (folder / f"{name}.html").write_text(_deck(label, slides), "utf-8")
    shutil.make_archive(str(folder), "zip", site, folder.name)


def _cut(name: str, page: Any, assets: Path) -> list[Slide]:
    """A page's slides. Each lattice moves to a file that loads with its slide, and each still,
    which is what a printed deck shows, to another.
    """
    number = Path(name).name.partition("-")[0].lstrip("0")
    for figure in page.select(".pacnb-explorer"):
        still = f"assets/{number}-{figure['id']}.png"
        (assets.parent / still).write_bytes(b64decode(figure.img["src"].partition(",")[2]))
        figure.img["src"] = still
        figure["data-src"] = source = f"assets/{number}-{figure['id']}.js"
        script = f"document.querySelector('[data-src=\"{source}\"]').spec = {figure.script.string};"
        (assets.parent / source).write_text(script, "utf-8")
        figure.script.decompose()
    return list(cut(page, number))


def _cover(heading: str, slides: Sequence[Slide]) -> Slide:
    chapters = {slide.names[0]: slide.chapter for slide in slides if slide.chapter}
    items = "".join(
        f'<li><a href="#chapter-{number}">{escape(name)}</a></li>'
        for number, name in chapters.items()
    )
    return Slide(
        f"<p>{escape(title())}</p><h1>{escape(heading)}</h1><ul>{items}</ul>{_KEYS}", "cover"
    )


def _deck(label: str, slides: Sequence[Slide]) -> str:
    head = "".join(f'<link rel="stylesheet" href="assets/{name}">' for name in _STYLES)
    head += f"<script>MathJax = {_MATHJAX}</script>"
    head += "".join(f'<script defer src="assets/{Path(name).name}"></script>' for name in _SCRIPTS)
    body = "".join(
        f'<section class="slide {slide.kind}" id="slide-{number}">'
        f"<div>{slide.html}</div>"
        f"<footer><span>{escape(slide.chapter)}</span>"
        f'<a href="#slide-{number}">{teaching_plans.numbered(label, number)}</a></footer></section>'
        for number, slide in enumerate(slides, 1)
    )
    name = f"Part {label}" if label else "one lecture"
    return document(f"{title()}: {name}", head, f"<main>{body}</main>")
