"""Draw a check's trials once for the class. That takes longer than running a student's function on them."""

import re
from importlib import import_module

from oobtools.checks.function import Function

_IMPORT = re.compile(r"^from oobtools\.checks import (\w+) as check$", re.MULTILINE)
_CALL = re.compile(r"^check\.(\w+)(?:\.mark)?\((?:.*\bseed=(\d+))?", re.MULTILINE)


def prepare(test: str) -> None:
    """The grader calls this with a test's text, in the process that each student's judge is forked from."""
    for assignment in _IMPORT.findall(test):
        checks = import_module(f"oobtools.checks.{assignment}")
        for name, seed in _CALL.findall(test):
            if isinstance(check := getattr(checks, name, None), Function):
                check.trials(int(seed) if seed else None)
