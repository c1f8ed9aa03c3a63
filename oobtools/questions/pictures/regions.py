"""Chapter 15: a tree and its regions."""

from collections.abc import Mapping
from functools import partial
from statistics import fmean, median

from oobtools.mistakes import reading
from oobtools.mistakes.recurring import SUM_FOR_MEAN
from oobtools.questions import leaves
from oobtools.questions.drafts import Worded, Worked
from oobtools.questions.draw import Draw
from oobtools.questions.drawing.plots import Point
from oobtools.questions.drawing.svg import CHOICE, FULL
from oobtools.questions.pictures.lookalikes import Lookalike, map_lookalikes, named
from oobtools.questions.pictures.plane import CENTRES, PLANE, X1, X2, as_map, as_tree, leaf_at, placed, plot_of, span
from oobtools.questions.question import Choice, Draft, family
from oobtools.questions.text import bullets, listed, mean_of
from oobtools.questions.topics import PREDICTING
from oobtools.questions.tree import Node, any_style, grow


def _bounds(leaf: Node) -> str:
    return " and ".join("{} from {} to {}".format(name, *span(leaf, name)) for name in PLANE)


def _predictions(root: Node) -> tuple[str, ...]:
    return tuple(leaf_at(root, point).name for point in CENTRES)


def _match(draw: Draw, from_regions: bool) -> Draft | None:
    n_leaves, classes = draw.integer(4, 5), draw.angle([False, False, True])
    values = [str(value) for value in draw.sample(range(11, 99), n_leaves)]
    if classes:
        values = [["High", "Low"][(place + int(values[0])) % 2] for place in range(n_leaves)]
    right, rival = (named(grow(draw, PLANE, n_leaves, any_style(draw)), values) for _ in range(2))
    if any(len({rule.name for rule in root.rules()}) == 1 for root in (right, rival)):
        return None
    others = map_lookalikes(draw, right, rival)
    if len({_predictions(right), *(_predictions(other.root) for other in others)}) <= len(others):
        return None
    across = draw.choice(PLANE)

    def drawn(root: Node, width: int, regions: bool) -> str:
        return as_map(root, across, width) if regions else as_tree(root, width)

    cited: set[Point] = set()

    def choice(other: Lookalike) -> Choice:
        faults = [point for point in CENTRES if leaf_at(other.root, point).name != leaf_at(right, point).name]
        point = draw.choice([point for point in faults if point not in cited] or faults)
        cited.add(point)
        witness = (
            f"At {X1} = {point[0]} and {X2} = {point[1]} this predicts {leaf_at(other.root, point).name}, "
            f"but the {'plot' if from_regions else 'tree'} has {leaf_at(right, point).name}."
        )
        return other.choice(drawn(other.root, CHOICE, not from_regions), witness, across)

    if from_regions:
        stem = ["The plot shows a tree's regions, and its prediction in each.", "Determine which tree it is."]
    else:
        stem = ["This tree has two predictors.", "Determine which plot shows its regions and predictions."]
    regions = [f"{_bounds(leaf)}: {leaf.name}." for leaf in right.leaves()]
    top = right.rules()[0]
    first = (
        f"{across} runs across, so the first split, {top}, is a {'vertical' if top.name == across else 'horizontal'} "
        "line through the whole plot."
    )
    return Worded(
        "regions",
        stem,
        [f"{first} Each later split cuts one region in two. From left to right, the leaves are:", bullets(regions)],
        Choice(drawn(right, CHOICE, not from_regions), f"Right. {first} Each leaf must agree with its region."),
        list(map(choice, others)),
        open_ended=True,
        figures=[partial(drawn, right, FULL, from_regions)],
    )


@family(PREDICTING, conceptual=True)
def tree_for_regions(draw: Draw) -> Draft | None:
    return _match(draw, from_regions=True)


@family(PREDICTING, conceptual=True)
def regions_for_tree(draw: Draw) -> Draft | None:
    return _match(draw, from_regions=False)


def _scatter(draw: Draw, root: Node, each: int) -> dict[Node, list[Point]]:
    """Up to `each` points in each leaf, and no two in one square."""
    return {
        leaf: [point for point in draw.shuffled(CENTRES) if leaf_at(root, point) is leaf][: draw.integer(3, each)]
        for leaf in root.leaves()
    }


def _mean_at_cross(draw: Draw, root: Node, across: str) -> Draft | None:
    points = _scatter(draw, root, 4)
    leaf = draw.choice(points)
    free = [point for point in CENTRES if leaf_at(root, point) is leaf and point not in points[leaf]]
    if not free:
        return None
    cross, everywhere = draw.choice(free), sorted(point for inside in points.values() for point in inside)
    y = dict(zip(everywhere, draw.sample(range(3, 50), len(everywhere)), strict=True))
    own = [y[point] for point in points[leaf]]
    parent = next(node for node in root.splits() if leaf in node.children)

    def figure() -> str:
        plot = plot_of(root, across)
        dots = sorted((placed(point, across), value) for point, value in y.items())
        plot.values({(along, up - 0.3): value for (along, up), value in dots})
        plot.cross(placed(cross, across))
        return plot.svg()

    return Worked(
        "leaf-values",
        [
            "The lines are the splits of a regression tree. Each dot is a training case, marked with its response.",
            "Calculate the tree's prediction at the cross.",
        ],
        [
            "Average the responses of the training cases in the same region as the cross, however near the others are.",
            f"That region holds {listed(own)}, so it predicts ${mean_of(own)}$.",
        ],
        fmean(own),
        {
            reading.NO_SPLIT_MADE: fmean(y.values()),
            reading.SIBLING_POOLED: fmean(y[point] for each in parent.leaves() for point in points[each]),
            reading.LEAF_MEDIAN: median(own),
            SUM_FOR_MEAN: sum(own),
            **{
                f"This is the mean in another region, with {_bounds(other)}.": fmean(map(y.__getitem__, inside))
                for other, inside in points.items()
                if other is not leaf
            },
            **{f"This is one case's response, {value}. A leaf averages all of its cases.": value for value in own},
        },
        places=1,
        figures=[figure],
    )


def _misclassified(draw: Draw, root: Node, across: str) -> Draft | None:
    points = _scatter(draw, root, 8)
    lapsed: Mapping[Point, bool] = {point: draw.choice([True, False]) for each in points.values() for point in each}
    counts = {
        f"the region with {_bounds(leaf)}": (sum(map(lapsed.__getitem__, each)), sum(not lapsed[p] for p in each))
        for leaf, each in points.items()
    }
    if len({yes > no for yes, no in counts.values()}) == 1:
        return None

    def figure() -> str:
        plot = plot_of(root, across)
        for hollow in (False, True):
            plot.dots(sorted(placed(point, across) for point in lapsed if lapsed[point] != hollow), hollow)
        return plot.svg()

    given = (
        "The lines are the splits of a classification tree, and the marks are its training policies. "
        "Dots are policies that lapsed, and hollow squares are those that did not."
    )
    return leaves.error_rate("leaf-values", [given], counts, [figure])


@family(PREDICTING)
def leaf_from_scatterplot(draw: Draw) -> Draft | None:
    root = grow(draw, PLANE, 3)
    if any(len(leaf.domain[X1]) * len(leaf.domain[X2]) < 3 for leaf in root.leaves()):
        return None
    return draw.angle([_mean_at_cross, _misclassified])(draw, root, draw.choice(PLANE))
