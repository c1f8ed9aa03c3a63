"""Keep the modules that hold answers from the student's process."""

import builtins
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from oobgrader.answer_modules import AnswerModules


class _Refuser:
    """An import hook. Confinement makes these modules unreadable too; this gives the reason."""

    def __init__(self, answer_modules: AnswerModules, is_students: Callable[[], bool] = lambda: True) -> None:
        self.answer_modules, self.is_students = answer_modules, is_students

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if self.answer_modules.includes(name) and self.is_students():
            raise ImportError(f"{name} can't be used in graded code: write the answer yourself", name=name)


def refuse_imports(answer_modules: AnswerModules) -> None:
    sys.meta_path.insert(0, _Refuser(answer_modules))


def refuse_imports_by(is_students: Callable[[], bool], answer_modules: AnswerModules) -> None:
    """Unconfined, the tests import these modules into the same process. So look at who is asking."""
    real, refuser = builtins.__import__, _Refuser(answer_modules, is_students)
    sys.meta_path.insert(0, refuser)
    packages = answer_modules.packages

    def checked(
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if not level and name.partition(".")[0] in packages:  # one that is loaded already is never looked for
            for module in [name, *(f"{name}.{part}" for part in fromlist or ())]:
                refuser.find_spec(module)
        return real(name, globals, locals, fromlist or (), level)

    vars(builtins)["__import__"] = checked


def allow_imports() -> None:
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, _Refuser)]


def unload(answer_modules: AnswerModules) -> None:
    """Forget any that are loaded already."""
    for name in list(filter(answer_modules.includes, sys.modules)):
        del sys.modules[name]
        package, _, attribute = name.rpartition(".")
        if package in sys.modules and not answer_modules.includes(package):
            vars(sys.modules[package]).pop(attribute, None)


def files(answer_modules: AnswerModules) -> list[Path]:
    """Where they are installed. Call this before `refuse_imports`, which hides them from the search."""
    found: list[Path] = []
    for package in answer_modules.packages:
        spec = find_spec(package)
        if spec is None:
            continue
        for place in spec.submodule_search_locations or [str(spec.origin)]:
            found += _withheld(Path(place), package, answer_modules)
    return found


def _withheld(path: Path, module: str, answer_modules: AnswerModules) -> Iterator[Path]:
    if answer_modules.includes(module):
        yield path
        yield from path.parent.glob(f"__pycache__/{path.stem}.*.pyc")
    elif path.is_dir() and answer_modules.leads_to_answers(module):
        for child in path.iterdir():
            if child.name != "__init__.py":
                yield from _withheld(child, f"{module}.{child.name.partition('.')[0]}", answer_modules)
