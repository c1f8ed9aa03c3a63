"""Exact Shapley values: share one prediction among features, against a stated background."""

from collections.abc import Callable, Hashable
from functools import partial
from math import comb

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.tree import BaseDecisionTree

from oobtools.bootstrap import index_of
from oobtools.forest import models
from oobtools.forest.ensembles import ENSEMBLES, Ensemble
from oobtools.forest.member import Member
from oobtools.forest.origins import MIXED
from oobtools.forest.pipelines import has_own_rule, one_each, take_apart
from oobtools.forest.readers import Reader, dense, reader_of, readers_of
from oobtools.forest.splits import Splits
from oobtools.forest.tables import Rows, TableLike, batches, blended, is_named
from oobtools.interpret.attribution import Attribution, Attributions
from oobtools.interpret.cases import Case, as_cases, with_cases
from oobtools.interpret.features import Features, feature_groups
from oobtools.interpret.tree_shapley import tree_shares

# The limits on trying every set, for a model that isn't a sum of trees.
MAX_FEATURES = 12
MAX_PREDICTIONS = 2**MAX_FEATURES * 5000
OTHERS = "other features"

# For some cases: their predictions, and cases x background rows x groups Shapley values.
Shared = tuple[np.ndarray, np.ndarray]


class _NoShortcut(Exception):
    """The reason why every set must be tried."""


def shapley_values(
    model: models.Model | Callable[[Rows], ArrayLike],
    case: Case,
    background: TableLike,
    features: Features = None,
    *,
    label: Hashable = None,
) -> Attribution | Attributions:
    """Share the gap between a case's prediction and the background's mean among the features.

    A set of features is worth the mean prediction when the background rows take the case's values for
    that set, and keep their own for the rest. These are known as interventional Shapley values, and they are exact.

    For a tree, a forest, a bag of trees or a `GradientBoostingRegressor`, they are read from the trees, with any
    number of features. A pipeline's steps must be known to keep the features apart, as scikit-learn's encoders, its
    scalers and `SimpleImputer` do, and as any step does that a `ColumnTransformer` gives only one feature or group.
    For any other model or step, such as your own function of the whole table, or if y is transformed, every set is
    tried. Then G features or groups and m background rows cost 2^G m predictions for each case, and G is at most 12.

    Args:
        model: A fitted scikit-learn model, a bag of groups, or a function from m rows to m numbers.
        case: The p values of one case: a Series, a dict, a list, or a table of one row. Or a table of many cases.
            They take the types of the background's columns.
        background: m x p rows with which to compare it. They count equally, so for a weighted table draw them in
            proportion to the weights.
        features: A list of columns, or a dict of names and lists of columns, with no column twice.
            Any columns left out form one more group, "other features". The default is each column alone.
        label: The class whose probability to explain. With two classes, the default is the second.

    Returns:
        An `Attribution`, whose `values` add up to the prediction less the background's mean. For a table of more
        than one case, `Attributions`, whose `values` have a row for each.

    Examples:
        >>> interpret.shapley_values(lambda x: 50 + x @ [4, -10], [30, 1], [[25, 0], [27, 1]]).values.tolist()
        [16.0, -5.0]
        >>> interpret.shapley_values(model, X.iloc[0], X.head(50)).names
        ('age', 'area', 'paperless')
        >>> interpret.shapley_values(model, X_test, X.head(50)).values.shape
        (100, 3)
    """
    source, cases = models.ModelAndTable(model, background, "background"), as_cases(case)
    k, output = _chosen_output(model, label)
    groups, m = _players(source.table, features), len(source.table)
    players = np.empty(source.table.shape[1], dtype=int)
    for g, group in enumerate(groups.values()):
        players[group] = g
    pool = with_cases(source.table, case, cases, partial(_outputs, source, k))

    def explained(batch: np.ndarray) -> Shared:
        try:
            return _from_trees(source, k, pool.take([*range(m), *batch]).reset_index(drop=True), players)
        except _NoShortcut as reason:
            _require_few(len(groups), m, str(reason))
        predictions, shares = zip(*(_from_every_set(source, k, pool, i, players) for i in batch), strict=True)
        return np.array(predictions), np.array(shares)

    if len(cases) == 1:
        (prediction,), (shares,) = explained(np.array([m]))
        base = prediction - shares.mean(axis=0).sum()
        return Attribution(tuple(groups), shares, float(base), float(prediction), output)
    each = map(explained, batches(np.arange(m, len(pool)), m * len(groups)))
    found = [(predictions, shares.mean(axis=1)) for predictions, shares in each]
    predictions, values = map(np.concatenate, zip(*found, strict=True))
    table = pd.DataFrame(values, index_of(case), list(groups))
    return Attributions(table, float(predictions[0] - values[0].sum()), predictions, output)


def _from_trees(source: models.ModelAndTable, k: int | None, pool: pd.DataFrame, players: np.ndarray) -> Shared:
    """`pool` is the background, and then the cases."""
    (readers, rate), m, n_players = _sum_of_trees(source), len(source.table), players.max() + 1
    sums, shares = np.zeros(len(pool) - m), np.zeros((len(pool) - m, m, n_players))
    for reader in readers:
        prepared = reader.prepare(pool)
        owners = reader.origins(pool.columns, players, prepared.shape[1])
        if MIXED in owners and MIXED in owners[_columns_used(reader)]:
            raise _NoShortcut("a step of the pipeline may mix them (a ColumnTransformer can give it just one group)")
        rows = dense(prepared)
        own_sums, own_shares = tree_shares(reader.members, k, rows[m:], rows[:m], owners.clip(0), n_players)
        sums += own_sums
        shares += own_shares
    if isinstance(source.parts.core, GradientBoostingRegressor):  # It adds a constant to its trees.
        return source.predict(pool)[m:], rate * shares
    return rate * sums, rate * shares


def _sum_of_trees(source: models.ModelAndTable) -> tuple[list[Reader], float]:
    """The trees, and the rate at which each adds to the prediction."""
    parts = take_apart(source.model)
    core = parts.core
    if parts.scales:
        raise _NoShortcut("y is transformed (a forest in the model's regressor_ has no such limit, on its own scale)")
    if isinstance(core, ENSEMBLES) and not has_own_rule(core):
        ensemble = Ensemble(parts)
        if ensemble.members[0].has_leaves and not has_own_rule(ensemble.members[0].parts.core):
            return readers_of(ensemble, source), 1 / len(ensemble.members)
    if isinstance(core, BaseDecisionTree) and core.n_outputs_ == 1 and not has_own_rule(core):
        return [reader_of([Member(core, None, models.classes_of(core))], source)], 1
    if isinstance(core, GradientBoostingRegressor) and core.init in (None, "zero") and not has_own_rule(core):
        trees = [Member(tree, None, None) for tree in core.estimators_[:, 0]]
        return [reader_of(trees, source)], core.learning_rate
    raise _NoShortcut("the model isn't a sum of trees that can be read")


def _columns_used(reader: Reader) -> np.ndarray:
    inner_nodes = [np.flatnonzero(member.parts.core.tree_.children_left >= 0) for member in reader.members]
    return Splits(reader.members, inner_nodes).columns


def _from_every_set(
    source: models.ModelAndTable, k: int | None, pool: pd.DataFrame, case: int, players: np.ndarray
) -> tuple[float, np.ndarray]:
    m, n_players = len(source.table), players.max() + 1
    sets = np.arange(2**n_players)  # Bit g of a set's number says whether it holds group g.

    def predictions(batch: np.ndarray) -> np.ndarray:
        return _outputs(source, k, blended(pool, np.full(m, case), np.arange(m), batch[:, None] >> players & 1 == 1))

    worth = np.concatenate([predictions(batch) for batch in batches(sets, source.table.size)]).reshape(-1, m)
    # The share of the orders of arrival in which a group finds exactly this many others before it.
    weights = np.array([1 / (n_players * comb(n_players - 1, size)) for size in range(n_players)])
    shares = []
    for g in range(n_players):
        before = sets[sets >> g & 1 == 0]
        shares.append(weights[np.bitwise_count(before)] @ (worth[before + 2**g] - worth[before]))
    return worth[-1, 0], np.column_stack(shares)


def _outputs(source: models.ModelAndTable, k: int | None, rows: pd.DataFrame) -> np.ndarray:
    if callable(source.model):
        return one_each(source.model(rows if is_named(rows) else rows.to_numpy()), len(rows))
    return source.predict(rows) if k is None else source.predict(rows)[:, k]


def _require_few(n_players: int, m: int, reason: str) -> None:
    if n_players > MAX_FEATURES:
        raise ValueError(
            f"there are {n_players} features or groups, and {MAX_FEATURES} is the limit when every set must be tried, "
            f"because {reason}: pass features={{name: columns, ...}} to group them"
        ) from None
    if m > (most := MAX_PREDICTIONS // 2**n_players):
        raise ValueError(f"the background has {m:,} rows, and {most:,} is the limit: pass a random sample") from None


def _chosen_output(model: models.Model | Callable[[Rows], ArrayLike], label: Hashable) -> tuple[int | None, str]:
    if not callable(model):
        return models.chosen_output(model, label)
    if label is not None:
        raise ValueError("label is for classifiers: make the function return the number to explain")
    return None, "prediction"


def _players(table: pd.DataFrame, features: Features) -> dict[str, np.ndarray]:
    groups = feature_groups(table, features)
    uses = np.bincount(np.concatenate(list(groups.values())), minlength=table.shape[1])
    if uses.max() > 1:
        raise ValueError(f"the column {table.columns[uses.argmax()]!r} is in two groups: put it in one")
    if uses.min() == 0:
        groups[OTHERS] = np.array([*groups.get(OTHERS, []), *np.flatnonzero(uses == 0)])
    return groups
