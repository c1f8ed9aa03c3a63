"""A course folder, as its `nbgrader_config.py` describes it."""

import glob
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from datetime import datetime
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout
from jupyter_core.paths import jupyter_config_path
from traitlets import Dict, List, TraitError, Unicode
from traitlets.config import Config, Configurable, PyFileConfigLoader

from oobgrader.answer_modules import AnswerModules
from oobgrader.errors import UsageError
from oobgrader.library import Library

# jsonschema would spend over a second building this optional parser of IRIs, which notebooks don't use.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

from nbgrader import api, dbutil  # noqa: E402
from nbgrader.apps import AutogradeApp, GenerateAssignmentApp, GenerateFeedbackApp  # noqa: E402
from nbgrader.coursedir import CourseDirectory  # noqa: E402
from sqlalchemy import Column, MetaData, String, Table, create_engine, exc, inspect, make_url  # noqa: E402

CONFIG = "nbgrader_config.py"


class Oobtools(Configurable):
    """The grader's own settings, such as `c.Oobtools.answer_modules` in nbgrader_config.py."""

    answer_modules = List(Unicode(), help="Modules that students' code may not import.").tag(config=True)
    hand_out = Dict(List(Unicode()), help="By assignment, files that students get.").tag(config=True)
    keep_back = Dict(List(Unicode()), help="By assignment, files that students don't get.").tag(config=True)
    public_masters = List(Unicode(), help="Assignments whose model answers students can find.").tag(config=True)
    readable = List(Unicode(), help="Folders outside the course that notebooks may read.").tag(config=True)


class Course:
    def __init__(self, config: Config, library: Library, site_url: str) -> None:
        self.config, self.library, self.site_url = config, library, site_url
        self.settings = _own_settings(config)
        self.answer_modules = AnswerModules((*library.answer_modules, *self.settings.answer_modules))
        self.directory = CourseDirectory(config=config)
        self.root = Path(self.directory.root)
        # nbgrader's default address holds the course's path, and would be cut short at a "?" in that.
        self.database = make_url(config.CourseDirectory.get("db_url") or "sqlite:///gradebook.db")
        if self.database.get_backend_name() == "sqlite":
            self.database = self.database.set(database=str(self.root / (self.database.database or "")))
        self._lock = FileLock(self.root / "gradebook.db.lock", timeout=0)

    @classmethod
    def load(cls, library: Library, root: Path | None = None, site_url: str = "") -> "Course":
        """The course in `root` (by default the working directory), over Jupyter's shared settings.

        Feedback links to the textbook at `site_url`.
        """
        root = Path(root or Path.cwd()).resolve()
        if not (root / CONFIG).is_file():
            raise UsageError(f"there is no {CONFIG} in {root}: run this in a course folder")
        if str(root) not in sys.path:  # as with nbgrader, a plugin may be a module in the course's folder
            sys.path.append(str(root))
        config = Config()
        with chdir(root):  # a configuration is Python, written to be run from its folder
            for folder in (*reversed(jupyter_config_path()), str(root)):
                if (path := Path(folder, CONFIG)).is_file():
                    try:
                        config.merge(_under_todays_names(PyFileConfigLoader(CONFIG, folder).load_config()))
                    except Exception as error:
                        raise UsageError(f"{path} fails: {type(error).__name__}: {error}") from error
        config.CourseDirectory.root = str((root / config.CourseDirectory.get("root", "")).resolve())
        return cls(config, library, site_url)

    def source(self, name: str) -> Path:
        return self._folder(self.directory.source_directory, ".", name)

    def release(self, name: str) -> Path:
        return self._folder(self.directory.release_directory, ".", name)

    def submitted(self, student: str, name: str) -> Path:
        return self._folder(self.directory.submitted_directory, student, name)

    def autograded(self, student: str, name: str) -> Path:
        return self._folder(self.directory.autograded_directory, student, name)

    def feedback(self, student: str, name: str) -> Path:
        return self._folder(self.directory.feedback_directory, student, name)

    def assignments(self) -> list[str]:
        """The assignments that have a master."""
        return [name for name in _wildcard(self.source("\0")) if any(self.source(name).glob("*.ipynb"))]

    def students(self, name: str) -> list[str]:
        """Those who handed something in for an assignment."""
        return [student for student in _wildcard(self.submitted("\0", name)) if not self.excludes(student)]

    def require_assignment(self, name: str) -> None:
        if name in self.assignments():
            return
        folder = self.source(name)
        if folder.name == name and (folder.is_dir() or Path(f"{folder}.ipynb").exists()):
            raise UsageError(f"{name} has no master. Save it as {folder / f'{name}.ipynb'}.")
        raise UsageError(f"There is no assignment {name}. This course has: {', '.join(self.assignments()) or 'none'}.")

    def require_work(self, name: str, student: str | None = None) -> None:
        self.require_assignment(name)
        if not (students := self.students(name)):
            raise UsageError(
                f"Nothing has been collected for {name}. Run `oobtools collect {name} ZIP` first, "
                f"or put each student's work in {self.submitted('ID', name)}."
            )
        if student and student not in students:
            raise UsageError(
                f"No work on {name} is under the id {student}. The ids are the download's, such as {students[0]}."
            )

    def due(self, name: str) -> datetime | None:
        """The class's due date, in UTC."""
        with self.gradebook() as book:
            return next((one.duedate for one in book.assignments if one.name == name), None)

    def excludes(self, student: str) -> bool:
        return student in self.directory.student_id_exclude.split(",")

    def hands_out(self, name: str, file: str) -> bool:
        return _is_listed(file, self.settings.hand_out.get(name, []))

    def keeps_back(self, name: str, file: str) -> bool:
        return _is_listed(file, self.settings.keep_back.get(name, []))

    def private_paths(self) -> list[Path]:
        """Everything of the course's that students' code must not read, wherever it is kept."""
        steps = ("source", "submitted", "autograded", "feedback", "solution")
        paths = [self.root / getattr(self.directory, f"{step}_directory") for step in steps]
        return [self.root, *paths, self.root / (self.database.database or "")]

    def readable_paths(self) -> list[Path]:
        return [self.root / Path(path).expanduser() for path in self.settings.readable]

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Be the only command that changes this course. The lock dies with the process that holds it."""
        try:
            self._lock.acquire()
        except Timeout:
            raise UsageError("another oobtools command is at work in this course: wait for it") from None
        try:
            yield
        finally:
            self._lock.release()

    def gradebook(self) -> api.Gradebook:
        """nbgrader's gradebook, to be used in a `with` statement."""
        try:
            self._stamp_new_database()
            url = self.database.render_as_string(hide_password=False)
            return api.Gradebook(url, self.directory.course_id or "default_course")
        except exc.DatabaseError as error:
            raise UsageError(f"the gradebook {self.database} can't be opened: {error.orig}") from error

    def _stamp_new_database(self) -> None:
        """nbgrader stamps an empty database by running `alembic` from PATH, where it may not be."""
        stamp = Table("alembic_version", MetaData(), Column("version_num", String(32), nullable=False))
        engine = create_engine(self.database)
        with engine.begin() as connection:
            tables = inspect(connection).get_table_names()
            if set(tables) <= {stamp.name}:
                from alembic.script import ScriptDirectory

                head = ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head()
                stamp.create(connection, checkfirst=True)
                connection.execute(stamp.delete())
                connection.execute(stamp.insert().values(version_num=head))
        engine.dispose()

    def _folder(self, step: str, student: str, name: str) -> Path:
        return Path(self.directory.format_path(step, student, name))


def _under_todays_names(config: Config) -> Config:
    """nbgrader's commands still follow the old names of its settings, so let them do the renaming."""
    for kind in (AutogradeApp, GenerateAssignmentApp, GenerateFeedbackApp):
        # `_Unconfigured` comes last before `Configurable`, so each command renames and then sets nothing.
        renamer = type("Renamer", (kind, _Unconfigured), {"log": logging.getLogger(__name__)})
        renamer.__new__(renamer)._load_config(config)  # type: ignore[call-overload]
    return config


class _Unconfigured(Configurable):
    def _load_config(self, *arguments: object, **options: object) -> None:
        pass


def _own_settings(config: Config) -> Oobtools:
    """A mistyped name must not pass in silence: it may have been meant to keep answers from students."""
    known = Oobtools.class_trait_names(config=True)
    for name in config.Oobtools:
        if name not in known:
            raise UsageError(f"{CONFIG} sets Oobtools.{name}, but the settings are: {', '.join(sorted(known))}.")
    try:
        return Oobtools(config=config)
    except TraitError as error:
        raise UsageError(f"{CONFIG} has a setting of the wrong kind. {error}") from error


def _is_listed(file: str, patterns: list[str]) -> bool:
    """A pattern may name the file, or a folder that it is in."""
    paths = [file, *map(str, PurePosixPath(file).parents[:-1])]
    return any(fnmatchcase(path, pattern.rstrip("/")) for path in paths for pattern in patterns)


def _wildcard(template: Path) -> list[str]:
    """What can stand for the NUL character in a folder's path."""
    before, _, after = str(template).partition("\0")
    pattern = re.compile(f"{re.escape(before)}(.+){re.escape(after)}")
    paths = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}")  # noqa: PTH207 (an absolute pattern)
    return sorted(found[1] for path in paths if (found := pattern.fullmatch(path)))
