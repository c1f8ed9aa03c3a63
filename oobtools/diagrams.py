"""Draw a small decision tree, and the regions into which it divides two predictors."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from matplotlib.axes import Axes
from sklearn.tree import DecisionTreeRegressor

from oobtools.plots import BLUE, GREY

_NODE = {"boxstyle": "round,pad=0.25", "facecolor": "white", "edgecolor": GREY}
_LEAF = {"boxstyle": "round,pad=0.3", "color": BLUE}
_BOX = {"boxstyle": "round,pad=0.3", "facecolor": "#dcecf7", "edgecolor": GREY}
_BACKING = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.85}


@dataclass(frozen=True)
class Split:
    """An internal node. Each child is another split, or the text of a leaf.

    A case goes left if its `feature` is below `cut`. If `cut` is text, it is the rest of the node's label.
    `box` is what `boxed_tree` writes above the label.
    """

    feature: str
    cut: float | str
    left: "Split | str"
    right: "Split | str"
    box: str = ""

    @property
    def label(self) -> str:
        return f"{self.feature}{self.cut}" if isinstance(self.cut, str) else f"{self.feature} < {self.cut:g}"


def from_fitted(model: DecisionTreeRegressor, names: Sequence[str], digits: int = 0) -> Split | str:
    """A fitted regression tree, with each leaf's mean to so many `digits`."""
    nodes = model.tree_

    def describe(node: int) -> Split | str:
        left, right = nodes.children_left[node], nodes.children_right[node]
        if left == right:
            return f"{nodes.value[node].item():.{digits}f}"
        return Split(names[nodes.feature[node]], nodes.threshold[node], describe(left), describe(right))

    return describe(0)


def tree(root: Split | str, ax: Axes, *, answers: bool = True, yes_left: bool = True, size: float = 12) -> Axes:
    """The tree from the root down, with its leaves evenly spaced. `answers` marks the branches yes and no."""
    marks = ("yes", "no") if yes_left else ("no", "yes")
    leaf_depths: list[int] = []

    def draw(node: Split | str, depth: int) -> float:
        """Draw a node and all below it, and return how far across it stands."""
        if isinstance(node, str):
            across = len(leaf_depths)
            leaf_depths.append(depth)
            ax.text(across, depth, node, ha="center", va="center", size=size, color="white", bbox=_LEAF)
            return across
        left, right = draw(node.left, depth + 1), draw(node.right, depth + 1)
        middle = (left + right) / 2
        ax.plot([left, middle, right], [depth + 1, depth, depth + 1], color=GREY)
        ax.text(middle, depth, node.label, ha="center", va="center", size=size, bbox=_NODE)
        if answers:
            for child, answer in zip((left, right), marks, strict=True):
                ax.text((child + middle) / 2, depth + 0.5, answer, ha="center", va="center", bbox=_BACKING)
        return middle

    draw(root, 0)
    ax.set(xlim=(-0.55, len(leaf_depths) - 0.45), ylim=(max(leaf_depths) + 0.35, -0.35))
    ax.axis("off")
    return ax


def boxed_tree(root: Split, ax: Axes) -> Axes:
    """The tree as R's rpart.plot draws it: a box at every node, level leaves, and yes and no at the root alone."""
    floor, leaves = _height(root), count()

    def write(across: float, depth: float, words: str, **look: object) -> None:
        ax.text(across, depth, words, ha="center", va="center", size=12).set(**look)

    def draw(node: Split | str, depth: int) -> tuple[float, int]:
        """Draw a node and all below it, and return where its box stands."""
        if isinstance(node, str):
            place = next(leaves)
            write(place, floor, node, bbox=_BOX)
            return place, floor
        (left, left_depth), (right, right_depth) = draw(node.left, depth + 1), draw(node.right, depth + 1)
        middle, bar = (left + right) / 2, depth + 0.5
        ax.plot([left, left, right, right], [left_depth, bar, bar, right_depth], color=GREY)
        write(middle, depth, node.box, bbox=_BOX)
        write(middle, bar - 0.1, node.label, weight="bold")
        if node is root:
            write(left, bar, "yes", style="italic", bbox=_NODE)
            write(right, bar, "no", style="italic", bbox=_NODE)
        return middle, depth

    draw(root, 0)
    ax.set(xlim=(-0.55, next(leaves) - 0.45), ylim=(floor + 0.35, -0.35))
    ax.axis("off")
    return ax


def _height(node: Split | str) -> int:
    return 0 if isinstance(node, str) else 1 + max(_height(node.left), _height(node.right))


def regions(root: Split | str, ax: Axes, across: str, *, labels: bool = True) -> Axes:
    """The cuts of a tree on two numeric predictors, within the axes' present limits. The first cut is the heaviest.

    `across` names the predictor on the horizontal axis. `labels` writes each leaf's text in its region.
    """

    def draw(node: Split | str, x: tuple[float, float], y: tuple[float, float]) -> None:
        if isinstance(node, str):
            if labels:
                ax.text(sum(x) / 2, sum(y) / 2, node, ha="center", va="center", size=12, weight="bold", bbox=_BACKING)
            return
        cut, width = float(node.cut), 2.6 if node is root else 1.3
        if node.feature == across:
            ax.vlines(cut, *y, color="black", linewidth=width)
            draw(node.left, (x[0], cut), y)
            draw(node.right, (cut, x[1]), y)
        else:
            ax.hlines(cut, *x, color="black", linewidth=width)
            draw(node.left, x, (y[0], cut))
            draw(node.right, x, (cut, y[1]))

    ax.autoscale(False)
    draw(root, ax.get_xlim(), ax.get_ylim())
    ax.spines[:].set_visible(True)
    return ax
