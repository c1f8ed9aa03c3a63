"""Keeping progress: export, import, two tabs, and storage that fails."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.reader import MOCK, PROGRESS, TOPICS

from oobtools.questions import FAMILIES

pytestmark = pytest.mark.site

ANSWER = {"at": 1, "family": "omission-chance", "question": "0123456789", "right": False, "mistake": None}


def progress(*answers, **changes):
    return json.dumps({"format": PROGRESS, "version": 1, "answers": answers, **changes})


def upload(reader, text):
    reader.part("status").evaluate("node => node.replaceChildren()")
    with reader.page.expect_file_chooser() as chooser:
        reader.press("Import")
    chooser.value.set_files({"name": "<b>a.json", "mimeType": "application/json", "buffer": text.encode()})
    return reader.part("status")


def export(reader):
    with reader.page.expect_download() as download:
        reader.press("Export")
    return download.value.path().read_text()


def test_export_reset_and_import_add_up(visit):
    reader = visit("practice")
    reader.drill(right=True)
    reader.drill(right=False)
    file, before = export(reader), reader.answers()
    assert json.loads(file) == json.loads(progress(*before))
    reader.press("Reset")
    assert reader.stored() is None
    reader.drill(right=True)
    expect(upload(reader, file)).to_have_text("Imported 2 new answers.")
    as_resaved = "\ufeff" + json.dumps(json.loads(file), indent=2).replace("\n", "\r\n")
    expect(upload(reader, as_resaved)).to_have_text("Imported 0 new answers.")
    assert reader.answers()[:2] == before and len(reader.answers()) == 3


def test_a_bad_file_is_refused_and_changes_nothing(visit):
    reader = visit("practice")
    reader.drill(right=True)
    before = reader.stored()
    for text, reason in [
        ("", "complete JSON"),
        (progress(ANSWER)[:-9], "complete JSON"),
        ("null", "exported from this book"),
        ("[" * 100_000 + "]" * 100_000, "exported from this book"),
        (progress(ANSWER, version=2), "newer version"),
        (progress(ANSWER, version=None), "no known version"),
        (progress(answers={}), "no list"),
        (progress(ANSWER, None), "answer 2 is damaged"),
        (progress({**ANSWER, "right": "yes"}), "answer 1 is damaged"),
        (progress({**ANSWER, "mistake": "x" * 201}), "answer 1 is damaged"),
        (progress({**ANSWER, "at": 10**15}), "future"),
        (progress(*({**ANSWER, "at": k} for k in range(20_000))), "past 20,000 answers"),
        (progress(ANSWER) + " " * 5_000_000, "larger than 5 MB"),
    ]:
        expect(upload(reader, text)).to_contain_text(reason)
        assert reader.stored() == before
    expect(reader.part("status")).to_contain_text("<b>a.json")


def test_imported_text_never_becomes_markup_and_unknown_families_are_kept(visit):
    reader = visit("practice")
    names = ["<img src=x id=planted>", "__proto__", "constructor"]
    odd = [{**ANSWER, "family": name, "question": name, "mistake": name} for name in names]
    expect(upload(reader, progress(*odd))).to_have_text("Imported 3 new answers.")
    reader.drill(right=True)
    expect(reader.page.locator("#planted")).to_have_count(0)
    assert json.loads(export(reader))["answers"][:3] == odd


def test_two_tabs_keep_each_others_answers(visit):
    first, second = visit("practice"), visit("practice")
    for count, (reader, other) in enumerate([(first, second), (second, first), (first, second)], 1):
        reader.drill(right=True)
        expect(other.part("totals").locator("b").first).to_have_text(str(count))


@pytest.mark.parametrize("stored", [progress(ANSWER, version=2), "{damaged"], ids=["newer", "damaged"])
def test_stored_progress_that_cannot_be_read_is_left_alone(visit, stored):
    reader = visit("practice")
    reader.store(PROGRESS, stored)
    reader.drill(right=True)
    expect(reader.part("notice")).to_contain_text("left as it is")
    expect(upload(reader, progress(ANSWER))).to_contain_text("nothing was saved")
    assert reader.stored() == stored


@pytest.mark.parametrize(
    "fault",
    [
        "Object.defineProperty(window, 'localStorage', {get() { throw new Error('SecurityError'); }})",
        "Storage.prototype.setItem = () => { throw new Error('QuotaExceededError'); }",
    ],
    ids=["blocked", "full"],
)
def test_practice_and_the_mock_work_without_storage(visit, fault):
    visit.context.add_init_script(fault)
    reader = visit("practice")
    for right in (True, False):
        reader.drill(right)
    expect(reader.part("notice")).to_contain_text("isn’t saving")
    assert len(json.loads(export(reader))["answers"]) == 2
    expect(upload(reader, progress(ANSWER))).to_contain_text("nothing was saved")

    reader = visit("mock")
    reader.press("Start the clock")
    reader.choose(right=True)
    reader.press("Finish")
    expect(reader.part("score")).to_contain_text("1 of 8")
    visit.faults[:] = [fault for fault in visit.faults if "/widgets/" in fault]  # the theme's scripts do fail


def test_what_the_first_release_stored_opens_whole(visit, whole_site):
    """The file holds the browser's storage and an export, as that release's own pages wrote them."""
    old = json.loads(Path(__file__).with_name("first-release.json").read_text("utf-8"))
    answers, sitting = json.loads(old["storage"][PROGRESS])["answers"], json.loads(old["storage"][MOCK])
    visit.context.clock.set_fixed_time(datetime.fromtimestamp(sitting["started"] / 1000 + 600, UTC))
    reader = visit("practice", whole_site)
    reader.page.evaluate("stored => Object.assign(localStorage, stored)", old["storage"])
    reader.page.reload()
    assert json.loads(export(reader)) == json.loads(old["export"])
    expect(reader.part("totals").locator("b")).to_have_text(old["totals"])
    assert sum(map(int, reader.part("topics").locator("td:last-child").all_inner_texts())) == len(answers)
    expect(reader.part("mistakes").locator("b")).to_have_text(old["mistakes"])
    unticked = (
        reader.part("chooser").locator("fieldset input:not(:checked)").evaluate_all("all => all.map(box => box.value)")
    )
    assert set(unticked) == set(json.loads(old["storage"]["oobtools-topics"])["without"])

    mock = visit("mock", whole_site)
    expect(mock.part("clock")).to_have_text("38:00")
    expect(mock.form()).to_contain_text(f"Question {sitting['current'] + 1} of 8")
    expect(mock.form().get_by_role("radio").nth(sitting["items"][sitting["current"]]["choice"])).to_be_checked()
    mock.press("Finish")
    expect(mock.part("score")).to_contain_text("2 of 8")
    expect(mock.page.locator(".oob-feedback a")).to_have_count(8)
    assert sum(int(cell.split()[-1]) for cell in mock.part("outcomes").locator("td").all_inner_texts()) == 8
    assert mock.answers()[:-3] == answers and all(answer["family"] in FAMILIES for answer in mock.answers())

    reader.press("Reset")
    expect(upload(reader, old["export"])).to_have_text(f"Imported {len(answers)} new answers.")


def test_what_the_second_release_stored_is_scored_as_that_release_scored_it(visit, whole_site):
    """The file holds that release's storage, with an answer in every family, and what its own pages then showed."""
    old = json.loads(Path(__file__).with_name("second-release.json").read_text("utf-8"))
    storage, shown = old["storage"], old["shown"]
    answers, sitting = storage[PROGRESS]["answers"], storage[MOCK]
    visit.context.clock.set_fixed_time(datetime.fromtimestamp(sitting["started"] / 1000 + 600, UTC))
    reader = visit("practice", whole_site)
    reader.page.evaluate("all => Object.assign(localStorage, all)", {k: json.dumps(v) for k, v in storage.items()})
    reader.page.reload()
    expect(reader.part("totals").locator("b")).to_have_text(shown["totals"])
    expect(reader.part("mistakes").locator("b")).to_have_text(shown["mistakes"])
    expect(reader.part("topics").locator("th")).to_have_text(list(shown["topics"]))
    expect(reader.part("topics").locator("td:last-child")).to_have_text([str(n) for n in shown["topics"].values()])
    unticked = reader.part("chooser").locator("input:not(:checked)").evaluate_all("all => all.map(box => box.value)")
    assert unticked == storage[TOPICS]["without"] and json.loads(reader.stored(TOPICS)) == storage[TOPICS]

    visit.context.route("**/bank/*-*.js*", lambda route: route.abort())  # today's questions must play no part
    mock = visit("mock", whole_site)
    expect(mock.part("clock")).to_have_text("38:00")
    expect(mock.form()).to_contain_text("Question 6 of 8")
    expect(mock.form().get_by_role("radio").nth(sitting["items"][5]["choice"])).to_be_checked()
    expect(mock.page.get_by_role("button", name="Question 2, answered, flagged")).to_be_visible()
    mock.press("Finish")
    expect(mock.part("score")).to_contain_text(shown["score"])
    expect(mock.page.locator(".oob-verdict")).to_have_text(shown["verdicts"])
    expect(mock.part("outcomes").locator("tr")).to_have_text(shown["outcomes"])
    expect(mock.page.locator(".oob-feedback:has(a)")).to_have_count(8)
    mock.assert_usable(modes=["dark"])
    before, added = mock.answers()[: len(answers)], mock.answers()[len(answers) :]
    assert before == answers
    assert [{key: answer[key] for key in answer if key != "at"} for answer in added] == shown["recorded"]


def test_a_mistake_that_no_question_offers_any_longer_still_counts(visit):
    reader = visit("practice")
    reader.store(PROGRESS, progress({**ANSWER, "mistake": "an old mistake"}))
    expect(reader.part("mistakes")).to_have_text("An old mistake 1 time")


@pytest.mark.parametrize("shared", [True, False])
def test_the_page_says_if_the_browser_keeps_each_pages_progress_apart(visit, shared):
    if not shared:  # as Firefox does for pages opened from a folder
        visit.context.add_init_script("if (parent !== window) Storage.prototype.getItem = () => null")
    reader = visit("practice", from_disk=True)
    assert reader.page.evaluate("oob.Store.pagesApart") != shared
    assert ("separate record" in reader.part("notice").inner_text()) != shared
    assert not any("probe" in key for key in reader.page.evaluate("Object.keys(localStorage)"))
