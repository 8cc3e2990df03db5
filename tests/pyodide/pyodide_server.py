"""Serve a built site on loopback with the tests' Python, so that its editors work offline.

python tests/pyodide/pyodide_server.py _build/html

It runs what its own pages send it, with this computer's SciPy. It is not for publishing.
"""

import io
import json
import mimetypes
import operator
import pickle
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from types import MethodType, ModuleType
from uuid import uuid4

import numpy as np
import pyodide_copy

OPERATIONS = vars(operator) | {"import": import_module}
OPERATIONS |= {each.__name__: each for each in (getattr, setattr, isinstance, len, list, repr)}
LIBRARIES = tuple(pyodide_copy.STOOD_IN_FOR.values())
PURE = ("scipy.special", "scipy.linalg")


class Conversation:
    """One call of the library, which may call the browser's functions before it ends."""

    def __init__(self, server):
        self.server, self.name = server, uuid4().hex
        self.to_browser, self.from_browser = SimpleQueue(), SimpleQueue()
        self.calls_back = False

    def hear(self, body):
        """The answer to a request, or to the result of a function that was called back."""
        if self.calls_back:
            self.from_browser.put(self._load(body))
        else:
            request = self._load(body)
            if self.calls_back:
                self.server.conversations[self.name] = self
                Thread(target=self._work, args=request, daemon=True).start()
            else:
                self._work(*request)
        return self.to_browser.get()

    def _work(self, operation, args, options):
        try:
            result = OPERATIONS[operation](*args, **options)
            self._say("always" if _lasts(operation, args[0], result) else "return", result)
        except Exception as error:
            self._say("raise", _builtin(type(error))(str(error)))

    def _call_back(self, function, *args, **options):
        self._say("call", (self.name, function, args, options))
        return self.from_browser.get()

    def _load(self, body):
        def thing(name):
            kind, key = name
            self.calls_back |= kind == "function"
            return self.server.kept[key] if kind == "remote" else partial(self._call_back, key)

        unpickler = type("Unpickler", (pickle.Unpickler,), {"persistent_load": staticmethod(thing)})
        return unpickler(io.BytesIO(body)).load()

    def _say(self, *message):
        def name(thing):
            named = isinstance(thing, type) or callable(thing)
            home = str(getattr(thing if named else type(thing), "__module__", ""))
            if not (
                home.startswith(LIBRARIES) or _is_compiled(thing) or isinstance(thing, ModuleType)
            ):
                return None
            if isinstance(thing, type) and issubclass(thing, Exception):
                return "error", (thing.__name__, _builtin(thing))
            self.server.kept[id(thing)] = thing
            return "remote", id(thing)

        pickler = type("Pickler", (pickle.Pickler,), {"persistent_id": staticmethod(name)})
        pickler(body := io.BytesIO(), protocol=4).dump(message)
        self.to_browser.put(body.getvalue())


def _lasts(operation, subject, result):
    """Whether the same request will always get this answer, so that the browser may keep it."""
    if operation == "call":
        return _is_compiled(subject) or str(getattr(subject, "__module__", "")).startswith(PURE)
    return isinstance(subject, ModuleType) or isinstance(result, ModuleType | MethodType)


def _is_compiled(thing):
    return isinstance(thing, np.ufunc) or type(thing).__name__ == "fortran"


def _builtin(error):
    return next(kind for kind in error.__mro__ if kind.__module__ == "builtins")


class Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        name = self.path.removeprefix("/pyodide/")
        if name != self.path:
            self.server.fetched.append(name)
        if name in pyodide_copy.files():
            self._send(pyodide_copy.files()[name], mimetypes.guess_type(name)[0])
        elif name.endswith(".cells.json") and Path(self.translate_path(name)).is_file():
            chapter = json.loads(Path(self.translate_path(name)).read_bytes())
            self._send(json.dumps(chapter | {"pyodide": "pyodide/"}).encode(), "application/json")
        else:
            super().do_GET()

    def do_POST(self):
        # A pickle is a program, so none is read that another site's page has sent.
        if self.headers["Origin"] != f"http://127.0.0.1:{self.server.server_port}":
            return self.send_error(403)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        known = self.server.conversations.get(self.path.removeprefix("/stand-in/"))
        self._send((known or Conversation(self.server)).hear(body))

    def _send(self, body, kind=None):
        self.send_response(200)
        self.send_header("Content-Type", kind or "application/octet-stream")
        self.send_header("Content-Length", str(len(body)))
        if self.path.startswith("/pyodide/"):  # as Pyodide's own server does
            self.send_header("Access-Control-Allow-Origin", "*")
            self.send_header("Cache-Control", "max-age=600")
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        with suppress(ConnectionError):  # Stop ends a worker in the middle of a request
            super().handle()

    def log_message(self, *_):
        pass


@contextmanager
def serving_with_python(site):
    """Gives the server. Its `url` is the site's, and `fetched` lists what was asked of Pyodide."""
    pyodide_copy.files()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(site))) as server:
        server.kept, server.conversations, server.fetched = {}, {}, []
        server.url = f"http://127.0.0.1:{server.server_port}/"
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1], "index.html").is_file():
        sys.exit(f"{__doc__}\nName the folder of a built site.")
    with serving_with_python(sys.argv[1]) as running, suppress(KeyboardInterrupt):
        print(f"Read it at {running.url} (Ctrl+C stops the server)", flush=True)
        while True:
            time.sleep(3600)
