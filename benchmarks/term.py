"""Time `collect`, `export` and the term's export in a course of ten assignments, with 100 students and with 1,000.

python benchmarks/term.py [Canvas | Moodle]
"""

import io
import shutil
import sys
import tempfile
import time
from contextlib import chdir, redirect_stdout
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support import lms, terms  # noqa: E402

from oobgrader import run  # noqa: E402
from oobtools.cli import main as oobtools  # noqa: E402
from oobtools.cli.course import load_course  # noqa: E402

NAMES = [f"ps{number}" for number in range(1, 11)]


def timed(*arguments: object) -> float:
    """CPU time in this process, which has already imported everything."""
    started = time.process_time()
    with redirect_stdout(io.StringIO()) as said:
        if oobtools(list(map(str, arguments))):
            sys.exit(said.getvalue())
    return time.process_time() - started


def play(root: Path, system: str, size: int) -> dict[str, float]:
    """The times are those for the last assignment. One student in ten hands in nothing."""
    numbers, seconds = range(1000, 1000 + size), {}
    for name in NAMES:
        notebook = (root / f"release/{name}/{name}.ipynb").read_bytes()
        file_name = lms.canvas if system == "Canvas" else lms.moodle
        download = lms.pack(root / "d.zip", {file_name(n, f"{name}.ipynb"): notebook for n in numbers if n % 10})
        rows = lms.canvas_sheet(numbers, name) if system == "Canvas" else lms.moodle_sheet(numbers)
        sheet = lms.write_sheet(root / "sheet.csv", rows)
        if system == "Canvas" and name == NAMES[0]:
            timed("roster", sheet)
        options = ["--sheet", sheet] if system == "Moodle" else []
        seconds["collect"] = timed("collect", name, download, *options)
        run.grade(load_course(root), name, None, jobs=1)
    seconds["collect again"] = timed("collect", name, download, *options)
    seconds["export --into"] = timed("export", name, "--into", sheet, "--output", "marks.csv")
    seconds["the term's export"] = timed("export", "--output", "term.csv")
    return seconds


def main() -> None:
    for system in sys.argv[1:] or ["Canvas", "Moodle"]:
        with tempfile.TemporaryDirectory() as folder, terms.Stage(Path(folder), NAMES) as stage:
            found = []
            for size in (100, 1000):
                with chdir(root := shutil.copytree(stage.template, Path(folder, str(size)))):
                    found.append(play(root, system, size))
        for step, small in found[0].items():
            large = found[1][step]
            print(f"{system:7} {step:18} {small:6.2f} s {large:6.2f} s  {large / small:4.1f} times as long", flush=True)


if __name__ == "__main__":
    main()
