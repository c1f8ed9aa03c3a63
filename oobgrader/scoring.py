"""What a test cell earns: nbgrader's rule. `grade`, `release` and a student's `check` all score by it.

It needs only the standard library, because it travels in the students' zip.
"""

import math
import re
import sys
from dataclasses import dataclass
from types import FrameType

_NUMPY_NUMBER = re.compile(r"np\.(?:float|u?int)\d+\((.*)\)")
TRUE, FALSE = ("True", "np.True_"), ("False", "np.False_")
_WARNING_MODULES = ("warnings", "_py_warnings")


@dataclass(frozen=True)
class Ending:
    """How a test cell ended."""

    raised: bool = False
    complaints: tuple[str, ...] = ()  # what the test's own code wrote to stderr, up to each flush
    value: str = ""  # its last expression, as Jupyter shows it


@dataclass(frozen=True)
class Rule:
    points: float
    ignored_stderr: str = ""  # nbgrader's IgnorePattern

    def score(self, ending: Ending) -> float:
        """Full points, unless the test raised an error, complained, or ended in a mark of its own."""
        if ending.raised or self.objection(ending):
            return 0.0
        number = _number(ending.value)
        return min(number, self.points) if number >= 0 else self.points

    def objection(self, ending: Ending) -> str:
        pattern = self.ignored_stderr
        return "".join(text for text in ending.complaints if not (pattern and re.search(pattern, text)))

    def is_exceeded_by(self, ending: Ending) -> bool:
        """nbgrader stops at such a mark, and gives the submission none."""
        return _number(ending.value) > self.points


def uncounted(value: str) -> float | None:
    """The mark that a test's last value seems to give, if it is one that nbgrader takes no notice of."""
    if wrapped := _NUMPY_NUMBER.fullmatch(value):
        return max(0.0, _number(wrapped[1]))
    return 0.0 if value in (*FALSE, "nan") or _number(value) < 0 else None


def is_a_verdict(models_value: str, points: float) -> bool:
    """Whether the value that a test ends in for the model answer looks meant as its result."""
    return models_value in TRUE or points in (_number(models_value), uncounted(models_value))


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


class Authors:
    """Whose code is in each file, so that a test's complaint can be told from a student's print or a warning."""

    def __init__(self) -> None:
        self.tests: set[str] = set()
        self.students: set[str] = set()

    def is_test_speaking(self) -> bool:
        return self._innermost_file() in self.tests

    def is_student_speaking(self) -> bool:
        return self._innermost_file() in self.students

    def _innermost_file(self) -> str | None:
        """Of the running code that is either a test's or the student's. A warning is neither's."""
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__name__") not in _WARNING_MODULES:
            if (file := frame.f_code.co_filename) in self.students or file in self.tests:
                return file
            frame = frame.f_back
        return None
