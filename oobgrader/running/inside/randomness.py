"""Let the two processes, and the several runs of one notebook, draw the same random numbers."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from oobgrader.running.inside.messages import RandomState

_NUMPYS_ENTROPY = vars(np.random.bit_generator)  # its `randbits` seeds a generator that was given no seed


def seed_everything(seed: int) -> None:
    entropy = random.Random(seed)
    random.seed(entropy.getrandbits(64))
    np.random.seed(entropy.getrandbits(32))  # noqa: NPY002
    _NUMPYS_ENTROPY["randbits"] = entropy.getrandbits


@contextmanager
def same_entropy(seed: int | None) -> Iterator[None]:
    """A locked cell runs twice: let an unseeded `default_rng()` in it draw the same numbers both times."""
    original = _NUMPYS_ENTROPY["randbits"]
    if seed is not None:
        _NUMPYS_ENTROPY["randbits"] = random.Random(seed).getrandbits
    try:
        yield
    finally:
        _NUMPYS_ENTROPY["randbits"] = original


def random_state() -> RandomState:
    _, keys, position, has_gauss, gauss = np.random.get_state()  # noqa: NPY002
    return RandomState(np.asarray(keys).tobytes(), (int(position), int(has_gauss), float(gauss)), random.getstate())


def set_random_state(state: RandomState) -> None:
    np.random.set_state(("MT19937", np.frombuffer(state.numpy_keys, np.uint32), *state.numpy_rest))  # noqa: NPY002
    random.setstate(state.python)
