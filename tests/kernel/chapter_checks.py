"""What is checked in a chapter's own kernel, after its last cell. See `notebook_runs`."""

import dataclasses
import functools
import inspect
import io
import os
import pickle
import re
import sys
import warnings
import zlib
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import explorer_checks
import joblib
import numpy as np
from comm import DummyComm
from IPython import get_ipython
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from PIL.Image import Image
from pygments.lexers.python import PythonLexer

import pacnb
from pacbook.chapters import ensembles
from pacbook.exercises import STRICT
from pacbook.explorers import Axis, Curve, Explorer, Panel
from pacbook.explorers.drawing import still
from pacnb import datasets, features, gibbs

SHOWN = []  # each explorer that the chapter has shown, with the HTML that showed it
COLLISIONS = []


def warm_up():
    """Before kernels are forked: find the fonts, measure the powers of ten, compile a lexer."""
    axes = [Axis("x", 10.0**-k, 10.0**k, log=True) for k in (0.5, 2, 4, 6)]
    line = Curve([1, 2], [1, 2], label="y")
    still([Panel(axis, axis, [line], title="z") for axis in axes], {}, dpi=120)
    PythonLexer()


def watch():
    """Before the first cell: note what the chapter shows, and look at each of its pictures."""
    show, print_png = Explorer._repr_mimebundle_, FigureCanvasAgg.print_png

    def showing(explorer, **options):
        bundle = show(explorer, **options)
        SHOWN.append((explorer, bundle["text/html"]))
        return bundle

    def printing(canvas, *arguments, **options):
        print_png(canvas, *arguments, metadata=options.get("metadata"))
        try:
            explorer_checks.no_ticks_collide(canvas.figure)
        except AssertionError as error:
            COLLISIONS.append(f"{error}, in picture {len(SHOWN) + 1}")

    Explorer._repr_mimebundle_, FigureCanvasAgg.print_png = showing, printing


def share(folder):
    """Chapters have data and forests in common, and an explorer's source repeats earlier cells.

    Within one run of the tests, each of these calls is made once, and its result is then copied.
    """

    def once(function):
        @functools.wraps(function)
        def shared(*arguments, **options):
            file = Path(folder, joblib.hash((function.__name__, arguments, options), "sha1"))
            if file.exists():
                return pickle.loads(file.read_bytes())
            file.write_bytes(pickle.dumps(result := function(*arguments, **options), protocol=5))
            return result

        return shared

    datasets.load, datasets.load_digits = once(datasets.load), once(datasets.load_digits)
    features.edge_histograms = once(features.edge_histograms)
    gibbs.learn_chain = once(gibbs.learn_chain)
    ensembles.fitted = functools.cache(once(ensembles.fitted.__wrapped__))


def ticks():
    assert not COLLISIONS, COLLISIONS


@contextmanager
def checking(explorer):
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        warnings.simplefilter("error", UserWarning)
        try:
            yield
        except Exception as error:
            error.add_note(f"in the explorer {explorer.name}")
            raise


def is_ready_made(explorer):
    modules = [module for name, module in sys.modules.items() if "pacbook.chapters." in name]
    return any(inspect.isfunction(getattr(module, explorer.name, None)) for module in modules)


@contextmanager
def marks_only():
    """The cell that showed an explorer has laid it out, lettered it and sent it as a PNG file.

    Here its ticks are chosen and its marks are drawn, and a picture is a checksum of its pixels.
    """

    def checksum(image, file, *_, **__):
        file.write(zlib.crc32(image.tobytes()).to_bytes(4))

    with (
        patch.object(ConstrainedLayoutEngine, "execute", lambda *_: None),
        patch("matplotlib.axis.Axis.draw", lambda axis, _: axis._update_ticks()),
        patch.object(Legend, "draw", lambda *_: None),
        patch.object(Image, "save", checksum),
        patch("comm.create_comm", DummyComm),
    ):
        yield


@contextmanager
def each_position_once(explorer):
    """Several checks look at the same positions of the sliders, and at the source."""
    compute, known = explorer.compute, {}

    @functools.wraps(compute)
    def remembering(**state):
        if (key := pickle.dumps(state)) not in known:
            known[key] = compute(**state)
        return known[key]

    with patch.dict(vars(explorer), compute=remembering, source=functools.cache(explorer.source)):
        yield


@marks_only()
def explorers():
    for explorer, _ in SHOWN:
        drawn = ", at " in explorer.title  # a still, by `.draw`
        whole = is_ready_made(explorer) and not drawn
        with checking(explorer), each_position_once(explorer):
            for check in explorer_checks.READY_MADE if whole else explorer_checks.LABS:
                check(explorer)


def lattices():
    for explorer, figure in SHOWN:
        with checking(explorer):
            explorer_checks.the_page_has_pythons_numbers(explorer, figure)


def scatter():
    """Chapter 7's claim, here because its forests are slow to fit: scattering the wrong votes moves
    the vote and the plurality bound, but not the tandem bound."""
    from pacbook.chapters import curves

    explorer = curves.scattered_votes()
    for ensemble in curves.FORESTS:
        shown = [explorer.evaluate(scatter=s, ensemble=ensemble) for s in (0, 0.5, 1)]
        for each in shown:
            assert np.nanmin(each["mass"] + each["lost"]) >= 1 - 1e-9, "a lost row under the line"
            assert each["error"] <= each["plurality"] and each["tnd"] == shown[0]["tnd"], ensemble
        first, _, last = shown
        np.testing.assert_allclose(first["plurality"], first["tnd"], rtol=1e-6)
        assert (last["plurality"] < 0.99 * last["tnd"]) == ("Spambase" not in ensemble), ensemble
        if "Letter" in ensemble:
            assert round(1 / first["error"].item()) == 7
            assert round((first["error"] / last["error"]).item()) == 4


def spoiled(value):
    """A wrong answer of the right kind."""
    if isinstance(value, dict):
        return {key: spoiled(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return tuple(map(spoiled, value))
    if isinstance(value, pacnb.Certificate):
        return dataclasses.replace(value, value=value.value / 2, delta=0.5)
    if np.asarray(value).dtype == bool:
        return np.logical_not(value)
    return value * 2 + 1


def exercise(blank, answer, check):
    """The check has passed the right answer as a cell. It must tell a blank from a wrong one."""

    def verdict():
        with patch.dict(os.environ, {STRICT: "0"}), redirect_stdout(io.StringIO()) as said:
            exec(check, names)
        return said.getvalue()

    names = dict(get_ipython().user_ns)
    name = re.search(r"^with check\((\w+)\):", check, re.M)[1]
    exec(blank, names)
    assert f"{name}: not answered yet" in (said := verdict()), said
    exec(answer, names)
    right = names[name]
    names[name] = lambda *arguments, **options: spoiled(right(*arguments, **options))
    assert re.search(r"not right yet.* got .* but expected ", said := verdict()), said
