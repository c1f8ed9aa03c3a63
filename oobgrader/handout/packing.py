"""What a student gets: the notebook, its data, the library's modules that it needs, and its requirements."""

import json
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

from oobgrader import names
from oobgrader.errors import UsageError
from oobgrader.files import contents, save, zipped
from oobgrader.library import Library

CHECK_COMMAND = Path(__file__).with_name("student_main.py")
NOTEBOOK_INTERFACE = ["ipykernel>=6.29", "jupyterlab>=4"]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
HOW_TO_START = """\
{name}

You need Python 3.11 or later. Unpack the whole zip, and open a terminal in the folder that holds this file.

macOS and Linux:

    python3 -m venv .venv
    .venv/bin/python -m pip install -r requirements.txt
    .venv/bin/python -m jupyterlab {notebook}

Windows:

    py -m venv .venv
    .venv\\Scripts\\python -m pip install -r requirements.txt
    .venv\\Scripts\\python -m jupyterlab {notebook}

Keep the notebook beside the folders oobtools and oobgrader. Before you hand it in, save it and run every visible check
from a fresh start, in a second terminal if JupyterLab is using the first.

On macOS and Linux:

    .venv/bin/python -m oobtools check {notebook}

On Windows:

    .venv\\Scripts\\python -m oobtools check {notebook}

Hand in {notebooks}, and any file of your own that it needs.
"""


@dataclass(frozen=True)
class Handout:
    """All that an assignment needs in order to run in a notebook.

    Attributes:
        files: The notebooks, their data and the library's modules, by relative name.
        notebooks: The names of the notebooks among them.
        packages: The outside packages that they need, by their names on PyPI in lower case.
        requirements: The same packages with their versions, as lines of a requirements.txt.
    """

    files: dict[str, bytes]
    notebooks: list[str]
    packages: list[str]
    requirements: list[str]


def gather(released_dir: Path, library: Library) -> Handout:
    """Follow the imports of a released assignment, and of the Python examples that its text offers."""
    files = {name: path.read_bytes() for name, path in contents(released_dir).items()}
    notebooks = [name for name in files if name.endswith(".ipynb") and "/" not in name]
    if not notebooks:
        raise UsageError(f"{released_dir} holds no notebook. Run `oobtools release {released_dir.name}`.")
    listed = files.pop("requirements.txt", b"").decode("utf-8-sig").splitlines()
    own = {Path(part).stem for name in files for part in name.split("/")}
    code, examples = _code(files), _examples(files)
    modules = modules_for(code + examples, library)

    providers = _providers()
    # A module that no package provides, and that the notebook speaks of as a file, is one that students write.
    spoken_of = re.findall(r"([\w/]+)\.py\b", "\n".join(_cells(files, "code") + _cells(files, "markdown")))
    own |= {part for path in spoken_of for part in path.split("/")} - providers.keys()
    if not listed and (absent := _outside_imports(code, library) - own - providers.keys()):
        raise UsageError(
            f"The assignment imports {min(absent)}, which no package that is installed here provides. "
            "Name its package in a requirements.txt beside the master, and release it again."
        )
    # IPython comes with any notebook.
    needed = (_outside_imports(code + examples, library) - own) | (
        _outside_imports(_code(modules), library) - {"IPython"}
    )
    packages = {package.lower() for module in needed for package in providers.get(module, [])}
    accepted = {_package(line): line for line in metadata.requires(library.name) or [] if "extra ==" not in line}
    requirements = [accepted.get(package, package) for package in sorted(packages)] + listed
    return Handout(files | modules, notebooks, sorted(set(map(_package, requirements)) - {""}), requirements)


def write(released_dir: Path, target_zip: Path, library: Library) -> Path:
    """Pack an assignment with the `check` command. The same assignment and package always give the same zip."""
    handout = gather(released_dir, library)
    first = handout.notebooks[0]
    how_to_start = HOW_TO_START.format(
        name=released_dir.name,
        notebook=f'"{first}"' if " " in first else first,
        notebooks=" and ".join(handout.notebooks),
    )
    command = CHECK_COMMAND.read_bytes()
    files = handout.files | modules_for([command.decode()], library)
    files[f"{library.name}/__init__.py"] = (library.folder / "__init__.py").read_bytes()
    files[f"{library.name}/__main__.py"] = command
    files["requirements.txt"] = "".join(f"{line}\n" for line in NOTEBOOK_INTERFACE + handout.requirements).encode()
    files["START-HERE.txt"] = how_to_start.encode()
    save(target_zip, zipped(files))
    return target_zip


def imports(files: Mapping[str, bytes]) -> set[str]:
    """Every module that these scripts and notebooks import."""
    return _imports(_code(files))


def modules_for(code: list[str], library: Library) -> dict[str, bytes]:
    """The library's files that this code imports, directly or through one another, by their names in the zip."""
    available = library.files()
    packages = {name.partition("/")[0] for name in available}
    attributes = {name for source in code for name in re.findall(r"\.(\w+)", source)}
    waiting = _imports(code)
    plain_import = re.compile(rf"^[ \t]*import .*\b{library.name}\b", re.MULTILINE)
    if any(map(plain_import.search, code)):  # a student may then use any of its public names
        waiting |= {f"{library.name}.{name}" for name in dir(import_module(library.name))}
    found: dict[str, bytes] = {}
    seen: set[str] = set()
    while waiting := {module for module in waiting - seen if module.partition(".")[0] in packages}:
        seen.add(module := waiting.pop())
        parent, _, last = module.rpartition(".")
        waiting.add(parent)
        name = _file(module, available)
        if name is None:
            waiting.add(_home(parent, last, available))
        elif not library.may_hand_out(name):
            raise UsageError(f"The assignment needs {module}, which is for instructors and is never handed out.")
        else:
            found[name] = available[name].read_bytes()
            waiting |= names.imported(found[name].decode())
            if name.endswith("/__init__.py"):
                waiting |= {_home(module, attribute, available) for attribute in attributes}

    folders = {Path(name).parent for name in found}
    for name, path in available.items():
        if path.suffix != ".py" and Path(name).parent in folders and library.may_hand_out(name):
            found[name] = path.read_bytes()
    return dict(sorted(found.items()))


def _file(module: str, available: dict[str, Path]) -> str | None:
    path = module.replace(".", "/")
    candidates = (f"{path}.py", f"{path}/__init__.py")
    return next((name for name in candidates if name in available), None)


def _home(package: str, name: str, available: dict[str, Path]) -> str:
    """The module behind a name that loads on first use, such as `problems.regression`, which no import shows."""
    file = _file(package, available)
    if file is None or b"\ndef __getattr__(" not in available[file].read_bytes():
        return ""
    return getattr(getattr(import_module(package), name, None), "__module__", "")


def _code(files: Mapping[str, bytes]) -> list[str]:
    scripts = [content.decode("utf-8-sig", errors="replace") for name, content in files.items() if name.endswith(".py")]
    return scripts + _cells(files, "code")


def _examples(files: Mapping[str, bytes]) -> list[str]:
    return [example for text in _cells(files, "markdown") for example in EXAMPLE.findall(text)]


def _cells(files: Mapping[str, bytes], kind: str) -> list[str]:
    cells = [cell for name in files if name.endswith(".ipynb") for cell in json.loads(files[name])["cells"]]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == kind]


def _imports(code: list[str]) -> set[str]:
    return {module for source in code for module in names.imported(source)}


def _outside_imports(code: list[str], library: Library) -> set[str]:
    return {module.partition(".")[0] for module in _imports(code)} - sys.stdlib_module_names - {library.name}


@cache
def _providers() -> Mapping[str, list[str]]:
    """The installed packages that provide each top-level module. Finding them takes most of a second."""
    return metadata.packages_distributions()


def _package(requirement: str) -> str:
    """The package that a line of requirements names, or nothing for a comment or a blank line."""
    return re.split(r"[^\w.-]", requirement.strip())[0].lower()
