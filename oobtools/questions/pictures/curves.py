"""Chapters 14 and 17: telling curves apart. They are drawn from formulas with the shapes that theory expects."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from math import exp

from oobtools.mistakes import learning
from oobtools.questions.drafts import Worded, Worked
from oobtools.questions.draw import Draw
from oobtools.questions.drawing.plots import Axis, Plot
from oobtools.questions.forms import matching
from oobtools.questions.question import Choice, Draft, family
from oobtools.questions.text import listed, table
from oobtools.questions.topics import ENSEMBLES, TRADE_OFF

# What a curve is: how to tell it, and its height at each share of the way across.
Curves = Mapping[str, tuple[str, Callable[[float], float]]]
# The curves bend most at the left.
_SHARES = [(step / 18) ** 2 for step in range(19)]
_ERROR = range(0, 101, 20)


def _which_is_which(draw: Draw, label: str, given: str, across: Axis, up: str, curves: Curves) -> Draft:
    lettered = dict(zip("PQRS", draw.shuffled(curves), strict=False))
    first, last = across.ticks[0], across.ticks[-1]

    def figure() -> str:
        plot = Plot(across, Axis(up, _ERROR), height=190, legend=True)
        plot.curves(
            {
                letter: [(round(first + share * (last - first), 1), curves[name][1](share)) for share in _SHARES]
                for letter, name in lettered.items()
            }
        )
        return plot.svg()

    truth = {letter: (name, curves[name][0]) for letter, name in lettered.items()}
    return matching(label, [given, "Determine which curve is which."], truth, draw, [figure])


def _trees(draw: Draw) -> Axis:
    step = draw.choice([100, 200, 250, 500])
    return Axis("Number of trees", range(0, 4 * step + 1, step))


def _settling(start: float, floor: float) -> Callable[[float], float]:
    return lambda share: floor + (start - floor) / (1 + 70 * share)


def _boosted(start: float, floor: float, pace: float, overfit: float = 0) -> Callable[[float], float]:
    return lambda share: floor + (start - floor) * exp(-pace * share) + overfit * share


@family(ENSEMBLES, conceptual=True)
def methods_by_their_curves(draw: Draw) -> Draft:
    single, floor, start = draw.integer(60, 70), draw.integer(38, 44), draw.integer(86, 96)
    flat = ("One tree doesn't depend on the number of trees, so its line is level.", lambda _: single)
    forest = ("Its error falls, and then levels off: more trees don't make it overfit.", _settling(single + 8, floor))
    boosting = (
        "Its error falls and then rises, as the later trees fit noise.",
        _boosted(start, floor - draw.integer(14, 20), draw.integer(9, 14), draw.integer(24, 30)),
    )
    angles: list[tuple[str, Curves]] = [
        (
            "The plot shows the test errors of three methods on one data set: a single tree, a random forest and "
            "boosting.",
            {"a single tree": flat, "the forest": forest, "boosting": boosting},
        ),
        (
            "A data set has one very strong predictor and many moderately strong ones. The plot shows the test errors "
            "of a single tree, of bagging, and of a random forest with $m = \\sqrt{p}$. They behave "
            "as theory suggests.",
            {
                "a single tree": flat,
                "bagging": (
                    "Its trees nearly all split on the strong predictor first, so they are alike and "
                    "it levels off higher.",
                    _settling(single + 4, floor + 4),
                ),
                "the forest": (
                    "Its trees are less correlated, so averaging them gains more and it levels off lowest.",
                    _settling(single + 16, floor - draw.integer(8, 14)),
                ),
            },
        ),
        (
            "The plot shows three errors on one data set: the training and test errors of boosting, and the test "
            "error of a random forest.",
            {
                "boosting (training)": (
                    "Each tree is fitted to the training residuals, so this falls all the way, towards zero.",
                    lambda share: (start - 3) * (0.7 * exp(-14 * share) + 0.3 * exp(-2 * share)),
                ),
                "boosting (test)": boosting,
                "the forest (test)": forest,
            },
        ),
    ]
    given, curves = draw.angle(angles)
    return _which_is_which(draw, "telling-apart", given, _trees(draw), "MSE", curves)


@family(ENSEMBLES, conceptual=True)
def settings_by_their_curves(draw: Draw) -> Draft:
    start, floor = draw.integer(85, 98), draw.integer(22, 32)
    slow, medium, fast = draw.choice([(0.002, 0.01, 0.05), (0.004, 0.02, 0.1), (0.001, 0.005, 0.025)])
    rates = listed(f"$\\lambda = {rate}$" for rate in (slow, medium, fast))
    shallow, middling, deep = 1, draw.integer(2, 3), draw.integer(5, 8)
    pace = draw.integer(12, 18) / 10

    def trained(speed: float) -> Callable[[float], float]:
        return lambda share: start * (0.7 * exp(-speed * share) + 0.3 * exp(-speed * share / 16))

    def tested(speed: float) -> Callable[[float], float]:
        return _boosted(start, floor, speed, speed * 0.7)

    angles: list[tuple[str, str, Curves]] = [
        (
            f"Three boosted models differ only in their shrinkage parameters, which are {rates}. The plot shows "
            "their training errors.",
            "Training MSE",
            {
                f"λ = {slow}": ("The smallest steps lower the training error most slowly.", trained(pace)),
                f"λ = {medium}": ("It lies between the other two.", trained(5 * pace)),
                f"λ = {fast}": ("The largest steps lower the training error fastest.", trained(25 * pace)),
            },
        ),
        (
            f"Three boosted models differ only in their shrinkage parameters, which are {rates}. The plot shows "
            "their test errors.",
            "Test MSE",
            {
                f"λ = {slow}": ("It learns so slowly that it is still improving at the last tree.", tested(pace)),
                f"λ = {medium}": ("It falls at a pace between those of the other two.", tested(5 * pace)),
                f"λ = {fast}": ("It learns fastest, and is the first to overfit.", tested(25 * pace)),
            },
        ),
        (
            f"Three boosted models differ only in the number of splits in each tree: $d = {shallow}$, "
            f"$d = {middling}$ and $d = {deep}$. The plot shows their training errors.",
            "Training MSE",
            {
                f"d = {shallow}": ("A stump removes the least of the residuals at each step.", trained(2 * pace)),
                f"d = {middling}": ("It lies between the other two.", trained(5 * pace)),
                f"d = {deep}": ("The largest trees fit the most of the residuals at each step.", trained(13 * pace)),
            },
        ),
    ]
    given, up, curves = draw.angle(angles)
    return _which_is_which(draw, "boosting-settings", given, _trees(draw), up, curves)


@family(TRADE_OFF, conceptual=True)
def bias_variance_curves(draw: Draw) -> Draft:
    noise, most_bias, most_variance = draw.integer(16, 30), draw.integer(40, 64), draw.integer(40, 64)
    pace, power = draw.integer(35, 60) / 10, draw.integer(18, 30) / 10

    def bias(share: float) -> float:
        return 1 + most_bias * exp(-pace * share)

    def variance(share: float) -> float:
        return 2 + most_variance * share**power

    known: Curves = {
        "squared bias": ("It falls as a more flexible method follows the truth more closely.", bias),
        "variance": ("It rises as the fit depends more on the particular training set.", variance),
        "irreducible error": ("It is noise in the response, so no choice of method changes it.", lambda _: noise),
        "test MSE": (
            "It adds squared bias, variance and irreducible error, so it is U-shaped and lies above them all.",
            lambda share: noise + bias(share) + variance(share),
        ),
        "training MSE": (
            "It keeps falling as flexibility grows, even below the irreducible error.",
            lambda share: bias(share) + noise * (1 - 0.9 * share),
        ),
    }
    names = draw.angle(
        [
            ["squared bias", "variance", "test MSE"],
            ["squared bias", "variance", "irreducible error", "test MSE"],
            ["training MSE", "test MSE", "irreducible error"],
            ["training MSE", "test MSE", "variance"],
        ]
    )
    given = f"The plot shows a method's {listed(names)}, in some order, as its flexibility grows."
    across = Axis("Flexibility", range(0, 21, 5))
    return _which_is_which(draw, "bias-variance", given, across, "Squared error", {name: known[name] for name in names})


def _steps(draw: Draw, start: int) -> Sequence[int]:
    """Five whole numbers that rise ever faster."""
    return list(accumulate(sorted(draw.choice([0, 1, 1, 2, 3, 4, 5]) for _ in range(4)), initial=start))


@family(TRADE_OFF)
def reading_bias_and_variance(draw: Draw) -> Draft | None:
    levels, noise = range(1, 6), draw.integer(2, 9)
    bias, variance = _steps(draw, draw.integer(1, 2))[::-1], _steps(draw, draw.integer(1, 3))
    totals = [noise + a + b for a, b in zip(bias, variance, strict=True)]
    best = totals.index(min(totals))
    if totals.count(min(totals)) > 1 or not 3 < bias[0] <= 12 or not 3 < variance[-1] <= 12:
        return None

    def figure() -> str:
        plot = Plot(Axis("Flexibility", levels), Axis("Squared error", range(0, 13, 2)), height=204, legend=True)
        plot.grid(range(1, 12))
        curves = {"Squared bias": bias, "Variance": variance}
        plot.curves({name: list(zip(levels, values, strict=True)) for name, values in curves.items()}, dotted=True)
        return plot.svg()

    given = (
        "The plot shows a method's squared bias and variance at five levels of flexibility. All the values are whole "
        f"numbers. The irreducible error is {noise}."
    )
    working = [
        "The expected test MSE is the squared bias, plus the variance, plus the irreducible error.",
        table({"Level": levels, "Squared bias": bias, "Variance": variance, "Test MSE": totals}),
        f"The least is {totals[best]}, at level {best + 1}.",
    ]
    sums = [
        f"At level {k + 1} the expected test MSE is ${bias[k]} + {variance[k]} + {noise} = {totals[k]}$"
        for k in range(5)
    ]
    if draw.angle([True, False]):
        return Worded(
            "bias-variance",
            [given, "Determine the level of flexibility with the least expected test MSE."],
            working,
            Choice(f"Level {best + 1}", f"Right. {sums[best]}, the least of the five."),
            [Choice(f"Level {k + 1}", f"{sums[k]}. Another level has less.") for k in range(5)],
            order=[f"Level {level}" for level in levels],
            figures=[figure],
        )
    return Worked(
        "bias-variance",
        [given, "Calculate the least expected test MSE among the five levels."],
        working,
        totals[best],
        {
            learning.NOISE_LEFT_OUT: totals[best] - noise,
            learning.BIAS_LEFT_OUT: min(variance) + noise,
            learning.VARIANCE_LEFT_OUT: min(bias) + noise,
            "This squares the irreducible error, which is already a variance.": totals[best] - noise + noise**2,
            "This takes the least bias and the least variance, which come at different levels.": (
                bias[-1] + variance[0] + noise
            ),
            "This is the irreducible error alone. The method's bias and variance add to it.": noise,
            **{f"{sums[k]}. Another level has less.": totals[k] for k in range(5)},
        },
        places=0,
        figures=[figure],
    )
