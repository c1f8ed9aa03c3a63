"""A student's numbers for the assignment on OOB error for classification."""

import numpy as np

from oobtools.problems.draws import Draws
from oobtools.problems.sheet import Block, Sheet, by_model, numbered, samples_table


class Classification(Sheet):
    y: np.ndarray
    inbag: np.ndarray
    votes: np.ndarray
    tie_order: list[str]
    second_inbag: np.ndarray
    probabilities: np.ndarray

    def blocks(self) -> list[Block]:
        first = self.tie_order[0]
        return [
            f"Every tie goes to class {first}.",
            "First ensemble (questions 1 to 4). The bootstrap samples:",
            samples_table(self.inbag),
            "Each case's true class, and every model's vote:",
            numbered("case", {"true class": self.y, **by_model(self.votes)}),
            "Second ensemble (questions 5 and 6). The bootstrap samples:",
            samples_table(self.second_inbag),
            f"Every model's probability of class {first}:",
            numbered("case", by_model(self.probabilities)),
        ]


def classification(student_id: str) -> Classification:
    draw = Draws("classification", student_id)
    tie_order = draw.shuffled("AB")
    other = dict(zip(tie_order, reversed(tie_order), strict=True))
    # A case is its eligible votes: + for its true class and - for the other. In-bag models vote rightly.
    cases = draw.shuffled(["", draw.choice("+-"), "-", "+-", "++-", "+++", "---", draw.choice(["++--", "+++-"])])
    # The uncovered case is of the class that loses ties, so an in-sample stand-in differs from a default.
    y = np.array([draw.choice(tie_order) if case else tie_order[1] for case in cases])
    inbag = draw.inbag_with_counts([len(case) for case in cases], 5)
    votes = np.repeat(y[:, None], 5, axis=1)
    for i, case in enumerate(cases):
        votes[i, inbag[i] == 0] = [y[i] if sign == "+" else other[y[i]] for sign in draw.shuffled(case)]
    return Classification(student_id, y, inbag, votes, tie_order, *_probabilities(draw))


def _probabilities(draw: Draws) -> tuple[np.ndarray, np.ndarray]:
    """Five cases, in two of which a sure model outweighs two unsure ones."""

    def lean(low: int, high: int, sign: int = 1) -> int:
        return 50 + sign * 5 * draw.integer(low, high)

    # A case is (its eligible probabilities, its in-bag ones), in hundredths.
    one, two, three = (draw.choice([-1, 1]) for _ in range(3))
    cases = draw.shuffled(
        [([lean(1, 2, s), lean(1, 2, s), lean(6, 9, -s)], [lean(7, 9, s), lean(7, 9, s)]) for s in (one, two)]
        + [([lean(1, 3, s)], [lean(4, 9, -s) for _ in range(4)]) for s in (three, -three)]
        + [([lean(2, 8, -one), lean(2, 8, -one)], [lean(2, 9, -one) for _ in range(3)])]
    )
    inbag = draw.inbag_with_counts([len(eligible) for eligible, _ in cases], 5)
    percent = np.zeros(inbag.shape)
    for i, (eligible, in_bag) in enumerate(cases):
        percent[i, inbag[i] == 0], percent[i, inbag[i] > 0] = draw.shuffled(eligible), in_bag
    return inbag, percent / 100
