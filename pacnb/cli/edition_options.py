"""The options by which `book`, `lab` and `assignment` choose an edition of the book."""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import Any

_ONLY = "write only these chapters, parts or pages, as in 04,11-14,V"


def add_edition_options(parser: argparse._ActionsContainer, only: str = _ONLY) -> None:
    """Add --source, --without and --only, whose help is `only`."""
    add = parser.add_argument
    add("--source", type=Path, metavar="DIR", help="use this copy, not the installed book")
    listed = partial(add, metavar="A,B", action="extend", type=lambda a: a.split(","), default=[])
    listed("--only", help=only)
    listed("--without", help="leave out these chapters, parts or pages, as in 04,11-14,V")


def chosen_edition(arguments: argparse.Namespace, solutions: bool = True) -> Any:
    """The `pacbook.site.edition.Edition` that the options name."""
    from pacbook.site.edition import Edition, remarks

    edition = Edition(arguments.source, arguments.without, solutions)
    for remark in remarks(edition, source_given=bool(arguments.source)):
        print(f"pacnb: note: {remark}", file=sys.stderr)
    return edition
