"""Mistakes in splitting and pruning one tree.

The facts for a regression split are `y`, in order of the predictor, and `n_left`, the number of cases sent
left. For classification, `counts` has a column for each class and a row for each node. For pruning,
`rss` and `n_leaves` describe subtrees from the smallest to the largest, and `alpha` is the price of a leaf.
"""

from collections.abc import Callable

import numpy as np

from oobtools.mistakes import Calculation, Mistake
from oobtools.mistakes.recurring import ABSOLUTE_ERROR

PARENT_FOR_CHILDREN = Mistake(
    "parent node for its children",
    "splitting",
    "This measures the node before the split. After a split, each child is measured on its own cases.",
)
DECREASE_FOR_REMAINDER = Mistake(
    "the decrease for what remains",
    "splitting",
    "This is how much the split removes. The question asks how much is left in the two children.",
)
ONE_CHILD_ONLY = Mistake(
    "one child left out",
    "splitting",
    "This measures only one side of the split. Both children count.",
)
RSS_AVERAGED = Mistake(
    "RSS averaged",
    "splitting",
    "This divides by the number of cases. RSS is a plain sum of squared residuals, not their mean.",
)
CUT_MISPLACED = Mistake(
    "a case on the wrong side of the cut",
    "splitting",
    "This sends one case to the wrong child. Compare each case's predictor with the cut again.",
)
CHILDREN_UNWEIGHTED = Mistake(
    "children not weighted by size",
    "impurity",
    "This gives the two children the same weight. Each counts in proportion to the cases that it holds.",
)
CHILDREN_ADDED = Mistake(
    "children's impurities added",
    "impurity",
    "This adds the children's impurities as they stand. Weight each by its share of the cases first.",
)
PURITY_FOR_IMPURITY = Mistake(
    "purity for impurity",
    "impurity",
    "This is the sum of the squared class shares, which is largest in a pure node. Gini is its complement.",
)
ERROR_FOR_IMPURITY = Mistake(
    "classification error for Gini or entropy",
    "impurity",
    "This is the share of cases outside the commonest class. Gini and entropy use the share of every class.",
)
OTHER_IMPURITY = Mistake(
    "Gini and entropy swapped",
    "impurity",
    "This uses the other measure of impurity. Entropy has logarithms in it, and the Gini index has none.",
)
ONE_CLASS_ONLY = Mistake(
    "one class's term for the sum",
    "impurity",
    "This is the term for a single class. Impurity adds up a term for each of the classes.",
)
BASE_TWO = Mistake(
    "logarithms to base 2",
    "impurity",
    "This takes logarithms to base two. Here they should be natural logarithms.",
)
BASE_TEN = Mistake(
    "logarithms to base 10",
    "impurity",
    "This comes from the calculator's log key. Natural logarithms come from its ln key.",
)
SPLITS_FOR_LEAVES = Mistake(
    "splits counted for leaves",
    "cost-complexity",
    "This charges for each split. The penalty is on leaves, and a tree has one more leaf than it has splits.",
)
PENALTY_LEFT_OUT = Mistake(
    "pruning penalty left out",
    "cost-complexity",
    "This is an RSS alone. The cost of a subtree also includes the charge for its leaves.",
)
PENALTY_ONCE = Mistake(
    "pruning penalty charged once",
    "cost-complexity",
    "This treats alpha as one charge for the whole tree. It is charged for each leaf.",
)
CHOSEN_BY_RSS = Mistake(
    "subtree chosen by RSS alone",
    "cost-complexity",
    "This keeps the subtree with the least RSS, which is always the largest. Compare the penalised costs.",
)
CHOSEN_BY_SIZE = Mistake(
    "subtree chosen by size alone",
    "cost-complexity",
    "This keeps the subtree with the smallest penalty. A leaf is worth keeping if it saves more than it costs.",
)
ALL_LEAVES_FOR_EXTRA = Mistake(
    "all the leaves for the extra leaves",
    "weakest-link",
    "This spreads the saving in RSS over one tree's leaves. Only the leaves that pruning removes pay for it.",
)
BRANCH_FOR_EXTRA = Mistake(
    "the branch's leaves for the extra leaves",
    "weakest-link",
    "This counts every leaf of the pruned branch. Its root becomes a leaf, so the tree loses one fewer than that.",
)
REMAINING_FOR_EXTRA = Mistake(
    "the remaining leaves for the extra leaves",
    "weakest-link",
    "This counts the leaves that remain after pruning. The rise in RSS pays for those that are removed.",
)
NODES_FOR_LEAVES = Mistake(
    "nodes counted for leaves",
    "cost-complexity",
    "This charges for the internal nodes as well. The penalty is on leaves alone.",
)
MINIMUM_FOR_ONE_SE = Mistake(
    "the minimum for the one-standard-error rule",
    "tree-size",
    "This is the tree with the least error. The rule goes on to the smallest tree that does about as well.",
)
LARGEST_WITHIN_ONE_SE = Mistake(
    "the largest tree within one standard error",
    "tree-size",
    "This is the largest tree within one standard error of the least error. The rule takes the smallest.",
)
RSS_FOR_SAVING = Mistake(
    "an RSS for the saving in RSS",
    "weakest-link",
    "This uses the RSS of one tree. What the extra leaves buy is the difference between the two trees.",
)


def rss(y: np.ndarray) -> float:
    return float(((y - y.mean()) ** 2).sum())


def split_rss(y: np.ndarray, n_left: int) -> float:
    return rss(y[:n_left]) + rss(y[n_left:])


def gini(counts: np.ndarray) -> np.ndarray:
    return 1 - (_shares(counts) ** 2).sum(axis=-1)


def entropy(counts: np.ndarray) -> np.ndarray:
    return np.nansum(-_shares(counts) * np.log(_shares(counts)), axis=-1)


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=-1, keepdims=True)


def _by_size(counts: np.ndarray, values: np.ndarray) -> float:
    return float(np.average(values, weights=counts.sum(axis=1)))


def _children(impurity: Callable[[np.ndarray], np.ndarray]) -> dict[Mistake, Callable[..., float]]:
    """The mistakes that any measure of impurity allows."""
    return {
        CHILDREN_UNWEIGHTED: lambda counts: impurity(counts).mean(),
        CHILDREN_ADDED: lambda counts: impurity(counts).sum(),
        PARENT_FOR_CHILDREN: lambda counts: float(impurity(counts.sum(axis=0))),
        DECREASE_FOR_REMAINDER: lambda counts: float(impurity(counts.sum(axis=0)) - _by_size(counts, impurity(counts))),
        ERROR_FOR_IMPURITY: lambda counts: _by_size(counts, 1 - _shares(counts).max(axis=1)),
    }


SPLIT_RSS = Calculation(
    split_rss,
    {
        PARENT_FOR_CHILDREN: rss,
        DECREASE_FOR_REMAINDER: lambda y, n_left: rss(y) - split_rss(y, n_left),
        ONE_CHILD_ONLY: lambda y, n_left: rss(y[:n_left]),
        RSS_AVERAGED: lambda y, n_left: split_rss(y, n_left) / len(y),
        CUT_MISPLACED: lambda y, n_left: split_rss(y, n_left + 1),
        ABSOLUTE_ERROR: lambda y, n_left: sum(abs(side - side.mean()).sum() for side in np.split(y, [n_left])),
    },
)
# The impurity of the nodes in `counts`, averaged by size. With one row, that is the node's own impurity.
GINI = Calculation(
    lambda counts: _by_size(counts, gini(counts)),
    {
        **_children(gini),
        PURITY_FOR_IMPURITY: lambda counts: 1 - _by_size(counts, gini(counts)),
        OTHER_IMPURITY: lambda counts: _by_size(counts, entropy(counts)),
        ONE_CLASS_ONLY: lambda counts: _by_size(counts, (_shares(counts) * (1 - _shares(counts)))[:, 0]),
    },
)
ENTROPY = Calculation(
    lambda counts: _by_size(counts, entropy(counts)),
    {
        **_children(entropy),
        OTHER_IMPURITY: GINI.right,
        BASE_TWO: lambda counts: _by_size(counts, entropy(counts)) / np.log(2),
        BASE_TEN: lambda counts: _by_size(counts, entropy(counts)) / np.log(10),
    },
)
LEAST_COST = Calculation(
    lambda rss, n_leaves, alpha: (rss + alpha * n_leaves).min(),
    {
        SPLITS_FOR_LEAVES: lambda rss, n_leaves, alpha: (rss + alpha * (n_leaves - 1)).min(),
        PENALTY_LEFT_OUT: lambda rss, n_leaves, alpha: rss[(rss + alpha * n_leaves).argmin()],
        PENALTY_ONCE: lambda rss, alpha: rss.min() + alpha,
        CHOSEN_BY_RSS: lambda rss, n_leaves, alpha: rss[-1] + alpha * n_leaves[-1],
        CHOSEN_BY_SIZE: lambda rss, n_leaves, alpha: rss[0] + alpha * n_leaves[0],
    },
)
# The alpha at which two subtrees cost the same.
BREAK_EVEN_ALPHA = Calculation(
    lambda rss, n_leaves: (rss[0] - rss[1]) / (n_leaves[1] - n_leaves[0]),
    {
        PENALTY_ONCE: lambda rss: rss[0] - rss[1],
        ALL_LEAVES_FOR_EXTRA: lambda rss, n_leaves: (rss[0] - rss[1]) / n_leaves[1],
        BRANCH_FOR_EXTRA: lambda rss, n_leaves: (rss[0] - rss[1]) / (n_leaves[1] - n_leaves[0] + 1),
        RSS_FOR_SAVING: lambda rss, n_leaves: rss[0] / (n_leaves[1] - n_leaves[0]),
    },
)
