import json
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml
from support import lms
from support.term import run, snapshot

from oobgrader.marking import rubric
from oobtools import template

WORKFLOW = template.root() / ".github/workflows/pages.yml"


@pytest.fixture(scope="module")
def new_course(tmp_path_factory):
    template.init(folder := tmp_path_factory.mktemp("new") / "course")
    return folder


@pytest.mark.parametrize("taken", ["_toc.yml", "solutions/regression/regression.ipynb", "book", "."])
def test_init_never_overwrites(tmp_path, capsys, taken):
    mine = tmp_path / "course" / taken
    mine.parent.mkdir(parents=True, exist_ok=True)
    mine.write_text("mine")
    before = snapshot(tmp_path)
    status, said = run(tmp_path, capsys, "init", "course")
    assert status == 1 and "already exists" in said and snapshot(tmp_path) == before


@pytest.mark.skipif(not shutil.which("git"), reason="git is not on PATH")
def test_git_takes_the_course_and_none_of_the_students_data(new_course, tmp_path):
    course = shutil.copytree(new_course, tmp_path / "course")
    made = {path.relative_to(course).as_posix() for path in snapshot(course)}
    private = ["gradebook.db", "marks.csv", "download.zip", "submitted/.attempts/a", "reports/a.html"]
    private += ["marks.xlsx", f"submissions (1)/{lms.canvas(11)}"]
    private += [f"unpacked/{name}" for name in (lms.moodle(11), lms.brightspace(11), *lms.blackboard("11", ""))]
    for name in [*private, "submitted/a/b", "autograded/a/b", "feedback/a/b"]:
        (course / name).parent.mkdir(parents=True, exist_ok=True)
        (course / name).touch()
    subprocess.run(["git", "init", "-q"], cwd=course, check=True)
    listed = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], cwd=course, text=True)
    assert set(listed.splitlines()) == made


def test_a_course_carries_the_package_that_its_workflow_installs(new_course, tmp_path):
    wheel = new_course / (new_course / "requirements.txt").read_text().splitlines()[-1]
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--target", tmp_path, wheel]
    subprocess.run(install, check=True, capture_output=True)
    assert (tmp_path / "oobtools/site/build.py").read_bytes() == (template.PACKAGE / "site/build.py").read_bytes()
    assert (tmp_path / "bin/oobtools").exists()
    with zipfile.ZipFile(wheel) as archive:
        assert not [name for name in archive.namelist() if name.endswith(".ipynb")]


def test_the_memo_s_rubric_comes_with_the_course_and_adds_up_to_its_marks(new_course):
    described = yaml.safe_load((new_course / "rubrics/interpretation.yml").read_bytes())
    items = rubric.parse(described["memo"]).items
    cells = json.loads((new_course / "solutions/interpretation/interpretation.ipynb").read_bytes())["cells"]
    (memo,) = [cell["metadata"]["nbgrader"] for cell in cells if cell["id"] == "memo"]
    assert sum(item.points for item in items) == memo["points"]
    holders = [path for path, (content, _) in snapshot(new_course).items() if items[0].comment.encode() in content]
    assert holders == [new_course / "rubrics/interpretation.yml"]  # not in book/ or exercises/, which students get


def test_the_workflow_publishes_the_site_and_nothing_else(new_course):
    workflow = yaml.safe_load((new_course / ".github/workflows/pages.yml").read_text())
    steps = [step for job in workflow["jobs"].values() for step in job["steps"]]
    assert [step["with"] for step in steps if "upload" in step.get("uses", "")] == [{"path": "_build/html"}]
    assert workflow["permissions"] == {"contents": "read"} and "permissions" not in workflow["jobs"]["build"]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_the_workflow():
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_each_course_has_hidden_seeds_of_its_own_and_the_same_student_versions(new_course, tmp_path, capsys):
    template.init(other := tmp_path / "other")
    masters = [sorted(root.glob("solutions/*/*.ipynb")) for root in (template.root(), new_course, other)]
    seeds = [re.findall(r"seed=(\d+)", "".join(path.read_text() for path in each)) for each in masters]
    assert len(set().union(*seeds)) == 3 * len(seeds[0]) > 0
    assert "exercises/regression unchanged" in run(other, capsys, "release", "regression")[1]
