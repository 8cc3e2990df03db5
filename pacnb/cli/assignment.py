"""`pacnb assignment`: write chapters as the sources of an nbgrader assignment."""

import argparse
from pathlib import Path

from pacnb.cli.edition_options import add_edition_options, chosen_edition
from pacnb.extras import require


def add_arguments(parser: argparse.ArgumentParser) -> None:
    explanation = "the assignment's folder, as in COURSE/source/week-1; no file is overwritten"
    parser.add_argument("folder", type=Path, metavar="DIR", help=explanation)
    add_edition_options(parser)


def run(arguments: argparse.Namespace) -> None:
    require("book", "jupyter_book")
    from pacbook.site.assignment import write_assignment

    edition = chosen_edition(arguments, solutions=False)
    print(*write_assignment(arguments.folder, edition, arguments.only), sep="\n")
