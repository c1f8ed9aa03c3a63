"""Decide who gets each file beside the master, from what the model answers were seen to open."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from oobgrader.course import Course
from oobgrader.master.notebooks import Master, MasterCell
from oobgrader.master.pictures import shown_pictures
from oobgrader.master.plan import FileUse, Plan, Way
from oobgrader.proof import naming, unwritten, ways
from oobgrader.proof.trials import Outcome, Trials

# After this many needed files with one folder and ending, the rest that were accessed are taken to be needed too.
_ENOUGH_OF_A_KIND = 8
_LENT = (FileUse.HIDDEN_TESTS, FileUse.KEPT_BACK, FileUse.MAYBE_A_KEY, FileUse.UNCLEAR, FileUse.NAMED_HIDDEN)


@dataclass(frozen=True)
class _Opening:
    name: str
    cell: MasterCell  # that was running
    is_overwritten: bool
    is_hidden: bool
    by_an_answer: bool  # the statement is a model answer's
    within_an_answer: bool  # or it was called by one


def _openings(outcome: Outcome) -> Iterator[_Opening]:
    for notebook, runs in outcome.runs.items():
        # A locked cell's hidden lines run only in order, so only the page shows which files its visible ones open.
        on_the_page = {(step.cell, file.name) for step, file in runs.page.opened}
        for step, file in runs.marks.opened:
            cell, running = step.cell.master_cell, [notebook.master.cells[number - 1] for number in file.cells]
            in_hidden_lines = cell.role == "locked" and (step.cell, file.name) not in on_the_page
            answers = [each.role == "answer" for each in running]
            is_hidden = step.part == "hidden" or (cell.has_hidden_code and in_hidden_lines)
            yield _Opening(file.name, cell, file.is_overwritten, is_hidden, any(answers[:1]), any(answers))


def written_files(outcome: Outcome) -> set[str]:
    """The master's files that are left over from running it: the notebook overwrites them before it reads them."""
    first = {opening.name: opening for opening in reversed(list(_openings(outcome)))}
    overwritten = {name for name, opening in first.items() if opening.is_overwritten}
    known = {name for name, use in outcome.plan.files.items() if use.is_written}
    return (overwritten | known) & outcome.plan.assignment.files.keys()


def rebuilt_files(trials: Trials, outcome: Outcome) -> set[str]:
    """Those that it changes in place, as it does a database, and can as well make from nothing."""
    changed = {name for runs in outcome.runs.values() for name in runs.marks.written} - written_files(outcome)
    candidates = [] if outcome.failing() else sorted(changed & outcome.plan.assignment.given.keys())
    return {name for name in candidates if trials.run(_without(outcome.plan, [name])).is_as_good_as(outcome)}


def share_files(course: Course, trials: Trials, outcome: Outcome, rebuilt: set[str]) -> Outcome:
    """The `outcome` had every file in reach. Returns one under a plan that gives each file its use."""
    return _Sharing(course, trials, outcome, rebuilt).decide() if outcome.plan.assignment.files else outcome


class _Sharing:
    def __init__(self, course: Course, trials: Trials, outcome: Outcome, rebuilt: set[str]) -> None:
        self.course, self.trials, self.baseline, self.rebuilt = course, trials, outcome, rebuilt
        self.plan, self.assignment = outcome.plan, outcome.plan.assignment
        self.written = written_files(outcome)
        self.openings = [it for it in _openings(outcome) if it.name in self.assignment.files.keys() - self.written]
        self.listings = [it for it in _openings(outcome) if it.name.endswith("/")]
        self.read = {it.name for it in self.openings}
        self.read_visibly = {it.name for it in self.openings if not it.is_hidden}
        self.read_by_given_code = {it.name for it in self.openings if not (it.is_hidden or it.by_an_answer)}
        self.pictures = shown_pictures(self.assignment)
        self.unproved = [test for test in outcome.failing() if unwritten.rests_on_one(self._master(test), test)]
        self.unseen: set[str] = set()  # needed, though Python didn't see them opened
        self.accessed = {name: step for runs in outcome.runs.values() for name, step in runs.marks.accessed.items()}

    def decide(self) -> Outcome:
        unopened = sorted(self.assignment.given.keys() - self.read - self.written)
        plan = self._shared()
        if not unopened and all(use.is_for_students_code for use in plan.files.values()):
            return ways.under(plan, self.baseline)
        outcome = self.trials.run(_without(plan, unopened))
        if unopened and not outcome.is_as_good_as(self.baseline) and self._find_unseen(unopened):
            plan = self._shared()
            outcome = self.trials.run(plan)
        return ways.confirmed(self.trials, ways.under(plan, outcome))

    def _find_unseen(self, unopened: list[str]) -> bool:
        """Something reads a file where Python can't see it, as a library written in C does."""

        def with_only(present: list[str]) -> Outcome:
            return self.trials.run(_without(self.plan, set(unopened) - set(present)))

        needed = _fewest(unopened, self.accessed, lambda present: with_only(present).is_as_good_as(self.baseline))
        accessed_visibly = [name for name, step in self.accessed.items() if step.part == "visible"]
        visible = _fewest(
            needed, accessed_visibly, lambda some: with_only(some).is_as_good_as(self.baseline, ("visible",))
        )
        self.unseen = set(needed)
        self.read |= self.unseen
        self.read_visibly |= set(visible)
        for name in visible:
            without_it = [other for other in needed if other != name]
            first = self.accessed.get(name) or next(with_only(without_it).worse_than(self.baseline), None)
            if first and first.cell.master_cell.role in ("locked", "plain"):  # a test may have called an answer
                self.read_by_given_code.add(name)
        return bool(needed)

    def _shared(self) -> Plan:
        """The plan by what is known so far."""
        unopened = self.assignment.files.keys() - self.read - self.written
        only_answers = self.read_visibly - self.read_by_given_code
        mentioned = naming.mentioned_files(self.assignment, only_answers, self.read_by_given_code)
        named = naming.named_files(self.assignment, unopened, self.read_by_given_code | mentioned, not self.unproved)
        named |= naming.named_files(self.assignment, self.read - self.read_visibly, self.read_visibly, by_folder=False)
        uses = {name: self._use(name, named, only_answers - mentioned) for name in self.assignment.files}
        withheld = {name for name, use in uses.items() if use in _LENT and name in self.assignment.given}
        return self._lending_blindly(replace(self._lending(withheld, uses), files=uses), withheld)

    def _lending_blindly(self, plan: Plan, withheld: set[str]) -> Plan:
        """An unproved test stopped before it showed what it needs. So it has every file, as it would in nbgrader."""
        masters = frozenset(map(self._master, self.unproved)) if withheld else frozenset()
        lent, cells = withheld - plan.files_for_marks().keys(), {}
        for cell in self.unproved:
            own = plan.cells[cell]
            cells[cell] = replace(own, lent_files=own.lent_files | lent, lent_to_answers=own.lent_to_answers | lent)
        return replace(plan.changing(cells), in_order=plan.in_order | masters)

    def _master(self, cell: MasterCell) -> Master:
        return next(master for master in self.assignment.masters if cell in master.cells)

    def _lending(self, withheld: set[str], uses: dict[str, FileUse]) -> Plan:
        lent: defaultdict[MasterCell, set[str]] = defaultdict(set)
        to_answers: defaultdict[MasterCell, set[str]] = defaultdict(set)
        unseen_tests = set()
        for opening in (opening for opening in self.openings if opening.name in withheld):
            lent[opening.cell].add(opening.name)
            if opening.within_an_answer:
                to_answers[opening.cell].add(opening.name)
            is_the_judges_own = self.plan.cells[opening.cell].way is Way.JUDGE and not opening.within_an_answer
            if opening.cell.role == "test" and not opening.is_hidden and not is_the_judges_own:
                unseen_tests.add(opening.cell)
        for name in self.unseen & withheld:
            first = self.accessed.get(name)
            users = [cell for cell in self.plan.cells if cell.has_hidden_code]
            if first:
                users.append(first.cell.master_cell)
            elif name in self.read_visibly:  # nothing shows which cell needs it
                users += [cell for cell in self.plan.cells if cell.kind == "code"]
            for cell in users:
                lent[cell].add(name)
                to_answers[cell].add(name)
            if first and first.part == "visible" and first.cell.master_cell.role == "test":
                unseen_tests.add(first.cell.master_cell)
        # A hidden test may open a file only for some answers, such as wrong ones.
        spare = [
            name
            for name in self.assignment.given
            if not uses[name].is_for_students_code and name not in self.written | self.rebuilt
        ]
        for test in (cell for cell in self.plan.cells if cell.role == "test" and cell.hidden_part):
            lent[test].update(name for name in spare if naming.names_path(test.hidden_part, name))
        unopened = (it for it in spare if uses[it] in (FileUse.UNUSED, FileUse.LISTED))
        harmless = {it for it in unopened if not self.assignment.has_markers(it)}
        # Where the model answer picks some files from a folder, another answer may pick others.
        for listing in (listing for listing in self.listings if listing.is_hidden):
            inside = {name for name in harmless if name.startswith(listing.name)}
            lent[listing.cell] |= inside
            to_answers[listing.cell] |= inside if listing.within_an_answer else set()
        return self.plan.changing(
            {
                cell: replace(
                    self.plan.cells[cell],
                    lent_files=frozenset(files),
                    lent_to_answers=frozenset(to_answers[cell]),
                    is_unseen=cell in unseen_tests,
                )
                for cell, files in lent.items()
            }
        )

    def _use(self, name: str, named: set[str], maybe_keys: set[str]) -> FileUse:
        assignment = self.assignment
        is_answer_module = self.plan.answer_modules.includes(naming.module_name(name))
        is_released = (assignment.release_folder / name).is_file()
        if self.course.keeps_back(assignment.name, name) or is_answer_module:
            return FileUse.KEPT_BACK
        if self.course.hands_out(assignment.name, name):
            return FileUse.HANDED_OUT
        if name in self.written:
            return FileUse.SHOWN_AND_WRITTEN if name in self.pictures else FileUse.WRITTEN
        if name in self.pictures:
            return FileUse.NAMED
        if name in self.rebuilt:
            return FileUse.RELEASED_MAYBE_A_KEY if is_released else FileUse.REBUILT
        if name in maybe_keys:
            return FileUse.RELEASED_MAYBE_A_KEY if is_released else FileUse.MAYBE_A_KEY
        if name in self.read_visibly:
            return FileUse.USED
        if name in self.read:
            may_be_theirs = self.unproved and name in named and name in assignment.given
            return FileUse.NAMED_HIDDEN if may_be_theirs and not assignment.has_markers(name) else FileUse.HIDDEN_TESTS
        if assignment.has_markers(name):
            return FileUse.NAMED_SOLUTION if name in named else FileUse.UNUSED
        if name in named and (assignment.copies_an_answer(name) or naming.is_a_written_answer(assignment, name)):
            return FileUse.NAMED_ANSWER
        if name in named and not (self.unproved and naming.may_be_opened_in_hiding(assignment, name)):
            return FileUse.NAMED
        if is_released:
            return FileUse.RELEASED_BEFORE
        if self.unproved and name in assignment.given:
            return FileUse.UNCLEAR
        is_listed = any(it.within_an_answer and not it.is_hidden and name.startswith(it.name) for it in self.listings)
        return FileUse.LISTED if is_listed else FileUse.UNUSED


def _without(plan: Plan, absent: Collection[str]) -> Plan:
    return replace(plan, files={name: use for name, use in plan.files.items() if name not in absent})


def _fewest(candidates: list[str], accessed: Collection[str], is_enough: Callable[[list[str]], bool]) -> list[str]:
    """Some of the files that are enough, with none to spare. It halves the list, so a few needed take few runs."""
    confirmed: Counter[tuple[str, str]] = Counter()

    def search(undecided: list[str], present: list[str]) -> list[str]:
        if all(name in accessed and confirmed[_kind(name)] >= _ENOUGH_OF_A_KIND for name in undecided):
            return undecided
        if is_enough(present):
            return []
        if len(undecided) == 1:
            confirmed[_kind(undecided[0])] += 1
            return undecided
        first, second = undecided[: len(undecided) // 2], undecided[len(undecided) // 2 :]
        from_second = search(second, present + first)
        return search(first, present + from_second) + from_second

    return search(sorted(candidates, key=lambda name: name in accessed), [])


def _kind(name: str) -> tuple[str, str]:
    path = PurePosixPath(name)
    return str(path.parent), path.suffix
