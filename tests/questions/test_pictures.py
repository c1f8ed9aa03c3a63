"""Pictures fit a phone, follow the page's colours, and say in words just what they show."""

import re

import numpy as np
import pytest
from support.pictures import Plot, description, parsed, tree
from support.sweep import sweep

from oobtools.questions import FAMILIES
from oobtools.questions.drawing.svg import BLUE, GREEN, ORANGE

PICTURED = [name for name, family in FAMILIES.items() if family.example.figures]
# Words that would do the reader's work for them.
TELLING = r"possible|parallel|rectangle|slop|diagonal|parabola|least|lowest|best|weakest|overfit|boost|forest|answer"


def pictures(name):
    return [svg for q in sweep(name)[:15] for svg in (*q.figures, *q.choices) if svg.startswith("<svg")]


def test_there_are_many_families_with_pictures():
    assert len(PICTURED) >= 12
    assert any(FAMILIES[name].example.choices[0].startswith("<svg") for name in PICTURED)


@pytest.mark.parametrize("name", PICTURED)
def test_the_pictures_are_drawn_afresh(name):
    assert len({question.figures for question in sweep(name)}) > 0.6 * len(sweep(name))


@pytest.mark.parametrize("name", PICTURED)
def test_a_picture_is_small_and_takes_the_ink_of_the_page(name):
    for svg in pictures(name):
        root = parsed(svg)
        assert float(root.get("width")) <= 296 and float(root.get("font-size")) >= 12 and len(svg) < 5000
        assert set(re.findall(r'(?:fill|stroke)="([^"]+)"', svg)) <= {"none", "currentColor", BLUE, ORANGE, GREEN}
        assert root.get("role") == "img" and root.get("aria-label")


@pytest.mark.parametrize("name", PICTURED)
def test_the_words_say_what_is_drawn_and_no_more(name):
    for svg in pictures(name):
        words = description(svg)
        assert not re.search(TELLING, words, re.I), words
        if words.startswith("A tree"):
            nodes = tree(svg).nodes()
            assert re.findall("“(.+?)”", words) == [node.text for node in nodes if node.text]
            assert re.findall(r"box with (\S+) above (\S+?)[,.]", words) == [node.box for node in nodes if node.box]
            splits = [node for node in nodes if node.children]
            links = [tuple(str(nodes.index(child) + 1) for child in node.children) for node in splits]
            assert re.findall(r"left.*? to node (\d+) and right.*? to node (\d+)", words) == links
            marks = re.findall(r"left(?: \((\w+)\))? to node \d+ and right(?: \((\w+)\))?", words)
            assert marks == [node.marks or ("", "") for node in splits]
            continue
        plot = Plot(svg)
        assert re.match(r"Across is {}, .*?\. Up is {}, ".format(*map(re.escape, plot.names)), words)
        if plot.symbols:
            assert re.findall(r"(?:passes|then) (t\d)", words) == list(plot.symbols)
            places = {"start": 0, "end": 10} | {symbol: round(value) for symbol, (_, value) in plot.symbols.items()}
            assert not re.search(r"\b\d", words)
            words = re.sub(r"\b(start|end|t\d)\b", lambda found, places=places: str(places[found[0]]), words)
        for *corners, value in re.findall(r"region from \((\d+), (\d+)\) to \((\d+), (\d+)\) reads (\w+)", words):
            assert plot.value_at(np.array(corners, float).reshape(2, 2).mean(axis=0)) == value
        marks = [point for kind in ("dots", "squares", "cross", "lines") for point in plot.marks(kind)]
        outlines = [*plot.shapes("polygon"), *plot.shapes("polyline"), *plot.curves().values()]
        drawn = np.array([*marks, *(point for outline in outlines for point in outline)]).reshape(-1, 2)
        told = re.sub(r"(The region|A shaded disc) .*?\.( |$)", "", words)
        said = np.array(re.findall(r"\(([\d.]+), ([\d.]+)\)", told), float).reshape(-1, 2)
        pixel = np.abs([slope for slope, _ in plot.scales])
        near = (np.abs(said[:, None] - drawn) < 0.06 + pixel / 5).all(axis=2)
        assert near.any(axis=1).all() and near.any(axis=0)[: len(marks)].all(), words
        assert all(value in words for value in plot.values.values())


@pytest.mark.parametrize("colour", [BLUE, ORANGE, GREEN])
@pytest.mark.parametrize("page", ["#ffffff", "#222832"])
def test_each_colour_stands_out_in_both_modes(colour, page):
    def luminance(code):
        channels = np.array(list(bytes.fromhex(code[1:]))) / 255
        return ((channels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722] + 0.05

    assert abs(np.log(luminance(colour) / luminance(page))) >= np.log(3)
