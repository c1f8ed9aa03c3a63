"""In whatever form a case is given, it is explained as the model's own `predict` reads its row."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from support.policies import encoded, trees

from oobtools import interpret

WORDS, GAPS, AGES = ["u", "v", None] * 20, np.arange(60) % 3 == 2, np.arange(60) + 20
COLUMNS = {
    "None": pd.Series(WORDS, dtype=object),
    "NaN": pd.Series(WORDS, dtype=object).mask(GAPS, np.nan),
    "str": pd.Series(WORDS),
    "category": pd.Series(WORDS).astype("category"),
    "truth values": pd.Series([True, False, None] * 20),
    "codes": pd.Series([1, 2, np.nan] * 20),
}
Y = 10 + 90 * GAPS + AGES / 10


def fitted(kind):
    X = pd.DataFrame({"zone": COLUMNS[kind], "age": AGES})
    return encoded(trees(n_estimators=3)).fit(X, Y), X


def forms(X, i):
    return X.iloc[[i]], X.iloc[i], X.iloc[i].to_dict(), X.iloc[i].tolist(), [X.iloc[i].tolist()]


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_gap_in_a_category(kind):
    model, X = fitted(kind)
    expected = pytest.approx(model.predict(X.iloc[[2]])[0])
    for case in forms(X, 2):
        assert interpret.decision_paths(model, case).prediction == expected
        for rows in X, X.dropna():
            assert interpret.decision_paths(model, case, X=rows).prediction == expected
            assert interpret.shapley_values(model, case, rows[:4]).prediction == expected
    assert interpret.dependence(model, X, "zone", grid=[None], rng=0).curves[2, 0] == expected


def test_a_gap_in_a_column_that_the_other_rows_hold_as_truth_values():
    model, X = fitted("truth values")
    found = interpret.shapley_values(model, X.iloc[2], X.dropna().infer_objects()[:4])
    assert found.prediction == pytest.approx(model.predict(X.iloc[[2]])[0])


def test_a_gap_in_a_number_that_a_step_needs_as_one():
    X = pd.DataFrame({"zone": COLUMNS["NaN"].shift(3).bfill().mask(AGES == 25), "age": np.where(GAPS, np.nan, AGES)})
    steps = make_column_transformer((OneHotEncoder(), ["zone"]), (FunctionTransformer(np.log), ["age"]))
    model = make_pipeline(steps, trees(n_estimators=3)).fit(X, Y)
    for case in *forms(X, 2), {"zone": X["zone"][2], "age": None}, {"zone": X["zone"][2], "age": pd.NA}:
        assert interpret.decision_paths(model, case).prediction == pytest.approx(model.predict(X.iloc[[2]])[0])
    with pytest.raises(ValueError, match="pass X="):  # It has a gap of each kind.
        interpret.decision_paths(model, X.iloc[5])
    assert interpret.decision_paths(model, X.iloc[5], X=X).prediction == pytest.approx(model.predict(X.iloc[[5]])[0])


def test_a_table_of_other_types_is_refused_only_if_they_change_the_prediction():
    model, X = fitted("None")
    rows = X.dropna().astype({"zone": "category"})[:4]
    for explain in (
        lambda case: interpret.shapley_values(model, case, rows),
        lambda case: interpret.decision_paths(model, case, X=rows),
    ):
        assert explain(X.iloc[[0]]).prediction == pytest.approx(model.predict(X.iloc[[0]])[0])
        with pytest.raises(ValueError, match=r"different types in \['zone'\]"):
            explain(X.iloc[[2]])


def test_a_case_goes_by_its_labels_even_if_they_count_from_0():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)))
    X = table[[2, 0, 1]]
    model = RandomForestRegressor(5, random_state=0).fit(X, table[0])
    for case in (table.iloc[0], table.iloc[0].to_dict(), table[:1], X.iloc[0].tolist()):
        assert interpret.shapley_values(model, case, X).prediction == pytest.approx(model.predict(X[:1])[0])
