"""Chapter 9: importance."""

import numpy as np

from oobtools.mistakes import importance
from oobtools.questions.drafts import Numeric
from oobtools.questions.draw import Draw
from oobtools.questions.question import family
from oobtools.questions.slips import left_out, miscopied, worked
from oobtools.questions.text import added, bullets, mean_of, num, table
from oobtools.questions.topics import IMPORTANCE

_PREDICTORS = ["Age", "Area", "Mileage"]
_GROUP_DROP = importance.GROUP_DROP.also({importance.RATIO_FOR_RISE: lambda full, without_group: without_group / full})


@family(IMPORTANCE)
def impurity_importance(draw: Draw) -> Numeric | None:
    n_models, asked = draw.integer(3, 4), draw.choice(_PREDICTORS)
    tree = np.arange(1, n_models + 1).repeat(2)
    used = np.array([draw.choice(_PREDICTORS) for _ in tree])
    uses = used == asked
    if not 2 <= uses.sum() <= 5:
        return None
    before, after = [], []
    for _ in range(n_models):
        root = draw.integer(500, 900)
        children = root - draw.integer(120, 260)
        child = children * draw.integer(45, 75) // 100
        before += [root, child]
        after += [children, child - draw.integer(15, 95)]
    decreases = np.subtract(before, after)[uses]
    return Numeric(
        "impurity-importance",
        [
            f"An actuary bags {n_models} regression trees, each with two splits. For each split, the table gives "
            "the RSS of the node before it, and the total RSS of the two children after it.",
            table({"Tree": tree, "Split on": used, "Before": before, "After": after}),
            f"Calculate the importance of {asked}: the total decrease in RSS due to its splits, "
            "averaged over the trees.",
        ],
        [
            "Add the decreases at all the splits on the predictor, and divide by the number of trees in the ensemble.",
            f"The splits on {asked} lower the RSS by ${added(decreases)} = {decreases.sum()}$.",
            f"Its importance is ${decreases.sum()}/{n_models} = {num(decreases.sum() / n_models, 2)}$.",
        ],
        importance.IMPURITY_IMPORTANCE,
        {"tree": tree, "before": np.array(before), "after": np.array(after), "uses": uses, "n_models": n_models},
        places=1,
        slips=[left_out("the split in row {}", "before", "after", "uses"), miscopied("before", "RSS")],
    )


@family(IMPORTANCE)
def oob_permutation_importance(draw: Draw) -> Numeric | None:
    n_models, asked = draw.integer(4, 5), draw.choice(_PREDICTORS).lower()
    baseline, rises = draw.integers(200, 450, n_models) / 10, draw.integers(-50, 160, n_models) / 10
    if rises.mean() < 2:
        return None
    return Numeric(
        "permutation",
        [
            f"A forest for claim cost has {n_models} trees. Each tree's mean squared error is measured on its own "
            f"out-of-bag cases, before and after the values of {asked} are shuffled among those cases.",
            table({"Tree": range(1, n_models + 1), "Before": baseline, "After": baseline + rises}),
            f"Calculate the permutation importance of {asked}, in units of MSE and with no scaling.",
        ],
        [
            "Take each tree's error after the shuffle minus its error before, and average over the trees.",
            f"${mean_of(rises)}$.",
        ],
        importance.MEAN_RISE,
        {"baseline": baseline, "permuted": baseline + rises},
        places=2,
        slips=[left_out("tree {}", "baseline", "permuted")],
    )


@family(IMPORTANCE, beyond_exam=True)
def permutation_by_hand(draw: Draw) -> Numeric | None:
    x1, x2 = np.array(draw.sample(range(1, 8), 5)), draw.integers(0, 4, 5)
    a, b, mixed = draw.integer(2, 3), draw.integer(2, 5), np.array(draw.shuffled(x1))
    intact, shuffled = a * x1 + b * x2, a * mixed + b * x2
    y = intact + draw.integers(-3, 3, 5)
    before, after = (y - intact) ** 2, (y - shuffled) ** 2
    if (mixed == x1).sum() > 1 or after.sum() <= before.sum() or y.min() < 1:
        return None
    return Numeric(
        "permutation",
        [
            f"A fitted model predicts claim cost by $\\hat f = {a}x_1 + {b}x_2$. It is scored on five held-out "
            "policies. The last column is one random shuffle of $x_1$.",
            table({"$y$": y, "$x_1$": x1, "$x_2$": x2, "Shuffled $x_1$": mixed}),
            "Calculate the permutation importance of $x_1$ from this shuffle, as the change in mean squared error.",
        ],
        [
            "Keep the model and the other columns fixed. Subtract the MSE before the shuffle from the MSE after it.",
            table({"$y$": y, "Prediction before": intact, "Prediction after": shuffled}),
            bullets([f"MSE before: ${mean_of(before)}$.", f"MSE after: ${mean_of(after)}$."]),
            f"The importance is {num(after.mean() - before.mean())}.",
        ],
        importance.RISE_IN_MSE,
        {"y": y, "intact": intact, "shuffled": shuffled},
        places=1,
        slips=[left_out("policy {}", "y", "intact", "shuffled")],
    )


@family(IMPORTANCE, beyond_exam=True)
def drop_a_group(draw: Draw) -> Numeric:
    first, second = draw.choice([("age", "years licensed"), ("floor area", "rooms"), ("engine size", "power")])
    full, rise = draw.integer(200, 600) / 10, draw.integer(90, 240) / 10
    each, permuted = full + draw.integers(4, 38, 2) / 10, full + rise + draw.integer(40, 200) / 10
    models = {
        "All predictors": full,
        f"Refitted without {first}": each[0],
        f"Refitted without {second}": each[1],
        "Refitted without both": full + rise,
        "Not refitted, both shuffled": permuted,
    }
    return Numeric(
        "feature-groups",
        [
            f"Two of a forest's predictors, {first} and {second}, are strongly correlated. "
            "You are given these test errors.",
            table({"Forest": list(models), "MSE": models.values()}),
            "Calculate the drop-column importance of the two predictors as a group.",
        ],
        [
            "Refit without the whole group, and subtract the error of the model that has every predictor.",
            f"${num(full + rise)} - {num(full)} = {num(rise)}$.",
            f"Dropped singly they cost only {num(each[0] - full)} and {num(each[1] - full)}, "
            "since each stands in for the other.",
        ],
        _GROUP_DROP,
        {"full": full, "without_each": each, "without_group": full + rise, "group_permuted": permuted},
        places=1,
        slips=[
            worked(
                lambda: {
                    "This is the smaller of the two single importances.": each.min() - full,
                    "This is the error after shuffling, with no baseline taken away.": permuted,
                    "This compares shuffling with refitting. The baseline is the full model.": permuted - full - rise,
                    "This is the error of the full model.": full,
                }
            )
        ],
    )
