"""No test, doctest or notebook may depend on the network, or on this computer's data mirror."""

import gc
import os
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

os.environ["PACNB_OFFLINE"] = "1"
os.environ.pop("PACNB_DATA", None)
# Tests run side by side, one a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A worker holds millions of objects, most of them in libraries, and collecting walks through them.
gc.set_threshold(50_000)
# The tests' networks are tiny, so JAX spends its time in compiling. A flag that it does not know is
# fatal, so these are only for the version in uv.lock.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
if find_spec("jaxlib") and version("jaxlib").startswith("0.10."):
    flags = "--xla_cpu_use_fusion_emitters=false --xla_cpu_parallel_codegen_split_count=1"
    os.environ.setdefault("XLA_FLAGS", flags)

sys.path += [str(Path(__file__).parent / "tests" / name) for name in ("kernel", "pyodide")]
pytest_plugins = ["notebook_runs"]

collect_ignore_glob = ["tests/kernel", "tests/pyodide"]
if not all(map(find_spec, ("jax", "optax"))):  # as on Intel Macs, and Windows on ARM
    collect_ignore_glob += ["pacnb/networks"]
if not find_spec("torch"):
    collect_ignore_glob += ["pacnb/pytorch"]


def pytest_collection_finish():
    gc.freeze()  # what has been imported stays, so no collection need look at it again


def pytest_sessionfinish():
    gc.freeze()  # or pytest, and then Python, walk through every object several times
