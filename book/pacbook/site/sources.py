"""Where the book's sources are, and which repository they came from."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from pacnb.extras import install_origin

PACKAGE = Path(__file__).resolve().parents[1]
#: A wheel carries the book inside the package. In a checkout, and in the temporary copy that a
#: build works on, the package is in the book.
CARRIED = PACKAGE / "_book"
ROOT = CARRIED if CARRIED.is_dir() else PACKAGE.parents[1]
STATIC = PACKAGE / "site" / "static"
#: Where the pages that are not notebooks lie.
TEXT_FOLDERS = ("book", "book/guide", "book/reference")
#: In the wheel that a site offers, the list of the pages that its edition left out.
OMITTED = "omitted.txt"
#: The source of the notebook on which `pacnb lab` opens. It is not a page of the site.
START = "book/start-here"
#: The variable by which a build tells Sphinx that there will be a PDF to link to.
WITH_PDF = "PACNB_BUILD_PDF"
#: Those by which it tells what this edition leaves out: the names of pages, and the solutions.
WITHOUT, NO_SOLUTIONS = "PACNB_BUILD_WITHOUT", "PACNB_BUILD_NO_SOLUTIONS"
#: The one that holds the address of another copy of Pyodide.
PYODIDE = "PACNB_BUILD_PYODIDE"


def is_reference(name: str) -> bool:
    """Whether the page of this name is made from the library's docstrings."""
    return name == "book/api" or name.startswith("book/reference/")


def omitted() -> set[str]:
    """The pages that this edition leaves out, by their names in the table of contents."""
    return set(os.environ.get(WITHOUT, "").splitlines())


def with_solutions() -> bool:
    return not os.environ.get(NO_SOLUTIONS)


def title(root: Path = ROOT) -> str:
    return str(read_yaml(root / "_config.yml").get("title", "PAC-Bayes"))


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        return dict(yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise ValueError(f"{path} must be YAML, of keys and their values: {error}") from None


def parts(root: Path = ROOT) -> dict[str, list[str]]:
    """The names of the pages under each heading of the table of contents; "" has the first."""
    toc = read_yaml(root / "_toc.yml")
    try:
        found = {"": [page_name(toc["root"])]}
        for part in toc.get("parts", [toc]):
            names = entry_names({"chapters": part["chapters"]})
            found.setdefault(part.get("caption", ""), []).extend(names)
    except (KeyError, TypeError, AttributeError):
        raise ValueError(
            f"{root / '_toc.yml'} must have a 'root', and 'parts' whose 'chapters' are lines "
            "such as '- file: notebooks/01-test-set-bounds'"
        ) from None
    return found


def entry_names(entry: dict[str, Any]) -> Iterator[str]:
    """The pages of an entry in the table of contents, and of all the entries under it."""
    if not {"url", "chapters", "parts"} & set(entry) or "root" in entry:
        yield page_name(entry.get("root") or entry["file"])
    for key in ("parts", "chapters", "sections"):
        for child in entry.get(key, []):
            yield from entry_names(child)


def page_name(file: str) -> str:
    """The table of contents may give a page with its suffix, or without."""
    return file.removesuffix(".ipynb").removesuffix(".md")


def page_file(name: str, root: Path = ROOT) -> Path:
    notebook = root / f"{name}.ipynb"
    return notebook if notebook.exists() else root / f"{name}.md"


def pages(root: Path = ROOT) -> list[Path]:
    """The source file of every page, in the order of the table of contents."""
    return [page_file(name, root) for part in parts(root).values() for name in part]


def notebooks(root: Path = ROOT) -> list[Path]:
    """The chapters and the executed appendices, in order."""
    return sorted((root / "notebooks").glob("*.ipynb"))


def companions(text: str, folder: Path) -> dict[str, Path]:
    """The data, pictures and modules in `folder` that a notebook's text names, by those names."""
    found = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.suffix == ".ipynb" or name.startswith("pacbook/") or not path.is_file():
            continue
        # A pattern that opens with its fixed text is far quicker to search for.
        mention = rf"{re.escape(name)}(?<![\w-]{re.escape(name)})\b"
        if path.suffix == ".py":
            mention += rf"|\b(import|from) {re.escape(path.stem)}\b"
        if re.search(mention, text):
            found[name] = path
    return found


def repository_url(root: Path = ROOT) -> str | None:
    """The public address of the repository, or None if there is none.

    It comes from `PACNB_REPO_URL`, else from the checkout's remote, else from pip's record of
    where it installed the package from. A site without solutions has none: they are in it.
    """
    if not with_solutions():
        return None
    if given := os.environ.get("PACNB_REPO_URL"):
        if url := _web_address(given):
            return url
        raise ValueError(f"PACNB_REPO_URL must look like https://host/owner/name; got {given!r}")
    if (root / ".git").exists() and shutil.which("git"):
        command = ["git", "-C", str(root), "remote", "get-url", "origin"]
        return _web_address(subprocess.run(command, capture_output=True, text=True).stdout)
    origin = install_origin()
    return _web_address(origin["url"]) if root == CARRIED and "vcs_info" in origin else None


def _web_address(remote: str) -> str | None:
    """The https form of a git remote, without credentials; None for a local path."""
    web = r"https?://(?:[^/]*@)?([\w.:-]+)/"
    ssh = r"ssh://(?:[^/]*@)?([\w.-]+)(?::\d+)?/|[\w.-]+@([\w.-]+):"
    found = re.fullmatch(rf"(?:{web}|{ssh})([\w./-]+/[\w.-]+?)(?:\.git)?/?", remote.strip())
    return f"https://{found[1] or found[2] or found[3]}/{found[4]}" if found else None
