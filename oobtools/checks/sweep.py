"""Try an instructor's question file on many IDs. `release` runs this as: OUTCOME.json ARGUMENTS_AS_JSON."""

import hashlib
import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from inspect import signature
from itertools import combinations, product
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from oobtools.checks.forms import Form, Unreadable, missing
from oobtools.checks.value import Value
from oobtools.mistakes import MissingFacts
from oobtools.problems.sheet import Sheet

IDS = [f"student{number:02}" for number in range(1, 1001)]


class Unsound(Exception):
    """The question fails for some student."""


def sheets_of(draw: Callable[[str], Sheet]) -> list[Sheet]:
    sheets = []
    for student in IDS:
        try:
            sheets.append(sheet := draw(student))
            repr(sheet)
        except Exception as error:
            raise Unsound(f"{draw.__name__}({student!r}) fails with {type(error).__name__}: {error}.") from error
        if not isinstance(sheet, Sheet):
            raise Unsound(f"{draw.__name__} must return a subclass of Sheet, but returns a {type(sheet).__name__}.")
    return sheets


def findings(check: Value, sheets: list[Sheet]) -> Iterator[str]:
    """Where the check can't tell a mistake from the right answer, or from another mistake."""
    clashes, rights = defaultdict(list), []
    for sheet in sheets:
        right, wrong = _answers(check, sheet)
        rights.append(right)
        passing = [name for name, value in wrong.items() if _could_pass(check.form, value, right)]
        for name in passing:
            clashes[f'the mistake "{name}" gives the right answer, and so earns the marks,'].append(sheet.student_id)
        for one, other in combinations([name for name in wrong if name not in passing], 2):
            if check.form.same(wrong[one], wrong[other]):
                clashes[f'"{other}" gives the same answer as "{one}", and gets its hint,'].append(sheet.student_id)
    for clash, students in clashes.items():
        yield f"in {check.name}, {clash} for {len(students):,} of {len(sheets):,} IDs, such as {students[0]}."
    if all(check.form.same(right, rights[0]) for right in rights):
        yield f"{check.name} has the same right answer for every ID."


def _could_pass(form: Form, wrong: np.ndarray, right: np.ndarray) -> bool:
    """A student types it in full, or to the places that are asked for."""
    return form.same(wrong, right) or (form.places is not None and form.same(wrong.round(form.places), right))


def _answers(check: Value, sheet: Sheet) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    try:
        facts = check.facts(sheet)
        right = check.form.read(check.calculation.answer(**facts))
        wrong = {it.name: check.form.read(value) for it, value in check.calculation.wrong_answers(**facts).items()}
    except MissingFacts:
        raise
    except Exception as error:
        raise Unsound(f"for the ID {sheet.student_id}, {check.name} fails: {type(error).__name__}: {error}.") from error
    if np.all(missing(right)) or {np.inf, -np.inf} & set(right.flat):
        raise Unsound(f"for the ID {sheet.student_id}, the right answer to {check.name} is {right}.")
    return right, wrong


def _findings_on_any(check: Value, drawn: list[list[Sheet]]) -> list[str]:
    """A check is tried on each kind of sheet that has the numbers it asks for."""
    found, lacks = list[str](), []
    for sheets in drawn:
        try:
            found += findings(check, sheets)
        except MissingFacts as lack:
            lacks.append(lack)
    if lacks and len(lacks) == len(drawn):
        raise Unsound(f"in {check.name}, {lacks[0]}.")
    return found if drawn else [f"{check.name} was not tried on other IDs, since no cell draws numbers from an ID."]


def _refuse_an_answer_on_the_sheet(check: Value, sheets: list[Sheet]) -> None:
    """Students have the code that makes their sheet."""
    for name in sheets[0].as_drawn():
        with suppress(Unreadable, MissingFacts):
            if all(check.form.same(check.form.read(getattr(it, name)), _answers(check, it)[0]) for it in sheets):
                raise Unsound(
                    f"{check.name} is hidden, but its right answer is the sheet's {name}, which students get."
                )


def sweep(module: str, draws: list[str], used: list[str], given: list[str]) -> dict[str, object]:
    """`used` are the names that the tests take as checks, and `given` those that students get."""
    defined = vars(import_module(module))
    if others := [name for name in used if name in defined and not isinstance(defined[name], Value)]:
        return {
            "fault": f"the notebook uses {others[0]}, which is not a Value. Import each check by a name of its own."
        }
    checks = {name: it for name, it in defined.items() if isinstance(it, Value)}
    hidden = [name for name in used if name in checks and name not in given]
    for name, shared in product(hidden, given):
        if checks[name].calculation.right is defined.get(shared):
            return {"fault": f"{name} is hidden, but students would get its function {shared} with a visible check."}
    functions = [it for it in map(resolve_name, draws) if _takes_an_id_alone(it)]
    try:
        drawn = list(map(sheets_of, functions))
        found = [finding for check in checks.values() for finding in _findings_on_any(check, drawn)]
        for name, sheets in product(hidden, drawn):
            _refuse_an_answer_on_the_sheet(checks[name], sheets)
    except Unsound as fault:
        return {"fault": str(fault)}
    return {"findings": found, "sheets": hashlib.sha256(repr(drawn).encode()).hexdigest()}


def _takes_an_id_alone(function: Callable[..., object]) -> bool:
    try:
        signature(function).bind("")
    except TypeError:
        return False
    return True


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(sweep(**json.loads(sys.argv[2]))))
