"""What the reference pages name must exist. Sphinx checks their links to pages and statements."""

import pkgutil
import re

import pytest

from pacbook.site.links import linked
from pacbook.site.sources import ROOT
from pacnb import votes

INDEX = (ROOT / "book/index-of-results.md").read_text("utf-8")
GLANCE = (ROOT / "book/bounds-at-a-glance.md").read_text("utf-8")


@pytest.mark.parametrize("name", sorted(set(re.findall(r"`~?(pacnb\.[\w.]+)`", INDEX + GLANCE))))
def test_a_named_function_exists(name):
    assert callable(pkgutil.resolve_name(name))


def test_the_table_of_bounds_has_every_vote_bound():
    assert [name for name in votes.BOUNDS if f"| `{name}`" not in GLANCE] == []


def test_every_row_of_the_index_leads_into_the_book():
    for row in re.findall(r"^\| \w+ \w+ \|.*", INDEX, re.M):
        assert re.search(r"\{(ref|doc)\}`", linked(row.split("|")[3])), row
