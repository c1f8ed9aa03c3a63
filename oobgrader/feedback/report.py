"""One page on how the class did: marks, questions, named mistakes, and who needs a look."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from jinja2 import Environment, PackageLoader

from oobgrader.course import Course
from oobgrader.export import marks
from oobgrader.files import save
from oobgrader.gradebook import totals
from oobgrader.gradebook.totals import CellResult, DiagnosedMistake, StudentResult
from oobgrader.lms import roster

BANDS = 10
MOST_URGENT_FIRST = ("error", "review", "missing")
UNLISTED_IDS = (
    "Most of the class typed IDs that the roster doesn't hold, so each is compared only with the rest of the class's "
    "and with that student's earlier assignments. To check whose they are, load a roster that has those IDs."
)


@dataclass(frozen=True)
class Question:
    name: str
    max_score: float
    full: int
    part: int
    none: int
    unmarked: int
    share: float | None  # of the marks on offer, over the answers that have a mark


@dataclass(frozen=True)
class Lesson:
    """A section to teach again, and the mistakes that point to it."""

    section: str
    url: str
    students: int
    mistakes: list[tuple[str, int, list[str]]]  # name, students, questions


def write(course: Course, name: str, results: Sequence[StudentResult]) -> Path:
    target = course.root / "reports" / f"{name}.html"
    has_groups = bool(marks.members(course, name, results))
    names, similar = roster.names(course, name), of_similar_work(course, name)
    link = similar.name if similar.is_file() else ""
    save(target, page(name, results, names, course.site_url, has_groups, link).encode(errors="replace"))
    return target


def of_similar_work(course: Course, name: str) -> Path:
    """Where `similar` writes its page."""
    return course.root / "reports" / f"{name}-similar.html"


def page(
    name: str,
    results: Sequence[StudentResult],
    names: dict[str, str],
    site_url: str,
    has_groups: bool = False,
    similar_work: str = "",
) -> str:
    scored = [result for result in results if result.score is not None]
    scores = [result.score for result in results if result.score is not None]
    out_of = max((result.max_score for result in results), default=0)
    environment = Environment(loader=PackageLoader("oobgrader.feedback", "."), autoescape=True, trim_blocks=True)
    environment.filters["mark"] = lambda value: f"{round(value, 2):g}"
    return environment.get_template("report.html").render(
        name=name,
        written=datetime.now().astimezone(),
        results=results,
        names=names,
        has_groups=has_groups,
        similar_work=similar_work,
        site_url=site_url.rstrip("/") if site_url.startswith(("https://", "http://")) else "",
        out_of=out_of,
        scores=scores,
        median=statistics.median(scores) if scores else None,
        bands=bands(scores, out_of),
        questions=questions(scored),
        lessons=lessons(scored),
        unfinished=sum(bool(result.hold) for result in results),
        due=sum(result.manual_due for result in results),
        flagged=[result for status in MOST_URGENT_FIRST for result in results if _needs_a_look(result, status)],
        in_doubt=totals.undecided(results),
        about_ids=UNLISTED_IDS if any(result.has_unlisted_id for result in results) else "",
    )


def _needs_a_look(result: StudentResult, status: str) -> bool:
    return result.status == status and not result.awaits_only_decisions


def bands(scores: Sequence[float], out_of: float) -> list[int]:
    """How many scores fall in each tenth of the maximum. A score on a boundary goes in the higher band."""
    counts = Counter(min(max(int(round(BANDS * score / (out_of or 1), 9)), 0), BANDS - 1) for score in scores)
    return [counts[band] for band in range(BANDS)]


def questions(results: Sequence[StudentResult]) -> list[Question]:
    answers: dict[tuple[str, str], list[CellResult]] = defaultdict(list)
    for result in results:
        for cell in result.cells:
            answers[cell.notebook, cell.grade_id].append(cell)
    one_notebook = len({notebook for notebook, _ in answers}) == 1
    found = []
    for (notebook, grade_id), cells in answers.items():
        if not (out_of := cells[0].max_score):
            continue
        scores = [cell.score for cell in cells if cell.score is not None]
        full, none = sum(score >= out_of for score in scores), sum(score <= 0 for score in scores)
        share = statistics.fmean(scores) / out_of if scores else None
        title = cells[0].title or grade_id
        label = title if one_notebook else f"{notebook}: {title}"
        found.append(Question(label, out_of, full, len(scores) - full - none, none, len(cells) - len(scores), share))
    return found


def lessons(results: Sequence[StudentResult]) -> list[Lesson]:
    """Sections by how many students they would help. A student who repeats a mistake counts once."""
    who: dict[DiagnosedMistake, set[str]] = defaultdict(set)
    where: dict[DiagnosedMistake, dict[str, None]] = defaultdict(dict)
    for result in results:
        for cell in result.cells:
            for mistake in cell.mistakes:
                who[mistake].add(result.student_id)
                where[mistake][cell.title or cell.grade_id] = None
    by_section = defaultdict(list)
    for mistake in sorted(who, key=lambda mistake: (-len(who[mistake]), mistake.name)):
        by_section[mistake.section, mistake.url].append(mistake)
    found = [
        Lesson(
            section,
            url,
            len(set().union(*(who[mistake] for mistake in mistakes))),
            [(mistake.name, len(who[mistake]), list(where[mistake])) for mistake in mistakes],
        )
        for (section, url), mistakes in by_section.items()
    ]
    return sorted(found, key=lambda lesson: -lesson.students)
