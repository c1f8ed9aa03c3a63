"""Chapter 10: partial dependence and ICE."""

import numpy as np

from oobtools.mistakes import dependence
from oobtools.questions.drafts import Numeric
from oobtools.questions.draw import Draw
from oobtools.questions.question import family
from oobtools.questions.slips import changed, left_out, worked
from oobtools.questions.text import listed, num, table
from oobtools.questions.topics import EXPLANATION

_PARTIAL_DEPENDENCE = dependence.PARTIAL_DEPENDENCE.also({dependence.LEAVES_FOR_CASES: lambda leaves: leaves.mean()})


@family(EXPLANATION, beyond_exam=True)
def partial_dependence(draw: Draw) -> Numeric:
    n = draw.integer(6, 7)
    X = np.column_stack([draw.sample(range(20, 70, 5), n), draw.integers(2, 24, n)])
    age_cut, miles_cut, value = draw.integer(33, 53, 5), draw.integer(8, 16), draw.choice(X[:, 0])
    leaves = np.reshape(draw.sample(range(110, 900), 4), (2, 2))

    def predict(rows: np.ndarray) -> np.ndarray:
        return leaves[(rows[:, 0] >= age_cut).astype(int), (rows[:, 1] >= miles_cut).astype(int)]

    predictions = predict(dependence.with_value(X, 0, value))
    return Numeric(
        "pdp",
        [
            "A tree predicts claim cost from age and yearly mileage (in thousands of miles). It has four leaves.",
            table(
                {
                    "Prediction": [f"Age < {age_cut}", f"Age ≥ {age_cut}"],
                    f"Mileage < {miles_cut}": leaves[:, 0],
                    f"Mileage ≥ {miles_cut}": leaves[:, 1],
                }
            ),
            f"Use these {n} policies as the data.",
            table({"Age": X[:, 0], "Mileage": X[:, 1]}),
            f"Calculate the partial dependence of the prediction on age, at age {value}. "
            "Do not centre it, and round to the nearest whole number.",
        ],
        [
            "Give every case the chosen value, keep its other features, predict, and average the predictions.",
            f"At age {value}, with their own mileages, the policies are predicted {listed(predictions)}.",
            f"The mean is ${predictions.sum()}/{n} = {num(predictions.mean(), 3)}$.",
        ],
        _PARTIAL_DEPENDENCE,
        {"predict": predict, "X": X, "feature": 0, "value": value, "leaves": leaves},
        places=0,
        slips=[
            left_out("policy {} in the table", "X"),
            worked(
                lambda: {
                    "This averages the two leaves for this age, whatever the mileages in the data.": leaves[
                        int(value >= age_cut)
                    ].mean(),
                    **{f"This is one leaf's value, {leaf}. Average over the policies.": leaf for leaf in leaves.flat},
                }
            ),
        ],
    )


@family(EXPLANATION, beyond_exam=True)
def ice_change(draw: Draw) -> Numeric:
    X = np.column_stack([draw.integers(1, 9, 4), draw.sample(range(1, 9), 4)])
    # The intercept keeps every predicted cost positive.
    a, b, c, case = draw.integer(70, 120), draw.integer(2, 9), draw.integer(2, 5), draw.integer(0, 3)
    start, value = sorted(draw.sample(range(1, 10), 2))

    def predict(rows: np.ndarray) -> np.ndarray:
        return a - b * rows[:, 0] + c * rows[:, 0] * rows[:, 1]

    slope = c * X[case, 1] - b
    return Numeric(
        "ice",
        [
            f"A fitted model predicts a policy's cost by $\\hat f = {a} - {b}x_1 + {c}x_1 x_2$. "
            "The data are four policies.",
            table({"Policy": [1, 2, 3, 4], "$x_1$": X[:, 0], "$x_2$": X[:, 1]}),
            f"The ICE curves for $x_1$ are centred, so that each is 0 at $x_1 = {start}$. Calculate the height of "
            f"the curve of policy {case + 1} at $x_1 = {value}$.",
        ],
        [
            "Hold the case's other features at its own values, and subtract its prediction at the starting point.",
            f"With $x_2 = {X[case, 1]}$, the curve's slope is $-{b} + {c} \\times {X[case, 1]} = {slope}$.",
            f"Its centred height is ${slope} \\times ({value} - {start}) = {slope * (value - start)}$.",
        ],
        dependence.ICE_CHANGE,
        {"predict": predict, "X": X, "feature": 0, "start": start, "value": value, "case": case},
        places=0,
        low=-np.inf,
        slips=[changed(lambda: {f"This is the curve of policy {other + 1}.": {"case": other} for other in range(4)})],
    )
