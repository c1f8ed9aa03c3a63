"""A simulated class, for trying the grader: right, partly right, typical mistakes, and blank."""

import copy
import json
import shutil
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oobtools import problems
from oobtools.checks.value import Value

STUDENTS = {
    "student01": "right",
    "student02": "partly right",
    "student03": "mistaken",
    "student04": "mistaken",
    "student05": "blank",
}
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
        master, released = (
            json.loads((shipped / folder / name / f"{name}.ipynb").read_bytes())
            for folder in ("solutions", "exercises")
        )
        for student in STUDENTS:
            path = scratch / "submitted" / student / name / f"{name}.ipynb"
            path.parent.mkdir(parents=True)
            path.write_text(json.dumps(filled_in(released, answers(name, master, student))), encoding="utf-8")


def answers(name: str, master: Notebook, student: str) -> dict[str, str]:
    """What a simulated student writes, by grade id."""
    model = {
        cell["id"]: "".join(line for line in cell["source"] if "SOLUTION" not in line)
        for cell in master["cells"]
        if cell["metadata"]["nbgrader"]["solution"]
    }
    model["student-id"] = f"student_id = {student!r}"
    match STUDENTS[student]:
        case "blank":
            return {}
        case "partly right":
            return dict(list(model.items())[: len(model) // 2 + 1])
        case "mistaken":
            return model | mistaken_answers(name, student)
    return model


def filled_in(released: Notebook, written: dict[str, str]) -> Notebook:
    notebook = copy.deepcopy(released)
    for cell in notebook["cells"]:
        cell["source"] = written.get(cell["id"], cell["source"])
    return notebook


def mistaken_answers(name: str, student: str) -> dict[str, str]:
    """A named mistake in every second by-hand answer. The model answers carry it into the steps between."""
    problem, turn = getattr(problems, name)(student), (int(student[-1]) + 1) % 2
    checks = vars(import_module(f"oobtools.checks.{name}")).values()
    by_hand = [check for check in checks if isinstance(check, Value) and check.name.startswith("my_")]
    written = {}
    for number, question in enumerate(by_hand[1::2]):
        wrong = list(question.calculation.wrong_answers(**question.facts(problem)).values())
        value = question.form.read(wrong[turn if number else 0])
        typed = np.where(pd.isna(value), np.array(None), value).tolist()
        written[question.name.replace("_", "-")] = f"{question.name} = {typed!r}"
    return written
