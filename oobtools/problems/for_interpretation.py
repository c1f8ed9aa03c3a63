"""A student's numbers for the assignment on curves, attribution and proximity."""

import numpy as np

from oobtools.problems.draws import Draws
from oobtools.problems.sheet import Block, Sheet, Table, by_model, listed, numbered


class Interpretation(Sheet):
    coefficients: np.ndarray
    X: np.ndarray
    grid: np.ndarray
    worth: np.ndarray
    leaves: np.ndarray
    inbag: np.ndarray

    def blocks(self) -> list[Block]:
        a, b, c, d = self.coefficients
        fixed = [known for size in range(4) for known in reversed(list(np.ndindex(2, 2, 2))) if sum(known) == size]
        features = np.array(["age", "mileage", "region"])
        names = [listed(features[np.array(known, dtype=bool)]) or "none" for known in fixed]
        marked = np.char.add(self.leaves.astype(str), np.where(self.inbag == 0, " (out)", ""))
        return [
            f"Questions 1 and 2: the model predicts {a} + {b} × band + {c} × band × urban + {d} × claims².",
            numbered("case", dict(zip(["band", "urban", "claims"], self.X.T, strict=True))),
            "Question 3: another model's mean prediction over the background, with some features fixed at one "
            "driver's values.",
            Table({"features fixed": names, "mean prediction": [self.worth[known] for known in fixed]}),
            "Questions 4 and 5: each case's leaf in each tree, and whether the case is out of bag for that tree.",
            numbered("case", by_model(marked, "tree")),
        ]


def interpretation(student_id: str) -> Interpretation:
    draw = Draws("interpretation", student_id)
    coefficients = np.array([10 * draw.integer(5, 15), draw.integer(4, 12), 5 * draw.integer(2, 6), draw.integer(3, 8)])
    # Case 1 is urban, and every band has a case.
    others = draw.shuffled(zip(draw.shuffled([1, 2, 3, draw.integer(1, 3)]), [0, 0, 0, 1], [0, 0, 1, 4], strict=True))
    X = np.array([(draw.integer(1, 3), 1, draw.integer(1, 2)), *others])

    # Multiples of 6 make every share a whole number. The three-way term sets orders apart from subsets.
    age, mileage, region = np.indices((2, 2, 2))
    main, pairs = (
        draw.shuffled([draw.integer(-6, -2), draw.integer(2, 5), draw.integer(12, 16)]),
        draw.integers(1, 4, 2),
    )
    effects = main[0] * age + main[1] * mileage + main[2] * region + pairs[0] * age * mileage - pairs[1] * age * region
    worth = 10 * draw.integer(30, 60) + 6 * (effects + draw.choice([-4, -2, 2, 4]) * age * mileage * region)
    return Interpretation(student_id, coefficients, X, np.array([1, 2, 3]), worth, *_leaves(draw))


def _leaves(draw: Draws) -> tuple[np.ndarray, np.ndarray]:
    """Six cases in eight trees. Case 1 is out of bag for four trees, and shares two or three with each other case."""
    out = np.array(
        [
            [int(mark) for mark in row]
            for row in ("11110000", "11001000", "01110100", "10010010", "00110001", "11000000")
        ]
    )
    patterns = draw.shuffled(["10001101", "01100010", "11111001", "00100100", "10110110"])
    together = np.array([[1] * 8] + [[int(mark) for mark in row] for row in patterns], dtype=bool)
    own = np.array(draw.shuffled([2, 3, 4, 5, 2, 3, 4, 5]))
    leaves = np.where(together, own, own + np.array([draw.choice([-1, 1]) for _ in range(48)]).reshape(6, 8))
    inbag = 1 - out
    for sample in inbag.T:
        draw.fill(sample)
    cases, trees = [0, *draw.shuffled(range(1, 6))], draw.shuffled(range(8))
    return leaves[np.ix_(cases, trees)], inbag[np.ix_(cases, trees)]
