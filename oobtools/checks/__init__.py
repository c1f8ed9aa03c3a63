"""What test cells call: a module for each assignment, with a check for each question.

A check prints one line if the answer is right. Otherwise it raises `WrongAnswer`, which names the mistake that
the answer matches and the section that explains it, and never shows the right value. While a student works in
the notebook, it prints that message instead: see `problems.progress`.

An instructor's own question is made of the same parts, which are the names below.
"""

from oobtools.checks.forms import Numbers
from oobtools.checks.value import Value
from oobtools.mistakes import Calculation, Mistake

__all__ = ["Calculation", "Mistake", "Numbers", "Value"]
