"""A second solution to each question about a drawn or printed tree. Nothing here uses oobtools."""

import re
from functools import partial
from itertools import combinations, pairwise, product
from math import log
from statistics import mean

import numpy as np
from support.part_four import NUMERALS, fewest_leaves, only_least, order, policy, records, registering, size, which
from support.pictures import COMPARISONS, Plot, tree
from support.solvers import find, impurity, number, rss

SOLVERS = {}
solves = partial(registering, SOLVERS)


@solves("drawn-regression-tree", "rank-with-mixed-signs", "rank-with-yes-on-the-right")
def _(q):
    def cost(case):
        return int(tree(q.figures[0]).leaf(case).text)

    if "Rank" in q.stem:
        return order(list(map(cost, records(q.stem))))
    if "for each" in q.stem:
        return "; ".join(f"{numeral}: {cost(case)}" for numeral, case in zip(NUMERALS, records(q.stem), strict=True))
    if "which of these" in q.stem:
        return lambda choice: cost(policy(choice)) == find("cost of #", q.stem)
    return cost(policy(q.stem))


@solves("rpart-prediction")
def _(q):
    assert "the yes and no at the top hold for every split" in q.stem
    (value,) = (line for line in tree(q.figures[0]).leaf(policy(q.stem)).box if "%" not in line)
    return int(value)


@solves("drawn-classification-tree")
def _(q):
    root = tree(q.figures[0])
    counts = {leaf: find("# Yes # No", leaf.text) for leaf in root.leaves()}
    if "Gini" in q.stem:
        return impurity(q.stem, counts[root.leaf(policy(q.stem))])
    if "error rate" in q.stem:
        return 1 - sum(map(max, counts.values())) / sum(map(sum, counts.values()))
    return which([np.argmax(counts[root.leaf(case)]) == 0 for case in records(q.stem)])


@solves("leaf-from-table", "every-leaf-mean")
def _(q):
    root = tree(q.figures[0])
    costs = {leaf.text: [case["Cost"] for case in records(q.stem) if root.leaf(case) is leaf] for leaf in root.leaves()}
    if "in each leaf" in q.stem:
        means = {name: float(mean(own)) for name, own in costs.items()}
        return lambda choice: all(abs(find(f"{name}: #", choice) - means[name]) < 0.00501 for name in means)
    if "RSS" in q.stem:
        return sum(map(rss, costs.values()))
    if "missing" in q.stem:
        predicted, leaf = find("predicts # in leaf T#", q.stem)
        assert "?" in costs[f"T{leaf}"]
        return sum(predicted - (0 if cost == "?" else cost) for cost in costs[f"T{leaf}"])
    return mean(costs[root.leaf(policy(q.stem)).text])


def agree(drawing, regions):
    """Whether a tree and a plot give the same name to each point. The plot says where any symbolic cuts are."""
    root, plot = tree(drawing), Plot(regions)
    cuts = {symbol: value for symbol, (_, value) in plot.symbols.items()}
    tested = [node.text.split() for node in root.splits()]
    if cuts and any(plot.symbols[symbol][0] != name for name, _, symbol in tested):
        return False
    points = product(np.arange(1.1, 10, 2), np.arange(0.93, 10, 2))
    return all(root.leaf(cuts | dict(zip(plot.names, at, strict=True))).text == plot.value_at(at) for at in points)


@solves("regions-for-tree", "regions-with-symbolic-cuts")
def _(q):
    return partial(agree, q.figures[0])


@solves("tree-for-regions")
def _(q):
    return lambda choice: agree(choice, q.figures[0])


def in_set(conditions, case):
    """Whether a case meets conditions such as 2 < X_1 \\le 6, X_2 > 4."""
    for condition in conditions.replace("$", "").replace(r"\le", "≤").replace(r"\ge", "≥").split(","):
        terms = condition.replace("_", "").split()
        values = [float(case.get(term, term)) for term in terms[::2]]
        if not all(COMPARISONS[sign](*pair) for sign, pair in zip(terms[1::2], pairwise(values), strict=True)):
            return False
    return True


@solves("regions-as-sets")
def _(q):
    root = tree(q.figures[0])
    cases = [{"X1": x, "X2": y} for x, y in product(range(11), repeat=2)]  # on the cuts, and between them

    def right(choice):
        sets = re.findall(r"R_(\d) = \\{X \\mid (.+?)\\}", choice)
        return all([f"R{k}" for k, own in sets if in_set(own, case)] == [root.leaf(case).text] for case in cases)

    return right


@solves("leaf-from-scatterplot")
def _(q):
    plot = Plot(q.figures[0])
    if "cross" in q.stem:
        return mean(y for dot, y in plot.marked_dots().items() if plot.together(dot, *plot.marks("cross")))
    marks = {point: kind for kind in ("dots", "squares") for point in plot.marks(kind)}
    agreement = [mean(marks[a] == marks[b] for b in marks if plot.together(a, b)) for a in marks]
    assert 0.5 not in agreement
    return mean(share < 0.5 for share in agreement)


def splittable(lines, box=((0, 10), (0, 10))):
    """Whether the lines in a box can be drawn by cutting it in two, again and again."""

    def inside(line):
        return all(min(a, b) < high and max(a, b) > low for a, b, (low, high) in zip(*line, box, strict=True))

    lines = list(filter(inside, lines))
    for (start, end), axis in product(lines, (0, 1)):
        pieces = [sorted((a[1 - axis], b[1 - axis])) for a, b in lines if a[axis] == b[axis] == start[axis]]
        if all(any(low <= unit < high for low, high in pieces) for unit in range(*box[1 - axis])):
            halves = [(box[axis][0], end[axis]), (end[axis], box[axis][1])]
            if start[axis] == end[axis]:
                return all(splittable(lines, (box[0], half) if axis else (half, box[1])) for half in halves)
    return not lines


@solves("possible-partitions")
def _(q):
    return which([splittable(Plot(svg).lines) != ("**not**" in q.stem) for svg in q.figures])


@solves("class-boundaries")
def _(q):
    def possible(plot):
        areas = [np.round(corners) for corners in plot.shapes("polygon")]
        edges = [(a, b) for corners in areas for a, b in pairwise([*corners, corners[0]])]
        if not areas or any((a != b).all() for a, b in edges):
            return False
        xs, ys = ([mean(pair) for pair in pairwise(sorted({0, 10, *np.vstack(areas)[:, k]}))] for k in (0, 1))
        crossings = [[sum(a[0] < x and (a[1] < y) != (b[1] < y) for a, b in edges) for y in ys] for x in xs]
        return "at most" not in q.stem or fewest_leaves(np.array(crossings) % 2) <= find("at most #", q.stem)

    return which([possible(Plot(svg)) for svg in q.figures])


def prunings(root):
    """Every set of lettered nodes at which to cut, with the RSS and the leaves of the tree that is left."""

    def leaves(node, cuts):
        if not node.children or node.text[0] in cuts:
            return [int(node.text.split()[-1])]
        return [leaf for child in node.children for leaf in leaves(child, cuts)]

    sets = (cuts for n in range(6) for cuts in combinations("PQRST", n))
    return {"".join(cuts): (sum(leaves(root, cuts)), len(leaves(root, cuts))) for cuts in sets}


@solves("weakest-link")
def _(q):
    trees = prunings(tree(q.figures[0]))
    full, most = trees.pop("")
    alphas = {cuts: (error - full) / (most - n) for cuts, (error, n) in trees.items()}
    first = min(alphas, key=alphas.get)
    return f"Node {first}" if "the node at which" in q.stem else alphas[first]


@solves("prune-a-drawn-tree")
def _(q):
    trees = prunings(tree(q.figures[0]))
    costs = {cuts: error + find("alpha = #", q.stem) * n for cuts, (error, n) in trees.items()}
    if "is pruned at" in q.stem:
        return costs[re.search(r"pruned at node (\w)", q.stem)[1]]
    if "size" in q.stem:
        (best,) = {trees[cuts][1] for cuts in costs if costs[cuts] == min(costs.values())}
        return size(best)
    return only_least(q.choices, lambda choice: costs["".join(re.findall(r"at (\w) only", choice))])


@solves("drawn-ensemble")
def _(q):
    values = [number(tree(svg).leaf(policy(q.stem)).text) for svg in q.figures]
    if "bagged" in q.stem:
        return mean(values)
    start = find("starts from #", q.stem) if "start" in q.stem else 0
    return start + find("lambda = #", q.stem) * sum(values)


def nodes(stem):
    """The lines of a printed tree by their numbers: the split, the fields after it, and whether it has a star."""
    lines = re.findall(r"^ *(\d+)\) (root|\w+: \S+|\w+ [<>] \S+) (.+?)( \*)?$", stem, re.M)
    return {int(k): (split, re.findall(r"[\d.?]+", fields), bool(star)) for k, split, fields, star in lines}


@solves("r-regression-tree")
def _(q):
    lines = nodes(q.stem)
    if "residual mean" in q.stem:
        leaves = [fields for _, fields, star in lines.values() if star]
        return sum(number(fields[1]) for fields in leaves) / sum(int(fields[0]) - 1 for fields in leaves)
    if "hidden" in q.stem:
        k = find("at node #", q.stem)
        parent, sibling = (int(lines[other][1][0]) * number(lines[other][1][2]) for other in (k // 2, k ^ 1))
        return (parent - sibling) / int(lines[k][1][0])
    case, k = policy(q.stem), 1
    while not lines[k][2]:
        name, *rule = lines[2 * k][0].replace(":", "").split()
        k = 2 * k + (not (int(case[name]) < float(rule[1]) if rule[0] == "<" else case[name] in rule[0].split(",")))
    return number(lines[k][1][2])


@solves("r-classification-tree")
def _(q):
    if "summary" in q.stem:
        free, n = map(int, re.findall(r"/ (\d+)", q.stem))
        return n - free - 1
    lines = nodes(q.stem)
    counts = {k: [round(int(n) * float(share)) for share in shares] for k, (_, (n, _, *shares), _) in lines.items()}
    if "hidden" in q.stem:
        own = counts[find("of node #", q.stem)]
        return 2 * (sum(own) * log(sum(own)) - sum(count * log(count) for count in own))
    return sum(min(counts[k]) for k in lines if lines[k][2]) / sum(counts[1])
