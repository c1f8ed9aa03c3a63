"""Answering questions, at the end of a chapter and on the practice page."""

import json
import re

import pytest
from playwright.sync_api import expect
from support.reader import PROGRESS, TOPICS, bank_index

from oobtools.questions import FAMILIES
from oobtools.questions.outcomes import OUTCOMES
from oobtools.questions.topics import OUT_OF_BAG

pytestmark = pytest.mark.site


def test_a_chapter_asks_its_own_questions_and_they_count(visit):
    reader = visit("02-inclusion")
    expect(reader.page.locator(".oob-question")).to_have_count(3)
    first = [reader.question(k)[1] for k in range(3)]
    assert [question.section.chapter for question in first] == [2, 2, 2]
    for number, right in enumerate([True, False]):
        reader.choose(right, number)
        reader.press("Check")
    assert [answer["right"] for answer in reader.answers()] == [True, False]
    reader.assert_usable()

    reader.press("New questions")
    expect(reader.page.locator(".oob-feedback")).to_have_count(0)
    assert not {reader.question(k)[1] for k in range(3)} & set(first)
    reader.page.get_by_role("link", name="See your progress").click()
    expect(reader.part("totals").locator("b")).to_have_text(["2", "50%", "1"])


def test_a_wrong_answer_is_explained_and_its_mistake_counted(visit):
    reader = visit("practice")
    reader.only_topic(FAMILIES["omission-chance"].topic)
    reader.press("Check")
    expect(reader.form()).to_contain_text("Choose an answer first")
    reader.assert_usable()
    while not any((question := reader.question()[1]).mistakes):
        reader.drill(right=True)
    choice = reader.choose(right=False)
    mistake = question.mistakes[choice]
    reader.press("Check")
    expect(reader.page.locator(".oob-verdict")).to_have_text(
        f"Not this time. The answer is {'ABCDE'[question.answer]}."
    )
    expect(reader.page.locator(".oob-why").first).to_contain_text(mistake.name)
    expect(reader.part("mistakes")).to_contain_text(mistake.name, ignore_case=True)
    reader.page.get_by_text("Why the other choices are wrong").click()
    expect(reader.page.locator(".oob-why:visible")).to_have_count(4)
    reader.assert_usable()

    reader.form().get_by_role("link").first.click()
    expect(reader.page.locator("section:target > h2, :target ~ h2")).to_contain_text(
        question.reading[choice][0].heading
    )
    reader.page.go_back()
    assert reader.question()[1] == question
    expect(reader.page.locator(".oob-why").first).to_contain_text(mistake.name)


def test_a_whole_run_by_keyboard(visit):
    reader = visit("practice")
    keyboard, focused = reader.page.keyboard, reader.page.locator(":focus")
    reader.form().wait_for()
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp"):
        keyboard.press(key)
    expect(reader.form().get_by_role("radio").nth(2)).to_be_checked()
    assert reader.stored() is None  # an arrow key chooses, and doesn't submit
    for number in (2, 3, 4):
        keyboard.press("abcde"[reader.question()[1].answer])
        keyboard.press("Enter")
        expect(focused).to_contain_text("Correct.")
        keyboard.press("e")  # too late to change
        keyboard.press("Enter")
        expect(focused).to_contain_text(f"Question {number}")
    assert [answer["right"] for answer in reader.answers()] == [True] * 3


def test_a_missed_family_returns_with_a_new_question_until_it_is_answered(visit):
    reader = visit("practice")
    family, question, _ = reader.drill(right=False)
    assert family not in [reader.drill(right=True)[0] for _ in range(2)]
    reader.page.reload()
    expect(reader.form()).to_contain_text("Missed last time")
    again, new_question, _ = reader.drill(right=True)
    assert again == family and new_question != question
    expect(reader.part("totals").locator("b")).to_have_text(["4", "75%", "0"])


def test_only_the_chosen_topics_are_asked_and_the_choice_is_kept(visit, site):
    reader = visit("practice")
    topic = bank_index(site)["families"][0]["topic"]
    reader.only_topic(topic)
    expect(reader.part("chosen")).to_contain_text("1 of ")
    expect(reader.form()).to_contain_text(topic)
    reader.page.reload()
    asked = [reader.drill(right=True)[1] for _ in range(6)]
    assert {(question.topic, question.beyond_exam) for question in asked} == {(topic, False)}
    assert len(set(asked)) == 6
    expect(reader.page.get_by_role("row", name=topic)).to_contain_text("6 of 6 right")


def test_questions_beyond_the_exam_come_only_when_asked_for(visit, site):
    families = bank_index(site)["families"]
    within = sum(family["size"] for family in families if not family["beyond"])
    reader = visit("practice")
    expect(reader.part("chosen")).to_contain_text(f"with {within:,} questions")
    reader.part("chooser").locator("summary").click()
    reader.part("beyond").check()
    expect(reader.part("chosen")).to_contain_text(f"with {sum(family['size'] for family in families):,} questions")


def test_a_family_that_fails_to_load_can_be_tried_again(visit):
    visit.context.route("**/bank/*-*.js*", lambda route: route.abort())
    reader = visit("02-inclusion")
    expect(reader.part("questions")).to_contain_text("didn’t load")
    visit.context.unroute_all()
    reader.press("Try again")
    expect(reader.page.locator(".oob-question")).to_have_count(3)


def test_a_page_loads_only_what_it_needs(visit):
    scripts = "[...document.scripts].map(script => script.src).filter(src => /widgets\\/|bank\\//.test(src))"
    assert visit("intro").page.evaluate(scripts) == []
    reader = visit("practice")
    reader.form().wait_for()
    loaded = [url.split("?")[0].rsplit("/", 1)[1].removesuffix(".js") for url in reader.page.evaluate(scripts)]
    assert [name[:-2] for name in loaded if name[:-2] in FAMILIES] == [reader.question()[0]]
    assert not {"explorer", "mock"} & set(loaded)


def test_a_reload_keeps_a_chapters_questions_and_counts_nothing_twice(visit):
    reader = visit("02-inclusion")
    reader.choose(right=True)
    reader.press("Check")
    choice, before = reader.choose(right=False, number=1), [reader.question(k) for k in range(3)]
    reader.page.reload()
    assert [reader.question(k) for k in range(3)] == before
    expect(reader.page.locator(".oob-verdict")).to_contain_text(["Correct"])
    expect(reader.form(1).get_by_role("radio").nth(choice)).to_be_checked()
    assert len(reader.answers()) == 1


def test_a_slow_question_says_that_it_is_loading(visit):
    held = []
    visit.context.route("**/bank/*-*.js*", lambda route: held.append(route))
    reader = visit("mock")
    reader.press("Start the clock")
    expect(reader.part("loading")).to_contain_text("Loading questions")
    expect(reader.part("start")).to_be_disabled()
    for route in held:
        route.abort()


def test_the_exam_map_shows_progress_and_opens_an_outcomes_practice(visit, whole_site):
    practice = visit("practice", whole_site)
    practice.only_topic("Proximity")
    saved = practice.stored(TOPICS)
    reader = visit("exam-map", whole_site)
    fitting = reader.page.locator('[data-outcome="fitting"]')
    expect(fitting).to_contain_text("Not tried")
    reader.assert_usable()
    fitting.get_by_role("link").click()
    expect(reader.part("request")).to_contain_text(OUTCOMES["fitting"].title)
    assert {reader.drill(right)[1].topic for right in (True, False, True)} <= set(OUTCOMES["fitting"].shares)
    reader.page.go_back()
    expect(fitting).to_contain_text("2 of 3 right")
    reader.page.goto(practice.page.url)
    expect(reader.form()).to_contain_text("Proximity")
    assert reader.stored(TOPICS) == saved


def test_a_topics_name_and_the_out_of_bag_button_leave_the_saved_topics_alone(visit):
    reader = visit("practice")
    reader.only_topic("Decision trees")
    saved = reader.stored(TOPICS)
    for button, said, topic in [
        ("Practise out-of-bag error alone", "out-of-bag error alone", re.compile("|".join(OUT_OF_BAG))),
        ("Variable importance", "one topic: Variable importance", "Variable importance"),
    ]:
        reader.press(button)
        expect(reader.part("request")).to_contain_text(said)
        expect(reader.form().locator(".oob-tag").first).to_have_text(topic)
    assert reader.stored(TOPICS) == saved


def test_answers_beyond_the_exam_do_not_count_on_the_map(visit, whole_site):
    answers = [
        {"at": at, "family": name, "question": "0", "right": not family.beyond_exam, "mistake": None}
        for at, (name, family) in enumerate(FAMILIES.items())
    ]
    reader = visit("exam-map", whole_site)
    reader.store(PROGRESS, json.dumps({"format": PROGRESS, "version": 1, "answers": answers}))
    for name, outcome in OUTCOMES.items():
        within = sum(family.topic in outcome.shares and not family.beyond_exam for family in FAMILIES.values())
        panel = reader.page.locator(f'[data-outcome="{name}"]')
        expect(panel).to_contain_text(f", {within} answered")
        expect(panel).to_contain_text(f"{min(within, 10)} of {min(within, 10)} right")


def test_a_double_click_is_one_action(visit):
    reader = visit("practice")
    reader.choose(right=True)
    reader.page.get_by_role("button", name="Check", exact=True).dblclick()
    reader.page.get_by_role("button", name="Next question").dblclick()
    expect(reader.page.locator(":focus")).to_contain_text("Question 2")
    expect(reader.form().locator(":checked")).to_have_count(0)
    asked = []
    reader.page.on("dialog", lambda dialog: asked.append(dialog.message))
    reader.page.get_by_role("button", name="Reset").dblclick()
    assert len(asked) == 1

    mock = visit("mock")
    mock.press("Start the clock")
    mock.page.get_by_role("button", name="Flag", exact=True).dblclick()
    expect(mock.page.locator(".oob-flag")).to_have_attribute("aria-pressed", "true")

    explorer = visit("03-regression")
    explorer.part("models").press("End")
    explorer.part("later").dblclick()
    expect(explorer.part("range")).to_contain_text("Models 5–8")
