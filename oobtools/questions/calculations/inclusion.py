"""Chapter 2: how often a case is left out."""

import math

from oobtools import theory
from oobtools.mistakes import inclusion
from oobtools.questions.drafts import Numeric
from oobtools.questions.draw import Draw
from oobtools.questions.question import family
from oobtools.questions.slips import Slips, miscounted, worked
from oobtools.questions.text import bullets, listed, num
from oobtools.questions.topics import INCLUSION

_CASES = (
    "motor claims",
    "fleet policies",
    "liability claims",
    "pension schemes",
    "marine policies",
    "hail losses",
)


def _poisson_at_most(most: int, mean: float) -> float:
    return math.exp(-mean) * sum(mean**count / math.factorial(count) for count in range(most + 1))


# The assignments' mistakes mostly err in one direction. Five choices need some on each side of the key.
_OMISSION = inclusion.OMISSION.also(
    {
        inclusion.ONE_THIRD: lambda: 1 / 3,
        inclusion.ONE_HIT: lambda n: 1 / n,
        inclusion.ONE_DRAW_SHORT: lambda n: (1 - 1 / n) ** (n - 1),
    },
)
_SUBSAMPLE_OMISSION = inclusion.SUBSAMPLE_OMISSION.also(
    {
        inclusion.ONE_HIT: lambda n: 1 / n,
        inclusion.NO_REPLACEMENT: lambda n, draws: 1 - draws / n,
        inclusion.DRAWS_FOR_CASES: lambda n, draws: (1 - 1 / draws) ** n,
    },
)
_EXPECTED_COUNT = _OMISSION.then(lambda chance, n_models: n_models * chance).also(inclusion.EXPECTED_COUNT.wrong)
_JOINT_OMISSION = inclusion.JOINT_OMISSION.also(
    {
        inclusion.LIMIT_FOR_SMALL_N: lambda size: math.exp(-size),
        inclusion.ONE_DRAW_SHORT: lambda n, size: (1 - size / n) ** (n - 1),
        inclusion.HIT_FOR_MISS: lambda n, size: (size / n) ** n,
    },
)
_FEW_MODELS = inclusion.FEW_MODELS.also(
    {
        inclusion.ONE_THIRD: lambda n_models, most: inclusion.FEW_MODELS.right(n_models, 1 / 3, most),
        inclusion.POISSON_COUNT: lambda n_models, q, most: _poisson_at_most(most, n_models * q),
        inclusion.MORE_FOR_AT_MOST: lambda n_models, q, most: 1 - inclusion.FEW_MODELS.right(n_models, q, most),
    },
)
_NEVER_OOB = inclusion.NEVER_OOB.also(
    {
        inclusion.ONE_THIRD: lambda n_models: (2 / 3) ** n_models,
        inclusion.ONE_SAMPLE: lambda q: 1 - q,
        inclusion.SOME_FOR_EVERY: lambda n_models, q: 1 - q**n_models,
        inclusion.POISSON_COUNT: lambda n_models, q: math.exp(-n_models * q),
    },
)
# A mistake in the chance carries through to the expected number.
_UNCOVERED = _NEVER_OOB.then(lambda chance, n: n * chance, inclusion.CASES_FOR_MODELS).also(
    inclusion.EXPECTED_UNCOVERED.wrong
)
_MODELS_NEEDED = inclusion.MODELS_NEEDED.also(
    {
        inclusion.ONE_THIRD: lambda n, risk: inclusion.MODELS_NEEDED.right(n, 1 / 3, risk),
        inclusion.POISSON_COUNT: lambda n, q, risk: math.ceil(math.log(n / risk) / q),
        inclusion.LOGS_MIXED: lambda n, q, risk: math.ceil(math.log(risk / n) / math.log10(1 - q)),
    },
)


def _draws_miscounted(n: int, draws: int) -> Slips:
    return worked(
        lambda: {
            f"This has {used} draws miss the case, but there are {draws}.": (1 - 1 / n) ** used
            for used in range(max(1, draws - 3), draws + 4)
        }
    )


def _bagging(draw: Draw, n: int, n_models: int | str) -> str:
    return (
        f"An actuary bags {n_models} trees on {n:,} {draw.choice(_CASES)}. Each tree is fitted to its own "
        f"bootstrap sample: {n:,} independent, equally likely draws from these cases, with replacement."
    )


def _q(n: int) -> tuple[float, str]:
    """q_n, and its working."""
    q = float(theory.omission_probability(n))
    return (
        q,
        f"One sample omits a given case with probability $q_{{{n}}} = (1 - 1/{n})^{{{n}}} = {num(q, 5)}$.",
    )


@family(INCLUSION)
def omission_chance(draw: Draw) -> Numeric:
    n = draw.integer(3, 30)
    return Numeric(
        "omission",
        [
            f"An actuary draws a bootstrap sample of size {n} from {n} {draw.choice(_CASES)}.",
            f"Calculate the probability that case {draw.integer(1, n)} is not in the sample.",
        ],
        [
            "A case is left out when each of the $n$ independent draws misses it, so $q_n = (1 - 1/n)^n$.",
            f"One draw misses the case with probability $1 - 1/{n} = {num(1 - 1 / n, 5)}$. {_q(n)[1]}",
        ],
        _OMISSION,
        {"n": n},
        places=3,
        high=1,
        slips=[_draws_miscounted(n, n)],
    )


@family(INCLUSION)
def other_sample_size(draw: Draw) -> Numeric | None:
    n = draw.integer(8, 40)
    draws = draw.integer(n // 3, 2 * n)
    if abs(draws - n) < 3:
        return None
    return Numeric(
        "omission",
        [
            f"An actuary has {n} {draw.choice(_CASES)}. Instead of the usual bootstrap sample, she makes "
            f"{draws} independent, equally likely draws from them, with replacement.",
            "Calculate the probability that case 1 is not drawn.",
        ],
        [
            "Each draw misses the case with probability $1 - 1/n$, and there is one such factor for each draw.",
            f"$(1 - 1/{n})^{{{draws}}} = {num((1 - 1 / n) ** draws, 5)}$.",
        ],
        _SUBSAMPLE_OMISSION,
        {"n": n, "draws": draws},
        places=3,
        high=1,
        slips=[_draws_miscounted(n, draws)],
    )


@family(INCLUSION, beyond_exam=True)
def pair_omitted(draw: Draw) -> Numeric:
    n, size = draw.integer(5, 18), draw.integer(2, 3)
    return Numeric(
        "oob-count",
        [
            f"An actuary draws a bootstrap sample of size {n} from {n} {draw.choice(_CASES)}.",
            f"Calculate the probability that cases {listed(range(1, size + 1))} are "
            f"{'both' if size == 2 else 'all'} out of bag.",
        ],
        [
            "Find the chance that one draw misses all of these cases, and raise it to the number of draws.",
            f"One draw misses them with probability $1 - {size}/{n}$, so all {n} draws do with probability "
            f"$({n - size}/{n})^{{{n}}} = {num((1 - size / n) ** n, 6)}$.",
            f"That is less than $q_{{{n}}}^{size} = {num(_q(n)[0] ** size, 6)}$: a draw that misses one case "
            "is more likely to hit another.",
        ],
        _JOINT_OMISSION,
        {"n": n, "size": size},
        places=4,
        high=1,
        slips=[
            miscounted("size", "the number of cases to be missed", most=4),
            worked(
                lambda: {
                    f"This has {used} draws miss them, but there are {n}.": (1 - size / n) ** used
                    for used in range(n - 3, n + 4)
                }
            ),
        ],
    )


@family(INCLUSION)
def expected_oob_count(draw: Draw) -> Numeric:
    n, n_models = draw.integer(4, 20), draw.integer(50, 800, 25)
    q, working = _q(n)
    return Numeric(
        "oob-count",
        [
            _bagging(draw, n, n_models),
            "Calculate the expected number of trees for which case 1 is out of bag.",
        ],
        [
            "A case's OOB count is binomial with $B$ trials and probability $q_n$, so its mean is $B q_n$.",
            working,
            f"The expected count is ${n_models} \\times {num(q, 5)} = {num(n_models * q, 3)}$.",
        ],
        _EXPECTED_COUNT,
        {"n": n, "n_models": n_models, "q": q},
        places=1,
        high=n_models,
        slips=[
            worked(
                lambda: {
                    f"This has {used} draws in a sample, but there are {n}.": n_models * (1 - 1 / n) ** used
                    for used in range(n - 2, n + 4)
                }
            )
        ],
    )


@family(INCLUSION)
def few_eligible_trees(draw: Draw) -> Numeric:
    n, n_models, most = draw.integer(5, 25), draw.integer(4, 10), draw.integer(1, 2)
    q, working = _q(n)
    ways = [math.comb(n_models, m) for m in range(most + 1)]
    chances = [count * q**m * (1 - q) ** (n_models - m) for m, count in enumerate(ways)]
    return Numeric(
        "oob-count",
        [
            _bagging(draw, n, n_models),
            f"Calculate the probability that case 1 is out of bag for at most {most} of the trees.",
        ],
        [
            "The OOB count is binomial with $B$ trials and probability $q_n$. Add its chances from 0 upwards.",
            f"{working} Call that $q$, and let $m_1$ be the number of trees for which case 1 is out of bag.",
            bullets(
                f"$P(m_1 = {m}) = {ways[m]}\\,q^{m}(1 - q)^{{{n_models - m}}} = {num(chance, 5)}$"
                for m, chance in enumerate(chances)
            ),
            f"The total is {num(sum(chances), 5)}.",
        ],
        _FEW_MODELS,
        {"n_models": n_models, "q": q, "most": most},
        places=3,
        high=1,
        slips=[miscounted("n_models", "the number of trees", least=most + 1)],
    )


@family(INCLUSION, beyond_exam=True)
def never_oob_chance(draw: Draw) -> Numeric:
    n, n_models = draw.integer(4, 15), draw.integer(2, 8)
    q, working = _q(n)
    return Numeric(
        "coverage",
        [_bagging(draw, n, n_models), "Calculate the probability that case 1 has no out-of-bag prediction."],
        [
            "A case has no OOB prediction when all $B$ samples contain it, which has probability $(1 - q_n)^B$.",
            working,
            f"All {n_models} samples contain it with probability "
            f"${num(1 - q, 5)}^{{{n_models}}} = {num((1 - q) ** n_models, 5)}$.",
        ],
        _NEVER_OOB,
        {"n": n, "n_models": n_models, "q": q},
        places=3,
        high=1,
        slips=[miscounted("n_models", "the number of trees")],
    )


@family(INCLUSION, beyond_exam=True)
def expected_uncovered(draw: Draw) -> Numeric:
    n, n_models = draw.integer(200, 2000, 50), draw.integer(3, 9)
    q, working = _q(n)
    never = (1 - q) ** n_models
    return Numeric(
        "coverage",
        [_bagging(draw, n, n_models), "Calculate the expected number of cases with no out-of-bag prediction."],
        [
            "Each of the $n$ cases is in all $B$ samples with probability $(1 - q_n)^B$, and expectations add.",
            working,
            f"The expected number is ${n} \\times {num(1 - q, 5)}^{n_models} = {num(n * never, 3)}$.",
        ],
        _UNCOVERED,
        {"n": n, "n_models": n_models, "q": q, "never": never},
        places=1,
        high=n,
        slips=[miscounted("n_models", "the number of trees")],
    )


@family(INCLUSION, beyond_exam=True)
def models_needed(draw: Draw) -> Numeric | None:
    n, risk = draw.integer(200, 9000, 100), draw.choice([0.01, 0.02, 0.05, 0.1, 0.25, 0.5])
    q, working = _q(n)
    bound = math.log(risk / n) / math.log(1 - q)
    if not 0.1 < bound % 1 < 0.9:  # Using 0.368 for q_n must give the same whole number.
        return None
    return Numeric(
        "coverage",
        [
            _bagging(draw, n, "$B$"),
            "Calculate the smallest $B$ for which the expected number of cases with no out-of-bag prediction "
            f"is at most {risk}.",
        ],
        [
            "The expected number of uncovered cases is $n(1 - q_n)^B$. Solve for $B$ and round up.",
            working,
            f"We need ${n} \\times {num(1 - q, 5)}^B \\le {risk}$, so "
            f"$B \\ge \\ln({risk}/{n}) / \\ln {num(1 - q, 5)} = {num(bound, 2)}$.",
            f"The smallest such whole number is {math.ceil(bound)}.",
        ],
        _MODELS_NEEDED,
        {"n": n, "q": q, "risk": risk},
        places=0,
        slips=[
            worked(
                lambda: {
                    f"With {used} trees the expected number is {num(n * (1 - q) ** used)}, "
                    + ("which is too many." if used < bound else "but fewer trees are enough."): used
                    for used in range(math.ceil(bound) - 3, math.ceil(bound) + 4)
                }
            )
        ],
    )
