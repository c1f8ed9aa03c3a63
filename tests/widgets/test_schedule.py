"""What practice asks, over a long run: the topics' shares, and how soon an idea comes again."""

import json
from collections import Counter

import pytest
from support.reader import PROGRESS, banked

from oobtools.questions import FAMILIES
from oobtools.questions.concepts import STATEMENTS
from oobtools.questions.outcomes import OUTCOMES
from oobtools.questions.topics import OUT_OF_BAG

pytestmark = pytest.mark.site

SYLLABUS = {topic: share for outcome in OUTCOMES.values() for topic, share in outcome.shares.items()}
# Skips through the page's own questions, without waiting for their maths. Gives each one's family and id.
SKIP = """async (length) => {
  MathJax.typesetPromise = async () => {};
  const form = () => document.querySelector(".oob-question");
  const asked = [];
  while (asked.length < length) {
    const last = form();
    asked.push(last.dataset.question.split("/"));
    [...last.querySelectorAll("button")].find((button) => button.textContent === "Skip").click();
    while (form() === last) await new Promise((resolve) => setTimeout(resolve));
  }
  return asked;
}"""


def run(visit, whole_site, query, length, answers=()):
    reader = visit("practice", whole_site)
    progress = json.dumps({"format": PROGRESS, "version": 1, "answers": answers})
    reader.page.evaluate("([key, text]) => { localStorage.clear(); localStorage[key] = text; }", [PROGRESS, progress])
    reader.page.goto(f"{reader.page.url}?{query}")
    reader.form().wait_for()
    return reader.page.evaluate(SKIP, length)


@pytest.mark.parametrize(
    "query, shares",
    [("", SYLLABUS), ("outcome=ensembles", OUTCOMES["ensembles"].shares), ("oob", dict.fromkeys(OUT_OF_BAG, 1))],
    ids=["default", "outcome", "oob"],
)
def test_each_topic_gets_its_share_whatever_its_number_of_families(visit, whole_site, query, shares):
    families = [FAMILIES[name] for name, _ in run(visit, whole_site, query, 89)]
    topics = Counter(family.topic for family in families)
    assert set(topics) <= set(shares) and not any(family.beyond_exam for family in families)
    # 89 is a Fibonacci number, at which steps of the golden ratio put every interval within two of its due.
    for topic, share in shares.items():
        assert abs(topics[topic] - 89 * share / sum(shares.values())) < 2, topic


def test_statements_keep_clear_of_the_ideas_just_shown_even_after_a_named_mistake(visit, whole_site):
    with_traps = [name for name, bank in STATEMENTS.items() if any("mistake" in idea for idea in bank["ideas"])]
    name = max(with_traps, key=lambda name: len(STATEMENTS[name]["ideas"]))
    family, bank = f"{name}-statements", STATEMENTS[name]
    questions = banked(family, True)
    mistake = next(mistake.name for question in questions.values() for mistake in question.mistakes if mistake)
    miss = {"at": 0, "family": family, "question": "0", "right": False, "mistake": mistake}

    def ideas_in(id_):
        text = "\n".join([questions[id_].stem, *questions[id_].choices])
        sides = [(idea["true"]["text"], idea["false"]["text"]) for idea in bank["ideas"]]
        return {true for true, false in sides if true in text or false in text}

    shown, unasked = set(), set(questions)
    for _, id_ in run(visit, whole_site, f"families={family}", 12, [miss]):
        if any(not ideas_in(other) & shown for other in unasked):
            assert not ideas_in(id_) & shown
        assert len(ideas_in(id_)) >= 3
        shown |= ideas_in(id_)
        unasked.discard(id_)
