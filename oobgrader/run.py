"""Grade a class. Threads wait on the students' processes; this thread alone reads work and writes marks."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from tqdm import tqdm

from oobgrader.course import Course
from oobgrader.gradebook import totals
from oobgrader.gradebook.entries import Entries
from oobgrader.gradebook.sync import sync
from oobgrader.ledger import Job, Ledger, require_gradebook
from oobgrader.master.notebooks import load_assignment
from oobgrader.master.plan import Plan
from oobgrader.proof.notices import notices
from oobgrader.proof.prove import prove
from oobgrader.running.marking import Marked, mark
from oobgrader.running.processes import Launcher

log = logging.getLogger(__name__)

_Outcome = TypeVar("_Outcome")


def grade(
    course: Course,
    name: str,
    launcher: Launcher,
    jobs: int,
    only: str | None = None,
    force: bool = False,
    again: bool = False,
) -> int:
    """Bring marks and pages up to date. Returns the number of submissions that needed grading.

    `again` grades what has not changed. So does `force`, which also goes on without a gradebook that was lost.
    """
    course.require_work(name, only)
    assignment = load_assignment(course, name)
    students = [student for student in course.students(name) if only in (None, student)]
    pool = ThreadPoolExecutor(jobs)
    with course.lock():
        if not force:
            require_gradebook(course, name)
        sync(course, assignment)
        with course.gradebook() as book:
            ledger = Ledger(Entries(course, book, name), assignment)
            stale = [student for student in students if ledger.is_stale(student) or force or again]
            try:
                if stale:
                    plan = _any_finished([pool.submit(prove, course, assignment, launcher, ledger.libraries)]).result()
                    for notice in notices(plan):
                        log.warning("%s", notice)
                    finished = _mark_all(pool, jobs, launcher, plan, map(ledger.prepare, stale))
                    no_bar = True if len(stale) == 1 else None
                    for job, notebooks in tqdm(finished, name, len(stale), unit="student", disable=no_bar):
                        ledger.store(job, plan, notebooks)
            finally:
                pool.shutdown(wait=False, cancel_futures=True)  # what is running ends when the launcher closes
            ledger.refresh(totals.derive(ledger.entries, [only] if only else None))
    return len(stale)


def _mark_all(
    pool: ThreadPoolExecutor, jobs: int, launcher: Launcher, plan: Plan, waiting: Iterable[Job]
) -> Iterator[tuple[Job, list[Marked]]]:
    """Only a few submissions are held at a time, however large the class."""
    running: dict[Future[list[Marked]], Job] = {}

    def finish(down_to: int) -> Iterator[tuple[Job, list[Marked]]]:
        while len(running) > down_to:
            future = _any_finished(running)
            yield running.pop(future), future.result()

    for job in waiting:
        running[pool.submit(_mark_one, launcher, plan, job)] = job
        yield from finish(down_to=jobs + 1)
    yield from finish(down_to=0)


def _mark_one(launcher: Launcher, plan: Plan, job: Job) -> list[Marked]:
    log.info("Read the work of %s. %s", job.student, job.record.error)
    for repair in job.notes.repairs:
        log.info("  Repair: %s", repair)
    return mark(launcher, plan, job.works, job.seed, job.student)


def _any_finished(futures: Iterable[Future[_Outcome]]) -> Future[_Outcome]:
    """On Windows, Ctrl-C can't interrupt a wait that has no time limit."""
    while not (done := wait(futures, timeout=0.2, return_when=FIRST_COMPLETED).done):
        pass
    return done.pop()
