"""Reading a question's pictures from where their marks are, as an eye would. Nothing here uses oobtools."""

import operator
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from xml.etree import ElementTree

import numpy as np


def parsed(svg):
    return ElementTree.fromstring(svg.replace(' xmlns="http://www.w3.org/2000/svg"', ""))


def description(svg):
    return parsed(svg).findtext("desc")


COMPARISONS = {"<": operator.lt, ">": operator.gt}
COMPARISONS |= {"≤": operator.le, "<=": operator.le, "≥": operator.ge, ">=": operator.ge}


@dataclass(eq=False)
class Drawn:
    """A node of a drawn tree. `marks` are the words over its two branches, and `yes` is the branch that they give."""

    text: str
    box: tuple
    marks: tuple
    yes: int | None
    children: tuple

    def nodes(self):
        return [self, *(node for child in self.children for node in child.nodes())]

    def leaves(self):
        return [node for node in self.nodes() if not node.children]

    def splits(self):
        return [node for node in self.nodes() if node.children]

    @property
    def sign(self):
        return self.text.split()[1]

    def numbers(self, case):
        """The case's value and the cut, at a split on a number. A case gives the value of a symbolic cut too."""
        name, sign, cut = self.text.split(" ", 2)
        return (float(case[name]), float(case.get(cut, cut))) if sign in COMPARISONS else None

    def meets(self, case):
        if numbers := self.numbers(case):
            return COMPARISONS[self.sign](*numbers)
        name, _, levels = self.text.split(" ", 2)
        return case[name] in re.split(",| or ", levels)

    def branch(self, case):
        return self.yes if self.meets(case) else 1 - self.yes

    def path(self, case):
        return [self, *self.children[self.branch(case)].path(case)] if self.children else [self]

    def leaf(self, case):
        return self.path(case)[-1]


def tree(svg):
    """Follows the branches that are drawn: each is a stem, and a bar with a drop at each end."""
    root, texts = parsed(svg), defaultdict(list)
    for text in root.findall("text"):
        texts[text.get("class"), text.get("x")].append((float(text.get("y")), text.text))
    branches = re.findall(r"M([\d.]+) \d+V\d+M([\d.]+) \d+V(\d+)H([\d.]+)V", root.find("path").get("d"))
    below = {x: (int(bar), sorted([one, other], key=float)) for x, one, bar, other in branches}

    def node(x, yes):
        bar, ends = below.get(x, (0, ()))
        marks = tuple(word for end in ends for y, word in texts["key", end] if 0 < bar - y < 15)
        # A split with no marks follows those above it.
        yes = marks.index("yes") if marks else yes
        words, box = (tuple(line for _, line in sorted(texts[kind, x])) for kind in (None, "box"))
        return Drawn(" ".join(words), box, marks, yes, tuple(node(end, yes) for end in ends))

    return node(min(below, key=below.get), None)


class Plot:
    """Marks, in the units that the ticks give. An axis whose ticks are symbols is taken to run from 0 to 10."""

    def __init__(self, svg):
        self.root = parsed(svg)
        frame = self.root.find("path").get("d")
        left, top, right, bottom = map(float, re.match(r"M(\d+) (\d+)H(\d+)V(\d+)", frame).groups())
        places = [re.findall(r"M([\d.]+) \d+v4", frame), re.findall(r"M\d+ ([\d.]+)h-4", frame)]
        # The name that is turned on its side is that of the axis which runs up.
        names = [text for text in self.root.findall("text") if not text.get("class")]
        self.names = [text.text for text in sorted(names, key=lambda text: "transform" in text.attrib)]
        self.scales, self.symbols = [], {}
        for k, (axis, ends) in enumerate({"across": (left, right), "up": (bottom, top)}.items()):
            labels = [text.text for text in self.root.find(f"g[@class='{axis}']")]
            pixels = np.array(places[k], float)
            if labels[0][0].isalpha():
                self.scales.append(np.polyfit(ends, (0, 10), 1))
                values = np.polyval(self.scales[k], pixels)
                self.symbols |= {label: (self.names[k], value) for label, value in zip(labels, values, strict=True)}
            else:
                self.scales.append(np.polyfit(pixels, np.array(labels, float), 1))

    def at(self, x, y):
        return tuple(float(a * float(pixel) + b) for (a, b), pixel in zip(self.scales, (x, y), strict=True))

    def points(self, text):
        return [self.at(x, y) for x, y in re.findall(r"([\d.]+),([\d.]+)", text)]

    def marks(self, kind):
        return [point for path in self.root.findall(f"path[@class='{kind}']") for point in self.points(path.get("d"))]

    @cached_property
    def lines(self):
        ends = [(round(x), round(y)) for x, y in self.marks("lines")]
        return list(zip(ends[::2], ends[1::2], strict=True))

    @cached_property
    def values(self):
        return {self.at(text.get("x"), text.get("y")): text.text for text in self.root.findall("text[@class='value']")}

    def marked_dots(self):
        """Each dot, with the number that is written just above it."""
        values = self.values

        def above(x, y):
            return min(
                (place for place in values if abs(place[0] - x) < 0.1 and place[1] > y), key=lambda place: place[1]
            )

        return {dot: float(values[above(*dot)]) for dot in self.marks("dots")}

    def shapes(self, tag):
        return [self.points(shape.get("points")) for shape in self.root.findall(tag)]

    def curves(self):
        groups = self.root.findall("g[@class='curve']")
        return {group.findtext("text"): np.array(self.points(group.find("polyline").get("points"))) for group in groups}

    def together(self, a, b):
        """Whether no line comes between two points. That puts them in one region, if the regions are rectangles."""

        def side(p, q, r):
            return (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])

        return not any(side(a, b, p) * side(a, b, q) <= 0 and side(p, q, a) * side(p, q, b) < 0 for p, q in self.lines)

    def value_at(self, point):
        (value,) = (value for place, value in self.values.items() if self.together(place, point))
        return value
