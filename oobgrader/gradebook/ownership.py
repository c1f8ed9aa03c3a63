"""Is the ID in a notebook its author's own? The roster says so, or else the same student's earlier assignments."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from oobgrader.concerns import Concern, Kind
from oobgrader.course import Course
from oobgrader.gradebook.entries import Entries
from oobgrader.gradebook.record import Record
from oobgrader.lms import owners, roster
from oobgrader.lms.people import Person, composed, grouped, loose_words, words
from oobgrader.lms.system import Owner

# Fewer strange IDs than these say nothing about the class, however small it is.
_A_HABIT = 3
_MOST_DIGITS = 12


@dataclass
class Ownership:
    """Each part goes by the id of the work."""

    concerns: dict[str, Concern] = field(default_factory=dict)
    unlisted: set[str] = field(default_factory=set)  # the roster lacks their IDs, as it does most of the class's


def assess(entries: Entries, records: Mapping[str, Record], wanted: Collection[str]) -> Ownership:
    """`records` are those of all the work that is handed in. Only the `wanted` get a verdict."""
    typed = _typed_ids(records)
    # A record from before IDs were checked keeps the status that it had.
    doubtful = [work for work in wanted if work in typed and records[work].id_cell and typed[work] != _plain(work)]
    if not doubtful:
        return Ownership()
    authors = owners.of(entries.course, entries.name, records)
    own, others = _ids_by_work(entries.course, entries.name, authors), _others_that_will_do(authors)
    strange = {work for work in typed if typed[work] not in own[work] | others.get(work, set())}
    has_roster = bool(roster.remembered(entries.course, entries.name))
    is_habit = len(strange) > len(typed) / 2 and (len(strange) >= _A_HABIT or not has_roster)
    history, everyones, found = _history(entries) if is_habit else {}, set().union(*own.values()), Ownership()
    for work in strange.intersection(doubtful):
        record, kind = records[work], None
        if not is_habit or typed[work] in everyones:
            kind = Kind.NOT_THEIR_ID
        else:
            found.unlisted.add(work)
            given = (it for name in own[work] for it in history.get(name, ()))
            earlier = {typed_then for when, typed_then in given if when < record.first_graded}
            kind = Kind.CHANGED_ID if earlier and typed[work] not in earlier else None
        if kind:
            found.concerns[work] = Concern(kind, (record.id_cell or "",), (record.typed_id or "",))
    return found


def _typed_ids(records: Mapping[str, Record]) -> dict[str, str]:
    """A blank ID, or the model's, is a matter of its own."""
    real = {work: it for work, it in records.items() if all(one.kind is not Kind.MODELS_ID for one in it.concerns)}
    return {work: _plain(record.typed_id) for work, record in real.items() if record.typed_id}


def _ids_by_work(course: Course, name: str, authors: list[Owner]) -> dict[str, set[str]]:
    """All that the authors of each work are known by. That includes a name, where the LMS's number won't last."""
    lasting = [person for person in roster.remembered(course, name).values() if not person.one_off]
    by_email = grouped((person for person in lasting if person.email), lambda person: _plain(person.email))
    by_name = grouped(lasting, _name)
    found = defaultdict(set)
    for owner in authors:
        person = owner.person
        if owner.work is None:
            continue
        same = [person, *by_email.get(_plain(person.email), [])]
        if person.one_off and person.name:
            same += by_name.get(_name(person), [])
            found[owner.work.id].add(f"\0{_name(person)}")  # which nobody can type as their ID
        found[owner.work.id].update(*map(_ids, same), [] if owner.work.one_off else [_plain(owner.work.id)])
    return found


def _others_that_will_do(authors: list[Owner]) -> dict[str, set[str]]:
    """By work: the IDs of teammates who also handed in, or of those whom a match by name may have missed."""
    found: dict[str, set[str]] = {}
    workless = grouped(
        (it.person for it in authors if it.person.last and not it.work), lambda person: loose_words(person.last)
    )
    for owner in authors:
        if owner.work and owner.work.system.matches_by_name and owner.work.id == owner.person.id:
            found[owner.work.id] = set[str]().union(*map(_ids, workless.get(loose_words(owner.person.last), [])))
    for members in grouped((it for it in authors if it.person.group), lambda it: it.person.group).values():
        ids = set[str]().union(*(_ids(it.person) for it in members))
        found |= {it.work.id: ids for it in members if it.work}
    return found


def _ids(person: Person) -> set[str]:
    """An address often opens with its owner's login."""
    known = [person.email, *person.other_ids, "" if person.one_off else person.id]
    return {_plain(spelling) for it in known for spelling in (it, it.partition("@")[0]) if spelling}


def _plain(text: str) -> str:
    """A spreadsheet drops leading zeros. Each spelling draws other numbers, so only a few zeros are allowed."""
    text = composed(text).casefold()
    return text.lstrip("0") or text if text.isdecimal() and len(text) <= _MOST_DIGITS else text


def _name(person: Person) -> str:
    return " ".join(words(person.name))


def _history(entries: Entries) -> dict[str, list[tuple[float, str]]]:
    """By each thing that a student is known by, their IDs in other assignments, with when each was graded."""
    history = defaultdict(list)
    for name, records in entries.records_elsewhere().items():
        typed = _typed_ids(records)
        authors = owners.of(entries.course, name, records) if typed else []
        shared = {it.work.id for it in authors if it.work and it.through_group}  # its ID may be any member's
        for work, own in _ids_by_work(entries.course, name, authors).items():
            for known_by in own if work in typed and work not in shared else ():
                history[known_by].append((records[work].first_graded, typed[work]))
    return history
