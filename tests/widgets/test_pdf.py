import re

import pytest
from pypdf import PdfReader
from support.browser import require_chromium
from support.small_site import PAGES

from oobgrader.errors import UsageError
from oobtools.site import browser, manuscript, paper, pdf

pytestmark = pytest.mark.site


@pytest.fixture(scope="module")
def book(site, tmp_path_factory):
    require_chromium()
    target = tmp_path_factory.mktemp("pdf") / "book.pdf"
    pdf.write(site, PAGES, 'Risk & "Trees" <1>', target)
    return PdfReader(target)


@pytest.fixture(scope="module")
def texts(book):
    return [page.extract_text() for page in book.pages]


def squeezed(text):
    return re.sub(r"\s", "", text).replace("ﬁ", "fi").replace("ﬂ", "fl").replace("ﬀ", "ff")


def flattened(outline):
    return [leaf for item in outline for leaf in (flattened(item) if isinstance(item, list) else [item])]


def test_has_a_title_page_and_numbered_pages(book, texts):
    assert book.metadata.title == 'Risk & "Trees" <1>'
    assert squeezed(book.metadata.title) in squeezed(texts[0])
    for number, text in enumerate(texts[1:], 2):
        assert str(number) in [line.strip() for line in text.splitlines()]


def test_contents_and_bookmarks_give_the_page_of_each_heading(book, texts):
    bookmarks = flattened(book.outline)[1:]
    assert len(bookmarks) > 25
    contents = squeezed("".join(texts[1 : book.get_destination_page_number(bookmarks[0])]))
    for bookmark in bookmarks:
        position = book.get_destination_page_number(bookmark)
        assert squeezed(bookmark.title) in squeezed(texts[position])
        assert f"{squeezed(bookmark.title)}{position + 1}" in contents


def test_questions_stand_in_for_widgets_with_their_answers_apart(texts):
    back = next(k for k, text in enumerate(texts) if "Answer:" in text)
    body, answers = squeezed("".join(texts[:back])), squeezed("".join(texts[back:]))
    assert body.count("(E)") == answers.count("Answer:") == 4 * 3 + 12 + 8
    pointers = re.findall(r"Theanswersstartonpage(\d+)", body)
    assert len(pointers) == 6 and all("Answer:" in texts[int(number) - 1] for number in pointers)
    assert "(6+4)/2=5" in body and "Drawsamples" not in body
    assert "Thefoldedsolutionistwo" in body
    assert "\\(" not in body + answers


def test_links_lead_inside_the_book_or_to_the_web(book, site):
    links = [note.get_object() for page in book.pages for note in page.get("/Annots", [])]
    assert {link["/A"]["/URI"] for link in links if "/A" in link} == {"https://example.org/page"}
    inside = {link["/Dest"] for link in links if "/Dest" in link}
    assert inside <= set(book.named_destinations) and any(name.endswith("-limit") for name in inside)
    assert b"file:" not in book.stream.getvalue() and site.parents[2].name.encode() not in book.stream.getvalue()


def test_nothing_is_wider_than_the_page(site):
    require_chromium()
    values = {"title": "", "author": "", "footer": "", "size": "A4", "site": site.as_uri(), "scripts": [], "styles": []}
    with browser.launch() as chromium:
        page = paper.lay_out(chromium, "paper/book.html", chapters=manuscript.chapters(site, PAGES), **values)
        column = page.locator("body").bounding_box()
        edges = page.locator("td, pre span, mjx-math > *").evaluate_all(
            "nodes => nodes.map(node => node.getBoundingClientRect().right)"
        )
        assert max(edges) <= column["x"] + column["width"] + 1


def test_a_missing_browser_is_named(site, tmp_path, monkeypatch):
    monkeypatch.setenv(browser.SETTING, str(tmp_path / "no-such-browser"))
    with pytest.raises(UsageError, match=browser.SETTING):
        pdf.write(site, PAGES[:1], "", tmp_path / "book.pdf")
    assert not (tmp_path / "book.pdf").exists()
