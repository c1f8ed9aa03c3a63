"""A classifier's own threshold decides its predictions in every figure."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    LeaveOneGroupOut,
    TunedThresholdClassifierCV,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import oobtools as oob
from oobtools import interpret, validation
from oobtools.forest.pipelines import take_apart

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
Y = np.where(rng.random(300) < 0.2 * (1 + np.tanh(X["a"])), "fraud", "honest")


def trees():
    return RandomForestClassifier(30, min_samples_leaf=10, oob_score=True, random_state=0)


def fixed(model, **settings):
    return FixedThresholdClassifier(model, **{"threshold": 0.15, "pos_label": "fraud", **settings})


MODELS = {
    "around": lambda: fixed(make_pipeline(StandardScaler(), trees())).fit(X, Y),
    "inside": lambda: make_pipeline(StandardScaler(), fixed(trees())).fit(X, Y),
    "second class": lambda: fixed(trees(), threshold=0.85, pos_label=None).fit(X, Y),
    "frozen": lambda: fixed(FrozenEstimator(trees().fit(X, Y))).fit(X, Y),
    "fitted first": lambda: fixed(trees().fit(X, Y)),
    "searched": lambda: GridSearchCV(fixed(trees()), {"threshold": [0.15]}, cv=2).fit(X, Y),
    "tuned": lambda: TunedThresholdClassifierCV(trees(), scoring=make_scorer(f1_score, pos_label="fraud"), cv=2).fit(
        X, Y
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_every_error_rate_follows_the_threshold(name):
    model = MODELS[name]()
    least = getattr(model, "best_threshold_", 0.15)
    expected = np.where(take_apart(model).core.oob_decision_function_[:, 0] >= least, "fraud", "honest")
    error, result = np.mean(expected != Y), oob.from_forest(model, X, Y)
    assert error > 0.05 + oob.from_forest(trees().fit(X, Y), X, Y).error
    assert_array_equal(result.predictions, expected)
    assert ("search" in result.note) == (name in ("searched", "tuned"))
    assert interpret.oob_permutation_importance(model, X, Y, over="cases", rng=0).baseline == pytest.approx(error)
    assert interpret.oob_permutation_importance(model, X, Y, rng=0).baseline == pytest.approx(error, abs=0.06)
    assert interpret.drop_column_importance(model, X, Y, "b", rng=0).baseline == pytest.approx(error, abs=0.06)
    held_out = interpret.held_out_importance(model, -X, Y, n_repeats=1, rng=0)
    assert held_out.baseline == pytest.approx(np.mean(model.predict(-X) != Y))
    halves = np.arange(300) % 2
    by_folds = cross_val_predict(fixed(trees(), threshold=least), X, Y, groups=halves, cv=LeaveOneGroupOut())
    compared = validation.compare_boundaries(model, X, Y, groups=halves, n_splits=2, rng=0).to_frame().error
    assert_allclose(compared[["OOB", "grouped folds"]], [error, np.mean(by_folds != Y)])
    brier = oob.from_forest(trees().fit(X, Y), X, Y, loss="brier_score").error
    assert oob.from_forest(model, X, Y, loss="brier_score").error == pytest.approx(brier)
    chance = model.predict_proba(X[:1])[0, 1]
    assert interpret.shapley_values(model, X[:1], X[:5]).prediction == pytest.approx(chance)
    assert interpret.decision_paths(model, X[:1]).prediction == pytest.approx(chance)


def test_a_weighted_forest_is_refitted_under_its_threshold():
    weights = np.random.default_rng(1).uniform(0.5, 1, 300)
    inner = trees().fit(X, Y, sample_weight=weights)
    expected = np.average((inner.oob_decision_function_[:, 0] >= 0.15) != (Y == "fraud"), weights=weights)
    assert validation.compare_boundaries(fixed(inner), X, Y, rng=0).to_frame().error["OOB"] == pytest.approx(expected)


def test_a_bag_of_groups_applies_the_threshold_to_its_mean():
    bag = validation.bag_groups(fixed(DecisionTreeClassifier(max_depth=2)), X, Y, range(300), 30, rng=0)
    assert_array_equal(bag.predict(X) == "fraud", bag.predict_proba(X)[:, 0] >= 0.15)
    assert_array_equal(bag.oob.predictions == "fraud", bag.oob.shares[:, 0] >= 0.15)
    assert oob.from_forest(bag, X, Y).error == bag.oob.error


class Wary(RandomForestClassifier):
    def predict(self, X):
        return np.where(self.predict_proba(X)[:, 0] >= 0.15, "fraud", "honest")


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (Wary(5), "its own way"),
        (fixed(BaggingClassifier(LogisticRegression()), response_method="decision_function"), "decision function"),
    ],
)
def test_a_rule_that_oob_predictions_cannot_follow_is_refused_but_held_out_rows_get_it(model, cause):
    model.fit(X, Y)
    with pytest.raises((TypeError, ValueError), match=cause):
        oob.from_forest(model, X, Y)
    found = interpret.held_out_importance(model, -X, Y, n_repeats=1, rng=0)
    assert found.baseline == pytest.approx(np.mean(model.predict(-X) != Y))


def test_a_change_in_where_a_tuned_threshold_keeps_its_class_is_named():
    model = MODELS["tuned"]()
    del model._curve_scorer
    with pytest.raises(RuntimeError, match="scikit-learn .*private.*_curve_scorer"):
        oob.from_forest(model, X, Y)
