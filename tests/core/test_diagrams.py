import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.tree import DecisionTreeRegressor

from oobtools import diagrams


def fitted(seed, leaves):
    rng = np.random.default_rng(seed)
    return DecisionTreeRegressor(max_leaf_nodes=leaves, random_state=0).fit(rng.random((40, 2)), rng.normal(size=40))


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 9))
def test_each_region_is_labelled_with_the_models_prediction_there(seed, leaves):
    model = fitted(seed, leaves)
    ax = Figure().add_subplot(xlim=(0, 1), ylim=(0, 1))
    diagrams.regions(diagrams.from_fitted(model, ["a", "b"], digits=4), ax, "a")
    predicted = model.predict([text.get_position() for text in ax.texts])
    assert [text.get_text() for text in ax.texts] == [f"{value:.4f}" for value in predicted]
    assert (len(ax.texts), len(ax.collections)) == (leaves, leaves - 1)


def test_yes_goes_left_and_each_node_is_above_its_children():
    root = diagrams.Split("age", 25, diagrams.Split("body", ": van", "A", "B"), "C")
    ax = diagrams.tree(root, Figure().add_subplot())
    places = {text.get_text(): text.get_position() for text in ax.texts}
    assert [places[name] for name in ("A", "B", "C", "body: van")] == [(0, 2), (1, 2), (2, 1), (0.5, 1)]
    assert places["yes"][0] < places["age < 25"][0] < places["no"][0] and ax.yaxis_inverted()


def test_yes_can_be_on_the_right():
    ax = diagrams.tree(diagrams.Split("age", " > 25", "A", "B"), Figure().add_subplot(), yes_left=False)
    across = {text.get_text(): text.get_position()[0] for text in ax.texts}
    assert across["A"] < across["no"] < across["age > 25"] < across["yes"] < across["B"]


def test_a_boxed_tree_has_level_leaves_and_marks_only_its_root():
    root = diagrams.Split("age", " >= 25", "A", diagrams.Split("power", 90, "B", "C", box="inner"), box="top")
    ax = diagrams.boxed_tree(root, Figure().add_subplot())
    places = {text.get_text(): text.get_position() for text in ax.texts}
    assert len(places) == len(ax.texts) and places["yes"][0] < places["top"][0] < places["no"][0]
    assert [places[leaf] for leaf in "ABC"] == [(0, 2), (1, 2), (2, 2)]
    depths = [places[words][1] for words in ("top", "age >= 25", "inner", "power < 90", "B")]
    assert depths == sorted(set(depths)) and ax.yaxis_inverted()
