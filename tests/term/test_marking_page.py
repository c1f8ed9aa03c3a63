"""`oobtools mark` in a browser."""

import csv
import signal
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from support import browser, classroom
from support.classroom import Classroom, homework
from support.marking import MEMO, copy_of, entries_of, graded_class, in_formgrader, mark_in_formgrader, serving

from oobgrader.marking import by_hand, rubric

pytestmark = pytest.mark.site
PATIENCE = 90_000
expect.set_options(timeout=PATIENCE)
MEMOS = {"First": "student01", "Second": "student02", "Third": "student03", "Fourth": "student04", "Fifth": "student05"}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    return graded_class(tmp_path_factory.mktemp("graded"))


@pytest.fixture
def room(graded, tmp_path):
    return copy_of(graded, tmp_path / "course")


@pytest.fixture(scope="module")
def chromium():
    with browser.launch() as chromium:
        yield chromium


@pytest.fixture
def context(chromium):
    """Fails the test if a script fails, or if anything is asked of another host."""
    faults = []
    with chromium.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda error: faults.append(error.error))
        elsewhere = lambda url: urlsplit(url).hostname != "127.0.0.1"  # noqa: E731
        context.route(elsewhere, lambda route: (faults.append(route.request.url), route.abort()))
        yield context
    assert not faults


def open_page(context, address):
    page = context.new_page()
    page.goto(address)
    page.locator(".editor").wait_for()
    return page


def whose(page):
    page.locator(".editor").wait_for()
    text = page.locator("#work .answer").inner_text()
    return next(student for word, student in MEMOS.items() if word in text)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page):
    expect(page.locator("#saved")).to_have_text("All changes saved")


def passes_axe(page):
    from axe_playwright_python.sync_playwright import Axe

    violations = Axe().run(page).response["violations"]
    assert not [(it["id"], it["nodes"][0]["html"]) for it in violations]


def test_a_class_is_marked_by_keyboard_and_every_total_agrees(room, context):
    with serving(room) as (address, _):
        page = open_page(context, address)
        expect(page.locator("#question")).to_contain_text("Why is the range not robust?")
        expect(page.locator("#question")).to_contain_text("A model memo.")
        expect(page.locator("nav")).to_contain_text("The memo 5 left")
        for number in range(1, 6):
            expect(page.locator("#place")).to_have_text(f"Answer {number} of 5")
            student = whose(page)
            assert "student0" not in page.inner_text("body") and "token" not in page.url
            if student == "student01":
                assert page.locator("#work math").count() == page.locator("#work img[src^='data:']").count() == 1
                press(page, "1", "2", "i")
                expect(page.locator("#place")).to_contain_text("student01 · Simulated One")
                passes_axe(page)
                press(page, "i")
            elif student == "student02":
                assert "<script>" in page.inner_text("#work") and page.title() == "Marking hw"
                press(page, "m", "1", ",", "5", "Enter", "c")
                page.keyboard.type("Two\nlines, 1 of $5")
                press(page, "Escape")
            else:
                press(page, "1")
            saved(page)
            press(page, "ArrowRight")
        expect(page.locator("nav")).to_contain_text("The memo done")

        press(page, "r")
        page.keyboard.type("-0,5")
        press(page, "Tab")
        page.keyboard.type("Too long.")
        page.locator("#rubric .points").first.fill("1.5")
        expect(page.get_by_role("button", name="Remove from 4")).to_be_visible()
        passes_axe(page)
        press(page, "Enter")
        expect(page.locator(".items li")).to_have_count(3)

        press(page, "n")
        expect(page.locator("#place")).to_have_text("Review 1 of 2: student03")
        expect(page.locator("#work")).to_contain_text("total = 11")
        passes_axe(page)
        expect(page.locator(".editor").first).to_contain_text("total-test")
        press(page, "m", "1", "Enter", "c")
        page.keyboard.type("Your first copy was right.")
        press(page, "Escape")
        saved(page)
        press(page, "a")
        expect(page.locator("nav")).to_contain_text("Reviews 1 left")
        press(page, "n")
        expect(page.locator("#work")).to_contain_text("on second thoughts")
        press(page, "a")
        expect(page.locator("nav")).to_contain_text("Reviews done")

        press(page, "/")
        passes_axe(page)
        page.keyboard.type("02\n")
        with page.expect_download() as download:
            page.get_by_role("link", name="notes.html").click()
        assert download.value.suggested_filename == "notes.html" and page.title() == "Marking hw"
        page.set_viewport_size({"width": 390, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

    expected = {"student01": 9.5, "student02": 8.5, "student03": 8.5, "student04": 8.5, "student05": 0}
    report = (room.root / "reports/hw.html").read_text()
    assert "the median is 8.5, the mean 7," in report and "still due" not in report
    for student, total in expected.items():
        assert f'class="total">{total:g} / 10' in room.page(student)
    assert "Two\nlines, 1 of $5" in room.page("student02") and "Your first copy was right." in room.page("student03")
    assert in_formgrader(room, "student01") == (2.5, "Names the outlier. (+1.5)\nCosts it at $5, or 2*3*4. (+1)", False)
    room.command("oobtools", "export", "hw", "--output", "marks.csv")
    with (room.root / "marks.csv").open(encoding="utf-8-sig") as sheet:
        rows = {row["student_id"]: (float(row["score"]), row["status"]) for row in csv.DictReader(sheet)}
    assert rows == {student: (total, "graded") for student, total in expected.items()}


def test_a_second_marker_a_regrade_and_a_stopped_server_lose_nothing(room, context):
    with serving(room) as (address, server):
        page = open_page(context, address)
        page.wait_for_load_state("networkidle")
        first = whose(page)
        mark_in_formgrader(room, first, "memo", 0.5, "Theirs.")
        press(page, "1")
        expect(page.locator(".trouble")).to_contain_text("The gradebook has: 0.5 / 3\nTheirs.")
        assert in_formgrader(room, first)[0] == 0.5
        page.get_by_role("button", name="Save mine").click()
        saved(page)
        assert in_formgrader(room, first)[0] == 2 and in_formgrader(room, first)[1].endswith("Theirs.")

        press(page, "m", "9", "Enter")
        page.locator("textarea").fill("Mine.")
        page.wait_for_event("response", lambda response: "Mine." in (response.request.post_data or ""))
        expect(page.locator(".trouble")).to_contain_text("from 0 to 3")
        page.get_by_role("button", name="Discard my change").click(delay=100)
        saved(page)
        assert in_formgrader(room, first)[0] == 2 and in_formgrader(room, first)[1].endswith("Mine.")
        press(page, "Escape")

        press(page, "r")
        page.locator("#rubric .points").first.fill("1,5")
        with entries_of(room) as entries:
            old = rubric.load(entries, MEMO)
            items = replace(old.items[0], comment="Reworded."), *old.items[1:], rubric.Item("new", 0, "Theirs too.")
            by_hand.change_rubric(entries, MEMO, rubric.Rubric(items), old)
        press(page, "Enter")
        expect(page.locator(".refusal")).to_contain_text("0 Theirs too.")
        page.get_by_role("button", name="Save the rubric").click()
        expect(page.locator(".score")).to_have_text("1.5 / 3")
        expect(page.locator(".items span")).to_contain_text(["Reworded.", "Theirs too."])

        room.submit(first, room.solved().change("memo", "Rewritten."))
        room.grade(only=first)
        press(page, "2")
        expect(page.locator(".trouble")).to_contain_text("graded again")
        expect(page.locator("#work")).to_contain_text("Rewritten.")
        page.get_by_role("button", name="Save mine").click()
        saved(page)
        assert in_formgrader(room, first)[::2] == (2.5, False)

        press(page, "j")
        second = whose(page)
        server.kill()
        server.wait()
        press(page, "2")
        expect(page.locator("#saved")).to_have_text("1 change not saved")
        expect(page.locator("#problems")).to_contain_text("The server doesn't answer")
        page.close()
    with serving(room, urlsplit(address).port) as (address, _):
        page = open_page(context, address)
        expect(page.locator("nav")).to_contain_text("3 left")
        saved(page)
    assert in_formgrader(room, second)[0] == 1


def test_only_the_token_s_holder_is_served_and_only_the_page(room, context):
    with serving(room) as (address, _):
        root, token = address.split("/mark/?token=")
        assert root.startswith("http://127.0.0.1:")
        assert context.request.get(f"{root}/mark/api/overview").status == 403
        assert "/login" in context.request.get(f"{root}/mark/").url
        open_page(context, address)
        assert context.request.put(f"{root}/mark/api/reopen", data={"student": "student03"}).status == 403
        headers = {"Authorization": f"token {token}"}
        for path in ("api/kernels", "api/contents", "api/terminals", "files/gradebook.db"):
            assert context.request.get(f"{root}/{path}", headers=headers).status == 404
        for student, name in (("student01", "../../../gradebook.db"), ("../source", "hw.ipynb")):
            asked = context.request.get(f"{root}/mark/api/file", params={"student": student, "name": name})
            assert asked.status == 400


def test_a_test_that_the_model_fails_is_decided_with_one_click(tmp_path, context):
    room = Classroom(tmp_path / "course", [*homework(), classroom.graded("stale", "assert total == 13", points=8)])
    room.submit("student01", room.solved())
    room.submit("student02", room.solved().change("total", "total = 13"))
    room.grade()

    def standings():
        return [(it.score, it.status, it.manual_due) for it in room.results().values()]

    with serving(room) as (address, _):
        page = open_page(context, address)
        expect(page.get_by_role("link", name="stale")).to_contain_text("to decide")
        expect(page.get_by_role("link", name="Reviews")).to_contain_text("done")
        passes_axe(page)
        assert standings() == [(7, "review", True), (6, "review", True)]
        for choice, scores, is_due in [("Mark it by hand", (7, 6), True), ("Trust the test", (7, 14), False)]:
            page.get_by_role("button", name=choice).click()
            expect(page.get_by_role("button", name=choice)).to_have_attribute("aria-pressed", "true")
            assert standings() == [(score, "graded", is_due) for score in scores]
        expect(page.get_by_role("link", name="stale")).to_contain_text("done")


def test_two_closed_tabs_each_keep_their_change_to_one_answer(room, context):
    with serving(room) as (address, server):
        one, other = open_page(context, address), open_page(context, address)
        student = whose(one)
        server.kill()
        server.wait()
        press(one, "m", "3", "Enter")
        other.locator("textarea").fill("Mine.")
        for page in (one, other):
            expect(page.locator("#saved")).to_have_text("1 change not saved")
            page.close()
    with serving(room, urlsplit(address).port) as (address, _):
        page = open_page(context, address)
        page.get_by_role("link", name="Go to the change").click()
        page.get_by_role("button", name="Save mine").click()
        saved(page)
        assert page.evaluate("localStorage.length") == 0
    assert in_formgrader(room, student)[:2] == (3, "Mine.")


def test_a_rubric_changes_nothing_that_the_marker_was_not_told_of(room, context):
    with serving(room) as (address, _):
        page = open_page(context, address)
        first = whose(page)
        press(page, "m", "-", "1", "Enter")
        expect(page.locator(".trouble")).to_contain_text("from 0 to 3")
        page.get_by_role("button", name="Discard my change").click()

        with entries_of(room) as entries:
            old = rubric.load(entries, MEMO)
            by_hand.change_rubric(entries, MEMO, rubric.Rubric(old.items[1:]), old)
        page.evaluate("dispatchEvent(new Event('focus'))")
        expect(page.locator(".items kbd")).to_have_text(["2"])
        press(page, "1", "2")
        expect(page.locator(".score")).to_have_text("1 / 3")

        press(page, "r")
        page.get_by_role("button", name="Remove from 1").click()
        page.once("dialog", lambda question: question.dismiss())
        press(page, "Escape")
        page.get_by_role("button", name="Save the rubric").click()
        expect(page.locator(".refusal")).to_contain_text("leaves 1 answer with no item")
        assert in_formgrader(room, first)[0] == 1
        page.get_by_role("button", name="Save the rubric").click()
        expect(page.locator(".score")).to_contain_text("unmarked")

        for count, (points, words) in enumerate([("0", "Nothing is wrong."), ("-1", "Too long.")], 1):
            press(page, "r")
            page.locator("#rubric .points").last.fill(points)
            page.locator("#rubric input.words").last.fill(words)
            press(page, "Enter")
            if count == 2:
                expect(page.locator(".refusal")).to_contain_text("can only give 0")
                page.locator("#rubric select").select_option("full")
                page.get_by_role("button", name="Save the rubric").click()
            expect(page.locator(".items li")).to_have_count(count)
        press(page, "1")
        expect(page.locator(".score")).to_have_text("3 / 3")


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="Windows has no such signal")
def test_nobody_settles_an_unseen_total_and_a_closed_terminal_loses_no_page(room, context):
    with serving(room) as (address, server):
        page = open_page(context, address)
        page.get_by_role("link", name="Reviews").click()
        expect(page.locator(".total")).to_contain_text("Total 6 / 10")
        mark_in_formgrader(room, "student03", "memo", 2, "")
        press(page, "a")
        expect(page.locator("#problems")).to_contain_text("The total has changed from 6 to 8")
        expect(page.locator(".total")).to_contain_text("Total 8 / 10")
        assert room.results()["student03"].status == "review" and "not final" in room.page("student03")
        press(page, "m", "1", "Enter")
        expect(page.locator(".total")).to_contain_text("Total 9 / 10")
        press(page, "a")
        expect(page.locator("#settle")).to_contain_text("Accepted")
        server.send_signal(signal.SIGHUP)
        server.wait()
    shown = room.page("student03")
    assert '"total">9 / 10' in shown and "not final" not in shown
