"""The shipped assignments."""

import tomllib
from importlib import import_module
from pathlib import Path

import nbformat

from oobtools.checks.function import Function
from oobtools.checks.value import Value

ROOT = Path(__file__).parents[2]
NAMES = sorted(path.stem for path in ROOT.glob("solutions/*/*.ipynb"))
BY_HAND = tomllib.loads(Path(__file__).with_name("by_hand.toml").read_text())


def master(name):
    return nbformat.read(ROOT / "solutions" / name / f"{name}.ipynb", as_version=4)


def released(name):
    return nbformat.read(ROOT / "exercises" / name / f"{name}.ipynb", as_version=4)


def questions(name):
    return [q for q in vars(import_module(f"oobtools.checks.{name}")).values() if isinstance(q, Value | Function)]


def run_model_answers(name, student):
    """Run the master, tests and all, with the by-hand answers worked for this student. Return its variables."""
    return run_master(name, {"student-id": f"student_id = {student!r}", **BY_HAND[name]})


def run_master(name, written):
    variables = {"__name__": "__main__"}
    for cell in master(name).cells:
        if cell.cell_type == "code":
            exec(written.get(cell.id, cell.source), variables)
    return variables
