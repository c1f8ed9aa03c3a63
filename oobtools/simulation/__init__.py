"""A simulated class, for trying the grader: right, partly right, typical mistakes, and blank.

A language model wrote each student's code and memo in written/, from the student versions alone.
"""

import copy
import json
import shutil
import tomllib
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oobtools import problems
from oobtools.checks.value import BY_HAND_PREFIX, Value

STUDENTS = {
    "student01": "right",
    "student02": "partly right",
    "student03": "mistaken",
    "student04": "mistaken",
    "student05": "blank",
}
WRITTEN = Path(__file__).with_name("written")
Notebook = dict[str, Any]


def make_course(shipped: Path, scratch: Path, names: list[str]) -> None:
    """A course in `scratch` with these shipped assignments, and each simulated student's work handed in."""
    scratch.mkdir(parents=True, exist_ok=True)
    shutil.copy(shipped / "nbgrader_config.py", scratch)
    if (shipped / "rubrics").is_dir():
        shutil.copytree(shipped / "rubrics", scratch / "rubrics")
    for name in names:
        for folder in ("solutions", "exercises"):
            shutil.copytree(shipped / folder / name, scratch / folder / name)
        released = json.loads((shipped / "exercises" / name / f"{name}.ipynb").read_bytes())
        for student in STUDENTS:
            path = scratch / "submitted" / student / name / f"{name}.ipynb"
            path.parent.mkdir(parents=True)
            path.write_text(json.dumps(filled_in(released, answers(name, student))), encoding="utf-8")


def answers(name: str, student: str) -> dict[str, str]:
    """What a simulated student writes, by grade id."""
    if (kind := STUDENTS[student]) == "blank":
        return {}
    slips = slips_of(name, student) if kind == "mistaken" else {}
    written = by_hand(name, student, slips) | in_own_words(WRITTEN / f"{student}.toml", name)
    return dict(list(written.items())[: len(written) // 2 + 1]) if kind == "partly right" else written


def in_own_words(file: Path, name: str) -> dict[str, str]:
    return {cell: text.rstrip() for cell, text in tomllib.loads(file.read_text(encoding="utf-8"))[name].items()}


def filled_in(released: Notebook, written: dict[str, str]) -> Notebook:
    notebook = copy.deepcopy(released)
    for cell in notebook["cells"]:
        cell["source"] = written.get(cell["id"], cell["source"])
    return notebook


def slips_of(name: str, student: str) -> dict[str, int]:
    """For every second by-hand answer, which of its named mistakes the student makes."""
    turn = (int(student[-1]) + 1) % 2
    return {question.name: turn if number else 0 for number, question in enumerate(_by_hand_questions(name)[1::2])}


def by_hand(name: str, student: str, slips: dict[str, int]) -> dict[str, str]:
    """The student's ID, and their typed answers. A slip is carried into the step that builds on it."""
    problem = getattr(problems, name)(student)
    values: dict[str, np.ndarray] = {}
    for question in _by_hand_questions(name):
        facts = question.facts(problem)
        if question.name in slips:
            value = list(question.calculation.wrong_answers(**facts).values())[slips[question.name]]
        else:
            own = {question.builds_on[0]: values[question.builds_on[1].name][()]} if question.builds_on else {}
            value = question.calculation.answer(**facts | own)
        values[question.name] = question.form.read(value)
    typed = {variable: np.where(pd.isna(it), np.array(None), it).tolist() for variable, it in values.items()}
    return {cell.replace("_", "-"): f"{cell} = {it!r}" for cell, it in {"student_id": student, **typed}.items()}


def _by_hand_questions(name: str) -> list[Value]:
    checks = vars(import_module(f"oobtools.checks.{name}")).values()
    return [check for check in checks if isinstance(check, Value) and check.name.startswith(BY_HAND_PREFIX)]
