"""The Sphinx extension: explorers on the page, launch buttons, and no request to another host."""

import json
import os
import re
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from docutils import nodes
from pybtex.backends import plaintext
from pybtex.plugin import register_plugin
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.docutils import SphinxDirective
from sphinx.util.fileutil import copy_asset_file

from pacbook.explorers.web import bokeh_js
from pacbook.site import editors, launch
from pacbook.site.articles import articles, edited
from pacbook.site.embeds import write_embeds
from pacbook.site.gallery import gallery
from pacbook.site.glossary import GLOSSARY, FirstUses, entries, link_terms
from pacbook.site.links import CALCULATOR, linked, linked_docstring
from pacbook.site.notebook_copies import write_downloads
from pacbook.site.previews import write_previews
from pacbook.site.questions import add_answer_key
from pacbook.site.search import write_index
from pacbook.site.slide_marks import marked
from pacbook.site.sources import STATIC, WITH_PDF, notebooks, page_file, with_solutions
from pacbook.site.teaching_plans import SlidesRole

_SEARCH = re.compile(r'<script src="[^"]*/(searchtools|language_data|searchindex)\.js"></script>')


class ExplorerDirective(SphinxDirective):
    """``{explorer} name`` puts an explorer on a page that is not a notebook."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        from pacbook.catalogue import catalogue

        return [nodes.raw("", catalogue()[self.arguments[0]]().to_html(), format="html")]


class GalleryDirective(SphinxDirective):
    """``{gallery} 01 06`` shows the explorers of the notebooks from 01 to 06."""

    required_arguments = 2

    def run(self) -> list[nodes.Node]:
        first, last = self.arguments
        chosen = [path for path in notebooks() if first <= path.name.partition("-")[0] <= last]
        return [nodes.raw("", gallery(chosen), format="html")]


def _link_prose(app: Sphinx, name: str, source: list[str]) -> None:
    if name.startswith("book/"):
        source[0] = linked(marked(source[0]), name)


def notebook_anchor(heading: str) -> str:
    """A heading's anchor as JupyterLab spells it, so that one link serves there and here."""
    return heading.translate(str.maketrans(" ‘’“”", "-''\"\""))


def _link_docstring(
    app: Sphinx, kind: str, name: str, obj: Any, options: Any, lines: list[str]
) -> None:
    lines[:] = linked_docstring("\n".join(lines)).split("\n")


def _configure(app: Sphinx, config: Config) -> None:
    """Settings that the book's features need, whatever a lecturer's `_config.yml` says."""
    config.html_static_path.append(str(STATIC))
    config.html_favicon = str(STATIC / "favicon.svg")
    config.html_theme_options.update(launch.theme_options())
    config.myst_heading_anchors = 4
    config.myst_heading_slug_func = f"{__name__}.notebook_anchor"
    config.copybutton_exclude = ".linenos, .gp, .go"  # prompts and output
    config.mathjax3_config = {"options": {"menuOptions": {"settings": {"inTabOrder": False}}}}
    if os.environ.get(WITH_PDF):
        app.tags.add("pdf")
    if with_solutions():
        app.tags.add("solutions")


def _no_index(app: Sphinx) -> None:
    """search.py writes the index, so Sphinx need not read every word for one of its own."""
    builder: Any = app.builder
    builder.index_page = builder.dump_search_index = lambda *page: None


def _only_own_headings(app: Sphinx, doctree: Any, name: str) -> None:
    """Each page's sidebar would copy the headings of every other page, only to drop them."""
    for other in app.env.found_docs - app.env.toctree_includes.keys():
        page = app.env.metadata[other]
        own = page.setdefault("own_tocdepth", page.get("tocdepth", 0))
        page["tocdepth"] = own if other == name else 1


def _finish_article(app: Sphinx, name: str, page: Any) -> None:
    """Add the answer key for print, and link the terms."""
    add_answer_key(page)
    if GLOSSARY not in app.env.found_docs:
        return
    glossary = app.builder.get_relative_uri(name, GLOSSARY)
    known = app.env.domaindata["std"]["terms"]  # in lower case, and with curly apostrophes
    anchors = {term.replace("’", "'"): anchor for term, (_, anchor) in known.items()}
    every = [e for e in entries(page_file(GLOSSARY).read_text("utf-8")) if e[0].lower() in anchors]
    addresses = {first: f"{glossary}#{anchors[first.lower()]}" for first, *_ in every}
    for text in page.select("dl.glossary > dd") if name == GLOSSARY else [page]:
        uses = FirstUses(every)
        if name == GLOSSARY:
            list(uses.find(text.find_previous_sibling("dt").text))  # no entry links to itself
        link_terms(text, uses, addresses)


def _page(app: Sphinx, name: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    # Punctuation moves inside the formula before it, so that no line starts with a comma.
    context["body"] = re.sub(r"\\\)</span>([,.;:?)]+)", r"\\)\1</span>", context.get("body", ""))
    # Screen readers expect list items in a list, and this role is deprecated.
    context["body"] = context["body"].replace('role="doc-biblioentry"', 'role="listitem"')
    if doctree:
        context["body"] = edited(context["body"], partial(_finish_article, app, name))
    editable = editors.add_to_page(app, name, context["body"])  # any code may make an explorer
    if editable or 'class="pacnb-explorer' in context["body"]:
        calculator = f'href="{context["pathto"](CALCULATOR)}?'  # the page may lie deeper
        context["body"] = context["body"].replace(f'href="../{CALCULATOR}.html?', calculator)
        app.add_js_file(bokeh_js().name, loading_method="defer")
        app.add_js_file("explorer.js", loading_method="defer")
    if name == "search":
        app.add_js_file(None, body=f"window.MathJax = {json.dumps(app.config.mathjax3_config)}")
        app.add_js_file(app.config.mathjax_path, loading_method="defer")
    # Thebe is not used, and the theme would declare its constants twice. Sphinx's highlighter
    # would mark words inside TeX; highlight.js takes its place.
    for files in (context["script_files"], context["css_files"]):
        files[:] = [f for f in files if not re.search("(?i)thebe|sphinx_highlight", repr(vars(f)))]
    launch.mend_buttons(context.get("header_buttons", []), name, app.config.html_theme_options)


def _finish(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.format == "html":
        out = Path(app.outdir)
        copy_asset_file(str(bokeh_js()), out / "_static")
        write_embeds(out)
        pages = {name: page for part in articles(out).values() for name, page in part.items()}
        write_previews(out, pages)
        write_index(out, pages)
        for page in out.glob("[!_]*/**/*.html"):  # only search.html needs the index
            page.write_text(_SEARCH.sub("", page.read_text("utf-8")), "utf-8")
        write_downloads(out)
        editors.write_scripts(out, pages)
        # The theme's icons also come as a font, so every page is spared this half a megabyte.
        (out / "_static/scripts/fontawesome.js").write_text("")
        (out / ".nojekyll").touch()  # or GitHub Pages drops the folders that start with "_"


def setup(app: Sphinx) -> dict[str, Any]:
    # Or each citation looks for it among the entry points of all that is installed.
    register_plugin("pybtex.backends", "plaintext", plaintext.Backend, force=True)
    app.setup_extension("pacbook.site.installing")
    app.setup_extension("pacbook.site.reference")
    app.add_directive("explorer", ExplorerDirective)
    app.add_directive("gallery", GalleryDirective)
    for role in ("slides", "lecture", "decks"):
        app.add_role(role, SlidesRole())
    app.connect("source-read", _link_prose)
    app.connect("autodoc-process-docstring", _link_docstring, priority=900)  # after Napoleon
    app.connect("config-inited", _configure, priority=100)
    app.connect("builder-inited", _no_index)
    app.connect("doctree-resolved", _only_own_headings)
    app.connect("html-page-context", _page, priority=900)
    app.connect("build-finished", _finish)
    app.add_css_file("explorer.css")
    app.add_css_file("book.css")
    app.add_css_file("questions.css")
    for script in ("place.js", "questions.js", "highlight.js", "previews.js", "book.js"):
        app.add_js_file(script, loading_method="defer")
    return {"version": version("pacnb"), "parallel_read_safe": True}
