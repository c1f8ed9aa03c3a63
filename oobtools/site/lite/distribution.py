"""Lay out Pyodide with the pinned wheels as its only packages, so that it asks no other site for any."""

import hashlib
import json
import shutil
import subprocess
import tarfile
import zipfile
from collections.abc import Callable
from importlib import metadata
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from oobgrader.files import save
from oobtools.site.lite import runtime

PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json")
PRECOMPILE = Path(__file__).with_name("precompile.mjs")
BYTECODE_TAG = f"cpython-{runtime.PYTHON_VERSION.replace('.', '')}"


def write(archive: Path, wheels: list[Path], lite: Path) -> Path:
    """Return its folder, which is named for what it holds, so that a browser's cache never mixes two versions."""
    key = hashlib.sha256("".join(map(runtime.sha256, [archive, *wheels, PRECOMPILE])).encode()).hexdigest()[:12]
    folder = lite / f"pyodide-{key}"
    folder.mkdir()
    with tarfile.open(archive) as pyodide:
        for name in PYODIDE_FILES:
            member = pyodide.extractfile(f"package/{name}")
            assert member
            (folder / name).write_bytes(member.read())
    copies = [_without_tests(wheel, folder) for wheel in wheels]
    _write_lock(folder, copies)

    bytecode = runtime.cache_folder() / f"bytecode-{key}.zip"
    if zipfile.is_zipfile(bytecode) or _precompile(folder, bytecode):
        with zipfile.ZipFile(bytecode) as compiled:
            _add_bytecode(folder / "python_stdlib.zip", compiled, lambda source: source.with_suffix(".pyc"))
            for wheel in copies:
                _add_bytecode(wheel, compiled, lambda it: it.parent / f"__pycache__/{it.stem}.{BYTECODE_TAG}.pyc")
        _write_lock(folder, copies)  # It holds the wheels' hashes.
    return folder


def _without_tests(wheel: Path, folder: Path) -> Path:
    """A package's own tests can be a third of it."""
    with zipfile.ZipFile(wheel) as whole, zipfile.ZipFile(folder / wheel.name, "w") as trimmed:
        for entry in whole.infolist():
            if "/tests/" not in entry.filename:
                trimmed.writestr(entry, whole.read(entry))
    return folder / wheel.name


def _precompile(folder: Path, target: Path) -> bool:
    """Only Pyodide itself can write its bytecode. It takes a recent Node to run it, and the site works without."""
    with TemporaryDirectory() as scratch:
        written = Path(scratch, "bytecode.zip")
        node = shutil.which("node")
        if node and subprocess.run([node, PRECOMPILE, folder, written], capture_output=True).returncode == 0:
            save(target, written.read_bytes())
            return True
    print("Node.js couldn't run Pyodide here, so assignments will start more slowly. Try Node.js 20 or later.")
    return False


def _add_bytecode(package: Path, compiled: zipfile.ZipFile, place: Callable[[PurePosixPath], PurePosixPath]) -> None:
    """`compiled` holds each module's bytecode under its source's name. `place` says where Python looks for it."""
    with zipfile.ZipFile(package, "a") as archive:
        for source in sorted(set(archive.namelist()) & set(compiled.namelist())):
            entry = zipfile.ZipInfo(str(place(PurePosixPath(source))))  # with no date, so that builds repeat
            archive.writestr(entry, compiled.read(source), zipfile.ZIP_DEFLATED)


def _write_lock(folder: Path, wheels: list[Path]) -> None:
    names = {canonicalize_name(wheel.name.partition("-")[0]): wheel for wheel in wheels}
    lock_file = folder / "pyodide-lock.json"
    lock = json.loads(lock_file.read_bytes())
    lock["packages"] = {name: _lock_entry(name, wheel, set(names)) for name, wheel in names.items()}
    lock_file.write_text(json.dumps(lock), encoding="utf-8")


def _lock_entry(name: str, wheel: Path, available: set[str]) -> dict[str, object]:
    with zipfile.ZipFile(wheel) as archive:
        top_level = list(zipfile.Path(archive).iterdir())
        (info,) = (metadata.PathDistribution(it) for it in top_level if it.name.endswith(".dist-info"))
        required = {canonicalize_name(it.name) for it in map(Requirement, info.requires or []) if not it.marker}
        return {
            "name": name,
            "version": info.version,
            "file_name": wheel.name,
            "sha256": runtime.sha256(wheel),
            "imports": sorted(it.name for it in top_level if it.name.isidentifier()),
            "depends": sorted(required & available),
            "install_dir": "site",
            "package_type": "package",
        }
