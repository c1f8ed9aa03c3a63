"""Catch an object that would agree with anything: ask it about a wrong value first."""

import math
import numbers
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from oobgrader.running.inside.remote import Remote

_BELOW_ALL, _ABOVE_ALL = ("lt", "le"), ("gt", "ge")
_ARITHMETIC = ("add", "sub")

Ask = Callable[..., object]


def is_caught(ask: Ask, operation: str, operands: Sequence[object]) -> bool:
    """One of the operands is the student's object, or its method. No honest one gives these replies."""
    plain = [at for at, operand in enumerate(operands) if not isinstance(operand, Remote)]
    if not plain:
        return False
    value = operands[plain[0]]

    def reply_to(decoy: object) -> object:
        return ask(operation, *(decoy if at == plain[0] else operand for at, operand in enumerate(operands)))

    is_number = isinstance(value, numbers.Number)
    for decoy in _decoys(value):
        with suppress(Exception):  # it may well refuse a decoy
            if operation in ("eq", "ne") and _is_yes(reply_to(decoy)) == (operation == "eq"):
                return True
            if operation == "call" and reply_to(decoy) is True:
                return True
            if operation in _ARITHMETIC and decoy is not None and _are_alike(reply_to(decoy), reply_to(value)):
                return True
    with suppress(Exception):
        if is_number and operation in _BELOW_ALL + _ABOVE_ALL:
            return _is_yes(reply_to(-math.inf if operation in _BELOW_ALL else math.inf))
    return False


def _is_yes(reply: object) -> bool:
    return bool(reply if isinstance(reply, Remote) else np.asarray(reply).all())


def _decoys(value: object) -> list[object]:
    """Values that are far from this one: of its own kind if that is easy, and of none."""
    if isinstance(value, str | bytes | list | tuple) and value:
        return [value * 2, None]
    with suppress(Exception):
        if np.all((far := abs(value) * 3 + 1001) != value):  # type: ignore[arg-type]
            return [far, None]
    return [] if value is None else [None]


def _are_alike(one: object, other: object) -> bool:
    if isinstance(one, Remote):
        return one is other or float(one) == float(other)  # type: ignore[arg-type]
    return bool(np.all(one == other)) and bool(np.all(np.isfinite(one)))  # type: ignore[call-overload]
