"""Mistakes in reading a drawn tree, its regions, or what R prints about it."""

from oobtools.mistakes import Mistake

READ_BY_HABIT = Mistake(
    "a tree read by habit",
    "other-drawings",
    "This reads the tree by habit, as if every sign were < and every yes were on the left. Check both at each split.",
)
YES_TAKEN_AS_LEFT = Mistake(
    "yes taken to be on the left",
    "other-drawings",
    "This goes left wherever a condition is true. Here the branches that are marked yes are on the right.",
)
CUT_SENT_WRONG_WAY = Mistake(
    "a case on the cut sent down the wrong branch",
    "other-drawings",
    "This puts a value that equals a cut on the wrong side. Such a value meets ≤ and ≥, and fails < and >.",
)
SHARE_FOR_VALUE = Mistake(
    "a box's share read as its value",
    "rpart-plot",
    "This is the percentage of the training cases that reach the leaf. The prediction is the number above it.",
)
X1_TAKEN_AS_ACROSS = Mistake(
    "the first predictor taken to run across",
    "regions-in-symbols",
    "This would be right if the first predictor ran across the plot, but it runs up. Read the names on the axes.",
)
AXES_SWAPPED = Mistake(
    "the two predictors swapped",
    "regions",
    "This swaps the predictors. A split on the one that runs across makes a vertical line.",
)
NO_SPLIT_MADE = Mistake(
    "the root for a leaf",
    "leaf-values",
    "This treats all the training cases as one group. Each leaf uses only the cases that reach it.",
)
SIBLING_POOLED = Mistake(
    "a leaf pooled with its neighbour",
    "leaf-values",
    "This stops one split short, and so mixes in cases that belong to another leaf.",
)
LEAF_MEDIAN = Mistake(
    "a leaf's median for its mean",
    "leaf-values",
    "This is the middle response in the leaf. A regression tree predicts the mean.",
)
LEAVES_UNWEIGHTED = Mistake(
    "leaves not weighted by size",
    "leaf-values",
    "This gives every leaf the same weight. Each counts in proportion to the cases that it holds.",
)
ONE_CLASS_OF_ERRORS = Mistake(
    "errors counted in one class only",
    "classification-trees",
    "This counts the misclassified cases of one class. Those of the other class are errors too.",
)
DEVIANCE_OVER_N = Mistake(
    "deviance divided by n",
    "tree-output",
    "This divides by the number of cases. R divides by the cases less the leaves.",
)
ROOT_DEVIANCE = Mistake(
    "the root's deviance for the tree's",
    "tree-output",
    "This uses the figure at the root, before any split. A tree's RSS or deviance is the sum over its leaves.",
)
EVERY_NODE_ADDED = Mistake(
    "inner nodes added to the leaves",
    "tree-output",
    "This adds nodes that are not leaves, and so counts their cases twice. Only the leaves count.",
)
DEVIANCE_NOT_DOUBLED = Mistake(
    "deviance not doubled",
    "tree-output",
    "This is the node's entropy times its number of cases. The deviance is twice that.",
)
DEVIANCE_PER_CASE = Mistake(
    "shares for counts in the deviance",
    "tree-output",
    "This weights each logarithm by a class's share. The deviance weights it by the class's count.",
)
GAIN_NOT_PER_LEAF = Mistake(
    "weakest link judged by total gain",
    "weakest-link",
    "This takes a branch's whole saving in RSS. Divide it by the number of leaves that pruning would remove.",
)
SIZE_BY_TRAINING_ERROR = Mistake(
    "size chosen by training error",
    "tree-size",
    "This goes by the training error, which always favours the largest tree.",
)
SIZE_BY_TEST_ERROR = Mistake(
    "size chosen on the test set",
    "tree-size",
    "This goes by the test error. Once the test cases have chosen the tree, they can't give an honest estimate.",
)
