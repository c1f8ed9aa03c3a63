"""Mistakes about how bagging, forests and boosting combine trees.

The facts are each tree's `variance`, their correlation `rho` and `n_models`; `p` predictors, `m` candidates
and `strong` predictors of interest; and for boosting the `y` and `current` predictions of the cases in one
leaf, the `case` asked about and the `shrinkage`.
"""

from math import comb

from oobtools.mistakes import Calculation, Mistake

TREES_INDEPENDENT = Mistake(
    "trees treated as independent",
    "averaging",
    "This is the variance of an average of uncorrelated trees. What the trees share is not averaged away.",
)
FLOOR_FOR_VARIANCE = Mistake(
    "the floor for the variance",
    "averaging",
    "This is the limit with endlessly many trees. A finite ensemble keeps some of the unshared variance too.",
)
SHARED_PART_SWAPPED = Mistake(
    "shared and unshared variance swapped",
    "averaging",
    "This divides the wrong part by B. The correlation gives the part that the trees share, and that stays.",
)
SHARED_PART_TWICE = Mistake(
    "shared variance counted twice",
    "averaging",
    "This divides a tree's whole variance by B and adds the shared part. Divide only the unshared part.",
)
NO_GAIN_FROM_AVERAGING = Mistake(
    "one tree's variance for the average's",
    "averaging",
    "This is the variance of a single tree. Averaging reduces it unless the trees are perfectly correlated.",
)
CORRELATION_SQUARED = Mistake(
    "correlation squared",
    "averaging",
    "This squares the correlation. The covariance of two trees is the correlation itself times the variance.",
)
CANDIDATES_REPLACED = Mistake(
    "candidates drawn with replacement",
    "random-forests",
    "This lets a predictor be drawn twice at one split. Cases are drawn with replacement, but candidates are not.",
)
CANDIDATE_CHANCES_ADDED = Mistake(
    "candidates' chances added",
    "random-forests",
    "This adds the predictors' chances, which overcounts the splits that are offered more than one of them.",
)
ONE_PREDICTOR_FOR_ANY = Mistake(
    "one predictor for any of them",
    "random-forests",
    "This is the chance for one named predictor. Any of the strong predictors will do.",
)
ONE_CANDIDATE = Mistake(
    "one candidate for m",
    "random-forests",
    "This is the chance for a single draw. Each split is offered m predictors.",
)
ALL_FOR_ANY = Mistake(
    "all the predictors for any of them",
    "random-forests",
    "This is the chance that all of the strong predictors are offered together. One of them is enough.",
)
NONE_FOR_SOME = Mistake(
    "none for at least one",
    "random-forests",
    "This is the chance of the opposite event, that none of the strong predictors is offered.",
)
NO_SHRINKAGE = Mistake(
    "shrinkage left out",
    "boosting-by-hand",
    "This adds the whole of the new tree. Boosting multiplies it by the shrinkage parameter first.",
)
STARTED_FROM_MEAN = Mistake(
    "boosting started from the mean",
    "boosting-by-hand",
    "This takes the mean response as the start. Unless a question says otherwise, start from 0.",
)
SHRINKAGE_REVERSED = Mistake(
    "one minus the shrinkage for the shrinkage",
    "boosting-by-hand",
    "This takes the shrinkage parameter as the share of the tree to drop. It is the share that is added.",
)
FIT_AND_RESIDUAL_SWAPPED = Mistake(
    "fits and residuals swapped",
    "boosting-by-hand",
    "This swaps the fit and the residual. The fit is what the model predicts, and the residual is what it misses.",
)
RESPONSE_FOR_RESIDUAL = Mistake(
    "boosted tree fitted to the response",
    "boosting-by-hand",
    "This fits the new tree to the response. In boosting it is fitted to what the model still gets wrong.",
)
OWN_RESIDUAL = Mistake(
    "a case's residual for its leaf's mean",
    "boosting-by-hand",
    "This moves the case by its own residual. The new tree gives one value to all the cases in a leaf.",
)
RESIDUAL_REVERSED = Mistake(
    "residual's sign reversed",
    "boosting-by-hand",
    "This steps away from the data. A residual is the response minus the prediction.",
)
STEP_FOR_PREDICTION = Mistake(
    "the boosting step for the prediction",
    "boosting-by-hand",
    "This keeps only what the new tree adds. The earlier trees stay in the model.",
)
EARLIER_TREES_SHRUNK = Mistake(
    "earlier trees shrunk again",
    "boosting-by-hand",
    "This takes a weighted average of the old model and the new tree. Boosting adds to the old model as it is.",
)


def _of_average(variance: float, rho: float, n_models: int) -> float:
    return rho * variance + (1 - rho) * variance / n_models


VARIANCE_OF_AVERAGE = Calculation(
    _of_average,
    {
        TREES_INDEPENDENT: lambda variance, n_models: variance / n_models,
        FLOOR_FOR_VARIANCE: lambda variance, rho: rho * variance,
        SHARED_PART_SWAPPED: lambda variance, rho, n_models: _of_average(variance, 1 - rho, n_models),
        SHARED_PART_TWICE: lambda variance, rho, n_models: rho * variance + variance / n_models,
        NO_GAIN_FROM_AVERAGING: lambda variance: variance,
        CORRELATION_SQUARED: lambda variance, rho, n_models: _of_average(variance, rho**2, n_models),
    },
)
# The chance that a split's candidates include at least one of the strong predictors.
CANDIDATE_CHANCE = Calculation(
    lambda p, m, strong: 1 - comb(p - strong, m) / comb(p, m),
    {
        NONE_FOR_SOME: lambda p, m, strong: comb(p - strong, m) / comb(p, m),
        CANDIDATES_REPLACED: lambda p, m, strong: 1 - (1 - strong / p) ** m,
        CANDIDATE_CHANCES_ADDED: lambda p, m, strong: strong * m / p,
        ONE_PREDICTOR_FOR_ANY: lambda p, m: m / p,
        ONE_CANDIDATE: lambda p, strong: strong / p,
        ALL_FOR_ANY: lambda p, m, strong: comb(m, strong) / comb(p, strong),
    },
)
BOOSTED_PREDICTION = Calculation(
    lambda y, current, case, shrinkage: current[case] + shrinkage * (y - current).mean(),
    {
        NO_SHRINKAGE: lambda y, current, case: current[case] + (y - current).mean(),
        RESPONSE_FOR_RESIDUAL: lambda y, current, case, shrinkage: current[case] + shrinkage * y.mean(),
        OWN_RESIDUAL: lambda y, current, case, shrinkage: current[case] + shrinkage * (y - current)[case],
        RESIDUAL_REVERSED: lambda y, current, case, shrinkage: current[case] - shrinkage * (y - current).mean(),
        STEP_FOR_PREDICTION: lambda y, current, shrinkage: shrinkage * (y - current).mean(),
        EARLIER_TREES_SHRUNK: lambda y, current, case, shrinkage: (
            (1 - shrinkage) * current[case] + shrinkage * (y - current).mean()
        ),
    },
)
