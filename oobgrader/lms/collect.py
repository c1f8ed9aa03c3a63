"""From a download of the whole class to submitted/."""

import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from dataclasses import replace as changed
from datetime import datetime, tzinfo
from pathlib import Path

from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.lms import download, records, roster, systems, table
from oobgrader.lms.attempts import LATE_FILE, TIME_FILE, TIME_FORMAT, Attempt, History, digest
from oobgrader.lms.facts import Facts, in_utc, is_another_zone, local_zone, zone_named
from oobgrader.lms.matching import group_key, name_agrees
from oobgrader.lms.people import Person, as_typed, grouped, is_id, split_name, squashed
from oobgrader.lms.records import DamagedRecord
from oobgrader.lms.sheet import State
from oobgrader.lms.system import BY_HAND, FEEDBACK_ENDINGS, FEEDBACK_KINDS, Clues, System, Upload, Work
from oobgrader.lms.timetable import Timetable
from oobgrader.submission.reading import LMS_RECEIPT

MAX_NAME_BYTES, MAX_PATH = 240, 600


@dataclass
class Collected:
    system: System
    students: dict[str, str] = field(default_factory=dict)  # id: name
    changed: list[str] = field(default_factory=list)
    new_to_a_sheet: set[str] = field(default_factory=set)  # no worksheet had been read for these files
    late: list[str] = field(default_factory=list)
    timed: bool = False
    zone: str = ""  # in which the times were read, if it has a name
    notes: list[str] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)  # files that name no student
    refused: dict[str, str] = field(default_factory=dict)  # file: why
    outranked: bool = False  # for somebody, another download's attempt still counts
    unmatched: str = ""  # an id on the roster, if none of the download's is there


def collect(
    course: Course,
    name: str,
    path: Path,
    zone: str | None = None,
    title: str | None = None,
    replace: bool = False,
    worksheet: Path | None = None,
) -> Collected:
    """Place each student's last attempt. Times are read in `zone`, or the last one, or else this computer's.

    With `replace`, this download's attempts count even where another download's seem later.
    Moodle's `worksheet` gives the times, groups and roster that its download lacks.
    """
    zone_named(zone or "")  # a mistyped one is refused before anything is stored
    with course.lock(), download.entries(path) as entries:
        facts, enrolled = Facts.load(course, name), roster.enrolled(course, name)
        safe = [entry for entry in entries if not entry.leaves_folder]
        notebooks = {master.name for master in course.source(name).glob("*.ipynb")}
        system, uploads = systems.of_download(safe, Clues(name, title or "", set(map(as_typed, enrolled)), notebooks))
        report = Collected(system)
        report.refused = {entry.name: "it leads outside the download" for entry in entries if entry.leaves_folder}
        if not uploads:
            seen = f"It holds {len(entries)} files, such as {entries[0].name!r}." if entries else "It is empty."
            raise UsageError(
                f"Nothing in {path} is named as Canvas, Moodle, Blackboard or Brightspace name a submission. {seen}"
                + (f" Refused, for leading outside the download: {[*report.refused]}." if report.refused else "")
            )
        _refuse_the_wrong_download(course, name, uploads, path)
        placed = {upload.entry.name for upload in uploads}
        report.unplaced = [entry.name for entry in safe if entry.name not in placed]
        report.refused |= {upload.entry.name: upload.doubt for upload in uploads if upload.doubt}
        uploads, timetable = [upload for upload in uploads if not upload.doubt], None
        uploads = _under_their_groups_ids(course, name, uploads, system, enrolled, report)
        if worksheet:
            uploads, timetable = _with_times(course, name, uploads, worksheet, replace, report)
        report.timed = any(upload.time for upload in uploads)
        by_student = grouped(uploads, lambda upload: upload.student)
        if report.timed and not (zone or replace):
            _refuse_another_zone(course, name, by_student, facts.time_zone)
        takes_any_time = replace or bool(zone and zone != facts.time_zone)
        report.zone = facts.time_zone = zone or facts.time_zone or (local_zone() if report.timed else "")
        clock = zone_named(facts.time_zone)
        facts.save(course, name)

        named = [Work(student, own[0].name, system) for student, own in by_student.items()]
        of_groups = by_student if system.names_groups else ()
        earlier_names = {it.id: group_key(it.name) for it in roster.works(course, name, of_groups) if it.name}
        if renamed := roster.with_groups_renamed(course, name, named):
            roster.remember(course, list(renamed.values()), name)
        groups = {group_key(person.group) for person in renamed.values() if person.group and system.names_groups}

        had_work = bool(course.students(name))
        stored = set(os.listdir(records.folder(course) / name))  # noqa: PTH208 (only the names are wanted)
        for student, own in sorted(by_student.items()):
            if why := _clash(course, name, student, own, system, stored):
                report.refused |= {upload.entry.name: why for upload in own}
                continue
            try:
                _place(course, name, student, own, clock, replace, takes_any_time, report)
            except OSError as error:
                raise UsageError(
                    f"Can't store the work of {student} in {course.submitted(student, name)}: {error.strerror}. "
                    "Nothing was lost. Put that right, and collect again."
                ) from error
            stored.add(student)
            if group_key(own[0].name) in groups:  # its members follow the download's name, even an older one's
                History.load(course, name, student).rename(own[0].name)
                report.students[student] = own[0].name
                is_renamed = earlier_names.get(student) not in (None, group_key(own[0].name))
                facts.standing(student).is_of_a_changed_group |= is_renamed  # until a worksheet bears that out
            standing = facts.standing(student)
            standing.is_left_out = standing.is_withdrawn = False
            if student in report.changed:
                standing.newer_attempt = None
        facts.is_roster_newer = False
        if had_work and system.may_name_a_group:
            report.notes += _of_former_groups(course, name, report)
        if replace:
            _leave_out(course, name, set(course.students(name)) - by_student.keys(), facts, report)
        if timetable:
            refused = by_student.keys() - report.students.keys()
            timetable.states = {work: state for work, state in timetable.states.items() if work not in refused}
            report.notes += timetable.take_in(facts, downloaded=report.students)
            for work, called in report.students.items():
                standing = facts.standing(work)
                standing.is_of_a_changed_group |= work in report.new_to_a_sheet
                standing.is_of_a_changed_group &= group_key(called) in timetable.changed_groups
        facts.save(course, name)
        works = [Work(student, called, system) for student, called in report.students.items()]
        if works and not timetable and not roster.has_any_of(list(enrolled.values()), works):
            report.unmatched = min(enrolled.keys() - set(course.students(name)), default="")
        _enrol(course, name, works, timetable.people if timetable else [])
    return report


def _under_their_groups_ids(
    course: Course, name: str, uploads: list[Upload], system: System, enrolled: dict[str, Person], report: Collected
) -> list[Upload]:
    """A group's next attempt may bear another member's id. It is still an attempt at the same work."""
    if not system.may_name_a_group:
        return uploads
    works, collected = {it.student: Work(it.student, it.name, system) for it in uploads}, set(course.students(name))
    absent = {squashed(it.name): it for it in roster.works(course, name, collected - works.keys()) if it.name}
    moved = {}
    for work in works.values():
        person = enrolled.get(work.id, Person(work.id))
        if (
            (earlier := absent.get(squashed(work.name)))
            and work.id not in collected
            and work.bears_the_group_of(person)
        ):
            moved[work.id] = earlier.id
        elif earlier:
            report.notes.append(
                f"{work}: {earlier.id}'s work bears the same name. If it is one group's, remove the older"
            )
        elif not name_agrees(person, work):
            report.notes.append(
                f"{work.id}: the work bears the name {work.name}, which is not the student's or their group's. "
                f"If it is a group's, give the groups to `oobtools roster`, with --assignment {name}"
            )
    return [changed(it, student=moved.get(it.student, it.student)) for it in uploads]


def _of_former_groups(course: Course, name: str, report: Collected) -> list[str]:
    """New work that bears a group's name may be that of its present members, who are not the assignment's."""
    own, for_term = (roster.members(course, scope) for scope in (name, None))
    groups = {student: squashed(report.students[student]) for student in report.changed}
    return [
        f"{student}: this work counts for {', '.join(own[group])}, who are {report.students[student]} in {name}. "
        f"The term's roster has {', '.join(for_term[group])} under that name. If it is theirs, give the marks by hand"
        for student, group in groups.items()
        if group in own and group in for_term and own[group] != for_term[group]
    ]


def _leave_out(course: Course, name: str, students: set[str], facts: Facts, report: Collected) -> None:
    """Their work may have come only in the wrong download. Any that came by hand is none of a download's business."""
    for student in sorted(students):
        came_in_a_download = facts.standing(student).is_left_out = bool(History.load(course, name, student).attempts)
        fate = "is up for review" if came_in_a_download else "still counts"
        report.notes.append(f"{student}: not in this download, so what is in {course.submitted(student, name)} {fate}")


def _enrol(course: Course, name: str, works: list[Work], listed: list[Person]) -> None:
    """Formgrader shows work under its id's name, and in Moodle that id may have been another's until now."""
    people = [Person(work.id, *split_name(work.name), one_off=work.one_off) for work in works]
    is_one_off = any(work.one_off for work in works)
    roster.enrol(course, listed + people, name if is_one_off else None, rename=is_one_off)


def _with_times(
    course: Course, name: str, uploads: list[Upload], path: Path, regroups: bool, report: Collected
) -> tuple[list[Upload], Timetable]:
    """The uploads with the worksheet's times and late flags."""
    system = report.system
    if not system.advice_without_a_sheet:
        raise UsageError(f"--sheet is for Moodle, and this download is {system.name}'s. Nothing was collected.")
    works = list({upload.student: Work(upload.student, upload.name, system) for upload in uploads}.values())
    if (sheet := system.sheet(table.read(path), works, ())) is None:
        raise UsageError(f"{path} is not {system.name}'s grading worksheet. Nothing was collected.")
    earlier = roster.works(course, name, set(course.students(name)) - {work.id for work in works})
    names = {group_key(work.name) for work in works}  # a group that was made anew has another number
    timetable = Timetable(
        course, name, sheet, works + [it for it in earlier if group_key(it.name) not in names], regroups
    )
    if timetable.works.keys().isdisjoint(work.id for work in works):
        raise UsageError(f"Nobody in the download is in {path}. Is it another assignment's? Nothing was collected.")
    states = {work.id: timetable.states.get(work.id, State()) for work in works}
    report.notes += [f"{work}: the worksheet gives no time for this work" for work in works if not states[work.id].time]
    report.notes += [
        f"{work}: it is only a draft, so it is up for review" for work in works if states[work.id].is_draft
    ]
    return [changed(it, time=states[it.student].time, late=states[it.student].is_late) for it in uploads], timetable


def _refuse_another_zone(course: Course, name: str, by_student: dict[str, list[Upload]], zone: str) -> None:
    """One that would shift every time alike. Earlier versions kept no zone, and then even one shift is suspect."""
    shifts = []
    for student, uploads in by_student.items():
        with suppress(DamagedRecord):
            if (earlier := History.load(course, name, student).time) and (
                time := max(it.time or earlier for it in uploads)
            ):
                shifts.append(in_utc(time, zone_named(zone)) - earlier)
    if is_another_zone(shifts) and (len(shifts) > 1 or not zone):
        raise UsageError(
            f"The times of work that {name} already has would all move if read in {zone or 'the local time zone'}. "
            "Give the zone that these are in, with --timezone. Nothing was collected."
        )


def _refuse_the_wrong_download(course: Course, name: str, uploads: list[Upload], path: Path) -> None:
    """Collecting the wrong download would put it in the place of the right one."""
    if all(upload.file.endswith(FEEDBACK_ENDINGS) for upload in uploads):  # they are named as submissions are
        raise UsageError(f"{path} holds feedback pages, not the students' work. Nothing was collected.")
    handed_in = Counter(Path(upload.file).name.casefold() for upload in uploads if upload.file.endswith(".ipynb"))
    fits = {
        other: sum(handed_in[master.name.casefold()] for master in course.source(other).glob("*.ipynb"))
        for other in course.assignments()
    }
    best = max(fits, key=fits.__getitem__)
    if not fits[name] and fits[best] > max(1, handed_in.total() / 2):
        raise UsageError(f"The notebooks in {path} are those of {best}, not {name}. Nothing was collected.")


def _clash(
    course: Course, name: str, student: str, uploads: list[Upload], system: System, stored: set[str]
) -> str | None:
    """Why these files can't safely go in this student's folder, if they can't."""
    if not is_id(student):
        return f"{student!r} can't be a folder's name"
    people = {squashed(upload.name) for upload in uploads}
    if len(people) > 1:
        return f"the id {student} comes with more than one name"
    times = {upload.time or upload.unread_time for upload in uploads}
    if len(times) > 1 and (unread := max(upload.unread_time for upload in uploads)):
        return f"can't tell which attempt is the last, since '{unread}' can't be read. Download it in English"
    try:
        history = History.load(course, name, student)
    except DamagedRecord as error:
        return str(error)
    if history.system not in (BY_HAND, system):
        return f"the id {student} was already collected from {history.system.name}"
    if history.folder.exists() and student not in stored:
        return f"this disk can't tell {student} from another id that differs only in letter case"
    return None


def _place(
    course: Course,
    name: str,
    student: str,
    uploads: list[Upload],
    zone: tzinfo | None,
    replace: bool,
    takes_any_time: bool,
    report: Collected,
) -> None:
    history = History.load(course, name, student)
    history.system = report.system
    first, earlier_name = uploads[0], history.attempts[-1].name if history.attempts else ""
    submitted = course.submitted(student, name)
    if submitted.exists() and not history.attempts:
        report.notes.append(f"{student}: work that was already in its folder is set aside in {history.folder}")
    if earlier_name and first.name and squashed(earlier_name) != squashed(first.name):
        report.notes.append(f"{student}: this id was {earlier_name}'s in another download, and is {first.name}'s here")
    if first.unread_time:
        report.notes.append(f"{student}: can't be sure what date '{first.unread_time}' is, so the work has no time")
    by_time = grouped(uploads, lambda upload: upload.time)

    has_changed, earlier = False, history.attempts[-1] if history.attempts else None
    times = sorted(by_time, key=lambda time: time or datetime.min)
    for time in times:
        files = _files(by_time[time], report)
        attempt = _attempt(by_time[time], files, zone, report.system)
        is_damaged = any(upload.entry.name in report.refused for upload in by_time[time])
        if earlier and earlier.time and attempt.time > earlier.time and history.has_had(attempt) and not takes_any_time:
            attempt = changed(attempt, time=earlier.time, late=earlier.late)
            report.notes.append(
                f"{student}: the time is new, but the download is not. Download the work again. "
                "If it was the last worksheet that was out of date, repeat this with --replace"
            )
        if replace and time == times[-1] and not is_damaged:
            history.forget_from(attempt)
        if not (is_damaged and any(known.order >= attempt.order for known in history.attempts)):
            has_changed |= history.add(attempt, files, submitted)

    report.students[student] = history.attempts[-1].name or first.name
    if has_changed:
        report.changed.append(student)
    if not (earlier and earlier.time) or earlier.digest != history.attempts[-1].digest:
        report.new_to_a_sheet.add(student)
        if earlier and earlier.time and attempt.time == earlier.time:
            report.notes.append(f"{student}: the files are new, but the time is not. Is the worksheet an old one?")
    elif attempt.time > earlier.time and not (attempt.is_dated or takes_any_time):
        report.notes.append(
            f"{student}: the time is new, but the files are not. If they handed in after you downloaded the work, "
            "download it again"
        )
    if history.attempts[-1].late:
        report.late.append(student)
    if history.attempts[-1].digest != attempt.digest:
        report.outranked = True
        report.notes.append(f"{student}: an attempt from another download still counts")
    if not _has_work(submitted) and _has_work(history.folder):
        report.notes.append(f"{student}: the last attempt has no notebook, but one in {history.folder} has")


def _has_work(folder: Path) -> bool:
    return any(path.suffix.lower() in (".ipynb", ".zip") for path in folder.rglob("*"))


def _files(uploads: list[Upload], report: Collected) -> dict[str, bytes]:
    """An attempt's files, under names that any disk can hold side by side."""
    files: dict[str, bytes] = {}
    taken = {TIME_FILE, LATE_FILE}  # a student's own file must not set the time
    folders: set[str] = set()
    for upload in uploads:
        parts = [re.sub(r'[\x00-\x1f<>:"|?*]|[. ]$|^$', "_", part) for part in (upload.file or LMS_RECEIPT).split("/")]
        try:
            if len(upload.file) > MAX_PATH or max(len(os.fsencode(part)) for part in parts) > MAX_NAME_BYTES:
                raise download.UnreadableDownload("its name is too long")
            content = upload.entry.read()
        except download.UnreadableDownload as why:
            report.refused[upload.entry.name] = str(why)
            continue
        top, number = parts[0], len(files)
        while (key := "/".join(parts).casefold()) in taken or key in folders or taken & _parents(key):
            number += 1
            parts[0] = f"{number}-{top}"
        taken.add(key)
        folders |= _parents(key)
        files["/".join(parts)] = content
    return files


def _parents(path: str) -> set[str]:
    return {path[: slash.start()] for slash in re.finditer("/", path)}


def _attempt(uploads: list[Upload], files: dict[str, bytes], zone: tzinfo | None, system: System) -> Attempt:
    # Canvas returns feedback under the name of the upload whose label it bears, so take a notebook's if there is one.
    first = min(uploads, key=lambda upload: [Path(upload.file).suffix.lower() != kind for kind in FEEDBACK_KINDS])
    if first.time and not system.is_one_off(first.student):
        order = first.time.isoformat()
    elif serial := max(upload.serial for upload in uploads):
        order = f"upload {serial:020}"
    else:  # Moodle gives only the latest attempt, so the later download has the later one
        order = "packed " + "".join(f"{part:04}" for part in max(upload.entry.modified for upload in uploads))
    time = in_utc(first.time, zone).strftime(TIME_FORMAT) if first.time else ""
    is_late = any(upload.late for upload in uploads)
    return Attempt(order, digest(files), time, is_late, first.label, first.file, first.name)
