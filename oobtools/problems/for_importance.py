"""A student's numbers for the assignment on importance."""

import numpy as np

from oobtools.problems.draws import Draws
from oobtools.problems.sheet import Block, Sheet, Table, numbered

FEATURES = ["age", "mileage", "region"]


class Importance(Sheet):
    tree: np.ndarray
    split_on: np.ndarray
    before: np.ndarray
    after: np.ndarray
    leaf_values: np.ndarray
    X: np.ndarray
    y: np.ndarray
    order: np.ndarray
    baseline: np.ndarray
    permuted: np.ndarray
    full: int
    without_each: np.ndarray
    without_group: int
    group_permuted: int

    def blocks(self) -> list[Block]:
        (young_low, young_high), (old_low, old_high) = self.leaf_values
        fits = ["all features", "refitted without height", "refitted without weight", "refitted without both"]
        errors = [self.full, *self.without_each, self.without_group, self.group_permuted]
        return [
            "Question 1: every split in a forest of three trees.",
            Table(
                {"tree": self.tree, "feature": self.split_on, "node's RSS": self.before, "children's RSS": self.after}
            ),
            f"Questions 2 and 3: another tree. Under age 30 it predicts {young_low} if mileage is under 10, and "
            f"otherwise {young_high}. From age 30 it predicts {old_low} if mileage is under 10, and otherwise "
            f"{old_high}. These are its OOB cases:",
            numbered(
                "case", {"age": self.X[:, 0], "mileage": self.X[:, 1], "y": self.y, "takes age from": self.order + 1}
            ),
            "Questions 4 and 5: each tree's MSE on its own OOB cases.",
            numbered("tree", {"intact": self.baseline, "age shuffled": self.permuted}),
            "Question 6: test MSEs.",
            Table({"model": [*fits, "all features, with both shuffled"], "MSE": errors}),
        ]


def importance(student_id: str) -> Importance:
    draw = Draws("importance", student_id)
    # One feature is used twice in a tree, and two are missing from some tree.
    a, b, c = draw.shuffled(FEATURES)
    split_on = np.array([a, b, a, b, a, a, c])
    before, after = [], []
    for n_splits in (3, 2, 2):
        rss = 10 * draw.integer(80, 99)
        for _ in range(n_splits):
            before.append(rss)
            after.append(rss - 3 * draw.integer(rss // 25, rss // 12))
            rss = after[-1] * draw.integer(55, 75) // 100

    # The shuffle is one cycle through a young and an old driver at each mileage, and a fifth driver.
    low = draw.integer(8, 14)
    leaf_values = np.array([[low + draw.integer(10, 14), low + draw.integer(34, 40)], [low, low + draw.integer(5, 8)]])
    cases = [(0, 0, -1), (1, 1, 1), (0, 1, 1), (1, 0, -1), (1, 1, -1)]  # (old, high mileage, sign of the error)
    places = draw.shuffled(range(5))
    X, y, order = np.zeros((5, 2), dtype=int), np.zeros(5, dtype=int), np.zeros(5, dtype=int)
    for k, (old, far, sign) in enumerate(cases):
        X[places[k]] = draw.integer(18, 28) + 25 * old, draw.integer(3, 8) + 10 * far
        y[places[k]] = leaf_values[old, far] + sign * (3 if k == 2 else draw.integer(1, 2))
        order[places[k]] = places[(k + 1) % 5]

    baseline, full = draw.integers(60, 95, 4), draw.integer(200, 300)
    rises = draw.shuffled([-draw.integer(2, 5), draw.integer(7, 10), draw.integer(11, 15), draw.integer(18, 24)])
    return Importance(
        student_id,
        np.array([1, 1, 1, 2, 2, 3, 3]),
        split_on,
        np.array(before),
        np.array(after),
        leaf_values,
        X,
        y,
        order,
        baseline,
        baseline + rises,
        full,
        without_each=full + draw.integers(2, 9, 2),
        without_group=full + draw.integer(40, 70),
        group_permuted=full + draw.integer(85, 130),
    )
