"""`oobtools check`: a student's own run of the visible tests. It ships in the hand-out, without nbgrader."""

import argparse
import hashlib
import json
import textwrap
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from oobgrader.errors import UsageError
from oobgrader.scoring import FALSE, Rule
from oobgrader.titles import titles

if TYPE_CHECKING:
    from oobgrader.handout.kernel import Author, KernelRun

HIDDEN_TAG = "has-hidden-tests"
IGNORED_STDERR = "oobtools_ignored_stderr"  # in the notebook's metadata: the course's IgnorePattern
PASSED, FAILED, HIDDEN, BY_HAND, BLANK = "passed", "FAILED", "hidden", "by hand", "blank"
TOTALS = {
    PASSED: "in tests whose visible part passes",
    FAILED: "in tests that fail",
    HIDDEN: "in tests that are wholly hidden",
    BY_HAND: "marked by hand",
    BLANK: "in written answers that are blank",
}


@dataclass(frozen=True)
class CheckedCell:
    name: str
    source: str
    is_code: bool
    is_test: bool
    by_hand: bool
    points: float
    has_hidden: bool
    is_blank: bool
    rule: Rule
    author: "Author"

    @property
    def runs(self) -> bool:
        lines = (line.strip() for line in self.source.splitlines())
        return self.is_code and any(line and not line.startswith("#") for line in lines)


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("check", help="run a notebook's visible tests, as a student")
    parser.add_argument("notebook", type=Path, metavar="NOTEBOOK")
    parser.add_argument(
        "--timeout", type=float, default=60, metavar="SECONDS", help="how long one cell may run (default: 60)"
    )
    parser.set_defaults(run=lambda arguments: check(arguments.notebook, arguments.timeout))


def check(notebook: Path, timeout: float) -> int:
    """Print each result as it comes. Returns the exit status: 1 if a visible test failed."""
    from oobgrader.handout.kernel import Kernel, KernelRun

    if timeout <= 0:
        raise UsageError("--timeout must be more than 0 seconds.")
    cells = read(notebook)
    verdicts: Counter[str] = Counter()
    marks = dict.fromkeys(TOTALS, 0.0)
    with Kernel(notebook.resolve().parent, timeout) as kernel:
        for cell in cells:
            outcome = kernel.run(cell.source, cell.author) if cell.runs else KernelRun()
            if cell.is_test or cell.by_hand:
                verdict = _verdict(cell, outcome)
                verdicts[verdict] += 1
                earned = _earned(cell, outcome) if verdict == FAILED else 0
                marks[PASSED] += earned
                marks[verdict] += cell.points - earned
                also = ", has hidden tests too" if cell.has_hidden and verdict != HIDDEN else ""
                _show(verdict, f"{cell.name} ({_marks(cell.points)}{also})", _detail(cell, outcome, verdict))
            elif outcome.error:
                _show(BLANK if _is_blank(outcome) else "error", cell.name, _detail(cell, outcome, FAILED))

    print(f"\n{verdicts[PASSED]} of {verdicts[PASSED] + verdicts[FAILED]} visible tests pass.")
    print(f"Of {_marks(sum(marks.values()))}:")
    for verdict, meaning in TOTALS.items():
        if verdicts[verdict] or marks[verdict]:
            print(f"  {marks[verdict]:4g} {meaning}")
    print("This is not your mark: a test earns its marks only if any hidden part of it passes too.")
    return 1 if verdicts[FAILED] else 0


def read(notebook: Path) -> list[CheckedCell]:
    try:
        stored = json.loads(notebook.read_bytes())
        names, ignored = titles(stored["cells"]), stored.get("metadata", {}).get(IGNORED_STDERR, "")
        cells = [_cell(number, cell, names, ignored) for number, cell in enumerate(stored["cells"], 1)]
    except OSError as error:
        raise UsageError(f"Can't read {notebook}: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UsageError(f"{notebook} is not a notebook. Save it from Jupyter as an .ipynb file.") from error
    if not any(cell.is_test or cell.by_hand for cell in cells):
        raise UsageError(
            f"No cell of {notebook} is labelled as a test. Some editors strip those labels: "
            "copy your answers into a fresh copy of the assignment."
        )
    return cells


def _cell(number: int, cell: dict, names: dict[str, str], ignored_stderr: str) -> CheckedCell:
    metadata = cell.get("metadata", {})
    role = metadata.get("nbgrader", {})
    by_hand = bool(role.get("task") or (role.get("grade") and role.get("solution")))
    is_test = bool(role.get("grade")) and not by_hand
    source, points, tags = "".join(cell["source"]), float(role.get("points", 0)), metadata.get("tags", [])
    is_untouched = not source.strip() or role.get("checksum") == _checksum(source, cell["cell_type"], role)
    opening = textwrap.shorten(source.strip().partition("\n")[0], 50, placeholder=" ...")
    return CheckedCell(
        name=names.get(role.get("grade_id")) or role.get("grade_id") or f"cell {number}: {opening}",
        source=source,
        is_code=cell["cell_type"] == "code",
        is_test=is_test,
        by_hand=by_hand,
        points=points,
        has_hidden=HIDDEN_TAG in tags,
        is_blank=bool(role.get("solution")) and is_untouched,
        rule=Rule(points or 1, ignored_stderr),
        author="tests" if is_test else "neither" if role.get("locked") else "students",
    )


def _checksum(source: str, kind: str, role: dict) -> str:
    """What nbgrader records for a written answer's cell when it is handed out."""
    text = f"{source}{kind}TrueTrueFalse{role.get('grade_id')}{float(role.get('points', 0))}"
    return hashlib.md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest()


def _earned(cell: CheckedCell, outcome: "KernelRun") -> float:
    return min(cell.rule.score(outcome.ending), cell.points)


def _verdict(cell: CheckedCell, outcome: "KernelRun") -> str:
    if cell.by_hand:
        return BLANK if cell.is_blank else BY_HAND
    if not cell.runs:
        return HIDDEN
    return PASSED if cell.rule.score(outcome.ending) == cell.rule.points else FAILED


def _is_blank(outcome: "KernelRun") -> bool:
    return outcome.error == "NotImplementedError"


def _detail(cell: CheckedCell, outcome: "KernelRun", verdict: str) -> str:
    if _is_blank(outcome):
        return "Not answered yet: replace `raise NotImplementedError()` with your answer."
    if outcome.error == "NameError":
        return f"NameError: {outcome.message}. If a cell above is blank or stopped, begin there."
    if outcome.error:
        return f"{outcome.error}: {outcome.message}" if outcome.message else outcome.error
    if verdict == BLANK:
        return "Not answered yet: write your answer in this cell, in place of its text."
    if verdict == FAILED:
        return cell.rule.objection(outcome.ending).strip() or f"The test's result is {outcome.value}."
    if outcome.value in FALSE:
        return "The test ended in False. That doesn't count as failing, but it suggests that your answer is wrong."
    return outcome.printed.strip()


def _marks(points: float) -> str:
    return f"{points:g} mark{'' if points == 1 else 's'}"


def _show(verdict: str, heading: str, detail: str) -> None:
    print(f"{verdict:8} {heading}\n{textwrap.indent(detail, ' ' * 9)}".rstrip(), flush=True)
