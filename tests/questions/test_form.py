"""What the site and the printed quizzes rely on."""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from support import drawn_trees, part_four
from support.solvers import number
from support.sweep import SEEDS, sweep

from oobtools.questions import FAMILIES
from oobtools.questions.draw import Draw
from oobtools.questions.outcomes import OUTCOMES
from oobtools.questions.question import MOST_DRAFTS, NOT_GIVEN, Family
from oobtools.questions.text import num
from oobtools.questions.topics import IN_ORDER

MARKDOWN = MarkdownIt().enable("table").use(dollarmath_plugin)
# These vary in their statements or their pictures instead.
ONE_WORDING = {"compare-two-splits", "r-gbm-output", "r-forest-importance", "tree-for-regions", "regions-for-tree"}
# Each of these drills one form of the exam's.
ONE_WORDING |= {"rank-with-mixed-signs", "rank-with-yes-on-the-right", "every-leaf-mean"}
ONE_WORDING |= {"regions-with-symbolic-cuts", "regions-as-sets"}


@pytest.mark.parametrize("name", FAMILIES)
def test_five_distinct_choices_each_with_a_reason(name):
    for question in sweep(name):
        assert len(set(question.choices)) == len(question.why) == len(question.mistakes) == 5
        assert [why.startswith("Right.") for why in question.why] == [i == question.answer for i in range(5)]
        assert question.mistakes[question.answer] is None
        assert all(mistake.section for mistake in question.mistakes if mistake)
        if re.fullmatch(r"−?[\d,.]+%?", question.choices[0]):
            values = [number(choice) for choice in question.choices if choice != NOT_GIVEN]
            assert values == sorted(set(values))


@pytest.mark.parametrize("name", FAMILIES)
def test_the_text_is_clean_markdown(name):
    for question in sweep(name)[:20]:
        words = [choice for choice in question.choices if not choice.startswith("<svg")]
        text = "\n\n".join([question.stem, question.solution, *words, *question.why])
        assert not re.search(r"\bnan\b|(?<!rel\.)\binf\b|np\.|[«»]|\dE[-+]|\.\d{7}", text), text
        for block in MARKDOWN.parse(text):
            prose = "".join(token.content for token in block.children or [] if token.type == "text")
            assert not set(prose) & set("$\\|{}*"), prose


@pytest.mark.parametrize("name", FAMILIES)
def test_a_family_keeps_its_topic_and_chapter(name):
    assert len({(q.topic, q.beyond_exam, q.section.chapter, bool(q.figures)) for q in sweep(name)}) == 1


@pytest.mark.parametrize("name", FAMILIES)
def test_practice_seldom_repeats_itself(name):
    assert len({(question.stem, question.figures, question.choices) for question in sweep(name)}) > 0.75 * len(SEEDS)


def test_every_chapter_and_topic_is_covered():
    firsts = [sweep(name)[0] for name in FAMILIES]
    chapters = Counter(question.section.chapter for question in firsts)
    assert all(chapters[chapter] >= 2 for chapter in range(1, 19))
    assert tuple(dict.fromkeys(question.topic for question in firsts)) == IN_ORDER


@pytest.mark.parametrize("name", FAMILIES)
def test_every_wrong_choice_has_a_reason_of_its_own(name):
    for question in sweep(name):
        assert len(set(question.why)) == 5, question
        assert not any(re.search("check each step|This is too|look again", why, re.I) for why in question.why)


@pytest.mark.slow  # it needs every seed
def test_not_given_comes_last_and_is_right_one_time_in_five():
    offered = [question for name in FAMILIES for question in sweep(name) if NOT_GIVEN in question.choices]
    assert len(offered) > 2000 and all(question.choices.index(NOT_GIVEN) == 4 for question in offered)
    assert np.mean([question.answer == 4 for question in offered]) == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("name", [name for name in part_four.SOLVERS | drawn_trees.SOLVERS if name not in ONE_WORDING])
def test_a_family_varies_what_it_asks(name):
    def wording(question):
        return re.sub(r"[\d.]+", "", "".join(part for part in question.stem.split("\n\n") if part[0] not in "|`*"))

    assert max(Counter(map(wording, sweep(name))).values()) < 0.8 * len(SEEDS)


@pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if family.primer])
def test_without_part_four_a_family_sends_its_reader_to_the_earlier_chapters(name):
    questions = list(map(FAMILIES[name].without_part_four, range(40)))
    assert len({question.section.chapter for question in questions}) == 1
    assert max(section.chapter for q in questions for sections in q.reading for section in sections) <= 13
    assert [question.stem for question in questions] == [question.stem for question in sweep(name)[:40]]


def test_the_outcomes_share_out_the_topics_of_the_exam_as_the_exam_map_says():
    shares = [pair for outcome in OUTCOMES.values() for pair in outcome.shares.items()]
    assert sum(share for _, share in shares) == 100
    assert sorted(topic for topic, _ in shares) == sorted({f.topic for f in FAMILIES.values() if not f.beyond_exam})
    page = (Path(__file__).parents[2] / "book/exam-map.md").read_text("utf-8")
    listed = re.findall(r"\(outcome-(\S+)\)=\n### ([^\n]+).+?\{outcome\} \1\n", page, re.S)
    assert listed == [(name, outcome.title) for name, outcome in OUTCOMES.items()]


@given(st.sampled_from(list(FAMILIES)), st.integers())
def test_any_seed_gives_the_same_question_twice(name, seed):
    assert FAMILIES[name](seed) == FAMILIES[name](seed)


def test_odd_seeds():
    family = FAMILIES["oob-mse"]
    assert family(np.int64(7)) == family(7) != family(-7) != family(10**5000)
    with pytest.raises(TypeError):
        family(1.5)


def test_the_hash_seed_changes_nothing():
    code = "from oobtools.questions import FAMILIES as F; print(ascii([f(s) for f in F.values() for s in (0, 1)]))"
    other = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": other})
    assert printed.decode().strip() == ascii([question for name in FAMILIES for question in sweep(name)[:2]])


def test_the_stream_of_draws_is_pinned():
    # If this changes, so does every quiz that an instructor has printed.
    assert Draw("pinned", 1).integers(0, 99, 5).tolist() == [13, 78, 10, 33, 14]


def test_halves_round_up_and_zero_has_no_sign():
    assert [num(2.675, 2), num(0.5, 0), num(-0.00001), num(1200.0)] == ["2.68", "1", "0", "1200"]


def test_a_family_that_finds_no_problem_gives_up():
    calls = []
    with pytest.raises(RuntimeError, match="barren"):
        Family("barren", "Topic", False, calls.append)(0)
    assert len(calls) == MOST_DRAFTS
