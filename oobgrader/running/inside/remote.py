"""The judge's handle on an object that stays in the student's process. Each use of it is a request."""

from collections.abc import Callable
from typing import Protocol

# Each of these yields only data that the student could as well have returned. Any other operation lets an
# object speak on its own correctness (`==`, `.equals`), so it is vouched for only if the model answer used it.
READS = {"call", "iter", "next", "len", "getitem", "bool", "int", "float", "index", "str", "repr", "format"}
READS |= {"reversed"}
_ARITHMETIC = ["add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"]
_OTHERS = ["eq", "ne", "lt", "le", "gt", "ge", "neg", "pos", "abs", "invert", "round", "hash", "setitem", "delitem"]


class Asker(Protocol):
    def ask(self, operation: str, /, *arguments: object, **options: object) -> object: ...

    def allows(self, operation: str) -> bool: ...


class Remote:
    __slots__ = ("_bridge", "_key", "_kind")
    _bridge: Asker
    _key: int
    _kind: str  # the name of its class

    def __init__(self, bridge: Asker, key: int, kind: str) -> None:
        for name, value in zip(Remote.__slots__, (bridge, key, kind), strict=True):
            object.__setattr__(self, name, value)

    def __getattr__(self, name: str) -> object:
        if name != "__name__" and name.startswith(("__", "_repr_", "_ipython_", "_sympy_")):
            raise AttributeError(name)  # a library is probing for one of its protocols
        return self._bridge.ask("getattr", self, name)

    def __setattr__(self, name: str, value: object) -> None:
        self._bridge.ask("setattr", self, name, value)

    def __contains__(self, wanted: object) -> bool:
        if self._bridge.allows("contains"):
            return bool(self._bridge.ask("contains", self, wanted))
        return any(item == wanted for item in self)  # type: ignore[attr-defined]

    def __deepcopy__(self, memo: object) -> "Remote":
        return self


class RemoteFunction(Remote):
    __slots__ = ()
    __doc__ = property(lambda self: self._bridge.ask("getattr", self, "__doc__"))

    def __call__(self, /, *arguments: object, **options: object) -> object:
        return self._bridge.ask("call", self, *arguments, **options)

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, Remote) and bool(self._bridge.ask("isinstance", value, self))


def _forward(operation: str, reflected: bool = False) -> Callable[..., object]:
    def method(self: Remote, *others: object) -> object:
        return self._bridge.ask(operation, *((*others, self) if reflected else (self, *others)))

    return method


for _name in [*READS - {"call"}, *_ARITHMETIC, *_OTHERS]:
    setattr(Remote, f"__{_name}__", _forward(_name))
for _name in _ARITHMETIC:
    setattr(Remote, f"__r{_name}__", _forward(_name, reflected=True))
