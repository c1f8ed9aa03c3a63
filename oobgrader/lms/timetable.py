"""Take from a grade sheet what a download doesn't say: times, drafts, due dates, extensions and groups."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.lms import roster
from oobgrader.lms.attempts import History
from oobgrader.lms.facts import Deadline, Facts, Standing, in_utc, in_words, is_another_zone, zone_named
from oobgrader.lms.matching import match
from oobgrader.lms.people import Person, grouped, words
from oobgrader.lms.sheet import Sheet, State
from oobgrader.lms.system import Work


class Timetable:
    """A sheet, read for one assignment. Its groups stay as they were, unless this `replaces` a wrong sheet."""

    def __init__(self, course: Course, name: str, sheet: Sheet, works: Sequence[Work], replaces: bool = False) -> None:
        self.course, self.name = course, name
        listed = {line.person.id: line.person for line in sheet.lines}
        known = {it.id: it for it in roster.remembered(course, name).values() if it.one_off}
        alike = [it for it in listed.values() if it.id in known and _is_same_person(it, known[it.id])]
        known = {} if replaces and not alike else known
        groups = {person.group for person in known.values() if person.group}
        self.regrouped = [person for person in alike if person.group != known[person.id].group]
        self.regrouped += [person for person in listed.values() if person.id not in known and person.group in groups]
        self.people = [self._in_their_group(person, known) for person in listed.values()]
        matching = match(self.people, works)
        if known and not alike and not matching.works.keys() - matching.through_group:
            raise UsageError(
                f"Nobody in {sheet.table.path} was in {name}'s last worksheet. Is it another assignment's?"
            )
        matched = [line for line in sheet.lines if line.person.id in matching.works]
        by_work = grouped(matched, lambda line: matching.works[line.person.id].id)
        self.states = {work: _of_a_group([sheet.state(line) for line in lines]) for work, lines in by_work.items()}

    def _in_their_group(self, person: Person, known: dict[str, Person]) -> Person:
        if person.id in known:
            return replace(person, group=known[person.id].group)
        return replace(person, group="") if self.regrouped else person

    def take_in(self, facts: Facts, collected: bool) -> list[str]:
        """Returns what is worth a look.

        A sheet that came with a download has the last word. Any other may be old, so it takes no time away.
        """
        class_due, zone, notes = self.course.due(self.name), zone_named(facts.time_zone), []
        stored = {work: History.load(self.course, self.name, work).time for work in self.states}
        shifts = {
            in_utc(it.time, zone) - ours for work, it in self.states.items() if it.time and (ours := stored[work])
        }
        if not collected and is_another_zone(shifts):
            raise UsageError(
                f"The worksheet's times seem to be in another time zone than the one that {self.name} has. Give it to "
                "`oobtools collect`, with --sheet and --timezone, and then export again. Nothing was written."
            )
        for work, state in self.states.items():
            time, due, extension = (it and in_utc(it, zone) for it in (state.time, state.due, state.extension))
            ours, earlier = stored[work], facts.standing(work)
            if time and ours and time < ours:
                notes.append(f"{work}: the worksheet is older than the work, so it was not heeded")
                continue
            due = None if due == class_due else due
            if not collected:
                extension = max(filter(None, [extension, earlier.extension]), default=None)
                usual = earlier.due or class_due
                due = due if due and usual and due > usual else earlier.due
            newer = time if time and ours and time > ours else None if collected else earlier.newer_attempt
            is_draft = state.is_draft or (earlier.is_draft and not collected and not ours)
            facts.standings[work] = Standing(due, extension, is_draft, newer, earlier.is_left_out)
            if class_due and (due, extension) != (earlier.due, earlier.extension):
                notes.append(
                    f"{work}: by the worksheet, it is due {in_words(Deadline(due, extension).given(class_due))}"
                )
        roster.remember(self.course, self.people, self.name)
        facts.is_regrouped = bool(self.regrouped) or (facts.is_regrouped and not collected)
        if self.regrouped:
            notes.append(
                f"the worksheet has other groups for {', '.join(map(str, self.regrouped))}. {self.name} keeps those "
                f"that it had. To change them, run `oobtools roster WORKSHEET --assignment {self.name}`"
            )
        return notes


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
