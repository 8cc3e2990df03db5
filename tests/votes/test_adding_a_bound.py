"""Follow docs/adding-a-bound.md in a copy of the project."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

from pacnb import vote_bound
from pacnb.votes import BOUNDS

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/adding-a-bound.md").read_text("utf-8")
# The audit's own tests take the other bounds through the same worlds.
ONLY_THE_NEW_BOUND = """
from pacnb.audit import voting
voting.PROVEN = [name for name in voting.PROVEN if name == "either"]
"""


def blocks(language):
    return [textwrap.dedent(code) for code in re.findall(rf"```{language}\n(.*?) *```", PAGE, re.S)]


def apply(diff, root):
    """The first line names the file, and the one line without a plus says where."""
    name, *lines = diff.splitlines()
    path = root / name.removeprefix("--- ")
    if not path.exists():
        path.write_text("".join(f"{line[1:]}\n" for line in lines), "utf-8")
        return
    (anchor,) = (line[1:] for line in lines if line.startswith(" "))
    text = path.read_text("utf-8")
    (whole,) = re.findall(rf"(?m)^{re.escape(anchor)}.*", text)
    added = "\n".join(line[1:] if line.startswith("+") else whole for line in lines)
    path.write_text(text.replace(whole, added), "utf-8")


def test_the_changes_add_a_vote_bound(tmp_path):
    for part in ("pacnb", "book", "tests/votes"):  # with their bytecode, which stays valid
        unneeded = shutil.ignore_patterns("stored", "*.xz", "_build", "static")
        shutil.copytree(ROOT / part, tmp_path / part, ignore=unneeded)
    for diff in blocks("diff"):
        apply(diff, tmp_path)
    (command,), (script,) = blocks("sh"), blocks("python")
    script = f"import gc\ngc.disable()\n{ONLY_THE_NEW_BOUND}\n{script}"
    script += f"import pytest\ngc.freeze()\nraise SystemExit(pytest.main({command.split()[1:]}))"
    paths = os.pathsep.join([str(tmp_path), str(tmp_path / "book")])
    ran = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": paths, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert int(re.search(r"(\d+) passed", ran.stdout)[1]) >= 10


def test_the_docstring_lists_every_vote_bound():
    assert sorted(re.findall(r"(?m)^ *``(\w+)``  ", vote_bound.__doc__)) == sorted(BOUNDS)
