"""How well `oobtools similar` tells disguised copies from honest work, and how fast, beside copydetect.

pip install copydetect
python benchmarks/similar.py [accuracy | speed]
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import combinations
from pathlib import Path

from copydetect import CopyDetector

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support import alike  # noqa: E402
from support.assignments import NAMES  # noqa: E402
from support.disguises import disguised  # noqa: E402

from oobgrader.master.notebooks import load_assignment  # noqa: E402
from oobgrader.similarity.compare import compare  # noqa: E402
from oobgrader.similarity.models import AUTHOR, ModelAnswers  # noqa: E402
from oobtools.cli.course import load_course  # noqa: E402

ROUNDS = 4  # each has a copy of a quarter of the class


def copydetects_pairs(root: Path, name: str) -> set[tuple[str, ...]]:
    """With its default settings. It reads scripts, so it gets the answer cells, and their stubs as boilerplate."""

    def write(notebook: Path, script: Path) -> None:
        cells = [it for it in json.loads(notebook.read_bytes())["cells"] if it["metadata"]["nbgrader"]["solution"]]
        script.parent.mkdir(exist_ok=True)
        script.write_text("\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"))

    write(root / "exercises" / name / f"{name}.ipynb", root / "given" / "given.py")
    for notebook in root.glob(f"submitted/*/{name}/*.ipynb"):
        write(notebook, root / "scripts" / f"{notebook.parent.parent.name}.py")
    detector = CopyDetector(test_dirs=[str(root / "scripts")], boilerplate_dirs=[str(root / "given")], silent=True)
    detector.run()
    return {tuple(sorted(Path(file).stem for file in found[2:4])) for found in detector.get_copied_code_list()}


def accuracy(title: str, students: list[str]) -> None:
    tally = Counter[str]()
    for name in NAMES:
        for turn in range(ROUNDS):
            with tempfile.TemporaryDirectory() as folder:
                planted = alike.make_class(root := Path(folder), name, students, students[turn::ROUNDS])
                done = compare(course := load_course(root), name)
                honest = set(combinations(students, 2))
                ours = {(pair.one.author, pair.other.author) for pair in done.pairs}
                for tool, listed in (("oobtools", ours), ("copydetect", copydetects_pairs(root, name))):
                    tally[f"{tool}: copies listed"] += len(listed & planted)
                    tally[f"{tool}: honest pairs listed"] += len(listed & honest)
                tally.update({"copies": len(planted), "honest pairs": len(honest)})
                model = ModelAnswers(load_assignment(course, name))
                for work in (work for work in done.of_the_class if work.author in students[turn::ROUNDS]):
                    tally["honest submissions"] += 1
                    tally["honest submissions listed beside the model"] += (work.author, AUTHOR) in ours
                    tally["honest submissions that grade would review"] += bool(model.found_in(work.pieces))
    print(title, *(f"{count:7,}  {what}" for what, count in sorted(tally.items())), sep="\n", flush=True)


def speed(name: str, size: int) -> None:
    """Each answer is a disguised copy of some simulated student's, so the class has unusually much in common."""
    chance, cells = random.Random(0), alike.own_words(name, "student01")
    with tempfile.TemporaryDirectory() as folder:
        alike.make_course(root := Path(folder), name)
        for student in (f"student{number:04}" for number in range(size)):
            written = {cell: alike.own_words(name, chance.choice(sorted(alike.WRITTEN)))[cell] for cell in cells}
            alike.hand_in(root, name, student, alike.notebook(name, student, disguised(written, chance)))
        started = time.perf_counter()
        command = [sys.executable, "-m", "oobtools", "similar", name, "--output", "pairs.csv"]
        subprocess.run(command, cwd=root, check=True, stdout=subprocess.DEVNULL)
        ours, started = time.perf_counter() - started, time.perf_counter()
        copydetects_pairs(root, name)
        print(f"{name}, {size:,} submissions: {ours:.1f} s, and copydetect {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    if sys.argv[1:] != ["speed"]:
        accuracy("The students on whom the thresholds were chosen", alike.TUNED_ON)
        accuracy("The students who were written afterwards", alike.HELD_OUT)
    if sys.argv[1:] != ["accuracy"]:
        speed("trees", 100)
        speed("trees", 1000)
