"""Chapter 17: the hyperparameters of a forest."""

from math import isqrt

from oobtools.mistakes import ensembles
from oobtools.questions.drafts import Worked
from oobtools.questions.draw import Draw
from oobtools.questions.question import Draft, family
from oobtools.questions.text import num
from oobtools.questions.topics import ENSEMBLES


@family(ENSEMBLES)
def forest_candidates(draw: Draw) -> Draft | None:
    angle, p = draw.angle(["shut out", "backwards", "splits"]), draw.integer(10, 120)
    usual = {"classification": isqrt(p), "regression": p // 3}
    kind, other = draw.shuffled(usual)
    m = usual[kind]
    if angle == "backwards":
        p, shut_out = draw.integer(20, 120, 20), draw.integer(55, 90, 5)
        m = p * (100 - shut_out) // 100
        return Worked(
            "forest-settings",
            [
                f"A random forest has {p} predictors. An actuary wants the strongest not to be considered at "
                f"{shut_out}% of the splits, on average.",
                "Calculate $m$, the number of predictors that each split should consider.",
            ],
            [
                "A given predictor is not a candidate with probability $(p - m)/p$. Solve for $m$.",
                f"$({p} - m)/{p} = {shut_out / 100}$ gives $m = {m}$.",
            ],
            m,
            {
                "This is the number of predictors that each split doesn't consider.": p - m,
                "This is the usual choice for classification, $\\sqrt{p}$, whatever share it gives.": isqrt(p),
                "This is the usual choice for regression, $p/3$, whatever share it gives.": p // 3,
                "This is bagging, in which no predictor is ever left out.": p,
                "This is the percentage of splits at which the predictor is a candidate.": 100 - shut_out,
                "This is the mean number of splits between the predictor's turns, $p/m$.": round(p / m),
                "This keeps the predictor out as often as is possible, with one candidate a split.": 1,
                "This leaves a place for the strongest predictor. It is drawn like any other.": m - 1,
            },
            places=0,
        )
    given = (
        f"A random forest for {kind} has {p} predictors. The number of candidates at each split is the default in "
        "R's `randomForest`, which rounds down."
    )
    formula = "p/3" if kind == "regression" else r"\sqrt{p}"
    rule = f"The default is ${formula}$, rounded down, so $m = {m}$."
    swapped = f"This uses the default for {other}, $m = {usual[other]}$."
    if angle == "shut out":
        return Worked(
            "forest-settings",
            [given, "Calculate the probability that a given predictor is considered at neither of two given splits."],
            [
                "A predictor misses one split with probability $(p - m)/p$, and the candidates are "
                "drawn afresh each time.",
                rule,
                f"The probability is $({p - m}/{p})^2 = {num((1 - m / p) ** 2)}$.",
            ],
            (1 - m / p) ** 2,
            {
                swapped: (1 - usual[other] / p) ** 2,
                "This draws the candidates once for both splits. They are drawn afresh at each.": 1 - m / p,
                "This is the chance that it is considered at both.": (m / p) ** 2,
                "This is the chance that it is considered at one or both.": 1 - (1 - m / p) ** 2,
                "This is the chance that it misses at least one of the two.": 1 - (m / p) ** 2,
                "This draws one candidate a split, not $m$.": (1 - 1 / p) ** 2,
                "This keeps the first split's candidates out of the second draw.": 1 - 2 * m / p,
                "This is the chance that it is considered at one given split.": m / p,
                ensembles.CANDIDATES_REPLACED: (1 - 1 / p) ** (2 * m),
            },
            places=3,
            high=1,
        )
    n_trees = draw.integer(200, 1000, 100)
    return Worked(
        "forest-settings",
        [
            f"{given} One predictor is so strong that it makes the first split of a tree whenever it is a candidate.",
            f"Calculate the expected number of the forest's {n_trees} trees whose first split uses "
            "some other predictor.",
        ],
        [
            "The first split uses another predictor just when the strong one is not a candidate, with probability "
            "$(p - m)/p$.",
            rule,
            f"The expected number is ${n_trees} \\times {p - m}/{p} = {num(n_trees * (1 - m / p), 2)}$.",
        ],
        n_trees * (1 - m / p),
        {
            swapped: n_trees * (1 - usual[other] / p),
            ensembles.CANDIDATES_REPLACED: n_trees * (1 - 1 / p) ** m,
            "This is the number of trees whose first split does use the strong predictor.": n_trees * m / p,
            "This draws one candidate a split, not $m$.": n_trees * (1 - 1 / p),
            "This picks at random among the candidates. The best of them makes the split.": n_trees * (1 - 1 / m),
            "This is the number of trees that omit a given case. That comes from the bootstrap.": n_trees * 0.368,
            "This is the number of trees that draw a given case. That comes from the bootstrap.": n_trees * 0.632,
            "This is all the trees. The strong predictor is a candidate in some of them.": n_trees,
        },
        places=1,
    )
