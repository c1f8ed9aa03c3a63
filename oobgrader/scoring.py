"""What a test cell earns. `grade`, `release` and a student's `check` all score by this rule.

It needs only the standard library, because it travels in the students' zip.
"""

import re
import sys
from dataclasses import dataclass
from types import FrameType

_NUMPY_NUMBER = re.compile(r"np\.(?:float|u?int)\d+\((.*)\)")
_WARNING_MODULES = ("warnings", "_py_warnings")


@dataclass(frozen=True)
class Ending:
    """How a test cell ended."""

    raised: bool = False
    complaint: str = ""  # what the test's own code wrote to stderr
    value: str = ""  # its last expression, as Jupyter shows it


@dataclass(frozen=True)
class Rule:
    points: float
    is_strict: bool = True  # False, NaN and negative numbers earn nothing, and a NumPy number is a number
    ignored_stderr: str = ""  # nbgrader's IgnorePattern

    def score(self, ending: Ending) -> float:
        """Full points, unless the test raised an error, complained, or ended in a mark of its own."""
        if ending.raised or self.objects_to(ending.complaint):
            return 0.0
        text = ending.value
        if self.is_strict and text in ("False", "np.False_"):
            return 0.0
        if self.is_strict and (wrapped := _NUMPY_NUMBER.fullmatch(text)):
            text = wrapped[1]
        try:
            number = float(text)
        except ValueError:
            return self.points
        if number >= 0:
            return min(number, self.points)
        return 0.0 if self.is_strict else self.points

    def objects_to(self, complaint: str) -> bool:
        is_ignored = self.ignored_stderr and re.search(self.ignored_stderr, complaint)
        return bool(complaint) and not is_ignored


class Authors:
    """Whose code is in each file, so that a test's complaint can be told from a student's print or a warning."""

    def __init__(self) -> None:
        self.tests: set[str] = set()
        self.students: set[str] = set()

    def is_test_speaking(self) -> bool:
        """Whether the innermost running code that is either a test's or the student's is a test's."""
        frame: FrameType | None = sys._getframe()
        while frame:
            file = frame.f_code.co_filename
            if file in self.students or frame.f_globals.get("__name__") in _WARNING_MODULES:
                return False
            if file in self.tests:
                return True
            frame = frame.f_back
        return False
