"""Build the site: check what can be checked, stage the edition, render it, and put it in place."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from pacbook.site.browser import chromium
from pacbook.site.edition import Edition
from pacbook.site.editors import pyodide_address
from pacbook.site.execute import ORIGIN
from pacbook.site.sources import NO_SOLUTIONS, PYODIDE, WITH_PDF, WITHOUT, repository_url
from pacnb.files import replacing

MANIFEST = ".pacnb-files"  # lists what the last build wrote, which the next may replace


def build_site(
    out: Path,
    only: Sequence[str] = (),
    pdf: bool = False,
    edition: Edition | None = None,
    pyodide: str | None = None,
) -> None:
    """Build the book and its slides into `out`, with warnings as errors; with `pdf`, print it too.

    With `only`, preview just the pages whose names or folders start with those words; links to
    the other pages then warn without stopping the build. `pyodide` is the address of the copy of
    Pyodide that readers will load, if not of its own distribution.
    """
    edition = edition or Edition()
    chosen = _chosen([word for word in only if word], edition)
    # What is bound to fail should fail before the long part.
    url = repository_url(edition.source)
    python = "" if pyodide is None else pyodide_address(pyodide)
    foreseen = ["index.html", "search.html", "slides.zip", "notebooks.zip", "licences.txt"]
    foreseen += ["pacnb.pdf"] * pdf
    _check_destination(out, [*foreseen, *(f"{name}.html" for name in chosen or edition.pages)])
    if pdf:
        with chromium():
            pass
    with edition.staged(chosen) as stage, tempfile.TemporaryDirectory() as folder:
        environment = edition.environment(stage / "book") | {
            "PACNB_REPO_URL": url or "",
            ORIGIN: str(edition.source),
            PYODIDE: python,
            WITH_PDF: "1" * pdf,
            WITHOUT: "\n".join(edition.omitted - set(chosen)),
            NO_SOLUTIONS: "" if edition.solutions else "1",
        }
        # Another process, so that the edition's own explorers are the ones that are imported.
        command = [sys.executable, "-P", "-m", "pacbook.site.render", folder, *chosen]
        with subprocess.Popen(
            command, env=environment, stderr=subprocess.PIPE, text=True, errors="replace"
        ) as child:
            for line in child.stderr or ():
                print(line.replace(str(stage), str(edition.source)), end="", file=sys.stderr)
        if child.returncode:
            raise ValueError("the book did not build; the messages above say why")
        _replace(out, Path(folder, "_build", "html"))


def _chosen(prefixes: Sequence[str], edition: Edition) -> list[str]:
    names = [name for name in edition.files if name not in edition.dropped]

    def starts(name: str, prefix: str) -> bool:
        return f"/{prefix}" in f"/{name}"  # its file's name, or its folder's

    for prefix in prefixes:
        if not any(starts(name, prefix) for name in names):
            stems = [name.partition("/")[2] for name in names]
            raise ValueError(f"--only must start one of {stems}; got {prefix!r}")
    return [name for name in names if any(starts(name, prefix) for prefix in prefixes)]


def _written_before(out: Path) -> set[str]:
    manifest = out / MANIFEST
    return set(manifest.read_text("utf-8").splitlines()) if manifest.exists() else set()


def _check_destination(out: Path, names: Iterable[str]) -> None:
    nearest = next(path for path in (out, *out.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise ValueError(f"--out must be a folder; got the file {nearest}")
    try:
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as trial:
            trial.write(b"pacnb")
    except OSError as error:
        raise ValueError(f"--out: nothing can be written in {nearest} ({error.strerror})") from None
    old = _written_before(out)
    for name in names:
        if name not in old and (out / name).exists():
            raise ValueError(f"{out / name} is not from an earlier build; choose another --out")


def _replace(out: Path, built: Path) -> None:
    """Move a finished site into place, touching no file that an earlier build did not write."""
    new = sorted(path.relative_to(built).as_posix() for path in built.rglob("*") if path.is_file())
    _check_destination(out, new)
    old = _written_before(out)
    out.mkdir(parents=True, exist_ok=True)
    for path in out.rglob("*"):
        if path.relative_to(out).as_posix() in old:
            path.unlink()
    with replacing(out / MANIFEST) as draft:
        draft.write_text("\n".join(new), "utf-8")
    shutil.copytree(built, out, dirs_exist_ok=True)
