"""`oobtools build`, on a small course with the real configuration."""

import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from support.assignments import ROOT
from support.browser import launch, require_chromium
from support.clipping import PHONE

pytestmark = pytest.mark.site

HEADER = """---
jupytext:
  text_representation: {extension: .md, format_name: myst}
kernelspec: {name: python3, display_name: Python 3, language: python}
---
"""


def chapter(name, code="", tags=""):
    """Each run leaves a line in runs.txt."""
    log = f"print({name!r}, file=open('../runs.txt', 'a'), flush=True)"
    return f"{HEADER}\n({name})=\n# Chapter {name}\n\n```{{code-cell}} ipython3\n{tags}\n{log}\n{code}\n```\n"


def list_pages(course, *names):
    chapters = "".join(f"  - file: {name}\n" for name in names)
    (course / "_toc.yml").write_text(f"format: jb-book\nroot: book/index\nchapters:\n{chapters}")


def build(course, *options):
    (course / "runs.txt").write_text("")
    command = [sys.executable, "-m", "oobtools", "build", *options]
    done = subprocess.run(command, cwd=course, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr, sorted((course / "runs.txt").read_text().split())


@pytest.fixture
def course(tmp_path):
    (tmp_path / "book").mkdir()
    shutil.copy(ROOT / "_config.yml", tmp_path)
    shutil.copy(ROOT / "book/references.bib", tmp_path / "book")
    (tmp_path / "book/index.md").write_text("# Home\n\nSee {ref}`the second chapter <two>`.\n")
    for name in ("one", "two"):
        (tmp_path / f"book/{name}.md").write_text(chapter(name))
    list_pages(tmp_path, "book/one", "book/two")
    return tmp_path


def test_only_an_edited_chapter_runs_again_and_a_dropped_one_leaves_the_site(course):
    assert build(course)[::2] == (0, ["one", "two"])
    (course / "book/one.md").write_text(chapter("one", "1 + 1"))
    assert build(course)[::2] == (0, ["one"])
    list_pages(course, "book/one")
    status, printed, ran = build(course)
    assert status == 0, printed
    assert "two" not in ran and not list(course.glob("_build/html/**/two.*"))
    assert "the second chapter" in (course / "_build/html/book/index.html").read_text()


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (chapter("one", "1 / 0", ":tags: [remove-cell]"), "ZeroDivisionError"),
        (chapter("one", "import warnings; warnings.warn('careful')"), "stderr was found"),
        ("# One\n\nSee {ref}`nowhere`.\n", "nowhere"),
    ],
    ids=["failing cell", "warning", "broken link"],
)
def test_a_fault_fails_the_build_every_time(course, page, cause):
    (course / "book/one.md").write_text(page)
    (course / "book/two.md").write_text("(two)=\n# Two\n")
    for _ in range(2):
        status, printed, _ = build(course)
        assert status == 1 and cause in printed


def test_enough_pages_to_be_read_in_parallel_each_run_once(course):
    names = ["five", "four", "one", "six", "three", "two"]
    for name in names:
        (course / f"book/{name}.md").write_text(chapter(name))
    list_pages(course, *(f"book/{name}" for name in names))
    status, printed, ran = build(course)
    assert (status, ran) == (0, names), printed


def test_a_master_cannot_be_listed(course):
    list_pages(course, "solutions/regression/regression")
    status, printed, _ = build(course)
    assert status == 1 and "only pages under book/" in printed


def test_chapters_keep_their_numbers_when_others_and_a_whole_part_are_left_out(course):
    for name in ("03-third", "notes", "10-tenth"):
        (course / f"book/{name}.md").write_text(f"# Page {name}\n\n```{{exercise}}\n:label: ex-{name}\nWhy?\n```\n")
    parts = {"I": ["03-third", "notes"], "II": [], "III": ["10-tenth"]}
    (course / "_toc.yml").write_text(
        "format: jb-book\nroot: book/index\nparts:\n"
        + "".join(
            f"- caption: Part {part}\n  numbered: 1\n  chapters:\n" + "".join(f"  - file: book/{n}\n" for n in names)
            for part, names in parts.items()
        )
    )
    for _ in range(2):  # The second build starts from what the first one stored.
        status, printed, _ = build(course)
        assert status == 0, printed
        page = BeautifulSoup((course / "_build/html/book/10-tenth.html").read_text(), "html.parser")
        assert page.article.h1.get_text().startswith("10. Page") and "Exercise 10.1" in page.article.get_text()
        listed = [" ".join(it.get_text().split()) for it in page.select(".bd-docs-nav :is(.caption, a)")]
        assert listed == ["Home", "Part I", "3. Page 03-third", "Page notes", "Part III", "10. Page 10-tenth"]


def test_a_downloaded_chapter_keeps_unseen_code_only_if_later_code_may_need_it(course):
    unseen = ":tags: [remove-cell]"
    cells = [
        f"```{{code-cell}} ipython3\n{cell}\n```\n"
        for cell in (f"{unseen}\nx = 1\nassert x", "x", f"{unseen}\nassert x")
    ]
    (course / "book/one.md").write_text(f"{HEADER}\n# One\n\n" + "\n".join(cells) + "\nThe end.\n")
    list_pages(course, "book/one")
    status, printed, _ = build(course)
    assert status == 0, printed
    notebook = nbformat.read(course / "_build/html/book/one.ipynb", as_version=4)
    assert [cell.source for cell in notebook.cells[1:]] == ["# One", "x = 1", "x", "The end."]


def test_a_downloaded_chapter_folds_its_solutions_and_keeps_amounts_out_of_maths(course):
    solution = (
        "```{solution-start} ex\n:class: dropdown\n```\nFirst.\n\n```{code-cell} ipython3\n6 * 7\n```\n\nSecond.\n"
    )
    text = "It costs \\$5 or \\$6.\n\n$$\nx = 1\n$$ (eq-x)\n\n```{exercise}\n:label: ex\nWhy?\n```\n"
    (course / "book/one.md").write_text(f"{HEADER}\n# One\n\n{text}\n{solution}```{{solution-end}}\n```\n\nAfter.\n")
    list_pages(course, "book/one")
    status, printed, _ = build(course)
    assert status == 0, printed
    _, before, code, after = nbformat.read(course / "_build/html/book/one.ipynb", as_version=4).cells
    assert r"<span>\$</span>5 or <span>\$</span>6" in before.source and r"\tag*{(1)}$$" in before.source
    assert re.search(r"<details><summary>Solution to.*</summary>\s+First.\s+</details>$", before.source)
    assert code.metadata.jupyter == {"source_hidden": True, "outputs_hidden": True}
    assert re.fullmatch(r"<details><summary>Continued</summary>\s+Second.\s+</details>\s+After.", after.source)


def test_the_landing_page_and_formula_sheet_follow_the_contents(course):
    shutil.copytree(ROOT / "book", course / "book", dirs_exist_ok=True)
    kept = ["02-inclusion", "03-regression", "09-importance"]
    for name in kept:  # Only their labels matter here.
        labels = re.findall(r"(?m)^\([\w-]+\)=\n#+ .*", (course / f"book/{name}.md").read_text(encoding="utf-8"))
        (course / f"book/{name}.md").write_text("\n\n".join(labels).replace("###", "##"), encoding="utf-8")

    def shown(page):
        soup = BeautifulSoup((course / f"_build/html/book/{page}.html").read_bytes(), "html.parser")
        assert all(item.a for item in soup.select("article li, article .sd-card"))
        return soup.select_one("main").get_text()

    for chapters in (kept, kept[:2]):  # The second build starts from what the first one stored.
        list_pages(course, *(f"book/{name}" for name in [*chapters, "back/formulas", "back/references"]))
        status, printed, _ = build(course)
        assert status == 0, printed
        home, sheet = shown("index"), shown("back/formulas")
        assert "Part I." in home and "Never OOB" in sheet
        assert ("Part III" in home) == ("Permutation importance" in sheet) == (chapters == kept)
        assert not re.search("Part II\\.|Part IV|Proximity|Pruning|Shapley|mock", home + sheet)


def test_a_plain_build_offers_the_zip_alone_and_lists_a_short_title(course):
    shutil.copytree(ROOT / "exercises/regression", course / "exercises/regression")
    page = "---\nshort_title: Short\n---\n# A long title\n\nAs {eq}`eq-x` says.\n\n```{handout} regression\n```\n"
    (course / "book/one.md").write_text(page)
    (course / "book/two.md").write_text("(two)=\n# Two\n\n$$\nx = 1\n$$ (eq-x)\n")
    list_pages(course, "book/one")
    status, printed, _ = build(course)
    assert status == 0, printed
    html = course / "_build/html"
    soup = BeautifulSoup((html / "book/one.html").read_bytes(), "html.parser")
    assert [link["href"] for link in soup.select(".oob-handout a")] == ["../handouts/regression.zip"]
    assert (html / "handouts/regression.zip").exists() and not (html / "lite").exists()
    assert (html / ".nojekyll").is_file() and "book.pdf" not in (html / "book/index.html").read_text(encoding="utf-8")
    assert [link.get_text().strip() for link in soup.select(".bd-docs-nav a")] == ["Home", "Short"]
    assert soup.article.h1.get_text().startswith("A long title")


def test_the_pdf_is_offered_on_the_first_screen_of_a_long_landing_page(course):
    require_chromium()
    (course / "book/index.md").write_text("# Home\n\n" + "A paragraph.\n\n" * 60)
    (course / "book/one.md").write_text("# One\n")
    list_pages(course, "book/one")
    status, printed, _ = build(course, "--pdf")
    assert status == 0, printed
    with launch() as chromium:
        page = chromium.new_page(viewport=PHONE)
        page.goto((course / "_build/html/book/index.html").as_uri())
        link = page.get_by_role("link", name="PDF").first
        expect(link).to_be_in_viewport()
        assert link.evaluate("link => link.href") == (course / "_build/html/book.pdf").as_uri()


def test_a_slip_in_the_settings_is_named_and_the_last_site_is_kept(course):
    (site := course / "_build/html").mkdir(parents=True)
    (course / "_config.yml").write_text("title: STAT 451: Forests\n")
    status, printed, _ = build(course)
    assert status == 1 and "_config.yml can't be read" in printed and "quotes" in printed
    list_pages(course, "book/won")
    assert "there is no book/won.md" in build(course)[1] and site.exists()
