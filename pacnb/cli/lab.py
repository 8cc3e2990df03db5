"""`pacnb lab`: put the notebooks in a folder and open JupyterLab there."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from pacnb.cli.edition_options import add_edition_options, chosen_edition
from pacnb.extras import require

#: An upload travels in one message, and the server's own limit on those is 10 MiB. This one is
#: above the largest table that can be read, so that a file meets the reader's clear refusal first.
MESSAGE_BYTES = 2**28


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    explanation = "default: %(default)s; no file in it is ever overwritten"
    add("folder", nargs="?", type=Path, default="pacnb-notebooks", metavar="DIR", help=explanation)
    add("--student", "--no-solutions", action="store_true", help="leave out the solutions")
    add("--no-open", action="store_true", help="write the notebooks, and stop")
    add_edition_options(parser)


def run(arguments: argparse.Namespace) -> int:
    require("book", "jupyter_book", "jupyterlab")
    from pacbook.site.notebook_copies import handout, is_students, write_missing
    from pacbook.site.start_notebooks import START_NOTEBOOK

    folder, student = arguments.folder, arguments.student
    if not student and (student := is_students(folder)):
        print(f"{folder} holds a student's notebooks, so the solutions are left out")
    edition = chosen_edition(arguments, solutions=not student)
    print(*write_missing(folder, handout(edition, arguments.only)), sep="\n", flush=True)
    if arguments.no_open:
        return 0
    command = [sys.executable, "-P", "-m", "jupyterlab", f"--ServerApp.root_dir={folder.resolve()}"]
    command.append(f"--LabApp.default_url=/lab/tree/{START_NOTEBOOK}")
    limit = {"websocket_max_message_size": MESSAGE_BYTES}
    command.append(f"--ServerApp.tornado_settings={limit}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container
        command.append("--allow-root")
    environment = edition.environment()
    if os.name == "posix":  # become JupyterLab, so that Ctrl+C reaches its own prompt
        os.execve(sys.executable, command, environment)
    return subprocess.call(command, env=environment)
