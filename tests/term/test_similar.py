"""`oobtools similar`, and the review for work that is like a public master's."""

import json
import random
import shutil
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import alike, lms
from support.assignments import NAMES
from support.disguises import recoded
from support.term import answered, cell, make_course, master, notebook, run, snapshot

from oobgrader.export import marks
from oobgrader.files import save
from oobgrader.master.notebooks import load_assignment
from oobgrader.similarity import runs
from oobgrader.similarity.compare import compare
from oobgrader.similarity.models import ModelAnswers
from oobtools.cli.course import load_course

pytestmark = pytest.mark.slow

FEW = alike.HELD_OUT[:6]


def pairs(root, capsys, name="trees", *options):
    status, said = run(root, capsys, "similar", name, "--output", "pairs.csv", *options)
    heading, *rows = lms.read_sheet(root / "pairs.csv")
    assert status == 0 and heading == ["student_a", "student_b", "score"], said
    assert [float(row[2]) for row in rows] == sorted((float(row[2]) for row in rows), reverse=True)
    return [tuple(row[:2]) for row in rows]


def test_disguised_copies_are_listed_and_honest_work_is_not(tmp_path):
    found = wrongly = planted = 0
    for turn, name in enumerate(NAMES):
        copies = alike.make_class(tmp_path / name, name, alike.HELD_OUT, alike.HELD_OUT[turn % 4 :: 4])
        done = compare(course := load_course(tmp_path / name), name)
        listed = {(pair.one.author, pair.other.author) for pair in done.pairs}
        found, planted = found + len(listed & copies), planted + len(copies)
        wrongly += len(listed.intersection(combinations(alike.HELD_OUT, 2)))
        model = ModelAnswers(load_assignment(course, name))
        assert not [work.author for work in done.of_the_class if model.found_in(work.pieces)]
    assert found >= 0.95 * planted and wrongly < 0.01 * len(NAMES) * len(list(combinations(alike.HELD_OUT, 2)))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(NAMES), st.sampled_from(sorted(alike.WRITTEN)), st.integers(0, 1000))
def test_names_comments_and_spacing_leave_the_runs_as_they_were(name, student, seed):
    source = next(text for text in alike.own_words(name, student).values() if "def " in text)
    texts = [recoded(source, random.Random(seed + turn)) for turn in range(2)]
    one, other = ([run.digest for run in runs.of(text, "python")] for text in texts)
    assert one and one == other


def test_a_class_keeps_its_runs_with_other_attributes_and_messages():
    source = "def put(self, sum_):\n  if sum_ < 0: raise ValueError({1!r})\n  self.{0} = self.{0} + sum_"
    found = [runs.of(source.format(*it), "python", "", it[:1]) for it in (("sum_", "too low"), ("held", "not so low"))]
    assert [run.digest for run in found[0]] == [run.digest for run in found[1]] != []
    queries = [runs.of(f"rows = pd.read_sql('select {it} from t', db).head()", "python") for it in "ab"]
    assert queries[0][0].digest != queries[1][0].digest


@pytest.mark.parametrize("name", NAMES)
def test_a_pasted_master_is_found_disguised_or_not_however_many_pasted_it(tmp_path, name):
    alike.make_course(tmp_path, name)
    alike.hand_in(tmp_path, name, "plain", alike.notebook(name, "plain", alike.model_answers(name)))
    for student in FEW:
        alike.hand_in(tmp_path, name, student, alike.copy_of(name, student, alike.model_answers(name)))
    listed = compare(load_course(tmp_path), name).pairs
    assert {pair.one.author for pair in listed if pair.other.author == "model answers"} == {"plain", *FEW}


def test_grade_reviews_a_paste_in_a_class_of_one_and_changes_no_mark(tmp_path, capsys):
    alike.make_course(tmp_path, "trees")
    alike.hand_in(tmp_path, "trees", "a", alike.notebook("trees", "a", alike.model_answers("trees")))
    assert "very like the model answers" in run(tmp_path, capsys, "grade", "trees", "--unconfined")[1]
    [result] = marks.read(load_course(tmp_path), "trees")
    assert (result.score, result.status) == (20, "review")
    assert "very like" not in (tmp_path / "feedback/a/trees/trees.html").read_text()


def test_a_setting_says_that_another_master_is_public(course, oobtools):
    model = alike.own_words("trees", "student01")["best-cut"].replace("def best_cut(x, y):", "def double(x, y=0):")
    texts = {"ps1": master(model, "assert callable(double)"), "short": master()}
    for name, text in texts.items():
        for folder in (course / "source" / name, course / "submitted/a" / name):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{name}.ipynb").write_text(text.replace("HIDDEN", "") if "submitted" in folder.parts else text)
    assert "very like" not in oobtools("grade", "ps1", "--unconfined")[1]
    with (course / "nbgrader_config.py").open("a") as config:
        config.write("c.Oobtools.public_masters = ['ps1', 'short']\n")
    assert "very like" in oobtools("grade", "ps1", "--unconfined")[1]
    assert "very like" not in oobtools("grade", "short", "--unconfined")[1]
    shutil.rmtree(course / "source/short")
    assert "public_masters lists short" in oobtools("grade", "ps1", "--unconfined")[1]


def test_the_page_shows_text_as_text_and_the_report_links_to_it(tmp_path, capsys):
    alike.make_class(tmp_path, "trees", FEW, [])
    written = {key: f"{text}  # <script>" for key, text in alike.own_words("trees", FEW[0]).items()}
    alike.hand_in(tmp_path, "trees", "=cmd", alike.notebook("trees", "=cmd", written))
    (tmp_path / "submitted/broken/trees").mkdir(parents=True)
    run(tmp_path, capsys, "grade", "trees", "--unconfined")
    before = marks.read(load_course(tmp_path), "trees"), snapshot(tmp_path / "feedback")
    assert pairs(tmp_path, capsys) == [("'=cmd", FEW[0])]
    assert before == (marks.read(load_course(tmp_path), "trees"), snapshot(tmp_path / "feedback"))
    page = (tmp_path / "reports/trees-similar.html").read_text()
    assert "<mark>" in page and "&lt;script&gt;" in page and "<script>" not in page and "broken: there is no" in page
    assert 'href="trees-similar.html"' in (tmp_path / "reports/trees.html").read_text()


def test_teammates_are_no_pair(tmp_path, capsys):
    planted = alike.make_class(tmp_path, "trees", FEW, FEW[:2])
    assert set(pairs(tmp_path, capsys)) == planted
    teams = lms.write_sheet(tmp_path / "teams.csv", [["id", "team"], [FEW[0], "A"], [f"{FEW[0]}-copy", "A"]])
    run(tmp_path, capsys, "roster", teams, "--groups", "team", "--assignment", "trees")
    assert pairs(tmp_path, capsys) == [(FEW[1], f"{FEW[1]}-copy")]


def test_a_copied_memo_is_enough(tmp_path, capsys):
    alike.make_class(tmp_path, name := "interpretation", FEW, [])
    written = alike.own_words(name, "student01") | {"memo": alike.own_words(name, FEW[2])["memo"]}
    alike.hand_in(tmp_path, name, "a", alike.copy_of(name, "a", written))
    assert pairs(tmp_path, capsys, name) == [("a", FEW[2])]


@pytest.mark.parametrize("layout", ["", "submitted", "loose", "zipped"])
def test_an_earlier_years_work_is_compared_with_this_years_alone(tmp_path, capsys, layout):
    now, then = tmp_path / "now", tmp_path / "then"
    alike.make_class(now, "trees", FEW[:3], [])
    alike.make_class(then, "trees", FEW[3:], [FEW[0], FEW[3]])
    for path in then.glob("submitted/*/trees/*"):
        save(then / "loose" / f"{path.parent.parent.name}.ipynb", path.read_bytes())
    for name in ("trees", "forest"):  # one student's unpacked zip, and another assignment
        written = alike.notebook(name, "a", alike.own_words(name, "student01"))
        save(then / f"loose/a/{name}/{name}.ipynb", json.dumps(written).encode())
    shutil.make_archive(then / "zipped/submissions", "zip", then / "loose")
    [(ours, theirs)] = pairs(now, capsys, "trees", "--with", then / layout)
    assert ours == FEW[0] and f"{FEW[0]}-copy" in theirs
    for folder in (now, then / "exercises/nothing"):
        assert run(now, capsys, "similar", "trees", "--with", folder)[0] == 1


def test_what_was_handed_out_is_no_likeness_even_in_a_class_of_two(tmp_path, capsys):
    given = alike.own_words("trees", "student01")["best-cut"]
    stub = f"{given}\n### BEGIN SOLUTION\npass\n### END SOLUTION"
    course = make_course(tmp_path, ps1=notebook(cell(stub, "answer", solution=True)))
    for student in "ab":
        (course / f"submitted/{student}/ps1").mkdir(parents=True)
        work = json.loads(answered(course / "source/ps1/ps1.ipynb", answer=f"{given}\nprint('{student}')"))
        work["cells"].append(cell(recoded(given, random.Random(student))))
        (course / f"submitted/{student}/ps1/ps1.ipynb").write_text(json.dumps(work))
    assert pairs(course, capsys, "ps1") == []


def test_a_builtins_name_and_the_way_that_lines_are_broken_hide_nothing():
    plain = "total = 0\nn = len(xs)\nfor x in xs:\n    total = total + x * x / n"
    changed = plain.replace("total", "sum").replace("0\n", "0; ").replace("+ ", "+ \\\n        ")
    one, other = ([run.digest for run in runs.of(text, "python")] for text in (plain, changed))
    assert one and one == other


def test_type_hints_hide_nothing():
    source = "total{0} = 0\nfor x in xs:\n    total += x * x\nself.mean{0} = total / len(xs)"
    found = [runs.of(source.format(hint), "python", "", ["mean"]) for hint in ("", ": dict[str, np.ndarray]")]
    assert [run.digest for run in found[0]] == [run.digest for run in found[1]] != []


def test_a_quotation_from_a_reading_that_was_handed_out_is_no_likeness(tmp_path, capsys):
    reading = alike.own_words("interpretation", "student01")["memo"]
    course = make_course(
        tmp_path,
        ps1=notebook(
            cell("See reading.md.", kind="markdown"),
            cell("A model.", "essay", "markdown", solution=True, grade=True, points=1),
        ),
    )
    for student in "ab":
        save(
            course / f"submitted/{student}/ps1/ps1.ipynb",
            answered(course / "source/ps1/ps1.ipynb", essay=reading).encode(),
        )
    assert pairs(course, capsys, "ps1") == [("a", "b")]
    (course / "source/ps1/reading.md").write_text(reading)
    assert pairs(course, capsys, "ps1") == []


def test_a_notebook_in_r_is_compared_too(tmp_path, capsys):
    code = "f <- function({0}) {{\n{1} <- 0\nfor (k in seq_along({0})) {1} <- {1} + {0}[k]^2 / (k + 1)\n{1} * 3\n}}"
    in_r = notebook(cell("### BEGIN SOLUTION\nf <- sum\n### END SOLUTION", "answer", solution=True))
    course = make_course(tmp_path, ps1=in_r.replace('"python"', '"R"'))
    answers = {"a": code.format("x", "total"), "b": code.format("values", "s"), "c": "f <- function(x) sum(x * x) / 2"}
    for student, answer in answers.items():
        (course / f"submitted/{student}/ps1").mkdir(parents=True)
        work = answered(course / "source/ps1/ps1.ipynb", answer=answer)
        (course / f"submitted/{student}/ps1/ps1.ipynb").write_text(work)
    assert pairs(course, capsys, "ps1") == [("a", "b")]
