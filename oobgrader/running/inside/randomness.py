"""Draw every random number from the submission's seed, and let the two processes draw the same ones."""

import hashlib
import json
import os
import random
import struct
from array import array
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import wraps

import numpy as np

from oobgrader.running.inside.messages import RandomStates

PYTHON, NUMPY, SYSTEM = "<random>", "<numpy.random>", "<os.urandom>"  # no variable has such a name
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)

_KEYS = 624  # of a Mersenne Twister
_TAIL = struct.Struct("?d")  # a normal deviate that is in hand


class _System:
    """Stands for the operating system's randomness, from which every unseeded generator starts."""

    def __init__(self) -> None:
        self.state = self.numpys_start = b""
        self.has_started = False  # on a submission's seed
        self.made_earlier: list[random.Random] = []  # by libraries, as they were imported

    def urandom(self, size: int) -> bytes:
        drawn = hashlib.shake_256(self.state).digest(32 + size)
        self.state = drawn[:32]
        return drawn[32:]


_system = _System()


class Usage:
    """How the running cell has used the global generators."""

    start: RandomStates = {}
    drew: set[str] = set()
    seeded: set[str] = set()

    @classmethod
    def begin(cls) -> None:
        cls.start, cls.drew, cls.seeded = states(), set(), set()

    @classmethod
    def note(cls) -> RandomStates:
        """Bring `drew` up to date, and return where the generators stand."""
        now = states()
        cls.drew |= {name for name in cls.start.keys() - cls.seeded if now.get(name) != cls.start[name]}
        return now


def take_over() -> None:
    """Do this before any library binds these functions."""
    vars(os)["urandom"] = vars(random)["_urandom"] = _system.urandom
    seed_python, seed_numpy = random.Random.seed, np.random.seed

    @wraps(seed_python)
    def seed(self: random.Random, a: int | float | str | bytes | None = None, version: int = 2) -> None:
        seed_python(self, _system.urandom(16) if a is None else a, version)
        if a is None and not _system.has_started:
            _system.made_earlier.append(self)

    random.Random.seed = seed  # type: ignore[method-assign, assignment]
    vars(random)["seed"] = _noted(PYTHON, vars(random)["_inst"].seed)
    vars(np.random)["seed"] = _noted(NUMPY, seed_numpy)


def _noted(name: str, seed: Callable[..., None]) -> Callable[..., None]:
    @wraps(seed)
    def noted(*arguments: object, **options: object) -> None:
        Usage.note()
        seed(*arguments, **options)
        Usage.seeded.add(name)

    return noted


def start_from(seed: int) -> None:
    _system.state, _system.has_started = str(seed).encode(), True
    for generator in _system.made_earlier:
        generator.seed(f"library {seed}")
    random.seed()
    np.random.seed()  # noqa: NPY002
    _system.numpys_start = _state(np.random)


def is_numpy_untouched() -> bool:
    """Then Jupyter may not have loaded `np.random` yet, and each worker that did would get a seed of its own."""
    return _state(np.random) == _system.numpys_start


def before_fork() -> None:
    _system.urandom(1)


def in_forked_worker() -> None:
    _system.state += b"fork"
    set_states(of_a_worker(is_a_fork=True))


def of_a_worker(is_a_fork: bool) -> RandomStates:
    """A pool's worker has its own global generators, except that a fork inherits NumPy's."""
    numpys = np.random if is_a_fork and not is_numpy_untouched() else np.random.RandomState()
    return {PYTHON: _state(random.Random()), NUMPY: _state(numpys)}


@contextmanager
def drawing_from(generators: RandomStates) -> Iterator[None]:
    """Meanwhile these stand for the global generators, and move in their place."""
    notebooks, usage = states(), (set(Usage.drew), set(Usage.seeded))
    set_states(generators)
    try:
        yield
    finally:
        generators.update({name: state for name, state in states().items() if name != SYSTEM})
        set_states({name: state for name, state in notebooks.items() if name != SYSTEM})
        Usage.drew, Usage.seeded = usage


def states(variables: Mapping[str, object] | None = None) -> RandomStates:
    """Of the global generators, and of any among these variables."""
    found = {SYSTEM: _system.state, PYTHON: _python_state(random.getstate())}
    for name, generator in {NUMPY: np.random, **(variables or {})}.items():
        with suppress(TypeError, ValueError, NotImplementedError):  # one of a kind that can't be followed
            found[name] = _state(generator)
    return found


def set_states(new: RandomStates, variables: Mapping[str, object] | None = None) -> None:
    generators = {PYTHON: random, NUMPY: np.random, **(variables or {})}
    for name, state in new.items():
        if name == SYSTEM:
            _system.state = state
        elif name in generators:
            with suppress(TypeError, ValueError, LookupError, OverflowError, struct.error):  # of another kind
                _set_state(generators[name], state)


def is_natural(name: str, state: bytes) -> bool:
    """No seed gives a global generator a state such as all zeros, from which a test would draw equal inputs."""
    return name not in (PYTHON, NUMPY) or len(set(state[:256])) > 100


def _state(generator: object) -> bytes:
    if isinstance(generator, random.Random):
        return _python_state(generator.getstate())
    if generator is np.random or isinstance(generator, np.random.RandomState):
        state = generator.get_state(legacy=False)
        if state["bit_generator"] == "MT19937":
            keys = np.append(state["state"]["key"], np.uint32(state["state"]["pos"]))
            return keys.tobytes() + _TAIL.pack(state["has_gauss"], state["gauss"])
    if isinstance(generator, np.random.Generator) and isinstance(generator.bit_generator, np.random.PCG64):
        return json.dumps(generator.bit_generator.state).encode()
    raise TypeError


def _python_state(state: tuple[int, tuple[int, ...], float | None]) -> bytes:
    _, keys, gauss = state
    return array("I", keys).tobytes() + _TAIL.pack(gauss is not None, gauss or 0)


def _set_state(generator: object, state: bytes) -> None:
    if isinstance(generator, np.random.Generator):
        if isinstance(generator.bit_generator, np.random.PCG64):
            generator.bit_generator.state = json.loads(state)
        return
    keys, (has_gauss, gauss) = array("I", state[: -_TAIL.size]), _TAIL.unpack(state[-_TAIL.size :])
    if len(keys) != _KEYS + 1 or keys[_KEYS] > _KEYS:  # NumPy would read past the keys
        raise ValueError
    if generator is random or isinstance(generator, random.Random):
        generator.setstate((3, tuple(keys), gauss if has_gauss else None))
    elif generator is np.random or isinstance(generator, np.random.RandomState):
        generator.set_state(("MT19937", np.asarray(keys[:_KEYS]), keys[_KEYS], has_gauss, gauss))


class Shared:
    """Keeps one process's generators in step with the other's. Only what has moved is sent."""

    def __init__(self, namespace: Mapping[str, object]) -> None:
        self.namespace = namespace
        self.begin(())

    def begin(self, variables: Collection[str]) -> None:
        self.names = variables
        self.known: RandomStates = {}  # as the other process has them

    def states(self) -> RandomStates:
        return states(self._variables())

    def moved(self) -> RandomStates:
        moved = {name: state for name, state in self.states().items() if self.known.get(name) != state}
        self.known |= moved
        return moved

    def follow(self, moved: RandomStates) -> None:
        self.known |= moved
        set_states(moved, self._variables())

    def _variables(self) -> dict[str, object]:
        found = {name: self.namespace.get(name) for name in self.names}
        return {name: value for name, value in found.items() if isinstance(value, GENERATORS)}
