"""A student's numbers for the assignment on growing, pruning and boosting trees."""

import numpy as np

from oobtools.problems.draws import Draws
from oobtools.problems.sheet import Block, Outline, Sheet, Table, numbered

REGIONS = ["north", "south", "east", "west"]


class Trees(Sheet):
    # Questions 1 and 2
    x: np.ndarray
    y: np.ndarray
    cut: float
    # Questions 3 and 4: a row for each child, and a column for each class
    counts: np.ndarray
    # Question 5
    age_cuts: np.ndarray
    mileage_cut: int
    named_regions: list[str]
    leaf_values: np.ndarray
    ages: np.ndarray
    mileages: np.ndarray
    regions: list[str]
    # Questions 6 and 7: the nodes A to D, and then the five leaves
    node_rss: np.ndarray
    alpha: int
    # Question 8
    claims: np.ndarray
    current: np.ndarray
    goes_left: np.ndarray
    shrinkage: float

    def blocks(self) -> list[Block]:
        claimed, claim_free = self.counts.T
        return [
            f"Questions 1 and 2: seven claims. The split is x < {self.cut}.",
            numbered("case", {"x": self.x, "y": self.y}),
            "Questions 3 and 4: the policies in the two children of a split.",
            Table({"child": ["left", "right"], "with a claim": claimed, "without": claim_free}),
            "Question 5: a regression tree, and five drivers.",
            self._fitted_tree(),
            numbered("driver", {"age": self.ages, "mileage": self.mileages, "region": self.regions}),
            "Questions 6 and 7: another tree. Each node shows the RSS that its cases would have if it were a leaf. "
            f"For question 7, α = {self.alpha}.",
            self._tree_to_prune(),
            f"Question 8: the shrinkage parameter is {self.shrinkage}.",
            numbered(
                "case",
                {
                    "y": self.claims,
                    "prediction so far": self.current,
                    "leaf of the new tree": np.where(self.goes_left, "left", "right"),
                },
            ),
        ]

    def _fitted_tree(self) -> Outline:
        def split(question: str, yes: Outline, no: Outline) -> Outline:
            answers = Outline(f"yes: {yes.label}", yes.children), Outline(f"no: {no.label}", no.children)
            return Outline(f"{question}?", answers)

        first, second, third, fourth, fifth = (Outline(f"predict {value}") for value in self.leaf_values)
        young = split(f"region is {' or '.join(self.named_regions)}", first, second)
        far = split(f"age < {self.age_cuts[1]}", fourth, fifth)
        return split(f"age < {self.age_cuts[0]}", young, split(f"mileage < {self.mileage_cut}", third, far))

    def _tree_to_prune(self) -> Outline:
        def node(k: int, *children: Outline) -> Outline:
            name = f"node {'ABCD'[k]}" if children else "leaf"
            return Outline(f"{name}: RSS {self.node_rss[k]}", children)

        return node(0, node(1, node(4), node(5)), node(2, node(6), node(3, node(7), node(8))))


def trees(student_id: str) -> Trees:
    draw = Draws("trees", student_id)
    numbers = (*_split(draw), _counts(draw), *_fitted(draw), *_to_prune(draw), *_boosting(draw))
    return Trees(student_id, *numbers)


def _split(draw: Draws) -> tuple[np.ndarray, np.ndarray, float]:
    """Three cases on one side and four on the other. Each side's mean is whole, and is not its median."""
    three = draw.choice([(-4, 1, 3), (-3, -1, 4), (-5, 2, 3), (-3, -2, 5)])
    four = draw.choice([(-6, 1, 2, 3), (-3, -2, -1, 6), (-5, -2, 0, 7), (-7, 0, 2, 5)])
    low = draw.integer(25, 45)
    means = draw.shuffled([low, low + draw.integer(15, 24)])
    sides = zip(means, draw.shuffled([three, four]), strict=True)
    left, right = (mean + np.array(draw.shuffled(spread)) for mean, spread in sides)
    x = np.cumsum(draw.integers(1, 3, 7))
    return x, np.concatenate([left, right]), float(x[len(left) - 1] + x[len(left)]) / 2


def _counts(draw: Draws) -> np.ndarray:
    """A small child, and a large one that leans the other way. No two mistakes agree within these ranges."""
    small = [draw.integer(4, 6), draw.integer(12, 19)]
    large = [draw.integer(24, 33), draw.integer(19, 23)]
    return np.array(draw.shuffled([small, large]))


def _fitted(draw: Draws) -> tuple[np.ndarray, int, list[str], np.ndarray, np.ndarray, np.ndarray, list[str]]:
    young, old, far = draw.integer(24, 32), draw.integer(50, 65), draw.integer(8, 15)
    first, second, *others = draw.shuffled(REGIONS)
    leaf_values = np.array(draw.sample(range(200, 1000, 10), 5))
    # Two drivers lie exactly on a cut, and one lives in the second of the regions that the tree names.
    drivers = [
        (young - draw.integer(1, 5), far + draw.integer(1, 6), second),
        (young - draw.integer(1, 5), far - draw.integer(1, 5), draw.choice(others)),
        (young, far - draw.integer(1, 5), draw.choice(REGIONS)),
        (draw.integer(young + 3, old - 3), far, draw.choice(REGIONS)),
        (old + draw.integer(1, 12), far + draw.choice([-4, -2, 3, 5]), first),
    ]
    ages, mileages, regions = zip(*draw.shuffled(drivers), strict=True)
    return np.array([young, old]), far, [first, second], leaf_values, np.array(ages), np.array(mileages), list(regions)


def _to_prune(draw: Draws) -> tuple[np.ndarray, int]:
    """Either B's split saves too little for alpha, or those of C and D together do."""
    if draw.choice([True, False]):
        saved_b, saved_c, saved_d = draw.integer(10, 26, 2), draw.integer(64, 80, 2), draw.integer(48, 60, 2)
    else:
        saved_b, saved_c, saved_d = draw.integer(50, 70, 2), draw.integer(8, 18, 2), draw.integer(24, 40, 2)
    leaves = draw.integers(20, 60, 5)
    b = leaves[0] + leaves[1] + saved_b
    d = leaves[3] + leaves[4] + saved_d
    c = leaves[2] + d + saved_c
    a = b + c + draw.integer(200, 300, 2)
    return np.array([a, b, c, d, *leaves]), draw.integer(33, 45, 2)  # odd, so that it equals no saving


def _boosting(draw: Draws) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """The model is too low in one leaf and too high in the other, by a whole number on average."""
    sign, gap = draw.choice([-1, 1]), draw.integer(1, 3)
    pair = sign * draw.integer(5, 9) + np.array([-gap, gap])
    trio = -sign * draw.integer(4, 8) + np.array(draw.choice([(-3, 1, 2), (-2, -1, 3), (-4, 1, 3)]))
    order = draw.shuffled(range(5))
    current = draw.integer(30, 60) + 6 * draw.integers(0, 1, 5)
    goes_left = np.array([True, True, False, False, False])[order]
    return current + np.concatenate([pair, trio])[order], current, goes_left, draw.integer(1, 4) / 10
