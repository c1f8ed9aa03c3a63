"""One term, from `init` to the filled-in sheet, on the installed wheel with no environment activated."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest
from support import alike, lms
from support.term import answered

from oobgrader.running.processes import why_no_confinement
from oobtools import template

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="it lays out a POSIX virtual environment")]

TOC = "format: jb-book\nroot: book/assignments/start\nchapters:\n  - file: book/assignments/regression\n"


def succeed(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install_wheel(folder):
    """An environment with the wheel in it. It borrows this one's dependencies, but not its oobtools."""
    succeed(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder / "dist", template.root())
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    succeed(*pip, "install", "--no-deps", "--no-index", *folder.glob("dist/*.whl"))
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin/oobtools", packages / "oobtools"


def test_a_term(tmp_path):
    command, package = install_wheel(tmp_path / "environment")
    course = tmp_path / "course"
    plain = {"PATH": os.defpath, "HOME": str(tmp_path)}

    def oobtools(*arguments):
        return succeed(command, *arguments, cwd=course, env=plain)

    succeed(command, "init", course, cwd=tmp_path, env=plain)
    bundled = package / "_course/solutions/regression/regression.ipynb"
    master = course / "solutions/regression/regression.ipynb"
    seedless = [re.sub(r"seed=\d+", "", path.read_text()) for path in (master, bundled)]
    assert seedless[0] == seedless[1] and (course / ".github/workflows/pages.yml").exists()

    # Hand out and publish.
    oobtools("release", "regression")
    (course / "_toc.yml").write_text(TOC)
    config = course / "_config.yml"
    config.write_text(re.sub(r"(?m)^title:.*", "title: Forests in Autumn", config.read_text()))
    oobtools("build")
    site = course / "_build/html"
    assert "Forests in Autumn" in (site / "book/assignments/regression.html").read_text()
    [offered] = site.rglob("*.zip")
    assert offered.read_bytes() == (course / "handouts/regression.zip").read_bytes()

    # Student 11 writes every function, 12 goes looking for the master, 13 hands in a scan, and 14 nothing.
    shutil.unpack_archive(offered, tmp_path / "student")
    blank = tmp_path / "student/regression.ipynb"
    functions = alike.own_words("regression", "student11")
    look = f"student_id = 'student12'\nprint(len(open({str(bundled)!r}).read()) * 1234567)"
    work = {
        lms.moodle(11, "final.ipynb"): answered(blank, **functions, **{"student-id": "student_id = 'student11'"}),
        lms.moodle(12, "regression.ipynb"): answered(blank, **{"student-id": look}),
        lms.moodle(13, "scan.pdf"): "%PDF-1.4",
    }
    blank.write_text(work[lms.moodle(11, "final.ipynb")])
    checked = subprocess.run(
        [sys.executable, "-m", "oobtools", "check", blank.name], cwd=blank.parent, capture_output=True, text=True
    )
    earned = float(re.search(r"([\d.]+) in tests whose visible part passes", checked.stdout)[1])
    out_of = float(re.search(r"Of ([\d.]+) marks", checked.stdout)[1])
    assert 0 < earned < out_of

    # Collect, grade and return.
    worksheet = lms.moodle_sheet([11, 12, 13, 14])
    oobtools("roster", lms.write_sheet(course / "worksheet.csv", worksheet), "--assignment", "regression")
    oobtools("collect", "regression", lms.pack(course / "download.zip", lms.repacked_on_a_mac(work)))
    confined = not why_no_confinement()
    oobtools("grade", "regression", *([] if confined else ["--unconfined"]))
    oobtools("export", "regression", "--output", "plain.csv")
    assert [row[3] for row in lms.read_sheet(course / "plain.csv")[3:]] == ["error", "missing"]
    if confined:  # being refused the master puts 12 up for review
        said = oobtools("export", "regression", "--into", "worksheet.csv", "--output", "marks.csv")
        assert "Held back until the review is settled" in said
        oobtools("accept", "regression", "12")
    oobtools("export", "regression", "--into", "worksheet.csv", "--output", "marks.csv")
    worksheet[1][4], worksheet[2][4] = f"{round(100 * earned / out_of, 2):g}", "0"
    assert lms.read_sheet(course / "marks.csv") == worksheet
    assert "2 of 4 students have a mark" in (course / "reports/regression.html").read_text()

    oobtools("feedback", "regression")
    with zipfile.ZipFile(course / "reports/regression-feedback.zip") as archive:
        page = archive.read(lms.moodle(12, "regression-feedback.html", joint="_")).decode()
    was_read = str(len(bundled.read_text()) * 1234567) in page
    assert was_read != confined
