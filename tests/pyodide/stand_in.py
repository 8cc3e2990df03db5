"""In the browser, stands in for SciPy and scikit-learn, whose builds for Pyodide no registry has.

But for those of `elementwise.py`, each use is passed to the real library in `pyodide_server.py`.
Arrays and plain data cross by value.
The library's own objects stay there, and functions stay here, to be called back.
"""

import io
import pickle
import sys
from functools import cache, partial
from importlib.machinery import ModuleSpec
from types import FunctionType, MethodType, ModuleType

from elementwise import FUNCTIONS
from js import XMLHttpRequest
from pyodide.ffi import to_js

#: The answers that cannot change, by their requests. A request takes some milliseconds.
KEPT = {}


class Remote:
    __array_ufunc__ = None  # so that `array @ remote` comes here

    def __init__(self, key):
        vars(self)["_key"] = key

    def __getattr__(self, name):
        if name.startswith("__") and name != "__name__":
            raise AttributeError(name)
        return ask("getattr", self, name)

    def __call__(self, *args, **options):
        return ask("call", self, *args, **options)

    def __deepcopy__(self, memo):
        return self

    def __instancecheck__(self, thing):
        return isinstance(thing, Remote) and ask("isinstance", thing, self)

    def __mro_entries__(self, bases):
        """A class can be defined on an estimator, so that its module imports, but not be used."""

        def refuse(*args, **options):
            raise NotImplementedError("the stand-in for scikit-learn cannot be subclassed")

        return (type("Estimator", (), {"__new__": refuse}),)

    def __iter__(self):
        return iter(ask("list", self))

    def __or__(self, other):
        return (self, other)

    __ror__ = __or__

    def __rmatmul__(self, other):
        return ask("matmul", other, self)


def _forwarded(operation):
    return lambda *args: ask(operation, *args)


for _name in ("getitem", "setattr", "len", "repr", "matmul", "mul", "add", "sub", "truediv"):
    setattr(Remote, f"__{_name}__", _forwarded(_name))
Remote.__bool__ = lambda self: True


class Module(ModuleType):
    __path__ = ()

    def __getattr__(self, name):
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        setattr(self, name, found := ask("getattr", ask("import", self.__name__), name))
        return found


class Submodules:
    def __init__(self, top):
        self.top = top

    def find_spec(self, name, *_):
        return ModuleSpec(name, self) if name.startswith(f"{self.top}.") else None

    def create_module(self, spec):
        module = Module(spec.name)
        vars(module).update(FUNCTIONS if spec.name == "scipy.special" else {})
        return module

    def exec_module(self, module):
        pass


def install(top):
    sys.meta_path.insert(0, Submodules(top))
    sys.modules[top] = Module(top)


@cache
def _local(kind, key):
    """A class of errors or warnings has to be a real one."""
    if kind == "error":
        return type(key[0], (key[1],), {})
    return Remote(key)


def ask(operation, /, *args, **options):
    functions = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, thing):
            if type(thing) is Remote:
                return "remote", thing._key
            own = isinstance(thing, FunctionType | MethodType | partial)
            if own and not str(getattr(thing, "__module__", "")).startswith(("numpy", "copyreg")):
                functions.append(thing)
                return "function", len(functions) - 1
            return None

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, name):
            return _local(*name)

    def post(address, message):
        Pickler(body := io.BytesIO(), protocol=4).dump(message)
        if kept := KEPT.get(question := body.getvalue()):
            return Unpickler(io.BytesIO(kept)).load()
        request = XMLHttpRequest.new()
        request.open("POST", f"/stand-in/{address}", False)
        request.responseType = "arraybuffer"
        request.send(to_js(question))
        kind, content = Unpickler(io.BytesIO(answer := request.response.to_bytes())).load()
        if kind == "always" and not functions and len(question) + len(answer) < 100_000:
            KEPT[question] = answer
        return kind, content

    kind, content = post("", (operation, args, options))
    while kind == "call":
        conversation, function, given, keywords = content
        kind, content = post(conversation, functions[function](*given, **keywords))
    if kind == "raise":
        raise content
    return content
