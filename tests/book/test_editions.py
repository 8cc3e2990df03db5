"""A lecturer's own edition: "Make it your own", step by step, and the students' folder."""

import base64
import hashlib
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import cache
from zipfile import ZipFile

import nbformat
import pytest
from editor_driver import Editor
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from pyodide_server import serving_with_python
from pypdf import PdfReader

from pacbook.site import cells
from pacbook.site.browser import SHORT_VISITS, chromium, visit
from pacbook.site.edition import Edition
from pacbook.site.sources import ROOT
from pacnb.cli import main

PAGE = (ROOT / "book/make-it-your-own.md").read_text("utf-8")
GALLERY = (ROOT / "book/gallery.md").read_text("utf-8")
FIRST = "01-test-set-bounds"


def blocks(language):
    return re.findall(rf"(?s)```{language}\n(.*?)\n```", PAGE)


def change(path, old, new):
    text, count = re.subn(old, new, path.read_text("utf-8"), count=1)
    assert count, old
    path.write_text(text, "utf-8")


def contents(name, data):
    """The text of a file, or of all the files in it."""
    if name.endswith((".zip", ".whl")):
        archive = ZipFile(io.BytesIO(data))
        return "".join(contents(inner, archive.read(inner)) for inner in archive.namelist())
    if name.endswith(".pdf"):
        return "".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages)
    return data.decode(errors="replace")


@cache
def texts_in(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path: contents(path.name, path.read_bytes()).lower() for path in files}


def holding(folder, word):
    return [path.name for path, text in texts_in(folder).items() if word in text]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """The folder in which the page's steps were followed, on a copy cut down to be quick."""
    home = tmp_path_factory.mktemp("lecturer")
    copy, build, hand_out = (shlex.split(command)[1:] for command in blocks("sh"))
    (title, part), (opening, task) = blocks("yaml"), blocks("markdown")
    explorer, answer, check, save = blocks("python")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        patch.setenv("PACNB_CACHE", str(home / "cache"))
        patch.setenv("PACNB_REPO_URL", "https://github.com/owner/has-the-answers")
        assert main(copy) == 0
        mine = home / "my-course"
        change(mine / "_config.yml", "title: .*", title)
        change(
            mine / "book/pacbook/chapters/holdout.py",
            r'(?s)(def kl_inverse.*?\n        title=")',
            r"\1Spring: ",
        )
        (mine / "notebooks/marks.csv").write_text("3")
        (mine / "notebooks/exam.txt").write_text("okapi")
        added = [
            new_markdown_cell(opening),
            new_code_cell(explorer),
            new_markdown_cell(task),
            new_code_cell(answer.replace("(1 / n)", "(1 / n)  # okapi")),
            new_code_cell(check.replace("0.3)", "0.3)  # okapi")),
            new_markdown_cell("<details><summary>Solution</summary>\n\nA okapi.\n\n</details>"),
            new_markdown_cell(
                "See Chapter 11, Theorem 12.2, [the ball](12-kl-ball.ipynb#Summary) and Chapter 1."
            ),
            new_code_cell("print('marks:', open('marks.csv').read())"),
        ]
        added[3].outputs = [new_output("stream", name="stdout", text="okapi")]
        nbformat.write(new_notebook(cells=added), mine / "notebooks/30-my-chapter.ipynb")
        # Chapter 1 keeps its title, one theorem and the changed explorer.
        first = nbformat.read(mine / f"notebooks/{FIRST}.ipynb", 4)
        first.cells = [
            new_markdown_cell("# 1. Tests\n\nA start."),
            first.cells[1],
            new_markdown_cell("**Theorem 1.3.** It holds."),
            new_code_cell(
                "from pacbook.chapters import holdout\n\n"
                "print('changed:', holdout.kl_inverse().title.count('Spring'))"
            ),
        ]
        nbformat.write(first, mine / f"notebooks/{FIRST}.ipynb")
        (mine / "book/welcome.md").write_text(
            '# Welcome\n\n{doc}`Part III </notebooks/11-errors-that-cancel>` has <a href="../'
            'slides/part-3.html">slides</a>, as has <a href="../slides/part-1.html">Part I</a>.\n'
        )
        (mine / "_toc.yml").write_text(
            "format: jb-book\nroot: book/welcome\nparts:\n"
            f"  - caption: I. Foundations\n    chapters:\n      - file: notebooks/{FIRST}\n"
            "  - caption: III. Example difficulty\n    chapters:\n"
            "      - file: notebooks/11-errors-that-cancel\n      - file: notebooks/12-kl-ball\n"
            f"{part}\n  - caption: Reference\n    chapters:\n      - file: book/get-the-code\n"
            "      - file: book/bibliography\n"
        )
        assert main([*build, "--pyodide", "https://python.example/full"]) == 0
        assert main(hand_out) == 0
        exec(save, {})
    return home


@pytest.mark.browser
class TestMakeItYourOwn:
    def test_the_site_is_the_copy(self, course):
        page = (course / "my-site/notebooks/30-my-chapter.html").read_text("utf-8")
        assert "Learning Theory, Spring Term" in page and "marks: 3" in page
        assert 'id="no_errors"' in page and "your code here" in page
        assert "changed: 1" in (course / f"my-site/notebooks/{FIRST}.html").read_text("utf-8")
        assert "The rule of three" in (course / "my-site/slides/part-7.html").read_text("utf-8")
        assert "pacnb-explorer" in (course / "kl-inverse.html").read_text("utf-8")

    def test_references_to_what_is_gone_are_plain_text(self, course):
        site = course / "my-site"
        page = (site / "notebooks/30-my-chapter.html").read_text("utf-8")
        assert 'See Chapter 11, Theorem 12.2, the ball and <a class="reference' in page
        welcome = (site / "book/welcome.html").read_text("utf-8")
        assert 'Part III has slides, as has <a href="../slides/part-1.html">' in welcome
        assert not [*site.rglob("1[12]-*"), *site.rglob("part-3.html")]

    def test_no_file_holds_a_solution_or_leads_to_one(self, course):
        assert holding(course / "my-course", "okapi")
        for folder in (course / "my-site", course / "week-1"):
            assert holding(folder, "okapi") == []
        assert holding(course / "my-site", "has-the-answers") == []
        found = holding(course / "my-site", "exactly")  # the search does look inside them all
        assert {"pacnb.pdf", "slides.zip", "searchindex.js", cells.WHEEL} <= set(found)

    def test_the_new_chapter_runs_on_the_page(self, course):
        name = "notebooks/30-my-chapter"
        chapter = json.loads((course / f"my-site/{name}.cells.json").read_bytes())
        assert chapter["pyodide"] == "https://python.example/full/"
        with serving_with_python(course / "my-site") as server, chromium(SHORT_VISITS) as browser:
            visit(page := browser.new_page(), f"{server.url}{name}.html")
            lab, answer = Editor(page, 0), Editor(page, 1)
            lab.run(lab.text.input_value().replace("3 / n", "4 / n"))
            assert [readouts[1] for readouts in lab.slide([0])] == ["0.4000", "0.3000"]
            mine = answer.text.input_value().replace(cells.BLANK, "return 0.0295")
            said = answer.run(f"print(open('marks.csv').read())\n{mine}")
            assert said == "3\nexact_bound: correct.\n"  # the hidden test would fail it
            with page.expect_download() as download:
                answer.button("download").click()
            notebook = download.value.path().read_text("utf-8")
        assert notebook.count("def exact_bound") == 1 and "return 0.0295" in notebook

    def test_the_site_offers_a_sound_wheel_of_this_edition(self, course, tmp_path):
        page = (course / "my-site/book/get-the-code.html").read_text("utf-8")
        assert f'href="../{cells.WHEEL}"' in page and "git+" not in page
        assert cells.WHEEL in (course / f"my-site/_sources/notebooks/{FIRST}.ipynb").read_text()
        wheel = ZipFile(course / "my-site" / cells.WHEEL)
        *rows, _ = wheel.read(wheel.namelist()[-1]).decode().splitlines()
        for name, digest, _ in (row.split(",") for row in rows):
            actual = hashlib.sha256(wheel.read(name.strip('"'))).digest()
            assert base64.urlsafe_b64decode(digest.removeprefix("sha256=") + "=") == actual
        wheel.extractall(tmp_path / "installed")
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
        command = [sys.executable, "-m", "pacnb", "lab", "out", "--no-open"]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)
        assert [path.name[:2] for path in sorted(tmp_path.glob("out/*-*"))] == ["00", "01", "30"]

    def test_the_handout_runs_to_its_end_with_the_changed_explorer(self, course):
        week = course / "week-1"
        assert {path.name for path in week.iterdir()} == {
            *(f"{name}.ipynb" for name in ("00-start-here", FIRST, "30-my-chapter")),
            *("bibliography.ipynb", "marks.csv", "pacbook"),
        }
        every = [
            cell.source
            for name in ("30-my-chapter", FIRST)
            for cell in nbformat.read(week / f"{name}.ipynb", 4).cells
            if cell.cell_type == "code" and not cells.is_setup(cell)
        ]
        command = [sys.executable, "-c", "\n".join(every)]
        out = subprocess.check_output(command, cwd=week, text=True)
        assert "exact_bound: not answered yet" in out and "changed: 1" in out


def lab(folder, *arguments):
    return main(["lab", str(folder), "--no-open", *map(str, arguments)])


def test_the_installed_command_says_that_it_passes_over_a_copy(tmp_path, monkeypatch, capsys):
    assert main(["book", "--copy", str(tmp_path)]) == 0
    assert main(["book", "--copy", str(tmp_path)]) == 2
    monkeypatch.chdir(tmp_path / "notebooks")
    shutil.copy(f"{FIRST}.ipynb", "30-new.ipynb")
    assert lab("../a", "--only", "1") == 0
    assert "add: --source .." in capsys.readouterr().err
    assert lab("../b", "--only", "1", "--source", "..") == 0
    assert capsys.readouterr().err.count("pacnb: note: notebooks/30-new is not in _toc.yml") == 1
    assert not (tmp_path / "b/pacbook").exists(), "no explorer was changed"


@pytest.fixture(scope="module")
def stage():
    with Edition(without=["III", "guide/votes"], solutions=False).staged() as stage:
        yield stage


def test_the_whole_book_is_staged_without_a_part_and_without_solutions(stage):
    texts = [*stage.glob("notebooks/*.ipynb"), *stage.glob("book/*.md"), stage / "_toc.yml"]
    left = r"BEGIN SOLUTION|<summary>Solution|\b1[1-4]-[a-z]+-[a-z]+"
    assert [path.name for path in texts if re.search(left, path.read_text("utf-8"))] == []
    gallery = (stage / "book/gallery.md").read_text("utf-8")
    assert "Foundations" in gallery and "Example difficulty" not in gallery


def test_the_last_part_can_be_left_out_with_its_section_of_the_gallery():
    caption = [caption for caption in Edition().parts if ". " in caption][-1]
    numeral, heading = caption.split(". ")
    edition = Edition(without=[numeral])
    assert edition.dropped == set(edition.parts[caption])
    with edition.staged() as stage:
        gallery = (stage / "book/gallery.md").read_text("utf-8")
    assert f"## {heading}\n" in GALLERY and f"## {heading}\n" not in gallery


def test_a_guide_is_left_out_alone_and_a_page_with_its_sections(stage):
    assert Edition(without=["api"]).dropped > Edition(without=["reference"]).dropped
    assert not (stage / "book/guide/votes.md").exists()
    index = (stage / "book/guide/index.md").read_text("utf-8")
    assert "{doc}`votes`" not in index and "</book/reference/votes>`" in index


def test_a_number_selects_one_chapter():
    for word in ("1", "01", "Chapter 1", FIRST, f"{FIRST}.ipynb"):
        assert Edition().select([word], "") == {f"notebooks/{FIRST}"}


def test_without_a_repository_a_download_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(ModuleNotFoundError, match=f"Download {cells.WHEEL} from the page"):
        exec(cells.setup_for(None).rpartition("\n")[0], {})
