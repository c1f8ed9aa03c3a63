"""Chapter 18: a tree, or a linear model?"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise, product

from oobtools.mistakes.learning import CURVE_RULES_OUT_LINEAR
from oobtools.questions.drafts import Worded, wrong
from oobtools.questions.draw import Draw
from oobtools.questions.drawing.plots import Axis, Plot, Point, panel
from oobtools.questions.forms import NUMERALS, Claim, which_of
from oobtools.questions.pictures.shapes import turn
from oobtools.questions.question import Choice, Draft, family
from oobtools.questions.topics import COMPARISON

Shape = Callable[[float], float]
Pieces = Sequence[Sequence[Point]]


def _line(draw: Draw) -> Shape:
    left, right = draw.shuffled([draw.integer(1, 2), draw.integer(8, 9)])
    return lambda x: left + (right - left) * x / 10


def _parabola(draw: Draw) -> Shape:
    middle, (top, ends) = draw.integer(40, 60, 5) / 10, draw.shuffled([draw.integer(1, 2), draw.integer(8, 9)])
    return lambda x: top + (ends - top) * ((x - middle) / max(middle, 10 - middle)) ** 2


def _steps(draw: Draw) -> Shape:
    """Two or three levels, placed so that no line or parabola comes close."""
    first, second = draw.integer(3, 4), draw.integer(6, 7)
    low, high = draw.integer(1, 2), draw.integer(8, 9)
    levels = draw.choice([(low, high, high), (high, high, low), (low, high, 5), (5, low, high), (high, low, 5)])
    return lambda x: levels[(x >= first) + (x >= second)]


def _scatterplot(numeral: str, groups: Mapping[bool, Sequence[Point]], across: str, up: str) -> str:
    plot = panel(numeral, across, up)
    for hollow, points in groups.items():
        plot.dots(sorted(points), hollow)
    return plot.svg()


def _responses(draw: Draw, squared: bool) -> Draft:
    claims, figures = [], []
    for numeral in NUMERALS:
        if tree_wins := draw.choice([True, False]):
            shape = _steps(draw)
            reason = "The response is level between sudden jumps. A tree has just that form, and a smooth fit doesn't."
        elif squared and draw.integer(0, 2):
            shape = _parabola(draw)
            reason = "The points follow a parabola, which the squared term fits. Three steps can only imitate it."
        else:
            shape = _line(draw)
            reason = "The points follow a sloping line, which the linear model fits. Three steps can only imitate it."
        points = [(x / 10, round(shape(x / 10) + draw.integer(-4, 4) / 10, 1)) for x in range(3, 100, 5)]
        claims.append(Claim(tree_wins, reason, f"favours the {'tree' if tree_wins else 'linear model'}"))
        figures.append(partial(_scatterplot, numeral, {False: points}, "X", "Y"))
    rival = "a linear regression on $X$ and $X^2$" if squared else "a simple linear regression on $X$"
    return which_of(
        "linear-bends" if squared else "tree-or-linear",
        [
            "Each plot shows a different set of training data.",
            "Determine the data sets for which a regression tree with at most three leaves should predict "
            f"better than {rival}.",
        ],
        claims,
        "The method whose form is nearer to the truth wins. A tree's prediction is a staircase.",
        figures,
    )


def _classes(draw: Draw) -> Draft:
    wanted = draw.choice([True, False])
    claims, figures = [], []
    for numeral in NUMERALS:
        cells = list(product(range(6), repeat=2))
        if tree_wins := draw.choice([True, False]):
            across, up = draw.choice([(range(4), range(4)), (range(3), range(4)), (range(2, 4), range(6))])
            inside = {cell: cell[0] in across and cell[1] in up for cell in cells}
            reason = "One class fills a rectangle, which two splits cut out. No one straight line does."
        else:
            edge = draw.integer(4, 5)
            inside = {cell: sum(cell) <= edge for cell in cells}
            reason = "One sloping line divides the classes. Two splits parallel to the axes can't follow it."
        turned = turn(draw)
        groups: dict[bool, list[Point]] = {False: [], True: []}
        for cell in cells:
            x, y = turned((1 + 1.6 * cell[0] + draw.integer(-2, 2) / 10, 1 + 1.6 * cell[1] + draw.integer(-2, 2) / 10))
            groups[inside[cell]].append((round(x, 1), round(y, 1)))
        claims.append(Claim(tree_wins == wanted, reason, f"favours the {'tree' if tree_wins else 'straight line'}"))
        figures.append(partial(_scatterplot, numeral, groups, "X1", "X2"))
    methods = ["a classification tree with three leaves", "a classifier whose boundary is one straight line"]
    winner, loser = methods if wanted else methods[::-1]
    return which_of(
        "tree-or-linear",
        [
            "Each plot shows a different set of training data, with two classes: dots and hollow squares.",
            f"Determine the data sets for which {winner} should do better than {loser}.",
        ],
        claims,
        "The method whose boundary is nearer to the true one wins. A tree's boundary runs parallel to the axes.",
        figures,
    )


@family(COMPARISON, conceptual=True)
def tree_or_line(draw: Draw) -> Draft:
    angle = draw.angle(["line", "parabola", "classes"])
    return _classes(draw) if angle == "classes" else _responses(draw, squared=angle == "parabola")


def _graphs(draw: Draw) -> dict[str, tuple[Pieces, str]]:
    """A function of each kind, and what can be seen in it."""
    edges = [0, *sorted(draw.sample(range(2, 9, 2), draw.integer(2, 4))), 10]
    heights = draw.sample(range(1, 10), len(edges) - 1)
    rising = sorted(heights, reverse=draw.choice([True, False]))
    line, parabola, knot = _line(draw), _parabola(draw), draw.integer(4, 6)

    def level(levels: Sequence[int]) -> Pieces:
        return [[(start, y), (end, y)] for (start, end), y in zip(pairwise(edges), levels, strict=True)]

    return {
        "steps": (level(heights), "It is level between its jumps"),
        "staircase": (level(rising), "It is level between its jumps"),
        "line": ([[(0, line(0)), (10, line(10))]], "It is one sloping line"),
        "parabola": ([[(x / 2, parabola(x / 2)) for x in range(21)]], "It is a parabola"),
        "broken": (
            [[(0, 1), (knot, draw.integer(3, 4))], [(knot, 9), (10, draw.integer(5, 7))]],
            "It jumps, and its pieces slope",
        ),
    }


def _graph(numeral: str, pieces: Pieces) -> str:
    plot = panel(numeral, "X", "Prediction")
    plot.graph(pieces)
    return plot.svg()


@family(COMPARISON, conceptual=True)
def fitted_shapes(draw: Draw) -> Draft:
    stepped = ("steps", "staircase")
    method, kinds, rule = draw.angle(
        [
            (
                "a regression tree",
                stepped,
                "A tree predicts one constant in each leaf, so its graph is level between jumps.",
            ),
            (
                "a boosted model of three or four stumps",
                stepped,
                "Each stump is a single step, so a sum of a few stumps is level between jumps.",
            ),
            (
                "a linear regression on $X$ and $X^2$, in which any coefficient may be zero",
                ("line", "parabola"),
                "The model is linear in its coefficients, not in $X$. It gives a parabola or a line, and never jumps.",
            ),
        ]
    )
    claims, figures = [], []
    shown: list[str] = []
    for numeral in NUMERALS:
        possible, graphs = draw.choice([True, False]), _graphs(draw)
        kind = min((kind for kind in draw.shuffled(graphs) if (kind in kinds) == possible), key=shown.count)
        shown.append(kind)
        pieces, seen = graphs[kind]
        reason = f"{seen}, which this model {'can' if possible else 'cannot'} give."
        claims.append(Claim(possible, reason, "is possible" if possible else "is impossible"))
        figures.append(partial(_graph, numeral, pieces))
    return which_of(
        "linear-bends",
        [
            "Each plot shows a fitted model's prediction against its one predictor, $X$.",
            f"Determine which of them could come from {method}.",
        ],
        claims,
        rule,
        figures,
    )


def _bend(draw: Draw) -> Shape:
    """A parabola that turns near one end."""
    flat_at, (level, far) = draw.choice([2, 8]), draw.shuffled([draw.integer(1, 2), draw.integer(8, 9)])
    return lambda x: level + (far - level) * ((x - flat_at) / 8) ** 2


# For each pattern: what is seen, and ways to say what follows from it. Each is false of the other patterns.
_VERDICTS = {
    "curve": (
        "The points follow one smooth curve.",
        [
            "The GLM, because a squared term lets it follow this bend.",
            "The GLM, because the pattern is close to a quadratic in $X$.",
            "The GLM, because it can fit this smooth curve with three coefficients.",
        ],
    ),
    "steps": (
        "The points are level, except where they jump.",
        [
            "The forest, because the response is level except where it jumps.",
            "The forest, because its splits can match the sudden change in level.",
        ],
    ),
    "line": ("The points follow a straight line.", ["The GLM, because the points lie along one straight line."]),
}
_NOT_SEEN = {"curve": "a smooth curve", "steps": "a jump", "line": "a straight line"}
_BECAUSE = {
    "curve": "A GLM with terms in $X$ and $X^2$ has just that form. A forest can only imitate it, in steps.",
    "steps": "Trees have just that form, and find a jump themselves. A GLM would have to be told where it is.",
    "line": "A GLM with one term in $X$ has just that form. A forest can only imitate it, in steps.",
}
# Reasons that are false whatever the plot shows: why, and the section that says so.
_FALSE_REASONS = {
    "The forest, because it is easier to interpret than a GLM.": (
        "A forest averages many trees, and is harder to interpret than a GLM's few coefficients.",
        "tree-pros-cons",
    ),
    "The forest, because it will carry a trend on beyond the range of the data.": (
        "A forest doesn't extrapolate. Beyond the last cut, its prediction is flat.",
        "tree-pros-cons",
    ),
    "The forest, because its fit is a smooth curve.": (
        "Each tree is a staircase, so their average is one too, with smaller steps.",
        "tree-or-linear",
    ),
    "The GLM, because a forest can't use a numeric predictor.": (
        "A tree splits a numeric predictor at a cut, so a forest can use one.",
        "tree-or-linear",
    ),
    "The GLM, because a forest must be told the shape of the pattern beforehand.": (
        "It is the other way round. Trees search for the shape, and a GLM must be given its terms.",
        "linear-bends",
    ),
    "The GLM, because a forest can only classify.": (
        "A forest of regression trees predicts a number, by averaging its trees.",
        "tree-or-linear",
    ),
}
_NO_BEND = [
    "The forest, because a GLM can't follow a curve.",
    "The forest, because a GLM's fit must be a straight line in $X$.",
]


@family(COMPARISON, conceptual=True)
def glm_or_forest(draw: Draw) -> Draft:
    pattern, maker = draw.angle([("curve", _parabola), ("curve", _bend)] * 3 + [("steps", _steps), ("line", _line)])
    shape, (seen, verdicts) = maker(draw), _VERDICTS[pattern]
    points = [(x / 10, round(shape(x / 10) + draw.integer(-4, 4) / 10, 1)) for x in range(2, 100, 4)]

    def figure() -> str:
        plot = Plot(Axis("X", range(0, 11, 2)), Axis("Y", range(0, 11, 2)), height=200)
        plot.dots(points)
        return plot.svg()

    # A quadratic includes a line, so the verdicts on a curve aren't plainly false of a line.
    others = [other for other in _VERDICTS if other != pattern and (pattern, other) != ("line", "curve")]
    misread = [
        Choice(draw.choice(_VERDICTS[other][1]), f"The plot doesn't show {_NOT_SEEN[other]}. {seen}")
        for other in others
    ]
    false = [Choice(text, why, labels=[label]) for text, (why, label) in _FALSE_REASONS.items()]
    traps = [wrong(draw.choice(_NO_BEND), CURVE_RULES_OUT_LINEAR)] if pattern == "curve" else []
    right, response = draw.choice(verdicts), draw.choice(["claim cost", "time to settle a claim", "yearly spending"])
    return Worded(
        "linear-bends",
        [
            f"An actuary is to predict {response}, $Y$, from $X$. The plot shows the training data.",
            "She will use a generalised linear model (GLM) or a random forest. Determine which verdict is sound, "
            "together with its reason.",
        ],
        [f"{seen} {_BECAUSE[pattern]}", f"So the sound verdict is: {right}"],
        Choice(right, f"Right. {seen} {_BECAUSE[pattern]}"),
        [*traps, *draw.shuffled([*misread, *false])],
        figures=[figure],
    )
