"""Mistakes about bias, variance and the error that no model can remove."""

from oobtools.mistakes import Mistake

NOISE_LEFT_OUT = Mistake(
    "irreducible error left out",
    "bias-variance",
    "This is the reducible error alone. The noise in a new response adds its own variance.",
)
BIAS_UNSQUARED = Mistake(
    "bias left unsquared",
    "bias-variance",
    "This uses the bias as it stands. It enters the mean squared error as its square.",
)
BIAS_LEFT_OUT = Mistake(
    "bias left out",
    "bias-variance",
    "This has no term for the bias. Being wrong on average adds to the error, as does varying.",
)
VARIANCE_LEFT_OUT = Mistake(
    "the fit's variance left out",
    "bias-variance",
    "This has no term for how much the fit varies from one training set to another.",
)
NOISE_SPREAD_FOR_VARIANCE = Mistake(
    "the noise's standard deviation for its variance",
    "bias-variance",
    "This uses the standard deviation of the noise. The irreducible error is its variance.",
)
TRAINING_FOR_TEST = Mistake(
    "training error for test error",
    "training-test",
    "This scores the model on the cases that it was fitted to. Test error uses only the others.",
)
TRAINING_AND_TEST_POOLED = Mistake(
    "training and test cases pooled",
    "training-test",
    "This scores the model on all the cases, so those that it was fitted to flatter it.",
)
GROUPS_NOT_WEIGHTED = Mistake(
    "groups not weighted by their shares",
    "bayes-knn",
    "This gives every group the same weight. Each counts in proportion to its share of the population.",
)
ONE_CLASS_PREDICTED = Mistake(
    "one class predicted for everyone",
    "bayes-knn",
    "This gives every group the same class. The Bayes classifier takes the likelier class within each group.",
)
AVERAGED_FOR_BOOSTED = Mistake(
    "boosted trees averaged",
    "telling-apart",
    "This averages the trees, as bagging does. Boosting adds them, each multiplied by the shrinkage parameter.",
)
ADDED_FOR_BAGGED = Mistake(
    "bagged trees added",
    "telling-apart",
    "This adds the trees' predictions. Each bagged tree predicts the response by itself, so they are averaged.",
)
MEAN_FOR_SUM = Mistake(
    "a mean squared error for the sum",
    "training-test",
    "This is the mean squared error. The sum of squared errors is not divided by the number of cases.",
)
TOTAL_FOR_ERROR = Mistake(
    "total sum of squares for the errors'",
    "training-test",
    "This measures each response from the mean response. An error is measured from the case's own prediction.",
)
PREDICTIONS_FROM_MEAN = Mistake(
    "the predictions' spread for their errors",
    "training-test",
    "This measures each prediction from the mean response. An error compares it with the case's own response.",
)
ADDED_BEFORE_SQUARING = Mistake(
    "errors added before squaring",
    "training-test",
    "This adds the errors and squares the total. Square each error first, and then add.",
)
SQUARES_SUBTRACTED = Mistake(
    "a difference of squares for a squared difference",
    "training-test",
    "This squares the response and the prediction, and then subtracts. Subtract first, and square the difference.",
)
CURVE_RULES_OUT_LINEAR = Mistake(
    "a curve taken to rule out a linear model",
    "linear-bends",
    "This takes a linear model to be a straight line. It is linear in its coefficients, and a squared term bends it.",
)
