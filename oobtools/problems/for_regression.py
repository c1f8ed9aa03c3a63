"""A student's numbers for the assignment on OOB error for regression."""

import numpy as np

from oobtools.problems.draws import Draws
from oobtools.problems.sheet import Block, Sheet, by_model, numbered, samples_table


class Regression(Sheet):
    y: np.ndarray
    inbag: np.ndarray
    predictions: np.ndarray
    new_inbag: np.ndarray
    new_predictions: np.ndarray

    def blocks(self) -> list[Block]:
        return [
            "The bootstrap samples:",
            samples_table(self.inbag),
            "Each case's claim y, and every model's prediction of it, in hundreds of dollars:",
            numbered("case", {"y": self.y, **by_model(self.predictions)}),
            "For question 5 only, one more model:",
            numbered("case", {"times drawn": self.new_inbag, "its prediction": self.new_predictions}),
        ]


def regression(student_id: str) -> Regression:
    draw = Draws("regression", student_id)
    # A case is (the spread of its eligible predictions about their mean, the size of its miss). Cases with
    # more models miss by more and are more spread out. That, and the ranges of y, keep the mistaken errors apart.
    gap = draw.integer(1, 2)
    cases = [
        ((), 1),
        ((0,), draw.integer(2, 3)),
        ((0,), draw.integer(4, 5)),
        ((-gap, gap), draw.integer(6, 7)),
        (draw.choice([(-4, 1, 3), (-3, -1, 4), (-4, 0, 4)]), draw.integer(8, 10)),
        (draw.choice([(-5, 2, 3), (-3, -2, 5), (-5, 1, 4)]), draw.integer(11, 12)),
    ]
    signs = [1, 1, -1, *(draw.choice([-1, 1]) for _ in range(3))]
    order = draw.shuffled(range(len(cases)))
    inbag = draw.inbag_with_counts([len(cases[k][0]) for k in order], 5)
    y = np.array([draw.integer(35, 70) if k else draw.integer(25, 30) for k in order])
    predictions = np.repeat(y[:, None], 5, axis=1)  # In-bag models have seen the case, so they come close.
    for i, k in enumerate(order):
        spread, miss = cases[k]
        predictions[i, inbag[i] == 0] += signs[k] * miss + np.array(draw.shuffled(spread), dtype=int)
        predictions[i] += 0 if spread else miss
        predictions[i, draw.choice(np.flatnonzero(inbag[i]).tolist())] += draw.choice([-1, 1])
    # The new model omits the uncovered case, one with two models and one with three.
    new_inbag = draw.inbag_with_counts([int(k in (0, 3, 4)) for k in order], 1)[:, 0]
    new_predictions = y + np.array(
        [draw.choice([-1, 1]) if new_inbag[i] else -signs[k] * draw.integer(2, 5) for i, k in enumerate(order)]
    )
    return Regression(student_id, y, inbag, predictions, new_inbag, new_predictions)
