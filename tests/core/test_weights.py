"""Under unequal draws, an OOB figure is that of a large fresh sample, or there is none."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import BaggingRegressor, ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from support.policies import encoded, policies, trees

import oobtools as oob
from oobtools import forest, interpret, validation
from oobtools.forest.ensembles import Ensemble


def two_kinds(n, seed, heavy_weight=5.0):
    """A fifth of the cases are heavy. They follow a, have larger values of it, and are noisier. The rest follow b."""
    rng, heavy = np.random.default_rng(seed), np.arange(n) % 5 == 0
    X = pd.DataFrame({"a": rng.normal(size=n) + 2 * heavy, "b": rng.normal(size=n), "heavy": heavy * 1.0})
    y = np.where(heavy, np.sign(X["a"] - 1.5) + rng.choice([-1, 1], n), np.sign(X["b"]) + rng.normal(size=n) / 4)
    return X, y, np.where(heavy, heavy_weight, 1)


def rare_class(n, seed, share=0.2):
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) < share * n
    X = pd.DataFrame({"a": rng.normal(size=n) + 2 * y, "b": rng.normal(size=n) + y, "c": rng.normal(size=n)})
    return X, np.where(y, "fraud", "honest"), None


def on_fresh_data(model, X, y, weights):
    """The forest's loss, and the rises from shuffling a and b for single trees and for their mean."""
    members, rng = model.models if isinstance(model, validation.GroupBag) else list(model), np.random.default_rng(0)
    is_classes = hasattr(model, "classes_")
    truth = y == "honest" if is_classes else y

    lenders = rng.choice(len(X), len(X), p=None if weights is None else weights / weights.sum())

    def each(name):
        for tree in members:
            rows = X if name is None else X.assign(**{name: X[name].to_numpy()[lenders]})
            rows = rows if hasattr(tree, "feature_names_in_") else rows.to_numpy()
            yield tree.predict_proba(rows)[:, 1] if is_classes else tree.predict(rows)

    predictions = [np.array(list(each(name))) for name in (None, "a", "b")]
    alone = np.array([np.average(((truth - p) ** 2).mean(axis=0), weights=weights) for p in predictions])
    together = np.array([np.average((truth - p.mean(axis=0)) ** 2, weights=weights) for p in predictions])
    return np.array([together[0], alone[0], *(alone[1:] - alone[0]), *(together[1:] - together[0])])


SETTINGS = {"n_estimators": 250, "min_samples_leaf": 10}
FITS = {
    "weights": (RandomForestRegressor(**SETTINGS), two_kinds),
    "few draws": (RandomForestRegressor(max_samples=0.2, **SETTINGS), two_kinds),
    "no replacement": (
        BaggingRegressor(DecisionTreeRegressor(min_samples_leaf=10), 250, max_samples=700, bootstrap=False),
        two_kinds,
    ),
    "balanced": (RandomForestClassifier(class_weight="balanced", **SETTINGS), rare_class),
    "class weights": (ExtraTreesClassifier(bootstrap=True, class_weight={"fraud": 4}, **SETTINGS), rare_class),
    "balanced in each tree": (RandomForestClassifier(class_weight="balanced_subsample", **SETTINGS), rare_class),
}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:When fitting BaggingRegressor")
@pytest.mark.parametrize("name", FITS)
def test_oob_figures_are_those_of_a_large_fresh_sample(name):
    (template, sample), found, fresh = FITS[name], [], []
    for seed in range(4):
        X, y, weights = sample(1500, seed)
        model, loss = clone(template).set_params(random_state=seed), None if weights is not None else "brier_score"
        model.fit(X, y, sample_weight=weights)
        alone, together = (
            interpret.oob_permutation_importance(model, X, y, ["a", "b"], loss=loss, over=over, rng=seed)
            for over in ("trees", "cases")
        )
        found.append([oob.from_forest(model, X, y, loss=loss).error, alone.baseline, *alone.values, *together.values])
        fresh.append(on_fresh_data(model, *sample(8000, 100 + seed)))
    found, fresh = np.mean(found, axis=0), np.mean(fresh, axis=0)
    assert_allclose(found[:2], fresh[:2], rtol=0.08)
    assert_allclose(found[2:], fresh[2:], rtol=0.12, atol=0.06 * fresh[0])


@pytest.mark.slow
def test_class_errors_and_intervals_are_those_of_a_large_fresh_sample():
    (X, y, _), (X_new, y_new, _) = rare_class(4000, 0), rare_class(20_000, 1)
    model = FITS["balanced"][0].set_params(random_state=0).fit(X, y)
    missed = pd.Series(model.predict(X_new) != y_new).groupby(y_new).mean()
    assert_allclose(oob.from_forest(model, X, y).confusion_matrix()["class error"], missed, atol=0.03)

    (X, y, weights), (X_new, y_new, weights_new) = two_kinds(4000, 0), two_kinds(20_000, 1)
    for fit_weights, new_weights in (None, None), (weights, weights_new):
        model = FITS["weights"][0].set_params(random_state=0).fit(X, y, sample_weight=fit_weights)
        lower, upper = oob.from_forest(model, X, y).prediction_intervals(model.predict(X_new))
        assert_allclose(np.average([y_new < lower, y_new > upper], axis=1, weights=new_weights), 0.05, atol=0.015)


@pytest.mark.filterwarnings("ignore:When fitting BaggingRegressor")
@pytest.mark.parametrize("options", [{}, {"max_samples": 0.3}, {"max_samples": 60, "bootstrap": False}])
def test_omission_probabilities_are_the_shares_of_samples_that_omit_each_case(options):
    X, y, weights = two_kinds(150, 0)
    model = BaggingRegressor(DecisionTreeRegressor(max_depth=1), 200, random_state=0, **options)
    omitted = oob.inbag_counts(model.fit(X, y, sample_weight=weights).estimators_samples_, 150) == 0
    chances = Ensemble.of(model).omission_probabilities
    for kind in weights == 1, weights > 1:
        assert_allclose(chances[kind], omitted[kind].mean(), atol=0.015)


def test_a_large_group_counts_for_all_its_rows_though_few_trees_omit_it():
    rows, y = np.zeros((200, 1)), np.repeat([1.0, 0], 100)
    always_zero = DummyRegressor(strategy="constant", constant=0)
    bag = validation.bag_groups(always_zero, rows, y, np.maximum(np.arange(200), 99), 30, rng=0)
    assert interpret.oob_permutation_importance(bag, rows, y, rng=0).baseline == pytest.approx(0.5)


def test_heavy_cases_lend_their_values_to_gaps_by_weight_though_they_are_seldom_out_of_bag():
    rng, heavy = np.random.default_rng(0), np.arange(1000) % 5 == 0
    rows = pd.DataFrame({"a": np.where(np.arange(1000) // 5 % 4 == 0, np.nan, heavy)})
    one_leaf = RandomForestRegressor(100, min_samples_leaf=999)
    filled = interpret.impute(one_leaf, rows, rng.normal(size=1000), sample_weight=1 + 4 * heavy, n_rounds=1, rng=0)
    # Two heavy cases are seldom out of bag together, so their fills are the noisier.
    for kind, noise in (heavy, 0.06), (~heavy, 0.01):
        assert filled["a"][kind & rows["a"].isna()].mean() == pytest.approx(5 / 9, abs=noise)


def test_the_shuffles_of_unequal_draws_do_not_depend_on_the_number_of_jobs():
    X, y, weights = two_kinds(200, 0, 2)
    model = trees(n_estimators=20).fit(X, y, sample_weight=weights)
    assert_array_equal(
        *(interpret.oob_permutation_importance(model, X, y, n_jobs=jobs, rng=0).rises for jobs in (1, 3))
    )


OOB_FIGURES = {
    "error": oob.from_forest,
    "over trees": lambda *data: interpret.oob_permutation_importance(*data, rng=0),
    "over cases": lambda *data: interpret.oob_permutation_importance(*data, over="cases", rng=0),
    "drop column": lambda *data: interpret.drop_column_importance(*data, rng=0),
}
SCARCE = {
    "class fraud is.*balanced_subsample": (RandomForestClassifier(class_weight="balanced"), rare_class(300, 0, 0.03)),
    "class fraud is": (RandomForestClassifier(class_weight={"fraud": 30}), rare_class(300, 0, 0.01)),
    "93% of the weight is.*bag_groups": (RandomForestRegressor(), two_kinds(300, 0, 50)),
    "100% of the weight is.*lower max_samples": (
        RandomForestRegressor(max_samples=0.5),
        (*two_kinds(300, 0)[:2], np.full(300, 20)),
    ),
}


@pytest.mark.parametrize("cause", SCARCE)
def test_who_is_hardly_ever_out_of_bag_is_named_by_every_function(cause):
    model, (X, y, weights) = SCARCE[cause]
    model.set_params(n_estimators=30, min_samples_leaf=5, random_state=0).fit(X, y, sample_weight=weights)
    for figure in OOB_FIGURES.values():
        with pytest.raises(ValueError, match=cause):
            figure(model, X, y)
    compared = validation.compare_boundaries(model, X, y, n_splits=2, rng=0)
    assert compared.to_frame().index.tolist() == ["random folds"] and compared.scored.all()
    assert cause.split(".")[0] in compared.note


def test_a_class_that_no_sample_omits_is_named_by_the_functions_of_matrices_and_by_impute():
    X, y, _ = rare_class(300, 0, 0.03)
    model = RandomForestClassifier(60, class_weight="balanced", random_state=0).fit(X, y)
    inbag, votes = forest.inbag_matrix(model, X, y), np.full((300, 60), "honest")
    for call, cause in [
        (lambda: oob.oob_classification(y, inbag, votes), "100% of the cases of class fraud"),
        (lambda: oob.oob_regression(X["a"], inbag, inbag, sample_weight=1 + 9 * (y == "fraud")), "24% of the weight"),
        (lambda: oob.proximity(model.apply(X), inbag), "9 of the cases"),
        (lambda: interpret.nearest_neighbours(model.apply(X), inbag), "9 of the cases"),
        (lambda: interpret.impute(model, X.mask(X > 2), y, rng=0), "class fraud"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def smooth(n, seed):
    """No noise, so most of a tree's error is its variance. A third of the cases hold 91% of the weight."""
    X, y = make_friedman1(n, 5, random_state=seed)
    return X, y, np.where(np.arange(n) % 3 == 0, 20.0, 1)


def advised_size(model, X, y):
    with pytest.raises(ValueError, match="grow about") as refusal:
        oob.from_forest(model, X, y)
    return int(re.search(r"about ([\d,]+)", str(refusal.value))[1].replace(",", ""))


@pytest.mark.slow
def test_trees_that_disagree_are_refused_until_more_of_them_would_hardly_lower_the_error():
    X, y, weights = smooth(600, 0)
    model = RandomForestRegressor(130, max_features=1, random_state=0).fit(X, y, sample_weight=weights)
    few = oob.oob_regression(
        y, forest.inbag_matrix(model, X, y), np.transpose([tree.predict(X) for tree in model]), sample_weight=weights
    )
    for figure in "over cases", "drop column":
        with pytest.raises(ValueError, match="91% of the weight"):
            OOB_FIGURES[figure](model, X, y)
    assert "OOB" not in validation.compare_boundaries(model, X, y, n_splits=2, rng=0).losses
    size = advised_size(model, X, y)
    enough, ample = (
        oob.from_forest(model.set_params(n_estimators=n).fit(X, y, sample_weight=weights), X, y) for n in (size, 3000)
    )
    assert few.error > 1.1 * ample.error and enough.error == pytest.approx(ample.error, rel=0.05)
    assert np.isnan(enough.error_curve[:130]).all()


def test_a_class_that_is_never_missed_needs_only_eight_eligible_trees():
    X, y, _ = rare_class(200, 0)
    X["a"] += 9 * (y == "fraud")
    model = RandomForestClassifier(class_weight="balanced", max_features=None, random_state=0)
    needed = 8 / (1 - 0.5 / 40) ** 200
    assert advised_size(model.set_params(n_estimators=int(needed)).fit(X, y), X, y) < 2 * needed
    assert oob.from_forest(model.set_params(n_estimators=int(needed) + 1).fit(X, y), X, y).error == 0


@given(st.integers(1, 12), st.integers(2, 30), st.sampled_from([None, 0.5]))
@settings(max_examples=15)
def test_equal_draws_are_never_refused_however_few(n_models, n, max_samples):
    X, y = np.arange(2 * n + 20.0)[:, None], np.arange(2 * n + 20) == 0
    result = oob.from_forest(RandomForestClassifier(n_models, max_samples=max_samples, random_state=n).fit(X, y), X, y)
    assert not np.isnan(result.error_curve).any() and not result.note


X, Y, EXPOSURE = policies()
LABELS = np.where(Y > 4, "high", "low")
FIGURES = {
    "error": lambda model, y, **given: oob.from_forest(model, X, y, **given).error,
    "shuffling": lambda model, y, **given: interpret.oob_permutation_importance(model, X, y, rng=0, **given).values,
    "dropping": lambda model, y, **given: interpret.drop_column_importance(model, X, y, "age", rng=0, **given).values,
    "folds": lambda model, y, **given: validation.compare_boundaries(
        model, X, y, n_splits=2, rng=0, **given
    ).to_frame(),
    "dependence": lambda model, y, **given: interpret.dependence(model, X, "zone", rng=0, **given).average,
}


def fitted(core, y):
    model = encoded(core)
    return model.fit(X, y, **{f"{model.steps[-1][0]}__sample_weight": EXPOSURE})


@pytest.mark.parametrize("figure", FIGURES)
@pytest.mark.parametrize("kind", ["forest", "bagging", "bag of groups", "balanced in each tree", "class weights"])
def test_the_weights_of_the_fit_are_the_default(kind, figure):
    y = LABELS if kind in ("balanced in each tree", "class weights") else Y
    if kind == "bag of groups":
        model = validation.bag_groups(
            encoded(DecisionTreeRegressor()), X, y, range(150), 5, sample_weight=EXPOSURE, rng=0
        )
    elif kind == "bagging":
        model = fitted(BaggingRegressor(n_estimators=20, random_state=0), y)
    elif kind == "forest":
        model = fitted(trees(n_estimators=20), y)
    else:
        by_class = {"high": 0.5, "low": 0.25} if kind == "class weights" else "balanced_subsample"
        model = fitted(trees(RandomForestClassifier, n_estimators=80, class_weight=by_class, max_depth=1), y)
    if (kind, figure) == ("class weights", "dependence"):  # It isn't given y, so it can't take the class weights out.
        with pytest.raises(ValueError, match="class weights.*sample_weight="):
            FIGURES[figure](model, y)
    else:
        assert_array_equal(FIGURES[figure](model, y), FIGURES[figure](model, y, sample_weight=EXPOSURE))


def test_weights_that_look_like_class_weights_are_found():
    weights = np.where((LABELS == "low") & (X["age"] > 0), 2.0, 1)
    model = encoded(trees(RandomForestClassifier, n_estimators=30, class_weight={"high": 2}))
    model.fit(X, LABELS, randomforestclassifier__sample_weight=weights)
    assert_array_equal(oob.from_forest(model, X, LABELS).weights, weights)
    assert_array_equal(validation.compare_boundaries(model, X, LABELS, n_splits=2, rng=0).weights, weights)


def test_weights_that_cannot_be_known_are_asked_for():
    model = fitted(trees(n_estimators=20), Y)
    balanced = fitted(trees(RandomForestClassifier, n_estimators=60, class_weight="balanced"), LABELS)
    for call in (
        lambda **given: oob.from_forest(balanced, X, LABELS, **given),
        lambda **given: interpret.held_out_importance(model, X, Y, rng=0, **given),
        lambda **given: interpret.dependence(model, X[::-1], "zone", rng=0, **given),
        lambda **given: validation.compare_boundaries(model, X[::-1], Y[::-1], n_splits=2, rng=0, **given),
        lambda **given: interpret.impute(model, X.assign(age=X["age"].mask(Y > 5)), Y, n_rounds=1, rng=0, **given),
        lambda **given: interpret.drop_column_importance(model, X, Y, "age", test=(X, Y, *given.values()), rng=0),
    ):
        with pytest.raises(ValueError, match="weights.*ones"):
            call()
        call(sample_weight=np.ones(150))
    with pytest.raises(ValueError, match="another order"):
        oob.from_forest(model, X, Y, sample_weight=np.sort(EXPOSURE))


@given(
    st.integers(0, 999), st.integers(2, 4), st.sampled_from(["balanced", "balanced_subsample", {0: 1.5}]), st.booleans()
)
@settings(max_examples=20)
def test_class_weights_alone_are_never_taken_for_weights(seed, n_classes, class_weight, bootstrap):
    rng = np.random.default_rng(seed)
    rows, y = rng.normal(size=(24, 2)), np.r_[0:n_classes, rng.integers(n_classes, size=24 - n_classes)]
    model = RandomForestClassifier(2, class_weight=class_weight, bootstrap=bootstrap, random_state=0)
    assert interpret.held_out_importance(model.fit(rows, y), rows, y, n_repeats=1, rng=0).weights is None
    with pytest.raises(ValueError, match="fitted with weights"):
        interpret.held_out_importance(model.fit(rows, y, sample_weight=rng.uniform(0.5, 1.5, 24)), rows, y, rng=0)


@pytest.mark.filterwarnings("ignore:When fitting")
@pytest.mark.parametrize("kind", [RandomForestRegressor, BaggingRegressor])
def test_without_a_bootstrap_no_other_order_of_the_rows_gets_the_weights(kind):
    X, y, weights = two_kinds(200, 0)
    model = kind(n_estimators=5, bootstrap=False, random_state=0).fit(X, y, sample_weight=weights)
    with pytest.raises(ValueError, match="pass sample_weight="):
        interpret.dependence(model, X.sort_values("a"), "a", grid=[0], rng=0)
    if kind is RandomForestRegressor:
        found = interpret.dependence(model, X, "a", grid=[0], rng=0)
        assert_allclose(found.average, np.average(model.predict(X.assign(a=0.0)), weights=weights))


@pytest.mark.parametrize("refit", [interpret.drop_column_importance, interpret.impute, validation.compare_boundaries])
def test_a_bag_gives_its_groups_to_no_other_order_of_the_rows(refit):
    X, y, _ = two_kinds(100, 0)
    y = np.sort(y > 0) * 1.0  # so that y alone can't show the order
    X = X.assign(a=X["a"].where(X["heavy"] > 0), heavy=X["heavy"].where(X["heavy"] == 0))  # a gap in every row
    bag = validation.bag_groups(DecisionTreeRegressor(), X.set_axis(X.index[::-1]), y, np.arange(100) // 4, 30, rng=0)
    with pytest.raises(ValueError, match="in their original order"):
        refit(bag, X.iloc[np.lexsort([X["b"], y])].reset_index(drop=True), y, rng=0)
    with pytest.raises(ValueError, match="in their original order"):
        refit(bag, X, y[::-1], rng=0)
    refit(bag, X.fillna(0), y, rng=0)


def test_weights_that_balance_something_else_do_not_pass_for_balanced_classes():
    X, _, _ = two_kinds(200, 0)
    y, weights = np.arange(200) % 2, np.where(X["heavy"], 2.5, 0.625)
    model = RandomForestClassifier(5, class_weight="balanced", random_state=0).fit(X, y, weights)
    with pytest.raises(ValueError, match="pass sample_weight="):
        oob.from_forest(model, X, y)


@pytest.mark.parametrize("bootstrap", [True, False])
def test_weights_do_not_pass_for_the_other_class_s_weight(bootstrap):
    X, y, _ = two_kinds(200, 0)
    y, model = y > 0.9, RandomForestClassifier(5, class_weight={True: 2, False: 1}, bootstrap=bootstrap, random_state=0)
    interpret.dependence(model.fit(X, y), X, "a", grid=[0], rng=0)
    with pytest.raises(ValueError, match="pass sample_weight="):
        interpret.dependence(model.fit(X, y, np.where(y, 0.5, 2)), X, "a", grid=[0], rng=0)


@pytest.mark.parametrize("kind", [RandomForestRegressor, ExtraTreesClassifier])
def test_a_weighted_forest_without_a_bootstrap_knows_its_training_rows(kind):
    X, y, weights = two_kinds(200, 0)
    weights[:7] = 0
    model = kind(5, max_depth=3, bootstrap=False, random_state=0).fit(X, y > 0, weights)
    found = [
        interpret.drop_column_importance(model, X, y > 0, test=(X, y > 0, weights), sample_weight=given, rng=0).values
        for given in (None, weights)
    ]
    assert_array_equal(*found)
