"""The `{form}` directive."""

import shutil

import pytest
from playwright.sync_api import expect
from support import small_site
from support.reader import TOPICS

from oobtools.site import manuscript

pytestmark = pytest.mark.site


def links(html_dir):
    return [link["href"] for link in manuscript.open_page(html_dir, "book/intro").select(".oob-form a")]


def test_it_drills_just_its_families_and_leaves_the_readers_topics_alone(visit):
    practice = visit("practice")
    practice.only_topic("Decision trees")
    saved = practice.stored(TOPICS)
    reader = visit("intro")
    reader.assert_usable()
    reader.page.get_by_role("link", name="Practise: OOB regression;").click()
    expect(reader.part("request")).to_contain_text("2 kinds of question: OOB MSE; omission chance")
    asked = {reader.drill(right=True)[0] for _ in range(2)}
    before = reader.question()
    reader.page.reload()
    assert reader.question() == before
    assert asked | {reader.drill(right=True)[0] for _ in range(2)} == {"oob-mse", "omission-chance"}
    reader.assert_usable()
    reader.press("Go back to my topics")
    expect(reader.form()).to_contain_text("Decision trees")
    expect(reader.part("request")).to_be_empty()
    assert reader.stored(TOPICS) == saved


def test_an_address_that_names_no_family_gives_the_readers_own_topics(visit):
    reader = visit("practice")
    for query in ("families=<b>,constructor", "missed=", "topic=__proto__", "outcome=none"):
        reader.page.goto(f"{reader.page.url.split('?')[0]}?{query}")
        reader.form().wait_for()
        expect(reader.part("chooser")).to_be_visible()


def test_it_follows_the_contents_and_an_unknown_family_stops_the_build(site, tmp_path):
    assert links(site) == ["practice.html?families=oob-mse,omission-chance", "practice.html?families=oob-mse"]
    root = shutil.copytree(site.parents[1], tmp_path / "course")
    small_site.write_toc(root, ["book/intro", "book/02-inclusion", "book/practice"])
    assert links(small_site.build(root)) == ["practice.html?families=omission-chance"]
    (root / "book/intro.md").write_text("# Welcome\n\n```{form} oob-mse oob-msee\n```\n")
    with pytest.raises(AssertionError, match="unknown family of questions: oob-msee"):
        small_site.build(root, "--warningiserror")


def test_it_is_left_out_of_the_printed_book(site):
    assert "Practise" not in manuscript.chapters(site, small_site.PAGES)[0].html
