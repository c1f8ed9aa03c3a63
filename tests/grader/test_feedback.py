"""What a student's page shows, and what it must not."""

import html
import re
import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from nbconvert import HTMLExporter
from support.browser import launch
from support.classroom import SECRET, Classroom, answer, cell, graded, homework, memo
from support.marking import copy_of, mark_in_formgrader

from oobgrader.feedback import pages, render
from oobgrader.gradebook import totals
from oobgrader.gradebook.autograded import GradedCell
from oobtools.cli.course import load_course

CHECK = """def check(value, right):
    if value != right:
        error = AssertionError(f'the right answer is {right}')
        error.diagnosis = {'message': 'That counts the draws.', 'mistake': 'draws', 'section': 'Chapter 1',
                           'url': 'book/one.html#draws'}
        raise error"""
ATTACK = "<script>alert(1)</script><img src=x onerror=alert(2)> [link](javascript:alert(3))"
LINKS = """[a](JavaScript:x) [b](&#106;avascript:x) [c](javascript\\:x) [d] [kept](https://a.org/?b&c)

[d]: JAVASCRIPT:x"""
DISPLAYS = f"""from IPython.display import HTML, SVG, Javascript, Latex, Markdown
for shown in HTML({ATTACK!r}), Javascript('alert(4)'), Markdown({ATTACK!r}), Latex({ATTACK!r}): display(shown)
display(SVG('<svg xmlns="http://www.w3.org/2000/svg" onload="alert(5)"/>'))
display(HTML('<style></style><p id="T_1"><![x]>'))
display({{'image/png': '"><script>alert(6)</script>'}}, raw=True)
print({ATTACK!r})"""


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    cells = [
        *homework(),
        answer("count", "count = 24680"),
        graded("count-test", "assert count", "from checker import check\ncheck(count, 24680)"),
        memo("memo", 1),
        cell(
            "Explain.\n=== BEGIN MARK SCHEME ===\nRubric\n=== END MARK SCHEME ===",
            "markdown",
            "task",
            task=True,
            points=1,
        ),
    ]
    cells[-1]["source"] = cells[-1]["source"].replace("===", "###")
    room = Classroom(tmp_path_factory.mktemp("feedback"), cells, {"checker.py": CHECK})
    (room.root / "_config.yml").write_text("html:\n  baseurl: https://example.org/course/\n")
    room.course = load_course(room.root)
    ordinary = room.solved().change("count", "count = 3").change("spread", "def spread(values):\n    return 1 / 0")
    ordinary.add("import matplotlib.pyplot as plt\nplt.plot([1, 2]);\nprint('my' + 'print')", "count")
    ordinary.add("print('wide ' * 40)").add(cell(f"{'|heading' * 12}|\n{'|-' * 12}|\n\n$${'x + ' * 40}1$$", "markdown"))
    room.submit("ordinary", ordinary.change("memo", "As $a<b$, `x<y` and 1 < 2."))
    hostile = room.solved().change(
        "memo", ATTACK + r" $\text{<script>alert(7)</script>} \href{javascript:alert(8)}{x}$"
    )
    hostile.add(DISPLAYS).add(cell(ATTACK, "raw")).add(cell("![](https://example.org/a.png) ![](../x.png)", "markdown"))
    hostile.add(cell(LINKS, "markdown"))
    room.submit("<b>hostile", {"<script>alert(9).ipynb": hostile, "page.html": ATTACK})
    room.grade()
    return room


def test_a_page_has_marks_code_errors_figures_and_the_diagnosis(room):
    page = room.page("ordinary")
    text = re.sub(r"<[^>]+>", "", page)
    for expected in ("5 / 10", "return 1 / 0", "ZeroDivisionError", "myprint", "That counts the draws."):
        assert expected in text
    assert '<a href="https://example.org/course/book/one.html#draws">Chapter 1</a>' in page
    assert page.count('<img src="data:image/png;base64,') == 1
    assert "<math" in page
    assert "Homework: spread-test" in text


def test_the_mistake_is_on_record(room):
    (mistake,) = [mistake for cell in room.results()["ordinary"].cells for mistake in cell.mistakes]
    assert (mistake.name, mistake.section) == ("draws", "Chapter 1")


def test_a_page_gives_away_no_answer_or_mark_scheme(room):
    text = re.sub(r"base64,[^\"]+", "", room.page("ordinary"))
    assert not any(secret in text for secret in ("24680", "checker", "Rubric", "A model memo"))


def test_the_instructor_sees_why_a_hidden_test_failed(room):
    (test,) = [it for it in room.stored("ordinary")["cells"] if "checker" in it["source"]]
    assert test["outputs"][-1]["evalue"] == "the right answer is 24680"


def test_student_text_stays_text_on_the_page(room):
    page = BeautifulSoup(room.page("<b>hostile"), "html.parser")
    assert not page.select("script, svg, img[src]:not([src^='data:']), link, [onerror], [href^=javascript]")
    assert "<b>hostile" in page.h1.text
    assert "<script>alert(1)</script>" in page.select_one(".answer:not(:has(pre))").text


def test_nothing_active_is_stored(room):
    folder = room.course.autograded("<b>hostile", "hw")
    exported, _ = HTMLExporter(template_name="basic").from_filename(str(folder / "hw.ipynb"))
    page = BeautifulSoup(exported, "html.parser")
    assert not page.select("script, svg, [onerror], [href^=javascript i]")
    assert page.select_one("[href^='https://a.org']").text == "kept"
    assert not (folder / "page.html").exists()


@pytest.mark.parametrize(
    ("typed", "formulas"),
    [
        ("A gap of $140, and $150 later.", 0),
        ("From $5-$10, or US$ 5 and US$ 6.", 0),
        ("It costs 140$ or 150$, that is 140 $ ou 150 $.", 0),
        ("It saves $140 and $R^2$ is low.", 1),
        ("It saves $140 ($n$ is large).", 1),
        ("Both $2x$ and $ a + bx + c $ and $0.632$ and $$n$$.", 4),
        ("\\begin{align}\na &= 1\n\\end{align}", 1),
    ],
)
def test_dollar_amounts_are_not_formulas(typed, formulas):
    shown = BeautifulSoup(render.markdown(typed, {}, lambda text: {}), "html.parser")
    assert len(shown("math")) == formulas
    assert formulas or shown.text.strip() == typed


def test_a_picture_is_found_however_its_address_is_spelt():
    def files(text):
        return {"a b.png": b"picture", "figs/q&a_1.svg": b"<svg/>", "notes.txt": b"text"}

    spellings = ["a%20b.png", "./a%20b.png", "files/a%20b.png", r"figs/q&a\_1.svg", "a%20b.png?raw=1"]
    own = " ".join(f"![]({address})" for address in spellings)
    tags = '&lt;img src="a b.png" width=9> <img src="figs/q&amp;a_1.svg">'
    assert render.markdown(f"{own} {tags}", {}, files).count("<img") == 7
    assert "<img" not in render.markdown("![](../a%20b.png) ![](/a%20b.png) ![](notes.txt)", {}, files)


COMMENT = "Claims of $500 and $600,\nso use 2*3*4\n# and <b>_not_</b> 1."


@pytest.fixture
def commented(room, tmp_path):
    room = copy_of(room, tmp_path / "course")
    with room.course.gradebook() as book:
        book.find_comment("spread", "hw", "hw", "ordinary").manual_comment = COMMENT
        book.db.commit()
    return room


def test_a_comment_on_code_is_at_the_top_as_typed(commented):
    pages.rewrite(commented.course, "hw", totals.read(commented.course, "hw"))
    row = BeautifulSoup(commented.page("ordinary"), "html.parser").select_one(".marks li:has(.comment)")
    assert "spread-test" in row.a.text and row.select_one(".comment").text == COMMENT


def test_without_the_graded_notebooks_a_page_keeps_its_work_and_takes_new_marks(commented):
    shutil.rmtree(commented.root / "autograded")
    mark_in_formgrader(commented, "ordinary", "memo", 1)
    for _ in range(2):
        pages.rewrite(commented.course, "hw", totals.read(commented.course, "hw"))
        page = BeautifulSoup(commented.page("ordinary"), "html.parser")
        assert page.select_one(".total").text == "6 / 10" and len(page("img")) == 1
        assert "myprint" in page.text and page.text.count(COMMENT) == 2


def test_feedback_as_a_notebook(commented):
    text = pages.as_notebooks(commented.course, "hw", totals.read(commented.course, "hw"))["ordinary"].decode()
    nbformat.validate(notebook := nbformat.reads(text, as_version=4))
    shown = BeautifulSoup(HTMLExporter(template_name="basic").from_notebook_node(notebook)[0], "html.parser")
    assert shown.blockquote.text.strip() == COMMENT
    assert all(expected in shown.text for expected in ("5 / 10", "myprint", "That counts the draws."))
    without_pictures = re.sub(r'"image/png": "[^"]+', "", text)
    assert not any(secret in without_pictures for secret in (SECRET, "24680", "checker", "Rubric", "A model memo"))


def test_an_overruled_mistake_is_not_one_to_teach_again(commented):
    mark_in_formgrader(commented, "ordinary", "count-test", 1)
    assert not any(cell.mistakes for cell in commented.results()["ordinary"].cells)


@pytest.mark.site
def test_a_page_fits_a_phone_and_passes_axe(room):
    from axe_playwright_python.sync_playwright import Axe

    with launch() as chromium:
        page = chromium.new_page(viewport={"width": 390, "height": 700})
        page.set_content(room.page("ordinary"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.locator(".marks .said").first.bounding_box()["width"] > 340
        assert not [violation["id"] for violation in Axe().run(page).response["violations"]]


@given(st.lists(st.sampled_from(['"""', "'''", "'", "\n", "    ", "x", "#", "<b>", "&", "\\", "def "])).map("".join))
def test_coloured_code_keeps_its_text(typed):
    shown = render.source(GradedCell("code", f"a{typed}z"), lambda text: {})
    assert html.unescape(re.sub("<[^>]*>", "", shown)) == f"a{typed}z\n"


@pytest.mark.slow
def test_hidden_code_in_a_cell_without_a_label_stays_hidden(tmp_path):
    unlabelled = cell(f"seen = 1\n### BEGIN HIDDEN TESTS\nunseen = {SECRET}\n### END HIDDEN TESTS")
    room = Classroom(tmp_path, [*homework(), unlabelled], settings="c.ClearHiddenTests.enforce_metadata = False")
    room.submit("student01", room.solved())
    room.grade()
    assert ">seen<" in room.page("student01") and SECRET not in room.page("student01")


RICH = """import pandas as pd
from IPython.display import HTML, SVG, Markdown
display(SVG('<svg xmlns="http://www.w3.org/2000/svg" width="90" height="40" onload="alert(1)"><circle r="40"/>'
            '<image href="http://127.0.0.1:9/a.png"/></svg>'))
display(Markdown('The mean is **4**, or $\\\\bar x$.'))
display(pd.DataFrame({'loss': [1, 70]}).style.highlight_max(color='yellow'))
HTML('<style>body {display: none}</style><p style="position: fixed; background: url(http://127.0.0.1:9/b)">Over</p>')"""


@pytest.mark.site
def test_drawings_styled_tables_and_markdown_are_shown_and_do_nothing(tmp_path):
    room = Classroom(tmp_path)
    room.submit("student01", room.solved().add(RICH))
    room.grade()
    with launch() as browser:
        page, events = browser.new_page(), []
        page.route("http://**", lambda route: (events.append(route.request.url), route.abort()))
        page.on("dialog", events.append)
        page.set_content(room.page("student01"))

        def style(text, name):
            return page.get_by_text(text, exact=True).last.evaluate(f"it => getComputedStyle(it).{name}")

        assert page.get_by_alt_text("A drawing").evaluate("it => it.naturalWidth") == 90
        assert page.locator("strong", has_text="4").last.is_visible() and page.locator("math mover").count() == 1
        assert (style("70", "backgroundColor"), style("Over", "position")) == ("rgb(255, 255, 0)", "static")
        assert not events
