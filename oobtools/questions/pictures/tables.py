"""Chapter 15: a drawn tree's leaf values, from a table."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import compress, product
from statistics import fmean, median

import numpy as np

from oobtools.mistakes import Mistake, reading, trees
from oobtools.mistakes.recurring import SUM_FOR_MEAN
from oobtools.questions.drafts import Worded, Worked, wrong
from oobtools.questions.draw import Draw
from oobtools.questions.drawing.trees import draw_tree
from oobtools.questions.forms import Figures
from oobtools.questions.misreading import misreaders, wrong_at_cut, wrong_branch_mistake
from oobtools.questions.question import Choice, Draft, family
from oobtools.questions.text import bullets, listed, mean_of, num, rounded, table
from oobtools.questions.topics import PREDICTING
from oobtools.questions.tree import POLICIES, SIGNS, Case, Node, Reader, Rule, Style, any_style, described, grow


@dataclass(frozen=True)
class _Training:
    """A tree, the names of its leaves, and its training cases with their costs `y`, which all differ."""

    root: Node
    names: dict[Node, str]
    cases: list[dict[str, int | str]]
    y: list[int]

    def costs_in(self, node: Node, reader: Reader = Rule.goes_left) -> list[int]:
        return [cost for case, cost in zip(self.cases, self.y, strict=True) if node in self.root.path(case, reader)]

    def misread(self) -> dict[Mistake, dict[Node, list[int]]]:
        """The costs in each leaf after each mistake. A reader who found a leaf empty would think again."""
        held = {
            mistake: {leaf: self.costs_in(leaf, reader) for leaf in self.names}
            for mistake, reader in misreaders(self.root).items()
        }
        return {mistake: costs for mistake, costs in held.items() if all(costs.values())}

    def given(self, hidden: int | None = None) -> list[str]:
        columns = {name: [case[name] for case in self.cases] for name in self.root.domain}
        return [
            "A regression tree has these splits. The predictions in its leaves, T1, T2 and T3, come from the "
            f"{len(self.y)} training policies in the table.",
            table({**columns, "Cost": ["?" if cost == hidden else cost for cost in self.y]}),
        ]

    def figures(self) -> Figures:
        return [partial(draw_tree, self.root, self.names)]


def _stray(cost: int, leaf: str) -> str:
    return f"This counts the policy that cost {cost} in {leaf}, which it doesn't reach."


def _new_policy(draw: Draw, data: _Training, leaf: Node) -> Draft:
    root, names, y, own, new = data.root, data.names, data.y, data.costs_in(leaf), data.root.case_for(draw, leaf)
    readers = misreaders(root)
    return Worked(
        "leaf-values",
        [*data.given(), f"Calculate the tree's prediction for a new policy with {described(new)}."],
        [
            "Find the new policy's leaf, and average the costs of the training policies that reach it.",
            f"{root.route(new)}. That is {names[leaf]}, which holds the costs {listed(own)}.",
            f"It predicts ${mean_of(own)}$.",
        ],
        fmean(own),
        {
            reading.NO_SPLIT_MADE: fmean(y),
            reading.SIBLING_POOLED: fmean(data.costs_in(root.path(new)[-2])),
            reading.LEAF_MEDIAN: median(own),
            SUM_FOR_MEAN: sum(own),
            **{mistake: fmean(held[root.leaf(new, readers[mistake])]) for mistake, held in data.misread().items()},
        },
        slips={
            **{
                f"This is the mean in {names[other]}. {root.wrong_turn(new, other)}": fmean(data.costs_in(other))
                for other in names
                if other is not leaf
            },
            **{_stray(cost, names[leaf]): fmean([*own, cost]) for cost in y if cost not in own},
        },
        places=1,
        figures=data.figures(),
    )


def _training_rss(draw: Draw, data: _Training, leaf: Node) -> Draft:
    root, names, y, own = data.root, data.names, data.y, data.costs_in(leaf)
    parts = {names[each]: trees.rss(np.array(data.costs_in(each))) for each in names}
    total = sum(parts.values())
    pooled = [child for child in root.children if child.children][0]
    merged = trees.rss(np.array(data.costs_in(pooled))) - sum(parts[names[each]] for each in pooled.leaves())
    held = {name: data.costs_in(each) for each, name in names.items()}
    steps = (
        f"{name} holds {listed(costs)}: mean {num(fmean(costs), 2)}, RSS {num(parts[name], 2)}."
        for name, costs in held.items()
    )
    return Worked(
        "leaf-values",
        [*data.given(), "Calculate the tree's training residual sum of squares (RSS)."],
        [
            "Send each policy to its leaf. Square its distance from that leaf's mean, and add over all the leaves.",
            bullets(steps),
            f"The total is {num(total, 3)}.",
        ],
        total,
        {
            reading.NO_SPLIT_MADE: trees.rss(np.array(y)),
            reading.SIBLING_POOLED: total + merged,
            trees.RSS_AVERAGED: total / len(y),
            **{
                mistake: sum(trees.rss(np.array(costs)) for costs in misread.values())
                for mistake, misread in data.misread().items()
            },
            **{f"This leaves out {name}. Every leaf counts.": total - part for name, part in parts.items()},
        },
        slips={
            _stray(cost, names[leaf]): total - parts[names[leaf]] + trees.rss(np.array([*own, cost]))
            for cost in y
            if cost not in own
        },
        places=1,
        figures=data.figures(),
    )


def _missing_cost(draw: Draw, data: _Training, leaf: Node) -> Draft | None:
    names, y, own = data.names, data.y, data.costs_in(leaf)
    if sum(own) % len(own):
        return None
    missing, *known = own
    mean = sum(own) // len(own)
    return Worked(
        "leaf-values",
        [*data.given(missing), f"The tree predicts {mean} in leaf {names[leaf]}. Calculate the missing cost."],
        [
            "A leaf's prediction is the mean of its costs, so its costs add up to that mean times their number.",
            f"{names[leaf]} holds {len(own)} policies: the one with the missing cost, and {listed(known)}.",
            f"The missing cost is ${len(own)} \\times {mean} - {sum(known)} = {missing}$.",
        ],
        missing,
        {
            reading.NO_SPLIT_MADE: len(y) * mean - sum(y) + missing,
            **{
                mistake: len(held[leaf]) * mean - sum(held[leaf]) + missing
                for mistake, held in data.misread().items()
                if missing in held[leaf]
            },
            "This is the leaf's prediction itself. The leaf's other costs enter its mean too.": mean,
            "This is the total of the leaf's costs. Take away those that are known.": sum(own),
            "This doesn't count the policy with the missing cost among those in the leaf.": missing - mean,
        },
        slips={_stray(cost, names[leaf]): missing + mean - cost for cost in y if cost not in own},
        places=0,
        figures=data.figures(),
    )


def _training(draw: Draw, style: Style, most: int) -> _Training:
    """There are up to `most` policies in a leaf."""
    root = grow(draw, {name: POLICIES[name] for name in ("Age", "Area")}, 3, style)
    names = {leaf: f"T{place}" for place, leaf in enumerate(root.leaves(), 1)}
    cases = draw.shuffled(root.case_for(draw, leaf) for leaf in names for _ in range(draw.integer(2, most)))
    return _Training(root, names, cases, draw.sample(range(4, 60), len(cases)))


@family(PREDICTING)
def leaf_from_table(draw: Draw) -> Draft | None:
    data = _training(draw, any_style(draw), 3)
    return draw.angle([_new_policy, _new_policy, _training_rss, _missing_cost])(draw, data, draw.choice(data.names))


def _leaf_values(data: _Training, at_cut: bool, branch: bool, middle: bool) -> list[float] | None:
    """What comes of any mix of three mistakes: at the cut, in the branch, and the median for the mean."""

    def reader(rule: Rule, case: Case) -> bool:
        return (wrong_at_cut(rule, case) if at_cut else rule.goes_left(case)) != branch

    held = [data.costs_in(leaf, reader) for leaf in data.names]
    return [median(costs) if middle else fmean(costs) for costs in held] if all(held) else None


def _listing(data: _Training, values: Iterable[float]) -> str:
    parts = (f"{name}: {rounded(value, 2)}" for name, value in zip(data.names.values(), values, strict=True))
    return ";  \n".join(parts)  # two spaces make a line break in Markdown


def _after(made: tuple[Mistake, ...], text: str, habit_gives: str | None) -> Choice:
    causes = [*made] if len(made) == 1 else []
    if text == habit_gives:
        causes.append(reading.READ_BY_HABIT)
    if causes:
        return wrong(text, *causes)
    return Choice(text, f"This comes of more than one mistake: {'; '.join(mistake.name for mistake in made)}.")


@family(PREDICTING)
def every_leaf_mean(draw: Draw) -> Draft | None:
    signs = draw.angle([["≤"], ["≤"], ["≤"], ["≤"], SIGNS])
    data = _training(draw, Style(signs, yes_left=draw.choice([True, False])), 4)
    mistakes = (reading.CUT_SENT_WRONG_WAY, wrong_branch_mistake(data.root), reading.LEAF_MEDIAN)
    # Every mix is a choice, so that the key is no more like the rest than they are.
    texts: dict[tuple[Mistake, ...], str] = {}
    for flags in product((False, True), repeat=3):
        if not (values := _leaf_values(data, *flags)):
            return None
        texts[tuple(compress(mistakes, flags))] = _listing(data, values)
    if len(set(texts.values())) < len(texts):
        return None
    right = texts.pop(())
    by_habit = data.misread().get(reading.READ_BY_HABIT)
    habit_gives = _listing(data, map(fmean, by_habit.values())) if by_habit else None
    method = "Send each policy down the tree, and average the costs in each leaf."
    held = {name: data.costs_in(leaf) for leaf, name in data.names.items()}
    steps = (f"{name} holds {listed(costs)}, so it predicts ${mean_of(costs)}$." for name, costs in held.items())
    return Worded(
        "leaf-values",
        [*data.given(), "Calculate the prediction in each leaf."],
        [method, bullets(steps), f"{right}."],
        Choice(right, f"Right. {method}"),
        [_after(made, texts[made], habit_gives) for made in draw.shuffled(texts)],
        open_ended=True,
        figures=data.figures(),
    )
