"""Chapter 17: the first rounds of boosting."""

from statistics import fmean

import numpy as np

from oobtools.mistakes import attribution, ensembles, learning
from oobtools.questions.drafts import Cause, Worded, Worked, wrong
from oobtools.questions.draw import Draw
from oobtools.questions.question import Choice, Draft, family
from oobtools.questions.text import listed, mean_of, num, operand, rounded, table
from oobtools.questions.topics import ENSEMBLES

_FROM_ZERO = "No start is given, so the model starts from 0, and the first residuals are the responses. "


def _in_a_row(values: np.ndarray) -> str:
    return ", ".join(f"{rounded(value, 1):f}" for value in values).replace("-", "−")


@family(ENSEMBLES)
def boosting_one_round(draw: Draw) -> Draft | None:
    asked, leaves_given = draw.angle([(what, given) for what in ("residuals", "fits") for given in (True, False)])
    x, shrinkage = np.array(sorted(draw.sample(range(2, 21, 2), 5))), draw.choice([0.2, 0.3, 0.4])
    n_left, means = draw.integer(2, 3), draw.shuffled([draw.integer(58, 68), draw.integer(80, 91)])
    cut, left = (x[n_left - 1] + x[n_left]) // 2, np.arange(5) < n_left
    # Each leaf's deviations cancel, so that its mean is whole.
    step, other = draw.sample(range(1, 7), 2)
    deviations = {2: [step, -step], 3: [other, 0, -other]}
    tree = np.where(left, *means)
    y = tree + np.array([*draw.shuffled(deviations[n_left]), *draw.shuffled(deviations[5 - n_left])])
    cases = sorted(draw.sample(range(5), 3))
    if len(set(left[cases])) == 1:
        return None
    fit = shrinkage * tree
    fits: dict[Cause, np.ndarray] = {
        # A reader who must fit the tree fits it to the residuals about the mean.
        ensembles.STARTED_FROM_MEAN: y.mean() + (fit if leaves_given else shrinkage * (tree - y.mean())),
        ensembles.NO_SHRINKAGE: tree,
        ensembles.OWN_RESIDUAL: shrinkage * y,
        ensembles.SHRINKAGE_REVERSED: tree - fit,
        ensembles.FIT_AND_RESIDUAL_SWAPPED: y - fit,
        ensembles.RESIDUAL_REVERSED: -fit,
        attribution.BRANCHES_SWAPPED: shrinkage * np.where(~left, *means),
        "This shrinks the tree twice. It is multiplied by the shrinkage parameter once.": shrinkage * fit,
        "This uses the mean of all five responses. Each leaf has a mean of its own.": np.full(5, shrinkage * y.mean()),
        "This halves the shrunken tree, as if averaging it with the start. Boosting adds it.": fit / 2,
    }

    def listing(fitted: np.ndarray) -> np.ndarray:
        return (fitted if asked == "fits" else y - fitted)[cases]

    right, which = _in_a_row(listing(fit)), f"cases {listed(case + 1 for case in cases)}"
    causes = draw.shuffled(fits)
    if draw.integer(0, 2):
        causes.sort(key=lambda cause: cause is not ensembles.STARTED_FROM_MEAN)
    leaves = f"predicts {means[0]} if $x < {cut}$, and {means[1]} otherwise"
    questions = {
        "fits": f"Calculate the boosted model's predictions for {which} after this first round.",
        "residuals": f"Calculate the residuals of {which} to which the second tree will be fitted.",
    }
    method = (
        f"{_FROM_ZERO}The fit is then $\\lambda$ times the first tree, and a residual is the response minus the fit."
    )
    return Worded(
        "boosting-by-hand",
        [
            f"Boosted regression trees are fitted to these five cases, with shrinkage $\\lambda = {shrinkage}$.",
            table({"Case": range(1, 6), "$x$": x, "$y$": y}),
            f"Before shrinkage, the first tree {leaves}."
            if leaves_given
            else f"The first tree has one split, at $x < {cut}$.",
            questions[asked],
        ],
        [
            method,
            f"Each leaf predicts its mean response, so the tree {leaves}.",
            table(
                {
                    "Case": np.add(cases, 1),
                    "$y$": y[cases],
                    "Tree": tree[cases],
                    "Fit": fit[cases],
                    "Residual": (y - fit)[cases],
                }
            ),
            f"The {asked} are {right}.",
        ],
        Choice(right, f"Right. {method}"),
        [wrong(_in_a_row(listing(fits[cause])), cause) for cause in causes],
        order=[_in_a_row(values) for values in sorted(map(listing, [fit, *fits.values()]), key=tuple)],
    )


@family(ENSEMBLES)
def boosting_two_rounds(draw: Draw) -> Draft | None:
    y, shrinkage = draw.sample(range(10, 90, 2), 4), draw.choice([0.2, 0.25, 0.4, 0.5])
    first, second = draw.sample(range(1, 4), 2)
    case = draw.integer(0, 3)

    def stump(targets: list[float] | list[int], cut: int) -> list[float]:
        return [fmean(targets[:cut] if row < cut else targets[cut:]) for row in range(4)]

    one = stump(y, first)
    residuals = [value - shrinkage * fit for value, fit in zip(y, one, strict=True)]
    two = stump(residuals, second)[case]
    unshrunk = stump([value - fit for value, fit in zip(y, one, strict=True)], second)[case]
    results: dict[Cause, float] = {
        ensembles.NO_SHRINKAGE: one[case] + unshrunk,
        ensembles.RESPONSE_FOR_RESIDUAL: shrinkage * (one[case] + stump(y, second)[case]),
        ensembles.OWN_RESIDUAL: shrinkage * (one[case] + residuals[case]),
        ensembles.STEP_FOR_PREDICTION: shrinkage * two,
        ensembles.EARLIER_TREES_SHRUNK: shrinkage * ((1 - shrinkage) * one[case] + two),
        learning.AVERAGED_FOR_BOOSTED: (one[case] + two) / 2,
        "This stops after the first tree.": shrinkage * one[case],
        "This takes the whole of the first tree from the responses. Only the shrunken tree is taken away.": (
            shrinkage * (one[case] + unshrunk)
        ),
        "This shrinks the first tree but adds the whole of the second.": shrinkage * one[case] + two,
    }
    prediction = shrinkage * (one[case] + two)
    if start_given := draw.choice([True, False, False]):
        opening = "Boosting starts from a prediction of 0"
    else:
        opening = "A regression model is built by boosting"
        # Each round removes a share λ of whatever constant the model started from.
        results[ensembles.STARTED_FROM_MEAN] = prediction + (1 - shrinkage) ** 2 * fmean(y)
    given = [
        f"{opening}, with squared error and shrinkage $\\lambda = {shrinkage}$. Each tree is a stump. The first is "
        f"made to split at $x < {first + 0.5}$, and the second at $x < {second + 0.5}$.",
        table({"$x$": range(1, 5), "$y$": y}),
    ]
    solution = [
        f"{'' if start_given else _FROM_ZERO}Each stump predicts the mean residual on each side. "
        r"Add $\lambda$ times it to the model, and update the residuals.",
        f"The first stump predicts {num(one[0], 3)} on the left and {num(one[-1], 3)} on the right. That leaves the "
        f"residuals {listed(f'${num(value, 3)}$' for value in residuals)}.",
        f"At $x = {case + 1}$ the second stump predicts "
        f"${mean_of(residuals[:second] if case < second else residuals[second:])}$.",
        f"The model predicts ${shrinkage}[{num(one[case])} + {operand(two)}] = {num(prediction, 3)}$.",
    ]
    if draw.angle([True, False]):
        ask = f"Calculate the model's prediction at $x = {case + 1}$ after the two trees."
        return Worked("boosting-by-hand", [*given, ask], solution, prediction, results, places=2)
    return Worked(
        "boosting-by-hand",
        [*given, f"Calculate the residual at $x = {case + 1}$ to which a third tree would be fitted."],
        [*solution, f"The residual is ${y[case]} - {num(prediction, 3)} = {num(y[case] - prediction, 3)}$."],
        y[case] - prediction,
        {cause: y[case] - value for cause, value in results.items()},
        places=2,
        low=-100,
    )
