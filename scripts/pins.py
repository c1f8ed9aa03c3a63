"""Check that every pinned requirement has a wheel for Windows and for both kinds of Mac.

With `wine`, it instead prints the requirements that `windows.sh` installs.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from packaging.requirements import Requirement

WINDOWS = {"sys_platform": "win32", "os_name": "nt", "platform_system": "Windows"}
MAC = {"sys_platform": "darwin", "os_name": "posix", "platform_system": "Darwin"}
PLATFORMS = {
    "win_amd64": WINDOWS | {"platform_machine": "AMD64"},
    "macosx_14_0_arm64": MAC | {"platform_machine": "arm64"},
    "macosx_14_0_x86_64": MAC | {"platform_machine": "x86_64"},
}
PYTHONS = ("3.11.9", "3.14.0")
FOR_DEVELOPERS = {"llvmlite", "mypy", "numba", "ruff", "selenium", "shap"}  # large, and not needed for a term


def pins(platform: str, python: str) -> dict[str, str]:
    """pip would read their markers for the system that it runs on."""
    lines = (Path(__file__).parent.parent / "requirements.txt").read_text(encoding="utf-8").splitlines()
    system = PLATFORMS[platform] | {"python_version": python.rpartition(".")[0], "python_full_version": python}
    requirements = [Requirement(line) for line in lines if not line.startswith("#")]
    return {it.name: str(it.specifier) for it in requirements if it.marker is None or it.marker.evaluate(system)}


def has_wheels(platform: str, python: str) -> bool:
    wanted = [name + version for name, version in pins(platform, python).items()]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        command += ["--dest", folder, "--platform", platform, "--python-version", python, *wanted]
        succeeded = subprocess.run(command).returncode == 0
    print(f"{platform}, Python {python}: {f'all {len(wanted)} have wheels' if succeeded else 'FAILED'}", flush=True)
    return succeeded


if sys.argv[1:] == ["wine"]:
    for name, version in pins("win_amd64", PYTHONS[0]).items():
        if name not in FOR_DEVELOPERS:
            print(name + version)
else:
    results = [has_wheels(platform, python) for platform in PLATFORMS for python in PYTHONS]
    sys.exit(not all(results))
