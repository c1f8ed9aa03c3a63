import json

import pytest
from playwright.sync_api import expect
from support.reader import bank_index

from oobtools.questions import FAMILIES
from oobtools.site import bank, markup

pytestmark = pytest.mark.site

# The questions that spill from their cards, or whose pictures are shrunk or have words that collide or are cut off.
FAULTS = """cards => cards.filter((card) => {
  const box = (node) => node.getBoundingClientRect();
  const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
  return card.scrollWidth > card.clientWidth || [...card.querySelectorAll("svg[role=img]")].some((svg) => {
    const [frame, words] = [box(svg), [...svg.querySelectorAll("text")].map(box)];
    return frame.width < svg.width.baseVal.value || words.some((a, k) =>
      a.left < frame.left - 2 || a.right > frame.right + 2 || words.slice(0, k).some((b) => meet(a, b)));
  });
}).map((card) => card.dataset.question)"""


def records_of(html_dir, family):
    paths = [html_dir / bank.FOLDER / f"{family['name']}-{part}.js" for part in range(family["parts"])]
    return [record for path in paths for record in json.loads(path.read_text().split(", ", 1)[1].rstrip(");\n"))]


def on_a_phone(visit, html_dir):
    reader = visit("practice", html_dir)
    reader.page.set_viewport_size({"width": 360, "height": 740})
    reader.form().wait_for()
    return reader


@pytest.mark.parametrize(
    "text, html",
    [
        (r"\$5 to \$6", "$5 to $6"),
        ("<script>", "&lt;script&gt;"),
        ("$a_1 < b_2$", r'<span class="math inline">\(a_1 &lt; b_2\)</span>'),
    ],
)
def test_markdown_keeps_dollars_tags_and_maths_apart(text, html):
    assert markup.inline(text) == html


def test_every_family_of_the_whole_book_can_be_shown_on_a_phone(visit, whole_site):
    families = bank_index(whole_site)["families"]
    assert [family["name"] for family in families] == list(FAMILIES)
    # The page's own draw would depend on the order in which its scripts arrive.
    questions = [records_of(whole_site, family)[0] for family in families]
    questions[0]["stem"] += markup.block(f"A long sum, ${'1 + ' * 30}1$, in a line.")
    reader = on_a_phone(visit, whole_site)
    reader.page.evaluate(
        """async (questions) => {
          const cards = questions.map((question) => oob.question.reviewed(question, question.family, [], null));
          oob.question.show(document.querySelector('[data-part="question"]'), cards);
          await MathJax.startup.promise;
          await new Promise((resolve) => setTimeout(resolve)); // Typesetting can outlast a locator's wait.
        }""",
        questions,
    )
    expect(reader.page.locator(".oob-question")).to_have_count(len(families))
    expect(reader.page.locator(".oob-words")).to_have_count(sum(family["pictures"] for family in families))
    reader.assert_usable(modes=["dark"])
    assert reader.page.locator(".oob-question").evaluate_all(FAULTS) == []


def test_one_question_is_a_small_download(whole_site):
    sizes = {path.name: path.stat().st_size for path in (whole_site / bank.FOLDER).iterdir()}
    assert sizes.pop("index.js") < 80_000 and max(sizes.values()) < bank.PART_BYTES + 100


def test_each_statement_in_the_bank_carries_its_idea(whole_site):
    families = [
        each for each in bank_index(whole_site)["families"] if each["name"].endswith(("-statements", "-one-true"))
    ]
    records = [record for family in families for record in records_of(whole_site, family)]
    assert records
    for record in records:
        statements = 3 if "III." in record["stem"] else 4 if "if any" in record["stem"] else 5
        assert len(set(record["ideas"])) == statements, record["stem"]


def test_a_course_without_part_four_keeps_its_tree_questions_and_links_only_to_its_own_pages(site):
    index = bank_index(site)
    chapters = {family["name"]: family["chapter"] for family in index["families"]}
    assert [chapters[name] for name in ("pruning-cost", "boosting-step", "trees-statements")] == [1, 1, 1]
    assert "weakest-link" not in chapters and index["mapUrl"] is None
    assert index["sections"]["cost-complexity"] == index["sections"]["pruning"]
    for section in index["sections"].values():
        page, label = section["url"].split("#")
        assert f'id="{label}"' in (site / page).read_text("utf-8")
