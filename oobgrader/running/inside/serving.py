"""The student's side of the judge's requests."""

import builtins
import io
import itertools
import operator
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module

from oobgrader.running.inside import inert, messages, randomness, values
from oobgrader.running.inside.capture import describe, notebook_frames
from oobgrader.running.inside.channel import Channel, TooLarge
from oobgrader.running.inside.messages import Fidelity, Reply, Request, ToStudent
from oobgrader.running.inside.shell import Shell
from oobgrader.running.inside.snapshots import Forks
from oobgrader.text import printable

_CHANGEABLE = {"list", "dict", "set", "deque", "bytearray", "ndarray", "Series", "DataFrame"}
_CHANGEABLE |= {"defaultdict", "Counter", "OrderedDict", "Generator"}
_THREADS = "the notebook has threads running, which a fork would lack"
_PATIENCE = 1.0  # seconds


class Server:
    def __init__(
        self,
        shell: Shell,
        judge: Channel[ToStudent],
        forks: Forks,
        note_error: Callable[[BaseException], None],
        is_model: bool,
    ) -> None:
        self.shell, self.judge, self.forks, self.note_error, self.is_model = shell, judge, forks, note_error, is_model
        self.namespace = shell.user_ns
        self.random = randomness.Shared(self.namespace)
        self.objects: dict[int, object] = {}  # those that the judge holds handles to
        self.keys: dict[int, int] = {}  # by their ids
        self.numbers = itertools.count()
        self.is_isolated = self.lacks_threads = False
        self.fidelity = Fidelity.CONTAINERS
        self.talking = threading.RLock()

    def handle(self, message: ToStudent) -> None:
        match message:
            case messages.Begin(is_isolated, generators):
                self.is_isolated, self.lasting = is_isolated, set(self.objects)
                self.random.begin(generators)
                self.random_before = self.random.moved()
                self.judge.send(Reply(random=self.random_before))
            case Request("name") if self.is_isolated:  # reading a variable changes nothing, so it needs no fork
                self._send(self._perform(message))
            case Request("call") if self.is_isolated and self._is_inert(message):
                self._call_in_passing(message)
            case Request() if self.is_isolated and self.is_model and self.forks.would_lose_threads():
                self._send(Reply(messages.Refused(_THREADS)))
            case Request() if self.is_isolated:
                self.lacks_threads = threading.active_count() > 1
                self.forks.aside(lambda: self._serve_until_end(message))
                self.lacks_threads = False
                self._end()
            case Request(operation):
                is_harmless = operation in ("name", "set", "offer") or (operation == "call" and self._is_inert(message))
                if not is_harmless:
                    self.forks.keep_moments()
                self.random.follow(message.random)
                self._send(self._perform(message))
            case messages.End(states):
                if not self.is_isolated:
                    self.random.follow(states)
                self._end()

    def _is_inert(self, call: Request) -> bool:
        """The function itself is one of the handles."""
        return all(key in self.objects and inert.is_inert(self.objects[key], self.namespace) for key in call.handles)

    def _call_in_passing(self, call: Request) -> None:
        self.random.follow(call.random)
        with warnings.catch_warnings(action="ignore"):  # or the test itself would not be warned again
            self._send(self._perform(call))

    def _serve_until_end(self, message: ToStudent) -> None:
        self.is_isolated, self.forks.moments = False, {}
        while not isinstance(message, messages.End):
            self.handle(message)
            message = self.judge.receive()

    def _end(self) -> None:
        for key in self.objects.keys() - self.lasting if self.is_isolated else ():
            del self.keys[id(self.objects.pop(key))]
        if self.is_isolated and self.random.known != self.random_before:
            self.random.follow(self.random_before)
        self.is_isolated = False
        self.judge.send(Reply())

    def _send(self, reply: Reply) -> None:
        try:
            self.judge.send(reply)
        except TooLarge as error:
            self.judge.send(Reply(messages.Refused(str(error))))

    def _perform(self, request: Request) -> Reply:
        try:
            return self._result_of(request)
        except Exception as error:
            return Reply(messages.Refused(f"{type(error).__name__}: {describe(error)}"))

    def _result_of(self, request: Request) -> Reply:
        self.shell.capture(draw=False)
        self.fidelity = request.fidelity
        arguments, options = self._unpickle(request.pickled_arguments)
        given = {**dict(enumerate(arguments)), **options} if request.operation == "call" else {}
        before = {key: self._pack(it) for key, it in given.items() if type(it).__name__ in _CHANGEABLE}
        result: messages.Returned | messages.ReturnedArgument | messages.Raised
        try:
            with self.shell.in_event_loop(), _unless_stuck() if self.lacks_threads else nullcontext():
                value = self._operation(request.operation)(*arguments, **options)
        except _Stuck:
            return Reply(messages.Refused(_THREADS))
        except BaseException as error:
            self.note_error(error)
            result = messages.Raised(self._pack(type(error)), describe(error), notebook_frames(error))
        else:
            same = [key for key in before if given[key] is value]
            result = messages.ReturnedArgument(same[0]) if same else messages.Returned(self._pack(value))
        after = {key: self._pack(given[key]) for key in before}
        changed = [(key, packed) for key, packed in after.items() if packed != before[key]]
        printed = [output for output in self.shell.captured.outputs if isinstance(output, messages.Printed)]
        moved = {} if request.operation == "name" else self.random.moved()
        return Reply(result, changed, printed, self.shell.captured.lacked_access, moved)

    def _operation(self, name: str) -> Callable[..., object]:
        own: dict[str, Callable[..., object]] = {
            "name": lambda name: eval(name, self.namespace),
            "import": import_module,
            "set": self.namespace.__setitem__,
            "offer": lambda name, value: self.namespace.setdefault(name, value) is None,
        }
        return own.get(name) or getattr(builtins, name, None) or getattr(operator, f"__{name}__")

    def _pack(self, value: object) -> bytes:
        return values.pack(value, self._handle, is_exact=self.fidelity is Fidelity.EXACT)

    def _handle(self, value: object) -> values.Flat:
        """What isn't plain data stays here, and the judge gets a handle."""
        if self.fidelity is Fidelity.CONTENTS and (as_container := values.container_kind(value)):
            return values.flatten_container(value, as_container)
        if isinstance(value, type) and issubclass(value, BaseException):
            return ("exception", *((kind.__module__, kind.__name__) for kind in value.__mro__))
        if id(value) not in self.keys:  # the key of a fork that has ended is never given again
            self.keys[id(value)] = os.getpid() << 32 | next(self.numbers)
            self.objects[self.keys[id(value)]] = value
        return ("object", self.keys[id(value)], printable(type(value).__name__), callable(value))

    def _unpickle(self, pickled: bytes) -> tuple:
        reader = _Unpickler(io.BytesIO(pickled))
        reader.finders = {"object": self.objects.__getitem__, "module": import_module, "call": self._callback}
        return reader.load()

    def _callback(self, key: int) -> Callable[..., object]:
        def call(*arguments: object, **options: object) -> object:
            captured, streams = self.shell.captured, (sys.stdout, sys.stderr)
            with self.talking:
                self.judge.send(messages.CallBack(self._pack((key, arguments, options)), self.random.moved()))
                while not isinstance(message := self.judge.receive(), messages.CallBackResult):
                    self.handle(message)
            self.shell.captured, (sys.stdout, sys.stderr) = captured, streams
            self.random.follow(message.random)
            value, error = self._unpickle(message.pickled)
            if error:
                raise error
            return value

        return call


class _Stuck(BaseException):
    pass


@contextmanager
def _unless_stuck() -> Iterator[None]:
    """A fork may be waiting for a thread that it doesn't have. That is assumed once it stops computing."""
    used = time.process_time()

    def look(*arguments: object) -> None:
        nonlocal used
        if time.process_time() - used < 0.002:
            raise _Stuck
        used = time.process_time()

    signal.signal(signal.SIGALRM, look)
    signal.setitimer(signal.ITIMER_REAL, _PATIENCE, _PATIENCE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


class _Unpickler(pickle.Unpickler):
    finders: dict[str, Callable[..., object]]

    def persistent_load(self, reference: tuple[str, object]) -> object:
        kind, key = reference
        return self.finders[kind](key)
