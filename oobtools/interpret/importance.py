"""What every measure of importance returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from oobtools.interpret.report import Report
from oobtools.losses import Loss, in_words, weight_left_out, winners
from oobtools.results import sentences


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Report):
    """The rise in mean loss for each of G features or groups. Larger means more important.

    Attributes:
        names: The G names, in the order in which they were given.
        rises: A row of G rises in loss for each tree, or for each case.
        errors: The G standard errors, which `standard_errors` gives by name.
        over: What the rows of `rises` are: "trees" or "cases".
        loss: The name of the loss.
        baseline: The mean loss with nothing shuffled or dropped.
        weights: The weight of each row of `rises`, or None if they count equally.
        note: What else a reader of the table should know, or an empty string.
    """

    names: tuple[str, ...]
    rises: np.ndarray
    errors: np.ndarray
    over: str
    loss: str
    baseline: float
    weights: np.ndarray | None = None
    note: str = ""

    @property
    def values(self) -> pd.Series:
        """The importances, by name: the column means of `rises`."""
        return pd.Series(np.average(self.rises, axis=0, weights=self.weights), list(self.names), name="importance")

    @property
    def standard_errors(self) -> pd.Series:
        """The standard errors of those means, by name.

        Over trees, they measure the luck of the bootstrap and the shuffles on these data, and more trees
        shrink them to 0. Over cases, they measure the luck of which cases were scored, taking the cases
        as independent and the fitted models as fixed. Neither covers what new training data would change.
        With weights, class weights or groups, those over trees err on the high side.
        """
        return pd.Series(self.errors, list(self.names), name="standard error")

    @property
    def measure(self) -> str:
        """What the values are, in words."""
        return f"Rise in {in_words(self.loss)}"

    def to_frame(self) -> pd.DataFrame:
        """Importances and standard errors, with the most important first."""
        table = pd.concat([self.values, self.standard_errors], axis=1).rename_axis("feature")
        return table.sort_values("importance", ascending=False, kind="stable")

    def _summary(self) -> str:
        errors = f"Standard errors are over {len(self.rises):,} {self.over}."
        return sentences(f"{self.measure}, from {self.baseline:.4g}.", errors, self.note)


def blind_spot(loss: Loss, rises: np.ndarray, shares: np.ndarray, classes: np.ndarray | None) -> str:
    """A warning if the error rate can't see what the model knows. `shares` are its intact predictions."""
    if classes is None or not loss.judges_classes:
        return ""
    unseen = np.setdiff1d(np.arange(len(classes)), winners(shares))
    if unseen.size:
        cause = f"The model never predicts class {classes[unseen[0]]}, so the error rate can't see its probability move"
    elif not rises.any():
        cause = "Every importance is 0, because the error rate sees only changes in the predicted class"
    else:
        return ""
    return f'{cause}: use loss="brier_score".'


def by_groups(groups: np.ndarray | None) -> str:
    return "" if groups is None else "The cases of one group count as one unit."


def never_out_of_bag(covered: np.ndarray, weights: np.ndarray | None) -> str:
    """With weights, a sentence on how much of them the figures leave out."""
    return "" if weights is None else f"{weight_left_out(covered, weights):.1%} of the weight was never out of bag."
