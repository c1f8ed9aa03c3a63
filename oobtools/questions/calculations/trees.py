"""Chapters 1, 15 and 16: splitting and pruning one tree."""

import numpy as np

from oobtools.mistakes import trees
from oobtools.questions.drafts import Cause, Numeric, Worded, Worked, wrong
from oobtools.questions.draw import Draw
from oobtools.questions.forms import Claim, in_numerals, which_of
from oobtools.questions.question import Choice, Draft, family
from oobtools.questions.slips import miscopied, miscounted, worked
from oobtools.questions.text import bullets, listed, num, table
from oobtools.questions.topics import PRUNING, TREES

_NODE_ENTROPY = trees.ENTROPY.also(
    {trees.ONE_CLASS_ONLY: lambda counts: counts[0, 0] / counts.sum() * np.log(counts.sum() / counts[0, 0])}
)
_LEAST_COST = trees.LEAST_COST.also(
    {trees.NODES_FOR_LEAVES: lambda rss, n_leaves, alpha: (rss + alpha * (2 * n_leaves - 1)).min()}
)
_BREAK_EVEN_ALPHA = trees.BREAK_EVEN_ALPHA.also(
    {
        trees.REMAINING_FOR_EXTRA: lambda rss, n_leaves: (rss[0] - rss[1]) / n_leaves[0],
        trees.NODES_FOR_LEAVES: lambda rss, n_leaves: (rss[0] - rss[1]) / (2 * (n_leaves[1] - n_leaves[0])),
    }
)


def _policies(draw: Draw, n: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Ages in order, costs, and the paragraphs that give them. The ages are even, so each cut is whole."""
    ages = np.array(sorted(draw.sample(range(20, 76, 2), n)))
    y = draw.integers(1, 19, n)
    return (
        ages,
        y,
        [f"A regression tree is to predict claim cost from age, using {n} policies.", table({"Age": ages, "Cost": y})],
    )


@family(TREES)
def split_rss(draw: Draw) -> Numeric:
    n = draw.integer(6, 7)
    ages, y, given = _policies(draw, n)
    n_left = draw.integer(2, n - 2)
    cut = (ages[n_left - 1] + ages[n_left]) // 2
    sides = {f"Below {cut}": y[:n_left], "The rest": y[n_left:]}
    return Numeric(
        "splitting",
        [*given, f"The tree has one split, at age < {cut}. Calculate its residual sum of squares (RSS)."],
        [
            "Each child predicts its own mean. Square each case's residual, and add over both children.",
            bullets(
                f"{name}: costs {listed(side)}, mean {num(side.mean(), 3)}, RSS {num(trees.rss(side), 3)}."
                for name, side in sides.items()
            ),
            f"The total is {num(trees.split_rss(y, n_left), 3)}, down from {num(trees.rss(y), 3)} with no split.",
        ],
        trees.SPLIT_RSS,
        {"y": y, "n_left": n_left},
        places=1,
        slips=[miscounted("n_left", "the number of policies below the cut", most=n - 1)],
    )


@family(TREES, primer=True)
def best_split(draw: Draw) -> Worded | None:
    ages, y, given = _policies(draw, 6)
    cuts = [f"Age < {cut}" for cut in (ages[:-1] + ages[1:]) // 2]
    totals = [trees.split_rss(y, n_left) for n_left in range(1, 6)]
    best, runner_up = np.argsort(totals)[:2]
    if totals[runner_up] - totals[best] < 2.001:
        return None
    return Worded(
        "recursive-splitting",
        [*given, "Determine the first split that recursive binary splitting makes, using the residual sum of squares."],
        [
            "Try each cut. Measure each child from its own mean, and add the two sums of squares.",
            table(
                {
                    "Split": cuts,
                    "Left": [num(trees.rss(y[:n_left]), 2) for n_left in range(1, 6)],
                    "Right": [num(trees.rss(y[n_left:]), 2) for n_left in range(1, 6)],
                    "Total": [num(total, 2) for total in totals],
                }
            ),
            f"The least total is at {cuts[best].lower()}.",
        ],
        Choice(cuts[best], f"Right. It leaves an RSS of {num(totals[best], 2)}, the least of the five."),
        [
            Choice(cut, f"{cut} leaves an RSS of {num(total, 2)}. Another cut leaves less.")
            for cut, total in zip(cuts, totals, strict=True)
        ],
        order=cuts,
    )


def _gini_working(counts: np.ndarray) -> str:
    squares = " - ".join(f"({count}/{counts.sum()})^2" for count in counts)
    return f"$1 - {squares} = {num(float(trees.gini(counts)), 5)}$"


def _entropy_working(counts: np.ndarray) -> str:
    terms = " - ".join(
        rf"\frac{{{count}}}{{{counts.sum()}}} \ln \frac{{{count}}}{{{counts.sum()}}}" for count in counts
    )
    return f"$-{terms} = {num(float(trees.entropy(counts)), 5)}$"


_GINI = r"the Gini index, $\sum_k \hat p_k (1 - \hat p_k)$"
_ENTROPY = r"entropy, $-\sum_k \hat p_k \ln \hat p_k$"


def _impurity(draw: Draw, by_gini: bool) -> Numeric | None:
    counts = draw.integers(3, 60, 2, 2)
    sizes = counts.sum(axis=1)
    if np.ptp(counts[:, 0] / sizes) < 0.151:  # No tree would pick a split whose children are so alike.
        return None
    calculation, measure, working = (
        (trees.GINI, trees.gini, _gini_working) if by_gini else (trees.ENTROPY, trees.entropy, _entropy_working)
    )
    yes, no = draw.choice([("Claim", "No claim"), ("Lapsed", "Renewed"), ("Fraud", "Genuine")])
    terms = " + ".join(f"{size}({num(value, 5)})" for size, value in zip(sizes, measure(counts), strict=True))
    return Numeric(
        "impurity",
        [
            f"A classification tree splits {sizes.sum()} cases into two nodes.",
            table({"Node": ["Left", "Right"], yes: counts[:, 0], no: counts[:, 1]}),
            f"A node's impurity is measured by {_GINI if by_gini else _ENTROPY}. Calculate the impurity after "
            "the split, as the average over the two nodes weighted by their numbers of cases.",
        ],
        [
            "Find each child's impurity from its own class shares, then weight by the child's share of the cases.",
            bullets([f"Left: {working(counts[0])}.", f"Right: {working(counts[1])}."]),
            f"The weighted average is $[{terms}]/{sizes.sum()} = {num(calculation.answer(counts=counts), 5)}$.",
        ],
        calculation,
        {"counts": counts},
        places=3,
        high=1 if by_gini else np.inf,
        slips=[miscopied("counts", "count")],
    )


@family(TREES)
def node_impurity(draw: Draw) -> Numeric:
    counts, by_gini = draw.integers(2, 45, 3), draw.choice([True, False])
    return Numeric(
        "impurity",
        [
            f"A node of a classification tree holds {counts.sum()} claims.",
            table({"Severity": ["Minor", "Serious", "Total loss"], "Claims": counts}),
            f"Calculate the node's {'Gini index' if by_gini else 'entropy, using natural logarithms'}.",
        ],
        [
            f"Turn the counts into class shares $\\hat p_k$, and use {_GINI if by_gini else _ENTROPY}.",
            f"Here that is {_gini_working(counts) if by_gini else _entropy_working(counts)}.",
        ],
        trees.GINI if by_gini else _NODE_ENTROPY,
        {"counts": counts[None]},
        places=3,
        high=1 if by_gini else np.inf,
        slips=[miscopied("counts", "count")],
    )


@family(TREES)
def split_gini(draw: Draw) -> Numeric | None:
    return _impurity(draw, by_gini=True)


@family(TREES)
def split_entropy(draw: Draw) -> Numeric | None:
    return _impurity(draw, by_gini=False)


@family(TREES)
def compare_two_splits(draw: Draw) -> Draft | None:
    parent = draw.integers(4, 12, 2) * 5
    lefts = [np.array([draw.integer(1, size // 5 - 1) * 5 for size in parent]) for _ in "PQ"]
    splits = dict(zip("PQ", (np.array([left, parent - left]) for left in lefts), strict=True))
    measures = {
        "the Gini index": trees.GINI.right,
        "entropy": trees.ENTROPY.right,
        "classification error": lambda counts: counts.min(axis=1).sum() / counts.sum(),
    }
    texts, claims = [], []
    for measure, score in measures.items():
        scores = {name: score(counts) for name, counts in splits.items()}
        if 1e-9 < abs(scores["P"] - scores["Q"]) < 0.01 or (
            abs(scores["P"] - scores["Q"]) < 1e-9 and "error" not in measure
        ):
            return None
        named, other = draw.shuffled(splits)
        texts.append(f"By {measure}, split {named} is strictly better than split {other}.")
        reason = f"By {measure}, P scores {num(scores['P'])} and Q scores {num(scores['Q'])}."
        claims.append(Claim(scores[named] < scores[other], reason))
    counts = np.vstack(list(splits.values()))
    return which_of(
        "classification-trees",
        [
            f"A node of a classification tree holds {parent.sum()} policies. The table shows two ways to split it.",
            table({"Split": "PPQQ", "Child": ["Left", "Right"] * 2, "Lapsed": counts[:, 0], "Renewed": counts[:, 1]}),
            "Determine which of these statements are true.",
            *in_numerals(texts),
        ],
        claims,
        "Score each split by its children's impurities, weighted by their numbers of cases. Lower is better.",
    )


@family(PRUNING, primer=True)
def pruning_cost(draw: Draw) -> Numeric:
    savings = sorted(draw.sample(range(4, 90), 4), reverse=True)
    rss = draw.integer(40, 200) + sum(savings) - np.cumsum([0, *savings])
    n_leaves, alpha = np.arange(1, 6), draw.integer(savings[-1] + 1, savings[0] - 1)
    costs = rss + alpha * n_leaves
    return Numeric(
        "cost-complexity",
        [
            "A regression tree for claim severity is to be pruned. The table gives the training RSS of its "
            "best subtree of each size.",
            table({"Splits": n_leaves - 1, "RSS": rss}),
            f"Calculate the least value of the cost-complexity criterion, with $\\alpha = {alpha}$.",
        ],
        [
            r"A subtree costs $\text{RSS} + \alpha |T|$, where $|T|$ counts its leaves: one more than its splits.",
            table({"Leaves": n_leaves, "RSS": rss, "Penalty": alpha * n_leaves, "Cost": costs}),
            f"The least cost is {costs.min()}.",
        ],
        _LEAST_COST,
        {"rss": rss, "n_leaves": n_leaves, "alpha": alpha},
        places=0,
        slips=[
            worked(
                lambda: {
                    "This is the least RSS in the table, with no penalty.": rss[-1],
                    "This is the best subtree's penalty alone.": alpha * n_leaves[costs.argmin()],
                    "This takes the penalty away. It is added.": (rss - alpha * n_leaves)[costs.argmin()],
                    **{
                        f"This is the cost with {size} leaves, which is not the least.": cost
                        for size, cost in zip(n_leaves[1:], costs[1:], strict=True)
                    },
                }
            )
        ],
    )


def _rss_at_break_even(rss: float, small: int, extra: int, alpha: int) -> Worked:
    large = small + extra
    return Worked(
        "weakest-link",
        [
            f"A regression tree for claim cost has {large} leaves and a training RSS of {num(rss)}. Cost-complexity "
            f"pruning first cuts it when $\\alpha$ reaches {alpha}, and that cut leaves it with {small} leaves.",
            "Calculate the training RSS of the pruned tree.",
        ],
        [
            r"At that $\alpha$ the two trees cost the same, so the RSS rises by $\alpha$ for each leaf removed.",
            f"It is ${num(rss)} + {alpha} \\times {extra} = {num(rss + alpha * extra)}$.",
        ],
        rss + alpha * extra,
        {
            trees.PENALTY_ONCE: rss + alpha,
            trees.ALL_LEAVES_FOR_EXTRA: rss + alpha * large,
            trees.BRANCH_FOR_EXTRA: rss + alpha * (extra + 1),
            "This lowers the RSS. Pruning can only raise it.": rss - alpha * extra,
            "This is the rise in RSS alone.": alpha * extra,
            trees.REMAINING_FOR_EXTRA: rss + alpha * small,
            trees.NODES_FOR_LEAVES: rss + 2 * alpha * extra,
            "This adds the two trees' leaves, where it should subtract.": rss + alpha * (large + small),
        },
        places=1,
    )


@family(PRUNING, primer=True)
def pruning_alpha(draw: Draw) -> Draft:
    small, extra = draw.integer(2, 6), draw.integer(2, 6)
    least, saving = draw.integer(1000, 5000) / 10, draw.integer(200, 1900) / 10
    if draw.angle([True, False, False]):
        return _rss_at_break_even(least, small, extra, round(saving / extra))
    rss, n_leaves = np.array([least + saving, least]), np.array([small, small + extra])
    return Numeric(
        "weakest-link",
        [
            f"A regression tree for claim cost has {small + extra} leaves and a training RSS of {num(least)}. "
            f"Pruning one branch gives a smaller tree, with {small} leaves and an RSS of {num(rss[0])}.",
            r"Calculate the value of $\alpha$ at which the two have the same cost-complexity criterion.",
        ],
        [
            r"The costs $\text{RSS} + \alpha |T|$ are equal when $\alpha$ is the rise in RSS for each leaf removed.",
            f"${num(least)} + {small + extra}\\alpha = {num(rss[0])} + {small}\\alpha$ gives "
            f"$\\alpha = {num(saving)}/{extra} = {num(saving / extra, 3)}$. Above that, the smaller tree wins.",
        ],
        _BREAK_EVEN_ALPHA,
        {"rss": rss, "n_leaves": n_leaves},
        places=1,
        slips=[
            worked(
                lambda: {
                    "This multiplies the rise in RSS by the leaves removed. It should divide.": saving * extra,
                    "This adds the two trees' leaves, where it should subtract.": saving / (2 * small + extra),
                }
            )
        ],
    )


@family(PRUNING)
def one_standard_error_rule(draw: Draw) -> Draft:
    sizes, chosen = sorted(draw.sample(range(2, 20), 8)), draw.integer(1, 5)
    best = draw.integer(chosen + 1, 6)
    largest = draw.integer(best + 1, 7)
    # In tenths. No error is so near the bound that it matters whose standard error is used.
    least, margin = draw.integer(300, 700), draw.integer(24, 40)
    too_small = sorted(draw.sample(range(margin + 5, 6 * margin), chosen), reverse=True)
    falling = sorted(draw.sample(range(2, margin - 4), best - chosen), reverse=True)
    rising = sorted(draw.sample(range(2, margin - 4), largest - best))
    too_large = sorted(draw.sample(range(margin + 5, 2 * margin), 7 - largest))
    errors = (least + np.array([*too_small, *falling, 0, *rising, *too_large])) / 10
    margins = [(margin + (row != best) * draw.integer(-3, 3)) / 10 for row in range(8)]
    bound, names = (least + margin) / 10, [f"{size} leaves" for size in sizes]
    causes: dict[int, Cause] = {best: trees.MINIMUM_FOR_ONE_SE, largest: trees.LARGEST_WITHIN_ONE_SE}
    for row in draw.shuffled(range(8)):
        fault = "above" if errors[row] > bound else "within"
        but = ", but a smaller tree's is too" * (fault == "within")
        causes.setdefault(row, f"With {names[row]} the error is {errors[row]}, {fault} the bound of {bound}{but}.")
    # The named mistakes give larger trees, so they can't always be offered, or the key would never come last.
    rows = list(causes) if draw.integer(0, 2) else sorted(causes)
    method = "Add one standard error to the least error, and take the smallest tree that stays within that bound."
    return Worded(
        "tree-size",
        [
            "The table gives the cross-validated MSE of each of a regression tree's pruned subtrees, with its "
            "standard error (SE).",
            table(
                {
                    "Leaves": sizes,
                    "MSE": [f"{error:.1f}" for error in errors],
                    "SE": [f"{each:.1f}" for each in margins],
                }
            ),
            "Determine the size of the tree that the one-standard-error rule selects.",
        ],
        [
            method,
            f"The least is {errors[best]}, with {names[best]}, so the bound is "
            f"${errors[best]} + {margins[best]} = {bound}$.",
            f"The smallest tree within it has {names[chosen]}, and an error of {errors[chosen]}.",
        ],
        Choice(names[chosen], f"Right. {method}"),
        [wrong(names[row], causes[row]) for row in rows if row != chosen],
        order=names,
    )
