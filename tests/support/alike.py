"""A simulated class on a shipped assignment, with planted copies.

A language model wrote each student's answers from the student versions alone, four students to a conversation.
"""

import json
import random
import shutil
from functools import cache
from pathlib import Path

from support.assignments import ROOT, master
from support.disguises import disguised

from oobtools import simulation

WRITTEN = {path.stem: path for path in [*simulation.WRITTEN.iterdir(), *Path(__file__).with_name("written").iterdir()]}
TUNED_ON, HELD_OUT = sorted(WRITTEN)[:24], sorted(WRITTEN)[24:]


@cache
def own_words(name, student):
    return simulation.in_own_words(WRITTEN[student], name)


def model_answers(name):
    """The code and the memo, as a student would paste them."""
    cells = {cell.id: cell.source for cell in master(name).cells if cell.id in own_words(name, "student01")}
    return {key: "\n".join(it for it in text.split("\n") if "SOLUTION" not in it) for key, text in cells.items()}


def make_course(root, name):
    for folder in ("solutions", "exercises"):
        shutil.copytree(ROOT / folder / name, root / folder / name)
    shutil.copy(ROOT / "nbgrader_config.py", root)


def notebook(name, student, written):
    """With the student's own ID, and right answers for their own numbers."""
    released = json.loads((ROOT / "exercises" / name / f"{name}.ipynb").read_bytes())
    return simulation.filled_in(released, simulation.by_hand(name, student, {}) | written)


def hand_in(root, name, student, handed_in):
    path = root / "submitted" / student / name / f"{name}.ipynb"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(handed_in))


def copy_of(name, student, written):
    """Renamed, commented and spaced afresh, with the cells in another order."""
    chance = random.Random(f"{name} {student}")
    copied = notebook(name, student, disguised(written, chance))
    chance.shuffle(copied["cells"])
    return copied


def make_class(root, name, honest, copied):
    """Returns the planted pairs."""
    make_course(root, name)
    for student in honest:
        hand_in(root, name, student, notebook(name, student, own_words(name, student)))
    for student in copied:
        hand_in(root, name, f"{student}-copy", copy_of(name, f"{student}-copy", own_words(name, student)))
    return {(student, f"{student}-copy") for student in copied}
