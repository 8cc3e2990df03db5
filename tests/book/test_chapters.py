"""The form of the notebooks, and their copies for students."""

import ast
import re
from functools import cache
from itertools import pairwise

import nbformat
import pytest

from pacbook.site import cells
from pacbook.site.dependence import names
from pacbook.site.notebook_copies import readers_copy
from pacbook.site.questions import question
from pacbook.site.sources import notebooks, pages

CHAPTERS = [path for path in notebooks() if path.name[0].isdigit()]


def stem(path):
    return path.stem


@cache
def read(path):
    return nbformat.read(path, as_version=4).cells


def text(path):
    return "\n".join(cell.source for cell in read(path))


def headings(path):
    return re.findall(r"^## .*", text(path), re.M)


def section(path, heading):
    """The cells from the one that holds a heading to the one that holds the next."""
    inside = []
    for cell in read(path):
        found = re.findall(r"^## .*", cell.source, re.M)
        if inside and found:
            break
        if inside or heading in found:
            inside.append(cell)
    return inside


def statements(path):
    return [found for cell in read(path) if (found := cells.STATEMENT.fullmatch(cell.source))]


def test_the_contents_list_every_notebook():
    assert [page for page in pages() if page.suffix == ".ipynb"] == notebooks()


@pytest.mark.parametrize("path", notebooks(), ids=stem)
def test_a_notebook_is_plain_and_has_no_outputs(path):
    assert read(path)[1].source == cells.with_extras(cells.SETUP, read(path)), "run chapter.py"
    for cell in read(path):
        assert not cell.get("outputs")
        assert not re.search(r"```\{|\{(ref|doc|cite\S*)\}`|\\newcommand", cell.source)


@pytest.mark.parametrize("path", CHAPTERS, ids=stem)
def test_statements_are_numbered_in_order(path):
    found = statements(path)
    for kind in {statement["kind"] for statement in found} - {None}:
        numbers = [statement["number"] for statement in found if statement["kind"] == kind]
        assert numbers == [f"{int(path.name[:2])}.{i + 1}" for i in range(len(numbers))], kind


@pytest.mark.parametrize("path", CHAPTERS, ids=stem)
def test_exercises_are_graded_and_solved(path):
    exercises = []
    for cell in read(path):
        if cell.source.startswith("**Exercise"):
            exercises.append([])
        if exercises:
            exercises[-1].append(cell)
    assert exercises
    for task, *answer in exercises:
        grade = re.match(r"\*\*Exercise \S+ \(★{1,3}, (pencil|code)\)", task.source)
        assert any(map(cells.is_solution, answer)), task.source
        assert any(map(cells.is_check, answer)) == (grade[1] == "code"), task.source


@pytest.mark.parametrize("path", CHAPTERS, ids=stem)
def test_harder_exercises_have_a_hint(path):
    for cell, after in pairwise(read(path)):
        if re.match(r"\*\*Exercise \S+ \(★★", cell.source):
            assert cells.is_hint(after), cell.source


@pytest.mark.parametrize("path", CHAPTERS, ids=stem)
def test_questions_and_predictions_respond_to_every_option(path):
    order = ["## Summary", "## Check your understanding", "## Exercises"]
    assert [line for line in headings(path) if line in order] == order
    questions = [found for cell in section(path, order[1]) if (found := question(cell.source))]
    assert questions
    asked = [found for cell in read(path) if (found := question(cell.source))]
    numbers = [f"{int(path.name[:2])}.{i + 1}" for i in range(len(questions))]
    assert [found.number for found in asked if found.number] == numbers
    assert all(found.options for found in asked)  # `question` refuses any that are ill-formed


@pytest.mark.parametrize("path", CHAPTERS, ids=stem)
def test_a_lab_is_written_out_and_ends_in_an_explorer(path):
    order = [line for line in headings(path) if line.startswith(("## Lab: ", "## What breaks"))]
    assert len(order) == 2 and order[1] == "## What breaks"
    lab = [cell for cell in section(path, order[0]) if cell.cell_type == "code"]
    assert not any(map(cells.is_hidden, lab))
    shown = [cell.source for cell in lab if not cells.is_prose(cell)]
    assert any("explore(" in source for source in shown)
    ready_made = {
        alias.asname or alias.name
        for cell in read(path)
        if cell.cell_type == "code" and not cells.is_setup(cell)
        for node in ast.parse(cell.source).body
        if isinstance(node, ast.ImportFrom) and node.module.startswith("pacbook.chapters")
        for alias in node.names
    }
    last = max(index for index, source in enumerate(shown) if "explore(" in source)
    found = [n for n in ast.walk(ast.parse("\n".join(shown[: last + 1]))) if type(n) is ast.Name]
    own = {name.id for name in found if isinstance(name.ctx, ast.Store)}
    assert not ready_made & {name.id for name in found} - own


@pytest.mark.parametrize("path", notebooks(), ids=stem)
def test_a_fold_says_what_it_holds(path):
    for cell in filter(cells.is_hidden, read(path)):
        assert re.match(r"# Hidden: \S", cell.source), cell.source


@pytest.mark.parametrize("path", CHAPTERS, ids=stem)
def test_a_students_copy_has_open_blanks_that_only_their_checks_need(path):
    """What each check says of a blank and of a wrong answer is tested in the chapter's kernel."""
    student = nbformat.v4.reads(readers_copy(path, student=True)).cells  # validated as written
    assert not any(map(cells.is_solution, student))
    code = [cell for cell in student if cell.cell_type == "code" and not cells.is_setup(cell)]
    answers = set()
    for cell in code:
        if cells.is_check(cell):
            assert "expect(" in cell.source and not re.search(r"^\s*assert ", cell.source, re.M)
            answers |= set(re.findall(r"^with check\((\w+)\):", cell.source, re.M))
        elif cells.is_blank(cell):
            assert "jupyter" not in cell.metadata, "an answer cell must be open"
    assert answers
    for cell in (cell for cell in code if not cells.is_check(cell)):
        assert not answers & names(cell.source)[0], cell.source
