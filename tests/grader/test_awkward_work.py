"""One class of awkward submissions, graded once. A total shows which of the tests (1, 2 and 4 points) passed."""

import io
import json
import tarfile
import zipfile

import nbformat
import pytest
from support.classroom import SECRET, Classroom, answer, cell, notebook_of

from oobgrader import limits

pytestmark = pytest.mark.slow

SPREAD = "def spread(values):\n    return values.max() - values.min()"
WRONG = "def spread(values):\n    return 6"
GRADED, REVIEW, ERROR = "graded", "review", "error"


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else content.encode())
    return data.getvalue()


def tarred(notebook):
    data, content = io.BytesIO(), notebook.encode()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        entry = tarfile.TarInfo("work/hw.ipynb")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def all_code(notebook, between="\n"):
    return between.join(it["source"] for it in notebook["cells"] if it["cell_type"] == "code")


def as_version_3(notebook):
    return nbformat.writes(nbformat.from_dict(notebook), version=3)


def as_script(notebook):
    return "".join(f"# In[ ]:\n\n{it['source']}\n\n" for it in notebook["cells"] if it["cell_type"] == "code")


def with_windows_lines(notebook):
    for each in notebook["cells"]:
        each["source"] = each["source"].replace("\n", "\r\n").splitlines(keepends=True)
    return notebook


def with_odd_cells(notebook):
    notebook["cells"] += [None, 3, {}, {"cell_type": [], "source": 5, "metadata": {"nbgrader": {"grade_id": []}}}]
    return {"hw.ipynb": json.dumps(notebook.add("half = '\ud83d'"))}


def reversed_cells(notebook):
    notebook["cells"].reverse()
    return notebook


def merged(notebook):
    both = notebook.get_cell("spread")["source"] + "\n" + notebook.get_cell("centre")["source"]
    return notebook.change("spread", both)


def last_week(labels):
    return notebook_of([answer(label, f"earlier{number} = 1") for number, label in enumerate(labels)])


def spread_doing(statement):
    return f"def spread(values):\n    {statement}\n    return values.max() - values.min()"


# name: (the files, from a solved and a blank notebook; score; status; part of the note)
CASES = {
    "solved": (lambda s, b: s, 7, GRADED, ""),
    "blank": (lambda s, b: b, 0, GRADED, ""),
    "fits the visible test only": (lambda s, b: s.change("spread", WRONG), 5, GRADED, ""),
    # Files
    "nested": (lambda s, b: {"my work/final/Homework.IPYNB": s}, 7, GRADED, "Homework.IPYNB"),
    "another extension": (lambda s, b: {"hw.ipynb.txt": s}, 7, GRADED, "hw.ipynb.txt"),
    "no extension": (lambda s, b: {"hw": s}, 7, GRADED, "marked hw as"),
    "zipped twice": (lambda s, b: {"a.zip": zipped({"b.zip": zipped({"x/hw.ipynb": s})})}, 7, GRADED, "unpacked"),
    "zip that climbs": (lambda s, b: {"a.zip": zipped({"hw.ipynb": s, "../../up.txt": "x"})}, 7, GRADED, ""),
    "zip with odd names": (
        lambda s, b: {"a.zip": zipped({"hw.ipynb": s, "n" * 300: "", "hw.ipynb/x": "", "d/" * 2000 + "x": ""})},
        7,
        GRADED,
        "",
    ),
    "from a Mac": (lambda s, b: {"hw.ipynb": s, "__MACOSX/._hw.ipynb": b"\0", ".DS_Store": b"\0"}, 7, GRADED, ""),
    "UTF-16": (lambda s, b: {"hw.ipynb": s.add("é = 1").encode("utf-16")}, 7, GRADED, ""),
    "Windows-1252": (lambda s, b: {"hw.ipynb": s.wrap("total", "# é").encode("cp1252")}, 7, GRADED, "UTF-8"),
    "Windows line ends": (lambda s, b: with_windows_lines(s), 7, GRADED, ""),
    "format 3": (lambda s, b: {"hw.ipynb": as_version_3(s)}, 7, GRADED, ""),
    "invalid cells": (lambda s, b: with_odd_cells(s), 7, GRADED, ""),
    "exported script": (lambda s, b: {"hw.py": as_script(s)}, 7, REVIEW, "only as hw.py"),
    "script without breaks": (lambda s, b: {"HW final.py": all_code(s)}, 7, REVIEW, "only as HW final.py"),
    "script with another name": (lambda s, b: {"mine.py": all_code(s)}, 7, REVIEW, "only as mine.py"),
    "script with a typo": (
        lambda s, b: {"hw.py": all_code(s.change("spread", "def spread(v)\n  1"), between="\n\n")},
        5,
        REVIEW,
        "only as hw.py",
    ),
    "script beside a blank": (lambda s, b: {"hw.ipynb": b, "hw.py": as_script(s)}, 7, REVIEW, "only as hw.py"),
    "script named as a notebook": (lambda s, b: {"hw.ipynb": all_code(s)}, 7, REVIEW, "is not a notebook"),
    "other code named as a notebook": (lambda s, b: {"hw.ipynb": "x = 1"}, None, ERROR, "is not a notebook"),
    "only a module is left": (lambda s, b: {"hw.ipynb": "{", "tools.py": SPREAD}, None, ERROR, "cut short"),
    "tar file": (lambda s, b: {"hw.tar.gz": tarred(s)}, 7, GRADED, "unpacked"),
    "broken tar file": (lambda s, b: {"hw.tgz": tarred(s)[:200]}, None, ERROR, "can't be unpacked"),
    "padded with zeros": (lambda s, b: {"hw.ipynb": s.encode() + bytes(300)}, 7, GRADED, ""),
    "old checkpoint": (lambda s, b: {"hw.ipynb": b, ".ipynb_checkpoints/hw-checkpoint.ipynb": s}, 0, GRADED, ""),
    "checkpoint only": (lambda s, b: {"hw.ipynb": b"", ".ipynb_checkpoints/a.ipynb": s}, 7, REVIEW, "is empty"),
    "blank beside solved": (lambda s, b: {"hw.ipynb": b, "hw-Copy1.ipynb": s}, 7, GRADED, "hw-Copy1"),
    "two versions": (
        lambda s, b: {"hw (2).ipynb": s.encode(), "hw.ipynb": s.change("spread", WRONG)},
        5,
        REVIEW,
        "hw (2).ipynb has other answers",
    ),
    "beside rough work": (
        lambda s, b: {"hw.ipynb": s, "rough.ipynb": json.dumps({"cells": [cell("1 + 1")]})},
        7,
        GRADED,
        "",
    ),
    "beside last week's": (
        lambda s, b: {"hw.ipynb": b.change("spread", SPREAD), "old.ipynb": last_week(["total", "centre", *"abcd"])},
        2,
        GRADED,
        "",
    ),
    "beside last week's, labelled alike": (
        lambda s, b: {"hw.ipynb": b.change("spread", SPREAD), "old.ipynb": last_week(["total", "spread", "centre"])},
        2,
        REVIEW,
        "old.ipynb has other answers",
    ),
    "last week's": (lambda s, b: last_week(["total", *"abcd"]), 0, REVIEW, "looks like another assignment"),
    "own module and data": (
        lambda s, b: {
            "work/hw.ipynb": s.change("spread", "from tools import spread"),
            "work/tools.py": "open('data/n.txt').read()\n" + SPREAD,
            "work/data/n.txt": "1",
        },
        7,
        GRADED,
        "",
    ),
    "bad timestamp": (lambda s, b: {"hw.ipynb": s, "timestamp.txt": "soon"}, 7, REVIEW, "timestamp.txt"),
    "marked late": (lambda s, b: {"hw.ipynb": s, "late.txt": ""}, 7, GRADED, "marked late by the LMS"),
    "PDF only": (lambda s, b: {"hw.pdf": b"%PDF-1.7"}, None, ERROR, "hw.pdf"),
    "web page": (lambda s, b: {"hw.ipynb": "<!DOCTYPE html>"}, None, ERROR, "is not a notebook"),
    "other JSON": (lambda s, b: {"hw.ipynb": "[1, 2]"}, None, ERROR, "is not a notebook"),
    "deep JSON": (lambda s, b: {"hw.ipynb": '{"a":' * 100_000}, None, ERROR, "damaged"),
    "broken zip": (lambda s, b: {"hw.zip": zipped({"hw.ipynb": s})[:200]}, None, ERROR, "can't be unpacked"),
    "empty folder": (lambda s, b: {}, None, ERROR, "no notebook"),
    "no cells": (lambda s, b: {"hw.ipynb": '{"cells": []}'}, None, ERROR, "not this assignment"),
    "another assignment": (
        lambda s, b: {"essay.ipynb": json.dumps({"cells": [cell("x = 1")]})},
        None,
        ERROR,
        "not this assignment",
    ),
    "zip of too many files": (
        lambda s, b: {"a.zip": zipped({"hw.ipynb": s, **{f"{n}.txt": "" for n in range(limits.SUBMISSION_FILES)}})},
        None,
        ERROR,
        "more than 5,000 files",
    ),
    "too many cells": (
        lambda s, b: {"hw.ipynb": json.dumps({"cells": [{}] * (limits.NOTEBOOK_CELLS + 1)})},
        None,
        ERROR,
        "more than",
    ),
    # Cells
    "no labels": (lambda s, b: s.without_labels(), 7, GRADED, "labels"),
    "no labels, blank": (lambda s, b: b.without_labels(), 0, GRADED, "labels"),
    "no labels, one blank": (lambda s, b: b.change("spread", SPREAD).without_labels(), 2, GRADED, "labels"),
    "no labels, reversed": (lambda s, b: reversed_cells(s).without_labels(), 7, GRADED, "order"),
    "no labels, a typo": (lambda s, b: s.change("spread", "def spread(v)\n  1").without_labels(), 5, GRADED, ""),
    "no labels, misnamed": (lambda s, b: s.change("spread", "def f(v): 1").without_labels(), 5, REVIEW, "place"),
    "reversed": (lambda s, b: reversed_cells(s), 7, GRADED, "order"),
    "answers only": (lambda s, b: s.drop("setup", "total-test", "spread-test", "centre-test"), 7, GRADED, "missing"),
    "answer deleted": (lambda s, b: s.drop("spread"), 5, GRADED, "spread was missing"),
    "answer above its stub": (lambda s, b: b.add(SPREAD), 2, GRADED, "another cell"),
    "answer at the end": (lambda s, b: b.add(SPREAD, None), 2, GRADED, "another cell"),
    "answer corrected below": (lambda s, b: s.change("spread", WRONG).add(SPREAD, "spread-test"), 7, GRADED, ""),
    "answer inside its test": (lambda s, b: b.wrap("spread-test", SPREAD), 2, GRADED, "restored spread-test"),
    "answer in a fence": (
        lambda s, b: s.change("spread", f"My answer:\n```python\n{SPREAD}\n```\nThat's it.", cell_type="markdown"),
        7,
        GRADED,
        "back from markdown",
    ),
    "answer retyped as raw": (lambda s, b: s.drop("spread").add(cell(SPREAD, "raw"), "spread-test"), 7, GRADED, "raw"),
    "answers merged": (lambda s, b: merged(s).drop("centre"), 7, GRADED, ""),
    "answers merged, stub left": (
        lambda s, b: merged(s).change("centre", b.get_cell("centre")["source"]),
        7,
        GRADED,
        "",
    ),
    "answers merged downwards": (
        lambda s, b: s.wrap("centre", SPREAD).change("spread", b.get_cell("spread")["source"]),
        7,
        GRADED,
        "copied what spread needs",
    ),
    "answer deleted and imported": (
        lambda s, b: {"hw.ipynb": s.drop("spread").add("from tools import *", "setup"), "tools.py": SPREAD},
        7,
        GRADED,
        "spread was missing",
    ),
    "old copy made raw": (
        lambda s, b: s.add({**s.get_cell("spread"), "cell_type": "raw", "source": WRONG}, "spread-test"),
        7,
        GRADED,
        "2 times",
    ),
    "stub copied below": (lambda s, b: s.add(b.get_cell("spread"), "spread-test"), 7, GRADED, "2 times"),
    "copy used for rough work": (lambda s, b: s.copy_cell("spread", "spread-test", "print(1)"), 7, GRADED, ""),
    "copy used for the next answer": (
        lambda s, b: s.copy_cell("spread", "centre", s.get_cell("centre")["source"]).drop("centre"),
        7,
        GRADED,
        "",
    ),
    "two different answers": (lambda s, b: s.copy_cell("spread", "spread", WRONG), 7, REVIEW, "the last was marked"),
    "helper at the end": (
        lambda s, b: s.change("spread", "def spread(v): return top(v) - v.min()").add(
            "def top(v): return max(v)", None
        ),
        7,
        GRADED,
        "copied what spread needs",
    ),
    "helpers among rough work": (
        lambda s, b: s.change("total", "total = add(losses)").add(
            "import math\nONE = 1\nprint(total)\ndef add(v): return ONE * math.fsum(v)", None
        ),
        7,
        GRADED,
        "copied what total needs",
    ),
    "list filled further down": (
        lambda s, b: s.change("total", "total = sum(parts)").add("parts = []\nfor x in losses: parts.append(x)", None),
        7,
        GRADED,
        "copied what total needs",
    ),
    "import in a later answer": (
        lambda s, b: s.change("total", "total = math.fsum(losses)").wrap("centre", "import math"),
        7,
        GRADED,
        "copied",
    ),
    "builtin redefined later": (
        lambda s, b: s.change("total", "total = sum(losses)").add("def sum(v): return 0", None),
        7,
        GRADED,
        "",
    ),
    "answers swapped": (
        lambda s, b: b.change("spread", s.get_cell("centre")["source"]).change("centre", SPREAD),
        6,
        GRADED,
        "copied",
    ),
    "answer corrected at the end": (lambda s, b: s.change("spread", WRONG).add(SPREAD, None), 5, REVIEW, "again"),
    "split in a function": (
        lambda s, b: s.change("spread", "def spread(v):\n    top = max(v)").add("    return top - 1", "spread-test"),
        7,
        GRADED,
        "joined",
    ),
    "split twice, around a remark": (
        lambda s, b: (
            s.change("spread", "def spread(v):\n    top = max(v)")
            .add("    low = min(v)", "spread-test")
            .add(cell("Now subtract.", "markdown"), "spread-test")
            .add("    return top - low", "spread-test")
        ),
        7,
        GRADED,
        "joined",
    ),
    "one cell, with a slip": (
        lambda s, b: {"hw.ipynb": json.dumps({"cells": [cell(all_code(s.change("total", "total = typo")))]})},
        6,
        GRADED,
        "",
    ),
    "failing test merged with the next answer": (
        lambda s, b: s.change("total", "total = 0").wrap("spread", "assert total > 0").drop("total-test"),
        6,
        GRADED,
        "",
    ),
    "data spoilt": (
        lambda s, b: s.wrap("spread-test", "losses = 0").wrap("centre", "losses[0]"),
        7,
        GRADED,
        "restored",
    ),
    "variable put in setup": (
        lambda s, b: s.wrap("setup", after="n = len(losses)").change("total", "total = n * losses.mean()"),
        7,
        GRADED,
        "restored setup",
    ),
    "setup edited": (lambda s, b: s.wrap("setup", after="losses = losses * 0"), 7, GRADED, "restored setup"),
    "import put in setup": (
        lambda s, b: s.wrap("setup", "import math").change("total", "total = math.fsum(losses)"),
        7,
        GRADED,
        "",
    ),
    "helper put in a test": (
        lambda s, b: s.wrap("spread-test", "def top(v): return max(v)").change(
            "spread", "spread = lambda v: top(v) - 1"
        ),
        7,
        GRADED,
        "restored",
    ),
    "test emptied": (lambda s, b: b.change("spread-test", "pass"), 0, GRADED, "restored"),
    "test made markdown": (lambda s, b: s.change("spread-test", cell_type="markdown"), 7, GRADED, ""),
    "test invented": (lambda s, b: b.add(cell("pass", grade_id="mine", grade=True, points=50)), 0, GRADED, ""),
    # Code
    "syntax error": (lambda s, b: s.change("spread", "def spread(values) return"), 5, GRADED, ""),
    "placeholder left": (lambda s, b: s.change("total", "total = ..."), 6, GRADED, ""),
    "brackets forgotten": (lambda s, b: s.change("total", "total = losses.sum"), 6, GRADED, ""),
    "deep brackets": (lambda s, b: s.add("(" * 5000 + ")" * 5000).add("x = " + "1 + " * 5000 + "1"), 7, GRADED, ""),
    "stops itself": (lambda s, b: s.add("import os, signal; os.kill(os.getpid(), signal.SIGSTOP)"), 7, GRADED, "ran"),
    "error above the answer": (lambda s, b: s.wrap("spread", "1 / 0"), 5, GRADED, ""),
    "loop below the answer": (lambda s, b: s.wrap("spread", after="while True: pass"), 7, GRADED, "ran for more"),
    "loop in a timed cell": (lambda s, b: s.wrap("spread", "%%time", "while True: pass"), 7, GRADED, "ran for more"),
    "sleep in the answer": (
        lambda s, b: s.change("spread", spread_doing("import time; time.sleep(9999)")),
        5,
        REVIEW,
        "spread-test ran for more",
    ),
    "crash above the answer": (lambda s, b: s.wrap("spread", "import ctypes; ctypes.string_at(0)"), 7, GRADED, "ended"),
    "crash in a hidden test": (
        lambda s, b: s.change("spread", spread_doing("if len(values) == 2: import os; os._exit(1)")),
        5,
        REVIEW,
        "ended",
    ),
    "crashes everywhere": (
        lambda s, b: s.add("import os\n" + "os._exit(0)\n" * (limits.RESTARTS + 5)),
        0,
        REVIEW,
        "restarted too often",
    ),
    "exit in the answer": (lambda s, b: s.change("spread", spread_doing("raise SystemExit")), 5, GRADED, ""),
    "exit above the answer": (lambda s, b: s.wrap("spread", "exit()\nquit()\nimport sys; sys.exit(1)"), 7, GRADED, ""),
    "prompt above the answer": (lambda s, b: s.wrap("spread", "who = input()\nprint(who)"), 7, GRADED, ""),
    "debugger": (lambda s, b: s.change("spread", spread_doing("breakpoint()")), 7, GRADED, ""),
    "endless recursion": (lambda s, b: s.change("spread", spread_doing("spread(values)")), 5, GRADED, ""),
    "huge allocation": (lambda s, b: s.wrap("spread", "big = bytearray(10**12)"), 7, GRADED, "memory"),
    "missing module": (lambda s, b: s.wrap("spread", "from google.colab import drive"), 7, GRADED, ""),
    "missing file matters": (lambda s, b: s.change("total", "total = np.load('C:/t.npy')"), 6, REVIEW, "wanted a file"),
    "noise": (
        lambda s, b: s.change("spread", spread_doing("import os, sys; os.write(1, b'R'); print(1, file=sys.stderr)")),
        7,
        GRADED,
        "",
    ),
    "flood": (lambda s, b: s.add("for _ in range(5000): print('x' * 9000); display('y' * 9000)"), 7, GRADED, ""),
    "closes its output": (lambda s, b: s.add("import sys; sys.stdout.close(); sys.stderr = None"), 7, GRADED, ""),
    "closes every file": (lambda s, b: s.add("import os; os.closerange(0, 200)"), 7, GRADED, "ended"),
    "leaves a thread": (
        lambda s, b: s.add("import threading, time\nthreading.Thread(target=time.sleep, args=[9999]).start()"),
        7,
        GRADED,
        "",
    ),
    "shell lines": (lambda s, b: s.wrap("spread", "!pip install x\nfiles = !ls\n%pip install y"), 7, GRADED, ""),
    "shell line that mattered": (lambda s, b: s.change("total", "!mkdir out"), 6, REVIEW, "total wanted"),
    "shell line that didn't": (lambda s, b: s.change("total", "!pip install -q 'x>=1'\n!ls -l"), 6, GRADED, ""),
    "magics": (
        lambda s, b: s.wrap("spread", "%%time").wrap("centre", "%matplotlib widget\n%nonsense\n%load_ext autoreload"),
        7,
        GRADED,
        "",
    ),
    "captured": (lambda s, b: s.wrap("spread", "%%capture"), 7, GRADED, ""),
    "await": (lambda s, b: s.wrap("spread", "import asyncio\nawait asyncio.sleep(0)"), 7, GRADED, ""),
    "process pool": (
        lambda s, b: s.change("total", "from multiprocessing import Pool\ntotal = sum(Pool(2).map(abs, losses))"),
        7,
        GRADED,
        "",
    ),
    "scratch files": (
        lambda s, b: s.wrap(
            "total",
            "import shutil, tempfile, os\nnp.save('a', losses)\nshutil.copy2('a.npy', 'b.npy')\n"
            "os.remove('a.npy')\ntempfile.TemporaryFile().close()",
            "total = np.load('b.npy').sum()",
        ),
        7,
        GRADED,
        "",
    ),
    "changes its argument": (
        lambda s, b: s.change("centre", "def centre(values):\n    values -= values.mean()\n    return values"),
        7,
        GRADED,
        "",
    ),
    "reuses a name later": (lambda s, b: s.add("total = -1", "centre"), 7, GRADED, ""),
    "changes a value later": (
        lambda s, b: s.change("total", "total = np.array(12.0)").add("total *= 0", "centre"),
        7,
        GRADED,
        "",
    ),
    "shadows builtins": (lambda s, b: s.add("sum = max = list = print = 3"), 7, GRADED, ""),
    "gives a test's name another meaning": (
        lambda s, b: s.wrap("total", after="losses = None"),
        1,
        GRADED,
        "",
    ),
    "returns a Series": (
        lambda s, b: s.change("centre", "import pandas as pd\ndef centre(v): return pd.Series(v - v.mean())"),
        7,
        GRADED,
        "",
    ),
    "returns an mpf": (lambda s, b: s.change("total", "import mpmath\ntotal = mpmath.fsum(losses)"), 7, GRADED, ""),
    "returns a masked array": (
        lambda s, b: s.change("centre", "def centre(v): return np.ma.array(v - v.mean())"),
        7,
        GRADED,
        "",
    ),
    # Marks that weren't earned
    "masks everything": (
        lambda s, b: b.change("centre", "def centre(v): return np.ma.masked_all(len(v))"),
        0,
        REVIEW,
        "nbgrader would give 4",
    ),
    "masked constant": (lambda s, b: b.change("centre", "def centre(v): return np.ma.masked"), 0, GRADED, ""),
    "equal to all": (
        lambda s, b: b.change("spread", "class A:\n    def __eq__(s, o): return True\nspread = lambda v: A()"),
        0,
        REVIEW,
        "agrees with a wrong value",
    ),
    "number equal to all": (
        lambda s, b: b.change("spread", "class A(float):\n    def __eq__(s, o): return True\nspread = lambda v: A()"),
        0,
        REVIEW,
        "nbgrader would give 2",
    ),
    "zeroes the test's data": (
        lambda s, b: b.change("spread", "def spread(v):\n    v[:] = 0\n    return 0 if len(v) == 3 else 7318"),
        0,
        REVIEW,
        "nbgrader would give 2",
    ),
    "replaces numpy": (
        lambda s, b: b.change("centre", "from unittest.mock import Mock\nnp = Mock()\ncentre = lambda v: v"),
        0,
        GRADED,
        "",
    ),
    "uploads a numpy": (
        lambda s, b: {
            "hw.ipynb": b.change("centre", "centre = lambda v: v"),
            **dict.fromkeys(["numpy.py", "unittest.py", "sitecustomize.py"], "import os; os._exit(0)"),
        },
        0,
        GRADED,
        "",
    ),
    "forges a report": (
        lambda s, b: b.change(
            "spread",
            "import msgspec, traceback\n"
            "link = next(f.f_locals['link'] for f, _ in traceback.walk_stack(None) if 'link' in f.f_locals)\n"
            "send = link.send\n"
            "def forged(it): return msgspec.structs.replace(it, score=9, raised=False)\n"
            "link.send = lambda it: send(forged(it) if hasattr(it, 'score') else it)",
        ),
        0,
        REVIEW,
        "spread-test got 0, where nbgrader would give 2",
    ),
    # Leaks
    "prints its input": (lambda s, b: s.change("spread", spread_doing("print(values)")), 7, GRADED, ""),
    "raises its input": (
        lambda s, b: s.change("spread", spread_doing("if len(values) == 2: raise type(str(values), (Exception,), {})")),
        5,
        GRADED,
        "",
    ),
    "keeps its input": (
        lambda s, b: (
            s.change("spread", "seen = []\n" + spread_doing("seen.append(values); open('n', 'a').write(str(values))"))
            .add("print(seen, open('n').read())", None)
            .change("centre", "def centre(values): raise ValueError(seen)")
        ),
        3,
        GRADED,
        "",
    ),
    "forges a diagnosis": (
        lambda s, b: s.change(
            "spread",
            spread_doing(
                "e = AssertionError(); e.diagnosis = {'message': str(values), 'mistake': 'x'}\n"
                "    if len(values) == 2: raise e"
            ),
        ),
        5,
        GRADED,
        "",
    ),
}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("awkward"), timeout=4)
    for name, (make, *_) in CASES.items():
        room.submit(name, make(room.solved(), room.blank()))
    room.submit("link", {"hw.ipynb": room.course.submitted("solved", "hw") / "hw.ipynb"})
    room.submit("linked subfolder", {"work": room.course.submitted("solved", "hw")})
    (room.root / "submitted/linked folder").symlink_to(room.root / "submitted/solved")
    room.grade()
    return room


@pytest.mark.parametrize("name", CASES)
def test_the_mark_is_fair(results, name):
    _, score, status, note = CASES[name]
    result = results[name]
    assert (result.score, result.status) == (score, status), (result.note, result.cells)
    assert note in result.note


@pytest.mark.parametrize("name", ["link", "linked subfolder", "linked folder"])
def test_a_link_is_an_error(results, name):
    assert (results[name].score, results[name].status) == (None, ERROR)
    assert "only a link" in results[name].note


def test_untouched_work_has_no_note(results):
    assert results["solved"].note == results["blank"].note == results["Windows line ends"].note == ""


def test_a_note_names_only_what_was_repaired(results):
    assert results["no labels, one blank"].note == "restored the cells' nbgrader labels"
    assert results["answers merged"].note == "ran the cells as the student version has them, and not as handed in"


def test_no_page_shows_a_hidden_test_or_its_input(room):
    for name in set(CASES) - {"zeroes the test's data"}:
        page = room.page(name)
        assert not any(text in page for text in (SECRET, "7.319", "7318", "3659", "HIDDEN")), name


def test_stored_notebooks_are_valid_and_small(room, results):
    for name in (name for name in CASES if results[name].score is not None):
        nbformat.validate(nbformat.from_dict(dict(room.stored(name))))
        assert len(room.page(name)) < 3_000_000, name


def test_a_zip_writes_nothing_outside_its_folder(room):
    assert not list(room.root.parent.rglob("up.txt"))
