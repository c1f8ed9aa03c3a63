"""A student's numbers for the assignment on groups, time and space."""

import numpy as np

from oobtools.problems.draws import Draws
from oobtools.problems.sheet import Block, Sheet, Table, numbered, samples_table

# A use of a model, under a short name for it.
USES = {
    "audit": "Impute the cost of a random tenth of last year's claims, whose records were lost. The rest are on file.",
    "survey": "Fill in the answers of a few respondents, missing at random, in a finished one-off survey.",
    "applicants": "Price applicants who are new to the insurer. Today's data hold several rows for each member, "
    "and show no trend over time or place.",
    "fleets": "Quote for fleets that are new to the insurer. Today's data hold many vehicles from each fleet, "
    "and show no trend over time or place.",
    "reserves": "Forecast next year's claims of one portfolio from its own monthly history, which has a trend.",
    "inflation": "Predict next year's average repair cost from a single rising quarterly series.",
    "province": "Value houses in a province where none has been sampled, using this year's sales in other provinces.",
    "coast": "Predict this year's flood losses along a stretch of coast that is far from every surveyed site.",
}


class Boundaries(Sheet):
    groups: np.ndarray
    inbag: np.ndarray
    group_inbag: np.ndarray
    n: int
    n_models: int
    size: int
    series: np.ndarray
    rmse: np.ndarray
    baseline: np.ndarray
    uses: list[str]

    def blocks(self) -> list[Block]:
        return [
            "Questions 1 and 2: eight rows of four policyholders.",
            numbered("row", {"policyholder": self.groups}),
            "Question 1: samples of rows.",
            samples_table(self.inbag, "rows"),
            "Question 2: samples of policyholders.",
            samples_table(self.group_inbag, "policyholders"),
            f"Question 3: {self.n} rows in all, {self.n_models} trees, and a policyholder with {self.size} rows.",
            "Question 4: claims by month.",
            numbered("month", {"claims": self.series}),
            "Question 5: root mean squared errors.",
            Table({"held out": ["rows", "blocks"], "forest": self.rmse, "no predictors": self.baseline}),
            "Question 6: four uses.",
            *(f"Use {number}. {USES[use]}" for number, use in enumerate(self.uses, 1)),
        ]


def boundaries(student_id: str) -> Boundaries:
    draw = Draws("boundaries", student_id)
    groups = np.array(draw.shuffled([1, 1, 2, 2, 3, 3, 4, 4]))
    # Each sample omits one whole policyholder, and one row of another.
    a, b, c, d = (np.flatnonzero(groups == group).tolist() for group in draw.shuffled([1, 2, 3, 4]))
    inbag = np.ones((8, 4), dtype=int)
    for sample, (whole, part) in zip(inbag.T, draw.shuffled([(a, b), (a, c), (b, d), (c, d)]), strict=True):
        sample[[*whole, draw.choice(part)]] = 0
        draw.fill(sample)
    baseline = draw.integer(70, 95) + np.array([0, draw.integer(1, 4)])
    names = list(USES)
    return Boundaries(
        student_id,
        groups,
        inbag,
        group_inbag=draw.inbag_with_counts(draw.shuffled([0, 1, 2, 3]), 5),
        n=draw.integer(20, 60),
        n_models=50 * draw.integer(6, 20),
        size=draw.integer(3, 4),
        series=draw.integer(20, 60) + np.cumsum(draw.integers(2, 9, 6)),
        rmse=baseline - np.array([draw.integer(30, 40), draw.integer(3, 9)]),
        baseline=baseline,
        uses=draw.shuffled(draw.choice(names[k : k + 2]) for k in range(0, len(names), 2)),
    )
