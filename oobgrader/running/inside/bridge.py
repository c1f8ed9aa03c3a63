"""The judge's way to the student's process: values arrive as copies, and all else as a `Remote`."""

import copy
import functools
import io
import os
import pickle
import signal
import sys
import threading
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn, cast

import numpy as np
from msgspec import DecodeError

from oobgrader.running.inside import lying, messages, randomness, values
from oobgrader.running.inside.capture import describe
from oobgrader.running.inside.channel import Channel, TooLarge
from oobgrader.running.inside.messages import Fidelity, RandomStates
from oobgrader.running.inside.remote import READS, Remote, RemoteFunction
from oobgrader.running.inside.shell import Shell

# Each of these is allowed only in a cell where the model answer did the same.
CHANGES_ARGUMENTS, _MASKS_ENTRIES, _KEEPS_CONTAINERS = "change arguments", "mask entries", "keep containers"

_HOUSEKEEPING = {"name", "set", "offer", "getattr __name__", "getattr __doc__"}
_PLAIN_ERRORS = {Exception, ArithmeticError, AssertionError, AttributeError, IndexError, KeyError}
_PLAIN_ERRORS |= {RuntimeError, StopIteration, TypeError, ValueError, ZeroDivisionError}

Ancestry = tuple[tuple[str, str], ...]  # the module and name of an exception's class, and of each of its bases


class CannotCross(BaseException):
    """The test needs something that can't pass between the two processes. No test can catch this unseen."""


class Bridge:
    def __init__(
        self, shell: Shell, link: Channel[messages.ToJudge], setup: messages.Setup, before_each: Callable[[], None]
    ) -> None:
        """`before_each` is called whenever either process may have run."""
        self.shell, self.link, self.before_each, self.is_model = shell, link, before_each, setup.is_model
        self.judges_modules = ("__main__", "oobgrader", *setup.answer_modules.packages)
        self.talking = threading.RLock()
        self.random = randomness.Shared(shell.user_ns)
        self.callbacks: dict[int, Callable[..., object]] = {}
        self.remotes: dict[int, Remote] = {}
        self.exceptions: dict[Ancestry, type[Exception]] = {}
        self._start(frozenset(), copy_back=True, is_exact=False)

    def begin(
        self, allowed: frozenset[str], is_isolated: bool, copy_back: bool, is_exact: bool = False
    ) -> RandomStates:
        """Start on a cell, in which the model answer's objects were put to the `allowed` operations.

        Returns where the student's generators stand.
        """
        self._start(allowed, copy_back, is_exact)
        generators = frozenset(name for name, it in self.shell.user_ns.items() if type(it) in randomness.GENERATORS)
        self.random.begin(generators)
        self.random.known = self._exchange(messages.Begin(is_isolated, generators)).random
        return dict(self.random.known)

    def end(self) -> None:
        self._exchange(messages.End(self.random.moved()))

    def _start(self, allowed: frozenset[str], copy_back: bool, is_exact: bool) -> None:
        self.allowed, self.copy_back, self.is_exact = allowed, copy_back, is_exact
        self.used: set[str] = set()
        self.obstacle = self.unvouched = self.lie = ""
        self.is_spoilt = False  # something could not cross, whether or not the test caught that
        self.unvouched_methods: set[int] = set()
        self.variables: dict[str, object] = {}  # copies, good until the student's code next runs
        self.changed_arguments: list[tuple[object, object]] = []  # each with a copy of it as it was
        self.before_call: Callable[[], None] = lambda: None

    def allows(self, operation: str) -> bool:
        return self.is_model or operation in self.allowed

    def variable(self, name: str) -> object:
        if name not in self.variables:
            self.variables[name] = self.ask("name", name)
        return self.variables[name]

    def undo_changes(self) -> None:
        for argument, as_it_was in reversed(self.changed_arguments):
            values.overwrite(argument, as_it_was)

    @contextmanager
    def off_the_record(self) -> Iterator[None]:
        """What the judge asks for its own ends has no bearing on the test."""
        kept = self.obstacle, self.is_spoilt, set(self.used), self.shell.captured.lacked_access
        with suppress(Exception, CannotCross):
            yield
        self.obstacle, self.is_spoilt, self.used, self.shell.captured.lacked_access = kept

    def ask(self, operation: str, /, *arguments: object, **options: object) -> object:
        if operation == "call":
            self.before_call()
        is_vouched = self._is_vouched(operation, arguments)
        if not is_vouched:
            self._cross_examine(operation, arguments)
        value = self._ask(operation, *arguments, **options)
        if not is_vouched and isinstance(value, RemoteFunction):
            self.unvouched_methods.add(value._key)
        return value

    def _is_vouched(self, operation: str, arguments: tuple[object, ...]) -> bool:
        if operation == "call":
            return cast(Remote, arguments[0])._key not in self.unvouched_methods
        if operation in ("getattr", "setattr"):
            operation = f"{operation} {arguments[1]}"
        elif operation == "import":
            operation = f"{operation} {arguments[0]}"
        elif len(arguments) == 2 and all(isinstance(argument, Remote) for argument in arguments):
            operation += " object"
        if operation.removesuffix(" object") in READS or operation in _HOUSEKEEPING:
            return True
        self.used.add(operation)
        return self.allows(operation)

    def _cross_examine(self, operation: str, arguments: tuple[object, ...]) -> None:
        """The test is about to take an object's own word, where the model answer gave it plain data."""
        kind = next((it._kind for it in arguments if isinstance(it, Remote)), "module")
        self.unvouched = self.unvouched or kind
        with self.off_the_record():
            if lying.is_caught(self._ask, operation, arguments):
                self.lie = f"its {self.unvouched} agrees with a wrong value too"
        if self.lie:
            raise CannotCross(self.lie)

    def _ask(self, operation: str, /, *arguments: object, **options: object) -> object:
        moved = {}
        if operation != "name":
            self.variables.clear()
            moved = self.random.moved()
        fidelity = Fidelity.CONTAINERS if self.allows(_KEEPS_CONTAINERS) else Fidelity.CONTENTS
        handles: list[int | None] = []
        pickled = self._pickle((arguments, options), handles)
        request = messages.Request(
            operation, pickled, Fidelity.EXACT if self.is_exact else fidelity, moved, tuple(handles)
        )
        given: dict[int | str, object] = dict([*enumerate(arguments), *options.items()])
        try:
            value, error = self._read(self._exchange(request), given)
        except Exception as fault:
            self._refuse(f"a value could not be passed to or from the test ({describe(fault)[:200]})")
        if error is not None:
            raise error
        return value

    def _exchange(self, request: messages.Message) -> messages.Reply:
        with self.talking, _alarms_held():
            self.before_each()
            try:
                self.link.send(request)
                while isinstance(message := self.link.receive(), messages.CallBack):
                    self.call_back(message)
            except (EOFError, OSError, DecodeError):
                os._exit(0)  # the student's process has died, or is past talking to: the grader sees a crash
            self.before_each()
        return message

    def call_back(self, call: messages.CallBack) -> None:
        """The student's process waits for a reply, so it always gets one."""
        self.random.follow(call.random)
        try:
            key, arguments, options = self._unpack(call.packed_call)
            self._reply_to_call(self.callbacks[key](*arguments, **options), None)
        except TooLarge as fault:
            self.obstacle, self.is_spoilt = f"a function's result could not be passed from the test ({fault})", True
            self._reply_to_call(None, RuntimeError(self.obstacle))
        except BaseException as error:
            kind = next((kind for kind in type(error).__mro__ if kind in _PLAIN_ERRORS), RuntimeError)
            self._reply_to_call(None, kind(describe(error)))

    def _reply_to_call(self, value: object, error: Exception | None) -> None:
        self.link.send(messages.CallBackResult(self._pickle((value, error)), self.random.moved()))

    def _refuse(self, reason: str) -> NoReturn:
        self.obstacle, self.is_spoilt = reason, True
        raise CannotCross(reason) from None

    def _read(self, reply: messages.Reply, given: dict[int | str, object]) -> tuple[object, Exception | None]:
        self._quote(reply.printed)
        self.random.follow(reply.random)
        self.shell.captured.lacked_access |= reply.lacked_access
        for key, packed in reply.changed_arguments:
            is_generator = isinstance(given[key], np.random.Generator)  # drawing from one is what it is for
            if self.copy_back and not is_generator:
                self.changed_arguments.append((given[key], copy.copy(given[key])))
            if self.copy_back or is_generator:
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
        raise ValueError("a reply out of turn")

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
            if not self.allows(_KEEPS_CONTAINERS):
                self.obstacle = self.obstacle or f"the answer is a {kind:.40}, where the model answer is plain data"
        if key not in self.remotes:
            self.remotes[key] = (RemoteFunction if is_callable else Remote)(self, key, f"{kind:.40}")
        return self.remotes[key]

    def _exception(self, *ancestry: tuple[str, str]) -> type[Exception]:
        """The judge's own class of that name, or else a bare look-alike, so that `except` clauses work."""
        if not ancestry:
            return RuntimeError  # not an Exception: exit() in a function must not end the judge
        if known := self._known_exception(*ancestry[0]):
            return known
        if ancestry not in self.exceptions:
            self.exceptions[ancestry] = type(ancestry[0][1], self._bases(ancestry[1:]), {})
        return self.exceptions[ancestry]

    def _bases(self, ancestry: Ancestry) -> tuple[type[Exception], ...]:
        """A class may have several, such as both ArithmeticError and ValueError."""
        nearest = self._exception(*ancestry)
        known = filter(None, (self._known_exception(*ancestor) for ancestor in ancestry))
        return nearest, *(kind for kind in known if not issubclass(nearest, kind))

    def _known_exception(self, module: str, name: str) -> type[Exception] | None:
        home = None if module.partition(".")[0] in self.judges_modules else sys.modules.get(module)
        known = vars(home).get(name) if home else None
        return known if isinstance(known, type) and issubclass(known, Exception) else None

    def _error(self, raised: messages.Raised) -> Exception:
        kind = self._unpack(raised.packed_class)
        if not issubclass(kind, Exception):
            raise TypeError("not an exception")
        error = kind.__new__(kind)  # no constructor is run on the student's say-so
        error.args = (raised.message,) if raised.message else ()
        error.student_frames = raised.frames
        return error

    def _pickle(self, value: object, handles: list[int | None] | None = None) -> bytes:
        buffer = io.BytesIO()
        try:
            _Pickler(buffer, self, [] if handles is None else handles).dump(value)
        except Exception as fault:
            self._refuse(f"the test's arguments could not be passed ({describe(fault)[:200]})")
        return buffer.getvalue()


class _Pickler(pickle.Pickler):
    def __init__(self, buffer: io.BytesIO, bridge: Bridge, handles: list[int | None]) -> None:
        """It adds to `handles` whatever it meets that is more than data."""
        super().__init__(buffer, protocol=5)  # which doesn't copy an array's data first
        self.bridge, self.handles = bridge, handles

    def persistent_id(self, value: object) -> tuple[str, object] | None:
        if isinstance(value, Remote):
            self.handles.append(value._key)
            return ("object", value._key)
        if isinstance(value, types.ModuleType):
            self.handles.append(None)
            return ("module", value.__name__)
        if isinstance(value, type) and value.__module__ == "__main__":  # it will be the notebook's own
            self.handles.append(None)
        elif callable(value) and not isinstance(value, type) and _lives_here(value, self.bridge.judges_modules):
            self.bridge.callbacks[id(value)] = value
            self.handles.append(None)
            return ("call", id(value))
        return None


def _lives_here(function: Callable[..., object], judges_modules: tuple[str, ...]) -> bool:
    """Whether the student's process has no way to import this function, or should not get its innards."""
    if isinstance(function, types.MethodType):
        return not isinstance(function.__self__, type)
    module, name = getattr(function, "__module__", None) or "", getattr(function, "__qualname__", "")
    return isinstance(function, functools.partial) or module.partition(".")[0] in judges_modules or "<" in name


@contextmanager
def _alarms_held() -> Iterator[None]:
    """A test's own alarm can't stop the other process, and would leave its reply to be taken for the next one."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
