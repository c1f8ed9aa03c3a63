"""Chapter 5: reading what R and scikit-learn print."""

import numpy as np

from oobtools.mistakes import output
from oobtools.questions.drafts import Numeric
from oobtools.questions.draw import Draw
from oobtools.questions.question import family
from oobtools.questions.slips import changed, worked
from oobtools.questions.text import added, num, printed
from oobtools.questions.topics import OUTPUT

_INTRODUCTION = "Part of the summary that R's `randomForest` prints is shown below."
_PERCENT_EXPLAINED = output.PERCENT_EXPLAINED.also(
    {
        output.ROOT_OF_SHARE: lambda mse, variance: 100 * (1 - mse / variance) ** 0.5,
        output.OVER_MSE: lambda mse, variance: 100 * (variance - mse) / mse,
    }
)


def _heading(draw: Draw, kind: str) -> list[str]:
    return [
        f"Type of random forest: {kind}",
        f"Number of trees: {draw.integer(300, 1000, 100)}",
        f"No. of variables tried at each split: {draw.integer(2, 5)}",
        "",
    ]


def _confusion(draw: Draw, classes: list[str], sizes: list[int]) -> tuple[np.ndarray, str]:
    """A matrix with a row for each true class, and its printout with the error rates hidden."""
    confusion = np.array([draw.integers(size // 25, size // 4, len(classes)) for size in sizes])
    confusion += np.diag(sizes - confusion.sum(axis=1))
    rows = [
        f"{name:<6}{''.join(f'{count:>7}' for count in row)}{'?':>12}"
        for name, row in zip(classes, confusion, strict=True)
    ]
    header = f"{'':<6}{''.join(f'{name:>7}' for name in classes)} class.error"
    lines = [*_heading(draw, "classification"), "OOB estimate of  error rate: ?", "Confusion matrix:", header, *rows]
    return confusion, printed(*lines)


def _other_shares(confusion: np.ndarray) -> dict[str, float]:
    (lapsed, missed), (false_alarms, renewed) = confusion
    return {
        "This counts only the lapses that were predicted to renew.": missed / confusion.sum(),
        "This is the error rate among the true renewals alone.": false_alarms / (false_alarms + renewed),
        "This is the error rate among the predicted lapses alone.": false_alarms / (false_alarms + lapsed),
        "This is the error rate among the predicted renewals alone.": missed / (missed + renewed),
        "This is the share of the policies that lapsed.": (lapsed + missed) / confusion.sum(),
    }


@family(OUTPUT)
def r_error_rate(draw: Draw) -> Numeric:
    confusion, summary = _confusion(draw, ["lapse", "renew"], [draw.integer(150, 500), draw.integer(600, 1500)])
    wrong = [confusion[0, 1], confusion[1, 0]]
    return Numeric(
        "r-output",
        [
            f"A forest predicts whether policies lapse. {_INTRODUCTION}",
            summary,
            "Calculate the OOB estimate of the error rate.",
        ],
        [
            "The confusion matrix holds the OOB predictions. Divide the cases off its diagonal by all the cases.",
            f"There are ${added(confusion.flat)} = {confusion.sum()}$ cases, of which "
            f"${added(wrong)} = {sum(wrong)}$ are misclassified.",
            f"The rate is ${sum(wrong)}/{confusion.sum()} = {num(sum(wrong) / confusion.sum(), 5)}$.",
        ],
        output.OVERALL_ERROR,
        {"confusion": confusion},
        places=3,
        high=1,
        slips=[worked(lambda: _other_shares(confusion))],
    )


@family(OUTPUT)
def r_class_error(draw: Draw) -> Numeric:
    classes, row = ["major", "minor", "nil"], draw.integer(0, 2)
    confusion, summary = _confusion(
        draw, classes, [draw.integer(100, 300), draw.integer(250, 600), draw.integer(400, 900)]
    )
    wrong, size = np.delete(confusion[row], row), confusion[row].sum()
    return Numeric(
        "r-output",
        [
            f"A forest predicts the size of claims, in three classes. {_INTRODUCTION}",
            summary,
            f"Calculate the `class.error` that R prints for the class `{classes[row]}`.",
        ],
        [
            "Rows are true classes. A class's error is the share of its own row that lies off the diagonal.",
            f"The row for `{classes[row]}` has ${added(confusion[row])} = {size}$ cases. The error is "
            f"$({added(wrong)})/{size} = {num(wrong.sum() / size, 5)}$.",
        ],
        output.CLASS_ERROR,
        {"confusion": confusion, "row": row},
        places=3,
        high=1,
        slips=[
            changed(
                lambda: {
                    f"This is the error for `{name}`, another row.": {"row": other}
                    for other, name in enumerate(classes)
                }
            )
        ],
    )


@family(OUTPUT)
def r_variance_explained(draw: Draw) -> Numeric:
    n, variance = draw.integer(200, 900, 50), draw.integer(40, 400)
    mse = draw.integer(22 * variance, 85 * variance) / 100
    return Numeric(
        "r-output",
        [
            f"A forest is fitted to the costs of {n} claims, for which $\\sum (y_i - \\bar y)^2 = {n * variance}$. "
            f"{_INTRODUCTION}",
            printed(*_heading(draw, "regression"), f"Mean of squared residuals: {num(mse)}", "% Var explained: ?"),
            "Calculate the percentage of variance explained.",
        ],
        [
            "The mean of squared residuals is the OOB MSE. Divide it by the variance of the response, "
            "and take that from 1.",
            f"R takes the variance with divisor $n$: ${n * variance}/{n} = {variance}$.",
            f"Then $100(1 - {num(mse)}/{variance}) = {num(100 * (1 - mse / variance), 3)}$.",
        ],
        _PERCENT_EXPLAINED,
        {"mse": mse, "variance": variance},
        places=1,
        high=100,
        unit="%",
        slips=[
            worked(
                lambda: {
                    "This squares the ratio of the MSE to the variance. Both are already squares.": 100
                    * (1 - (mse / variance) ** 2),
                    "This divides the MSE by the sum of the MSE and the variance.": 100 * mse / (mse + variance),
                    "This divides the part explained by the sum of the MSE and the variance.": 100
                    * (variance - mse)
                    / (mse + variance),
                    "This is the variance less the MSE, not yet a share of the variance.": variance - mse,
                    "This divides the MSE by the total sum of squares, not by the variance.": 100
                    * (1 - mse / variance / n),
                }
            )
        ],
    )


@family(OUTPUT, beyond_exam=True)
def oob_score_to_rmse(draw: Draw) -> Numeric:
    r_squared, variance = draw.integer(15, 85) / 100, draw.integer(30, 900)
    mse = (1 - r_squared) * variance
    return Numeric(
        "oob-score",
        [
            f"A scikit-learn `RandomForestRegressor` for claim cost has an `oob_score_` of {r_squared}, under the "
            f"default scoring. Every case has an out-of-bag prediction. The variance of the costs, with divisor $n$, "
            f"is {variance}.",
            "Calculate the out-of-bag root mean squared error.",
        ],
        [
            r"For regression, `oob_score_` is $R^2 = 1 - \text{MSE}/\text{variance}$. "
            "Solve for the MSE, and take its root.",
            f"The MSE is $(1 - {r_squared}) \\times {variance} = {num(mse)}$, and its root is {num(mse**0.5)}.",
        ],
        output.RMSE_FROM_SCORE,
        {"r_squared": r_squared, "variance": variance},
        places=2,
        slips=[
            worked(
                lambda: {
                    "This takes the root of the score first. The score is already a share of variance.": (
                        (1 - r_squared**0.5) * variance
                    )
                    ** 0.5,
                    "This divides by the share unexplained, where it should multiply.": (variance / (1 - r_squared))
                    ** 0.5,
                }
            )
        ],
    )
