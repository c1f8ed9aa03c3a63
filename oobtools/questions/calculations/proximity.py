"""Chapter 12: proximity."""

import numpy as np

from oobtools.mistakes import proximity
from oobtools.questions.drafts import Numeric
from oobtools.questions.draw import Draw
from oobtools.questions.question import family
from oobtools.questions.slips import left_out, worked
from oobtools.questions.text import added, num, numbered, table
from oobtools.questions.topics import PROXIMITY

_ODDS = proximity.OOB_PROXIMITY.then(lambda share: share / (1 - share)).right
_OOB_PROXIMITY = proximity.OOB_PROXIMITY.also({proximity.TOGETHER_OVER_APART: _ODDS})


@family(PROXIMITY, beyond_exam=True)
def leaf_proximity(draw: Draw) -> Numeric:
    n_models = draw.integer(7, 9)
    leaves = draw.integers(1, 6, 3, n_models)
    leaves = np.where(draw.integers(0, 9, 3, n_models) < draw.integer(3, 8), leaves[0], leaves)
    first, second = sorted(draw.sample(range(3), 2))
    shared = leaves[first] == leaves[second]
    return Numeric(
        "proximity",
        [
            f"A forest has {n_models} trees. The table gives the number of the leaf in which "
            "each of three policies lands.",
            table({"Tree": range(1, n_models + 1), **{f"Policy {case}": row for case, row in enumerate(leaves, 1)}}),
            f"Calculate the proximity of policies {first + 1} and {second + 1}, using all the trees.",
        ],
        [
            "Proximity is the share of the trees in which the two cases land in the same leaf.",
            f"They share a leaf in {numbered('tree', shared)}, "
            f"so it is ${shared.sum()}/{n_models} = {num(shared.mean())}$.",
        ],
        proximity.PROXIMITY,
        {"leaves": leaves},
        places=3,
        high=1,
        at=(first, second),
        slips=[
            worked(
                lambda: {
                    f"This counts {count} trees in which they share a leaf, but there are {shared.sum()}.": count
                    / n_models
                    for count in range(1, n_models)
                }
            )
        ],
    )


@family(PROXIMITY, beyond_exam=True)
def oob_proximity(draw: Draw) -> Numeric:
    n_models = draw.integer(200, 600, 100)
    both, one = draw.integer(n_models // 9, n_models // 6), draw.integer(n_models * 43 // 100, n_models // 2)
    trees = np.array([both, one, n_models - both - one])
    same = trees * (draw.integer(18, 60) + draw.integers(-12, 12, 3)) // 100
    inbag = np.array([[0, 0, 1], [0, 1, 1]]).repeat(trees, axis=1)
    apart = np.concatenate([np.arange(total) >= shared for total, shared in zip(trees, same, strict=True)])
    return Numeric(
        "oob-proximity",
        [
            f"Two claims are passed down each of the {n_models} trees of a forest. The table counts the trees by how "
            "many of the two were out of bag, and by whether they landed in the same leaf.",
            table({"Out of bag": ["Both", "One", "Neither"], "Same leaf": same, "Different leaves": trees - same}),
            "Calculate the out-of-bag proximity of the two claims, "
            "as a share of the trees that are eligible for the pair.",
        ],
        [
            "Use only the trees for which both cases are out of bag, in the numerator and in the denominator.",
            f"There are ${same[0]} + {both - same[0]} = {both}$ such trees, "
            f"so it is ${same[0]}/{both} = {num(same[0] / both, 5)}$.",
        ],
        _OOB_PROXIMITY,
        {"leaves": np.array([0 * apart, apart]), "inbag": inbag},
        places=3,
        high=1,
        at=(0, 1),
        slips=[
            worked(
                lambda: {
                    "This uses the trees for which just one of the two is out of bag.": same[1] / one,
                    "This is the share of the trees that are eligible for the pair.": both / n_models,
                }
            )
        ],
    )


@family(PROXIMITY, beyond_exam=True)
def fill_missing_value(draw: Draw) -> Numeric:
    values, proximities = np.array(draw.sample(range(21, 75), 4)), np.array(draw.sample(range(5, 75, 5), 4)) / 100
    terms = " + ".join(f"{num(weight)}({value})" for weight, value in zip(proximities, values, strict=True))
    total, weighted = proximities.sum(), values @ proximities
    return Numeric(
        "proximity-uses",
        [
            "One policyholder's age is missing. Only four policyholders of known age ever share a leaf with her.",
            table({"Age": values, "Proximity to her": [f"{weight:.2f}" for weight in proximities]}),
            "Calculate the age that one round of proximity imputation gives her.",
        ],
        [
            "A missing number is filled with the mean of the known values, weighted by proximity.",
            f"The weighted sum is ${terms} = {num(weighted)}$, "
            f"and the weights add up to ${added(proximities)} = {num(total)}$.",
            f"The filled age is ${num(weighted)}/{num(total)} = {num(weighted / total, 3)}$.",
        ],
        proximity.FILLED_VALUE,
        {"values": values, "proximities": proximities},
        places=1,
        slips=[left_out("the policyholder in row {}", "values", "proximities")],
    )
