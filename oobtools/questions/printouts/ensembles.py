"""Chapter 17: what R's `gbm` and `randomForest` print."""

from oobtools.questions.drafts import Worked
from oobtools.questions.draw import Draw
from oobtools.questions.printouts.ideas import either, statements, whichever
from oobtools.questions.printouts.layout import column, frame_lines, gbm_lines
from oobtools.questions.question import Draft, family
from oobtools.questions.text import added, num, printed
from oobtools.questions.topics import ENSEMBLES, IMPORTANCE

_PREDICTORS = ("age", "area", "bonus", "miles", "power", "term")


def _influences(draw: Draw, n_predictors: int, unused: int) -> dict[str, float]:
    """Percentages that add up to 100, from the largest down."""
    weights = [(size + draw.integer(0, 9999) / 20000) ** 2 for size in draw.sample(range(4, 14), n_predictors - unused)]
    shares = sorted((round(100 * weight / sum(weights), 6) for weight in weights), reverse=True)
    return dict(zip(draw.shuffled(_PREDICTORS), [*shares, *[0.0] * unused], strict=False))


def _summary(influences: dict[str, float], hidden: str = "") -> list[str]:
    cells = [
        "?" if name == hidden else cell
        for name, cell in zip(influences, column(list(influences.values())), strict=True)
    ]
    return ["> summary(fit)", *frame_lines(list(influences), {"var": list(influences), "rel.inf": cells})]


@family(ENSEMBLES, conceptual=True)
def r_gbm_output(draw: Draw) -> Draft:
    n_trees, depth, shrinkage = draw.integer(2000, 5000, 500), draw.choice([1, 3, 4]), draw.choice([0.01, 0.02, 0.05])
    best, unused = draw.integer(300, n_trees // 2), draw.integer(0, 1)
    influences = _influences(draw, 5, unused)
    top, second, *_, last = influences
    call = [
        "> fit <- gbm(cost ~ ., data = policies,",
        f'+   distribution = "gaussian", n.trees = {n_trees},',
        f"+   interaction.depth = {depth}, shrinkage = {shrinkage},",
        "+   cv.folds = 5)",
    ]
    share = f"{influences[top]:.0f}%"
    ideas = [
        either(
            "With the depth read as a number of splits, each tree has at most {} leaves.",
            depth + 1,
            depth,
            "`interaction.depth` counts splits, and a tree has one more leaf.",
        )
        if depth > 1
        else either(
            "Each tree has {} leaves.",
            "two",
            "four",
            "With `interaction.depth = 1` each tree is a stump, with one split.",
        ),
        whichever(
            "The model {}.",
            depth == 1,
            "is additive in the predictors",
            "can include interactions",
            "A stump involves one predictor. A tree with more splits can involve several.",
        ),
        either(
            "Cross-validation suggests predicting with {} trees.",
            f"the first {best}",
            f"all {n_trees}",
            f"The cross-validated error was least at {best} trees. The later ones overfit.",
        ),
        either(
            f"The training error is {{}} with {n_trees} trees than with {best}.",
            "lower",
            "higher",
            "More trees go on lowering the training error. It is the cross-validated error that turns upwards.",
        ),
        either(
            f"With `shrinkage = {num(shrinkage / 2)}`, the best iteration would probably be {{}} than {best}.",
            "later",
            "earlier",
            "Smaller steps need more trees to get as far.",
        ),
        (
            f"Splits on `{top}` account for about {share} of the reduction in squared error.",
            f"`{top}` explains about {share} of the variance of `cost`.",
            "`rel.inf` shares out what the splits gained. It adds up to 100, however little the model explains.",
        ),
        (
            f"The output does not show whether `cost` rises or falls with `{second}`.",
            f"The output shows that `cost` rises with `{second}`.",
            "Relative influence is never negative, and says nothing of direction. A partial dependence plot would.",
        ),
        whichever(
            f"`{last}` {{}}.",
            not unused,
            "is used in at least one split",
            "is used in no split",
            f"Its relative influence is {'zero' if unused else 'above zero'}, and only a split earns any.",
        ),
    ]
    lines = [*call, "> fit", "...", *gbm_lines(n_trees, best), "...", *_summary(influences)]
    return statements(
        draw,
        "gbm-output",
        ["An actuary boosts regression trees in R. Part of the output is shown.", printed(*lines)],
        ideas,
    )


@family(ENSEMBLES)
def r_gbm_influence(draw: Draw) -> Draft:
    influences = _influences(draw, 5, 0)
    given = "R prints this summary of a boosted model of claim cost, which has five predictors."
    if draw.angle([True, False]):
        hidden, other = draw.sample(influences, 2)
        known = [round(value, 2) for name, value in influences.items() if name != hidden]
        own, base = influences[hidden], influences[other]
        return Worked(
            "gbm-output",
            [
                f"{given} One number is hidden.",
                printed(*_summary(influences, hidden)),
                f"Calculate the reduction in squared error due to `{hidden}`, as a multiple of that due to `{other}`.",
            ],
            [
                "The relative influences add up to 100, and each is in proportion to its predictor's "
                "reduction in error.",
                f"The hidden one is $100 - ({added(known)})$, or about {num(own, 2)}.",
                f"The multiple is ${num(own, 2)}/{num(base, 2)} = {num(own / base, 3)}$.",
            ],
            own / base,
            {
                "This is the ratio the other way up.": base / own,
                "This is the hidden predictor's share of the whole reduction.": own / 100,
                "This is the hidden relative influence itself, before dividing.": own,
                "This squares the ratio. Relative influence is already on the scale of squared error.": (own / base)
                ** 2,
                "This takes the root of the ratio. Relative influence is on the scale of squared error.": (own / base)
                ** 0.5,
                "This is the other predictor's share of the whole reduction.": base / 100,
                "This is the gap between the two relative influences, not their ratio.": abs(own - base),
                "This divides by the total of the four that are shown, not by the one named.": own / (100 - own),
                "This is the hidden predictor's share of the two together.": own / (own + base),
                "This uses the total of the four that are shown, not what is left of 100.": (100 - own) / base,
            },
            places=2,
        )
    total, pair = draw.integer(200, 900, 10), draw.sample(influences, 2)
    first, second = (influences[name] for name in pair)
    return Worked(
        "gbm-output",
        [
            given,
            printed(*_summary(influences)),
            f"The splits on `{pair[0]}` reduce the squared error by {total} in all. Calculate the reduction due to the "
            f"splits on `{pair[1]}`.",
        ],
        [
            "Each relative influence is in proportion to its predictor's reduction in squared error.",
            f"So it is ${total} \\times {num(second, 3)}/{num(first, 3)} = {num(total * second / first, 2)}$.",
        ],
        total * second / first,
        {
            "This takes the ratio the other way up.": total * first / second,
            "This treats the given reduction as the total for all five predictors.": total * second / 100,
            "This is the total reduction for all five predictors.": total * 100 / first,
            "This is the reduction for the two predictors together.": total * (first + second) / first,
            "This squares the ratio. Relative influence is already on the scale of squared error.": total
            * (second / first) ** 2,
            "This takes the root of the ratio. Relative influence is on the scale of squared error.": total
            * (second / first) ** 0.5,
            "This is the relative influence itself, which is a percentage.": second,
        },
        places=0,
    )


@family(IMPORTANCE, conceptual=True)
def r_forest_importance(draw: Draw) -> Draft | None:
    names, mtry = list(_PREDICTORS), draw.choice([2, 3, 6])
    shuffled = [size + draw.integer(0, 99999) / 1e5 for size in draw.sample(range(10, 60, 3), 6)]
    purity = [
        round(rise * draw.integer(60, 160) + draw.integer(1000, 1999), 0) + draw.integer(1, 999) / 1000
        for rise in shuffled
    ]
    by_shuffle, by_purity = (names[values.index(max(values))] for values in (shuffled, purity))
    if by_shuffle == by_purity:
        return None
    ideas = [
        either(
            "`{}` has the highest permutation importance.",
            by_shuffle,
            by_purity,
            f"That measure is `%IncMSE`, which is largest for `{by_shuffle}`.",
        ),
        either(
            "The splits on `{}` lower the training RSS the most.",
            by_purity,
            by_shuffle,
            f"That measure is `IncNodePurity`, which is largest for `{by_purity}`.",
        ),
        whichever(
            "This model {}.",
            mtry == 6,
            "is bagging",
            "considers only some of the predictors at each split",
            f"Each split is offered `mtry` = {mtry} of the 6 predictors.",
        ),
        either(
            "`{}` is measured on cases that the tree was not fitted to.",
            "%IncMSE",
            "IncNodePurity",
            "`%IncMSE` uses each tree's out-of-bag cases. `IncNodePurity` uses the cases that it was grown on.",
        ),
        (
            f"The output does not show whether `cost` rises or falls with `{by_shuffle}`.",
            f"The output shows that `cost` rises with `{by_shuffle}`.",
            "Importance measures how much a predictor is used, and says nothing of direction.",
        ),
        (
            f"One tree may split on more than {min(mtry, 3)} different predictors.",
            f"No tree can split on more than {min(mtry, 3)} different predictors.",
            "`mtry` limits the candidates at one split. They are drawn afresh at the next.",
        ),
    ]
    lines = [
        "> fit <- randomForest(cost ~ ., policies,",
        f"+   mtry = {mtry}, importance = TRUE)",
        "> importance(fit)",
        *frame_lines(names, {"%IncMSE": column(shuffled), "IncNodePurity": column(purity)}),
    ]
    return statements(draw, "forest-output", ["An actuary fits this model of claim cost in R.", printed(*lines)], ideas)
