import json
import shutil
from collections import Counter
from datetime import datetime

import pytest
from playwright.sync_api import expect
from support import small_site
from support.reader import MOCK, PROGRESS, TOPICS, bank_index

from oobtools.questions import FAMILIES
from oobtools.questions.outcomes import OUTCOMES
from oobtools.questions.topics import OUT_OF_BAG

pytestmark = pytest.mark.site

START = datetime(2030, 1, 1, 9)


def start(visit, questions, kind="The syllabus", **where):
    reader = visit("mock", **where)
    reader.page.get_by_role("radio", name=kind).check()
    reader.page.get_by_role("radio", name=f"{questions} questions").check()
    reader.press("Start the clock")
    reader.form().wait_for()
    return reader


def test_a_sitting_from_start_to_review(visit):
    visit.context.clock.set_fixed_time(START)
    visit("mock").assert_usable()
    reader = start(visit, 4)
    expect(reader.part("clock")).to_have_text("24:00")
    reader.choose(right=False)
    reader.press("Flag")
    reader.press("Next")
    reader.page.keyboard.press("abcde"[reader.question()[1].answer])
    reader.page.keyboard.press("Enter")
    expect(reader.form()).to_contain_text("Question 3 of 4")
    reader.choose(right=False)
    reader.press("Question 1, answered, flagged")
    reader.choose(right=True)
    expect(reader.page.locator(".oob-feedback, .oob-right")).to_have_count(0)
    assert reader.stored() is None
    reader.assert_usable()

    visit.context.clock.set_fixed_time(START.replace(minute=10))
    reader.press("Finish")
    expect(reader.part("score").locator("b")).to_have_text(["2 of 4", "1", "10:00"])
    expect(reader.page.locator(".oob-verdict")).to_contain_text(["Correct", "Correct", "Not this time", "Not answered"])
    reader.assert_usable()
    reader.page.reload()
    expect(reader.part("score")).to_contain_text("2 of 4")
    assert [answer["right"] for answer in reader.answers()] == [True, True, False]


def test_a_review_stays_until_a_new_mock_begins(visit):
    reader = start(visit, 4)
    reader.press("Finish")
    reader.press("Start another mock")
    expect(reader.part("setup")).to_be_in_viewport()
    expect(reader.page.locator(".oob-verdict:visible")).to_have_count(4)
    reader.assert_usable(modes=["dark"])
    reader.page.reload()
    expect(reader.part("score")).to_contain_text("0 of 4")
    reader.press("Start another mock")
    reader.page.get_by_role("radio", name="8 questions").check()
    reader.press("Start the clock")
    expect(reader.form()).to_contain_text("Question 1 of 8")
    expect(reader.part("review")).to_be_hidden()
    expect(reader.part("setup")).to_be_hidden()


@pytest.mark.parametrize("finished", [True, False])
def test_reset_erases_the_mock_and_every_mark_and_keeps_the_topics(visit, finished):
    mock = start(visit, 4)
    mock.choose(right=True)
    if finished:
        mock.press("Finish")
    reader, asked = visit("02-inclusion"), []
    reader.page.on("dialog", lambda dialog: asked.append(dialog.message))
    reader.choose(right=False)
    reader.press("Check")
    reader.page.get_by_role("link", name="See your progress").click()
    reader.form().wait_for()
    reader.only_topic("Decision trees")
    reader.choose(right=False)
    reader.press("Check")
    reader.press("Reset")
    assert ("your last mock" if finished else "the mock that you are sitting") in asked[0]
    expect(mock.part("setup")).to_be_visible()
    expect(reader.form()).to_contain_text("Check")
    assert [reader.stored(key) is None for key in (PROGRESS, MOCK, TOPICS)] == [True, True, False]
    reader.page.goto(reader.page.url.replace("practice.html", "02-inclusion.html"))
    expect(reader.page.get_by_role("button", name="Check", exact=True)).to_have_count(3)


def test_time_runs_out_and_two_tabs_record_the_answers_once(visit):
    visit.context.clock.set_fixed_time(START)
    first = start(visit, 8)
    families = {item["question"]["family"] for item in json.loads(first.stored(MOCK))["items"]}
    assert len(families) == 8
    second = visit("mock")
    choice = second.choose(right=True)
    expect(first.form().get_by_role("radio").nth(choice)).to_be_checked()
    visit.context.clock.set_fixed_time(START.replace(minute=44))
    expect(first.part("warning")).to_contain_text("Five minutes")
    first.assert_usable()
    visit.context.clock.set_fixed_time(START.replace(hour=11))
    for reader in (first, second):
        expect(reader.part("score").locator("p")).to_have_text(["1 of 8 right", "7 unanswered", "48:00 time ran out"])
    assert len(first.answers()) == 1


def test_a_full_mock_repeats_nothing_and_stays_within_the_exam(visit):
    visit.context.clock.set_fixed_time(START)
    reader = start(visit, 35)
    expect(reader.part("clock")).to_have_text("3:30:00")
    reader.press("Finish")
    asked = {reader.question(k)[1] for k in range(35)}
    assert len(asked) == 35
    assert not any(question.beyond_exam for question in asked)


def test_a_sitting_survives_a_rebuild_that_drops_chapters(visit, site, tmp_path):
    root = shutil.copytree(site.parents[1], tmp_path / "course")
    html = root / "_build/html"
    visit.context.clock.set_fixed_time(START)
    reader = start(visit, 20, html_dir=html)
    reader.press("Next")
    choice, before = reader.choose(right=True), reader.question()

    small_site.write_toc(root, ["book/intro", "book/09-importance", "book/mock"])
    small_site.build(root)
    index = bank_index(html)
    assert {family["chapter"] for family in index["families"]} == {9}
    assert len(list((html / "_static/bank").iterdir())) == sum(family["parts"] for family in index["families"]) + 1

    visit.context.clock.set_fixed_time(START.replace(minute=30))
    reader.page.reload()
    expect(reader.part("clock")).to_have_text("1:30:00")
    assert reader.question() == before
    expect(reader.form().get_by_role("radio").nth(choice)).to_be_checked()
    reader.press("Finish")
    links = reader.page.locator(".oob-widget a").evaluate_all("links => links.map(link => link.pathname)")
    assert all(link.endswith("/09-importance.html") for link in links)


def test_a_damaged_sitting_does_not_stop_a_new_one(visit):
    reader = start(visit, 4)
    reader.store(MOCK, json.dumps({**json.loads(reader.stored(MOCK)), "items": [{"choice": 9}]}))
    expect(reader.part("notice")).to_contain_text("can’t be read")
    reader.press("Start the clock")
    expect(reader.form()).to_contain_text("Question 1 of 8")


def test_a_mock_whose_answers_cannot_be_stored_says_so_and_adds_them_on_the_next_visit(visit):
    reader = start(visit, 4)
    reader.choose(right=True)
    reader.page.evaluate(
        """full => {
            const store = Storage.prototype.setItem;
            Storage.prototype.setItem = function (key, value) {
                if (key === full) throw new Error('QuotaExceededError');
                store.call(this, key, value);
            };
        }""",
        PROGRESS,
    )
    reader.press("Finish")
    expect(reader.part("notice")).to_contain_text("isn’t saving")
    reader.page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(reader.part("notice")).to_be_in_viewport(ratio=1)
    reader.press("OK")
    expect(reader.page.locator(".oob-pinned")).to_have_count(0)
    reader.page.reload()
    expect(reader.part("sitting")).to_be_hidden()
    assert [answer["right"] for answer in reader.answers()] == [True]


def test_a_mock_is_stored_though_progress_cannot_be_read(visit):
    reader = start(visit, 4)
    reader.page.evaluate("key => localStorage.setItem(key, '{')", PROGRESS)
    reader.choose(right=True)
    reader.press("Finish")
    expect(reader.part("notice")).to_contain_text("can’t be read")
    assert json.loads(reader.stored(MOCK))["finished"]
    assert reader.stored(PROGRESS) == "{"


def asked(reader):
    return [FAMILIES[item["question"]["family"]] for item in json.loads(reader.stored(MOCK))["items"]]


def test_the_default_mock_follows_the_syllabus(visit, whole_site):
    page = visit("mock", whole_site).page
    shares = {topic: share for outcome in OUTCOMES.values() for topic, share in outcome.shares.items()}
    draw = "n => Array.from({length: 40}, () => oob.paper.draw('syllabus', n).map((family) => family.name))"
    for length in (4, 8, 20, 35):
        for names in page.evaluate(draw, length):
            paper = [FAMILIES[name] for name in names]
            topics = Counter(family.topic for family in paper)
            assert all(abs(topics[topic] - length * share / 100) < 1 for topic, share in shares.items())
            assert sum(family.conceptual for family in paper) == round(2 * length / 3)
            assert sum(bool(family.example.figures) for family in paper) >= length / 3
            assert len(set(names)) >= 0.8 * length and not any(family.beyond_exam for family in paper)


def test_a_mock_on_oob_error_alone(visit, whole_site):
    reader = start(visit, 8, "Out-of-bag error alone", html_dir=whole_site)
    assert Counter(family.topic for family in asked(reader)) == dict.fromkeys(OUT_OF_BAG, 2)


def test_the_review_is_by_outcome_and_leads_to_all_that_was_missed(visit, whole_site):
    practice = visit("practice", whole_site)
    practice.only_topic("Proximity")
    reader = start(visit, 4, html_dir=whole_site)
    families = asked(reader)
    for right in (True, False):
        reader.choose(right)
        reader.press("Next")
    reader.press("Finish")
    counts = {each.title: [family.topic in each.shares for family in families] for each in OUTCOMES.values()}
    rows = [f"{title}{int(own[0])} of {sum(own)}" for title, own in counts.items() if any(own)]
    expect(reader.part("outcomes").locator("tr")).to_have_text(rows)
    expect(reader.part("again")).to_be_in_viewport()
    reader.assert_usable()

    reader.page.get_by_role("link", name="Practise what you missed").click()
    expect(reader.part("request")).to_contain_text("3 kinds")
    again = []
    for right, left in [(False, "3 kinds"), (True, "2 kinds"), (True, "1 kind "), (True, "none left")]:
        again.append(reader.question()[0])
        reader.choose(right)
        reader.press("Check")
        expect(reader.part("request")).to_contain_text(left)
        if left == "2 kinds":
            reader.page.reload()
        reader.press("Next question")
        expect(reader.page.locator(".oob-feedback")).to_have_count(0)
    assert set(again) == {family.name for family in families[1:]} and again[0] == again[3]
    assert reader.question()[1].topic == "Proximity"


def test_a_double_tap_on_next_answers_nothing_and_the_clock_stays_in_view(visit):
    visit.context.clock.set_fixed_time(START)
    reader = start(visit, 8)
    visit.context.clock.set_fixed_time(START.replace(minute=45))
    for number in range(2, 9):
        button = reader.form().get_by_role("button", name="Next")
        button.hover()
        for part in ("clock", "warning", "finish"):
            expect(reader.part(part)).to_be_in_viewport(ratio=1)
        expect(reader.page.locator("#pst-back-to-top")).to_be_hidden()
        button.dblclick()
        expect(reader.form()).to_contain_text(f"Question {number} of 8")
    assert [item["choice"] for item in json.loads(reader.stored(MOCK))["items"]] == [None] * 8
    reader.form().get_by_role("button", name="Finish").click()
    expect(reader.part("score")).to_contain_text("0 of 8")


def test_a_mock_that_runs_out_with_its_page_closed_counts_at_once_and_only_once(visit):
    visit.context.clock.set_fixed_time(START)
    reader = start(visit, 4)
    reader.choose(right=True)
    reader.page.close()
    visit.context.clock.set_fixed_time(START.replace(hour=11))
    practice = visit("practice")
    expect(practice.part("totals").locator("b").first).to_have_text("1")
    expect(visit("mock").part("score")).to_contain_text("time ran out")
    assert len(practice.answers()) == 1
