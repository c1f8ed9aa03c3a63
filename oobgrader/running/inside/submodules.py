"""Notice a notebook using a submodule that it never imported. The server and Jupyter don't load the same ones."""

import ast
import inspect
import sys
from contextlib import suppress
from functools import cached_property
from importlib.machinery import PathFinder
from itertools import accumulate, islice
from pathlib import Path
from types import ModuleType


class Imports:
    """What the notebook has imported so far."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder  # of the modules beside the notebook, which are read too
        self.n_preloaded = len(sys.modules)
        self.loaded: set[str] = set()
        self.modules: set[str] = set()
        self.meanings: dict[str, str] = {}  # the dotted name that each variable stands for

    def are_short_of(self, statement: ast.stmt | ast.Module) -> bool:
        """Take in the statement's own imports, and say whether it uses more."""
        used = set[str]()
        for node in ast.walk(statement):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._take_in(node)
            elif isinstance(node, ast.Attribute):
                used.add(self._dotted(node))
        files = self._newly_loaded()
        for file in files:
            imports = [node for node in file.body if isinstance(node, ast.Import | ast.ImportFrom)]
            self.modules |= self._after(imports).modules  # those in its functions may never run
        in_files = any(self._after([]).are_short_of(file) for file in files)
        return in_files or any(map(self._is_borrowed, used & sys.modules.keys()))

    def _newly_loaded(self) -> list[ast.Module]:
        if self.folder is None:
            return []
        names = set(list(sys.modules)[self.n_preloaded :]) - self.loaded
        self.loaded |= names
        files = []
        for name in names:
            with suppress(AttributeError, TypeError, OSError, SyntaxError, ValueError):
                path = Path(inspect.getattr_static(sys.modules.get(name), "__file__"))  # a lazy module stays unloaded
                if not path.is_absolute() or path.is_relative_to(self.folder):
                    files.append(ast.parse(path.read_bytes()))
        return files

    def _after(self, imports: list[ast.Import | ast.ImportFrom]) -> "Imports":
        """As a module sees them, which has variables of its own."""
        its = Imports(None)
        its.n_preloaded, its.modules = self.n_preloaded, set(self.modules)
        for node in imports:
            its._take_in(node)
        return its

    def _take_in(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
            self.modules.update(accumulate(name.split("."), "{}.{}".format))
            if alias.asname or isinstance(node, ast.ImportFrom):
                self.meanings[alias.asname or alias.name] = name
            else:
                self.meanings[_package(name)] = _package(name)

    def _dotted(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self._dotted(node.value)}.{node.attr}"
        return self.meanings.get(node.id, "") if isinstance(node, ast.Name) else ""

    def _is_borrowed(self, name: str) -> bool:
        parent, _, attribute = name.rpartition(".")
        if name in self.modules or parent not in sys.modules:
            return False
        with suppress(Exception):  # NumPy, for one, imports its submodules when they are first asked for
            vars(sys.modules[parent])["__getattr__"](attribute)
            return False
        if name not in self._places:
            return False
        kin = [module for module in self.modules if _package(module) == _package(name)]
        return all(self._places.get(module, -1) < self._places[name] for module in [parent, *kin])

    @cached_property
    def _places(self) -> dict[str, int]:
        """A module takes its place when its import ends, and so comes after all that it imports."""
        return {name: place for place, name in enumerate(islice(sys.modules, self.n_preloaded))}


def is_for_want_of_an_import(error: BaseException) -> bool:
    """Whether a submodule was used without its import. That works wherever something else has loaded it."""
    if not (isinstance(error, AttributeError) and isinstance(error.obj, ModuleType) and error.name):
        return False
    folders = vars(error.obj).get("__path__")
    return folders is not None and PathFinder.find_spec(f"{error.obj.__name__}.{error.name}", folders) is not None


def _package(module: str) -> str:
    return module.partition(".")[0]
