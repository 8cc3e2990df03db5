"""Cards for the gallery: a small picture of each explorer, which links to the live one."""

import base64
import io
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup
from PIL import Image

from pacbook.site.articles import SOURCE
from pacbook.site.execute import executed


def gallery(chapters: Iterable[Path]) -> str:
    cards = "".join(card for chapter in chapters for card in _cards(chapter))
    return f'<div class="pacnb-gallery">{cards}</div>'


def _cards(chapter: Path) -> Iterator[str]:
    cells = executed(chapter.read_text("utf-8")).cells
    heading = cells[0].source.partition("\n")[0].lstrip("# ")
    shown = (
        out.get("data", {}).get("text/html", "") for c in cells for out in c.get("outputs", [])
    )
    page: Any = BeautifulSoup(SOURCE.sub("", "".join(shown)), "html.parser")
    for figure in page.select(".pacnb-explorer:has(input)"):
        sliders = ", ".join(label.text for label in figure.select("label"))
        yield (
            f'<a href="../notebooks/{chapter.stem}.html#{figure["id"]}">'
            f'<img alt="{escape(figure.img["alt"])}" src="{_thumbnail(figure.img["src"])}">'
            f"<strong>{escape(figure.select_one('.pacnb-title').text)}</strong>"
            f"<span>{escape(heading)}</span><span>Sliders: {escape(sliders)}</span></a>"
        )


def _thumbnail(data_url: str) -> str:
    still = Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2])))
    picture = still.convert("RGB")  # a still is opaque, and its alpha channel is slow to pack
    picture.thumbnail((560, 420))
    picture.save(buffer := io.BytesIO(), "WEBP", quality=80, method=2)
    return f"data:image/webp;base64,{base64.b64encode(buffer.getvalue()).decode()}"
