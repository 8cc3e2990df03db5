"""`pacnb book`: build the site, then serve it on loopback."""

import argparse
import time
from contextlib import ExitStack
from pathlib import Path

from pacnb.cli.edition_options import add_edition_options, chosen_edition
from pacnb.extras import require

_PREVIEW = "preview only the pages whose names or folders start so, as in 04,05,guide"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, default=Path("_build/html"), metavar="DIR", help="default: %(default)s")
    add("--no-serve", action="store_true", help="build, and stop")
    add("--pdf", action="store_true", help="also print the book to DIR/pacnb.pdf; needs Chromium")
    add("--pyodide", metavar="URL", help="where readers' browsers get Python; default: jsDelivr")
    add("--port", type=int, default=8000, help="default: 8000, or a free port if that is taken")

    edition = parser.add_argument_group("your own edition")
    add = edition.add_argument
    add("--copy", type=Path, metavar="DIR", help="write the book's sources to DIR, and stop")
    add_edition_options(edition, _PREVIEW)
    add("--no-solutions", action="store_true", help="leave the solutions out of everything")


def run(arguments: argparse.Namespace) -> None:
    require("book", "jupyter_book", "bokeh", "playwright")
    from pacbook.site.browser import serving
    from pacbook.site.build import build_site
    from pacbook.site.edition import copy_sources

    if arguments.copy:
        if arguments.source or arguments.without or arguments.no_solutions or arguments.only:
            raise ValueError("--copy writes the whole book; choose from it when you build the copy")
        copy_sources(arguments.copy)
        print(f"Wrote the sources. To build them: pacnb book --source {arguments.copy}")
        return
    if not 0 <= arguments.port <= 65535:
        raise ValueError(f"--port must be in [0, 65535]; got {arguments.port}")
    edition = chosen_edition(arguments, solutions=not arguments.no_solutions)
    build_site(arguments.out, arguments.only, arguments.pdf, edition, arguments.pyodide)
    print(f"The book is in {arguments.out}")
    if not arguments.no_serve:
        with ExitStack() as stack:
            try:
                url = stack.enter_context(serving(arguments.out, arguments.port))
            except OSError:
                url = stack.enter_context(serving(arguments.out))
            print(f"Read it at {url} (Ctrl+C stops the server)", flush=True)
            while True:  # on Windows, Ctrl+C ends a sleep, but not a wait for a lock
                time.sleep(3600)
