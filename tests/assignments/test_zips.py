"""A zip holds, and requires, what its own assignment needs and no more."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import urlopen

import nbformat
import pytest
from support.assignments import NAMES, ROOT, master

from oobgrader.errors import UsageError
from oobgrader.handout import packing
from oobtools import simulation
from oobtools.library import LIBRARY

IN_THE_BROWSER = {
    "inclusion": ["numpy", "sympy"],
    "regression": ["numpy"],
    "classification": ["numpy"],
    "trees": ["numpy"],
}
MODULES = {
    "pandas": "pandas",
    "scipy": "scipy",
    "scikit-learn": "sklearn",
    "matplotlib": "matplotlib",
    "sympy": "sympy",
}


def unpacked(name, folder):
    shutil.unpack_archive(packing.write(ROOT / "exercises" / name, folder / "handout.zip", LIBRARY), folder)
    return folder


def gathered(folder, code, text="", requirements=None):
    cells = [nbformat.v4.new_code_cell(code), nbformat.v4.new_markdown_cell(text)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "own.ipynb")
    if requirements:
        (folder / "requirements.txt").write_text(requirements)
    return packing.gather(folder, LIBRARY)


@pytest.mark.parametrize("name", NAMES)
def test_a_zip_holds_no_other_assignments_checks_or_problems(name):
    files = packing.gather(ROOT / "exercises" / name, LIBRARY).files
    for pattern in ("oobtools/checks/{}.py", "oobtools/problems/for_{}.py"):
        assert [other for other in NAMES if pattern.format(other) in files] == [name]


@pytest.mark.parametrize(("name", "packages"), IN_THE_BROWSER.items())
def test_the_assignments_for_the_browser_need_little(name, packages):
    gathered = packing.gather(ROOT / "exercises" / name, LIBRARY)
    assert gathered.packages == packages
    assert [other for other in IN_THE_BROWSER if f"oobtools/mistakes/{other}.py" in gathered.files] == [name]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_the_model_answers_and_examples_run_on_what_the_zip_holds_and_requires(name, tmp_path):
    required = packing.gather(ROOT / "exercises" / name, LIBRARY).packages
    barred = [] if "scikit-learn" in required else [MODULES[p] for p in MODULES if p not in required]
    cells = master(name).cells
    script = [f"import sys; sys.modules.update(dict.fromkeys({barred}))"]
    script += [cell.source for cell in cells if cell.cell_type == "code"]
    script += [example for cell in cells for example in packing.EXAMPLE.findall(cell.source)]
    script += ["problem._repr_html_()", "print(problems.__file__)"]
    (unpacked(name, tmp_path) / "model.py").write_text("\n".join(script), encoding="utf-8")
    done = subprocess.run([sys.executable, "model.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.search(r"Marks so far: (\d+) of \1\.", done.stdout) and str(tmp_path) in done.stdout


@pytest.mark.parametrize(
    ("code", "held", "absent"),
    [
        ("from oobtools import problems\nproblems.inclusion(1)", "problems/for_inclusion.py", "theory.py"),
        ("from oobtools import problems as own\nown.trees(1)", "problems/for_trees.py", "problems/for_forest.py"),
        ("from oobtools.problems import regression", "problems/for_regression.py", "problems/for_trees.py"),
        ("from oobtools import oob_regression", "estimates.py", "datasets.py"),
        ("%%time\ndef f():\n    from oobtools.theory import models_needed", "theory.py", "estimates.py"),
        ("import numpy, oobtools.problems\noobtools.problems.trees(1)", "problems/for_trees.py", "checks/__init__.py"),
        ("import oobtools as oob", "plots.py", "checks/__init__.py"),
    ],
)
def test_an_instructors_notebook_gets_the_modules_that_it_reaches(tmp_path, code, held, absent):
    files = gathered(tmp_path, code).files
    assert f"oobtools/{held}" in files and f"oobtools/{absent}" not in files


def test_examples_and_listed_requirements_count(tmp_path):
    example = "Try this:\n\n```python\nimport yaml, not_installed\n```\n"
    found = gathered(tmp_path, "import os", example, "# for the maps\n\nFolium>=0.1\n")
    assert found.packages == ["folium", "pyyaml"] and list(found.files) == ["own.ipynb"]


@pytest.mark.parametrize("module", ["oobtools.questions", "oobgrader.course", "oobtools.simulation", "oobtools.cli"])
def test_what_is_for_instructors_is_never_handed_out(tmp_path, module):
    with pytest.raises(UsageError, match="for instructors"):
        gathered(tmp_path, f"from {module} import something")


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="these are the commands for macOS and Linux")
def test_the_commands_in_start_here_work_in_a_clean_environment(tmp_path):
    probe = [sys.executable, "-m", "pip", "index", "versions", "--retries", "0", "numpy"]
    if subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("pip can't reach a package index")
    folder = unpacked("regression", tmp_path)
    commands = re.findall(r"^    ((?:python3|\.venv/bin/).*)", (folder / "START-HERE.txt").read_text(), re.M)
    make, install, start, check = commands
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment["PIP_COMPILE"] = "no"  # which halves the time
    environment |= {f"JUPYTER_{kind}_DIR": str(tmp_path / ".jupyter") for kind in ("CONFIG", "DATA", "RUNTIME")}

    def run(command):
        return subprocess.run(command.split(), cwd=folder, env=environment, capture_output=True, text=True)

    for command in (make, install):
        assert (done := run(command)).returncode == 0, done.stderr
    assert "No module named 'pandas'" in run(".venv/bin/python -c __import__('pandas')").stderr
    assert (blank := run(check)).returncode == 1 and "0 of 11 visible tests pass" in blank.stdout
    notebook = folder / "regression.ipynb"
    answers = {cell.id: cell.source for cell in master("regression").cells if cell.metadata.nbgrader.solution}
    notebook.write_text(json.dumps(simulation.filled_in(json.loads(notebook.read_bytes()), answers)))
    assert (right := run(check)).returncode == 0 and "11 of 11 visible tests pass" in right.stdout

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}", "--IdentityProvider.token=test"]
    server = subprocess.Popen([*start.split(), *options], cwd=folder, env=environment, stderr=subprocess.DEVNULL)
    try:
        while not is_listening(port):
            assert server.poll() is None
            time.sleep(0.5)
        with urlopen(f"http://127.0.0.1:{port}/lab/tree/regression.ipynb?token=test") as page:
            assert b"JupyterLab" in page.read()
    finally:
        server.terminate()
        server.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
