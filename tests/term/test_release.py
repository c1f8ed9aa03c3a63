import json
import shutil
import subprocess
import sys
import zipfile

import pytest
from support.term import ANSWER, TEST, cell, make_course, master, notebook, run, snapshot

from oobgrader.files import contents
from oobgrader.handout import packing, student_version
from oobgrader.master import notebooks as masters
from oobtools import template
from oobtools.cli.course import load_course
from oobtools.library import LIBRARY

pytestmark = pytest.mark.slow

SHIPPED = load_course(template.root())
WITH_OWN_NUMBERS = [
    cell("login = 'model'", "who", solution=True),
    cell("assert login", "gave-an-id", grade=True, locked=True, points=1),
    cell("from oobtools.problems import Draws\nsize = Draws('ps1', login).integer(1, 9)", "own-numbers", locked=True),
    cell("assert size", "empty", grade=True, locked=True, points=1),
]


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    """A released course whose master was saved with outputs, among the files of a working folder."""
    ran = cell("import helper\nrows = open('data/claims.csv').read()\nimport yaml", "setup", locked=True)
    ran |= {"outputs": [{"output_type": "stream", "name": "stdout", "text": "SECRET"}], "execution_count": 3}
    drawn = cell("![](attachment:SECRET.png)", "why", "markdown", solution=True, grade=True, points=1)
    drawn["attachments"] = {"SECRET.png": {"image/png": "AAAA"}}
    test = TEST.replace("assert double(21)", "open('cases.csv')\nassert double(21)")
    course = make_course(tmp_path_factory.mktemp("untidy"), ps1=master(test=test, extra=[ran, drawn]))
    beside = {"data/claims.csv": "1", "helper.py": "open('rates.txt')", "rates.txt": "2"}
    beside |= dict.fromkeys(["cases.csv", "solution.py", "ps1.html", "data/answers.csv", "claims.csv.bak"], "SECRET")
    for name, text in beside.items():
        (course / "source/ps1" / name).parent.mkdir(exist_ok=True)
        (course / "source/ps1" / name).write_text(text)
    (course / "release/ps1").mkdir(parents=True)
    (course / "release/ps1/left-over.py").write_text("SECRET")
    done = subprocess.run([sys.executable, "-m", "oobtools", "release"], cwd=course, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return course, done.stdout


def test_students_get_the_notebook_and_what_it_names_and_nothing_else(untidy):
    course, said = untidy
    with zipfile.ZipFile(course / "handouts/ps1.zip") as archive:
        packed = {name: archive.read(name).decode() for name in archive.namelist()}
    own = {name for name in packed if not name.startswith(("oobtools/", "oobgrader/"))}
    assert own == {"ps1.ipynb", "data/claims.csv", "helper.py", "rates.txt", "requirements.txt", "START-HERE.txt"}
    assert not any(secret in text for text in packed.values() for secret in ("SECRET", "x + x  #", "double(21)"))
    assert "solution.py" in said and "cases.csv" in said
    assert not any(name.startswith(("oobtools/checks", "oobgrader/running", "oobtools/cli")) for name in packed)
    requirements = packed["requirements.txt"].lower()
    assert all(name in requirements for name in ("jupyterlab", "pyyaml"))
    assert not any(name in requirements for name in ("oobtools", "nbgrader", "jupyter-book", "helper", "numpy"))


def test_releasing_again_touches_nothing(untidy, capsys):
    course, _ = untidy
    before = snapshot(course / "release"), snapshot(course / "handouts")
    status, said = run(course, capsys, "release", "ps1")
    assert status == 0 and "unchanged" in said
    assert (snapshot(course / "release"), snapshot(course / "handouts")) == before


def test_the_zip_checks_itself_without_the_installed_package(untidy, tmp_path):
    shutil.unpack_archive(untidy[0] / "handouts/ps1.zip", tmp_path)
    command = [sys.executable, "-X", "importtime", "-m", "oobtools", "check", "ps1.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "FAILED   test (4 marks, has hidden tests too)" in done.stdout
    assert "nbgrader" not in done.stderr and "oobtools.cli" not in done.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (master(answer=ANSWER.replace("SOLUTION", "SOLUTON")), "cell 'answer': '### BEGIN SOLUTON' looks like"),
        (master(test=TEST.replace("TESTS", "TEST")), "cell 'test': '### BEGIN HIDDEN TEST' looks like"),
        (master(extra=[cell(ANSWER)]), "cell 3: it has 'BEGIN SOLUTION', but"),
        (master(extra=[cell("assert True", "free", grade=True, locked=True, points=1)]), "'free': this test gives"),
        (master(test="assert callable(double)"), "cell 'test': this test gives marks to a blank copy"),
        (master(answer=ANSWER.replace("x + x", "x * x")), "test gives 0 of 4"),
        (master(extra=WITH_OWN_NUMBERS), "cell 'empty': this test gives"),
        ("{", "not a readable notebook"),
    ],
)
def test_an_unsound_master_stops_the_release(tmp_path, capsys, text, cause):
    course = make_course(tmp_path, ps1=text)
    status, said = run(course, capsys, "release")
    assert status == 1 and cause in said
    assert not (course / "release").exists() and not (course / "handouts").exists()


@pytest.mark.parametrize(
    ("name", "text"), [("scratch.ipynb", notebook(cell("answer = 42"))), ("ps1-Copy1.ipynb", master())]
)
def test_a_stray_notebook_stops_the_release(course, oobtools, name, text):
    (course / "source/ps1" / name).write_text(text)
    status, said = oobtools("release")
    assert status == 1 and f"{name} looks like a stray" in said


def test_a_named_file_that_holds_a_solution_stops_the_release(tmp_path, capsys):
    course = make_course(tmp_path, ps1=master(extra=[cell("See `starter.py`.", kind="markdown")]))
    (course / "source/ps1/starter.py").write_text(ANSWER)
    assert "starter.py would go to students" in run(course, capsys, "release")[1]


def test_a_master_without_cell_ids_is_released_the_same_each_time(tmp_path):
    old = json.loads(master())
    for made in old["cells"]:
        del made["id"]
    course = load_course(make_course(tmp_path, ps1=json.dumps(old)))
    first, second = (student_version.notebooks(masters.load_assignment(course, "ps1")) for _ in range(2))
    assert first == second


@pytest.mark.parametrize("name", SHIPPED.assignments())
def test_the_committed_student_version_is_not_stale(name):
    student_version.check_markers(SHIPPED, name)
    fresh = student_version.notebooks(masters.load_assignment(SHIPPED, name))
    committed = {file: path.read_bytes() for file, path in contents(SHIPPED.release(name)).items()}
    assert fresh == committed, f"Run `oobtools release {name}`."


def test_every_student_version_has_a_master():
    assert sorted(path.name for path in SHIPPED.release("*").parent.iterdir()) == SHIPPED.assignments()


@pytest.mark.parametrize("name", SHIPPED.assignments())
def test_a_shipped_zip_holds_no_solution_or_hidden_test(name, tmp_path):
    with zipfile.ZipFile(packing.write(SHIPPED.release(name), tmp_path / "handout.zip", LIBRARY)) as archive:
        packed = "".join(archive.read(file).decode() for file in archive.namelist() if not file.endswith(".ipynb"))
        packed += "".join("".join(made["source"]) for made in json.loads(archive.read(f"{name}.ipynb"))["cells"])
    cells = json.loads((SHIPPED.source(name) / f"{name}.ipynb").read_bytes())["cells"]
    secrets = [
        " ".join(region.partition(end)[0].rstrip("#= \n").split())
        for begin, end in masters.markers(SHIPPED)
        for made in cells
        for region in "".join(made["source"]).split(begin)[1:]
    ]
    secrets = [secret for secret in secrets if len(secret) > 40]  # anything shorter may occur by chance
    packed = " ".join(packed.split())
    assert secrets and not [secret for secret in secrets if secret in packed]


def test_a_master_in_the_wrong_place_is_told_where_to_go(course, oobtools):
    (course / "source/ps2.ipynb").write_text(master())
    assert f"Save it as {course / 'source/ps2/ps2.ipynb'}" in oobtools("release", "ps2")[1]


def test_a_module_that_the_notebook_writes_needs_no_package(tmp_path, capsys):
    written = cell("%%writefile tools.py\n### BEGIN SOLUTION\nsize = 3\n### END SOLUTION", "module", solution=True)
    test = cell("import tools\nassert tools.size == 3", "test", grade=True, locked=True, points=1)
    status, said = run(make_course(tmp_path, ps1=notebook(written, test)), capsys, "release")
    assert status == 0, said
