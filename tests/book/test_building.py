"""The parts of the build, one by one."""

import io
import os
from collections import defaultdict
from contextlib import redirect_stderr
from functools import cache
from urllib.parse import urlsplit

import nbformat
import pytest
from nbclient.exceptions import CellExecutionError

from pacbook.site import browser, build, cells, execute
from pacbook.site.browser import serving
from pacbook.site.edition import Edition
from pacbook.site.execute import executed
from pacbook.site.links import linked, linked_docstring
from pacbook.site.notebook_copies import readers_copy
from pacbook.site.reader import read
from pacbook.site.sources import WITHOUT, notebooks, repository_url
from pacnb import extras
from pacnb.cli import main


@pytest.mark.parametrize(
    "remote",
    [
        "https://example.org/team/book",
        "https://name:secret@example.org/team/book.git",
        "git@example.org:team/book.git",
        "ssh://git@example.org:22/team/book.git",
    ],
)
def test_a_copy_installs_from_the_repository(remote, monkeypatch):
    monkeypatch.setenv("PACNB_REPO_URL", remote)
    assert repository_url() == "https://example.org/team/book"
    setup = nbformat.reads(readers_copy(notebooks()[0]), as_version=4).cells[1].source
    assert '"https://example.org/team/book"' in setup and "input(" not in setup


@pytest.mark.parametrize("url", ["https://example.org/team/book", None])
@pytest.mark.parametrize(
    ("code", "needed"),
    [
        ("import jax.numpy as jnp", True),
        ("def f():\n    from pacnb.networks import train", True),
        ("from pacnb import (\n    bounds,\n    networks,\n)", True),
        ("from pacbook.chapters import deep", True),
        ("from pacbook.chapters.deep import f", True),
        ("from pacnb.experiments import networks", False),
        ("from pacbook.chapters import other\nload_results('networks')  # no jax, not deep", False),
    ],
)
def test_a_notebook_that_needs_jax_installs_it(url, code, needed, tmp_path, monkeypatch):
    (tmp_path / "chapters").mkdir()
    (tmp_path / "chapters/deep.py").write_text("def f():\n    import optax\n")
    monkeypatch.setattr(cells, "__file__", str(tmp_path / "site/cells.py"))
    setup = cells.with_extras(cells.setup_for(url), [nbformat.v4.new_code_cell(code)])
    assert ("[notebooks,networks]" in setup, '"optax"' in setup) == (needed, needed)


@pytest.mark.parametrize(
    ("arguments", "variable", "cause"),
    [
        (["--port", "70000"], "", "--port"),
        (["--only", "99"], "", "--only"),
        ([], "/a", "PACNB_REPO"),
    ],
)
def test_book_refuses_bad_input(arguments, variable, cause, monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("PACNB_REPO_URL", variable)
    assert main(["book", "--no-serve", "--out", str(tmp_path), *arguments]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("out", "cause"), [("index.html/site", "must be a folder"), (".", "not from an earlier build")]
)
def test_a_bad_destination_is_found_before_the_work(out, cause, tmp_path, monkeypatch, capsys):
    (tmp_path / "index.html").write_text("mine")
    monkeypatch.setattr(Edition, "staged", lambda *_: pytest.fail("the work began"))
    assert main(["book", "--no-serve", "--out", str(tmp_path / out)]) == 2
    assert cause in capsys.readouterr().err


def test_a_port_in_use_is_not_taken_again(tmp_path):
    with serving(tmp_path) as url, pytest.raises(OSError), serving(tmp_path, urlsplit(url).port):
        pass


@pytest.mark.browser
@pytest.mark.skipif(os.name != "posix", reason="the broken browser is a shell script")
def test_a_broken_chromium_is_passed_over_unless_it_is_named(tmp_path, monkeypatch):
    broken = tmp_path / "broken"
    broken.write_text("#!/bin/sh\nexit 1\n")
    broken.chmod(0o755)
    working = [os.environ.get("PACNB_CHROMIUM", "chromium"), *browser._NAMES]
    monkeypatch.setattr(browser, "_NAMES", [str(broken), *working])
    monkeypatch.delenv("PACNB_CHROMIUM", raising=False)
    with browser.chromium() as launched:
        assert launched.is_connected()
    monkeypatch.setenv("PACNB_CHROMIUM", str(broken))
    with pytest.raises(FileNotFoundError, match="broken did not start"), browser.chromium():
        pass


def test_a_missing_extra_names_the_command(monkeypatch, capsys):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert main(["book"]) == 2
    assert 'pip install "pacnb[book]' in capsys.readouterr().err


def test_a_build_replaces_only_its_own_files(tmp_path):
    first, second, out = (tmp_path / name for name in ("first", "second", "out"))
    for file in (first / "old.html", second / "new.html", out / "mine.txt"):
        file.parent.mkdir()
        file.write_text(file.name)
    build._replace(out, first)
    build._replace(out, second)
    assert {path.name for path in out.iterdir()} == {"new.html", "mine.txt", build.MANIFEST}
    (second / "mine.txt").write_text("theirs")
    with pytest.raises(ValueError, match="not from an earlier build"):
        build._replace(out, second)
    assert (out / "mine.txt").read_text() == "mine.txt"


def chapter(*code):
    title = nbformat.v4.new_markdown_cell("# Small")
    every = [title, *map(nbformat.v4.new_code_cell, code)]
    return nbformat.writes(nbformat.v4.new_notebook(cells=every))


def test_a_warning_in_a_chapter_stops_the_build():
    with pytest.raises(ValueError, match=r"Small.*warned"):
        executed(chapter("import warnings; warnings.warn('look')"))


CHECK = "from pacbook.exercises import *\nwith check(abs): expect(abs(-1), {})"


@pytest.fixture(scope="module")
def without_jax(tmp_path_factory):
    """One run of a chapter: the cells of its page, what the terminal got, and what was kept."""
    noisy = """import logging, sys, warnings
logging.getLogger("matplotlib.font_manager").warning("building the font cache")
print("WARNING:2026:jax._src.xla_bridge:864: An NVIDIA GPU may be present", file=sys.stderr)
warnings.warn_explicit("no physical cores", UserWarning, "/lib/joblib/context.py", 1)
print("result")"""
    code = "x = 2", "import jax\nkey = 1 / 0", "say(key)", "print(x)", noisy, CHECK.format(1)
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch, redirect_stderr(io.StringIO()) as said:
        patch.setenv("PACNB_CACHE", str(folder))
        patch.setattr(execute, "has_jax", lambda: False)
        shown = read(chapter(*code)).cells
    return shown, said.getvalue(), next(folder.glob("outputs/*.json")).read_text()


def test_what_a_library_says_of_the_computer_goes_to_the_terminal(without_jax):
    shown, said, _ = without_jax
    assert [output.text for output in shown[5].outputs] == ["result\n"]
    assert all(words in said for words in ("font cache", "NVIDIA", "physical cores"))


def test_without_jax_the_other_cells_run_and_the_page_says_so(without_jax):
    shown, *_ = without_jax
    assert [cell.get("outputs") for cell in shown[2:5]] == [
        [],
        None,
        [{"output_type": "stream", "name": "stdout", "text": "2\n"}],
    ]
    assert "needs JAX" in shown[3].source


def test_outputs_are_kept_until_something_that_they_depend_on_changes(tmp_path, monkeypatch):
    def is_kept(*code):
        execute.package_digest.cache_clear()
        return execute.kept(nbformat.reads(chapter(*code), 4)) is not None

    (chapters := tmp_path / "pacbook/chapters").mkdir(parents=True)
    (chapters / "mine.py").write_text("from pacbook.chapters import helper")
    (chapters / "helper.py").touch()
    monkeypatch.setenv("PACNB_CACHE", str(tmp_path))
    monkeypatch.setattr(execute, "PACKAGE", chapters.parent)
    monkeypatch.setattr(execute, "package_digest", cache(execute.package_digest.__wrapped__))
    monkeypatch.setattr(execute, "find_spec", bool)
    monkeypatch.setattr(execute, "version", (versions := defaultdict(str)).__getitem__)
    code = "from pacbook.chapters import mine"
    execute.keep(nbformat.reads(chapter(code), 4))
    (chapters / "other.py").write_text("# changed")
    assert is_kept(code) and not is_kept(f"{code}; x = 1")
    versions["jax"] = "0.5"
    assert not is_kept(code)
    del versions["jax"]
    assert is_kept(code)
    (chapters / "helper.py").write_text("# changed")
    assert not is_kept(code)


def test_a_wrong_solution_stops_the_build_and_a_right_one_is_kept(without_jax):
    with pytest.raises(CellExecutionError, match="got 1 but expected 2"):
        executed(chapter(CHECK.format(2)))
    assert "abs: correct" in without_jax[-1]


def test_references_link_in_prose_only():
    text = linked("By Theorem 4.1 and Maurer (2004), not `Lemma 1.1` or Theorem 9.")
    assert text == (
        "By {ref}`Theorem 4.1 <theorem-4-1>` and Maurer ({cite:year}`maurer2004`), "
        "not `Lemma 1.1` or Theorem 9."
    )
    nested = "````{only} pdf\n```sh\n# Lemma 1.1\n```\n````\n"
    assert (
        linked(f"{nested}Question 4.1 `x`") == f"{nested}{{ref}}`Question 4.1 <question-4-1>` `x`"
    )


def test_the_guides_and_the_glossary_link_as_chapters_do(monkeypatch):
    text = "```{glossary}\nnat\n  See the user\n  guide on excess risk.\n```"
    assert "{doc}`user guide on excess risk </book/guide/excess>`" in linked(text)
    assert linked(text, "book/guide/excess") == text
    monkeypatch.setenv(WITHOUT, "book/guide/excess")
    assert linked(text) == text


def test_a_docstring_links_what_the_edition_has_and_leaves_its_code_alone():
    rest = " and Theorem 4.99.\n\n.. math::\n\n   Theorem 4.1\n\n>>> f()  # Chapter 7\nChapter 7"
    assert linked_docstring(f"Theorem 4.1{rest}") == f":ref:`Theorem 4.1 <theorem-4-1>`{rest}"


def test_launch_buttons_lead_to_the_repository(tmp_path, monkeypatch):
    copy = tmp_path / "copy"
    assert main(["book", "--copy", str(copy)]) == 0
    name = f"notebooks/{notebooks()[0].name}"
    toc = f"format: jb-book\nroot: book/welcome\nchapters:\n  - file: {name}\n"
    (copy / "_toc.yml").write_text(f"{toc}  - file: book/bibliography")
    (first := nbformat.read(copy / name, 4)).cells[2:] = []  # its title, and the setup cell
    nbformat.write(first, copy / name)
    monkeypatch.setenv("PACNB_REPO_URL", "https://github.com/owner/name")
    monkeypatch.setenv("PACNB_CACHE", str(tmp_path / "cache"))
    options = ["--source", str(copy), "--only", "01", "--no-serve", "--out", str(tmp_path)]
    assert main(["book", *options]) == 0
    page = (tmp_path / name).with_suffix(".html").read_text("utf-8")
    assert f"mybinder.org/v2/gh/owner/name/main?urlpath=lab/tree/{name}" in page
    assert f"colab.research.google.com/github/owner/name/blob/gh-pages/_sources/{name}" in page
    assert f'href="../_sources/{name}"' in page
    assert "https://github.com/owner/name" in (tmp_path / "_sources" / name).read_text("utf-8")
