"""Turn the sources that this package lies among into a site. `build` runs this as a program."""

import gc
import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from urllib.parse import unquote

from nbclient.exceptions import CellExecutionError

from pacbook.site.execute import DIGEST, executed, package_digest
from pacbook.site.installing import write_wheel
from pacbook.site.licences import IN_SITE, write_licences
from pacbook.site.pdf import write_pdf
from pacbook.site.slides import write_slides
from pacbook.site.sources import ROOT, WITH_PDF, omitted, page_file, pages

# A build keeps most of what it makes, and all that it imports, so collecting often is wasted.
_SELDOM = 1_000_000
_JUPYTER_BOOK = f"import gc; gc.set_threshold({_SELDOM}); import jupyter_book.cli.main as m"
_JUPYTER_BOOK += "; m.main()"
_ANCHOR = re.compile(r'<a\b[^>]*\bhref="([^":#?]+\.html)(?:[#?][^"]*)?"[^>]*>(.*?)</a>', re.DOTALL)


def render(folder: Path, only: Sequence[str] = ()) -> None:
    """Build into ``folder/_build/html``; with `only`, just the pages of those names, leniently."""
    os.environ[DIGEST] = package_digest()
    chosen = [page_file(name) for name in only] or pages()
    chapters = [page for page in chosen if page.suffix == ".ipynb"]
    with ProcessPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        for chapter in pool.map(_run, chapters):
            print(f"ran {chapter.name}", flush=True)
    command = [sys.executable, "-P", "-c", _JUPYTER_BOOK]
    command += ["build", str(ROOT), "--path-output", str(folder), "-q"]
    if only:
        files = [{"file": name} for name in dict.fromkeys([*only, "book/bibliography"])][1:]
        toc = folder / "_toc.yml"
        toc.write_text(json.dumps({"format": "jb-book", "root": only[0], "chapters": files}))
        command += ["--toc", str(toc)]
    else:
        command += ["--warningiserror", "--keep-going"]
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        sys.exit(1)
    built = folder / "_build" / "html"
    write_wheel(built)
    write_licences(built, IN_SITE)
    write_slides(built)
    if omitted():
        for page in built.glob("[!_]*/**/*.html"):
            _unwrap_dead_links(page)
    if os.environ.get(WITH_PDF):
        write_pdf(built)


def _run(chapter: Path) -> Path:
    try:
        executed(chapter.read_text("utf-8"))
    except CellExecutionError as error:
        plain = re.sub(r"\x1b\[[\d;]*m", "", str(error))  # without the traceback's colours
        raise ValueError(f"{chapter.name} failed. {plain}") from None
    return chapter


def _unwrap_dead_links(page: Path) -> None:
    """Links that were written as HTML escape Sphinx. Those to absent pages become their words."""

    def unwrap(link: re.Match[str]) -> str:
        absent = not link[1].startswith("/") and not (page.parent / unquote(link[1])).exists()
        tool = 'class="pacnb-calculator"' in link[0]  # its words mean nothing without it
        return link[0] if not absent else "" if tool else link[2]

    page.write_text(_ANCHOR.sub(unwrap, page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    gc.set_threshold(_SELDOM)
    try:
        render(Path(sys.argv[1]), sys.argv[2:])
    except (ValueError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
