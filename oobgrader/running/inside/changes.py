"""What a hidden test did to the notebook's variables. If later cells read one that it changed, that bears on them."""

import importlib
import io
import marshal
import pickle
import re
import sys
import warnings
import weakref
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import _lru_cache_wrapper, cache
from pathlib import Path
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType, NoneType

import xxhash

from oobgrader import limits
from oobgrader.running.inside.messages import Report
from oobgrader.running.inside.randomness import GENERATORS

_UNBOUND = object()
_GRADERS_HOME = Path(limits.__file__).parents[1]  # a checkout, if it is installed from one
_STATELESS = (CodeType, re.Match, weakref.ref)
_SPECIAL = re.compile(r"__\w+__")
_METHODS = (FunctionType, classmethod, staticmethod, property)
_AS_GOOD_WHEN_COPIED = (ModuleType, FunctionType, NoneType, bool, int, float, str)


class Watcher:
    def __init__(
        self, namespace: dict[str, object], names: Collection[str], packages: Collection[str], words: frozenset[str]
    ) -> None:
        self.namespace = namespace
        self.in_libraries = _Attributes(words)
        self.packages = {name: self._package_digest(name) for name in packages}
        self.values = {name: namespace.get(name, _UNBOUND) for name in names}
        self.digests = {name: self._digest(value) for name, value in self.values.items()}

    def report(self, may_carry: frozenset[str]) -> Report:
        if touched := {name for name, it in self.packages.items() if it is None or it != self._package_digest(name)}:
            return Report(changed=frozenset(touched))
        if assigned := self.in_libraries.assigned():
            return Report(changed=assigned)
        now = {name: self.namespace.get(name, _UNBOUND) for name in self.values}
        changed = {name for name, value in now.items() if not self._is_as_before(name, value)}
        # What was changed in place may have other names, which a copy would not reach.
        new = {name for name in changed if now[name] is not self.values[name] or isinstance(now[name], GENERATORS)}
        carried = {name: now[name] for name in new & may_carry if now[name] is not _UNBOUND}
        pickled = _pickled(carried)
        if pickled is None:
            return Report(changed=frozenset(changed))
        return Report(changed=frozenset(changed - carried.keys()), carried=frozenset(carried), pickled=pickled)

    def _is_as_before(self, name: str, value: object) -> bool:
        return self.digests[name] is not None and self._digest(value) == self.digests[name]

    def _package_digest(self, name: str) -> int | None:
        """An installed one is too large to look into, and may keep things where Python can't see."""
        if (package := sys.modules.get(name)) is None:
            return 0
        return self._digest(package) if isinstance(package, ModuleType) and _was_loaded_loose(name) else None

    def _digest(self, value: object) -> int | None:
        if value is _UNBOUND:
            return 0
        sink = _Sink()
        try:
            with warnings.catch_warnings(action="ignore"):
                _Describer(sink, protocol=5).dump(value)
        except Exception:
            return None
        return sink.total.intdigest()


class _Attributes:
    """What some words name in the loaded libraries. `np.random.seed = 42` lasts, though no variable shows it."""

    def __init__(self, words: frozenset[str]) -> None:
        self.words = words
        self.unloaded = words - sys.modules.keys()
        self.before: dict[int, tuple[object, dict[str, object]]] = {}
        waiting: list[object] = [sys.modules[name] for name in (words & sys.modules.keys()) - {"__main__"}]
        while waiting:
            if id(owner := waiting.pop()) not in self.before:
                self.before[id(owner)] = owner, (named := self._named_in(owner))
                waiting += named.values()

    def assigned(self) -> frozenset[str]:
        found = sys.modules.keys() & self.unloaded  # there is nothing to compare these with
        for owner, before in self.before.values():
            now = self._named_in(owner)
            found |= {name for name in before | now if now.get(name, _UNBOUND) is not before.get(name, _UNBOUND)}
        return frozenset(found)

    def _named_in(self, owner: object) -> dict[str, object]:
        try:
            attributes = vars(owner)
        except Exception:
            return {}
        return {name: attributes[name] for name in attributes.keys() & self.words}


class _Sink:
    def __init__(self) -> None:
        self.total = xxhash.xxh3_128()

    def write(self, data: bytes | pickle.PickleBuffer) -> None:
        self.total.update(data.raw() if isinstance(data, pickle.PickleBuffer) else data)


def _described() -> None:
    """Stands in a pickle that is never loaded."""


class _Describer(pickle.Pickler):
    """Goes by what pickle would save, which leaves out libraries' caches. It looks into code that isn't installed."""

    def reducer_override(self, value: object) -> object:  # type: ignore[override]
        if value is _described:
            return NotImplemented
        if isinstance(value, ModuleType | type | FunctionType):
            return _described, (id(value),), _insides(value)
        if isinstance(value, property):
            return _described, (value.fget, value.fset, value.fdel)
        if isinstance(value, classmethod | staticmethod):
            return _described, (value.__func__,)
        if isinstance(value, MappingProxyType):
            return _described, (), dict(value)
        if isinstance(value, _lru_cache_wrapper) and is_own(value):  # any call may change what it holds
            return _described, (id(value), *value.cache_info()), vars(value)
        attributes = getattr(value, "__dict__", None)
        with suppress(Exception):
            if isinstance(reduced := value.__reduce_ex__(5), str):  # it goes by its name, as a library's function does
                return _described, (id(value),), attributes
            callable_, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
            if is_own(type(value)):  # it may have pickle leave something out
                state = state, object.__getstate__(value)
            return _described, (callable_, arguments), state, items, pairs
        return _described, (id(value), _place(value)), attributes


def _insides(value: ModuleType | type | FunctionType) -> object:
    if not is_own(value):
        return None
    own = {name: it for name, it in vars(value).items() if not _SPECIAL.fullmatch(name) or isinstance(it, _METHODS)}
    if isinstance(value, ModuleType):
        return own
    if isinstance(value, type):
        return own, value.__bases__, type(value)
    # The notebook's own variables are watched by name.
    home = None if value.__module__ == "__main__" else sys.modules[value.__module__]
    return own, home, value.__defaults__, value.__kwdefaults__, list(map(_held, value.__closure__ or ()))


def is_own(value: object) -> bool:
    """Whether it is the notebook's, or that of a module beside the notebook or on the PYTHONPATH."""
    name = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
    return name == "__main__" or (name in sys.modules and _was_loaded_loose(name))


@cache
def _was_loaded_loose(module: str) -> bool:
    about = getattr(sys.modules[module], "__dict__", {})
    return is_loose(module, about.get("__file__") or next(iter(about.get("__path__", ())), ""))


def is_loose(module: str, place: str) -> bool:
    """Whether a module in that file or folder is neither Python's own nor installed."""
    if module.partition(".")[0] in sys.stdlib_module_names:
        return False
    is_installed = re.search(r"(site|dist)-packages", place) or Path(place).is_relative_to(_GRADERS_HOME)
    return bool(place) and not is_installed


def _place(value: object) -> int | None:
    """Where an object stands that pickle can't look into. That of a generator or a database is unknown."""
    if isinstance(value, io.IOBase):
        return value.tell() if not value.closed and value.seekable() else None
    if isinstance(value, _STATELESS) or type(value).__name__ in ("_abc_data", "_tuplegetter"):
        return None
    raise pickle.PicklingError


def _held(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _function(code: bytes, defaults: tuple[object, ...] | None, options: dict[str, object] | None) -> FunctionType:
    function = FunctionType(marshal.loads(code), vars(sys.modules["__main__"]), argdefs=defaults)
    function.__kwdefaults__ = options
    return function


class _Carrier(pickle.Pickler):
    """Also takes a hidden test's imports and helper functions along."""

    def reducer_override(self, value: object) -> object:  # type: ignore[override]
        if isinstance(value, ModuleType):
            return importlib.import_module, (value.__name__,)
        if isinstance(value, FunctionType) and value.__module__ == "__main__":
            if value.__closure__ or vars(value):
                raise pickle.PicklingError
            return _function, (marshal.dumps(value.__code__), value.__defaults__, value.__kwdefaults__)
        return NotImplemented


def _pickled(variables: Mapping[str, object]) -> bytes | None:
    buffer = io.BytesIO()
    try:
        _Carrier(buffer, protocol=5).dump(variables)
    except Exception:
        return None
    return buffer.getvalue() if buffer.tell() < limits.NOTEBOOK_OUTPUT else None


def take_up(pickled: bytes, names: Collection[str], namespace: dict[str, object]) -> Report:
    """The report's `changed` are those that a test might tell from the originals."""
    try:
        carried = pickle.loads(pickled)
    except Exception:
        return Report(raised=True)
    namespace.update({name: carried[name] for name in names})
    return Report(changed=frozenset(name for name in names if type(carried[name]) not in _AS_GOOD_WHEN_COPIED))
