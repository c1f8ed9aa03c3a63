"""Notice a notebook using a submodule that it never imported, and that is there only because the server loaded it."""

import ast
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path


class Imports:
    """What the notebook has imported so far."""

    def __init__(self, students_modules: Iterable[Path]) -> None:
        self.files = {path.stem: path for path in students_modules}
        self.n_preloaded = len(sys.modules)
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
        in_files = [self._is_file_short(self.files.pop(name)) for name in self.modules & self.files.keys()]
        return any(in_files) or any(map(self._is_borrowed, used & sys.modules.keys()))

    def _is_file_short(self, path: Path) -> bool:
        """Its own imports may never run, so they don't count for the notebook."""
        its = Imports([])
        its.n_preloaded, its.modules = self.n_preloaded, set(self.modules)
        try:
            return its.are_short_of(ast.parse(path.read_bytes()))
        except (OSError, SyntaxError, ValueError):
            return False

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


def _package(module: str) -> str:
    return module.partition(".")[0]
