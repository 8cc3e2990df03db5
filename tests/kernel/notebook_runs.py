"""A pytest plugin by which each chapter runs once, under nbval, for all that needs it to run.

After the last cell come further tests in the same kernel, from `chapter_checks`. With
`--keep-outputs`, a chapter whose outputs the site's build lacks runs as it would for the site,
and its outputs are stored where the build looks for them.
"""

import gc
import os
import tempfile
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
import warm_kernels
from nbformat.v4 import new_code_cell
from nbval import plugin
from nbval.kernel import CURRENT_ENV_KERNEL_NAME, RunningKernel

HERE = Path(__file__).parent
CHECKS = "__import__('chapter_checks')"  # leaves no name in the notebook


def pytest_addoption(parser):
    parser.addoption("--keep-outputs", action="store_true", help="for the site's next build")


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path, parent):
    found = yield
    if file_path.parent != HERE.parents[1] / "notebooks":
        return found
    return [
        Chapter.from_parent(parent, path=file_path) if isinstance(one, plugin.IPyNbFile) else one
        for one in found
    ]


@cache
def shared_folder():
    return tempfile.TemporaryDirectory()  # removed when this process ends


class Kernel(RunningKernel):
    def execute_cell_input(self, cell_input, allow_stdin=None):
        """As Jupyter does, and nbval does not: keep the cell, for an explorer's source."""
        return self.kc.execute(cell_input, allow_stdin=False, stop_on_error=False)

    def get_message(self, stream, timeout=None):
        """nbval would format every message, pictures and all, for a log that is turned off."""
        return getattr(self.kc, f"get_{stream}_msg")(timeout=timeout)


class Chapter(plugin.IPyNbFile):
    def collect(self):
        # Only here, so that the library's tests run without the book's dependencies.
        from pacbook.site import cells, dependence

        self.cells = list(super().collect())
        skipped = [] if dependence.has_jax() else dependence.needing_jax(self.nb.cells)
        for item in self.cells:
            if any(item.cell is cell for cell in skipped):
                item.add_marker(pytest.mark.skip(reason="needs JAX"))
                item.test_outputs = []
        yield from self.cells
        yield Outputs.from_parent(self, name="outputs")

        calls = {name: f"{name}()" for name in ("ticks", "explorers", "lattices")}
        if self.path.name.startswith("07-"):
            calls["scatter"] = "scatter()"
        for item in (item for item in self.cells if item.test_outputs is None):
            if cells.is_solution(item.cell):
                answer = item.cell.source
            elif cells.is_check(item.cell):
                check = cells.without_hidden_tests(item.cell.source)
                calls[f"check in {item.name}"] = f"exercise{cells.blank(answer), answer, check!r}"
        options = {"skip": False, "check": False, "check_exception": False}
        for number, (name, call) in enumerate(calls.items(), len(self.cells)):
            cell = new_code_cell(f"{CHECKS}.{call}")
            yield InKernel.from_parent(self, name=name, cell_num=number, cell=cell, options=options)

    def setup(self):
        from pacbook.site import execute

        self.for_site = self.config.option.keep_outputs and execute.kept(self.nb) is None
        variables = execute.environment(self.nb) | {"PACNB_STATIC": str(int(self.for_site))}
        self.folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        variables["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "0"  # a chapter's network is not tiny
        variables["IPYTHONDIR"] = f"{self.folder.name}/.ipython"
        with patch.dict(os.environ, variables), warm_kernels.forking():
            self.kernel = Kernel(CURRENT_ENV_KERNEL_NAME, self.folder.name, 300)
        start = f"__import__('gc').set_threshold(*{gc.get_threshold()})"  # as conftest.py set it
        start += f"; __import__('sys').path.append({str(HERE)!r}); {CHECKS}.watch()"
        start += f"; {CHECKS}.share({shared_folder().name!r})"
        self.kernel.await_reply(self.kernel.kc.execute(start, silent=True), timeout=300)
        # nbval would move a cell's printed lines together, away from what it shows between them.
        self.in_order = patch.object(plugin, "coalesce_streams", list)
        self.in_order.start()

    def teardown(self):
        super().teardown()
        self.in_order.stop()
        self.folder.cleanup()

    def skip_unless_it_ran(self):
        outputs = [item.test_outputs for item in self.cells]
        if None in outputs or any("ename" in output for own in outputs for output in own):
            pytest.skip("a cell of the chapter failed, or was not selected")


class Outputs(pytest.Item):
    """No cell has warned, in any library; and the outputs are kept, if they are the site's."""

    def runtest(self):
        from pacbook.site import execute

        self.parent.skip_unless_it_ran()
        for item in self.parent.cells:
            item.cell.outputs = item.test_outputs
            said = "".join(out.text for out in item.test_outputs if out.get("name") == "stderr")
            assert not execute.WARNING.search(said), f"{item.name} warned: {said}"
        if self.parent.for_site:
            execute.keep(self.parent.nb)


class InKernel(plugin.IPyNbCell):
    def runtest(self):
        self.parent.skip_unless_it_ran()
        if self.name == "lattices" and not self.parent.for_site:
            pytest.skip("lattices are computed for the site alone")
        super().runtest()
