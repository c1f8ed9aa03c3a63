"""Each student's own numbers, drawn from their ID. Graded code may import this, so it holds no answers.

A stored submission is marked against these numbers, so a change to any draw would change past marks.
"""

from collections.abc import Callable
from importlib import import_module

from oobtools.problems.draws import Draws
from oobtools.problems.sheet import Sheet, Table

ASSIGNMENTS = [
    "inclusion",
    "regression",
    "classification",
    "forest",
    "boundaries",
    "importance",
    "interpretation",
    "trees",
]
__all__ = ["Draws", "Sheet", "Table", *ASSIGNMENTS]
MODELS_ID = "model-answers"  # which the shipped masters give


def for_the_model(sheet: Sheet) -> Sheet | None:
    """The same assignment's numbers for the model's ID, if it is a shipped one."""
    name = type(sheet).__module__.removeprefix(f"{__name__}.for_")
    return __getattr__(name)(MODELS_ID) if name in ASSIGNMENTS else None


def __getattr__(name: str) -> Callable[[str], Sheet]:
    """`problems.regression` loads on first use, so that a zip needs only its own assignment's module."""
    if name not in ASSIGNMENTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.for_{name}"), name)
