"""The judge's way to the student's process: values arrive as copies, and all else as a `Remote`."""

import copy
import functools
import io
import pickle
import random
import sys
import threading
import types
from collections.abc import Callable
from typing import NoReturn

import numpy as np

from oobgrader.running.inside import messages, values
from oobgrader.running.inside.capture import describe
from oobgrader.running.inside.channel import Channel, TooLarge
from oobgrader.running.inside.randomness import random_state
from oobgrader.running.inside.remote import READS, Remote, RemoteFunction
from oobgrader.running.inside.shell import Shell

# Like an operation on an object, each of these is allowed only in a cell where the model answer did the same.
CHANGES_ARGUMENTS, _MASKS_ENTRIES, _KEEPS_CONTAINERS = "change arguments", "mask entries", "keep containers"

_HOUSEKEEPING = {"name", "set", "offer", "getattr __name__", "getattr __doc__"}
_FUNCTIONS = {"function", "method", "builtin_function_or_method", "_ArrayFunctionDispatcher", "ufunc"}
_PLAIN_ERRORS = {Exception, ArithmeticError, AssertionError, AttributeError, IndexError, KeyError}
_PLAIN_ERRORS |= {RuntimeError, StopIteration, TypeError, ValueError, ZeroDivisionError}
_JUDGES_MODULES = ("__main__", "oobgrader", "oobtools")

Ancestry = tuple[tuple[str, str], ...]  # the module and name of an exception's class, and of each of its bases


class CannotCross(BaseException):
    """The test needs something that can't pass between the two processes. No test can catch this unseen."""


class Bridge:
    def __init__(self, shell: Shell, link: Channel, share_files: Callable[[], None]) -> None:
        self.shell, self.link, self.share_files = shell, link, share_files
        self.talking = threading.RLock()
        self.callbacks: dict[int, Callable[..., object]] = {}
        self.remotes: dict[int, Remote] = {}
        self.exceptions: dict[Ancestry, type[Exception]] = {}
        self.was_seeded = False
        for module in (random, np.random):
            module.seed = self._noticing(module.seed)  # type: ignore[attr-defined]
        self.begin(None)

    def begin(self, allowed: frozenset[str] | None, copy_back: bool = True) -> None:
        """Start on a cell. With `allowed` None this is the model answer, whose operations are being noted."""
        self.allowed, self.copy_back = allowed, copy_back
        self.used: set[str] = set()
        self.refusals: list[str] = []
        self.variables: dict[str, object] = {}  # copies, good until the student's code next runs
        self.changed_arguments: list[tuple[object, object]] = []  # each with a copy of it as it was

    def allows(self, operation: str) -> bool:
        return self.allowed is None or operation in self.allowed

    def variable(self, name: str) -> object:
        if name not in self.variables:
            self.variables[name] = self.ask("name", name)
        return self.variables[name]

    def undo_changes(self) -> None:
        for argument, as_it_was in reversed(self.changed_arguments):
            values.overwrite(argument, as_it_was)

    def ask(self, operation: str, /, *arguments: object, **options: object) -> object:
        self._permit(operation, arguments)
        if operation != "name":
            self.variables.clear()
        state = random_state() if self.was_seeded else None
        self.was_seeded = False
        request = messages.Request(operation, self._pickle((arguments, options)), state, self.allows(_KEEPS_CONTAINERS))
        given: dict[int | str, object] = dict([*enumerate(arguments), *options.items()])
        try:
            value, error = self._read(self._exchange(request), given)
        except Exception as fault:
            self._refuse(f"a value could not be passed to or from the test ({describe(fault)[:200]})")
        if error is not None:
            raise error
        return value

    def _exchange(self, request: messages.Request) -> messages.Reply:
        with self.talking:
            self.share_files()
            self.link.send_to_peer(request)
            while isinstance(message := self.link.receive(), messages.CallBack):
                self.call_back(message)
            self.share_files()
        if not isinstance(message, messages.Reply):
            raise TypeError("a message out of turn")
        return message

    def call_back(self, call: messages.CallBack) -> None:
        try:
            key, arguments, options = self._unpack(call.packed_call)
            value = self.callbacks[key](*arguments, **options)
            self.link.send_to_peer(messages.CallBackResult(self._pickle((value, None))))
        except TooLarge as fault:
            self._refuse(f"a function's result could not be passed from the test ({fault})")
        except Exception as error:
            kind = next(kind for kind in type(error).__mro__ if kind in _PLAIN_ERRORS)
            self.link.send_to_peer(messages.CallBackResult(self._pickle((None, kind(describe(error))))))

    def _permit(self, operation: str, arguments: tuple[object, ...]) -> None:
        if operation in READS:
            return
        if operation in ("getattr", "setattr"):
            operation = f"{operation} {arguments[1]}"
        elif operation == "import":
            operation = f"{operation} {arguments[0]}"
        elif len(arguments) == 2 and all(isinstance(argument, Remote) for argument in arguments):
            operation += " object"
        if operation in _HOUSEKEEPING:
            return
        if not self.allows(operation):
            kind = next((it._kind for it in arguments if isinstance(it, Remote)), "module")
            if kind in _FUNCTIONS:  # a plain slip, such as `total = losses.sum`, that needs no one's review
                raise (AttributeError if "attr" in operation else TypeError)("expected a value, and got a function")
            self._refuse(f"the test needs plain data, such as a number or an array, and got a {kind}")
        self.used.add(operation)

    def _refuse(self, reason: str) -> NoReturn:
        self.refusals.append(reason)
        raise CannotCross(reason) from None

    def _read(self, reply: messages.Reply, given: dict[int | str, object]) -> tuple[object, Exception | None]:
        self._quote(reply.printed)
        self.shell.captured.lacked_access |= reply.lacked_access
        for key, packed in reply.changed_arguments if self.copy_back else ():
            if not isinstance(given[key], np.random.Generator):  # drawing from a generator is what it is for
                self.changed_arguments.append((given[key], copy.copy(given[key])))
            values.overwrite(given[key], self._unpack(packed))
        match reply.result:
            case messages.Returned(packed):
                return self._unpack(packed), None
            case messages.ReturnedArgument(key):
                changed = dict(reply.changed_arguments)
                is_current = self.copy_back or key not in changed
                return given[key] if is_current else self._unpack(changed[key]), None
            case messages.Raised() as raised:
                return None, self._error(raised)
            case messages.Refused(reason):
                raise ValueError(reason)

    def _quote(self, printed: list[messages.Printed]) -> None:
        """Print what the student's code printed, where a test that redirects the streams will hear it."""
        self.shell.is_quoting = True
        try:
            for output in printed:
                (sys.stdout if output.stream == "stdout" else sys.stderr).write(output.text)
        finally:
            self.shell.is_quoting = False

    def _unpack(self, packed: bytes) -> values.Unpacked:
        return values.unpack(packed, {"object": self._remote, "exception": self._exception, "masked": self._masked})

    def _masked(self, data: np.ndarray, mask: np.ndarray) -> object:
        """A masked entry passes for any number in NumPy's tests, so it is NaN unless the model answer had a mask."""
        if self.allows(_MASKS_ENTRIES):
            self.used.add(_MASKS_ENTRIES)
            return values.masked(data, mask)
        return (np.where(mask, np.nan, data) if mask.any() else data)[()]

    def _remote(self, key: int, kind: str, is_callable: bool) -> Remote:
        if not is_callable:  # the test expects an object here, whose methods its contents would lack
            self.used.add(_KEEPS_CONTAINERS)
        if key not in self.remotes:
            self.remotes[key] = (RemoteFunction if is_callable else Remote)(self, key, f"{kind:.40}")
        return self.remotes[key]

    def _exception(self, *ancestry: tuple[str, str]) -> type[Exception]:
        """The judge's own class of that name, or else a bare look-alike, so that `except` clauses work."""
        if not ancestry:
            return RuntimeError  # not an Exception: exit() in a function must not end the judge
        module, name = ancestry[0]
        home = None if module.startswith(_JUDGES_MODULES) else sys.modules.get(module)
        known = vars(home).get(name) if home else None
        if isinstance(known, type) and issubclass(known, Exception):
            return known
        if ancestry not in self.exceptions:
            self.exceptions[ancestry] = type(name, (self._exception(*ancestry[1:]),), {})
        return self.exceptions[ancestry]

    def _error(self, raised: messages.Raised) -> Exception:
        kind = self._unpack(raised.packed_class)
        if not issubclass(kind, Exception):
            raise TypeError("not an exception")
        error = kind.__new__(kind)  # no constructor is run on the student's say-so
        error.args = (raised.message,) if raised.message else ()
        error.student_frames = raised.frames
        return error

    def _pickle(self, value: object) -> bytes:
        buffer = io.BytesIO()
        try:
            _Pickler(buffer, self.callbacks).dump(value)
        except Exception as fault:
            self._refuse(f"the test's arguments could not be passed ({describe(fault)[:200]})")
        return buffer.getvalue()

    def _noticing(self, seed: Callable[..., None]) -> Callable[..., None]:
        """A test that seeds a global generator means it for the student's code too."""

        def noticed(*arguments: object, **options: object) -> None:
            self.was_seeded = True
            seed(*arguments, **options)

        return noticed


class _Pickler(pickle.Pickler):
    def __init__(self, buffer: io.BytesIO, callbacks: dict[int, Callable[..., object]]) -> None:
        super().__init__(buffer, protocol=5)  # which doesn't copy an array's data first
        self.callbacks = callbacks

    def persistent_id(self, value: object) -> tuple[str, object] | None:
        if isinstance(value, Remote):
            return ("object", value._key)
        if isinstance(value, types.ModuleType):
            return ("module", value.__name__)
        if callable(value) and not isinstance(value, type) and _lives_here(value):
            self.callbacks[id(value)] = value
            return ("call", id(value))
        return None


def _lives_here(function: Callable[..., object]) -> bool:
    """Whether the student's process has no way to import this function, or should not get its innards."""
    if isinstance(function, types.MethodType):
        return not isinstance(function.__self__, type)
    module, name = getattr(function, "__module__", None) or "", getattr(function, "__qualname__", "")
    return isinstance(function, functools.partial) or module.startswith(_JUDGES_MODULES) or "<" in name
