"""A second solution to each question on Part IV, from its words and its pictures. Nothing here uses oobtools.

A solver returns a number, the text of a choice, or a test that the right choice passes.
"""

import re
from functools import cache, partial
from itertools import compress, pairwise, product
from math import dist, isqrt
from statistics import mean, pvariance

import numpy as np
from scipy.optimize import linprog
from sklearn.tree import DecisionTreeRegressor
from support.pictures import Plot
from support.solvers import find, impurity, rows

SOLVERS = {}
NUMERALS = ["I", "II", "III"]


def registering(solvers, *names):
    def register(solve):
        solvers.update(dict.fromkeys(names, solve))
        return solve

    return register


solves = partial(registering, SOLVERS)


def which(flags):
    named = list(compress(NUMERALS, flags))
    return {0: "None of them", 1: "{} only", 2: "{} and {} only", 3: "I, II and III"}[len(named)].format(*named)


def order(sizes):
    assert len(set(sizes)) == 3
    return " < ".join(numeral for _, numeral in sorted(zip(sizes, NUMERALS, strict=True)))


def items(stem):
    return re.findall(r"^\*\*I+\.\*\* (.+)$", stem, re.M)


def policy(text):
    return dict(re.findall(r"(\w+) = (\w+)", text))


def records(stem):
    heading = next(line for line in stem.splitlines() if line.startswith("|")).strip("| ").split(" | ")
    return [dict(zip(heading, row, strict=True)) for row in rows(stem)]


def size(n):
    return "1 leaf" if n == 1 else f"{n} leaves"


def only_least(options, key):
    first, second, *_ = sorted(options, key=key)
    assert key(first) < key(second)
    return first


def rises(heights):
    return heights[-1] - heights.min() > 3


@solves("size-from-curves")
def _(q):
    curves = Plot(q.figures[0]).curves()
    (curve,) = [curves["CV"]] if "CV" in curves else [each for each in curves.values() if rises(each[:, 1])]
    assert np.diff(np.sort(curve[:, 1]))[0] > 3.5
    return round(curve[curve[:, 1].argmin(), 0])


def matched(names):
    return ";  \n".join(f"{letter}: {name}" for letter, name in sorted(names.items()))


def heights(q):
    return {letter: curve[:, 1] for letter, curve in Plot(q.figures[0]).curves().items()}


@solves("methods-by-their-curves")
def _(q):
    curves = heights(q)
    if "training" in q.stem:
        lowest, *rest = sorted(curves, key=lambda letter: curves[letter][-1])
        tests = {letter: "boosting (test)" if rises(curves[letter]) else "the forest (test)" for letter in rest}
        return matched({lowest: "boosting (training)", **tests})

    def method(own):
        if np.ptp(own) < 1:
            return "a single tree"
        if rises(own):
            return "boosting"
        return "bagging" if "bagging" in q.stem and own[-1] > min(h[-1] for h in curves.values()) + 3 else "the forest"

    return matched({letter: method(own) for letter, own in curves.items()})


@solves("settings-by-their-curves")
def _(q):
    curves = heights(q)
    settings = sorted(re.findall(r"(lambda|d) = ([\d.]+)", q.stem), key=lambda pair: float(pair[1]))
    slowest_first = sorted(curves, key=lambda letter: -curves[letter][4])
    names = [f"{name.replace('lambda', 'λ')} = {value}" for name, value in settings]
    return matched(dict(zip(slowest_first, names, strict=True)))


@solves("bias-variance-curves")
def _(q):
    def meaning(own):
        if np.ptp(own) < 1:
            return "irreducible error"
        if rises(own):
            return "test MSE" if own[0] - own.min() > 3 else "variance"
        return "training MSE" if "training" in q.stem else "squared bias"

    return matched({letter: meaning(own) for letter, own in heights(q).items()})


@solves("reading-bias-and-variance")
def _(q):
    totals = sum(heights(q).values()).round() + find("error is #", q.stem)
    return totals.min() if "Calculate" in q.stem else f"Level {only_least(range(5), totals.__getitem__) + 1}"


def fewest_leaves(classes):
    """For a grid of cases, by trying every split."""

    @cache
    def fewest(a, b, c, d):
        if len(np.unique(classes[a:b, c:d])) == 1:
            return 1
        across = (fewest(a, k, c, d) + fewest(k, b, c, d) for k in range(a + 1, b))
        return min([*across, *(fewest(a, b, c, k) + fewest(a, b, k, d) for k in range(c + 1, d))])

    return fewest(0, len(classes), 0, classes.shape[1])


@solves("tree-or-line")
def _(q):
    def tree_fits_better(plot):
        x, y = np.array(plot.marks("dots")).T
        by_tree = np.mean((y - DecisionTreeRegressor(max_leaf_nodes=3).fit(x[:, None], y).predict(x[:, None])) ** 2)
        by_line = np.mean((y - np.polyval(np.polyfit(x, y, 1 + ("X^2" in q.stem)), x)) ** 2)
        assert not 1 / 3 < by_tree / by_line < 3
        return by_tree < by_line

    def tree_separates(plot):
        points = [(*point, sign) for kind, sign in (("dots", 1), ("squares", -1)) for point in plot.marks(kind)]
        margins = [[-sign * x, -sign * y, -sign] for x, y, sign in points]
        by_line = linprog([0, 0, 0], margins, [-1] * len(points), bounds=(None, None)).success
        columns = np.reshape(sorted(points), (6, 6, 3))
        by_tree = fewest_leaves(np.array([column[column[:, 1].argsort(), 2] for column in columns])) <= 3
        assert by_tree != by_line
        return by_tree

    if "two classes" in q.stem:
        return which([tree_separates(Plot(svg)) == ("for which a classification tree" in q.stem) for svg in q.figures])
    return which([tree_fits_better(Plot(svg)) for svg in q.figures])


@solves("fitted-shapes")
def _(q):
    def possible(pieces):
        if "linear regression" not in q.stem:
            assert len(pieces) <= 5
            return all(np.ptp(np.array(piece)[:, 1]) < 0.01 for piece in pieces)
        x, y = np.vstack(pieces).T
        return len(pieces) == 1 and np.allclose(np.polyval(np.polyfit(x, y, min(2, len(x) - 1)), x), y, atol=0.05)

    return which([possible(Plot(svg).shapes("polyline")) for svg in q.figures])


@solves("nearest-neighbours")
def _(q):
    plot = Plot(q.figures[0])
    (cross,) = plot.marks("cross")
    voting = "lapse" in q.stem
    y = dict.fromkeys(plot.marks("dots"), 1) | dict.fromkeys(plot.marks("squares"), 0) if voting else plot.marked_dots()
    ranked = sorted(y, key=lambda point: dist(point, cross))
    ks = list(map(int, re.findall(r"K = (\d)", q.stem)))
    assert all(dist(ranked[k], cross) - dist(ranked[k - 1], cross) > 0.5 for k in ks)
    means = [mean(y[point] for point in ranked[:k]) for k in ks]
    return which([share > 0.5 for share in means]) if voting else means[0]


@solves("r-cv-tree")
def _(q):
    sizes, dev, ks = (list(map(float, line.split())) for line in re.findall(r"^\[1\] (.+)$", q.stem, re.M)[:3])
    sizes = list(map(int, sizes))
    # Training errors, less the largest tree's: at each k, the tree ties with the one before it.
    training = np.cumsum([0, *(k * (large - small) for k, (large, small) in zip(ks[1:], pairwise(sizes), strict=True))])
    if "error rate" in q.stem:
        return min(dev) / find("to # policies", q.stem)
    if "rise" in q.stem:
        large, small = find("from # leaves to #", q.stem)
        return training[sizes.index(small)] - training[sizes.index(large)]
    costs = training + float(find("alpha = #", q.stem)) * np.array(sizes) if "alpha" in q.stem else dev
    return size(sizes[only_least(range(len(sizes)), costs.__getitem__)])


def influences(stem):
    return dict(re.findall(r"^(\w+) +\1 +(\S+)$", stem, re.M))


def judged(stem, rules):
    """Each statement is judged by the one rule whose pattern it fits."""

    def judge(text):
        (verdict,) = (rule(*found.groups()) for pattern, rule in rules.items() if (found := re.search(pattern, text)))
        return verdict

    return which(list(map(judge, items(stem))))


@solves("r-gbm-influence")
def _(q):
    shown = influences(q.stem)
    rest = 100 - sum(float(value) for value in shown.values() if value != "?")
    first, second = (float(shown[name].replace("?", str(rest))) for name in re.findall(r"`(\w+)`", q.stem))
    return first / second if "multiple" in q.stem else find("error by #", q.stem) * second / first


@solves("r-gbm-output")
def _(q):
    depth, shrinkage, best = find("depth = #, shrinkage = #,...iteration was #", q.stem)
    shown = {name: float(value) for name, value in influences(q.stem).items()}
    assert abs(sum(shown.values()) - 100) < 1e-4
    rules = {
        r"has (?:at most )?(\w+) leaves": lambda n: int({"two": 2, "four": 4}.get(n, n)) == depth + 1,
        r"The model (is|can)": lambda verb: (verb == "is") == (depth == 1),
        r"predicting with \D+(\d+)": lambda n: int(n) == best,
        r"training error is (\w+)": lambda word: word == "lower",
        r"shrinkage = ([\d.]+).* be (\w+)": lambda rate, word: (word == "later") == (float(rate) < shrinkage),
        r"on `(\w+)` account for about (\d+)": lambda name, share: round(shown[name]) == int(share),
        r"of the variance": lambda: False,
        r"output (does not show|shows)": lambda verb: verb != "shows",
        r"`(\w+)` is used in (\w+)": lambda name, word: (word == "no") == (shown[name] == 0),
    }
    return judged(q.stem, rules)


@solves("r-forest-importance")
def _(q):
    shown = {name: (float(a), float(b)) for name, a, b in re.findall(r"^(\w+) +([\d.]+) +([\d.]+)$", q.stem, re.M)}
    rules = {
        r"`(\w+)` has the highest permutation": lambda name: name == max(shown, key=lambda each: shown[each][0]),
        r"splits on `(\w+)`": lambda name: name == max(shown, key=lambda each: shown[each][1]),
        r"This model (is|considers)": lambda verb: (verb == "is") == (find("mtry = #", q.stem) == len(shown)),
        r"`(.+)` is measured": lambda name: name == "%IncMSE",
        r"output (does not show|shows)": lambda verb: verb != "shows",
        r"(One|No) tree": lambda word: word == "One",
    }
    return judged(q.stem, rules)


@solves("compare-two-splits")
def _(q):
    def better(measure, first, second):
        def score(split):
            children = [counts for name, _, *counts in rows(q.stem) if name == split]
            return sum(min(each) if "error" in measure else sum(each) * impurity(measure, each) for each in children)

        return score(first) < score(second)

    return judged(q.stem, {r"By (.+), split (\w) .* split (\w)": better})


@solves("held-out-mse")
def _(q):
    a, b = find("y = # + #x", q.stem)
    test, training = (
        mean((y - a - b * x) ** 2 for x, y, own in rows(q.stem) if own == name) for name in ("Test", "Training")
    )
    return test - training if "exceeds" in q.stem else test


@solves("bayes-error")
def _(q):
    def error(says):
        return sum(share * abs(said - chance) for (_, share, chance), said in zip(rows(q.stem), says, strict=True))

    least = min(map(error, product((0, 1), repeat=4)))
    return error([0] * 4) - least if "exceeds" in q.stem else least


@solves("bias-variance-sum")
def _(q):
    truth, *fits = find("response is #...predicts #...#...# and #", q.stem.replace(", ", "; "))
    reducible = mean((fit - truth) ** 2 for fit in fits)
    assert reducible > pvariance(fits)
    if "irreducible" in q.stem:
        return find("$ is #", q.stem) - reducible
    return reducible + find("deviation #", q.stem) ** 2


@solves("flexibility-order")
def _(q):
    methods = ["lasso|subset", "Least squares", "additive", "Bagging|Boosting|forest"]

    def flexibility(text):
        if value := re.search(r"\d+", text):
            return int(value[0]) * (-1 if re.search("K =|alpha|At least", text) else 1)
        return next(rank for rank, pattern in enumerate(methods) if re.search(pattern, text))

    sign = 1 if re.search("usual (flexibility|variance)", q.stem) else -1
    return order([sign * flexibility(text) for text in items(q.stem)])


@solves("forest-candidates")
def _(q):
    p = find("has # predictors", q.stem)
    if "wants" in q.stem:
        return next(m for m in range(p) if 100 * (p - m) == p * find("at #%", q.stem))
    missed = 1 - (p // 3 if "regression" in q.stem else isqrt(p)) / p
    return missed**2 if "neither" in q.stem else missed * find("forest's # trees", q.stem)


@solves("boosting-two-rounds")
def _(q):
    shrinkage, *cuts, asked = find("lambda = #...x < #...x < #...x = #", q.stem)
    y = dict(rows(q.stem))
    left = dict(y)
    for cut in cuts:
        left = {x: left[x] - shrinkage * mean(left[z] for z in y if (z < cut) == (x < cut)) for x in y}
    return left[asked] if "residual" in q.stem else y[asked] - left[asked]


@solves("r-cv-glm")
def _(q):
    n = find("holds # motor", q.stem)
    folds = find("K = #", q.stem) if "K =" in q.stem else n
    raw, adjusted = np.array(re.findall(r"^\[1\] (\S+) (\S+)$", q.stem, re.M), float).T
    assert all(adjusted < raw) and raw.argmin() == adjusted.argmin()
    if "Determine the degree" in q.stem:
        return f"Degree {raw.argmin() + 1}"
    rules = {
        r"come from (\S+)": lambda method: method == ("leave-one-out" if folds == n else f"{folds}-fold"),
        r"its model (\d+) times": lambda fits: int(fits) == folds,
        r"uses (\d+)": lambda cases: int(cases) * folds == n * (folds - 1),
        r"print (the same|other)": lambda word: (word == "the same") == (folds == n),
        r"The (quadratic|straight)": lambda word: (word == "quadratic") == (raw[1] < raw[0]),
        r"second number .* (test|training)": lambda word: word == "test",
        r"cross-validated (\w+) .* about (\d+)": lambda word, value: word == "mean" and abs(raw[0] - int(value)) <= 0.5,
    }
    return judged(q.stem, rules)


@solves("glm-or-forest")
def _(q):
    x, y = np.array(Plot(q.figures[0]).marks("dots")).T
    line, curve = (np.mean((y - np.polyval(np.polyfit(x, y, degree), x)) ** 2) for degree in (1, 2))
    steps = np.mean((y - DecisionTreeRegressor(max_leaf_nodes=3).fit(x[:, None], y).predict(x[:, None])) ** 2)
    assert not 1 / 3 < steps / curve < 3 and (steps < curve or not 2 < line / curve < 3)
    sound = {
        "The forest.*(level)": steps < curve,
        "The GLM.*(squared term|quadratic|three coefficients)": curve < steps,
        "The GLM.*one straight line": line < min(steps, 2 * curve),
    }
    return lambda choice: any(holds and re.match(pattern, choice) for pattern, holds in sound.items())
