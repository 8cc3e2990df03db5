"""A student's first hour, in the real JupyterLab that `pacnb lab` opens."""

import json
import os
import random
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
import pytest
from playwright.sync_api import expect

from pacbook.chapters.holdout import kl_inverse
from pacbook.site.edition import copy_sources
from pacbook.site.start_notebooks import KERNEL

pytestmark = pytest.mark.browser

PATIENCE = 120_000
# While a test waits, neither it nor a spinner should have the page drawn sixty times a second.
POLLING, STILL = 100, "*, ::before, ::after { animation: none !important }"
IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
FRONT = "jupyterapp.shell.currentWidget.id"
WIDGETS = [
    "from pacbook.chapters import holdout, rerun, upload\nholdout.kl_inverse()",
    "rerun.votes()",
    "upload.UploadForm()",
    "holdout.kl_inverse().edit()",
]
FILLER = "Words.\n\n" * 50
SOURCE = "@misc{maurer2004, author={Maurer, Andreas}, title={A note}, year={2004}}"
GLOSSARY = f"# Glossary\n\n{FILLER}```{{glossary}}\nunion bound\n  A sum of chances.\n```\n"
CHAPTERS = {
    "30-links": [
        "Theorem 31.1, Maurer (2004), a union bound, [the note](31-targets.ipynb#Is-μ-free?)."
    ],
    "31-targets": [
        "**Question 31.1.** Is it so?\n\n<details><summary>Yes</summary>\n\n**Yes.**\n\n</details>",
        FILLER,
        "**Theorem 31.1.** It is far down. See Question 31.1.",
        FILLER,
        "## Is μ free?\n\nBy Theorem 31.1.",
    ],
}
# The limit on an upload is lowered, so that one server both takes a large file and drops a larger.
LAB = """
from pacnb.cli import lab, main
lab.MESSAGE_BYTES = 14_000_000
main("lab . --student --source course --only 30,31".split())
"""


@contextmanager
def jupyterlab(program, home, browser):
    """Run a program that starts JupyterLab, and give a page at the server's bare address."""
    token, runtime, config = secrets.token_hex(), home / "runtime", home / "config"
    server = {"ip": "127.0.0.1", "port": 0, "open_browser": False, "allow_root": True}
    lab = {"open_browser": False, "expose_app_in_browser": True, "news_url": None}
    lab |= {"extension_manager": "readonly"}
    lab |= {"check_for_updates_class": "jupyterlab.NeverCheckForUpdate"}
    settings = {"ServerApp": server, "LabApp": lab, "IdentityProvider": {"token": token}}
    settings["LanguageServerManager"] = {"autodetect": False}  # it would ask npm
    config.mkdir()
    (config / "jupyter_server_config.json").write_text(json.dumps(settings))
    private = {"JUPYTER_RUNTIME_DIR": str(runtime), "JUPYTER_CONFIG_DIR": str(config)}
    private["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    expect.set_options(timeout=PATIENCE)
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, cwd=home, env=os.environ | private) as process:
        try:
            while not any(runtime.glob("jpserver-*.html")):
                assert process.poll() is None, "JupyterLab stopped"
                time.sleep(0.2)
            port = json.loads(next(runtime.glob("jpserver-*.json")).read_text())["port"]
            page = browser.new_page(viewport={"width": 1280, "height": 1000})
            page.set_default_timeout(PATIENCE)
            page.goto(f"http://127.0.0.1:{port}/?token={token}")
            page.add_style_tag(content=STILL)
            page.wait_for_function("window.jupyterapp", polling=POLLING)
            page.evaluate("jupyterapp.restored.then(() => null)")
            yield page
            page.close()
        finally:
            process.terminate()
            expect.set_options(timeout=5000)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("student")


@pytest.fixture(scope="module")
def page(home, browser):
    copy_sources(home / "course")
    # JupyterLab sets every cell above a link's target, so the long lists are cut short.
    (home / "course/book/references.bib").write_text(SOURCE)
    (home / "course/book/glossary.md").write_text(GLOSSARY)
    for name, texts in CHAPTERS.items():
        chapter = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_markdown_cell, texts)))
        nbformat.write(chapter, home / f"course/notebooks/{name}.ipynb")
    with jupyterlab(LAB, home, browser) as page:
        showing(page, "00-start-here.ipynb")
        yield page


def do(page, command, **arguments):
    script = "([name, given]) => { jupyterapp.commands.execute(name, given) }"
    page.evaluate(script, [command, arguments])


def showing(page, name):
    """The notebook in front, once it is the one of this name and its kernel is ready."""
    ready = f"{IDLE} && jupyterapp.shell.currentWidget.context.path === '{name}'"
    page.wait_for_function(ready, polling=POLLING)
    return page.locator(f"[id='{page.evaluate(FRONT)}']")


def open_notebook(page, name):
    do(page, "docmanager:open", path=name)
    return showing(page, name)


def sources(page):
    script = "[...jupyterapp.shell.currentWidget.model.cells].map(c => c.sharedModel.getSource())"
    return page.evaluate(script)


def run_all(page):
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => null)")


def rewrite(cell, source):
    """Type over a cell, and run it."""
    cell.locator(".cm-content").click()
    cell.page.keyboard.press("ControlOrMeta+a")
    cell.page.keyboard.insert_text(source)
    cell.page.keyboard.press("Shift+Enter")


def upload(panel, path):
    with panel.page.expect_file_chooser() as chooser:
        panel.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(path)


def table(path, remark):
    """300 rows; with a long `remark` in each, a large file that is quick to train on."""
    order = random.Random(0).sample(range(300), 300)
    rows = (f"{i**0.5},{remark},{'low' if i < 150 else 'high'}" for i in order)
    path.write_text("\n".join(["size,remark,kind", *rows]))
    return path


def certify(panel, name):
    expect(panel).to_contain_text(f"{name}: 300 rows")
    panel.get_by_label("target", exact=True).fill("kind")
    panel.get_by_role("button", name="Certify").click()
    expect(panel).to_contain_text(re.compile(rf"File\. {name}.*With confidence", re.DOTALL))


def test_the_start_page_does_as_it_says(page):
    panel = open_notebook(page, "00-start-here.ipynb")
    run_all(page)
    verdict = panel.locator(".jp-OutputArea-output", has_text="error_rate:")
    expect(verdict).to_contain_text("not answered yet")
    expect(panel.locator(".pacnb-readouts b").first).to_be_visible()
    answer = panel.locator(".jp-CodeCell", has_text="def error_rate")
    for body, words in [("n / errors", "got 20 but expected 0.05"), ("errors / n", "correct")]:
        rewrite(answer, f"def error_rate(errors, n):\n    return {body}")
        page.keyboard.press("Shift+Enter")
        expect(verdict).to_contain_text(words)

    before = sources(page)
    panel.get_by_text("YOUR ANSWER HERE", exact=True).last.click()
    page.keyboard.press("Enter")
    expect(panel.locator(".jp-MarkdownCell .cm-focused")).to_be_visible()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("exactly $0.05$")
    page.keyboard.press("Shift+Enter")
    assert sources(page) == [text.replace("YOUR ANSWER HERE", "exactly $0.05$") for text in before]


def test_explorers_and_forms_work_and_a_saved_notebook_shows_their_results(page, home):
    code = map(nbformat.v4.new_code_cell, WIDGETS)
    notebook = nbformat.v4.new_notebook(cells=list(code), metadata={"kernelspec": KERNEL})
    nbformat.write(notebook, home / "widgets.ipynb")
    panel = open_notebook(page, "widgets.ipynb")
    run_all(page)
    cells = (panel.locator(".jp-CodeCell").nth(place) for place in range(len(WIDGETS)))
    steps = move_a_slider, interrupt_and_rerun, upload_files, edit_an_explorer
    shown = [step(cell, home) for step, cell in zip(steps, cells, strict=True)]

    page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    shutil.copy(home / "widgets.ipynb", home / "handed-in.ipynb")
    panel = open_notebook(page, "handed-in.ipynb")
    for place, words in enumerate(shown):
        still = panel.locator(".jp-CodeCell").nth(place).locator(".pacnb-asleep")
        expect(still).to_be_visible()
        expect(still).to_contain_text(words)
    expect(panel.get_by_text("model not found").filter(visible=True)).to_have_count(0)


def move_a_slider(cell, _):
    picture = cell.locator(".pacnb-widget img.pacnb-still")
    before = picture.get_attribute("src")
    cell.locator(".noUi-handle").first.press("ArrowRight")
    explorer = kl_inverse()
    slider = explorer.sliders[0]
    moved = {slider.name: slider.values[slider.values.index(slider.start) + 1]}
    expected = explorer.read(explorer.evaluate(**moved))
    expect(cell.locator(".pacnb-readouts b")).to_have_text(list(expected.values()))
    assert picture.get_attribute("src") != before
    expect(cell.locator(".pacnb-asleep")).to_be_hidden()
    return ": ".join(expected.popitem())


def interrupt_and_rerun(cell, _):
    live = cell.locator(".pacnb-widget")
    live.get_by_label("voters").fill("1000")
    live.get_by_role("button", name="Rerun").click()
    expect(live).to_contain_text("Running: training voter")
    do(cell.page, "notebook:interrupt-kernel")
    expect(live).to_contain_text("The run was interrupted")
    live.get_by_label("voters").fill("3")
    live.get_by_role("button", name="Rerun").click()
    expect(live).to_contain_text("just now")
    return "3 voters"


def upload_files(cell, home):
    live = cell.locator(".pacnb-widget")
    upload(live, table(home / "large.csv", "x" * 42_000))  # above Jupyter's own limit
    certify(live, "large.csv")

    upload(live, table(home / "larger.csv", "x" * 50_000))
    expect(live).to_contain_text("larger.csv (15.0 MB) has not arrived")
    expect(live).not_to_contain_text("With confidence")
    expect(live.get_by_role("button", name="Certify")).to_be_disabled()

    upload(live, table(home / "second.csv", "y"))
    expect(live).to_contain_text("second.csv: 300 rows")
    table(home / "typed.csv", "z")
    live.get_by_placeholder("or type its path").fill("typed.csv")
    cell.page.keyboard.press("Enter")
    certify(live, "typed.csv")
    return "typed.csv"


def edit_an_explorer(cell, _):
    *others, source = sources(cell.page)
    assert others == WIDGETS[:-1] and ".edit()" not in source
    rewrite(cell, source.replace(kl_inverse().title, "My own version"))
    expect(cell.locator(".pacnb-widget")).to_contain_text("My own version")
    return "My own version"


def follow(page, words, text):
    """Click a link of the notebook in front, and see `text`."""
    page.get_by_role("link", name=words, exact=True).filter(visible=True).first.click()
    expect(page.get_by_text(text).filter(visible=True).first).to_be_in_viewport()


def test_links_arrive_and_a_question_responds_to_a_click(page):
    for words, text in [
        ("Maurer (2004)", "Andreas Maurer"),
        ("union bound", "A sum of chances"),
        ("Theorem 31.1", "It is far down"),
        ("the note", "Is μ free?"),
    ]:
        open_notebook(page, "30-links.ipynb")
        follow(page, words, text)
    follow(page, "Theorem 31.1", "It is far down")  # within one notebook

    follow(page, "Question 31.1", "Is it so?")
    option = showing(page, "31-targets.ipynb").locator("details").first
    expect(option.locator("strong")).to_be_hidden()
    option.locator("summary").click()
    expect(option.locator("strong")).to_be_visible()
