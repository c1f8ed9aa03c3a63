"""A second solution to every calculation, from the words of its stem alone. Nothing here uses oobtools."""

import re
from fractions import Fraction
from itertools import combinations, count
from math import factorial, log, prod, sqrt
from statistics import mean, pvariance

from scipy.stats import binom, hypergeom

SOLVERS = {}


def solves(*names):
    def register(solve):
        SOLVERS.update(dict.fromkeys(names, solve))
        return solve

    return register


def number(text):
    return Fraction(text.replace(",", "").replace("−", "-").rstrip("%"))


def find(pattern, stem):
    """The numbers that stand where the pattern has #. The rest of it is literal, except that ... skips text."""
    regex = re.escape(pattern).replace(r"\#", r"(\d[\d,]*(?:\.\d+)?)").replace(r"\.\.\.", ".*?")
    found = [number(text) for text in re.search(regex, stem, re.S).groups()]
    found = [int(value) if value.denominator == 1 else value for value in found]
    return found[0] if len(found) == 1 else found


def rows(stem, which=0):
    """The body of a table, with numbers wherever a cell is one."""
    lines = [part for part in stem.split("\n\n") if part.startswith("|")][which].splitlines()[2:]
    cells = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
    return [[number(cell) if re.fullmatch(r"−?[\d.]+", cell) else cell for cell in row] for row in cells]


def columns(stem, which=0):
    return list(zip(*rows(stem, which), strict=True))


def rss(values):
    return pvariance(values) * len(values)


def rss_at(stem, cut):
    return sum(rss([y for age, y in rows(stem) if (age < cut) == side]) for side in (True, False))


def impurity(stem, counts):
    shares = [part / sum(counts) for part in counts]
    return sum(p * (1 - p) for p in shares) if "Gini" in stem else -sum(p * log(p) for p in shares)


def q(n):
    return ((n - 1) / n) ** n


def samples(stem):
    return [set(map(int, cases.split(", "))) for cases in re.findall(r"fitted to cases ([\d, ]+)\.", stem)]


def out_of_bag(cells):
    return [cell for cell in cells if not str(cell).startswith("(")]


def labels(stem):
    return re.findall(r" \((\w)\)", stem)[:2]


def vote(stem, votes):
    favoured = re.search(r"tied vote goes to (\w)", stem)[1]
    return max(labels(stem), key=lambda label: (votes.count(label), label == favoured))


def confusion(stem):
    return {name: list(map(int, counts.split())) for name, counts in re.findall(r"^(\w+)((?: +\d+)+) +\?$", stem, re.M)}


@solves("split-rss")
def _(stem):
    return rss_at(stem, find("age < #", stem))


@solves("best-split")
def _(stem):
    ages = columns(stem)[0]
    return f"Age < {min(map(mean, zip(ages, ages[1:], strict=False)), key=lambda cut: rss_at(stem, cut))}"


@solves("node-impurity")
def _(stem):
    return impurity(stem, columns(stem)[1])


@solves("split-gini", "split-entropy")
def _(stem):
    return sum(sum(counts) * impurity(stem, counts) for _, *counts in rows(stem)) / find("splits # cases", stem)


@solves("pruning-cost")
def _(stem):
    return min(error + find("alpha = #", stem) * (splits + 1) for splits, error in rows(stem))


@solves("pruning-alpha")
def _(stem):
    if "reaches" in stem:
        large, error, alpha, small = find("# leaves...RSS of #...reaches #...# leaves", stem)
        return error + alpha * large - alpha * small
    large, large_rss, small, small_rss = find("# leaves...RSS of #...# leaves...RSS of #", stem)
    return (small_rss - large_rss) / (large - small)


@solves("one-standard-error-rule")
def _(stem):
    _, least, margin = min(rows(stem), key=lambda row: row[1])
    chosen = min(size for size, error, _ in rows(stem) if error <= least + margin)
    assert chosen == min(size for size, error, own in rows(stem) if error - own <= least)
    return f"{chosen} leaves"


@solves("variance-of-average")
def _(stem):
    if "that correlation" in stem:
        trees, variance, average = find("averages #...variance #...variance #", stem)
        return (trees**2 * average - trees * variance) / (trees * (trees - 1) * variance)
    trees, variance, rho = find("averages #...variance #...correlation #", stem)
    return sum(variance * (1 if a == b else rho) for a in range(trees) for b in range(trees)) / trees**2


@solves("split-candidates")
def _(stem):
    return hypergeom.sf(0, *find("has # predictors, of which #...m = #", stem))


@solves("boosting-step")
def _(stem):
    step = find("lambda = #", stem) * mean(y - fitted for _, y, fitted in rows(stem))
    return rows(stem)[find("for case #", stem) - 1][2] + step


@solves("boosting-one-round")
def _(stem):
    shrinkage, cut = find("lambda = #...x < #", stem)
    assert "start" not in stem
    leaves = {side: mean(y for _, x, y in rows(stem) if (x < cut) == side) for side in (True, False)}
    if "otherwise" in stem:
        assert find("predicts # if...and # otherwise", stem) == [leaves[True], leaves[False]]
    cases = map(int, re.search(r"cases (\d), (\d) and (\d)", stem).groups())
    fits = [(y, shrinkage * leaves[x < cut]) for _, x, y in (rows(stem)[case - 1] for case in cases)]
    return lambda choice: (
        list(map(number, choice.split(", "))) == [y - fit if "residuals" in stem else fit for y, fit in fits]
    )


@solves("sum-of-squared-errors")
def _(stem):
    if "predicts" not in stem:
        return sum((y - fitted) ** 2 for _, y, fitted in rows(stem))
    a, b = find("= # + #x", stem)
    return sum((y - a - b * x) ** 2 for x, y in rows(stem))


@solves("omission-chance")
def _(stem):
    draws, n = find("size # from #", stem)
    return binom.pmf(0, draws, 1 / n)


@solves("other-sample-size")
def _(stem):
    n, draws = find("has #...makes #", stem)
    return binom.pmf(0, draws, 1 / n)


@solves("pair-omitted")
def _(stem):
    draws, n, size = find("size # from #...and # are", stem)
    return prod((1 - 1 / (n - gone)) ** draws for gone in range(size))


@solves("expected-oob-count")
def _(stem):
    trees, n = find("bags # trees on #", stem)
    return binom.mean(trees, q(n))


@solves("few-eligible-trees")
def _(stem):
    trees, n, most = find("bags # trees on #...at most #", stem)
    return binom.cdf(most, trees, q(n))


@solves("never-oob-chance")
def _(stem):
    trees, n = find("bags # trees on #", stem)
    return binom.pmf(0, trees, q(n))


@solves("expected-uncovered")
def _(stem):
    return find("trees on #", stem) * SOLVERS["never-oob-chance"](stem)


@solves("models-needed")
def _(stem):
    n, most = find("trees on #...at most #", stem)
    return next(trees for trees in count(1) if n * (1 - q(n)) ** trees <= most)


@solves("eligible-trees")
def _(stem):
    *others, last = (str(tree) for tree, drawn in enumerate(samples(stem), 1) if find("of case #", stem) not in drawn)
    return f"Trees {', '.join(others)} and {last}"


@solves("oob-prediction")
def _(stem):
    return mean(prediction for _, drawn, prediction in rows(stem) if not drawn)


@solves("oob-loss")
def _(stem):
    return (find("cost #", stem) - SOLVERS["oob-prediction"](stem)) ** 2


@solves("oob-mse", "oob-mse-uncovered")
def _(stem):
    losses = []
    for case, y, *predictions in rows(stem):
        if eligible := [p for p, drawn in zip(predictions, samples(stem), strict=True) if case not in drawn]:
            losses.append((y - mean(eligible)) ** 2)
    return mean(losses)


@solves("oob-votes")
def _(stem):
    return ", ".join(vote(stem, out_of_bag(votes)) for votes in columns(stem)[1:])


@solves("votes-or-probabilities")
def _(stem):
    named = re.search(r"probability of class (\w)", stem)[1]
    (other,) = set(labels(stem)) - {named}
    say = round if "majority" in stem else Fraction
    shares = [mean(say(p) for p in out_of_bag(cells)) for cells in columns(stem)[1:]]
    assert 0.5 not in shares
    return ", ".join(named if share > 0.5 else other for share in shares)


@solves("oob-error-rate", "oob-error-rate-uncovered")
def _(stem):
    return mean(vote(stem, out_of_bag(votes)) != y for _, y, *votes in rows(stem) if out_of_bag(votes))


@solves("r-error-rate")
def _(stem):
    (a, b), (c, d) = confusion(stem).values()
    return (b + c) / (a + b + c + d)


@solves("r-class-error")
def _(stem):
    name, matrix = re.search(r"the class `(\w+)`", stem)[1], confusion(stem)
    return 1 - matrix[name][list(matrix).index(name)] / sum(matrix[name])


@solves("r-variance-explained")
def _(stem):
    n, total, mse = find("of # claims...^2 = #...residuals: #", stem)
    return 100 * (total - n * mse) / total


@solves("oob-score-to-rmse")
def _(stem):
    score, variance = find("` of #...is #", stem)
    return sqrt(variance - score * variance)


@solves("k-fold-mse")
def _(stem):
    data = rows(stem)
    fitted = {held: mean(y for y, fold in data if fold != held) for _, held in data}
    return mean(mean((y - fitted[held]) ** 2 for y, fold in data if fold == held) for held in fitted)


@solves("leave-one-out-mse")
def _(stem):
    y = list(map(int, re.findall(r"\d+", stem)))[1:]
    return pvariance(y) / (1 - 1 / len(y)) ** 2


@solves("leverage-shortcut")
def _(stem):
    return mean(residual**2 / (1 - leverage) ** 2 for _, residual, leverage in rows(stem))


@solves("forests-fitted")
def _(stem):
    return prod(find("of # values...with #...by #-fold", stem)) + 1


@solves("lucky-minimum")
def _(stem):
    settings, chance = find("compares #...probability #", stem)
    return binom.sf(0, settings, float(chance))


@solves("error-after-tuning")
def _(stem):
    return min(rows(stem), key=lambda row: row[1])[2] / find("on # test", stem)


@solves("group-omitted")
def _(stem):
    members, trees, n = find("each of # members...of # trees...all # rows", stem)
    return trees * binom.pmf(0, n, 1 / members)


@solves("weighted-omission")
def _(stem):
    n, rare, weight = find("Of # claims, #...weight #", stem)
    weights = [weight] * rare + [1] * (n - rare)
    return binom.pmf(0, n, weights[0 if "given fraudulent" in stem else -1] / sum(weights))


@solves("impurity-importance")
def _(stem):
    asked = re.search(r"importance of (\w+)", stem)[1]
    return sum(before - after for _, used, before, after in rows(stem) if used == asked) / find("bags #", stem)


@solves("oob-permutation-importance")
def _(stem):
    _, before, after = columns(stem)
    return mean(after) - mean(before)


@solves("permutation-by-hand")
def _(stem):
    a, b = find("= #x_1 + #x_2", stem)
    assert sorted(columns(stem)[1]) == sorted(columns(stem)[3])
    return mean((y - a * mixed - b * x2) ** 2 - (y - a * x1 - b * x2) ** 2 for y, x1, x2, mixed in rows(stem))


@solves("drop-a-group")
def _(stem):
    errors = dict(rows(stem))
    return errors["Refitted without both"] - errors["All predictors"]


@solves("partial-dependence")
def _(stem):
    _, low, high = rows(stem)[find("at age #", stem) >= find("Age < #", stem)]
    return mean(low if mileage < find("Mileage < #", stem) else high for mileage in columns(stem, 1)[1])


@solves("ice-change")
def _(stem):
    a, b, c, start, policy, end = find("= # - #x_1 + #x_1 x_2...at $x_1 = #...policy # at $x_1 = #", stem)
    first, last = (a - b * x1 + c * x1 * rows(stem)[policy - 1][2] for x1 in (start, end))
    return last - first


def shapley(worth, players, asked):
    others, p = [player for player in players if player != asked], len(players)
    return sum(
        Fraction(factorial(size) * factorial(p - size - 1), factorial(p)) * (worth({*known, asked}) - worth(set(known)))
        for size in range(p)
        for known in combinations(others, size)
    )


@solves("shapley-two-features", "shapley-three-features")
def _(stem):
    table = {frozenset(fixed.split(", ")) - {"none"}: value for fixed, value in rows(stem)}
    return shapley(lambda known: table[frozenset(known)], max(table, key=len), re.search(r"value of (\w+)", stem)[1])


@solves("shapley-background")
def _(stem):
    a, b, c, asked, x1, x2 = find("= # + #x_1 + #x_2...value of $x_#...x_1 = #...x_2 = #", stem)

    def worth(known):
        return mean(a + b * (x1 if 1 in known else z1) + c * (x2 if 2 in known else z2) for z1, z2 in rows(stem))

    return shapley(worth, [1, 2], asked)


@solves("path-contribution")
def _(stem):
    path = rows(stem)
    return sum(child - parent for (_, parent), (rule, child) in zip(path, path[1:], strict=False) if "Age" in rule)


@solves("leaf-proximity")
def _(stem):
    first, second = find("policies # and #", stem)
    return mean(row[first] == row[second] for row in rows(stem))


@solves("oob-proximity")
def _(stem):
    ((same, different),) = (counts for name, *counts in rows(stem) if name == "Both")
    assert sum(sum(counts) for _, *counts in rows(stem)) == find("the # trees", stem)
    return same / (same + different)


@solves("fill-missing-value")
def _(stem):
    return sum(age * weight for age, weight in rows(stem)) / sum(columns(stem)[1])


@solves("closing-the-help-line")
def _(stem):
    return sum((callers + others) * rate for _, callers, others, rate in rows(stem))


@solves("follow-the-tree")
def _(stem):
    case = dict(zip(["age", "mileage", "power"], find("with age #, mileage # and power #", stem), strict=True))
    depth = 1
    for indent, name, sign, cut, cost, star in re.findall(r"^( +)(\w+) (<|>=) (\d+): (\d+)( \*)?$", stem, re.M):
        if len(indent) == 2 * depth and (case[name] < int(cut)) == (sign == "<"):
            if star:
                return int(cost)
            depth += 1
    return None
