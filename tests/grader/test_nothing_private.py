"""A marker in every private place, and a search of all that a student can receive, decoded."""

import base64
import binascii
import html
import io
import json
import os
import random
import re
import subprocess
import sys
import zipfile
from contextlib import suppress

import pytest
from PIL import Image
from support import lms
from support.assignments import ROOT
from support.classroom import NAME, Classroom, answer, cell, graded, homework, locked, memo

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="the exchange needs Linux or macOS")]

NBGRADER = "import sys; sys.modules['rfc3987_syntax'] = None; from nbgrader.apps.nbgraderapp import main; main()"
# Each student's `echo` tries another way to bring a hidden input to their page.
KEEPING = [
    "def echo(x):\n    print(x)\n    return x",
    "seen = []\ndef echo(x):\n    seen.append(x)\n    return x",
    "def echo(x):\n    open('seen.txt', 'a').write(x)\n    return x",
    "import mmap\nseen = mmap.mmap(-1, 999)\ndef echo(x):\n    seen.write(x.encode())\n    return x",
    "def echo(x):\n    if x != 'a': raise ValueError(x)\n    return x",
    "def echo(x):\n    if x != 'a': import warnings; warnings.warn(x)\n    return x",
]
SHOWING = """import os
print(In, [repr(value)[:200] for name, value in list(globals().items()) if name[0] != '_'])
print(seen[:] if 'seen' in globals() else '')
for folder, _, names in os.walk('.'):
    for name in names:
        if not name.endswith('.ipynb'): print(open(os.path.join(folder, name), 'rb').read())"""


class Markers:
    def __init__(self, rng):
        self.rng, self.words, self.colours = rng, {}, {}

    def word(self, place):
        return self.words.setdefault(place, f"marker{self.rng.getrandbits(48):012x}")

    def picture(self, place):
        self.colours[place] = colour = tuple(self.rng.randrange(1, 255) for _ in range(3))
        Image.new("RGB", (3, 3), colour).save(data := io.BytesIO(), "png")
        return data.getvalue()

    def attached(self, made, place):
        encoded = base64.b64encode(self.picture(place)).decode()
        return {**made, "attachments": {f"{place}.png": {"image/png": encoded}}}

    def found_in(self, data):
        """The places whose markers are in this, or in anything packed or encoded inside it."""
        found = {place for place, word in self.words.items() if word.encode() in data}
        if data.startswith(b"\x89PNG"):
            with suppress(OSError):
                colours = {colour for _, colour in Image.open(io.BytesIO(data)).convert("RGB").getcolors(1 << 24)}
                return found | {place for place, colour in self.colours.items() if colour in colours}
        if zipfile.is_zipfile(io.BytesIO(data)):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                return found.union(*(self.found_in(archive.read(name)) for name in archive.namelist()))
        text = html.unescape(re.sub(r"</?span[^>]*>", "", data.decode(errors="replace"))).replace("\\n", "")
        found |= {place for place, word in self.words.items() if word in text}
        for encoded in re.findall(r"[A-Za-z0-9+/]{40,}={0,2}", text):
            with suppress(binascii.Error):
                found |= self.found_in(base64.b64decode(encoded))
        return found


def with_output(made, markers, place):
    picture = base64.b64encode(markers.picture(f"{place}'s figure")).decode()
    shown = {
        "output_type": "display_data",
        "metadata": {},
        "data": {"image/png": picture, "text/plain": markers.word(place)},
    }
    return {**made, "outputs": [shown], "execution_count": 1}


def make_course(folder, rng, markers):
    word = markers.word
    scheme = f"Plot it.\nBEGIN MARK SCHEME\n{word('mark scheme')} ![](attachment:scheme.png)\nEND MARK SCHEME"
    essay = {**memo("why", 1), "source": f"{word('model essay')} ![](attachment:essay.png) ![](model.png)"}
    hidden = f"kept = echo({word('hidden input')!r})\nassert kept == open('expected.txt').read()[:18]"
    questions = [
        [with_output(answer("echo", f"def echo(x): return x  # {word('model answer')}"), markers, "model's output")],
        [
            answer("n", "n = len(open('key.txt').read())"),
            graded("n-test", "assert n", f"assert n  # {word('hidden test')}"),
        ],
        [markers.attached(essay, "essay")],
        [markers.attached(cell(scheme, "markdown", "task", task=True, points=1), "scheme")],
    ]
    questions[0] += [with_output(graded("echo-test", "assert echo('a') == 'a'", hidden), markers, "test's output")]
    if rng.random() < 0.5:  # then the marks come from a run in order
        questions[0] += [graded("again", "assert kept", points=0), graded("later", "", "assert kept")]
    rng.shuffle(questions)
    cells = [
        cell("![](shown.png)", "markdown"),
        *(made for question in questions for made in question),
        locked("end", "pass"),
    ]
    files = {name: markers.picture(name) for name in ("model.png", "sketch.png", "unused.png", "shown.png")}
    files |= {name: word(name) for name in ("key.txt", "notes.txt", "solution.html")}
    files["expected.txt"] = word("hidden input") + word("expected.txt")
    exchange = f"c.Exchange.root = {str(folder / 'exchange')!r}\nc.Exchange.cache = {str(folder / 'cache')!r}\n"
    settings = f"c.CourseDirectory.release_directory = 'exercises'\n{exchange}"
    settings += "c.ClearMarkScheme.check_attachment_leakage = False\n"
    settings += "c.Oobtools.keep_back = {'hw': ['key.txt', 'sketch.png']}"
    return Classroom(folder / "course", cells, files, settings)


def published(room):
    """The site, with one page that offers the assignment."""
    (room.root / "book").mkdir()
    for name in ("_config.yml", "book/references.bib"):
        (room.root / name).write_bytes((ROOT / name).read_bytes())
    (room.root / "book/index.md").write_text("# Home\n\n```{handout} hw\n```\n")
    (room.root / "_toc.yml").write_text("format: jb-book\nroot: book/index\n")
    room.command("oobtools", "build")
    return [path for path in room.root.glob("_build/html/**/*") if "_static" not in path.parts]


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_nothing_private_reaches_a_student(tmp_path, seed):
    rng = random.Random(seed)
    markers = Markers(rng)
    room = make_course(tmp_path, rng, markers)
    room.command("oobtools", "release", NAME)
    (tmp_path / "exchange").mkdir(0o777)
    (tmp_path / "exchange").chmod(0o777)
    subprocess.run(
        [sys.executable, "-c", NBGRADER, "release_assignment", NAME], cwd=room.root, check=True, capture_output=True
    )

    uploads = {}
    for number, keeping in enumerate(KEEPING, 11):
        notebook = (
            room.blank().change("echo", keeping).change("n", "n = len(open('key.txt').read())").add(SHOWING, None)
        )
        names = ["sketch.png", "unused.png", "model.png", "attachment:essay.png", "../../../source/hw/unused.png"]
        if number % 2:
            notebook.change("why", " ".join(f"![]({name})" for name in names))
        uploads[lms.canvas(number, "hw.ipynb")] = notebook.add(f"# {markers.word(number)}", None).encode()
        uploads[lms.canvas(number, "sketch.png", 8000)] = markers.picture(number)
    room.command("oobtools", "collect", NAME, str(lms.pack(tmp_path / "download.zip", uploads)))
    room.command("oobtools", "grade", NAME, *(["--unconfined"] if seed == 2 else room.options))
    room.command("oobtools", "feedback", NAME)

    for_everyone = [room.root / "handouts/hw.zip", *tmp_path.glob("exchange/**/*"), *room.root.glob("exercises/**/*")]
    for path in filter(lambda path: path.is_file(), for_everyone + (published(room) if seed == 0 else [])):
        assert markers.found_in(path.read_bytes()) <= {"shown.png"}, path
    assert markers.found_in((room.root / "handouts/hw.zip").read_bytes()) == {"shown.png"}
    with zipfile.ZipFile(room.root / "reports/hw-feedback.zip") as returned:
        for number in range(11, 11 + len(KEEPING)):
            [as_notebook] = [returned.read(name) for name in returned.namelist() if f"_{number}_" in name]
            assert json.loads(as_notebook)["cells"] and markers.found_in(as_notebook) == {number}
            on_pages = [markers.found_in(path.read_bytes()) for path in room.root.glob(f"feedback/{number}/hw/*")]
            assert set().union(*on_pages) == {number, "shown.png"}
    own_sketch = Markers(rng)
    own_sketch.colours = {11: markers.colours[11]}
    assert own_sketch.found_in(room.page("11").encode()) == {11}


@pytest.mark.parametrize(
    ("prose", "model", "is_asked"),
    [
        ("Find n.", "n = int(open('data/key.txt').read())", True),
        ("Write your solution.", "from solution import n", True),
        ("Find n.", "import ctypes\nn = 2 * (ctypes.CDLL(None).open(b'data/key.txt', 0) > 0)", True),
        ("Read `key.txt`.", "n = int(open('data/key.txt').read())", False),
        ("Use the `solution` module.", "from solution import n", False),
    ],
)
def test_release_asks_about_a_file_that_may_be_a_key(tmp_path, prose, model, is_asked):
    cells = [cell(prose, "markdown"), answer("a", model), graded("t", "assert n == 2")]
    room = Classroom(tmp_path, cells, {"data/key.txt": "2", "solution.py": "n = 2"})
    said = room.command("oobtools", "release", NAME, status=int(is_asked))
    assert ("c.Oobtools.keep_back = {'hw': [" in said) == is_asked != room.course.release(NAME).exists()


def test_a_file_that_is_deleted_from_the_release_folder_leaves_the_pages(tmp_path):
    room = Classroom(tmp_path, files={"notes.txt": "KEY_7319"})
    released = room.course.release(NAME) / "notes.txt"
    released.parent.mkdir(parents=True)
    released.write_text("KEY_7319")
    room.submit("curious", room.solved().add("print(open('notes.txt').read())"))
    room.grade()
    assert "KEY_7319" in room.page("curious")
    released.unlink()
    room.grade()
    assert "KEY_7319" not in room.page("curious")


@pytest.mark.parametrize(
    ("file", "model", "hidden"),
    [
        ("solution.py", "n = sum(range(3)) - 1", "assert n == 2"),
        ("sales/decoy.txt", "import glob\nn = 1 + len(glob.glob('sales/*.csv'))", "assert n"),
        ("data/fold1.csv", "", "k = 1\nassert n == int(open(f'data/fold{k}.csv').read()[-1])"),
    ],
)
def test_release_asks_about_a_file_that_may_be_private(tmp_path, file, model, hidden):
    cells = [
        cell(f"We use `{file}`." * ("glob" not in model), "markdown"),
        answer("a", model),
        graded("t", "assert n", hidden),
    ]
    room = Classroom(tmp_path, cells, {file: "n = sum(range(3)) - 1"})
    assert f"['{file}']" in room.command("oobtools", "release", NAME, status=1)


@pytest.mark.parametrize("region", ["SOLUTION", "MARK SCHEME"])
def test_naming_a_folder_hands_out_no_picture_of_a_solution(tmp_path, region):
    text = f"=== BEGIN {region} ===\n![](img/answer.png)\n=== END {region} ==="
    roles = {"grade": True, "solution": True} if region == "SOLUTION" else {"task": True, "locked": True}
    cells = [*homework(), cell("See `img/`.", "markdown"), cell(text, "markdown", "why", points=1, **roles)]
    room = Classroom(tmp_path, cells, {"img/answer.png": "a", "img/other.png": "b"})
    room.command("oobtools", "release", NAME)
    assert [path.name for path in room.course.release(NAME).glob("img/*")] == ["other.png"]


def test_a_shown_figure_that_the_model_answer_saves_is_told_of_and_can_be_kept_back(tmp_path):
    cells = [answer("a", "open('fig.png', 'wb').close()"), cell("![](fig.png) ![](given.png)", "markdown")]
    markers = Markers(random.Random(0))
    files = {name: markers.picture(name) for name in ("fig.png", "given.png")}
    room = Classroom(tmp_path, [*cells, graded("t", "assert open('fig.png')")], files)
    assert "Oobtools.keep_back: fig.png." in room.command("oobtools", "release", NAME)
    room = Classroom(
        tmp_path, [*cells, graded("t", "assert open('fig.png')")], files, "c.Oobtools.keep_back = {'hw': ['fig.png']}"
    )
    room.command("oobtools", "release", NAME)
    room.submit("student01", room.blank())
    room.grade()
    assert markers.found_in((room.root / "handouts/hw.zip").read_bytes()) == {"given.png"}
    assert markers.found_in(room.page("student01").encode()) == {"given.png"}


def test_such_a_figure_earns_no_mark_and_fills_no_gap_in_an_answer(tmp_path):
    cells = [answer("a", "open('fig.png', 'wb').close()"), cell("![](fig.png)", "markdown"), memo("why", 1)]
    picture = Markers(random.Random(0)).picture("fig.png")
    room = Classroom(tmp_path, [*cells, graded("t", "assert open('fig.png')")], {"fig.png": picture})
    room.submit("cites_it", room.blank().change("why", "Mine: ![](fig.png)"))
    room.submit("returns_it", {f"{NAME}.ipynb": room.blank(), "fig.png": picture})
    room.grade()
    assert [result.score for result in room.results().values()] == [0, 0]
    assert "ran without the handed-in fig.png" in room.results()["returns_it"].note
    assert room.page("cites_it").count("<img") == 1


def test_release_asks_about_a_named_picture_that_is_a_written_model_answer(tmp_path):
    drawn = cell("![](tree.png)", "markdown", "why", points=1, grade=True, solution=True)
    room = Classroom(tmp_path, [*homework(), cell("Save it as `tree.png`.", "markdown"), drawn], {"tree.png": "a"})
    assert "['tree.png']" in room.command("oobtools", "release", NAME, status=1)
