"""Download Python for the browser: Pyodide and a few wheels, pinned, checked against their hashes, and cached."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from filelock import FileLock
from platformdirs import user_cache_path

from oobgrader.errors import UsageError

SETTING = "OOBTOOLS_CACHE"
PYODIDE_VERSION = "314.0.8"  # the one that the pinned jupyterlite-pyodide-kernel is made for
PYODIDE_SHA256 = "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
PYTHON_VERSION = "3.14"
WHEELS = Path(__file__).with_name("wheels.txt")
WHEEL_TAGS = ("--platform", "pyemscripten_2026_0_wasm32", "--python-version", PYTHON_VERSION)


class Pin(NamedTuple):
    name: str
    version: str
    sha256: str


def pinned_wheels() -> list[Pin]:
    text = WHEELS.read_text(encoding="utf-8")
    return [Pin(*parts) for parts in re.findall(r"^(\S+)==(\S+) --hash=sha256:(\w+)$", text, re.M)]


def cache_folder() -> Path:
    return Path(os.environ.get(SETTING) or user_cache_path("oobtools", appauthor=False)).resolve()


def fetch() -> list[Path]:
    """Pyodide's archive, and then the wheels. Whatever the cache lacks, or holds damaged, is downloaded."""
    npm = shutil.which("npm")
    if npm is None:
        raise UsageError(
            "--lite needs npm, to fetch Python for the browser, and there is no npm on PATH. "
            "Install Node.js, which includes it. `oobtools build` without --lite needs neither."
        )
    cache = cache_folder() / "downloads"
    cache.mkdir(parents=True, exist_ok=True)
    npm_pack = [npm, "pack", f"pyodide@{PYODIDE_VERSION}", "--ignore-scripts", "--loglevel=error"]
    pip_download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    pip_download += [*WHEEL_TAGS, "--require-hashes", "--requirement", str(WHEELS)]
    with FileLock(cache.with_suffix(".lock")):
        return [
            *_cached(cache, [PYODIDE_SHA256], "npm", npm_pack),
            *_cached(cache, [pin.sha256 for pin in pinned_wheels()], "pip", pip_download),
        ]


def _cached(cache: Path, hashes: list[str], client: str, download: list[str]) -> list[Path]:
    found = _by_hash(cache)
    if not found.keys() >= set(hashes):
        print(f"Downloading Python for the browser with {client}. It is kept in {cache}.", flush=True)
        with TemporaryDirectory() as folder:
            done = subprocess.run(download, cwd=folder, capture_output=True, text=True, errors="replace")
            if done.returncode != 0:
                raise UsageError(f"{client} couldn't download Python for the browser. It said:\n{done.stderr.strip()}")
            fresh = _by_hash(Path(folder))
            if not fresh.keys() >= set(hashes):
                raise UsageError(f"what {client} downloaded doesn't match its pinned hash, so it was not used.")
            found |= {digest: Path(shutil.copy(path, cache)) for digest, path in fresh.items()}
    return [found[digest] for digest in hashes]


def _by_hash(folder: Path) -> dict[str, Path]:
    return {sha256(path): path for path in folder.iterdir() if path.is_file()}


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
