"""Where the libraries are that a notebook may import: wherever this Python looks for them."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from importlib.machinery import all_suffixes
from importlib.util import find_spec
from pathlib import Path


def places(private: Collection[Path], imported: Iterable[str]) -> Iterator[Path]:
    """`imported` are the modules that notebooks are known to want."""
    on_python_path = {Path(entry).resolve() for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry}
    for folder in _search_path(private):
        is_a_library = folder in on_python_path and not _holds_more(folder, private)
        if is_a_library or folder.name.endswith("-packages") or folder.is_file():
            yield folder
        elif folder not in private:
            yield from filter(_is_importable, folder.iterdir())
    # One of these may lie in the course's own folder, or be found by a hook, as an editable package is.
    for package in {module.partition(".")[0] for module in imported}:
        with suppress(ImportError, ValueError):
            if spec := find_spec(package):
                found = spec.submodule_search_locations or ([str(spec.origin)] if spec.has_location else [])
                yield from (Path(place) for place in found)


def to_list(private: Collection[Path]) -> list[Path]:
    """The folders that an import has to look through, though only some of their files can be read."""
    return [folder for folder in _search_path(private) if folder.is_dir() and not _holds_private(folder, private)]


def _search_path(private: Collection[Path]) -> list[Path]:
    """A course may keep a library in a folder of its own, but not among its masters or submissions."""
    closed = [path for path in private if not _is_a_course(path)]
    folders = (Path(entry).resolve() for entry in sys.path if entry)
    return [folder for folder in folders if os.access(folder, os.R_OK) and not any(map(folder.is_relative_to, closed))]


def _is_a_course(folder: Path) -> bool:
    return os.access(folder / "nbgrader_config.py", os.F_OK)


def _holds_more(folder: Path, private: Collection[Path]) -> bool:
    """Whether this is a home, a course or the like, which somebody has also put a module in."""
    return _is_a_course(folder) or Path.home().is_relative_to(folder) or _holds_private(folder, private)


def _holds_private(folder: Path, private: Collection[Path]) -> bool:
    return any(path.is_relative_to(folder) for path in private)


def _is_importable(path: Path) -> bool:
    is_module = path.name.endswith((*all_suffixes(), ".dist-info", ".libs")) and path.name != "nbgrader_config.py"
    return is_module or os.access(path / "__init__.py", os.R_OK)
