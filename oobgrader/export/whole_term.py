"""One row for each student across the assignments, although Moodle gives them a new number in each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from oobgrader.export.marks import Mark
from oobgrader.gradebook.totals import StudentResult
from oobgrader.lms.people import Person, as_typed, could_be, grouped, loose_words, words


@dataclass
class Student:
    marks: list[tuple[str, Mark]] = field(default_factory=list)  # each with its assignment
    joined_by_name: bool = False
    doubt: str = ""  # why other rows may be this student's too

    @property
    def people(self) -> list[Person]:
        return [mark.person for _, mark in self.marks]

    @property
    def assignments(self) -> set[str]:
        """Those in which the student has work, or a number of their own."""
        return {name for name, mark in self.marks if mark.work or mark.person.one_off}

    @property
    def lasting_id(self) -> str:
        return next((person.id for person in self.people if not person.one_off), "")

    @property
    def id(self) -> str:
        return self.lasting_id or " ".join(f"{name}:{mark.id}" for name, mark in self.marks)

    @property
    def name(self) -> str:
        return next((person.name for person in self.people if person.name), "")

    @property
    def email(self) -> str:
        return next((person.email for person in self.people if person.email), "")

    @property
    def results(self) -> dict[str, StudentResult]:
        """Of the assignments that were handed in."""
        return {name: mark.result for name, mark in self.marks if mark.work}

    @property
    def unfinished(self) -> list[str]:
        return [name for name, mark in self.marks if mark.result.hold]

    @property
    def note(self) -> str:
        notes = [self.doubt, "joined by name, since the ids differ" if self.joined_by_name else ""]
        if self.unfinished:
            notes.insert(0, f"the total is not final: see {', '.join(self.unfinished)}")
        return "; ".join(filter(None, notes))


def students(marks: Mapping[str, Sequence[Mark]]) -> list[Student]:
    """Join by an id that lasts the term, then by email address, then by a name that only one student has."""
    found = _by_lasting_id([(name, mark) for name, some in marks.items() for mark in some])
    found = _joined(found, lambda student: student.email.casefold(), by_name=False)
    found = _joined(found, lambda student: " ".join(words(student.name)), by_name=True)
    _note_doubts([student for student in found if len(student.assignments) < len(marks)])
    for student in found:
        if any(mark.work and mark.work.seems_a_group and not mark.person.group for _, mark in student.marks):
            student.doubt = "this seems to be a group, so give its worksheet to `collect --sheet`"
    return sorted(found, key=lambda student: (student.lasting_id, student.name, student.id))


def _note_doubts(partial: list[Student]) -> None:
    """Rows that lack some assignments may be parts of one student's term."""
    named = [(student, loose_words(student.name), student.assignments) for student in partial]
    # Of two names that are alike, one has every word of the other. So they share the rarest word of one of them.
    counts = Counter(word for _, name, _ in named for word in name)
    with_word, by_rarest = defaultdict(list), defaultdict(list)
    for row in named:
        for word in row[1]:
            with_word[word].append(row)
        by_rarest[min(row[1], key=counts.__getitem__, default="")].append(row)
    for student, name, assignments in named:
        if student.lasting_id or student.doubt:
            continue
        if not (name or student.email):
            student.doubt = "anonymous, so this student's other marks are in other rows"
            continue
        rarest = min(name, key=counts.__getitem__, default="")
        for other, other_name, other_assignments in chain(with_word[rarest], *(by_rarest[word] for word in name)):
            is_alike = min(len(name), len(other_name)) > 1 and (name <= other_name or other_name <= name)
            if is_alike and assignments.isdisjoint(other_assignments):
                student.doubt = f"this may be the same student as {other.name} ({other.id})"


def _by_lasting_id(marks: list[tuple[str, Mark]]) -> list[Student]:
    found = [Student([(name, mark)]) for name, mark in marks if mark.person.one_off]
    lasting = [(name, mark) for name, mark in marks if not mark.person.one_off]
    for alike in grouped(lasting, lambda it: as_typed(it[1].person.id)).values():
        is_one_each = len({name for name, _ in alike}) == len(alike)  # or else 007 and 7 are two students
        for same in [alike] if is_one_each else grouped(alike, lambda it: it[1].person.id).values():
            found += _apart_if_two_systems_disagree(same)
    return found


def _apart_if_two_systems_disagree(marks: list[tuple[str, Mark]]) -> list[Student]:
    """Two systems may each give the id 11 to somebody."""
    works = [mark.work for _, mark in marks if mark.work and mark.work.name and not mark.through_group]
    person = marks[0][1].person
    if len({work.system for work in works}) < 2 or all(could_be(work.name, person) for work in works):
        return [Student(marks)]
    by_system = grouped(marks, lambda it: it[1].work.system if it[1].work else works[0].system)
    return [Student(some, doubt="two systems give this id under different names") for some in by_system.values()]


def _joined(rows: list[Student], key: Callable[[Student], str], by_name: bool) -> list[Student]:
    alike = grouped(rows, key)
    found = alike.pop("", [])
    for same in alike.values():
        if len(same) == 1 or all(row.lasting_id for row in same):
            found += same
        elif _could_be_one(same):
            found.append(Student([mark for row in same for mark in row.marks], joined_by_name=by_name))
        else:
            for row in same if by_name and not _are_told_apart(same) else []:
                row.doubt = "more than one student has this name, so these rows were not joined"
            found += same
    return found


def _could_be_one(rows: list[Student]) -> bool:
    """Nobody has two addresses, two lasting ids, or two places in one assignment."""
    places = Counter(name for row in rows for name in row.assignments)
    emails = {row.email.casefold() for row in rows if row.email}
    return sum(bool(row.lasting_id) for row in rows) <= 1 and len(emails) <= 1 and max(places.values()) == 1


def _are_told_apart(rows: list[Student]) -> bool:
    """Namesakes with their own addresses, who are both in some assignment, are surely two students."""
    return all(row.email for row in rows) and bool(set.intersection(*(row.assignments for row in rows)))
