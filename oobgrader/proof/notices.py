"""What comes from the master is told to the instructor once, and not with each student's mark."""

import logging
import textwrap
from collections.abc import Iterator

from oobgrader import names, scoring
from oobgrader.master import trust, typed_id
from oobgrader.master.notebooks import Master, MasterCell
from oobgrader.master.plan import FileUse, Plan, Way

log = logging.getLogger(__name__)

_WAYS = {
    Way.CONFIRMED: "as in nbgrader, and the judge confirms a pass",
    Way.PLAIN: "as in nbgrader",
    Way.JUDGE: "in the judge alone, because it imports a module of answers",
}


def notices(plan: Plan) -> Iterator[str]:
    for master in plan.assignment.masters:
        for test in master.tests:
            yield from (f"{master.name}.ipynb, test {test.name}: {notice}" for notice in _about_test(plan, test))
        if tagged := [it.name for it in master.cells if it.is_tagged_to_skip and it.role in ("test", "answer")]:
            yield f"{master.name}.ipynb: these cells are run, though nbgrader would skip them: {', '.join(tagged)}."
        if refused := [it.name for it in master.cells if plan.cells[it].does_without]:
            yield (
                f"{master.name}.ipynb: these cells want a module, program, environment variable or file that they "
                f"don't have during grading: {', '.join(refused)}. For a file elsewhere, see Oobtools.readable."
            )
        if unproved := [test.name for test in master.tests if plan.cells[test].is_unproved]:
            yield (
                f"{master.name}.ipynb: these tests went unproved, because their answers have no model. They are marked "
                f"as nbgrader marks them: {', '.join(unproved)}."
            )
        yield from (f"{master.name}.ipynb: {notice}" for notice in _about_the_id(plan, master))
        if trusted := _taken_on_trust(plan, master):
            yield (
                f"{master.name}.ipynb: the judge takes these variables as the student's notebook has them, since the "
                f"model answers change them, they are slow to make or they come from a file that students don't get. "
                f"A student could change them too: {trusted}."
            )
    if written := [name for name, use in plan.files.items() if use.is_written]:
        yield (
            "The notebook writes these files, so the copies beside the master are left out of grading, though "
            f"nbgrader would let them pass for a student's: {', '.join(written)}."
        )
    if emptied := plan.folders_for_results():
        yield (
            "That empties these folders, which students may not have. A notebook is run with them, as in nbgrader. "
            f"If anything in it fails, a better run without them counts: {', '.join(emptied)}."
        )
    if shown := [name for name, use in plan.files.items() if use is FileUse.SHOWN_AND_WRITTEN]:
        yield (
            "Students do see your copy of these pictures, since the prose shows them. If one is a model answer's "
            f"result that they shouldn't see, delete it or list it in Oobtools.keep_back: {', '.join(shown)}."
        )
    if unclear := [name for name, use in plan.files.items() if use.is_for_marks_alone]:
        yield (
            "Nothing shows whether students have these files. So their code gets them for its "
            f"marks, but not for its feedback page. List them in Oobtools.hand_out or keep_back: {', '.join(unclear)}."
        )
    hidden = [name for name, use in plan.files.items() if use is FileUse.HIDDEN_TESTS]
    if released := [name for name in hidden if (plan.assignment.release_folder / name).is_file()]:
        yield (
            "These files are in the release folder, but only hidden tests open them, so students' code has them only "
            f"there. If it may need them, list them in Oobtools.hand_out: {', '.join(released)}."
        )
    for question in (it for it in plan.assignment.questions if it.hidden):
        if plan.assignment.released(question.name) == plan.assignment.files[question.name]:
            yield (
                f"The release folder has all of {question.name}, with its hidden checks, as nbgrader's own "
                "`generate_assignment` copies it. Run `oobtools release`, which gives students only their part."
            )
    if notebooks := [name for name, use in plan.files.items() if name.endswith(".ipynb") and use is FileUse.USED]:
        yield f"Students' code is given these notebooks, which nbgrader would leave out: {', '.join(notebooks)}."


def _about_the_id(plan: Plan, master: Master) -> Iterator[str]:
    drawings, typed = typed_id.drawings(master, plan.assignment.draws), typed_id.find(master, plan.assignment.draws)
    questions, code = plan.assignment.questions, [cell for cell in master.cells if cell.kind == "code"]
    unlocked = [it.cell for it in drawings if it.typed and it.cell.role not in ("locked", "test")]
    if drawings and not typed:
        yield (
            f"students' IDs are not checked, since it isn't clear where {drawings[0].cell.name} takes one from. "
            "Have them set one variable in an answer cell, and pass it to the call that draws their numbers."
        )
    elif not drawings and any(it.module in names.imported(cell.model) for it in questions for cell in code):
        yield "students' IDs are not checked, since no call was found that draws their numbers from one."
    elif unlocked:
        yield f"students could draw their numbers from another ID than they give. Make {unlocked[0].name} read-only."


def _taken_on_trust(plan: Plan, master: Master) -> str:
    found = set[str]()
    locked = {cell: plan.cells[cell] for cell in master.cells if cell.role == "locked"}
    not_run = [cell for cell, its in locked.items() if its.is_heavy or its.lent_files]
    taken = frozenset[str]().union(*(names.defined(cell.model) for cell in not_run))
    for test in plan.tests(master, Way.CONFIRMED, Way.JUDGE):
        found |= plan.cells[test].students_names | (taken & trust.reads(master, test, test.model))
    return ", ".join(sorted(found))


def _about_test(plan: Plan, test: MasterCell) -> Iterator[str]:
    cell = plan.cells[test]
    if cell.models_failure:
        yield f"the model answer fails it.\n{textwrap.indent(cell.models_failure, '    ')}"
    if cell.why_plain:
        yield f"the judge can't guard it against tampering, because {cell.why_plain}."
    if test.points and (cell.models_value in scoring.TRUE or scoring.uncounted(cell.models_value) is not None):
        yield (
            f"it ends in {cell.models_value}. As in nbgrader, a truth value, a negative number or a NumPy number "
            "there makes no difference to the mark. If it is meant to, put it in an `assert`, or in `float()`."
        )
    if test.points and cell.sees_loaded_modules:
        yield (
            "it looks in sys.modules. NumPy, matplotlib and the installed libraries that the master or the class "
            "imports may be there during grading, so its marks may differ from nbgrader's. Look in `globals()` instead."
        )
    if test.points and cell.model_warns:
        yield "even the model answer gets a warning in it. That costs nothing here, but nbgrader would give 0."


def tell(plan: Plan) -> None:
    """For `grade --verbose`."""
    log.info("The model answers were run, which gave this plan:")
    for master in plan.assignment.masters:
        for test in master.tests:
            log.info("  Test %s runs %s.", test.name, _WAYS[plan.cells[test].way])
    for name, use in plan.files.items():
        verdict = "can" if use.is_for_students_code else "can't"
        log.info("  The student's code %s read %s, because %s.", verdict, name, use.value)
