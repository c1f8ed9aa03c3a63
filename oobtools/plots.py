"""Draw a result. Each function takes an optional `ax`, and returns the axes that it drew on."""

from decimal import Decimal
from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from oobtools.bootstrap import as_inbag, shared_index
from oobtools.losses import in_words
from oobtools.results import Result

if TYPE_CHECKING:
    from oobtools.interpret import Attribution, Dependence, Importance, JointDependence, ProximityMap

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, GOLD, GREY = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", "#666666",
)  # fmt: skip
FAR = "far from the data"


def use_book_style() -> None:
    """Make later figures look like the book's: narrow, with type that can be read on a phone.

    Returns:
        None. It changes matplotlib's settings.

    Examples:
        >>> plots.use_book_style()
    """
    plt.rcParams.update(
        {
            "figure.figsize": (6, 3.6),
            "figure.dpi": 130,
            "figure.facecolor": "white",
            "figure.constrained_layout.use": True,
            "font.size": 11,
            "axes.titlesize": 11,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": plt.cycler(color=[BLUE, ORANGE, GREEN, PINK, SKY, GOLD, GREY]),
            "legend.frameon": False,
        }
    )


def inbag_matrix(inbag: ArrayLike, predictions: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """A small in-bag matrix as a grid, with the out-of-bag cells dark and each case's count m_i beside it.

    Args:
        inbag: n x B counts of draws.
        predictions: If given, n x B values to write in the out-of-bag cells.
        ax: Where to draw.

    Returns:
        The axes.

    Examples:
        >>> ax = plots.inbag_matrix([[2, 0], [1, 1], [0, 2]])
    """
    inbag = as_inbag(inbag)
    n, n_models = inbag.shape
    if predictions is not None:
        predictions = np.asarray(predictions, dtype=object)
        if predictions.shape != inbag.shape:
            raise ValueError(f"predictions has shape {predictions.shape}, but inbag has shape {inbag.shape}")
    ax = ax or plt.subplots(figsize=(1.7 + 0.85 * n_models, 0.7 + 0.45 * n))[1]
    colours = ListedColormap(["#ececec", BLUE])
    ax.pcolormesh(inbag == 0, cmap=colours, vmin=0, vmax=1, edgecolors="white", linewidth=2)
    for (i, b), draws in np.ndenumerate(inbag):
        if draws:
            ax.text(b + 0.5, i + 0.5, f"in ×{draws}", ha="center", va="center", color="#444444")
        else:
            label = "out" if predictions is None else _label(predictions[i, b])
            ax.text(
                b + 0.5,
                i + 0.5,
                label,
                ha="center",
                va="center",
                color="white",
                weight="bold",
                parse_math=False,
            )
    for i, count in enumerate((inbag == 0).sum(axis=1)):
        ax.text(n_models + 0.1, i + 0.5, f"$m_{{{i + 1}}}$ = {count}", va="center")
    ax.set_xticks(np.arange(n_models) + 0.5, [f"model {b + 1}" for b in range(n_models)])
    ax.set_yticks(np.arange(n) + 0.5, [f"case {i + 1}" for i in range(n)])
    ax.set_ylim(n, 0)
    ax.xaxis.tick_top()
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def error_curve(result: Result, ax: Axes | None = None, **line: object) -> Axes:
    """OOB error against the number of models. Keywords such as `label` go to the line.

    Returns:
        The axes.

    Examples:
        >>> plots.error_curve(oob.from_forest(model, X, y, loss="poisson_deviance")).get_ylabel()
        'OOB mean Poisson deviance'
    """
    ax = ax or plt.subplots()[1]
    ax.plot(np.arange(1, len(result.error_curve) + 1), result.error_curve, **line)  # type: ignore[arg-type]
    measure = in_words(result.loss if result.loss in ("error_rate", "brier_score") else f"mean {result.loss}")
    ax.set(xlabel="Number of models", ylabel=f"{'' if result.weights is None else 'Weighted '}OOB {measure}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def importance(result: "Importance", ax: Axes | None = None, *, top: int = 20) -> Axes:
    """The `top` largest importances as bars, with whiskers of two standard errors each way.

    Returns:
        The axes.

    Examples:
        >>> plots.importance(interpret.oob_permutation_importance(model, X, y, rng=0)).get_xlabel()
        'Rise in squared error'
    """
    ax = _bars(result.to_frame().head(top), ax)
    ax.set_xlabel(result.measure)
    return ax


def attribution(result: "Attribution", ax: Axes | None = None) -> Axes:
    """Shapley values as bars, with whiskers of two standard errors each way.

    Returns:
        The axes.

    Examples:
        >>> ax = plots.attribution(interpret.shapley_values(model, X.iloc[0], X.head(50)))
    """
    if result.values.ndim != 1:
        raise ValueError("these are the Shapley values of many cases, and the bars show one: explain that case alone")
    ax = _bars(result.to_frame(), ax)
    ends = f"from {result.base:.3g} to {result.prediction:.3g}"
    is_plain = result.output == "prediction"
    ax.set_xlabel(
        f"Shapley value ({ends})" if is_plain else f"Shapley value\n({result.output}, {ends})", parse_math=False
    )
    return ax


def dependence(
    result: "Dependence | JointDependence",
    ax: Axes | None = None,
    *,
    n_curves: int = 40,
    centred: bool = False,
    min_support: float = 0.8,
    legend: bool = True,
) -> Axes:
    """Partial dependence over some ICE curves, dotted where they leave the data, above a histogram.

    A category gets points in place of curves, hollow where they leave the data. Two features get a heat map, with
    crosses where it leaves the data, or a curve for each level if one of them is a category with a few levels.

    Args:
        result: What `interpret.dependence` returned.
        ax: Where to draw.
        n_curves: How many ICE curves to draw. The average always uses them all.
        centred: Start every curve at 0, to compare shapes and not levels.
        min_support: The average is dotted where the share of rows near the data is less than this.
        legend: Whether to add a key above the axes.

    Returns:
        The axes.

    Examples:
        >>> ax = plots.dependence(interpret.dependence(model, X, "area", rng=0))
        >>> [label.get_text() for label in ax.get_xticklabels()]
        ['city', 'farm', 'town']
    """
    from oobtools.interpret import JointDependence  # It loads scikit-learn, which the other plots don't need.

    ax = ax or plt.subplots()[1]
    solid = result.support >= min_support
    output = f"change in {result.output}" if centred else result.output
    output = output[0].upper() + output[1:]
    ax.set_ylabel(output, parse_math=False)
    if isinstance(result, JointDependence):
        few = [axis for axis in (0, 1) if result.categorical[axis] and len(result.grids[axis]) <= 6]
        if few and not all(result.categorical) and not pd.isna(result.grids[1 - few[0]]).any():
            keys = _curve_for_each_level(ax, result, few[0], solid, centred)
        else:
            keys = _heat_map(ax, result, solid, centred, output)
    else:
        curves = result.curves - result.curves[:, :1] if centred else result.curves
        shown = np.linspace(0, len(curves) - 1, min(n_curves, len(curves))).astype(int)
        average = np.average(curves, axis=0, weights=result.weights)
        keys = (_points if result.categorical else _curves)(ax, result, curves, shown, average, solid)
        ax.set_xlabel(result.feature, parse_math=False)
    if legend:
        key = ax.legend(handles=keys, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
        for text in key.get_texts():
            text.set_parse_math(False)
    return ax


def proximity_map(result: "ProximityMap", classes: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """The cases as points, with a colour and a marker for each of their `classes`, if given.

    Returns:
        The axes.

    Examples:
        >>> from oobtools.forest import leaf_matrix
        >>> chart = interpret.proximity_map(oob.proximity(leaf_matrix(model, X)))
        >>> ax = plots.proximity_map(chart, X["area"])
    """
    points = result.coordinates
    shared_index(map=None if result.index is None else result.to_frame(), classes=classes)
    if classes is not None and np.shape(classes) != (len(points),):
        raise ValueError(f"classes must give a label for each of the {len(points)} cases")
    ax = ax or plt.subplots()[1]
    labels = np.zeros(len(points)) if classes is None else np.asarray(classes)
    codes, names = pd.factorize(labels, sort=True, use_na_sentinel=False)
    marks = [
        ax.scatter(points[codes == k, 0], points[codes == k, 1], s=14, alpha=0.6, linewidths=0, marker="o^sDvP"[k % 6])
        for k in range(len(names))
    ]
    if classes is not None:
        for text in ax.legend(marks, map(str, names), markerscale=1.8).get_texts():
            text.set_parse_math(False)
    ax.set(xlabel="Axis 1", ylabel="Axis 2", xticks=[], yticks=[])
    ax.set_aspect("equal", adjustable="datalim")
    return ax


def _bars(table: pd.DataFrame, ax: Axes | None) -> Axes:
    ax = ax or plt.subplots(figsize=(6, 1 + 0.28 * len(table)))[1]
    values, errors = table.to_numpy().T
    rows, colours = np.arange(len(table)), np.where(values < 0, GOLD, SKY).tolist()
    ax.barh(rows, values, xerr=2 * errors, color=colours, error_kw={"linewidth": 1.2})
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_yticks(rows, table.index, parse_math=False)
    ax.set_ylim(len(table) - 0.4, -0.6)
    return ax


def _curves(
    ax: Axes, result: "Dependence", curves: np.ndarray, shown: np.ndarray, average: np.ndarray, solid: np.ndarray
) -> list[Artist]:
    """A gap has no place on the axis, so its average is a level line."""
    present = ~pd.isna(result.grid)
    if not present.any():
        raise ValueError("the grid holds only a gap, so there is no curve to draw")
    grid = _on_axis(result.grid[present])
    for i in shown:
        _curve(ax, grid, curves[i, present], result.supported[i, present], color=BLUE, linewidth=1, alpha=0.55)
    _curve(ax, grid, average[present], solid[present], color=ORANGE, linewidth=3)
    gaps = [
        ax.plot(
            grid[[0, -1]], [level] * 2, color=GREEN, linestyle="--" if is_near else ":", label="average if missing"
        )[0]
        for level, is_near in zip(average[~present], solid[~present], strict=True)
    ]
    ends, observed = (np.asarray(ax.convert_xunits(x), float) for x in (grid[[0, -1]], _on_axis(result.observed)))
    counts, edges = np.histogram(observed, 40, tuple(ends), weights=result.observed_weights)
    ax.stairs(_strip_below(ax, counts), edges, fill=True, color="#b0b0b0", transform=ax.get_xaxis_transform())
    return [
        Line2D([], [], color=ORANGE, linewidth=3, label="average"),
        *([Line2D([], [], color=BLUE, linewidth=1, label="one case")] if len(shown) else []),
        Line2D([], [], color=GREY, linestyle=":", label=FAR),
        *gaps,
    ]


def _points(
    ax: Axes, result: "Dependence", curves: np.ndarray, shown: np.ndarray, average: np.ndarray, solid: np.ndarray
) -> list[Artist]:
    """Nothing lies between two levels, so nothing joins them. A case keeps its place within each level's cloud."""
    levels = np.arange(len(result.grid))
    if len(shown):
        across = levels + np.linspace(-0.25, 0.25, len(shown))[:, None]
        fills = np.where(result.supported[shown].ravel(), BLUE, "white").tolist()
        ax.scatter(across.ravel(), curves[shown].ravel(), 10, fills, edgecolors=BLUE, linewidths=0.6, alpha=0.55)
    size = 70 if len(levels) <= 15 else 25
    ax.scatter(levels, average, size, np.where(solid, ORANGE, "white").tolist(), marker="D", edgecolors=ORANGE)
    codes, seen = pd.factorize(pd.Series(result.observed, dtype=object))
    counts = pd.Series(np.bincount(codes, result.observed_weights), seen).reindex(result.grid, fill_value=0).to_numpy()
    ax.bar(levels, _strip_below(ax, counts), 0.6, color="#b0b0b0", transform=ax.get_xaxis_transform())
    _name_ticks(ax.xaxis, result.grid, most=40)
    return [
        Line2D([], [], color=ORANGE, linestyle="", marker="D", label="average"),
        *([Line2D([], [], color=BLUE, linestyle="", marker=".", label="one case")] if len(shown) else []),
        Line2D([], [], color=GREY, linestyle="", marker="o", markerfacecolor="white", label=FAR),
    ]


def _curve_for_each_level(
    ax: Axes, result: "JointDependence", axis: int, solid: np.ndarray, centred: bool
) -> list[Artist]:
    grid, keys = _on_axis(result.grids[1 - axis]), list[Artist]()
    for g, (level, colour) in enumerate(zip(result.grids[axis], [BLUE, ORANGE, GREEN, PINK, SKY, GOLD], strict=False)):
        average = result.average.take(g, axis)
        _curve(ax, grid, average - centred * average[0], solid.take(g, axis), color=colour, linewidth=2.5)
        keys.append(Line2D([], [], color=colour, linewidth=2.5, label=f"{result.features[axis]}: {_label(level)}"))
    ax.set_xlabel(result.features[1 - axis], parse_math=False)
    return [*keys, Line2D([], [], color=GREY, linestyle=":", label=FAR)]


def _heat_map(ax: Axes, result: "JointDependence", solid: np.ndarray, centred: bool, output: str) -> list[Artist]:
    """Every pair of values gets a cell of the same size, however the values are spaced."""
    average = result.average - centred * result.average[0, 0]
    cells = ax.imshow(average.T, origin="lower", aspect="auto")
    ax.figure.colorbar(cells, ax=ax).set_label(output, parse_math=False)
    size = min(40, 600 / max(average.shape))
    across, up = np.nonzero(~solid)
    ax.scatter(across, up, size, "white", marker="X", edgecolors="black", linewidths=0.4)
    for axis, name, grid, is_category in zip(
        (ax.xaxis, ax.yaxis), result.features, result.grids, result.categorical, strict=True
    ):
        _name_ticks(axis, grid, most=20 if is_category else 7)
        axis.set_label_text(name, parse_math=False)
    return [Line2D([], [], color="black", linestyle="", marker="X", markerfacecolor="white", mew=0.6, label=FAR)]


def _name_ticks(axis: Axis, values: np.ndarray, most: int) -> None:
    positions = np.arange(0, len(values), -(-len(values) // most))
    names = pd.Index(values).astype(str) if values.dtype.kind in "mM" else [_label(value) for value in values]
    labels = ["missing" if pd.isna(values[g]) else names[g] for g in positions]
    is_crowded = axis is axis.axes.xaxis and len(labels) * max(map(len, labels)) > 50
    axis.set_ticks(positions, labels, parse_math=False, rotation=90 if is_crowded else 0)


def _on_axis(values: np.ndarray) -> np.ndarray:
    """Numbers or dates in a type that matplotlib can place. Durations are in days."""
    index = pd.Index(values)
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp().to_numpy()
    if isinstance(index, pd.TimedeltaIndex):
        return (index / pd.Timedelta(days=1)).to_numpy()
    return values.astype(float) if isinstance(values[0], Decimal) else values


def _curve(
    ax: Axes, x: np.ndarray, y: np.ndarray, supported: np.ndarray, color: str, linewidth: float, alpha: float = 1
) -> None:
    ax.plot(x, y, linestyle=":", color=color, linewidth=linewidth, alpha=alpha)
    # Markers keep a supported point in sight when both its neighbours are far.
    solid = np.where(supported, y, np.nan)
    ax.plot(x, solid, marker="o", markersize=linewidth, mew=0, color=color, linewidth=linewidth, alpha=alpha)


def _strip_below(ax: Axes, counts: np.ndarray) -> np.ndarray:
    """Clear a strip at the foot of the axes to show where the data are, and give the counts' heights in it."""
    low, high = ax.dataLim.intervaly
    span = high - low or 1
    ax.set_ylim(low - 0.2 * span, high + 0.05 * span)
    return 0.12 * counts / (counts.max() or 1)


def _label(value: object) -> str:
    if isinstance(value, float | np.floating) and abs(float(value)) >= 1e4:
        return f"{value:,.0f}"
    return f"{value:.4g}" if isinstance(value, float | np.floating) else str(value)
