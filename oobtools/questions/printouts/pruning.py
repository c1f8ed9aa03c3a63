"""Chapter 16: what R's `cv.tree` prints."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import inf

from oobtools.mistakes import trees
from oobtools.mistakes.recurring import ACCURACY_FOR_ERROR
from oobtools.questions.drafts import Worded, Worked
from oobtools.questions.draw import Draw
from oobtools.questions.printouts.layout import (
    cv_lines,
)
from oobtools.questions.question import Choice, Draft, family
from oobtools.questions.text import num, printed
from oobtools.questions.topics import PRUNING


@dataclass(frozen=True)
class _Validated:
    """A tree's subtrees, from the largest down. `ks` leaves out the largest tree's, which is minus infinity."""

    classes: bool
    n: int
    sizes: list[int]
    dev: list[int]
    ks: list[int]

    @property
    def best(self) -> int:
        return self.dev.index(min(self.dev))

    @property
    def names(self) -> list[str]:
        return [f"{size} {'leaves' if size > 1 else 'leaf'}" for size in self.sizes]

    @property
    def least(self) -> str:
        return f"The least `dev` is {min(self.dev)}, with {self.names[self.best]}."

    @property
    def given(self) -> list[str]:
        kind, method = ("classification", "misclass") if self.classes else ("regression", "deviance")
        return [
            f"A {kind} tree is fitted to {self.n} policies. R's `cv.tree` prints this.",
            printed(*cv_lines(self.sizes, self.dev, [-inf, *self.ks], method)),
        ]


def _validated(draw: Draw, classes: bool) -> _Validated | None:
    n = draw.integer(400, 900, 50)
    sizes = [*sorted(draw.sample(range(2, 15), 5), reverse=True), 1]
    ks = sorted(draw.sample(range(1, 16), 5)) if classes else sorted(draw.sample(range(20, 400), 5))
    rises = [k * (large - small) for k, (large, small) in zip(ks, pairwise(sizes), strict=True)]
    training = list(accumulate(rises, initial=n * draw.integer(10, 16) // 100 if classes else draw.integer(2000, 4000)))
    # Cross-validation adds more to the training error of a larger tree.
    price = draw.integer(ks[0], ks[-1])
    dev = [error + size * price + draw.integer(0, price) for error, size in zip(training, sizes, strict=True)]
    if len(set(dev)) < len(dev) or (classes and max(dev) > n / 2):
        return None
    return _Validated(classes, n, sizes, dev, ks)


def _best_size(draw: Draw, cv: _Validated) -> Draft:
    reasons = [f"Its cross-validated error is {error}, and another size has less." for error in cv.dev]
    reasons[0] = f"The largest tree has the least training error. {reasons[0]}"
    return Worded(
        "cv-tree",
        [*cv.given, "Determine the size of the tree that cross-validation selects."],
        ["The vectors line up. `dev` is the cross-validated error, and `size` is the number of leaves.", cv.least],
        Choice(cv.names[cv.best], f"Right. {cv.least}"),
        draw.shuffled(map(Choice, cv.names, reasons)),
        order=cv.names[::-1],
    )


def _error_rate(draw: Draw, cv: _Validated) -> Draft:
    n, errors, size, k = cv.n, cv.dev[cv.best], cv.sizes[cv.best], [0, *cv.ks][cv.best]
    return Worked(
        "cv-tree",
        [*cv.given, "Calculate the cross-validated error rate of the tree that cross-validation selects."],
        [
            "With this method `dev` counts the held-out cases that were misclassified, over all the folds. "
            "Divide the least by the number of cases.",
            f"{cv.least} The rate is ${errors}/{n} = {num(errors / n)}$.",
        ],
        errors / n,
        {
            ACCURACY_FOR_ERROR: 1 - errors / n,
            "This divides by ten folds as well. Each case is held out once, so `dev` is a total.": errors / n / 10,
            "This divides the tree's `k` by the cases. `k` is the price of a leaf, not an error.": k / n,
            "This divides the tree's `size` by the cases. `size` counts leaves, not errors.": size / n,
            "This takes `k` times `size` off `dev`. There is no penalty in `dev` to remove.": (errors - k * size) / n,
            **{
                f"This is the rate with {name}, which is not the least.": count / n
                for name, count in zip(cv.names, cv.dev, strict=True)
            },
        },
        places=3,
        high=1,
    )


def _size_at_alpha(draw: Draw, cv: _Validated) -> Draft:
    ks, names = cv.ks, cv.names
    alpha = draw.integer(ks[0], ks[-1] + 1) + 0.5
    chosen = sum(k <= alpha for k in ks)
    spans = [f"below {ks[0]}", *(f"from {low} to {high}" for low, high in pairwise(ks)), f"from {ks[-1]} upwards"]
    reasons = [
        f"The subtree with {name} is best for $\\alpha$ {span}." for name, span in zip(names, spans, strict=True)
    ]
    return Worded(
        "cv-tree",
        [*cv.given, f"Determine the size of the subtree that cost-complexity pruning gives when $\\alpha = {alpha}$."],
        [r"`k` is $\alpha$. Each subtree is best from its own `k` up to the next one.", reasons[chosen]],
        Choice(names[chosen], f"Right. {reasons[chosen]}"),
        [Choice(names[place], reasons[place]) for place in draw.shuffled(range(6))],
        order=names[::-1],
    )


def _rise_in_training_error(draw: Draw, cv: _Validated) -> Draft:
    ks, sizes, dev, names = cv.ks, cv.sizes, cv.dev, cv.names
    step = draw.integer(0, 4)
    k, large, small = ks[step], sizes[step], sizes[step + 1]
    rise = k * (large - small)
    measure = "number of misclassified training cases" if cv.classes else "training RSS"
    return Worked(
        "cv-tree",
        [
            *cv.given,
            f"Calculate the rise in the {measure} when the tree is pruned from {names[step]} to {names[step + 1]}.",
        ],
        [
            r"At the smaller tree's `k` the two trees cost the same, so the rise is that `k` times the leaves removed.",
            f"It is ${k} \\times ({large} - {small}) = {rise}$.",
        ],
        rise,
        {
            trees.PENALTY_ONCE: k,
            trees.ALL_LEAVES_FOR_EXTRA: k * large,
            trees.BRANCH_FOR_EXTRA: k * (large - small + 1),
            "This is the change in `dev`, which is the cross-validated error, not the training error.": abs(
                dev[step + 1] - dev[step]
            ),
            "This is the smaller tree's `dev`, a cross-validated error.": dev[step + 1],
            "This uses the larger tree's `k`. The cut is made at the smaller tree's.": [0, *ks][step] * (large - small),
            "This is the change in `k`, which is a price for each leaf.": k - [0, *ks][step],
            trees.REMAINING_FOR_EXTRA: k * small,
            "This is the number of leaves removed. Each of them costs `k`.": large - small,
        },
        places=0,
    )


@family(PRUNING)
def r_cv_tree(draw: Draw) -> Draft | None:
    ask = draw.angle([_best_size, _error_rate, _size_at_alpha, _rise_in_training_error])
    cv = _validated(draw, classes=ask is _error_rate or draw.choice([True, False]))
    return ask(draw, cv) if cv else None
