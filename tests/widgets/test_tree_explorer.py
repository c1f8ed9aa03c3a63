"""The tree explorer, held against scikit-learn and against a search of every subtree."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.tree import DecisionTreeRegressor
from support import small_site
from support.browser import launch
from support.reader import Reader

pytestmark = pytest.mark.site

CELLS = np.array([(x1, x2) for x1 in range(1, 11) for x2 in range(1, 11)])
TRUTHS = {
    "steps": lambda x: np.select([x[:, 0] <= 4, x[:, 1] <= 6], [4, 9], 16),
    "slope": lambda x: 1 + x.sum(axis=1),
    "chessboard": lambda x: np.where((x[:, 0] <= 5) ^ (x[:, 1] <= 5), 14, 5),
}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    root = tmp_path_factory.mktemp("tree explorer")
    small_site.write(root)
    (root / "book/intro.md").write_text("# Welcome\n\n```{tree-explorer}\n```\n")
    small_site.write_toc(root, ["book/intro", "book/01-trees"])
    return (small_site.build(root) / "book/intro.html").as_uri()


@pytest.fixture(scope="module")
def browser(address):
    with launch() as chromium:
        yield chromium


@pytest.fixture
def reader(browser, address):
    page, faults = browser.new_page(viewport={"width": 360, "height": 800}, has_touch=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(address)
    yield Reader(page)
    page.close()
    assert not faults


def table(reader, name):
    rows = reader.part(name).evaluate("body => [...body.rows].map(row => [...row.cells].map(it => it.textContent))")
    return np.array(rows, dtype=float)


def cases(reader):
    rows = table(reader, "cases")
    return rows[:, :2], rows[:, 2]


def shown_tree(reader):
    """The drawn tree, from its text equivalent: a leaf's prediction, or (feature, cut, left, right)."""
    words = re.findall(r"if X(.) < ([\d.]+)|predicts (\d+\.\d)", reader.part("tree").get_attribute("aria-label"))

    def read():
        feature, cut, value = words.pop(0)
        return float(value) if value else ("₁₂".index(feature), float(cut), read(), read())

    return read()


def leaf_rows(tree, x, rows=True):
    """Each leaf's prediction, and which rows of x reach it."""
    if isinstance(tree, float):
        return [(tree, rows & np.ones(len(x), bool))]
    feature, cut, left, right = tree
    return leaf_rows(left, x, rows & (x[:, feature] < cut)) + leaf_rows(right, x, rows & (x[:, feature] >= cut))


def subtrees(tree, x, y):
    """The number of leaves and the RSS of every subtree."""
    alone = [(1, len(y) * y.var())]
    if isinstance(tree, float):
        return alone
    low = x[:, tree[0]] < tree[1]
    left, right = subtrees(tree[2], x[low], y[low]), subtrees(tree[3], x[~low], y[~low])
    return alone + [(a + b, r + s) for a, r in left for b, s in right]


def point(reader, x1, x2):
    """Where a point of the plot is on the screen, going by the plot's frame."""
    reader.wait_out_a_double_click()
    reader.part("map").evaluate("map => map.scrollIntoView({ block: 'center', behavior: 'instant' })")
    frame = reader.part("map").locator(".oob-frame").bounding_box()
    return frame["x"] + frame["width"] * (x1 - 0.5) / 10, frame["y"] + frame["height"] * (10.5 - x2) / 10


def shape(tree):
    return None if isinstance(tree, float) else (*tree[:2], shape(tree[2]), shape(tree[3]))


@pytest.mark.parametrize("pattern", TRUTHS)
def test_best_splits_are_scikit_learns(reader, pattern):
    reader.part("pattern").select_option(pattern)
    x, y = cases(reader)
    assert len(y) == 30 and np.abs(y - TRUTHS[pattern](x)).max() <= 3
    for size in range(2, 7):
        reader.part("best").press("Enter")
        fitted = DecisionTreeRegressor(max_leaf_nodes=size, random_state=0).fit(x, y)
        assert table(reader, "sequence")[0, 2] == pytest.approx(np.sum((y - fitted.predict(x)) ** 2), abs=0.051)


@pytest.mark.parametrize("pattern", TRUTHS)
def test_each_price_gives_the_cheapest_of_all_subtrees(reader, pattern):
    reader.part("pattern").select_option(pattern)
    reader.page.touchscreen.tap(*point(reader, 8.5, 5))  # A poor first split, so that sizes are skipped.
    reader.press("Grow to 10 leaves")
    x, y = cases(reader)
    choices = subtrees(shown_tree(reader), x, y)
    sizes = []
    for step in range(int(reader.part("alpha").get_attribute("max")) + 1):
        reader.part("alpha").fill(str(step))
        alpha = float(reader.part("alphaShown").inner_text())
        size, fit = min(choices, key=lambda it: (round(it[1] + alpha * it[0], 6), it[0]))
        sizes.append(size)
        kept = shown_tree(reader)
        leaves = leaf_rows(kept, x)
        assert len(leaves) == size == reader.part("map").locator(".oob-region").count()
        assert [said for said, _ in leaves] == pytest.approx([y[rows].mean() for _, rows in leaves], abs=0.051)
        assert float(reader.part("cost").inner_text().split()[-1]) == pytest.approx(fit + alpha * size, abs=0.051)
        pairs = zip(leaves, leaf_rows(kept, CELLS), strict=True)
        predicted = sum(y[rows].mean() * cells for (_, rows), (_, cells) in pairs)
        test_mse = np.mean((TRUTHS[pattern](CELLS) - predicted) ** 2) + np.var(range(-3, 4))
        row = reader.part("sequence").locator("[aria-current] > *").all_inner_texts()
        assert [float(row[k]) for k in (0, 2, 3)] == pytest.approx([size, fit, test_mse], abs=0.051)
    assert (sizes[0], sizes[-1]) == (10, 1)
    listed = table(reader, "sequence")
    assert list(dict.fromkeys(sizes)) == list(listed[:, 0])
    assert listed[1:, 1] == pytest.approx(np.diff(listed[:, 2]) / -np.diff(listed[:, 0]), abs=0.151)


def test_the_slider_reaches_every_subtree_of_any_tree(reader):
    skipped = reader.page.evaluate(
        """() => {
          const part = (name) => document.querySelector(`[data-part="${name}"]`);
          const set = (name, value, event) => Object.assign(part(name), {value}).dispatchEvent(new Event(event));
          const skipped = [];
          for (const pattern of ["steps", "slope", "chessboard"]) for (let cut = 1.5; cut < 10; cut++) {
            set("pattern", pattern, "change");
            set("cut", cut, "input");
            part("split").click();
            part("full").click();
            const reached = new Set();
            for (let step = 0; step <= part("alpha").max; step++) {
              set("alpha", step, "input");
              reached.add(part("map").querySelectorAll(".oob-region").length);
            }
            if (reached.size !== part("sequence").rows.length) skipped.push([pattern, cut]);
          }
          return skipped;
        }"""
    )
    assert skipped == []


@pytest.mark.parametrize("pattern", TRUTHS)
def test_each_best_cut_is_halfway_between_its_nodes_neighbouring_cases(reader, pattern):
    def check(tree, x):
        if not isinstance(tree, float):
            feature, cut, left, right = tree
            low = x[:, feature] < cut
            assert cut == (x[low, feature].max() + x[~low, feature].min()) / 2
            check(left, x[low])
            check(right, x[~low])

    reader.part("pattern").select_option(pattern)
    reader.press("Grow to 10 leaves")
    check(shown_tree(reader), cases(reader)[0])
    # Some leaves now have an edge at a whole number. The slider must still never stop on a case.
    for feature in "01":
        reader.part("feature").select_option(feature)
        for leaf in range(10):
            reader.part("leaf").select_option(index=leaf)
            assert float(reader.part("cut").input_value()) % 1 == 0.5


def test_a_passing_mouse_changes_nothing(reader):
    reader.part("leaf").select_option("B")
    reader.part("cut").fill("7.5")
    before = reader.part("preview").inner_text()
    assert before.startswith("Splitting B at X₁ < 7.5")
    reader.page.mouse.move(*point(reader, 9, 9))
    reader.page.mouse.move(*point(reader, 2, 2), steps=5)
    assert reader.part("preview").inner_text() == before
    reader.press("Split")
    expect(reader.part("message")).to_contain_text("Split B at X₁ < 7.5")


def test_a_pruned_tree_grows_again_and_undo_brings_back_the_whole(reader):
    reader.press("Grow to 10 leaves")
    whole = shown_tree(reader)
    for grow in (lambda: reader.press("Best split"), lambda: reader.page.mouse.click(*point(reader, 8.5, 5))):
        reader.part("alpha").press("End")
        reader.part("feature").select_option("0")
        expect(reader.part("leaf").locator("option")).to_have_text(["A"])
        grow()
        assert shape(shown_tree(reader))[2:] == (None, None)
        reader.press("Undo")
        assert shown_tree(reader) == whole
    reader.part("alpha").press("End")
    reader.press("Undo")
    assert shown_tree(reader) == whole


def test_a_double_click_makes_one_split_or_undoes_one(reader):
    def size():
        return reader.part("map").locator(".oob-region").count()

    reader.part("best").dblclick()
    assert size() == 4
    reader.part("undo").dblclick()
    assert size() == 3
    reader.page.mouse.dblclick(*point(reader, 2.4, 5))
    assert size() == 4
    expect(reader.part("message")).to_contain_text("Split A at X₁ < 2.5")


def test_a_mouse_a_finger_and_the_keyboard_make_the_same_tree(reader):
    page, wanted = reader.page, (0, 5.5, (1, 5.5, None, None), (1, 5.5, None, None))
    reader.part("pattern").select_option("chessboard")
    for _ in range(3):
        reader.press("Best split")
    greedy = table(reader, "sequence")[0, 2]
    for press in (page.mouse.click, page.touchscreen.tap):
        reader.press("Start again")
        for feature, place in [("0", (5.4, 2)), ("1", (2, 5.6)), ("1", (9, 5.3))]:
            reader.part("feature").select_option(feature)
            press(*point(reader, *place))
        assert shape(shown_tree(reader)) == wanted
    assert table(reader, "sequence")[0, 2] < greedy  # as chapter 16 invites the reader to find

    reader.part("clear").press("Enter")
    for feature, leaf in [("Home", "Home"), ("End", "Home"), ("End", "End")]:
        reader.part("feature").press(feature)
        for key in ["Tab", leaf, "Tab", "Home", *["ArrowRight"] * 4, "Tab", "Enter"]:
            page.keyboard.press(key)
    assert shape(shown_tree(reader)) == wanted
    reader.part("alpha").press("End")
    assert shape(shown_tree(reader)) is None
    reader.assert_usable()


def test_impossible_splits_are_refused_and_any_change_can_be_undone(reader):
    reader.press("Start again")
    for _ in range(2):  # The second tap is in a leaf that is one column wide.
        reader.page.touchscreen.tap(*point(reader, 1.2, 5))
    expect(reader.part("message")).to_contain_text("each side needs a case")
    reader.press("Grow to 10 leaves")
    reader.press("Best split")
    expect(reader.part("message")).to_contain_text("stops at 10 leaves")
    reader.assert_usable()
    reader.press("Undo")
    assert shape(shown_tree(reader)) == (0, 1.5, None, None)


def test_on_paper_it_is_a_tree_and_its_regions_without_controls(reader):
    reader.page.emulate_media(media="print")
    expect(reader.page.get_by_text("This is a still view")).to_be_visible()
    expect(reader.part("tree").locator(".oob-leaf:visible")).to_have_count(3)
    expect(reader.page.locator(".oob-tree-explorer :is(button, input, select):visible")).to_have_count(0)
    # The PDF's style sheet defines only some of the theme's colours.
    reader.page.add_style_tag(content=".oob-widget { --pst-color-on-background: initial }")
    expect(reader.page.locator(".oob-case circle").first).to_have_css("fill", "rgb(255, 255, 255)")
