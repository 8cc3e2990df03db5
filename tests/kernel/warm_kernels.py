"""Kernels forked from one process that has imported the large libraries, which takes seconds.

Of ours it imports only `chapter_checks`, which every kernel needs before its first cell.
"""

import atexit
import gc
import json
import os
import signal
import subprocess
import sys
from contextlib import nullcontext
from functools import cache
from importlib import import_module
from unittest.mock import patch

import psutil

LIBRARIES = """ipykernel.kernelapp ipykernel.debugger IPython.core.completerlib
IPython.extensions.storemagic importlib.readers pdb sqlite3 tornado.platform.asyncio pandas
scipy.stats sklearn.datasets sklearn.ensemble sklearn.linear_model sklearn.neighbors tqdm"""


class Forked(psutil.Process):
    """As much of a `Popen` as Jupyter needs. The process stays a zombie until the server ends."""

    stdin = stdout = stderr = None

    def poll(self):
        return 0 if self.status() == psutil.STATUS_ZOMBIE else None

    wait = poll  # Jupyter waits only for what has ended


def forking():
    """A context in which Jupyter's kernels are forked; but only on Linux, where that is safe."""
    launcher = "jupyter_client.provisioning.local_provisioner.launch_kernel"
    return patch(launcher, launch) if sys.platform == "linux" else nullcontext()


def launch(command, cwd, env, **_):
    arguments = command[command.index("ipykernel_launcher") :]
    arguments += ["--HistoryManager.enabled=False"]  # its database; a kernel still knows its cells
    print(json.dumps([arguments, str(cwd), dict(env)]), file=server().stdin, flush=True)
    return Forked(int(server().stdout.readline()))


@cache
def server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen([sys.executable, __file__], start_new_session=True, **pipes)
    atexit.register(process.communicate)
    return process


def serve():
    """Fork a kernel for each line of input. At its end, or the caller's, no kernel is left."""
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"  # as a kernel sets it
    gc.disable()
    for name in LIBRARIES.split():
        import_module(name)
    import_module("chapter_checks").warm_up()
    gc.freeze()
    gc.enable()
    kernels = []
    for line in sys.stdin:
        if not (pid := os.fork()):
            return become_kernel(*json.loads(line))
        kernels.append(pid)
    for pid in kernels:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    os._exit(0)


def become_kernel(arguments, folder, variables):
    os.setsid()  # before Jupyter learns of it, since Jupyter signals its whole group
    print(os.getpid(), flush=True)
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv = arguments
    del sys.path[0]  # this folder
    import_module("ipykernel.kernelapp").launch_new_instance()


if __name__ == "__main__":
    serve()
