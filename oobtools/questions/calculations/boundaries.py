"""Chapter 8: rows that are not interchangeable."""

from oobtools.mistakes import inclusion, unequal
from oobtools.mistakes.recurring import ONE_DRAW
from oobtools.questions.drafts import Numeric
from oobtools.questions.draw import Draw
from oobtools.questions.question import family
from oobtools.questions.slips import miscounted
from oobtools.questions.text import num
from oobtools.questions.topics import BOUNDARIES
from oobtools.theory import expected_oob_count

_WEIGHTED_OMISSION = unequal.WEIGHTED_OMISSION.also(
    {
        inclusion.ONE_HIT: lambda weight, total: weight / total,
        inclusion.NO_REPLACEMENT: lambda n, weight, total: 1 - n * weight / total,
    }
)
_GROUP_OMITTED = unequal.GROUP_OMITTED.also(
    {
        ONE_DRAW: lambda n, n_models, size: n_models * (1 - size / n),
        inclusion.CASES_FOR_MODELS: lambda n, size: n * (1 - size / n) ** n,
    }
)


@family(BOUNDARIES, beyond_exam=True)
def group_omitted(draw: Draw) -> Numeric:
    size, people, n_models = draw.integer(2, 5), draw.integer(100, 900, 50), draw.integer(200, 1000, 50)
    n = size * people
    chance = (1 - size / n) ** n
    return Numeric(
        "groups",
        [
            f"A health insurer has {size} yearly rows for each of {people} members. A forest of {n_models} trees "
            f"is fitted to all {n:,} rows, with the ordinary bootstrap of rows.",
            "Calculate the expected number of trees whose samples hold none of a given member's rows.",
        ],
        [
            "Find the chance that one draw misses the whole group, raise it to the power $n$, and multiply by $B$.",
            f"$(1 - {size}/{n})^{{{n}}} = {num(chance, 6)}$, and {n_models} times that is {num(n_models * chance, 3)}.",
            f"Any one row is out of bag for about {num(float(expected_oob_count(n, n_models)), 0)} trees. So most of "
            "the trees behind its OOB prediction have seen the same member.",
        ],
        _GROUP_OMITTED,
        {"n": n, "n_models": n_models, "size": size},
        places=1,
        high=n_models,
        slips=[miscounted("size", "the number of rows of a member")],
    )


@family(BOUNDARIES, beyond_exam=True)
def weighted_omission(draw: Draw) -> Numeric:
    n, rare, weight = draw.integer(40, 200, 10), draw.integer(4, 15), draw.integer(2, 4)
    total, fraud = n - rare + weight * rare, draw.choice([True, False])
    own = weight if fraud else 1
    return Numeric(
        "weights",
        [
            f"Of {n} claims, {rare} are fraudulent and have weight {weight}. The others are genuine and have weight 1. "
            f"Each bootstrap sample is {n} independent draws with replacement, with chances in proportion to weight.",
            f"Calculate the probability that a given {'fraudulent' if fraud else 'genuine'} claim "
            "is out of bag for a given tree.",
        ],
        [
            "One draw picks a row with probability equal to its share of the total weight. Every draw must miss it.",
            f"The total weight is ${rare} \\times {weight} + {n - rare} = {total}$.",
            f"The probability is $(1 - {own}/{total})^{{{n}}} = {num((1 - own / total) ** n, 5)}$.",
        ],
        _WEIGHTED_OMISSION,
        {"n": n, "weight": own, "total": total},
        places=3,
        high=1,
        slips=[miscounted("weight", "the weight of the claim")],
    )
