"""An instructor's own question, starting from the example in the docs."""

import io
import json
import re
import subprocess
import sys
import zipfile
from dataclasses import replace
from itertools import product

import pytest
from support import guide
from support.classroom import needs_confinement
from support.graders import UNCONFINED, marks_from_both
from support.term import answered, cell, make_course, notebook, run

from oobgrader.files import save
from oobgrader.gradebook import totals
from oobgrader.master import typed_id
from oobgrader.master.notebooks import load_assignment
from oobtools.checks import Calculation, Mistake, Numbers, Value
from oobtools.cli.course import load_course
from oobtools.problems import Sheet, Table

pytestmark = pytest.mark.slow

FILE = guide.QUESTION_FILE
ARITHMETIC = re.compile(rb"\*\* ?-years|def right|paid in advance|first payment|valued at the end|s3cret")
IMPORTED_ABOVE = {"sheet": "import annuity as a\nproblem = a.numbers(student_id)\nproblem"}


def course_with(root, file=FILE, files=None, extra=(), **sources):
    cells = guide.cells(guide.OWN_QUESTION)
    for made in cells:
        made["source"] = sources.get(made["metadata"]["nbgrader"]["grade_id"].replace("-", "_"), made["source"])
    course = make_course(root, pension=notebook(*cells, *extra))
    for name, text in {"annuity.py": file, **(files or {})}.items():
        (course / "source/pension" / name).write_text(text)
    return course


def worth(student, first_payment=1):
    """From what the student is shown, a payment at a time."""
    exec(FILE, question := {"__name__": "builtins"})
    shown = repr(question["numbers"](student))
    payment, years, rate = map(float, re.search(r"pays (\d+) .* of (\d+) years, at ([\d.]+)%", shown).groups())
    return round(sum(payment / (1 + rate / 100) ** (first_payment + year) for year in range(int(years))), 2)


def hand_in(course, **answers):
    for student, answer in answers.items():
        (folder := course / "submitted" / student / "pension").mkdir(parents=True)
        written = {"your-id": f"student_id = {student!r}", "value": answer}
        (folder / "pension.ipynb").write_text(answered(course / "release/pension/pension.ipynb", **written))
        (folder / "annuity.py").write_bytes((course / "release/pension/annuity.py").read_bytes())


def hand_in_three(course):
    values = {"right": worth("right"), "due": worth("due", first_payment=0), "pasted": worth("model-answers")}
    hand_in(course, **{student: f"my_value = {value}" for student, value in values.items()})


def results(course):
    return {result.student_id: result for result in totals.read(load_course(course), "pension")}


def unpacked(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


@pytest.mark.parametrize("is_hidden", [False, True])
def test_the_example_is_released_graded_alike_by_both_graders_and_counted(tmp_path, capsys, is_hidden):
    course = course_with(tmp_path / "ours", **({"test_value": guide.HIDDEN_TEST} if is_hidden else {}))
    status, said = run(course, capsys, "release", "pension")
    assert status == 0 and "Worth knowing" not in said and ("(only Annuity, numbers)" in said) == is_hidden, said
    hand_in_three(course)
    marked = {student: (it.score, it.status) for student, it in marks_from_both(course, "pension").items()}
    assert marked == {"right": (2, "graded"), "due": (0, "graded"), "pasted": (0, "graded")}
    told = re.search(r"```text\n(.*)\nReread", guide.section(guide.OWN_QUESTION))[1]
    page = (course / "feedback/due/pension/pension.html").read_text()
    assert told in page and "Lecture 3" in page
    assert re.search(r"Lecture 3.*paid in advance: 1 student", (course / "reports/pension.html").read_text(), re.S)

    with zipfile.ZipFile(course / "handouts/pension.zip") as archive:
        archive.extractall(home := tmp_path / "home")
    (home / "pension.ipynb").write_bytes((course / "submitted/due/pension/pension.ipynb").read_bytes())
    checked = subprocess.run(
        [sys.executable, "-m", "oobtools", "check", "pension.ipynb"], cwd=home, capture_output=True
    )
    assert (told.encode() in checked.stdout) != is_hidden, checked


@pytest.mark.parametrize("options", [pytest.param([], marks=needs_confinement), ["--unconfined"]])
@pytest.mark.parametrize("imports", [{}, IMPORTED_ABOVE])
def test_a_hidden_checks_arithmetic_reaches_no_student(tmp_path, capsys, options, imports):
    file = (
        '"""s3cret"""\n' + FILE.replace("    draw = ", "    # s3cret\n    draw = ") + "assert right(1, 1, 1) == 0.5\n"
    )
    test = re.sub(r"from .*\n\n", "a.", guide.HIDDEN_TEST) if imports else guide.HIDDEN_TEST
    course = course_with(tmp_path, file, test_value=test, **imports)
    assert run(course, capsys, "release", "pension")[0] == 0
    look = "print('seen:', open('annuity.py').read())"
    hand_in(course, looks=f"{look}\nmy_value = {worth('looks')}")
    run(course, capsys, "grade", "pension", *options)
    run(course, capsys, "feedback", "pension")
    page = (course / "feedback/looks/pension/pension.html").read_bytes()
    assert results(course)["looks"].score == 2 and b"An annuity pays {self" in page
    received = [page, *(path.read_bytes() for path in (course / "release/pension").iterdir())]
    received += [
        unpacked((course / it).read_bytes()) for it in ("handouts/pension.zip", "reports/pension-feedback.zip")
    ]
    assert ARITHMETIC.search(file.encode()) and not any(map(ARITHMETIC.search, received))


@needs_confinement
def test_graded_code_cannot_borrow_a_visible_check_or_change_its_numbers(tmp_path, capsys):
    course = course_with(tmp_path)
    run(course, capsys, "release", "pension")
    hand_in(
        course,
        borrows="import annuity\nmy_value = annuity.present_value.calculation.answer(**vars(problem))",
        redraws=f"problem = numbers('model-answers')\nmy_value = {worth('model-answers')}",
        checks=f"my_value = {worth('checks')}\nfrom annuity import present_value\npresent_value(problem, my_value)",
        calls="from annuity import right\nmy_value = right(problem.payment, problem.years, problem.rate)",
    )
    run(course, capsys, "grade", "pension")
    marked = {student: (it.score, it.status) for student, it in results(course).items()}
    assert marked == {"checks": (2, "graded"), **dict.fromkeys(["borrows", "redraws", "calls"], (0, "review"))}


def test_one_file_may_hold_a_visible_check_and_a_hidden_one(tmp_path, capsys):
    file = FILE + "def s3cret(payment, years): return payment * years\n"
    file += "years = Value('my_total', Calculation(s3cret, {}), Numbers('a sum'))\n"
    test = guide.HIDDEN_TEST.replace("present_value", "years").replace("my_value", "my_total")
    extra = [cell("my_total = problem.payment * problem.years", "total", solution=True)]
    extra += [cell(test, "test-total", grade=True, locked=True, points=1)]
    course = course_with(tmp_path, file, extra=extra)
    status, said = run(course, capsys, "release", "pension")
    given = (course / "release/pension/annuity.py").read_text()
    assert status == 0 and "def right" in given and "s3cret" not in given, said


def test_sorting_in_place_changes_no_check_and_a_slip_is_charged_once(tmp_path, capsys):
    file = """from pathlib import Path
from oobtools.checks import Calculation, Mistake, Numbers, Value
from oobtools.problems import Draws, Sheet
LAST = int((Path(__file__).parent / "data/last.txt").read_text())
class Claims(Sheet):
    xs: list
    def blocks(self): return f"$ and $: {self.xs}"
def numbers(student_id): return Claims(student_id, [Draws("xs", student_id).integer(50, 99), 20, LAST])
SORTED = Mistake("sorted", "", "Keep the order.")
present_value = Value("my_value", Calculation(lambda xs: xs[0], {SORTED: lambda xs: xs.sort() or xs[0]}), Numbers("x"))
more = Value("my_more", Calculation(lambda pv, xs: pv + xs[2], {}), Numbers("x"), builds_on=("pv", present_value))
"""
    test = "from annuity import more\nmore.mark(lambda: problem, lambda: my_more, after=lambda: my_value)"
    extra = [cell(test, "test-more", grade=True, locked=True, points=1)]
    course = course_with(tmp_path / "ours", file, extra=extra, value="my_value = problem.xs[0]; my_more = my_value + 7")
    save(course / "source/pension/data/last.txt", b"7")
    status, said = run(course, capsys, "release", "pension")
    assert status == 0 and "Worth knowing" not in said, said
    after = "; my_more = my_value + 7"
    right, slip = f"my_value = problem.xs[0]{after}; problem.xs.sort()", f"problem.xs.sort(); my_value = 20{after}"
    hand_in(course, right=right, slip=slip)
    assert {student: it.score for student, it in marks_from_both(course, "pension").items()} == {"right": 3, "slip": 1}


@needs_confinement
def test_marks_lost_after_overwriting_a_file_of_the_masters_are_reviewed(tmp_path, capsys):
    course = course_with(tmp_path, files={"requirements.txt": "numpy"})
    run(course, capsys, "release", "pension")
    hand_in(course, writes="open('requirements.txt', 'w').write('x')\nmy_value = 1", wrong="my_value = 1")
    run(course, capsys, "grade", "pension")
    assert {student: it.status for student, it in results(course).items()} == {"writes": "review", "wrong": "graded"}


def test_a_step_may_follow_from_the_rounded_answer_or_from_the_unrounded_one():
    class Loan(Sheet):
        rate: float

    slip = Mistake("one more", "", "")
    factor = Value("a", Calculation(lambda rate: 1 / rate, {slip: lambda rate: 1 / rate + 1}), Numbers("", 4))
    total = Value("b", Calculation(lambda a: 1e5 * a, {}), Numbers("", 2), builds_on=("a", factor))
    for exact in (1 / 0.07, 1 / 0.07 + 1):
        for typed, carried in product([exact, round(exact, 4)], [exact, round(exact, 4), round(exact, 6)]):
            total(Loan("x", 0.07), round(1e5 * carried, 2), after=lambda typed=typed: typed)
        with pytest.raises(AssertionError, match="not right"):
            total(Loan("x", 0.07), 1e5 * exact + 0.2, after=lambda exact=exact: round(exact, 4))
    total(Loan("x", 0.07), 1e5 / 0.11, after=lambda: 1 / 0.11)
    with pytest.raises(AssertionError, match="more digits of a than you typed"):
        total(Loan("x", 0.07), 1e5 / 0.11, after=lambda: round(1 / 0.11, 4))
    # The first step is rounded, and the second is not.
    payment = Value("b", Calculation(lambda a: 1e5 / a, {}), Numbers("", 2), builds_on=("a", factor))
    in_all = Value("c", Calculation(lambda b: 360 * b, {}), Numbers("", 2), builds_on=("b", payment))
    in_all(Loan("x", 0.07), round(360 * 1e5 / 14.2857, 2), after=lambda: round(1e5 / 14.2857, 2))
    doubled = replace(payment, calculation=payment.calculation.also({slip: lambda a: 2e8 / a}))
    later = replace(in_all, builds_on=("b", doubled))
    later(Loan("x", 0.07), round(360 * 2e8 / 14.2857, 2), after=lambda: round(2e8 / 14.2857, 2))
    # A named mistake in the first step is carried in full through both of the others.
    in_all(Loan("x", 0.07), round(360 * 1e5 / (1 / 0.07 + 1), 2), after=lambda: round(1e5 / (1 / 0.07 + 1), 2))


def test_a_table_shows_each_number_in_full():
    assert Table({"x": [6240096.07, 1234.567, 0.1 + 0.2]}).text().split()[1:] == ["6240096.070", "1234.567", "0.300"]


def test_the_sweep_says_what_it_could_not_try_and_what_passes_once_rounded(tmp_path, capsys):
    file = FILE.replace("right(payment, years, rate) * (1 + rate)", "right(payment, years, rate) + 0.012")
    sheet = "from annuity import numbers\nfrom oobtools.checks import Value\nproblem = numbers(student_id, 0)"
    course = course_with(tmp_path, file.replace("numbers(student_id)", "numbers(student_id, part=0)"), sheet=sheet)
    said = run(course, capsys, "release", "pension")[1]
    assert "gives the right answer" in said and "draws from more than an ID" in said and "Move it to a question" in said


def test_a_visible_check_may_not_give_away_a_hidden_ones_computation(tmp_path, capsys):
    file = FILE + "twice = Value('my_twice', Calculation(lambda payment: 2 * right(payment, 1, 1), {}), Numbers('x'))"
    extra = [cell("from annuity import twice\ntwice(problem, 1)", "test-twice", grade=True, locked=True, points=1)]
    said = run(course_with(tmp_path, file, extra=extra, **HIDDEN), capsys, "release", "pension")[1]
    assert "present_value is hidden, but students would get its function right" in said


def test_a_class_that_a_visible_check_and_a_hidden_one_share_is_named(tmp_path, capsys):
    file = FILE.replace(
        "def right(payment, years, rate):", "class Loan: pass\ndef right(payment, years, rate):\n    Loan"
    )
    file += "paid = Value('payment', Calculation(lambda payment: Loan and payment, {}), Numbers('x'))"
    test = "from annuity import paid\npaid(problem, my_value and problem.payment)"
    extra = [cell(test, "test-paid", grade=True, locked=True, points=1)]
    said = run(course_with(tmp_path, file, extra=extra, **HIDDEN), capsys, "release", "pension")[1]
    assert "a hidden check uses Loan, which students get" in said


def test_the_sweep_counts_the_ids_for_which_a_mistake_passes(tmp_path, capsys):
    file = FILE.replace("right(payment, years, rate) * (1 + rate)", "right(payment, years, rate) + (years != 8)")
    exec(file, question := {"__name__": "builtins"})
    unlucky = [it for it in (f"student{number:02}" for number in range(1, 1001)) if question["numbers"](it).years == 8]
    said = run(course_with(tmp_path, file), capsys, "release", "pension")[1]
    assert '"paid in advance" gives the right answer' in said
    assert f"for {len(unlucky)} of 1,000 IDs, such as {unlucky[0]}." in said


HIDDEN = {"test_value": guide.HIDDEN_TEST}
WITH_A_METHOD = FILE.replace("    def blocks", "    def value(self): return 1\n    def blocks")
AS_A_METHOD = (FILE, WITH_A_METHOD.replace("Calculation(right,", "Calculation(lambda problem: problem.value(),"))


@pytest.mark.parametrize(
    ("change", "options", "why"),
    [
        (("integer(30, 90, 5)", "integer(0, 90, 5)"), {}, "my_value fails: ZeroDivisionError"),
        (("draw.integer(8, 25)", "8 + hash(student_id) % 9"), {}, "doesn't always give an ID the same numbers"),
        (("def right(payment, years,", "def right(payment, years, term,"), {}, "right takes term, but the facts"),
        (("DUE = ", "print(1)\nDUE = "), {}, "can't be divided between students and the grader at line 23"),
        (("DUE = ", "def right(): pass\nDUE = "), {}, "defines right a second time"),
        (("DUE = ", "DUE = = "), {}, "annuity.py can't be read"),
        (("    draw = ", "    right(1, 1, 1)\n    draw = "), HIDDEN, "would give students the function right"),
        (("    draw = ", "    present_value\n    draw = "), HIDDEN, "the hidden check present_value"),
        (("/ rate\n\n\nDUE", "/ rate + len(open('key.txt').read())\nDUE"), HIDDEN, "uses key.txt for a hidden check"),
        (("", ""), {**HIDDEN, "sheet": "from annuity import numbers, present_value"}, "no visible test uses it"),
        (("", ""), {"sheet": "from annuity import *"}, "Import by name"),
        (
            ("DUE = ", "from shared import LOW as wrong2\nDUE = wrong2 and "),
            HIDDEN,
            "uses shared.py for a hidden check",
        ),
        ((FILE, "A, B = 8, 2\n" + FILE.replace("(8, 25)", "(A, 25)").replace("=2)", "=B)")), HIDDEN, "students B with"),
        (AS_A_METHOD, HIDDEN, "would give students the function value"),
        (("Calculation(right,", "Calculation(lambda payment: payment,"), HIDDEN, "is the sheet's payment"),
        (("decimals=2))", "decimals=2)),"), {}, "present_value, which is not a Value"),
    ],
)
def test_an_unsound_question_is_not_released(tmp_path, capsys, change, options, why):
    course = course_with(tmp_path, FILE.replace(*change), {"key.txt": "", "shared.py": "LOW = 1"}, **options)
    status, said = run(course, capsys, "release", "pension")
    assert status == 1 and why in said and not (course / "release").exists(), said


def test_the_numbers_may_have_a_module_of_their_own(tmp_path, capsys):
    numbers, _, check = FILE.partition("def right")
    imports, _, numbers = numbers.partition("\n")
    sheet = "from sheets import numbers\nproblem = numbers(student_id)"
    helper = "from oobtools.checks import regression\nprint(ValueError)"  # which is no question file
    files = {"sheets.py": numbers, "helper.py": helper}
    course = course_with(tmp_path, f"{imports}\ndef right{check}", files, sheet=sheet, **HIDDEN)
    status, said = run(course, capsys, "release", "pension")
    assert status == 0 and "Worth knowing" not in said and not (course / "release/pension/annuity.py").exists(), said
    (folder := course / "submitted/a/pension").mkdir(parents=True)
    (folder / "pension.ipynb").write_text(answered(course / "source/pension/pension.ipynb", **{"test-value": ""}))
    assert "reserved for the model answers" in run(course, capsys, "grade", "pension", *UNCONFINED)[1]
    assert results(course)["a"].score == 2


MAKER = """class Maker:
    def make(self, it=None): return drawn(it)
    def again(self, it): return self.make(it)
class Late:
    def __post_init__(self): drawn(self.it)
    def of(cls, it): return cls(it)
"""
MAKERS = ["Maker.make", "Maker().again", "Late", "Late.of"]


@pytest.mark.parametrize(
    "numbers", ["numbers = lambda it: drawn(it)", *map("def numbers(it): return {}(it)".format, MAKERS)]
)
def test_the_id_is_found_however_the_file_comes_to_its_draws(tmp_path, numbers):
    file = FILE.replace("def numbers", "def drawn") + f"{MAKER}\n{numbers}"
    assignment = load_assignment(load_course(course_with(tmp_path, file)), "pension")
    assert typed_id.find(assignment.masters[0], assignment.draws).variable == "student_id"


def test_a_sheets_helper_is_no_draw_and_a_question_with_none_is_told_of(tmp_path, capsys):
    file = FILE.replace("    def blocks", "    def monthly(rate): return rate / 12\n    def blocks")
    sheet = "import annuity\nrate = 0.05\nproblem = annuity.Annuity('x', 1, 1, 0.1)\nannuity.Annuity.monthly(rate)"
    course = course_with(tmp_path, file, sheet=sheet, value="my_value = 0.91", **HIDDEN)
    assert "IDs are not checked, since no call was found" in run(course, capsys, "release", "pension")[1]


def test_the_numbers_must_be_drawn_in_a_locked_cell(tmp_path, capsys):
    master = course_with(tmp_path) / "source/pension/pension.ipynb"
    unlocked = json.loads(master.read_text())
    unlocked["cells"][1]["metadata"] = {}
    master.write_text(json.dumps(unlocked))
    status, said = run(tmp_path, capsys, "release", "pension")
    assert status == 1 and "Make it a read-only cell" in said


def test_grade_says_if_the_whole_file_is_in_the_release_folder(tmp_path, capsys):
    course = course_with(tmp_path, **HIDDEN)
    run(course, capsys, "release", "pension")
    hand_in_three(course)
    (course / "release/pension/annuity.py").write_text(FILE)
    assert "The release folder has all of annuity.py" in run(course, capsys, "grade", "pension", "--unconfined")[1]
