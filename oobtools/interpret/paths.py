"""The questions that each tree asks about one case."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oobtools.forest import models
from oobtools.forest.ensembles import Ensemble
from oobtools.forest.member import Member
from oobtools.forest.readers import readers_of
from oobtools.forest.tables import TableLike
from oobtools.interpret.cases import Case, alone, as_cases, with_cases
from oobtools.interpret.report import Report
from oobtools.interpret.rules import Rule, Rules
from oobtools.results import sentences


@dataclass(frozen=True, eq=False, repr=False)
class Paths(Report):
    """One case's route through each of B trees.

    Attributes:
        steps: A row for each node visited, indexed by `tree` (its position, from 0) and `step` (0 for the
            root). It gives the `feature` and the `rule` that led there, the distinct in-bag `cases` in the
            node, and the `value` that the tree would predict if it stopped there.
        predictions: The B values at the leaves. Their mean is the forest's prediction, unless y was transformed.
        output: What the values are: predictions, or probabilities of one class.
        prediction: The forest's prediction.
        note: What else a reader of the rules should know, or an empty string.
    """

    steps: pd.DataFrame
    predictions: np.ndarray
    output: str
    prediction: float
    note: str = ""

    def path(self, tree: int) -> pd.DataFrame:
        """The route through the tree at this position, from the root to the leaf."""
        if tree not in range(len(self.predictions)):
            raise ValueError(f"the trees are numbered 0 to {len(self.predictions) - 1}, not {tree!r}")
        return self.steps.loc[tree, ["rule", "cases", "value"]]

    def to_frame(self) -> pd.DataFrame:
        """For each feature asked about, the share of trees that ask first about it, and that ask at all."""
        asked = self.steps.reset_index().query("step > 0")
        counts = {
            "asked first": asked[asked["step"] == 1].groupby("feature").size(),
            "asked at all": asked.groupby("feature")["tree"].nunique(),
        }
        shares = pd.DataFrame(counts).fillna(0) / len(self.predictions)
        return shares.sort_values(["asked at all", "asked first"], ascending=False)

    def _summary(self) -> str:
        return sentences(
            f"The {self.output} is {self.prediction:.4g}: the mean of {len(self.predictions):,} trees, "
            f"which range from {self.predictions.min():.4g} to {self.predictions.max():.4g}.",
            self.note,
        )


def decision_paths(fitted: models.Model, case: Case, *, X: TableLike | None = None, label: Hashable = None) -> Paths:
    """Follow one case from the root to a leaf of every tree.

    Together, the rules of a path select exactly the rows that share the case's leaf. A row with a gap meets a rule
    only if the rule says "missing".

    Args:
        fitted: Any model of trees that `from_forest` takes.
        case: The p values of one case: a Series, a dict, a list, or a table of one row. Only a table keeps its
            columns' types, so the others take those of X, if it is given.
        X: Real rows, usually the training rows. With them, the rules are in X's own values and levels, with
            no more digits than its rows need, and mention gaps only where it has some. Without them, the rules
            hold for any row at all, and are about the numbers that a pipeline's steps make. So are the rules about
            a step that may mix several columns, such as your own function of the whole table.
        label: The class whose probability to follow. With two classes, the default is the second.

    Returns:
        A `Paths`, which shows how often each feature is asked about. Its `path` method gives one tree's route.

    Examples:
        >>> case = {"age": 30, "area": "city", "paperless": True}
        >>> interpret.decision_paths(model, case, X=X).path(0)["rule"].head(2).tolist()
        ['all cases', 'area is city']
    """
    ensemble, one = Ensemble.of(fitted), as_cases(case)
    if len(one) != 1:
        raise ValueError(f"case must be one row, not {len(one)}")
    source, (k, output) = models.ModelAndTable(fitted, one if X is None else X), models.chosen_output(fitted, label)
    table = (
        alone(case, source.table, source.predict) if X is None else with_cases(source.table, case, one, source.predict)
    )
    each: list[tuple[Member, np.ndarray, list[Rule]]] = []
    for reader in readers_of(ensemble, source):
        rules = Rules(reader, source, table)
        each += zip(reader.members, rules.paths, rules.by_tree(), strict=True)
    values = np.concatenate([member.values(nodes) for member, nodes, _ in each])
    values, lengths = values if k is None else values[:, k], [len(nodes) for _, nodes, _ in each]
    features, wordings = zip(*(step for _, _, asked in each for step in [(None, "all cases"), *asked]), strict=True)
    columns = {
        "feature": features,
        "rule": wordings,
        "cases": np.concatenate([member.parts.core.tree_.n_node_samples[nodes] for member, nodes, _ in each]),
        "value": ensemble.parts.restore(values),
    }
    trees, steps = np.repeat(np.arange(len(each)), lengths), np.concatenate([np.arange(length) for length in lengths])
    index = pd.MultiIndex([range(len(each)), range(max(lengths))], [trees, steps], names=["tree", "step"])
    leaves = values[np.cumsum(lengths) - 1]
    prediction = float(ensemble.parts.restore(leaves.mean(keepdims=True))[0])
    note = sentences(
        "The mean is taken on the transformed scale of y." if ensemble.parts.scales else "",
        "Pass X= for shorter rules, in your own columns' values." if X is None else "",
    )
    return Paths(pd.DataFrame(columns, index), ensemble.parts.restore(leaves), output, prediction, note)
