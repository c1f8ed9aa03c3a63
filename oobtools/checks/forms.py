"""The forms that an answer may take. Each turns what a student gave into a plain array, and compares two."""

from collections.abc import Iterator, Mapping, ValuesView
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

_NO_VALUE = {"", "-", "none", "nan", "na", "n/a", "<na>", "nat"}


class Unreadable(Exception):
    """The answer is of the wrong type or shape. The message completes a sentence that begins with its name."""


@dataclass(frozen=True)
class Form:
    """`expects` describes the answer in words, with no number from the problem."""

    expects: str

    @property
    def places(self) -> int | None:
        """To how many decimal places a student is to round it, if at all."""
        return None

    def read(self, value: Any) -> np.ndarray:
        raise NotImplementedError

    def equal(self, given: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """Entry by entry, for arrays of one shape."""
        raise NotImplementedError

    def advice(self, given: np.ndarray, expected: np.ndarray) -> str:
        """What to say of a wrong answer that matches no named mistake."""
        if given.shape != expected.shape:
            return f"has the wrong shape: it should be {self.expects}"
        if np.any(missing(given) & ~missing(expected)):
            return (
                "has None or NaN where a value is due. One NaN spreads through a sum or mean, so leave such cases out"
            )
        return "is not right, and matches none of the usual mistakes. Go through it again, a step at a time"

    def pointer(self, given: np.ndarray, expected: np.ndarray) -> str:
        """Where a list first goes wrong, unless so few values are possible that this would give one away."""
        if given.shape != expected.shape or expected.ndim != 1 or len(set(expected[~missing(expected)])) < 3:
            return ""
        return f" Start with entry {np.argmin(self.equal(given, expected)) + 1}, counting from 1."

    def is_trivial(self, answer: np.ndarray) -> bool:
        """Whether it takes no arithmetic to reach or to use: 0, ±1, infinity, or a list of one value repeated."""
        values = set(answer[~missing(answer)].tolist())
        if values & {np.inf, -np.inf}:
            return True
        return len(values) < 2 if answer.ndim else values <= {0, 1, -1}

    def same(self, given: np.ndarray, expected: np.ndarray) -> bool:
        return given.shape == expected.shape and bool(np.all(self.equal(given, expected)))

    def shows(self, given: np.ndarray, wrong: np.ndarray, right: np.ndarray) -> bool:
        """Whether `given` is `wrong`, however the student then dealt with entries that have no right value."""
        if self.same(given, wrong):
            return True
        if not given.shape == wrong.shape == right.shape or not right.ndim:
            return False
        defined = ~missing(right)
        return self.same(given[defined], wrong[defined]) and not self.same(wrong[defined], right[defined])


@dataclass(frozen=True)
class Numbers(Form):
    """A number or an array of them, right to `decimals` places, or else to within the rounding of floats."""

    decimals: int | None = None

    @property
    def places(self) -> int | None:
        return self.decimals

    def read(self, value: Any) -> np.ndarray:
        entries = _entries(value)
        try:
            if entries.dtype.kind in "biuf":
                return entries.astype(float)
            return np.array([_number(entry) for entry in entries.flat]).reshape(entries.shape)
        except (TypeError, ValueError, ArithmeticError):
            raise Unreadable(f"should be {self.expects}, but it holds something that is not a number") from None

    def equal(self, given: np.ndarray, expected: np.ndarray) -> np.ndarray:
        if self.decimals is None:
            return np.isclose(given, expected, rtol=1e-6, atol=1e-12, equal_nan=True)
        # Just under a unit in the last place allows for rounding on the way.
        return np.isclose(given, expected, rtol=0, atol=0.999 * 10.0**-self.decimals, equal_nan=True)

    def advice(self, given: np.ndarray, expected: np.ndarray) -> str:
        if self.decimals and any(self.same(given, expected.round(d)) for d in range(1, self.decimals)):
            return f"is rounded too far: give {self.decimals} decimal places"
        if self.same(given / 100, expected) and np.any(expected > 0):
            return "looks like a percentage: give a proportion"
        return super().advice(given, expected)


@dataclass(frozen=True)
class Labels(Form):
    """A label or a list of them, in any letter case."""

    allowed: tuple[str, ...]

    def read(self, value: Any) -> np.ndarray:
        entries = _entries(value)
        spelling = {label.casefold(): label for label in self.allowed}
        try:
            labels = [None if _absent(entry) else spelling[str(entry).strip().casefold()] for entry in entries.flat]
        except KeyError:
            raise Unreadable(f"should be {self.expects}, but it holds something else") from None
        return np.array(labels, dtype=object).reshape(entries.shape)

    def equal(self, given: np.ndarray, expected: np.ndarray) -> np.ndarray:
        return given == expected


NUMBER = Numbers("one number")
BY_CASE = Numbers("an array with a number, or NaN, for each case")


def missing(values: np.ndarray) -> np.ndarray:
    """Where an array that a form has read has no value: NaN among numbers, and None among labels."""
    return np.asarray(values == None if values.dtype == object else np.isnan(values))  # noqa: E711


def _entries(value: Any) -> np.ndarray:
    if isinstance(value, Mapping):
        value = [entry for _, entry in sorted(value.items(), key=lambda item: (len(str(item[0])), str(item[0])))]
    elif isinstance(value, Iterator | ValuesView):
        value = list(value)
    if isinstance(value, np.ma.MaskedArray):
        value = np.where(np.ma.getmaskarray(value), None, value.data)  # type: ignore[call-overload]
    try:
        return np.squeeze(value if isinstance(value, np.ndarray) else np.array(value, dtype=object))
    except ValueError:
        raise Unreadable("has rows of unequal length") from None


def _absent(entry: Any) -> bool:
    """None, NaN and pandas's NA are known by how they print, as are the words that a student may type for them."""
    return entry is np.ma.masked or str(entry).strip().casefold() in _NO_VALUE


def _number(entry: Any) -> float:
    if _absent(entry):
        return np.nan
    if not isinstance(entry, str):
        return float(entry)
    text = entry.replace(" ", "")
    return float(text[:-1]) / 100 if text.endswith("%") else float(Fraction(text) if "/" in text else text)
