"""The pages that lead a candidate through the book."""

import re
from pathlib import Path

import pytest
from support.sweep import sweep

from oobtools.questions import FAMILIES
from oobtools.sections import SECTIONS

BOOK = Path(__file__).parents[2] / "book"
SAMPLE = r"\*\*Sample (\d+)\.\*\*.+?Read \{ref\}`(.+?)`.*\n  ```\{form\} (.+)"
SAMPLES = re.findall(SAMPLE, (BOOK / "exam-samples.md").read_text("utf-8"))


def reading_order(page):
    return re.findall(r"^\d+\. .+", (BOOK / page).read_text("utf-8"), re.M)


def test_the_landing_page_and_the_map_give_one_reading_order():
    assert reading_order("index.md") == reading_order("exam-map.md") != []


def test_the_reading_order_visits_every_chapter_that_the_map_lists():
    chapter_of = {label: section.page for label, section in SECTIONS.items()}
    for page in set(chapter_of.values()):
        chapter_of[re.search(r"^\((ch-.+)\)=", (BOOK / f"{page}.md").read_text("utf-8"), re.M)[1]] = page
    listed = re.findall(r"\{ref\}`([\w-]+)`", (BOOK / "exam-map.md").read_text("utf-8"))
    visited = re.findall(r"<([\w-]+)>", "".join(reading_order("exam-map.md")))
    assert {chapter_of[label] for label in listed} == {chapter_of[label] for label in visited if label in chapter_of}


def test_each_of_the_twenty_samples_is_listed_once():
    numbers = sorted(int(number) for number, _, _ in SAMPLES)
    assert numbers == [9, 10, 11, 12, 25, 26, 29, 33, 39, 41, 48, 50, 51, 57, 63, 66, 68, 69, 73, 74]


@pytest.mark.parametrize(("number", "label", "families"), SAMPLES)
def test_a_samples_button_drills_what_its_section_teaches(number, label, families):
    for name in families.split():
        assert not FAMILIES[name].beyond_exam
        taught = {section.label for question in sweep(name) for sections in question.reading for section in sections}
        assert label in taught
