"""No work is lost without a warning, whatever the tabs and the storage do."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.lite import SLOWLY, Student, sources

pytestmark = [pytest.mark.site, pytest.mark.usefixtures("no_python")]

# A write is refused, as by a full disk, for as long as the test's flag is up. Every tab sees the flag.
FULL = """
const put = IDBObjectStore.prototype.put;
IDBObjectStore.prototype.put = function (...record) {
  const request = put.apply(this, record);
  if (localStorage.full) this.transaction.abort();
  return request;
};
"""
BLOCKED = """
const refuse = () => { throw new DOMException("denied", "SecurityError"); };
for (const name of ["indexedDB", "localStorage"]) Object.defineProperty(window, name, { get: refuse });
"""
HUNG = "IDBFactory.prototype.open = () => ({});"
DEAF = "BroadcastChannel.prototype.postMessage = () => {};"
RESTORE = """({ name, version, stores }) => new Promise((resolve) => {
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () => {
    for (const [storeName, records] of Object.entries(stores)) {
      const store = request.result.createObjectStore(storeName);
      for (const [key, record] of Object.entries(records)) store.put(record, key);
    }
  };
  request.onsuccess = () => resolve(request.result.close());
})"""


def holds(student, code):
    return code in sources(student.download()[1]).values()


def is_asked_before_leaving(student):
    """The student stays if they are asked."""
    student.answer = lambda dialog: dialog.dismiss()
    left_or_asked = []
    for event in ("dialog", "close"):
        student.page.once(event, lambda _: left_or_asked.append(True))
    other = student.page.context.new_page()
    student.page.close(run_before_unload=True)
    while not left_or_asked:
        other.wait_for_timeout(50)
    return not student.page.is_closed()


def dialog_of(student):
    return student.page.locator("dialog[open]")


def test_with_storage_full_the_keys_reach_the_cell_and_a_second_tab_tells_the_truth(context, home):
    context.add_init_script(FULL)
    first = Student(context, home, "own")
    first.type("answer =", "answer = 1")
    first.wait_until_saved()
    first.page.evaluate("localStorage.full = 'yes'")
    first.page.keyboard.type("23")
    expect(first.danger).to_contain_text("isn't saving your work")
    first.page.keyboard.press("ControlOrMeta+s")
    first.page.keyboard.type("456", delay=100)
    expect(first.page.locator("dialog[open], .jp-Dialog")).to_have_count(0)

    second = Student(context, home, "own", wait=False)
    expect(dialog_of(second)).to_contain_text("Another tab has work that isn't saved", timeout=SLOWLY)
    assert is_asked_before_leaving(first) and holds(first, "answer = 123456")
    expect(first.danger).to_be_in_viewport()

    first.page.evaluate("localStorage.removeItem('full')")
    second.button("Try again").click()
    second.wait_for_notebook()
    expect(dialog_of(first)).to_contain_text("Your work went with it")
    assert holds(second, "answer = 123456")
    second.wait_until_saved()
    assert not is_asked_before_leaving(first) and not is_asked_before_leaving(second)


@pytest.mark.parametrize("fault", ["no quota", "blocked", "hung"])
def test_storage_that_never_works_is_named_before_any_typing_and_the_work_can_be_downloaded(context, home, fault):
    if fault == "no quota":
        quota = {"origin": home.rsplit("/", 2)[0], "quotaSize": 1}
        context.new_cdp_session(context.new_page()).send("Storage.overrideQuotaForOrigin", quota)
    else:
        context.add_init_script(BLOCKED if fault == "blocked" else HUNG)
    student = Student(context, home, "own")
    expect(student.danger).to_contain_text("isn't saving your work", timeout=30_000)
    student.type("answer =", "answer = 'mine'")
    assert is_asked_before_leaving(student) and holds(student, "answer = 'mine'")
    expect(student.page.locator("#oob-saved")).to_have_text("Not saved")


def test_of_two_tabs_that_open_at_once_one_has_the_notebook_and_the_other_says_so(context, home):
    opener = context.new_page()
    opener.goto(f"{home}book/assignments/own.html")
    opener.evaluate("for (const _ of [1, 2]) open(document.querySelector('a.in-browser').href, '_blank', 'noopener')")
    while len(context.pages) < 3:
        opener.wait_for_timeout(50)
    tabs = context.pages[1:]
    for tab in tabs:
        tab.locator("#oob-elsewhere[open], #oob-saved:text-is('Saved in this browser')").first.wait_for()
    assert sorted(tab.locator("#oob-elsewhere[open]").count() for tab in tabs) == [0, 1]
    assert [tab.locator(".jp-Dialog, #oob-danger:not(:empty)").count() for tab in tabs] == [0, 0]


def test_tabs_that_never_hear_of_each_other_overwrite_nothing(context, home):
    context.add_init_script(DEAF)
    first = Student(context, home, "own")
    first.wait_until_saved()
    second = Student(context, home, "own")
    second.type("answer =", "answer = 'second'")
    second.wait_until_saved()
    first.type("answer =", "answer = 'first'")
    expect(first.danger).to_contain_text("another version of your work")
    assert is_asked_before_leaving(first) and holds(first, "answer = 'first'")
    second.page.close()
    assert holds(Student(context, home, "own"), "answer = 'second'")


def test_work_is_saved_again_after_the_storage_is_cleared_under_it(context, home):
    student = Student(context, home, "own")
    student.type("answer =", "answer = 1")
    student.wait_until_saved()
    cleared = {"origin": home.rsplit("/", 2)[0], "storageTypes": "all"}
    context.new_cdp_session(student.page).send("Storage.clearDataForOrigin", cleared)
    student.page.keyboard.type("2")
    student.wait_until_saved()
    student.page.close()
    assert holds(Student(context, home, "own"), "answer = 12")


def test_jupyters_own_file_commands_lose_nothing(context, home):
    student = Student(context, home, "own")
    student.type("answer =", "answer = 'mine'")
    for command in ("Reload Notebook from Disk", "Close Tab", "Close and Shut Down Notebook", "New Notebook"):
        student.choose_command(command)
        expect(student.status).to_contain_text("This page keeps one notebook")
        assert holds(student, "answer = 'mine'") and len(context.pages) == 1


@pytest.mark.parametrize("command", ["Save Notebook As", "Export Notebook: Notebook"])
def test_jupyters_own_downloads_hold_the_last_edit(context, home, command):
    student = Student(context, home, "own")
    student.type("answer =", "answer = 'mine'")
    with student.page.expect_download() as download:
        student.choose_command(command)
    assert "answer = 'mine'" in sources(json.loads(download.value.path().read_bytes())).values()


def test_a_notebook_that_an_earlier_site_saved_opens_whole(context, home):
    """The file is a dump of IndexedDB, less its checkpoints, after some answers, a note and Run all on that site."""
    database = json.loads(Path(__file__).with_name("saved-by-e4686b3.json").read_bytes())
    saved = database["stores"]["files"]["regression/regression.ipynb"]["content"]
    released = saved["metadata"]["oobtools_released"]
    blank = [cell | {"source": released[cell["id"]]} for cell in saved["cells"] if cell["id"] in released]
    context.route("**/files/regression/*.ipynb", lambda route: route.fulfill(json=saved | {"cells": blank}), times=1)
    page = context.new_page()
    page.goto(f"{home}book/assignments/own.html")
    page.evaluate(RESTORE, database)

    student = Student(context, home, "regression")
    opened = student.download()[1]["cells"]
    assert saved["cells"][-1]["id"] == "marks-so-far"  # Its total is not shown until the code has run again.
    assert opened == [*saved["cells"][:-1], saved["cells"][-1] | {"outputs": []}]

    student.wait_until_saved()
    student.page.reload()  # with the assignment as it is now
    student.wait_for_notebook()
    written = {"student_id = 'student01'", "my_counts = 6 * [5]  # é", "A note of my own."}
    assert written <= set(sources(student.download()[1]).values())


def test_work_is_saved_again_when_the_sites_data_is_cleared_under_an_idle_tab(context, home):
    student = Student(context, home, "own")
    student.type("answer =", "answer = 'mine'")
    student.wait_until_saved()
    everything = {"origin": student.page.evaluate("origin"), "storageTypes": "all"}
    context.new_cdp_session(student.page).send("Storage.clearDataForOrigin", everything)
    holds_work = "async () => Boolean(await (await import('../../oobtools/storage.js')).read('own/Week 1.ipynb'))"
    for _ in range(SLOWLY // 200):
        if student.page.evaluate(holds_work):
            break
        student.page.wait_for_timeout(200)
    else:
        pytest.fail("the work was not saved again")
    student.page.reload()
    expect(student.cell("answer = 'mine'")).to_be_attached(timeout=SLOWLY)


def test_a_written_answer_takes_the_keys_after_a_double_click(context, home):
    student = Student(context, home, "interpretation")
    line = student.page.locator(".jp-RenderedMarkdown p", has_text="YOUR ANSWER HERE")
    line.dblclick(timeout=SLOWLY)
    expect(student.page.locator(".jp-MarkdownCell .cm-focused")).to_be_visible()
    student.page.keyboard.press("ControlOrMeta+a")
    student.page.keyboard.type("My memo")
    assert holds(student, "My memo")
