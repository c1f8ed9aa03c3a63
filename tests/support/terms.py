"""Whole terms, played in any order against a plain model of who should have which mark."""

import csv
import io
import re
import shutil
import zipfile
from contextlib import ExitStack, chdir, redirect_stdout
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from types import SimpleNamespace
from unittest.mock import patch

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from sqlalchemy import create_engine
from support import lms, term

from oobgrader import run
from oobgrader.export import marks
from oobgrader.feedback import pages
from oobgrader.gradebook import totals
from oobgrader.gradebook.entries import Entries
from oobgrader.keys import CellKey
from oobgrader.marking import by_hand
from oobgrader.running.processes import Launcher
from oobtools.cli import main
from oobtools.cli.course import load_course
from oobtools.cli.plugins import CsvExport

NAMES, STUDENTS = ("ps1", "ps2"), (1, 2, 3, 4)
DUE, EXTENDED = datetime(2027, 2, 1), datetime(2027, 2, 9)
ESSAY = term.cell("Because.", "why", "markdown", grade=True, solution=True, points=1)
assignments, students = st.sampled_from(NAMES), st.sampled_from(STUDENTS)
teams = st.fixed_dictionaries(dict.fromkeys(STUDENTS, st.sampled_from("AB")))
uploads = st.tuples(assignments, students, st.booleans(), st.booleans(), st.integers(0, 1))


@dataclass(frozen=True)
class Upload:
    author: int
    is_right: bool
    is_late: bool
    memo: int
    time: datetime


@dataclass
class Piece:
    """One piece of work, at each stage."""

    in_lms: Upload
    is_there: bool = True
    graded: Upload | None = None
    has_hand_mark: bool = False
    is_hand_mark_outdated: bool = False
    is_removal_accepted: bool = False

    @property
    def is_current(self):
        return self.graded is not None and (self.graded == self.in_lms or not self.is_there)


@dataclass
class Model:
    """One assignment. Work goes by its student, or in Moodle by its team."""

    teams: dict | None = None  # its own
    pieces: dict = field(default_factory=dict)
    extended: set = field(default_factory=set)
    has_zone: bool = False


class Stage(ExitStack):
    """A course to copy for each term. Each distinct notebook is really graded, but only once."""

    def __init__(self, folder, names=NAMES):
        super().__init__()
        self.template, self.root = folder / "template", folder / "course"
        term.make_course(self.template, **dict.fromkeys(names, term.master(extra=[ESSAY])))
        config = f"{term.CONFIG}c.LateSubmissionPlugin.penalty_method = 'zero'\n"
        (self.template / "nbgrader_config.py").write_text(config)
        course = load_course(self.template)
        with chdir(self.template), redirect_stdout(io.StringIO()):
            assert main(["release"]) == 0
        with course.gradebook() as book:
            for name in names:
                book.update_or_create_assignment(name, duedate=DUE)
        launcher, mark, marked = self.enter_context(Launcher(confined=None)), run.mark, {}
        loaded = {name: run.load_assignment(course, name) for name in names}
        plans = {name: run.prove(course, loaded[name], launcher) for name in names}

        def mark_once(_, plan, works, seed, student):
            key = (plan.assignment.name, *(cell.source for cell in works[0].notebook.cells))
            if key not in marked:
                [marked[key]] = mark(launcher, plan, works, seed, student)
            return [replace(marked[key], work=works[0])]

        for module in (run, pages):
            self.enter_context(patch.object(module, "load_assignment", lambda _, name: loaded[name]))
        self.enter_context(patch.object(run, "prove", lambda _, assignment, *rest: plans[assignment.name]))
        self.enter_context(patch.object(run, "mark", mark_once))
        # Most of a step's time would go on compiling the same queries for each new engine.
        for module in ("nbgrader.api", "oobgrader.course"):
            self.enter_context(patch(f"{module}.create_engine", cache(create_engine)))
        # And much of the rest on finding that the template's tables are there.
        self.enter_context(patch("nbgrader.api.Base.metadata.create_all"))
        self.enter_context(patch("oobgrader.course.Course._stamp_new_database"))


def machine(stage):
    return type("Term", (_Term,), {"stage": stage})


class _Term(RuleBasedStateMachine):
    stage: Stage

    @initialize(
        system=st.sampled_from(["Canvas", "Blackboard", "Moodle"]),
        first=teams | teams | st.none(),
        start=st.lists(uploads, min_size=1, max_size=3),
    )
    def begin(self, system, first, start):
        self.root, self.system, self.clock = self.stage.root, system, 0
        shutil.rmtree(self.root, ignore_errors=True)
        shutil.copytree(self.stage.template, self.root)
        self.course, self.models = load_course(self.root), {name: Model() for name in NAMES}
        self.teams = first or {}
        if system != "Moodle":
            self.load_roster(self.teams)
        for upload in start:
            self.hand_in(upload, then_grade=True)

    # The LMS's side

    def id(self, name, student):
        moodle = 500 + 10 * NAMES.index(name) + student
        return {"Canvas": f"10{student}", "Blackboard": f"user_{student}", "Moodle": str(moodle)}[self.system]

    def work_id(self, name, key):
        return self.id(name, key) if key in STUDENTS else str(70 + "AB".index(key))

    def teams_of(self, name):
        return self.teams if self.models[name].teams is None else self.models[name].teams

    def download(self, name):
        files = {}
        for key, piece in self.models[name].pieces.items():
            upload, id = piece.in_lms, self.work_id(name, key)
            answer = f"double = lambda x: {'2 * x' if upload.is_right else 'x'}  # WORK_OF_{upload.author}_"
            notebook = term.answered(self.root / f"release/{name}/{name}.ipynb", answer=answer, why="See the memo.")
            for file, content in {f"{name}.ipynb": notebook, "memo.pdf": str(upload.memo)}.items():
                if self.system == "Canvas":
                    files[f"student{key}_{id}_{9000 + upload.time.minute}_{file}"] = content
                elif self.system == "Blackboard":
                    files[f"{name}_{id}_poging_{upload.time:%Y-%m-%d-%H-%M-%S}_{file}"] = content
                else:
                    called = f"Student {key}" if key in STUDENTS else f"Team {key}"
                    files[f"{called}_{id}_assignsubmission_file/{file}"] = content
        return lms.pack(self.root / "download.zip", files, (2027, 3, 1, 0, self.clock, 0))

    def sheet(self, name, with_a_download=False):
        """Moodle's shows today's teams, whichever did the work."""
        ids = [self.id(name, student) for student in STUDENTS]
        if self.system != "Moodle":
            rows = (lms.canvas_sheet if self.system == "Canvas" else lms.blackboard_sheet)(ids, name, "5")
            for row, student in zip(rows[-4:], STUDENTS, strict=True):
                row[0] = f"{student}, Student" if self.system == "Canvas" else str(student)
            return lms.write_sheet(self.root / "sheet.csv", rows)
        rows, model = lms.moodle_sheet(ids, "5.00"), self.models[name]
        for row, student in zip(rows[1:], STUDENTS, strict=True):
            piece = model.pieces.get(self.teams_of(name).get(student, student))
            extension = f" - Extension granted until: {EXTENDED:%d %B %Y, %I:%M %p}" * (student in model.extended)
            row[1:4] = f"Student {student}", f"student{student}@example.org", f"Submitted{extension} -  - "
            is_shown = piece and (piece.is_there or piece.graded or with_a_download)
            row[7] = f"{piece.in_lms.time:%A, %d %B %Y, %I:%M %p}" if is_shown else "-"
        if self.teams:
            rows = lms.with_groups(rows, [f"Team {self.teams[student]}" for student in STUDENTS])
        return lms.write_sheet(self.root / "sheet.csv", rows)

    # The instructor's side

    def oobtools(self, *arguments):
        with chdir(self.root), redirect_stdout(io.StringIO()) as said:
            assert main(list(map(str, arguments))) == 0, said.getvalue()
        return said.getvalue()

    def load_roster(self, teams, *options):
        rows = [[self.id("ps1", n), f"Student {n}", f"Team {teams[n]}" if teams else ""] for n in STUDENTS]
        path = lms.write_sheet(self.root / "teams.csv", [["id", "name", "Team"], *rows])
        return self.oobtools("roster", path, "--groups", "Team", *options)

    def collect(self, name):
        sheet = ["--sheet", self.sheet(name, with_a_download=True)] if self.system == "Moodle" else []
        zone = [] if self.models[name].has_zone else ["--timezone", "Asia/Tokyo"]
        self.oobtools("collect", name, self.download(name), *sheet, *zone)
        self.models[name].has_zone = True
        for piece in self.models[name].pieces.values():
            piece.is_there = True

    def pieces(self, wanted):
        found = ((name, key, piece) for name in NAMES for key, piece in self.models[name].pieces.items())
        return [(name, key, piece) for name, key, piece in found if wanted(piece)]

    @precondition(lambda self: self.teams)
    @rule(new=teams, replaces=st.booleans())
    def change_the_teams(self, new, replaces):
        for name, model in self.models.items():
            if any(piece.is_there or piece.graded for piece in model.pieces.values()):
                model.teams = self.teams_of(name)
        self.teams = new
        if self.system != "Moodle":
            self.load_roster(new, *["--replace"] * replaces)

    @precondition(lambda self: self.system != "Moodle")
    @rule(name=assignments, new=teams)
    def change_one_assignments_teams(self, name, new):
        before, self.models[name].teams = self.expected(name), new
        said = self.load_roster(new, "--assignment", name)
        for student, (score, _, _) in self.expected(name).items():
            assert score == before[student][0] or f"  {self.id(name, student)}: " in said

    @rule(upload=uploads, then_grade=st.booleans())
    def hand_in(self, upload, then_grade):
        name, student, is_right, is_late, memo = upload
        model, self.clock = self.models[name], self.clock + 1
        if self.system == "Moodle":
            model.teams = self.teams_of(name)
        key = model.teams.get(student, student) if self.system == "Moodle" else student
        if self.system == "Moodle" and any((self.teams[n] == key) != (it == key) for n, it in model.teams.items()):
            return  # the team that the assignment knows can no longer hand in
        earlier = model.pieces.get(key)
        is_late = self.system != "Canvas" and (is_late or bool(earlier and earlier.in_lms.is_late))
        time = datetime(2027, 2, 1, 9 if is_late else 8, self.clock)  # the class is due at 9:00 in Tokyo
        upload = Upload(student, is_right, is_late, memo, time)
        if earlier and self.system == "Canvas":  # which gives no time, so the same files are the same work
            alike = [it for it in (earlier.graded, earlier.in_lms) if it and replace(it, time=upload.time) == upload]
            earlier.graded = upload if earlier.graded in alike else earlier.graded
        model.pieces.setdefault(key, Piece(upload)).in_lms = upload
        self.collect(name)
        if then_grade:
            self.grade_one(name)

    @rule(name=assignments, student=students)
    def extend(self, name, student):
        if self.system == "Moodle" and not self.models[name].pieces:
            return
        self.models[name].extended.add(student)
        if self.system == "Moodle":
            self.collect(name)
        else:
            self.oobtools("extend", name, self.id(name, student), "--days", (EXTENDED - DUE).days)

    @precondition(lambda self: self.pieces(lambda piece: piece.is_there))
    @rule(data=st.data(), again=st.booleans())
    def grade(self, data, again):
        name = data.draw(st.sampled_from(sorted({name for name, _, _ in self.pieces(lambda piece: piece.is_there)})))
        self.grade_one(name, again)

    def grade_one(self, name, again=False):
        run.grade(self.course, name, None, jobs=1, again=again)
        for piece in (piece for piece in self.models[name].pieces.values() if piece.is_there):
            piece.is_hand_mark_outdated |= piece.has_hand_mark and piece.graded.memo != piece.in_lms.memo
            piece.is_removal_accepted &= piece.graded == piece.in_lms
            piece.graded = piece.in_lms

    @precondition(lambda self: self.pieces(lambda piece: piece.is_there))
    @rule(data=st.data())
    def remove(self, data):
        name, key, piece = data.draw(st.sampled_from(self.pieces(lambda piece: piece.is_there)))
        shutil.rmtree(self.course.submitted(self.work_id(name, key), name))
        piece.is_there = False

    @precondition(lambda self: self.pieces(lambda piece: piece.is_current))
    @rule(data=st.data())
    def mark_by_hand(self, data):
        name, key, piece = data.draw(st.sampled_from(self.pieces(lambda piece: piece.is_current)))
        with self.course.gradebook() as book:
            entries, id, cell = Entries(self.course, book, name), self.work_id(name, key), CellKey(name, "why")
            seen = by_hand.read(entries, id, cell)
            by_hand.save(entries, id, cell, by_hand.Choice(typed="1"), seen.choice, seen.work)
        piece.has_hand_mark, piece.is_hand_mark_outdated = True, False

    @precondition(lambda self: self.pieces(lambda piece: piece.is_current))
    @rule(data=st.data())
    def accept(self, data):
        name, key, piece = data.draw(st.sampled_from(self.pieces(lambda piece: piece.is_current)))
        if not any(own is piece for _, _, own in self.expected(name).values()):  # it gave way to a teammate's
            return
        self.oobtools("accept", name, self.work_id(name, key))
        piece.is_hand_mark_outdated = False
        piece.is_removal_accepted = not piece.is_there

    # What should be so

    def expected(self, name):
        """For each student: the score, whether it is final, and the work that it is for."""
        model, teams = self.models[name], self.teams_of(name)
        pieces = {key: piece for key, piece in model.pieces.items() if piece.is_there or piece.graded}
        keys = {}
        for student in STUDENTS:
            mates = [n for n in STUDENTS if teams and teams[n] == teams[student]]
            keys[student] = (
                [student] if student in pieces else [it for it in (teams.get(student), *mates) if it in pieces]
            )
        for student in (it for it in STUDENTS if it in pieces and not pieces[it].is_there and teams):
            there = [n for n in STUDENTS if teams[n] == teams[student] and n in pieces and pieces[n].is_there]
            if len(there) == 1:  # removed work gives way to a teammate's
                keys |= {n: there for n in STUDENTS if teams[n] == teams[student]}
        found = {}
        for student, own in keys.items():
            if len(own) != 1:
                found[student] = None, not own, None
            elif not (piece := pieces[own[0]]).is_current:
                found[student] = None, False, piece
            else:
                is_excused = any(keys[other] == own for other in model.extended)
                is_penalised = piece.graded.is_late and not is_excused
                score = 0 if is_penalised else 4 * piece.graded.is_right + piece.has_hand_mark
                is_final = piece.has_hand_mark and not piece.is_hand_mark_outdated
                found[student] = score, is_final and (piece.is_there or piece.is_removal_accepted), piece
        return found

    def graded(self):
        return [name for name in NAMES if any(piece.graded for piece in self.models[name].pieces.values())]

    @invariant()
    def every_mark_is_the_models(self):
        for name in self.graded():
            rows = marks.by_student(self.course, name, totals.read(self.course, name))
            found = {row.id: (row.result.score, not row.result.hold) for row in rows}
            assert found == {self.id(name, n): it[:2] for n, it in self.expected(name).items()}

    def returnable(self):
        """Not one whose only graded work was removed, and gave way to a teammate's that awaits grading."""
        current = sorted({name for name, _, _ in self.pieces(lambda piece: piece.is_current)})
        return [name for name in current if any(score is not None for score, _, _ in self.expected(name).values())]

    @precondition(lambda self: self.returnable())
    @rule(data=st.data())
    def every_way_out_agrees(self, data):
        returnable = self.returnable()
        name = data.draw(st.sampled_from(returnable))
        expected = {self.id(name, student): it for student, it in self.expected(name).items()}
        final = {id: score if is_final else None for id, (score, is_final, _) in expected.items()}

        self.oobtools("export", name, "--into", self.sheet(name), "--output", "filled.csv")
        assert self.filled_in() == {id: score for id, score in final.items() if score is not None}

        self.oobtools("export", name, "--output", "plain.csv")
        plain = {row["student_id"]: (_number(row["score"]), row["final"] == "yes") for row in self.read("plain.csv")}
        assert plain == {id: it[:2] for id, it in expected.items()}

        parent = SimpleNamespace(coursedir=SimpleNamespace(root=self.root))
        plugin = CsvExport(to=str(self.root / "nbgrader.csv"), assignment=[name])
        with self.course.gradebook() as book, patch.object(CsvExport, "parent", parent), patch.object(CsvExport, "log"):
            plugin.export(book)
        theirs = {row["student_id"]: _number(row["score"]) for row in self.read("nbgrader.csv")}
        assert theirs == {id: (score or 0) if is_final else None for id, (score, is_final, _) in expected.items()}

        self.oobtools("export", "--output", "term.csv")
        in_term = {row["name"]: row for row in self.read("term.csv")}
        for student in STUDENTS:
            row, own = in_term[f"Student {student}"], [self.expected(each)[student] for each in returnable]
            assert float(row["total"]) == sum(score or 0 for score, _, _ in own)
            is_left_out = any(each not in returnable and self.expected(each)[student][2] for each in NAMES)
            assert ("not final" in row["note"]) == (is_left_out or not all(is_final for _, is_final, _ in own))

        self.check_feedback(name, expected)
        is_said = "not final" in (self.root / f"reports/{name}.html").read_text()
        assert is_said == (not all(is_final for _, is_final, _ in expected.values()))

    def check_feedback(self, name, expected):
        self.oobtools("feedback", name, "--output", "back.zip")
        team_ids = {self.work_id(name, team): team for team in "AB"}
        reached = set()
        with zipfile.ZipFile(self.root / "back.zip") as archive:
            for file in archive.namelist():
                id = file.split("/")[0] if "/" in file else file.split("_")[1]
                # Moodle gives a group's file to whoever is in the group today.
                ids = [self.id(name, n) for n in STUDENTS if self.teams[n] == team_ids[id]] if id in team_ids else [id]
                text = archive.read(file).decode()
                for score, is_final, piece in map(expected.get, ids):
                    assert set(re.findall(r"WORK_OF_(\d)_", text)) == {str(piece.graded.author)}
                    assert ("not final" in text) == (not is_final) and (score is None or f"{score} / 5" in text)
                reached.update(ids)
        assert reached >= {id for id, (score, _, _) in expected.items() if score is not None}

    def filled_in(self):
        rows = self.read("filled.csv")
        if self.system == "Moodle":
            return {row["Identifier"].split()[1]: float(row["Grade"]) for row in rows if row["Grade"]}
        [column] = [heading for heading in rows[0] if re.search(r"[(|]\d+", heading)] if rows else [None]
        ids = "ID" if self.system == "Canvas" else "Username"
        return {row[ids]: float(row[column]) for row in rows if row[ids]}

    def read(self, file):
        with (self.root / file).open(encoding="utf-8-sig", newline="") as text:
            return list(csv.DictReader(text))


def _number(text):
    return float(text) if text else None
