"""Chapter 14: accuracy, bias, variance and flexibility."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from oobtools.mistakes import Calculation, learning
from oobtools.mistakes.recurring import ABSOLUTE_ERROR, ACCURACY_FOR_ERROR, ROOT_TAKEN, SUM_FOR_MEAN
from oobtools.mistakes.regression import NOT_SQUARED
from oobtools.mistakes.resampling import DEGREES_OF_FREEDOM
from oobtools.questions.drafts import Numeric, Worked
from oobtools.questions.draw import Draw
from oobtools.questions.forms import NUMERALS, in_numerals, ordering
from oobtools.questions.question import Draft, family
from oobtools.questions.slips import left_out, miscopied
from oobtools.questions.text import added, listed, mean_of, num, operand, table
from oobtools.questions.topics import ACCURACY, TRADE_OFF

_SSE = Calculation(
    lambda y, fitted: np.sum((y - fitted) ** 2),
    {
        learning.MEAN_FOR_SUM: lambda y, fitted: np.mean((y - fitted) ** 2),
        learning.TOTAL_FOR_ERROR: lambda y: np.sum((y - y.mean()) ** 2),
        learning.PREDICTIONS_FROM_MEAN: lambda y, fitted: np.sum((fitted - y.mean()) ** 2),
        learning.ADDED_BEFORE_SQUARING: lambda y, fitted: np.sum(y - fitted) ** 2,
        learning.SQUARES_SUBTRACTED: lambda y, fitted: np.sum(y**2 - fitted**2),
        ABSOLUTE_ERROR: lambda y, fitted: np.sum(np.abs(y - fitted)),
        NOT_SQUARED: lambda y, fitted: np.sum(y - fitted),
    },
)


@family(ACCURACY)
def sum_of_squared_errors(draw: Draw) -> Draft | None:
    n, intercept, slope = draw.integer(4, 5), draw.integer(6, 15), draw.integer(6, 19) / 10
    if slope == 1:  # It would be written 1x.
        return None
    x = np.array(sorted(draw.sample(range(1, 11), n)))
    fitted = (intercept + slope * x).round(1)
    y = (fitted + draw.integers(-45, 45, n) / 10).round()
    errors, columns = y - fitted, {"$x$": x, "$y$": y}
    if draw.angle([True, True, False]):
        given = f"The table gives {n} observations, and a fitted model's prediction for each."
        columns["$\\hat f(x)$"] = fitted
    else:
        given = f"The table gives {n} observations. A fitted model predicts $\\hat f(x) = {intercept} + {num(slope)}x$."
    return Numeric(
        "accuracy-measures",
        [given, table(columns), "Calculate the sum of squared errors for these observations."],
        [
            "Subtract each prediction from its response, square the difference, and add the squares.",
            table({"$y$": y, "$\\hat f(x)$": fitted, "Error": errors, "Square": errors**2}),
            f"The squares add up to {num(np.sum(errors**2))}.",
        ],
        _SSE,
        {"y": y, "fitted": fitted},
        places=2,
        slips=[left_out("observation {}", "y", "fitted"), miscopied("y", "response")],
    )


@family(ACCURACY)
def held_out_mse(draw: Draw) -> Draft:
    x, intercept, slope = sorted(draw.sample(range(1, 13), 7)), draw.integer(10, 30), draw.integer(2, 5)
    held = draw.shuffled([True] * 3 + [False] * 4)
    errors = [draw.choice([-1, 1]) * draw.integer(1, 9 if out else 4) for out in held]
    y = [intercept + slope * value + error for value, error in zip(x, errors, strict=True)]
    test, training = ([error for error, out in zip(errors, held, strict=True) if out == side] for side in (True, False))
    squares = [error**2 for error in test]
    mse, fitted = fmean(squares), fmean(error**2 for error in training)
    given = [
        f"A model that was built from the training cases predicts $\\hat y = {intercept} + {slope}x$.",
        table({"$x$": x, "$y$": y, "Set": ["Test" if out else "Training" for out in held]}),
    ]
    working = (
        f"The test cases have errors {listed(f'${error}$' for error in test)}, so the test MSE is ${mean_of(squares)}$."
    )
    if draw.angle([True, False]):
        return Worked(
            "training-test",
            [*given, "Calculate the test mean squared error."],
            ["Predict each test case, square its error, and average over the test cases alone.", working],
            mse,
            {
                learning.TRAINING_FOR_TEST: fitted,
                learning.TRAINING_AND_TEST_POOLED: fmean(error**2 for error in errors),
                ABSOLUTE_ERROR: fmean(map(abs, test)),
                ROOT_TAKEN: mse**0.5,
                SUM_FOR_MEAN: sum(squares),
                DEGREES_OF_FREEDOM: sum(squares) / 2,
                learning.ADDED_BEFORE_SQUARING: sum(test) ** 2 / 3,
                "This divides the test cases' squared errors by all seven cases.": sum(squares) / 7,
                "This adds the training MSE to the test MSE.": mse + fitted,
                "This is the largest squared error among the test cases, not their mean.": max(squares),
            },
            places=1,
        )
    return Worked(
        "training-test",
        [*given, "Calculate the amount by which the test mean squared error exceeds the training mean squared error."],
        [
            "Find the mean squared error of each set from its own cases, and subtract.",
            working,
            f"The training MSE is ${mean_of(error**2 for error in training)}$. The gap is {num(mse - fitted, 3)}.",
        ],
        mse - fitted,
        {
            ABSOLUTE_ERROR: fmean(map(abs, test)) - fmean(map(abs, training)),
            ROOT_TAKEN: mse**0.5 - fitted**0.5,
            SUM_FOR_MEAN: 3 * mse - 4 * fitted,
            DEGREES_OF_FREEDOM: 3 * mse / 2 - 4 * fitted / 3,
            "This is the test MSE itself, before the training MSE is taken away.": mse,
            learning.TRAINING_AND_TEST_POOLED: fmean(error**2 for error in errors) - fitted,
            "This is the training MSE itself.": fitted,
            "This adds the two errors.": mse + fitted,
            "This is the ratio of the two errors, not their difference.": mse / fitted,
            "This divides both sums of squares by all seven cases.": (3 * mse - 4 * fitted) / 7,
        },
        places=1,
    )


@family(ACCURACY)
def bayes_error(draw: Draw) -> Draft | None:
    shares = [part / 10 for part in draw.shuffled(draw.choice([(1, 2, 3, 4), (1, 1, 3, 5), (1, 2, 2, 5)]))]
    chances = [part / 100 for part in draw.sample([*range(5, 50, 5), *range(55, 100, 5)], 4)]
    if len({chance > 0.5 for chance in chances}) == 1:
        return None
    groups = dict(zip("PQRS", zip(shares, chances, strict=True), strict=True))
    parts = {name: share * min(chance, 1 - chance) for name, (share, chance) in groups.items()}
    error, lapses = sum(parts.values()), sum(share * chance for share, chance in groups.values())
    swings = {name: share * abs(2 * chance - 1) for name, (share, chance) in groups.items()}
    given = [
        "An insurer's only predictor of lapse is a policy's group. The table gives the true probabilities.",
        table({"Group": groups, "Share of policies": shares, "Chance of lapse": chances}),
    ]
    method = (
        "In each group the Bayes classifier predicts the likelier class, and is wrong with the smaller probability."
    )
    terms = " + ".join(f"{num(share)}({num(min(chance, 1 - chance))})" for share, chance in groups.values())
    working = f"Weighting by the groups' shares, the Bayes error rate is ${terms} = {num(error)}$."
    if draw.angle([True, False]):
        return Worked(
            "bayes-knn",
            [*given, "Calculate the Bayes error rate."],
            [method, working],
            error,
            {
                ACCURACY_FOR_ERROR: 1 - error,
                learning.GROUPS_NOT_WEIGHTED: fmean(min(chance, 1 - chance) for chance in chances),
                learning.ONE_CLASS_PREDICTED: min(lapses, 1 - lapses),
                **{f"This predicts the less likely class in group {name}.": error + swings[name] for name in groups},
                **{f"This leaves out the errors in group {name}.": error - parts[name] for name in groups},
            },
            places=3,
            high=1,
        )
    excess = {name: swings[name] for name, (_, chance) in groups.items() if chance > 0.5}
    return Worked(
        "bayes-knn",
        [
            *given,
            "A classifier predicts that no policy lapses. Calculate the amount by which its error rate exceeds the "
            "Bayes error rate.",
        ],
        [
            f"{method} Predicting no lapse is wrong for every policy that lapses.",
            working,
            f"A share {num(lapses)} of all policies lapse, so the excess is {num(lapses - error)}.",
        ],
        lapses - error,
        {
            learning.GROUPS_NOT_WEIGHTED: fmean(max(0, 2 * chance - 1) for chance in chances),
            "This is the Bayes error rate itself.": error,
            "This is the classifier's whole error rate, before the Bayes rate is taken away.": lapses,
            "This is the excess for a classifier that predicts that every policy lapses.": 1 - lapses - error,
            "This is the share of policies on which the two classifiers disagree.": sum(
                groups[name][0] for name in excess
            ),
            "This measures each chance from one half, not from the chance of the other class.": (lapses - error) / 2,
            **{
                f"This counts only group {name}. The two classifiers differ in another too.": excess[name]
                for name in excess
            },
        },
        places=3,
        high=1,
    )


@family(TRADE_OFF)
def bias_variance_sum(draw: Draw) -> Draft | None:
    truth, spread = draw.integer(20, 60), draw.integer(15, 55) / 10
    fits = [truth + step for step in draw.sample(range(-6, 13), 4)]
    bias, noise = fmean(fits) - truth, spread**2
    variance = fmean((fit - fmean(fits)) ** 2 for fit in fits)
    if abs(bias) < 1.5 or sum(fits) % 2:
        return None
    total = bias**2 + variance + noise
    given = (
        f"At a point $x_0$, the true mean response is {truth}. Four training sets are possible, and are equally "
        f"likely. Fitted to each in turn, a method predicts {listed(fits)} at $x_0$."
    )
    method = "The expected test MSE is the squared bias, plus the variance of the fit, plus the variance of the noise."
    working = (
        f"The mean prediction is ${mean_of(fits)}$, so the bias is ${num(bias)}$. The variance of the fit is "
        f"${mean_of((fit - fmean(fits)) ** 2 for fit in fits)}$."
    )
    sample = "This divides by 3, as for a sample variance. These four fits are the whole distribution."
    twice = "This measures the variance about the true mean, which counts the squared bias twice."
    if draw.angle([True, False]):
        return Worked(
            "bias-variance",
            [given, f"The noise has standard deviation {spread}. Calculate the expected test MSE at $x_0$."],
            [method, working, f"The total is ${operand(bias)}^2 + {num(variance)} + {num(spread)}^2 = {num(total)}$."],
            total,
            {
                learning.NOISE_LEFT_OUT: total - noise,
                learning.BIAS_UNSQUARED: bias + variance + noise,
                learning.BIAS_LEFT_OUT: variance + noise,
                learning.VARIANCE_LEFT_OUT: bias**2 + noise,
                learning.NOISE_SPREAD_FOR_VARIANCE: total - noise + spread,
                sample: total + variance / 3,
                twice: total + bias**2,
                "This adds up the four squared deviations, and doesn't average them.": total + 3 * variance,
                "This adds the bias and the two standard deviations, and then squares.": (
                    abs(bias) + variance**0.5 + spread
                )
                ** 2,
            },
            places=2,
        )
    return Worked(
        "bias-variance",
        [given, f"The expected test MSE at $x_0$ is {num(total)}. Calculate the irreducible error."],
        [method, working, f"What is left is ${num(total)} - ({added([bias**2, variance])}) = {num(noise)}$."],
        noise,
        {
            learning.BIAS_UNSQUARED: total - bias - variance,
            learning.BIAS_LEFT_OUT: total - variance,
            learning.VARIANCE_LEFT_OUT: total - bias**2,
            learning.NOISE_SPREAD_FOR_VARIANCE: spread,
            sample: noise - variance / 3,
            twice: noise - bias**2,
            "This is the reducible error: the squared bias and the variance of the fit.": total - noise,
            "This is the variance of the fit, which a different method could reduce.": variance,
        },
        places=2,
    )


def _settings(draw: Draw) -> list[tuple[str, str, Sequence[float], str]]:
    """Models, each with three values of a setting from the least flexible to the most, and the reason."""

    def three(values: Sequence[float], rising: bool) -> Sequence[float]:
        return sorted(draw.sample(values, 3), reverse=not rising)

    return [
        (
            "$K$-nearest neighbours",
            "$K = {}$",
            three([1, 3, 5, 10, 25, 50], False),
            "A larger $K$ averages over more cases, and is less flexible.",
        ),
        (
            "a polynomial regression",
            "Degree {}",
            three([1, 2, 3, 5, 8], True),
            "A higher degree can bend more, and is more flexible.",
        ),
        (
            "a pruned regression tree",
            "$\\alpha = {}$",
            three([0, 5, 20, 80, 300], False),
            "A larger $\\alpha$ prunes more, and is less flexible.",
        ),
        (
            "a regression tree",
            "At least {} cases in each leaf",
            three([2, 5, 10, 25, 50], False),
            "Larger leaves allow fewer splits, and are less flexible.",
        ),
        (
            "a regression tree",
            "{} leaves",
            three([2, 4, 8, 15, 40], True),
            "More leaves follow the data more closely, and are more flexible.",
        ),
        (
            "a boosted model",
            "{} trees",
            three([50, 200, 1000, 5000], True),
            "Each boosted tree fits more of the residuals, and adds flexibility.",
        ),
    ]


# What is ranked, whether it rises with flexibility, and the sentence that says so.
_QUANTITIES = [
    ("flexibility", True, ""),
    ("variance", True, "Variance rises with flexibility."),
    ("squared bias", False, "Bias falls as flexibility rises."),
    ("training error", False, "Training error falls as flexibility rises."),
]
# From the least flexible and easiest to interpret. Methods whose order could be argued share a rank.
_METHODS = [
    {
        "The lasso": "shrinks a linear model's coefficients and drops some",
        "Best subset selection": "keeps only some of a linear model's terms",
    },
    {"Least squares on all the predictors": "fits a free coefficient to each predictor"},
    {"A generalised additive model": "fits a curve to each predictor"},
    {
        "Bagging": "averages many deep trees",
        "Boosting": "adds up many trees",
        "A random forest": "averages many deep trees",
    },
]


def _ranked(draw: Draw, given: str, names: Sequence[str], quantity: tuple[str, bool, str], method: str) -> Draft:
    """`names` run from the least flexible to the most."""
    what, rises, link = quantity
    order = draw.shuffled(range(3))
    shown = [names[place] for place in order]
    because = "" if what == "flexibility" else f", since it is {'less' if rises else 'more'} flexible"
    return ordering(
        draw,
        "flexibility",
        [given, *in_numerals(shown), f"Rank them by their usual {what}, from least to most."],
        [f"{method} {link}".strip()],
        [place if rises else -place for place in order],
        lambda a, b: f"{NUMERALS[a]} ({shown[a]}) has less {what} than {NUMERALS[b]} ({shown[b]}){because}.",
    )


@family(TRADE_OFF, conceptual=True)
def flexibility_order(draw: Draw) -> Draft:
    if draw.angle([True, False]):
        model, template, values, reason = draw.choice(_settings(draw))
        given = f"An actuary fits {model} three times to the same data, with these settings."
        return _ranked(draw, given, list(map(template.format, values)), draw.choice(_QUANTITIES), reason)
    methods = dict(draw.choice(_METHODS[rank].items()) for rank in sorted(draw.sample(range(len(_METHODS)), 3)))
    facts = " ".join(f"{name} {trait}." for name, trait in methods.items())
    interpretability = ("interpretability", False, "The more flexible method is the harder to interpret.")
    return _ranked(
        draw,
        "An actuary is choosing among three methods.",
        list(methods),
        draw.choice([_QUANTITIES[0], interpretability]),
        f"Here they are from the least flexible to the most. {facts}",
    )
