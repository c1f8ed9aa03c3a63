"""Mistakes about how often a case is left out.

The facts are `n`, `n_models` (B), `q` (q_n), `never` (P(m_i = 0)) and `risk`. They may be sympy objects.
"""

import math

import sympy

from oobtools import theory
from oobtools.mistakes import Calculation, Mistake
from oobtools.mistakes.recurring import CHANCE_FOR_COUNT, IN_BAG_SHARE, ONE_DRAW

LIMIT_FOR_SMALL_N = Mistake(
    "the limit used for a finite n",
    "limit",
    "This uses the value that the chance approaches as n grows. Work with the exact chance for this n.",
)
HIT_FOR_MISS = Mistake(
    "a hit for a miss",
    "omission",
    "This multiplies the chances that each draw picks the case. A case is left out when each draw misses it.",
)
CASES_FOR_MODELS = Mistake(
    "cases and models swapped",
    "oob-count",
    "This mixes up n, the number of cases, with B, the number of models. Ask which of them you are counting over.",
)
ALWAYS_FOR_NEVER = Mistake(
    "always out of bag for never",
    "coverage",
    "This uses the chance that every sample omits the case. A case is uncovered when every sample contains it.",
)
COVERED_FOR_UNCOVERED = Mistake(
    "covered for uncovered",
    "coverage",
    "This is the opposite event: a case being out of bag at least once, rather than never.",
)
ONE_CASE_FOR_ALL = Mistake(
    "one case for every case",
    "coverage",
    "This allows for one named case alone. Every case that the question is about must be allowed for.",
)
ROUNDED_DOWN = Mistake(
    "number of models rounded down",
    "coverage",
    "This is one model short of meeting the condition. Put your B back into the inequality and see.",
)

LIMIT = sympy.exp(-1)

OMISSION = Calculation(
    theory.omission_probability,
    {
        IN_BAG_SHARE: lambda n: 1 - theory.omission_probability(n),
        LIMIT_FOR_SMALL_N: lambda: LIMIT,
        ONE_DRAW: lambda n: 1 - 1 / n,
        HIT_FOR_MISS: lambda n: (1 / n) ** n,
    },
)
EXPECTED_COUNT = Calculation(
    lambda n_models, q: n_models * q,
    {
        IN_BAG_SHARE: lambda n_models, q: n_models * (1 - q),
        LIMIT_FOR_SMALL_N: lambda n_models: n_models * LIMIT,
        ONE_DRAW: lambda n, n_models: n_models * (1 - 1 / n),
        CASES_FOR_MODELS: lambda n, q: n * q,
        CHANCE_FOR_COUNT: lambda q: q,
    },
)
NEVER_OOB = Calculation(
    lambda n_models, q: (1 - q) ** n_models,
    {
        ALWAYS_FOR_NEVER: lambda n_models, q: q**n_models,
        COVERED_FOR_UNCOVERED: lambda n_models, q: 1 - (1 - q) ** n_models,
        LIMIT_FOR_SMALL_N: lambda n_models: (1 - LIMIT) ** n_models,
        CASES_FOR_MODELS: lambda n, q: (1 - q) ** n,
    },
)
EXPECTED_UNCOVERED = Calculation(
    lambda n, never: n * never,
    {
        CASES_FOR_MODELS: lambda n_models, never: n_models * never,
        COVERED_FOR_UNCOVERED: lambda n, never: n * (1 - never),
        CHANCE_FOR_COUNT: lambda never: never,
    },
)


def _first_power_below(base: float, bound: float) -> int:
    return math.ceil(math.log(bound) / math.log(base))


# The smallest B for which the expected number of uncovered cases is at most `risk`.
MODELS_NEEDED = Calculation(
    lambda n, q, risk: _first_power_below(1 - q, risk / n),
    {
        ROUNDED_DOWN: lambda n, q, risk: _first_power_below(1 - q, risk / n) - 1,
        ONE_CASE_FOR_ALL: lambda q, risk: _first_power_below(1 - q, risk),
        ALWAYS_FOR_NEVER: lambda n, q, risk: _first_power_below(q, risk / n),
    },
)

SAMPLE_SIZE_IGNORED = Mistake(
    "n draws assumed",
    "omission",
    "This is for a sample of n draws. There is one factor for each draw that is really made.",
)
OUT_OF_BAG_SHARE = Mistake(
    "out-of-bag chance for in-bag chance",
    "limit",
    "This counts the cases that a sample leaves out. The distinct cases are those that it contains.",
)
TAKEN_AS_INDEPENDENT = Mistake(
    "omissions of different cases taken as independent",
    "oob-count",
    "This multiplies the cases' chances as if they were independent, but the cases compete for the same draws. "
    "Start from the chance that one draw misses them all.",
)
DIGITS_LOST = Mistake(
    "digits lost in 1 - 1/n",
    "limit",
    "The formula is right, but for a huge n a float can't hold 1 - 1/n accurately. Work with logarithms.",
)
EXACTLY_FOR_AT_MOST = Mistake(
    "exactly for at most",
    "oob-count",
    "This is the chance of that very count. Add the chances of all the smaller counts too.",
)
LAST_TERM_DROPPED = Mistake(
    "fewer than for at most",
    "oob-count",
    "This stops one term early. A count of at most k can be k itself, so the sum must include that term.",
)
COEFFICIENT_DROPPED = Mistake(
    "binomial coefficient dropped",
    "oob-count",
    "This is the chance that particular models omit the case. Any set of that many models will do.",
)
ONE_THIRD = Mistake(
    "the one-third rule taken as exact",
    "limit",
    "This takes the chance of being left out as one third, which is only a rule of thumb. Work it out for this n.",
)
ONE_HIT = Mistake(
    "one draw's hit for the omission",
    "omission",
    "This uses the chance that a single draw picks the case. Find the chance that every draw misses it.",
)
ONE_DRAW_SHORT = Mistake(
    "one draw too few",
    "omission",
    "This has one factor too few. The sample keeps its full size when a case is left out, since others repeat.",
)
NO_REPLACEMENT = Mistake(
    "drawn without replacement",
    "omission",
    "This treats each draw as taking a new case. With replacement, draws can repeat, so their chances don't add.",
)
DRAWS_FOR_CASES = Mistake(
    "cases and draws swapped",
    "omission",
    "This swaps two counts. The number of cases sets one draw's chance, and the number of draws is the power.",
)
ONE_SAMPLE = Mistake(
    "one sample for all the samples",
    "coverage",
    "This uses the chance that a single sample contains the case. It is uncovered only if every sample does.",
)
SOME_FOR_EVERY = Mistake(
    "in some sample for in every sample",
    "coverage",
    "This uses the chance that at least one sample contains the case. It is uncovered only if every sample does.",
)
POISSON_COUNT = Mistake(
    "a Poisson count for a binomial one",
    "oob-count",
    "This treats the OOB count as Poisson, which suits rare events. Being left out is not rare: use the binomial.",
)
MORE_FOR_AT_MOST = Mistake(
    "more than for at most",
    "oob-count",
    "This is the chance of the opposite event, a larger count. The sum of the first terms is itself the answer.",
)
LOGS_MIXED = Mistake(
    "two bases of logarithm",
    "coverage",
    "This divides a natural logarithm by a common one. Either base will do, but use the same above and below.",
)

# A sample of `draws` draws, which needn't be n.
SUBSAMPLE_OMISSION = Calculation(
    lambda n, draws: (1 - 1 / n) ** draws,
    {
        IN_BAG_SHARE: lambda n, draws: 1 - (1 - 1 / n) ** draws,
        ONE_DRAW: OMISSION.wrong[ONE_DRAW],
        HIT_FOR_MISS: lambda n, draws: (1 / n) ** draws,
        SAMPLE_SIZE_IGNORED: theory.omission_probability,
    },
)
ACCURATE_OMISSION = Calculation(
    lambda n, draws: math.exp(draws * math.log1p(-1 / n)),
    {
        **SUBSAMPLE_OMISSION.wrong,
        LIMIT_FOR_SMALL_N: lambda n, draws: math.exp(-draws / n),
        DIGITS_LOST: SUBSAMPLE_OMISSION.right,
    },
)
DISTINCT_CASES = Calculation(
    lambda n, q: n * (1 - q), {OUT_OF_BAG_SHARE: lambda n, q: n * q, CHANCE_FOR_COUNT: lambda q: 1 - q}
)
# One ordinary sample omits all of `size` given cases.
JOINT_OMISSION = Calculation(
    lambda n, size: (1 - size / n) ** n,
    {
        TAKEN_AS_INDEPENDENT: lambda n, size: theory.omission_probability(n) ** size,
        ONE_DRAW: lambda n, size: 1 - size / n,
        ONE_CASE_FOR_ALL: theory.omission_probability,
    },
)


def _binomial(n_models: int, q: float, counts: range) -> float:
    return sum(math.comb(n_models, m) * q**m * (1 - q) ** (n_models - m) for m in counts)


# P(m_i <= most).
FEW_MODELS = Calculation(
    lambda n_models, q, most: _binomial(n_models, q, range(most + 1)),
    {
        IN_BAG_SHARE: lambda n_models, q, most: _binomial(n_models, 1 - q, range(most + 1)),
        EXACTLY_FOR_AT_MOST: lambda n_models, q, most: _binomial(n_models, q, range(most, most + 1)),
        LAST_TERM_DROPPED: lambda n_models, q, most: _binomial(n_models, q, range(most)),
        COEFFICIENT_DROPPED: lambda n_models, q, most: sum(q**m * (1 - q) ** (n_models - m) for m in range(most + 1)),
    },
)
# How many cases are uncovered, given the `samples` as lists of case numbers.
UNCOVERED_CASES = Calculation(
    lambda samples: len(set.intersection(*map(set, samples))),
    {
        ALWAYS_FOR_NEVER: lambda n, samples: n - len(set.union(*map(set, samples))),
        COVERED_FOR_UNCOVERED: lambda n, samples: n - len(set.intersection(*map(set, samples))),
    },
)
