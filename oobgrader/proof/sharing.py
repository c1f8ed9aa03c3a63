"""Decide who gets each file beside the master, from what the model answers were seen to open."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from oobgrader.course import Course
from oobgrader.master.notebooks import MasterCell
from oobgrader.master.plan import FileUse, Plan
from oobgrader.proof import naming
from oobgrader.proof.trials import Trials, is_as_good
from oobgrader.running.attempt import Run

# After this many needed files with one folder and ending, the rest that were accessed are taken to be needed too.
_ENOUGH_OF_A_KIND = 8

Runs = dict[Trials, Run]


def share_files(course: Course, plan: Plan, runs: Runs) -> tuple[Plan, Runs]:
    """`runs` had every file in reach. Returns the plan with each file's use, and the runs under that plan."""
    if not plan.assignment.files:
        return plan, runs
    return _Sharing(course, plan, runs).decide()


def written_files(plan: Plan, runs: Runs) -> set[str]:
    """The master's files that are left over from running it: the notebook overwrites them before it reads them."""
    opened = {file.name for run in runs.values() for _, file in run.opened}
    return (opened & plan.assignment.files.keys()) - _read_in(runs.values())


def _read_in(runs: Collection[Run]) -> set[str]:
    read = set()
    for run in runs:
        first = {file.name: file for _, file in reversed(run.opened)}
        read |= {name for name, file in first.items() if not file.is_overwritten}
    return read


class _Sharing:
    def __init__(self, course: Course, plan: Plan, runs: Runs) -> None:
        self.course, self.plan, self.assignment, self.runs = course, plan, plan.assignment, runs
        self.visible_runs = {
            trials: trials.visible(plan) if any(cell.has_hidden_code for cell in trials.master.cells) else None
            for trials in runs
        }
        without_hidden_code = [self.visible_runs[trials] or run for trials, run in runs.items()]
        self.read = _read_in(runs.values()) & self.assignment.files.keys()
        self.read_visibly = _read_in(without_hidden_code) & self.assignment.files.keys()
        self.written = written_files(plan, runs)
        self.accessed = set().union(*(run.accessed for run in runs.values()))
        self.accessed_visibly = set().union(*(run.accessed for run in without_hidden_code))

    def decide(self) -> tuple[Plan, Runs]:
        unopened = sorted(self.assignment.given.keys() - self.read - self.written)
        plan = self._shared(also_lent=())
        if not unopened and all(use.is_for_students_code for use in plan.files.values()):
            return plan, self.runs
        runs = self._run(_without(plan, unopened))
        if self._holds(runs):
            return plan, runs

        # Something reads a file where Python can't see it, as a library written in C does.
        def with_only(present: list[str]) -> Plan:
            return _without(self.plan, set(unopened) - set(present))

        needed = _fewest(unopened, self.accessed, lambda present: self._holds(self._run(with_only(present))))
        self.read |= set(needed)
        visible = _fewest(needed, self.accessed_visibly, lambda present: self._holds_visibly(with_only(present)))
        self.read_visibly |= set(visible)
        hidden = sorted(self.read - self.read_visibly)
        plan = self._shared(_fewest(hidden, self.accessed, lambda lent: self._holds(self._run(self._shared(lent)))))
        return plan, self._run(plan)

    def _run(self, plan: Plan) -> Runs:
        return {trials: trials.in_order(plan) for trials in self.runs}

    def _holds(self, runs: Runs) -> bool:
        return all(is_as_good(runs[trials], baseline) for trials, baseline in self.runs.items())

    def _holds_visibly(self, plan: Plan) -> bool:
        return all(
            is_as_good(trials.visible(plan), visible)
            if visible
            else is_as_good(trials.in_order(plan), self.runs[trials])
            for trials, visible in self.visible_runs.items()
        )

    def _shared(self, also_lent: Collection[str]) -> Plan:
        """The plan by what is known so far. Every cell with hidden code is lent the files `also_lent`."""
        unopened = self.assignment.files.keys() - self.read - self.written
        named = naming.named_files(self.assignment, unopened, self.read_visibly)
        uses = {name: self._use(name, named) for name in self.assignment.files}
        lent: defaultdict[MasterCell, set[str]] = defaultdict(set)
        for cell, file in (opening for run in self.runs.values() for opening in run.opened):
            is_withheld = uses.get(file.name) in (FileUse.HIDDEN_TESTS, FileUse.KEPT_BACK)
            if is_withheld and file.in_students_folder and file.name in self.assignment.given:
                lent[cell.master_cell].add(file.name)
        for original in (original for original in self.plan.cells if original.has_hidden_code):
            lent[original].update(also_lent)
        cells = {cell: replace(self.plan.cells[cell], lent_files=frozenset(files)) for cell, files in lent.items()}
        return replace(self.plan.changing(cells), files=uses)

    def _use(self, name: str, named: set[str]) -> FileUse:
        settings, assignment = self.course.settings, self.assignment
        is_answer_module = self.plan.answer_modules.includes(naming.module_name(name))
        if _is_listed(name, settings.keep_back.get(assignment.name, [])) or is_answer_module:
            return FileUse.KEPT_BACK
        if _is_listed(name, settings.hand_out.get(assignment.name, [])):
            return FileUse.HANDED_OUT
        if name in self.written:
            return FileUse.WRITTEN
        if name in self.read:
            return FileUse.USED if name in self.read_visibly else FileUse.HIDDEN_TESTS
        if assignment.has_markers(name):
            return FileUse.NAMED_SOLUTION if name in named else FileUse.UNUSED
        if name in named:
            return FileUse.NAMED
        is_released = (self.course.release(assignment.name) / name).is_file()
        return FileUse.RELEASED_BEFORE if is_released else FileUse.UNUSED


def _is_listed(name: str, patterns: list[str]) -> bool:
    """A pattern may name the file, or a folder that it is in."""
    paths = [name, *map(str, PurePosixPath(name).parents[:-1])]
    return any(fnmatchcase(path, pattern.rstrip("/")) for path in paths for pattern in patterns)


def _without(plan: Plan, absent: Collection[str]) -> Plan:
    return replace(plan, files={name: use for name, use in plan.files.items() if name not in absent})


def _fewest(candidates: list[str], accessed: set[str], is_enough: Callable[[list[str]], bool]) -> list[str]:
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

    return search(sorted(candidates, key=accessed.__contains__), [])


def _kind(name: str) -> tuple[str, str]:
    path = PurePosixPath(name)
    return str(path.parent), path.suffix
