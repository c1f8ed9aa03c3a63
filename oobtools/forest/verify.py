"""Check that the data are those that an ensemble was fitted to, since OOB results from any others are wrong.

Every model is checked. A case that no model drew has left no trace, so it alone can't be.
"""

from collections.abc import Iterator
from dataclasses import replace

import joblib
import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from oobtools.forest import private
from oobtools.forest.ensembles import Ensemble
from oobtools.forest.group_bagging import GroupBag
from oobtools.forest.member import Member
from oobtools.forest.models import as_truth
from oobtools.forest.tables import Rows, TableLike, take_rows
from oobtools.results import ClassificationResult


class NotTheTrainingData(ValueError):
    pass


# A forest keeps only its last fit's settings, so the draws of earlier trees can't be repeated.
WARM_START = ". If a warm start changed the data, the weights or max_samples, fit the ensemble again in one go"


def _other(what: str, why: str, advice: str = "") -> NotTheTrainingData:
    return NotTheTrainingData(
        f"{what} is not the data that the ensemble was fitted to: {why}. "
        f"Pass the training rows, in their original order{advice}"
    )


def verify(ensemble: Ensemble, X: TableLike, rows: Rows, truth: np.ndarray | None) -> None:
    """Check X, which gave the prepared `rows`, and y if there is one, as numbers or as positions among the classes."""
    for what, size in (("X", rows.shape[0]), ("y", rows.shape[0] if truth is None else len(truth))):
        if size != ensemble.n_cases:
            raise _other(what, f"it has {size} rows, not {ensemble.n_cases}")
    if isinstance(ensemble.core, GroupBag):
        return _verify_group_bag(ensemble, ensemble.core, rows, truth)
    check = _verify_trees if ensemble.members[0].is_tree else _verify_by_refitting
    faults = []
    for given in _rows_of_the_fit(ensemble, X, rows):
        for target in [None] if truth is None else _targets(ensemble, truth):
            try:
                return check(ensemble, given, target)
            except NotTheTrainingData as fault:
                faults.append(fault)
    raise faults[0]


def _rows_of_the_fit(ensemble: Ensemble, X: TableLike, rows: Rows) -> Iterator[Rows]:
    """X as the models saw it. A step that approximates, such as NMF, gives other rows in its fit than afterwards."""
    yield rows
    if not ensemble.parts.steps:
        return
    try:
        twin = make_pipeline(*(clone(step) for _, step in ensemble.parts.steps))
        in_fit = twin.fit_transform(X)
    except (TypeError, ValueError, AttributeError):  # It needs y, or can't be copied.
        return
    bare = Ensemble(replace(ensemble.parts, steps=()))
    # Steps that came out differently have learnt from another table, or from other random numbers.
    if joblib.hash(bare.prepare(twin.transform(X))) == joblib.hash(rows):
        yield bare.prepare(in_fit)


def _targets(ensemble: Ensemble, truth: np.ndarray) -> Iterator[np.ndarray]:
    """y as the models saw it. A transformer rounded it to the precision of the type that y had in the fit."""
    for dtype in (np.float64, np.float32, np.float16) if ensemble.parts.scales else (truth.dtype,):
        with np.errstate(over="ignore"):
            y = truth.astype(dtype)
        if np.array_equal(y, truth):
            yield ensemble.parts.rescale(y).astype(truth.dtype)


def _verify_trees(ensemble: Ensemble, rows: Rows, target: np.ndarray | None) -> None:
    """A tree records how many cases each leaf held, and their mean. The data must give the same."""
    by_class = getattr(ensemble.members[0].model, "class_weight", None)
    weighs_classes = by_class is not None or getattr(ensemble.core, "class_weight", None) == "balanced_subsample"
    # A tree doesn't count the cases of a class to which it gives no weight.
    counts_all = not isinstance(by_class, dict) or all(by_class.values())
    agrees = np.equal if counts_all else np.greater_equal
    # Without a bootstrap, a forest hands its weights to the trees.
    hands_them_on = isinstance(ensemble.core, private.FORESTS) and not ensemble.core.bootstrap
    weights = private.draw_weights(ensemble.core) if hands_them_on else None
    for member, inbag in ensemble.bags():
        tree, drawn = member.model.tree_, np.flatnonzero(inbag if weights is None else weights)
        draws, leaves = inbag[drawn], member.leaves(take_rows(rows, drawn))
        # A tree is given each drawn case once, with its draws as a weight, or else as often as it was drawn.
        tallies = [np.bincount(leaves, times, tree.node_count) for times in (None, draws)]
        is_leaf = tree.children_left < 0
        if not any(agrees(tally, tree.n_node_samples)[is_leaf].all() for tally in tallies):
            raise _other("X", "its in-bag rows don't fill the trees' leaves as recorded", WARM_START)
        if weights is not None:
            draws = weights[drawn]
            if not np.isclose(np.bincount(leaves, draws, tree.node_count), tree.weighted_n_node_samples)[is_leaf].all():
                raise _other("X", "its rows don't give the trees' leaves the weights that they recorded")
        if target is None:
            continue
        if member.classes is None:
            is_right = _numbers_agree(member, leaves, target[drawn], draws)
        else:
            is_right = _classes_agree(member, leaves, target[drawn], draws, weighs_classes)
            # Whatever the class weights, the root holds the classes that were drawn. A tree of one node shows no more.
            is_right &= not counts_all or bool(member.values(slice(1))[0, target[drawn]].all())
        if not is_right:
            raise _other("y", "it doesn't give the trees' leaf values", WARM_START)


def _numbers_agree(member: Member, leaves: np.ndarray, target: np.ndarray, draws: np.ndarray) -> bool:
    model, tree = member.model, member.model.tree_
    # A monotonic constraint moves the value of any node but the root.
    nodes = leaves if model.monotonic_cst is None else np.zeros_like(leaves)
    residuals = target - tree.value[:, 0, 0][nodes]
    if model.criterion == "absolute_error":  # The value is a median, and the impurity the mean distance from it.
        residuals = np.abs(residuals) - tree.impurity[nodes]
    rounding = 1e-9 * np.ptp(target) + 4 * len(target) * np.finfo(float).eps * np.abs(target).max()
    return bool(np.all(np.abs(np.bincount(nodes, draws * residuals)) <= rounding * np.bincount(nodes, draws)))


def _classes_agree(
    member: Member, leaves: np.ndarray, target: np.ndarray, draws: np.ndarray, weighs_classes: bool
) -> bool:
    assert member.classes is not None
    tree, n_classes = member.model.tree_, len(member.classes)
    nodes = np.append(0, np.flatnonzero(tree.children_left < 0))  # The root, and then the leaves.
    recorded = member.values(nodes) * tree.weighted_n_node_samples[nodes, None]
    seen = np.bincount(leaves * n_classes + target, draws, tree.node_count * n_classes).reshape(-1, n_classes)
    totals, seen = seen.sum(axis=0), seen[nodes]
    seen[0] = totals
    if weighs_classes:  # The root shows what weight each class was given.
        seen *= recorded[0] / np.maximum(totals, 1)
    if member.model.monotonic_cst is not None:  # It moves a leaf's shares, but not its total.
        seen[1:], recorded[1:] = seen[1:].sum(axis=1, keepdims=True), recorded[1:].sum(axis=1, keepdims=True)
    return bool(np.all(np.abs(seen - recorded) <= 1e-9 * recorded[0].sum()))


def _verify_by_refitting(ensemble: Ensemble, rows: Rows, target: np.ndarray | None) -> None:
    """Other models keep no record of their cases, so repeat each fit that drew a case not yet checked."""
    if target is None:
        raise NotTheTrainingData("these models can't be checked without y")
    unchecked = np.ones(len(target), dtype=bool)
    for member, draws in zip(ensemble.members, private.samples(ensemble.core), strict=True):
        if not unchecked[draws].any():
            continue
        expected = member.predict(rows)
        rounding = 1e-6 * np.ptp(expected) + 1e-12 * np.abs(expected).max()
        twins = _refits(member, member.columns(rows), target, draws)
        if not any(np.abs(twin.predict(rows) - expected).max() <= rounding for twin in twins):
            raise _other("X or y", "refitting a model to its sample gives other predictions")
        unchecked[draws] = False


def _refits(member: Member, columns: Rows, target: np.ndarray, draws: np.ndarray) -> Iterator[Member]:
    """The model fitted in each way that bagging has: to weights, and to repeated rows."""
    is_routed = bool(get_routing_for_object(member.model).consumes("fit", ["sample_weight"]))
    if is_routed or has_fit_parameter(member.model, "sample_weight"):
        with config_context(enable_metadata_routing=is_routed):
            weighted = clone(member.model).fit(columns, target, sample_weight=np.bincount(draws, minlength=len(target)))
        yield Member(weighted, member.features, member.classes)
    yield Member(clone(member.model).fit(columns[draws], target[draws]), member.features, member.classes)


def _verify_group_bag(ensemble: Ensemble, bag: GroupBag, rows: Rows, truth: np.ndarray | None) -> None:
    if truth is not None and not np.array_equal(truth, as_truth(bag.oob.y, ensemble.classes)):
        raise _other("y", "it differs from the y that the bag recorded")
    recorded = (bag.oob.shares if isinstance(bag.oob, ClassificationResult) else bag.oob.predictions)[bag.oob.covered]
    found = ensemble.oob_means(rows)[bag.oob.covered]
    if recorded.size and np.abs(found - recorded).max() > 1e-6 * np.ptp(recorded) + 1e-12 * np.abs(recorded).max():
        raise _other("X", "it doesn't give the OOB predictions that the bag recorded")
