"""Assignments in the browser, from the click on the page to the marks."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from support import lite
from support.assignments import BY_HAND, ROOT, master
from support.graders import marks_from_both
from support.lite import SLOWLY, Student, served, sources

from oobtools import simulation

pytestmark = pytest.mark.site
IN_BROWSER = ["inclusion", "regression", "classification", "trees"]
RELEASED = json.loads((ROOT / "exercises/regression/regression.ipynb").read_bytes())


def graded(notebook, course):
    simulation.make_course(ROOT, course, ["regression"])
    for other in list(simulation.STUDENTS)[1:]:
        shutil.rmtree(course / "submitted" / other)
    (course / "submitted/student01/regression/regression.ipynb").write_text(json.dumps(notebook))
    return marks_from_both(course, "regression")["student01"]


def test_a_student_finishes_regression_and_both_graders_give_the_total_that_was_shown(context, home, tmp_path):
    student = Student(context, home, "regression")
    answers = simulation.answers("regression", "student01")
    stubs = {name: text.splitlines()[0] for name, text in sources(RELEASED).items() if name in answers}
    slip = "my_counts = (problem.inbag > 0).sum(axis=1)"
    for name, code in (answers | {"my-counts": slip}).items():
        student.type(stubs[name], code)
    student.run_all()
    expect(student.total).to_have_text("Marks so far: 19 of 20")
    with context.expect_page() as opened:
        student.sees("my_counts matches a known mistake").get_by_role("link").click()
    expect(opened.value.locator(":target")).to_be_attached(timeout=SLOWLY)
    assert opened.value.url.startswith(f"{home}book/0")

    student.type(slip, answers["my-counts"])
    student.run_all()
    expect(student.total).to_have_text("Marks so far: 20 of 20")
    expect(student.total).to_be_in_viewport()
    student.type("student_id = 'student01'", "student_id = 'student01'  # the last edit")
    name, notebook = student.download()
    assert name == "regression.ipynb" and sources(notebook)["student-id"].endswith("the last edit")
    assert notebook["metadata"]["kernelspec"] == RELEASED["metadata"]["kernelspec"]
    assert notebook["metadata"]["language_info"]["version"].startswith("3.14.")  # as docs/publishing.md says
    assert notebook["metadata"]["language_info"]["platform"] == "emscripten"
    nbformat.validate(nbformat.reads(json.dumps(notebook), as_version=4))

    result = graded(notebook, tmp_path / "full/ours")
    assert (result.score, result.status) == (20, "graded")

    student.type("def weighted_mse", answers["weighted-mse"].replace("def weighted_mse", "def renamed"))
    student.run_all()
    result = graded(student.download()[1], tmp_path / "renamed/ours")
    assert result.score < 20
    expect(student.total).to_have_text(f"Marks so far: {result.score:g} of 20")


def test_an_answers_cell_that_was_copied_or_split_is_graded_as_it_was_shown(context, home, tmp_path):
    """Each piece carries the answer's label, and a grader marks the last one that has it."""
    student = Student(context, home, "regression")
    student.type("student_id =", "student_id = 'student01'")
    student.type("my_counts =", "my_counts = 0")
    student.press("my_counts = 0", "c")
    student.type("my_counts = 0", "left_out = problem.inbag == 0\nmy_counts = left_out.sum(axis=1)")
    for key in ("Home", "Control+Shift+Minus"):
        student.page.keyboard.press(key)
    student.press("check.counts.mark", "v")
    expect(student.cell("my_counts = 0")).to_be_visible()
    student.run_all()
    expect(student.total).to_have_text("Marks so far: 1 of 20")
    notebook = student.download()[1]
    assert graded(notebook, tmp_path / "ours").score == 1
    assert len(sources(notebook)) == len(notebook["cells"]) == len(RELEASED["cells"]) + 2


@pytest.mark.usefixtures("no_python")
def test_work_survives_a_reload_a_closed_tab_a_second_tab_and_a_new_release(context, home):
    student = Student(context, home, "regression")
    student.type("my_counts =", "my_counts = 'first'")
    student.type("my_mse =", "my_mse = 'withdrawn'")
    student.page.keyboard.press("Escape")
    student.page.keyboard.press("b")
    student.page.keyboard.press("Enter")
    student.page.keyboard.insert_text("my_own_cell = 1")
    student.wait_until_saved()
    student.page.reload()
    student.wait_for_notebook()
    student.type("my_counts = 'first'", "my_counts = 'second'")
    student.wait_until_saved()
    student.page.close()

    earlier = Student(context, home, "regression")
    earlier.type("my_counts = 'second'", "my_counts = 'third'")
    earlier.wait_until_saved()
    # Stored work must open in every later release, so the name that it is stored under must stay.
    stores = earlier.page.evaluate("async () => (await indexedDB.databases()).map((it) => it.name)")
    assert "JupyterLite Storage - /a%20course/lite/" in stores

    changes = {"ask-my-counts": "A clearer question.", "my-counts": "# a new stub", "my-losses": "# a newer stub"}
    release = simulation.filled_in(RELEASED, changes)
    release["cells"] = [cell for cell in release["cells"] if cell["id"] != "my-mse"]
    context.route("**/files/regression/regression.ipynb", lambda route: route.fulfill(json=release))
    later = Student(context, home, "regression")
    expect(earlier.button("Continue here")).to_be_visible(timeout=SLOWLY)
    now = sources(later.download()[1])
    assert [now[name] for name in changes] == ["A clearer question.", "my_counts = 'third'", "# a newer stub"]
    texts = list(now.values())
    after = texts.index(now["ask-my-mse"]) + 1
    assert texts[after : after + 2] == ["my_mse = 'withdrawn'", "my_own_cell = 1"]
    assert len(texts) == len(release["cells"]) + 2


@pytest.mark.usefixtures("no_python")
def test_starting_afresh_warns_first_and_a_downloaded_copy_brings_the_work_back(context, home):
    student = Student(context, home, "regression")
    student.type("my_counts =", "my_counts = 'mine'")
    _, copy = student.download()
    for choice, expected in (("Cancel", sources(copy)), ("Erase my answers", sources(RELEASED))):
        student.button("Your work").click()
        expect(student.page.locator("dialog[open]")).to_contain_text(home)
        student.button("Start afresh").click()
        student.button(choice).click()
        student.wait_until_saved()
        assert sources(student.download()[1]) == expected

    def open_copy(content):
        student.button("Your work").click()
        with student.page.expect_file_chooser() as chooser:
            student.button("Open a downloaded copy").click()
        chooser.value.set_files({"name": "copy (1).ipynb", "mimeType": "text/plain", "buffer": content})

    for wrong in (b"", b"[]", (ROOT / "exercises/inclusion/inclusion.ipynb").read_bytes()):
        open_copy(wrong)
        expect(student.status).to_contain_text("nothing was changed", timeout=SLOWLY)
    retyped = json.loads(json.dumps(copy))
    (mine,) = (cell for cell in retyped["cells"] if "my_counts = 'mine'" in "".join(cell["source"]))
    mine["cell_type"] = "markdown"
    open_copy(json.dumps(retyped).encode())
    student.button("Erase my answers").click()
    expect(student.cell("my_counts = 'mine'")).to_be_attached(timeout=SLOWLY)
    assert sources(student.download()[1]) == sources(copy)


@pytest.mark.usefixtures("no_python")
def test_two_courses_on_one_host_keep_their_own_work(context, lite_site, tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).symlink_to(lite_site)
    with served(tmp_path) as host:
        first = Student(context, f"{host}one/", "own")
        first.type("answer =", "answer = 'one'")
        first.wait_until_saved()
        second = Student(context, f"{host}two/", "own")
        assert "answer = ..." in sources(second.download()[1]).values()
        assert "answer = 'one'" in sources(first.download()[1]).values()


def test_an_instructors_own_assignment_runs_and_an_endless_loop_can_be_stopped(context, home):
    student = Student(context, home, "own")
    student.type("answer =", "while True:\n    print('again')")
    student.button("Run all").click()
    student.sees("total 3.5")
    student.sees("printed too much")
    student.is_told("a loop that never ends, choose Stop")
    student.button("Stop").click()
    expect(student.status).to_contain_text("It was stopped", timeout=SLOWLY)
    student.type("while True", "print('mended', len(get_ipython().complete('helper.to')[1]))")
    student.button("Run all").click()
    student.sees("mended 1")
    assert student.download()[0] == "Week 1.ipynb"
    expect(student.total).to_be_empty()  # It has no cell that adds up marks.


def test_an_instructors_own_question_names_a_mistake(context, home):
    student = Student(context, home, "pension")
    student.type("# Like this: student_id", "student_id = 'student01'")
    due = "sum(problem.payment / (1 + problem.rate) ** t for t in range(problem.years))"
    student.type("# The present value", f"my_value = {due}")
    student.button("Run all").click()
    student.sees("my_value matches a known mistake: paid in advance")
    student.sees("For $5 or $6 it pays")


@pytest.mark.usefixtures("no_python")
@pytest.mark.parametrize(("width", "height"), [(360, 640), (320, 568), (740, 360)])
def test_a_phone_has_room_to_work(context, home, width, height):
    student = Student(context, home, "regression")
    student.page.set_viewport_size({"width": width, "height": height})
    student.type("my_counts =", "my_counts = 1")
    student.page.wait_for_function(
        "document.querySelector('.jp-Notebook').getBoundingClientRect().top < 130", timeout=9000
    )
    for name in ("Run all", "Stop", "Download notebook", "Your work"):
        expect(student.button(name)).to_be_in_viewport(ratio=1)
    expect(student.total).to_be_in_viewport(ratio=1)


def test_a_page_offers_the_browser_only_where_that_works(context, home, lite_site):
    for name in [*IN_BROWSER, "forest"]:
        article = BeautifulSoup((lite_site / f"book/assignments/{name}.html").read_bytes(), "html.parser").article
        assert article.select("a.handout") and bool(article.select("a.in-browser")) == (name != "forest")
    assert re.search(r"can.t run in the browser.*scikit-learn", article.get_text())

    page, asked = context.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    for root, shown in ((home, 1), (f"{lite_site.as_uri()}/", 0)):
        page.goto(f"{root}book/assignments/regression.html")
        expect(page.get_by_role("link", name="Download regression.zip")).to_be_visible()
        expect(page.get_by_role("link", name="Open in your browser")).to_have_count(shown)
    assert not [url for url in asked if "/html/lite/" in url or url.startswith(f"{home}lite/")]


NUMBERS = """
import numpy as np
from oobtools import problems

def plain(value):
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value

numbers = repr([[plain(it) for it in vars(getattr(problems, name)(f"é{k}")).values()] for k in range(100)])
"""


@pytest.mark.parametrize("name", IN_BROWSER)
def test_the_browsers_32_bit_python_gives_the_same_numbers_and_passes_the_model_answers(lite_site, name, tmp_path):
    cells = [cell for cell in master(name).cells if cell.cell_type == "code"]
    written = {"student-id": "student_id = f'é{k}'", **BY_HAND[name]}
    code = "\n".join(written.get(cell.id, cell.source) for cell in cells)
    program = f"name = {name!r}\n{NUMBERS}\nassert np.intp(0).nbytes == 4\n"
    program += f"for k in range(3):\n    exec({code!r}, {{'k': k}})\nprint(numbers)"
    (script := tmp_path / "program.py").write_text(program, encoding="utf-8")
    (pyodide,) = lite_site.glob("lite/pyodide-*")
    command = ["node", Path(lite.__file__).with_name("in_pyodide.mjs"), pyodide, lite_site / f"handouts/{name}.zip"]
    done = subprocess.run([*command, script], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr[-3000:]
    here = {"name": name}
    exec(NUMBERS, here)
    assert done.stdout.splitlines()[-1] == here["numbers"] and "is right" in done.stdout
