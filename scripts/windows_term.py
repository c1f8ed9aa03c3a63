"""A short term with a simulated class, and the things that work differently on Windows. `windows.sh` runs this."""

import csv
import json
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from support.classroom import NAME, Classroom, answer, graded, homework  # noqa: E402

WRITES = "with open('out.txt', 'w') as file: file.write('ok')"
THREADS = (
    "import threading, time\nwhile True: threading.Thread(target=time.sleep, args=[99]).start(); time.sleep(0.001)"
)
# Python takes Ctrl-C as this signal. A console can't be sent a key from here, so the process raises it itself.
INTERRUPTED = """import signal, sys, threading, time
from pathlib import Path
from oobtools.cli import main
def interrupt():
    while not Path('started').exists(): time.sleep(0.1)
    print(time.time(), flush=True)
    signal.raise_signal(signal.SIGINT)
threading.Thread(target=interrupt, daemon=True).start()
sys.exit(main(['grade', 'hw', '--unconfined']))"""


def expect(what: str, holds: bool, evidence: object = "") -> None:
    if not holds:
        sys.exit(f"FAILED: {what}\n{evidence}")
    print(f"ok: {what}")


def oobtools(room: Classroom, *words: str) -> str:
    said = room.start("oobtools", *words).communicate()[0]
    if "Traceback (most recent" in said:
        sys.exit(f"FAILED: oobtools {' '.join(words)}\n{said}")
    return said


def a_term(room: Classroom) -> None:
    said = oobtools(room, "release", NAME)
    expect("release proves every test", "hw.ipynb, test" not in said and "hand out" in said, said)

    notebooks = {
        "student01": room.solved(),
        "student02": room.solved().change("spread", "def spread(values): return 6"),
        "student03": room.solved().add(THREADS),
    }
    with zipfile.ZipFile(room.root / "download.zip", "w") as download:
        for student, notebook in notebooks.items():
            download.writestr(f"hw_{student}_attempt_2030-01-30-20-30-10_hw.ipynb", notebook.encode())
    (room.root / "mine.ipynb").write_text(json.dumps(room.solved().change("total", "total = 0")))
    said = oobtools(room, "check", "mine.ipynb")
    expect("check finds the one wrong answer", "3 of 4 visible tests pass" in said, said)

    oobtools(room, "collect", NAME, "download.zip")
    said = oobtools(room, "grade", NAME, "--unconfined")
    oobtools(room, "export", NAME, "--output", "marks.csv")
    with (room.root / "marks.csv").open(encoding="utf-8-sig") as file:
        rows = {row["student_id"]: row for row in csv.DictReader(file)}
    marks = {student: float(row["score"]) for student, row in rows.items()}
    expect(
        "a test reads the file that an answer wrote", marks == {"student01": 15, "student02": 13, "student03": 15}, said
    )
    expect("the limits apply to the real process", "threads" in rows["student03"]["note"], rows["student03"])


def files_that_are_open(room: Classroom) -> None:
    page, notebook = room.course.feedback("student01", NAME), room.course.autograded("student02", NAME)
    with (page / "hw.html").open("rb"), (notebook / "hw.ipynb").open("rb"):
        room.submit("student01", room.solved().change("total", "total = 0"))
        room.submit("student02", room.solved())
        said = oobtools(room, "grade", NAME, "--unconfined")
    expect("grade names the files that are open elsewhere", "student01" in said and "student02" in said, said)
    oobtools(room, "grade", NAME, "--unconfined")
    marks = {student: result.score for student, result in room.results().items()}
    expect("the next run completes them", marks == {"student01": 14, "student02": 15, "student03": 15}, marks)


def ctrl_c(room: Classroom) -> None:
    hangs = f"import time\nopen({str(room.root / 'started')!r}, 'w').close()\ntime.sleep(999)"
    room.submit("student04", room.solved().add(hangs))
    done = subprocess.run([sys.executable, "-c", INTERRUPTED], cwd=room.root, capture_output=True, text=True)
    seconds = time.time() - float(done.stdout.split()[0])
    expect(f"Ctrl-C stops grade, in {seconds:.1f} s", done.returncode == 130 and seconds < 30, done.stderr)


with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    print(f"Python {sys.version.split()[0]} on {sys.platform}")
    saving = [
        answer("save", WRITES, "def save():"),
        graded("save-test", "save(); assert open('out.txt').read()", points=8),
    ]
    classroom = Classroom(Path(folder, "Cours d'été"), [*homework(), *saving], timeout=120)
    for step in (a_term, files_that_are_open, ctrl_c):
        step(classroom)
