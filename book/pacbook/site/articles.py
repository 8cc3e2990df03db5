"""Read built pages back, to make the search index, the slides and the PDF from them."""

import re
from collections.abc import Callable
from html import escape
from itertools import count
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

from pacbook.site.sources import parts

# Parsing is slow, so the theme and the explorers' sources, which are most of the tags, go first.
_ARTICLE = re.compile(r'<article class="bd-article".*</article>', re.DOTALL)
SOURCE = re.compile(r'<details class="pacnb-code">.*?</details>', re.DOTALL)
_CODE = re.compile(f"{SOURCE.pattern}|<pre>.*?</pre>", re.DOTALL)


def articles(
    site: Path, wanted: Callable[[str, str], object] = lambda part, name: True
) -> dict[str, dict[str, Any]]:
    """For each part, the content of each page that was built, without the theme around it."""
    return {
        part: {
            name: _article(path)
            for name in names
            if wanted(part, name) and (path := site / f"{name}.html").exists()
        }
        for part, names in parts().items()
    }


def _article(path: Path) -> Any:
    text = SOURCE.sub("", _ARTICLE.findall(path.read_text("utf-8"))[0])
    page: Any = BeautifulSoup(text, "html.parser").article
    for extra in having(page, {".headerlink", ".pacnb-tools", ".toctree-wrapper"}):
        extra.extract()
    return page


def having(page: Any, selectors: set[str]) -> list[Any]:
    """What matches any ``tag``, ``.class`` or ``tag.class``. It is quicker than `select`."""
    return [
        element
        for element in page.descendants
        if element.name
        and (
            element.name in selectors
            or any({f".{c}", f"{element.name}.{c}"} & selectors for c in element.get("class", ()))
        )
    ]


def edited(html: str, edit: Callable[[Any], object]) -> str:
    """The HTML after `edit` has changed it, parsed. Blocks of code are kept from it."""
    blocks, numbers = _CODE.findall(html), count()
    prose = _CODE.sub(lambda _: f"<!--code {next(numbers)}-->", html)
    edit(page := BeautifulSoup(prose, "html.parser"))
    return re.sub(r"<!--code (\d+)-->", lambda place: blocks[int(place[1])], str(page))


def document(title: str, head: str, body: str) -> str:
    return (
        '<!doctype html><html lang="en-GB" data-theme="light"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title>{head}</head>'
        f"<body>{body}</body></html>"
    )
