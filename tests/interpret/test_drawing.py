import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from oobtools import interpret, plots


@pytest.fixture
def ax():
    return Figure().subplots()


def test_bars_are_sorted_with_whiskers_of_two_standard_errors_and_names_stay_text(ax):
    rises = np.array([[0.0, 4], [2, 6]])
    plots.importance(interpret.Importance(("$ in_$", "age"), rises, np.ones(2), "trees", "squared_error", 1), ax)
    ax.figure.draw_without_rendering()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["age", "$ in_$"]
    assert [bar.get_width() for bar in ax.patches] == [5, 1]
    assert_allclose([line[:, 0] for line in ax.collections[0].get_segments()], [[3, 7], [-1, 3]])


def test_shapley_bars_are_sorted_by_size(ax):
    plots.attribution(interpret.Attribution(("a", "b"), np.array([[1.0, -3]]), 5, 3, "prediction"), ax)
    assert [bar.get_width() for bar in ax.patches] == [-3, 1]
    assert "from 5 to 3" in ax.get_xlabel()
    plots.attribution(interpret.Attribution(("a",), np.ones((2, 1)), 0, 1, "probability of class $1_$"), ax)
    ax.figure.draw_without_rendering()
    assert "probability of class $1_$" in ax.get_xlabel()


def test_curves_are_solid_only_where_they_are_supported(ax):
    grid, curves = np.arange(3.0), np.array([[1.0, 2, 3], [3, 6, 9]])
    supported = np.array([[True, True, False], [True, True, True]])
    result = interpret.Dependence("age", "prediction", grid, np.arange(2), curves, supported, grid)
    plots.dependence(result, ax, centred=True)
    solid = [line.get_ydata() for line in ax.lines if line.get_linestyle() == "-"]
    assert_array_equal(solid, [[0, 1, np.nan], [0, 3, 6], [0, 2, np.nan]])
    assert len(ax.patches) == 1


def test_a_map_draws_each_class_apart(ax):
    plots.proximity_map(interpret.ProximityMap(np.arange(6.0).reshape(3, 2), 1), ["b", "a", "b"], ax)
    assert [points.get_offsets().tolist() for points in ax.collections] == [[[2, 3]], [[0, 1], [4, 5]]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b"]
