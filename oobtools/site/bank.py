"""The question bank: scripts that the build writes into the site, a few for each family and an index.

They are scripts, not JSON, because a page opened from file:// can't fetch.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from oobtools.questions import FAMILIES, Question
from oobtools.questions.concepts import STATEMENTS
from oobtools.questions.outcomes import OUTCOMES
from oobtools.questions.primer import in_primer
from oobtools.questions.question import Family
from oobtools.questions.topics import OUT_OF_BAG
from oobtools.sections import SECTIONS, Section
from oobtools.site import markup

FOLDER = "_static/bank"
DRILL_PAGE = "book/practice"
MAP_PAGE = "book/exam-map"
SEEDS = range(40)  # the questions of each family that the site holds
PART_BYTES = 32_000  # the size of one script, at most. A reader loads them until one has a question that is wholly new.
# The parts of the package on which the bank depends.
_SOURCES = ("questions", "mistakes", "site/bank.py", "site/markup.py", "problems/draws.py", "*.py")
# For each statement, its idea's true side, which stands for the idea.
_IDEA_OF = {
    side["text"]: idea["true"]["text"]
    for statements in STATEMENTS.values()
    for idea in statements["ideas"]
    for side in (idea["true"], idea["false"])
}


def families_in(pages: Collection[str], among: Iterable[Family] = FAMILIES.values()) -> list[Family]:
    """The families that a book of these pages teaches. The pages are Sphinx's document names."""
    found = []
    for family in among:
        if _is_in(family.example.section, pages):
            found.append(family)
        elif family.primer and _is_in(family.without_part_four.example.section, pages):
            found.append(family.without_part_four)
    return found


def identity(question: Question) -> str:
    """It comes from the problem and its answer, so it outlives a rebuild and ignores a reshuffle."""
    return _digest([question.stem, *question.figures, question.choices[question.answer]])


def publish(html_dir: Path, cache: Path, pages: Collection[str]) -> None:
    """Put the bank in the site. Writing it takes seconds, so the last one is kept until something changes."""
    package = Path(__file__).parents[1]
    paths = (path for source in _SOURCES for top in package.glob(source) for path in (top, *top.rglob("*")))
    sources = [path.read_text("utf-8") for path in sorted(paths) if path.suffix in (".py", ".toml")]
    kept = cache / _digest([*pages, *sources])
    if not (kept / "index.js").exists():
        shutil.rmtree(cache, ignore_errors=True)
        write(kept, pages)
    shutil.rmtree(html_dir / FOLDER, ignore_errors=True)
    shutil.copytree(kept, html_dir / FOLDER)


def write(folder: Path, pages: Collection[str]) -> None:
    """Write the bank for a book of these pages. The index comes last, so it marks a finished bank."""
    folder.mkdir(parents=True, exist_ok=True)
    banked = {family: {identity(q): q for q in map(family, SEEDS)} for family in families_in(pages)}
    mistakes = {m.name: m for each in banked.values() for q in each.values() for m in q.mistakes if m}
    # A label in a page that is left out leads to the earlier section on the same matter, or nowhere.
    sections = {label: s if _is_in(s, pages) else in_primer(label) for label, s in SECTIONS.items()}
    index = {
        "families": [_write_family(folder, family, questions) for family, questions in banked.items()],
        "mistakes": [{"name": m.name, "hint": m.hint, "section": m.section.label} for m in mistakes.values()],
        "sections": {label: {"title": s.title, "url": s.url} for label, s in sections.items() if _is_in(s, pages)},
        "outcomes": [{"name": name, "title": each.title, "shares": each.shares} for name, each in OUTCOMES.items()],
        "outOfBag": OUT_OF_BAG,
        "drillUrl": f"{DRILL_PAGE}.html" if DRILL_PAGE in pages else None,
        "mapUrl": f"{MAP_PAGE}.html" if MAP_PAGE in pages else None,
    }
    (folder / "index.js").write_text(f"oob.bank.index = {_json(index)};\n", "utf-8")


def _is_in(section: Section, pages: Collection[str]) -> bool:
    return f"book/{section.page}" in pages


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:10]


def _ideas(question: Question) -> list[str]:
    """An id for the idea of each statement, whether it is numbered in the stem or is a choice."""
    numbered = re.findall(r"^\*\*[IV]+\.\*\* (.+)", question.stem, re.M)
    return [_digest([_IDEA_OF[text]]) for text in (*numbered, *question.choices) if text in _IDEA_OF]


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _record(family: Family, id_: str, question: Question) -> str:
    return _json(
        {
            "id": id_,
            "family": family.name,
            "topic": question.topic,
            "beyond": question.beyond_exam,
            "ideas": _ideas(question),
            "reading": [[section.label for section in sections] for sections in question.reading],
            "stem": markup.stem(question),
            "choices": [markup.choice(choice) for choice in question.choices],
            "answer": question.answer,
            "why": [markup.block(why) for why in question.why],
            "mistakes": [mistake and mistake.name for mistake in question.mistakes],
            "solution": markup.block(question.solution),
        }
    )


def _write_family(folder: Path, family: Family, questions: dict[str, Question]) -> dict[str, object]:
    records = [_record(family, id_, question) for id_, question in questions.items()]
    n_parts = -(-len(records) // (PART_BYTES // max(map(len, records))))
    for part in range(n_parts):
        name = f"{family.name}-{part}"
        (folder / f"{name}.js").write_text(f'oob.bank.add("{name}", [{",".join(records[part::n_parts])}]);\n', "utf-8")
    return {
        "name": family.name,
        "parts": n_parts,
        "version": _digest(records),
        "topic": family.topic,
        "chapter": family.example.section.chapter,
        "beyond": family.beyond_exam,
        "conceptual": family.conceptual,
        "pictures": bool(family.example.figures),
        "size": len(questions),
    }
