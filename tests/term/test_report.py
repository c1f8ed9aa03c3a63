from datetime import datetime

import pytest
from bs4 import BeautifulSoup
from support.browser import launch

from oobgrader.feedback import report
from oobgrader.gradebook.totals import CellResult, DiagnosedMistake, StudentResult

IN_BAG = DiagnosedMistake("in-bag predictions let in", "Chapter 3: Eligible models", "book/03.html#eligible")
BY_B = DiagnosedMistake("division by B", "Chapter 3: Averaging", "book/03.html#average")
POOLED = DiagnosedMistake("predictions pooled", "Chapter 3: Averaging", "book/03.html#average")
MARKUP = "<script>document.title = 'run'</script><img src=x>"


def result(student, *answers, status="graded", note=""):
    """Each answer is a score out of 5, the mistake that lost them all, or None if it awaits marking."""
    cells = [
        CellResult("ps1", f"q{number}", 0, 5, mistakes=(answer,))
        if isinstance(answer, DiagnosedMistake)
        else CellResult("ps1", f"q{number}", answer, 5)
        for number, answer in enumerate(answers, 1)
    ]
    return StudentResult(
        student, sum(cell.score or 0 for cell in cells), 10, status, note, None in answers, cells=tuple(cells)
    )


CLASS = [
    result("student01", 5, 5),
    result("student02", IN_BAG, IN_BAG),
    result("student03", BY_B, POOLED),
    result("student04", BY_B, 3, status="review", note=MARKUP),
    result("student05", 5, None),
    StudentResult("student06", None, 10, "missing", "nothing was handed in"),
    StudentResult("student07", None, 10, "error", "it is not a notebook"),
]


def test_the_figures():
    assert report.bands([0, 0.29, 0.3, 2.7, 3, 3.5], 3) == [2, 1, 0, 0, 0, 0, 0, 0, 0, 3]
    assert report.questions(CLASS) == [
        report.Question("q1", 5, full=2, part=0, none=3, unmarked=0, share=0.4),
        report.Question("q2", 5, full=1, part=1, none=2, unmarked=1, share=0.4),
    ]
    assert [(lesson.section, lesson.students, lesson.mistakes) for lesson in report.lessons(CLASS)] == [
        (BY_B.section, 2, [(BY_B.name, 2, ["q1"]), (POOLED.name, 1, ["q2"])]),
        (IN_BAG.section, 1, [(IN_BAG.name, 1, ["q1", "q2"])]),
    ]


def test_the_page():
    page = BeautifulSoup(report.page("ps1", CLASS, {"student07": MARKUP}, "https://example.org/oob/"), "html.parser")
    text = " ".join(page.get_text().split())
    assert "5 of 7 students have a mark. Out of 10, the median is 3, the mean 3.6," in text
    assert datetime.fromisoformat(page.time["datetime"]).tzinfo and page.time["datetime"][:10] in text
    assert "still due for 1 student." in text
    assert [row.th.get_text()[:9] for row in page.tbody("tr")] == ["student07", "student04", "student06"]
    assert page.a["href"] == "https://example.org/oob/book/03.html#average"
    assert MARKUP in text and not page(["script", "img", "link"])


@pytest.mark.parametrize("results", [[], CLASS[-2:]])
def test_a_class_with_no_marks(results):
    assert "Nobody has a mark yet" in report.page("ps1", results, {}, "")


@pytest.mark.site
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_fits_a_phone_and_passes_axe(scheme):
    from axe_playwright_python.sync_playwright import Axe

    with launch() as chromium:
        page = chromium.new_page(viewport={"width": 360, "height": 700}, color_scheme=scheme)
        page.set_content(report.page("ps1", CLASS, {}, "https://example.org"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert not Axe().run(page).response["violations"]
