"""A student's numbers, and their forest, for the assignment on a real forest and its tuning."""

from functools import cached_property
from typing import Any

import numpy as np

from oobtools.problems.draws import Draws
from oobtools.problems.sheet import Block, Sheet, numbered


class Forest(Sheet):
    r_squared: float
    variance: int
    tuning_errors: np.ndarray
    test_errors: np.ndarray
    n_settings: int
    lucky: float
    first_row: int

    def blocks(self) -> list[Block]:
        return [
            f"Question 1: oob_score_ is {self.r_squared}, and the variance of the response is {self.variance}.",
            "Questions 2 and 3: the error rates of five settings.",
            numbered("setting", {"OOB error": self.tuning_errors, "test error": self.test_errors}),
            f"Question 4: there are {self.n_settings} settings, and each has chance {self.lucky} of a lucky estimate.",
        ]

    @cached_property
    def real(self) -> tuple[np.ndarray, np.ndarray, Any]:
        """Predictors and visits for every twelfth person in RAND's first year, and a forest fitted to them."""
        from sklearn.ensemble import RandomForestRegressor

        from oobtools import datasets

        rand = datasets.rand_hie().dropna()
        people = rand[rand["year"] == 1].iloc[self.first_row :: 12]
        X, y = people[datasets.RAND_PREDICTORS].to_numpy(), people["visits"].to_numpy()
        return X, y, RandomForestRegressor(30, min_samples_leaf=5, max_features=1 / 3, random_state=0).fit(X, y)


def forest(student_id: str) -> Forest:
    draw = Draws("forest", student_id)
    # In thousandths, by rank of OOB error. The runner-up happens to do best on the test cases.
    best = draw.integer(90, 180)
    tuning = best + np.array([0, draw.integer(4, 9), draw.integer(12, 20), draw.integer(22, 30), draw.integer(32, 45)])
    gap = draw.integer(30, 40)
    test = best + gap + np.array([0, -draw.integer(4, 8), *draw.integers(10, 18, 2), draw.integer(25, 35)])
    order = draw.shuffled(range(5))
    return Forest(
        student_id,
        r_squared=draw.integer(12, 34) / 100,
        variance=draw.integer(14, 60),
        tuning_errors=tuning[order] / 1000,
        test_errors=test[order] / 1000,
        n_settings=draw.integer(4, 7),
        lucky=draw.integer(3, 8) / 100,
        first_row=draw.integer(0, 11),
    )
