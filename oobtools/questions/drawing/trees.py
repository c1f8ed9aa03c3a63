"""A drawn tree: plain, or with a box at every node as R's rpart.plot draws it."""

from collections.abc import Mapping, Sequence
from textwrap import wrap

from oobtools.questions.drawing.svg import BLUE, FULL, INK, element, picture, pixel, text
from oobtools.questions.tree import Node

_LINE = 15  # the height of a line of text
_DROP = 10  # the length of a branch
_LETTERS = 12  # in a line of a rule
_BOX_WIDTH, _BOX_HEIGHT = 44, 2 * _LINE + 4


def draw_tree(root: Node, labels: Mapping[Node, str], width: int = FULL, title: str = "") -> str:
    """A node shows its label, whose lines are kept, or else its rule. A rule's branches are marked yes and no."""
    lines = {
        node: labels[node].splitlines() if node in labels else wrap(str(node.rule), _LETTERS) for node in root.nodes()
    }
    marked = [node for node in root.splits() if node not in labels]
    across = _across(root, width)
    words = [text(width / 2, 9, title, font_weight="bold", class_="title")] if title else []
    branches = []
    top = 22 if title else 2
    for level in _levels(root):
        bar = top + _LINE * max(len(lines[node]) for node in level) + (_LINE + 2 if marked else 10)
        for node in level:
            weight = {} if node.children else {"font_weight": "bold"}
            words += [text(across[node], top + _LINE * (k + 0.5), line, **weight) for k, line in enumerate(lines[node])]
            if node.children:
                ends = [bar + _DROP] * 2
                branches.append(_fork(node, across, top + _LINE * len(lines[node]) + 1, bar, ends))
            if node in marked:
                words += _marks(node, across, bar)
        top = bar + _DROP + 2
    height = top - _DROP - _LINE - 2 if marked else top - _DROP - 8
    parts = [element("path", d="".join(branches), fill="none", stroke=INK), *words]
    shown = {node: f"reads “{' '.join(lines[node])}”" for node in root.nodes()}
    return picture(title or "A tree", _described(root, shown, marked), width, height, parts)


def draw_boxes(root: Node, boxes: Mapping[Node, tuple[str, str]]) -> str:
    """Each node is a box of two lines, with its rule beneath. The leaves are level, and only the root is marked."""
    across = _across(root, FULL)
    storey = _BOX_HEIGHT + _LINE + _DROP + 6
    levels = _levels(root)
    # The root's marks take a line of their own.
    depths = [2, *(2 + _LINE + storey * depth for depth in range(1, len(levels)))]
    tops = {
        node: top if node.children else depths[-1] for top, level in zip(depths, levels, strict=True) for node in level
    }
    branches, parts, shown = [], [], {}
    for node in root.nodes():
        x, top = across[node], tops[node]
        size = {"width": _BOX_WIDTH, "height": _BOX_HEIGHT, "rx": 7}
        parts.append(element("rect", "", x=x - _BOX_WIDTH / 2, y=top, **size, fill=BLUE, fill_opacity=0.2, stroke=INK))
        parts += [text(x, top + 2 + _LINE * (k + 0.5), line, class_="box") for k, line in enumerate(boxes[node])]
        shown[node] = "has a box with {} above {}".format(*boxes[node])
        if node.rule:
            under = top + _BOX_HEIGHT + _LINE + 2
            bar = under + 4 + _LINE * (node is root)
            parts.append(text(x, under - _LINE / 2, str(node.rule), font_weight="bold"))
            branches.append(_fork(node, across, under, bar, [tops[child] for child in node.children]))
            shown[node] += f", and under that reads “{node.rule}”"
            if node is root:
                parts += _marks(node, across, bar)
    parts.insert(0, element("path", d="".join(branches), fill="none", stroke=INK))
    return picture("A tree", _described(root, shown, [root]), FULL, depths[-1] + _BOX_HEIGHT + 2, parts)


def _levels(root: Node) -> list[list[Node]]:
    levels = [[root]]
    while below := [child for node in levels[-1] for child in node.children]:
        levels.append(below)
    return levels


def _across(root: Node, width: int) -> dict[Node, float]:
    """A split stands over the gap between its two branches, so that labels on one level can't meet."""
    leaves = root.leaves()
    spacing = width / len(leaves)
    places = {leaf: spacing * (place + 0.5) for place, leaf in enumerate(leaves)}
    return places | {node: spacing * leaves.index(node.children[1].leaves()[0]) for node in root.splits()}


def _fork(node: Node, across: Mapping[Node, float], top: int, bar: int, ends: Sequence[int]) -> str:
    """A stem down to a bar, and a branch down from each end of that."""
    left, right = (pixel(across[child]) for child in node.children)
    return f"M{pixel(across[node])} {top}V{bar}M{left} {ends[0]}V{bar}H{right}V{ends[1]}"


def _answers(node: Node) -> tuple[str, str]:
    return ("yes", "no") if node.rule and node.rule.yes_left else ("no", "yes")


def _marks(node: Node, across: Mapping[Node, float], bar: int) -> list[str]:
    return [
        text(across[child], bar - 9, answer, font_style="italic", class_="key")
        for child, answer in zip(node.children, _answers(node), strict=True)
    ]


def _described(root: Node, shown: Mapping[Node, str], marked: Sequence[Node]) -> str:
    numbers = {node: number for number, node in enumerate(root.nodes(), 1)}
    sentences = ["A tree, with node 1 at the top."]
    for node, number in numbers.items():
        if node.children:
            left, right = (numbers[child] for child in node.children)
            first, second = (f" ({answer})" if node in marked else "" for answer in _answers(node))
            sentences.append(f"Node {number} {shown[node]}.")
            sentences.append(f"It leads left{first} to node {left} and right{second} to node {right}.")
        else:
            sentences.append(f"Node {number} is a leaf, and {shown[node]}.")
    return " ".join(sentences)
