"""The one reader of a model and its table, which `from_forest`, `validation` and `interpret` all use.

The table: `tables` keeps each column's type.
The model: `pipelines` takes it apart, `thresholds` reads a classifier's own rule, `leaks` finds a step that learnt
from y, and `models` predicts or refits. `private` holds all that scikit-learn doesn't publish. `group_bagging` makes
the one kind of ensemble that is our own.
OOB figures: `ensembles` finds each `member`'s draws. `training` reads the training data, for which `verify` checks
them against the models, `weights` finds the weights, and `coverage` says whether a figure would be honest. `oob`
gives the results.
Inside the trees: `readers` lead from the table to the numbers that `splits` ask about, and `origins` leads back.
"""

from oobtools.forest.oob import as_rows, from_forest, inbag_matrix, leaf_matrix, members

__all__ = ["as_rows", "from_forest", "inbag_matrix", "leaf_matrix", "members"]
