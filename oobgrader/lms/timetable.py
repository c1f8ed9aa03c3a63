"""Take from a grade sheet what a download doesn't say: times, drafts, due dates, extensions and groups."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo

from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.lms import roster
from oobgrader.lms.attempts import History
from oobgrader.lms.facts import Deadline, Facts, Standing, in_utc, in_words, is_another_zone, zone_named
from oobgrader.lms.matching import group_key, match
from oobgrader.lms.people import Person, grouped, words
from oobgrader.lms.sheet import Sheet, State
from oobgrader.lms.system import BY_HAND, Work


class Timetable:
    """A sheet, read for one assignment. Its groups stay as they were, unless this `replaces` a wrong sheet."""

    def __init__(self, course: Course, name: str, sheet: Sheet, works: Sequence[Work], replaces: bool = False) -> None:
        self.course, self.name = course, name
        listed = {line.person.id: line.person for line in sheet.lines}
        known = roster.with_groups_renamed(course, name, works)
        alike = [it for it in listed.values() if it.id in known and _is_same_person(it, known[it.id])]
        known = {} if replaces and not alike else known
        groups = {person.group for person in known.values() if person.group}
        self.regrouped = [person for person in alike if group_key(person.group) != group_key(known[person.id].group)]
        self.regrouped += [person for person in listed.values() if person.id not in known and person.group in groups]
        self.people = [self._in_their_group(person, known) for person in listed.values()]
        matching = match(self.people, works)
        if known and not alike and not matching.works.keys() - matching.through_group:
            raise UsageError(
                f"Nobody in {sheet.table.path} was in {name}'s last worksheet. Is it another assignment's? "
                "If it was the last one that was wrong, give this one to `oobtools roster`, "
                f"with --assignment {name} --replace, and collect again with --replace."
            )
        if not (alike or replaces) and matching.through_group:  # then no number in the download vouches for the sheet
            _refuse_another_assignments(course, name, sheet)
        self.works = {work.id: work for work in matching.works.values()}
        # The row of a student who has moved shows the work of their new group.
        moved = {person.id for person in self.regrouped}
        everyone = {line.person.id: sheet.state(line) for line in sheet.lines}
        rows = {student: state for student, state in everyone.items() if student not in moved}
        by_work = grouped((it for it in rows if it in matching.works), lambda student: matching.works[student].id)
        self.states = {work: _of_a_group([rows[it] for it in members]) for work, members in by_work.items()}
        # But an extension is the student's own.
        self.movers_extensions = [
            (matching.works[student].id, until)
            for student in sorted(moved & matching.works.keys())
            if (until := everyone[student].extension)
        ]
        # Work that came by email, from students whose work in the LMS, if they have any, isn't here.
        present = {group_key(work.name) for work in works if work.system.names_groups and work.name}
        self.instead_of_the_lms = {
            work.id
            for person in self.people
            if (work := matching.works.get(person.id)) and work.system is BY_HAND
            if group_key(person.group) not in present
        }
        self.due_dates = Counter(state.due for state in everyone.values())
        self.uncollected = [it for it, state in everyone.items() if state.time and it not in matching.works]
        before_and_after = [*self.regrouped, *(known[it] for it in moved & known.keys())]
        self.changed_groups = {group_key(person.group) for person in before_and_after if person.group}
        self.short_groups = {group_key(it.group) for it in known.values() if it.group and it.id not in rows}

    def _in_their_group(self, person: Person, known: dict[str, Person]) -> Person:
        if person.id in known:
            return replace(person, group=known[person.id].group)
        return replace(person, group="") if self.regrouped else person

    def _usual_due_date(self, class_due: datetime | None, zone: tzinfo | None) -> datetime | None:
        """The class's in the LMS, if that isn't ours. Once anybody has an override, all the other rows show it."""
        [(commonest, rows)] = self.due_dates.most_common(1)
        has_ours = any(in_utc(due, zone) == class_due for due in self.due_dates if due)
        return commonest if rows > max(1, self.due_dates.total() / 2) and not has_ours else None

    def take_in(self, facts: Facts, downloaded: Collection[str] | None = None) -> list[str]:
        """Returns what is worth a look.

        A sheet that came with the `downloaded` work has the last word. Any other may be old, so it takes no time away.
        """
        class_due, zone, notes = self.course.due(self.name), zone_named(facts.time_zone), []
        collected = downloaded is not None
        usual = self._usual_due_date(class_due, zone)
        states = {work: _in_utc(_as_more_time(state, usual), zone) for work, state in self.states.items()}
        for work, until in self.movers_extensions:
            facts.standing(work).extension = max(in_utc(until, zone), facts.standing(work).extension or datetime.min)
        stored = {work: History.load(self.course, self.name, work).time for work in states}
        shifts = [it.time - ours for work, it in states.items() if it.time and (ours := stored[work])]
        if not collected and is_another_zone(shifts):
            raise UsageError(
                f"The worksheet's times seem to be in another time zone than the one that {self.name} has. Give it to "
                "`oobtools collect`, with --sheet and --timezone, and then export again. Nothing was written."
            )
        for work, state in states.items():
            ours, standing = stored[work], facts.standing(work)
            if state.time and ours and state.time < ours:
                notes.append(f"{work}: the worksheet is older than the work, so it was not heeded")
                continue
            # A member who has left may be the one who had the extension.
            has_last_word = collected and group_key(self.works[work].name) not in self.short_groups
            notes += [f"{work}: {note}" for note in _take_deadline(standing, state, class_due, has_last_word)]
            if self.works[work].system is not BY_HAND:
                is_late = state.is_late or bool(state.time and class_due and state.time > standing.given(class_due))
                if state.time:
                    standing.is_late_but_untimed = bool(class_due) and is_late and not ours
                elif ours or (collected and work not in (downloaded or ())):
                    standing.is_withdrawn = True
            if state.time and (work in self.instead_of_the_lms or (ours and state.time > ours)):
                standing.newer_attempt = state.time
            elif collected:
                standing.newer_attempt = None
            if state.is_draft or (state.time and ours) or work in (downloaded or ()):
                standing.is_draft = state.is_draft
        for work, its in self.works.items():
            if group_key(its.name) in self.changed_groups and not History.load(self.course, self.name, work).time:
                facts.standing(work).is_of_a_changed_group = True
        facts.uncollected = sorted({*self.uncollected, *([] if collected else facts.uncollected)})
        if collected:
            notes += [
                f"{student}: the worksheet shows work, but none of theirs is here" for student in self.uncollected
            ]
        roster.remember(self.course, self.people, self.name)
        facts.is_regrouped = bool(self.regrouped) or (facts.is_regrouped and not collected)
        if self.regrouped:
            notes.append(
                f"the worksheet has other groups for {', '.join(map(str, self.regrouped))}. {self.name} keeps those "
                f"that it had. To change them, run `oobtools roster WORKSHEET --assignment {self.name} --replace`, "
                "and collect again"
            )
        return notes


def _refuse_another_assignments(course: Course, name: str, sheet: Sheet) -> None:
    """Moodle numbers a class afresh for each assignment."""
    for other in (other for other in course.assignments() if other != name):
        theirs = roster.remembered(course, other)
        found = [(line.person, theirs[line.person.id]) for line in sheet.lines if line.person.id in theirs]
        alike = [it for it, known in found if known.one_off and _is_same_person(it, known) and it.group == known.group]
        if len(alike) > len(sheet.lines) / 2 and len(alike) == len(found):
            raise UsageError(
                f"{sheet.table.path} has the participant numbers of {other}, so it seems to be that assignment's "
                f"worksheet. Download {name}'s. If this is the right one, give it to `oobtools collect` with --replace."
            )


def _take_deadline(standing: Standing, state: State, class_due: datetime | None, has_last_word: bool) -> list[str]:
    by_the_sheet = Deadline(None if state.due == class_due else state.due, state.extension)
    earlier = Deadline(standing.due, standing.extension)
    if has_last_word:
        standing.due, standing.extension = by_the_sheet.due, by_the_sheet.extension
    else:
        standing.extension = max(filter(None, [by_the_sheet.extension, earlier.extension]), default=None)
        if by_the_sheet.due and (usual := earlier.due or class_due) and by_the_sheet.due > usual:
            standing.due = by_the_sheet.due
    if class_due is None:
        return []
    deadline = standing.given(class_due)
    if deadline > by_the_sheet.given(class_due):
        return [f"it is still due {in_words(deadline)}, by an earlier worksheet or a former member's row"]
    return [f"by the worksheet, it is due {in_words(deadline)}"] if deadline != earlier.given(class_due) else []


def _as_more_time(state: State, usual: datetime | None) -> State:
    """A date that is nobody's own takes no time away, so that the instructor can still give the class longer."""
    if usual is None or state.due != usual:
        return state
    return replace(state, due=None, extension=max(usual, state.extension or usual))


def _in_utc(state: State, zone: tzinfo | None) -> State:
    time, due, extension = (it and in_utc(it, zone) for it in (state.time, state.due, state.extension))
    return replace(state, time=time, due=due, extension=extension)


def _is_same_person(one: Person, other: Person) -> bool:
    return words(one.name) == words(other.name) or (bool(one.email) and one.email == other.email)


def _of_a_group(states: list[State]) -> State:
    def latest(times: list[datetime | None]) -> datetime | None:
        return max(filter(None, times), default=None)

    return State(
        time=latest([state.time for state in states]),
        due=latest([state.due for state in states]),
        extension=latest([state.extension for state in states]),
        is_late=all(state.is_late for state in states),
        is_draft=all(state.is_draft for state in states),
    )
