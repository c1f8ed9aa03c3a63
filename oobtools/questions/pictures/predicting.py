"""Chapter 15: predicting from a drawn tree."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, product

import numpy as np

from oobtools.mistakes import Mistake, trees
from oobtools.questions import leaves
from oobtools.questions.drafts import Numeric, Worded, wrong
from oobtools.questions.draw import Draw
from oobtools.questions.drawing.trees import draw_tree
from oobtools.questions.forms import NUMERALS, Claim, Figures, ordering, which_of
from oobtools.questions.misreading import blamed, misread_leaves, misreaders
from oobtools.questions.question import NOT_GIVEN, Choice, Draft, Layout, Plan, family
from oobtools.questions.slips import changed
from oobtools.questions.text import bullets, num, table
from oobtools.questions.topics import PREDICTING
from oobtools.questions.tree import POLICIES, Case, Node, Reader, Rule, Style, any_style, described, grow

_FOLLOW = "Start at the top. Take the branch marked yes where the policy meets the condition, and no where it doesn't."
_COSTS = "This regression tree predicts a policy's yearly claim cost."
_LAPSES = (
    "This classification tree predicts whether a policy lapses. Each leaf shows how many of its training policies "
    "did (Yes) and did not (No)."
)
_SECTION = "other-drawings"
Numerals = tuple[str, ...]


@dataclass(frozen=True)
class _Diagnosed(Draft):
    """A draft whose choices are lists of numerals, with the mistakes that give each of some lists."""

    draft: Draft
    mistakes: Mapping[Numerals, Sequence[Mistake]]

    def lay_out(self, draw: Draw, plan: Plan) -> Layout | None:
        if not (layout := self.draft.lay_out(draw, plan)):
            return None
        return replace(layout, choices=[blamed(choice, self._behind(choice.text)) for choice in layout.choices])

    def _behind(self, text: str) -> Sequence[Mistake]:
        return () if text == NOT_GIVEN else self.mistakes.get(tuple(re.findall("I+", text)), ())


def _diagnosed(draft: Draft, root: Node, answer: Callable[[Reader], Numerals | None]) -> _Diagnosed:
    """`answer` gives a reader's list, or None if the reader comes to none."""
    mistakes: dict[Numerals, list[Mistake]] = {}
    for mistake, reader in misreaders(root).items():
        numerals = answer(reader)
        if numerals is not None and numerals != answer(Rule.goes_left):
            mistakes.setdefault(numerals, []).append(mistake)
    return _Diagnosed(draft.label, draft.stem, draft.solution, draft, mistakes, figures=draft.figures)


@dataclass(frozen=True)
class _CostTree:
    root: Node
    costs: Mapping[Node, int]

    def cost(self, case: Case, reader: Reader = Rule.goes_left) -> int:
        return self.costs[self.root.leaf(case, reader)]

    def cases(self, draw: Draw, n: int) -> list[Case]:
        """Each reaches a different leaf."""
        return [self.root.case_for(draw, leaf) for leaf in draw.sample(self.costs, n)]

    def routes(self, cases: Sequence[Case]) -> str:
        return bullets(
            f"Policy {numeral}. {self.root.route(case)}. It gets {self.cost(case)}."
            for numeral, case in zip(NUMERALS, cases, strict=True)
        )

    def figures(self) -> Figures:
        return [partial(draw_tree, self.root, {leaf: str(cost) for leaf, cost in self.costs.items()})]


def _cost_tree(draw: Draw, style: Style) -> _CostTree | None:
    root = grow(draw, POLICIES, draw.integer(5, 6), style)
    if len({bool(rule.levels) for rule in root.rules()}) == 1:  # Both kinds of split are wanted.
        return None
    costs = dict(zip(root.leaves(), draw.sample(range(210, 990, 10), 6), strict=False))
    return _CostTree(root, costs)


def _three(cases: Sequence[Case]) -> str:
    return table({"Policy": NUMERALS, **{name: [case[name] for case in cases] for name in POLICIES}})


def _one_prediction(draw: Draw, tree: _CostTree) -> Draft:
    root, costs, (case,) = tree.root, tree.costs, tree.cases(draw, 1)
    route = f"{root.route(case)}. That leaf predicts {tree.cost(case)}."
    others = [leaf for leaf in draw.shuffled(costs) if leaf is not root.leaf(case)]
    return Worded(
        _SECTION,
        [_COSTS, f"Determine the prediction for a policy with {described(case)}."],
        [_FOLLOW, route],
        Choice(str(tree.cost(case)), f"Right. {route}"),
        [
            *(wrong(str(costs[leaf]), cause) for cause, leaf in misread_leaves(root, case).items()),
            *(
                Choice(
                    str(costs[leaf]),
                    f"The policy doesn't reach the leaf with {costs[leaf]}. {root.wrong_turn(case, leaf)}",
                )
                for leaf in others
            ),
        ],
        order=[str(cost) for cost in sorted(costs.values())],
        open_ended=True,
        figures=tree.figures(),
    )


def _every_prediction(draw: Draw, tree: _CostTree) -> Draft:
    """Each policy is offered its own cost and one other, so the key is no more like the rest than they are."""
    root, cases = tree.root, tree.cases(draw, 3)
    right = tuple(map(root.leaf, cases))
    misread = {
        mistake: tuple(root.leaf(case, reader) for case in cases) for mistake, reader in misreaders(root).items()
    }
    lures = [
        lure if lure is not leaf else draw.choice(other for other in tree.costs if other is not leaf)
        for leaf, lure in zip(right, draw.choice(misread.values()), strict=True)
    ]

    def text(reached: Sequence[Node]) -> str:
        return "; ".join(f"{numeral}: {tree.costs[leaf]}" for numeral, leaf in zip(NUMERALS, reached, strict=True))

    def choice(reached: tuple[Node, ...]) -> Choice:
        faults = " ".join(
            f"Policy {numeral} doesn't get {tree.costs[leaf]}. {root.wrong_turn(case, leaf)}"
            for numeral, case, leaf in zip(NUMERALS, cases, reached, strict=True)
            if leaf is not root.leaf(case)
        )
        return blamed(Choice(text(reached), faults), [mistake for mistake in misread if misread[mistake] == reached])

    return Worded(
        _SECTION,
        [_COSTS, _three(cases), "Determine the prediction for each of these policies."],
        [_FOLLOW, tree.routes(cases), f"So the predictions are {text(right)}."],
        Choice(text(right), f"Right. {_FOLLOW}"),
        [choice(each) for each in draw.shuffled(product(*zip(right, lures, strict=True))) if each != right],
        open_ended=True,
        figures=tree.figures(),
    )


def _three_in_order(draw: Draw, tree: _CostTree) -> _Diagnosed:
    cases = tree.cases(draw, 3)
    predicted = list(map(tree.cost, cases))

    def order(reader: Reader) -> Numerals | None:
        by_cost = {tree.cost(case, reader): numeral for numeral, case in zip(NUMERALS, cases, strict=True)}
        return tuple(by_cost[cost] for cost in sorted(by_cost)) if len(by_cost) == len(cases) else None

    draft = ordering(
        draw,
        _SECTION,
        [_COSTS, _three(cases), "Rank these policies by their predicted cost."],
        [_FOLLOW, tree.routes(cases)],
        predicted,
        lambda a, b: f"Policy {NUMERALS[a]} gets {predicted[a]}, which is below the {predicted[b]} of {NUMERALS[b]}.",
        tree.figures(),
    )
    return _diagnosed(draft, tree.root, order)


def _policy_for_prediction(draw: Draw, tree: _CostTree) -> Draft:
    root, (case, *others) = tree.root, tree.cases(draw, 5)
    cost = tree.cost(case)

    def choice(other: Case) -> Choice:
        mistakes = [
            mistake
            for mistake, reader in misreaders(root).items()
            if tree.cost(other, reader) == cost != tree.cost(case, reader)
        ]
        return blamed(Choice(described(other), f"{root.route(other)}. It gets {tree.cost(other)}."), mistakes)

    return Worded(
        _SECTION,
        [_COSTS, f"Determine which of these policies has a predicted cost of {cost}."],
        [
            "Read the conditions on the way to that leaf, and look for the policy that fits them all.",
            f"{root.route(case)}. Only the policy with {described(case)} fits.",
        ],
        Choice(described(case), f"Right. {root.route(case)}."),
        list(map(choice, others)),
        figures=tree.figures(),
    )


@family(PREDICTING)
def drawn_regression_tree(draw: Draw) -> Draft | None:
    tree = _cost_tree(draw, any_style(draw))
    ask = draw.angle([_one_prediction, _every_prediction, _three_in_order, _policy_for_prediction])
    return ask(draw, tree) if tree else None


def _ranking_with_a_trap(draw: Draw, tree: _CostTree) -> Draft | None:
    draft = _three_in_order(draw, tree)
    return draft if draft.mistakes else None


@family(PREDICTING)
def rank_with_mixed_signs(draw: Draw) -> Draft | None:
    signs = ("<", ">=")
    tree = _cost_tree(draw, Style(signs))
    if not tree or not {rule.sign for rule in tree.root.rules()}.issuperset(signs):
        return None
    return _ranking_with_a_trap(draw, tree)


@family(PREDICTING)
def rank_with_yes_on_the_right(draw: Draw) -> Draft | None:
    tree = _cost_tree(draw, Style([">"], yes_left=False))
    return _ranking_with_a_trap(draw, tree) if tree else None


def _who_lapses(draw: Draw, root: Node, counts: Mapping[Node, leaves.Counts], figures: Figures) -> Draft:
    cases = [root.case_for(draw, leaf) for leaf in draw.sample(counts, 3)]

    def claim(case: Case) -> Claim:
        yes, no = counts[root.leaf(case)]
        verdict = f"is {'' if yes > no else 'not '}predicted to lapse"
        return Claim(yes > no, f"{root.route(case)}. Its leaf has {yes} Yes and {no} No.", verdict)

    def lapsing(reader: Reader) -> Numerals:
        reached = (counts[root.leaf(case, reader)] for case in cases)
        return tuple(compress(NUMERALS, (yes > no for yes, no in reached)))

    draft = which_of(
        _SECTION,
        [_LAPSES, _three(cases), "Determine which of these policies the tree predicts will lapse."],
        list(map(claim, cases)),
        f"{_FOLLOW} A leaf predicts its commoner class.",
        figures,
    )
    return _diagnosed(draft, root, lapsing)


def _lapse_error(draw: Draw, root: Node, counts: Mapping[Node, leaves.Counts], figures: Figures) -> Draft | None:
    named = {f"leaf {place} from the left": pair for place, pair in enumerate(counts.values(), 1)}
    return leaves.error_rate("classification-trees", [_LAPSES], named, figures)


def _leaf_gini(draw: Draw, root: Node, counts: Mapping[Node, leaves.Counts], figures: Figures) -> Draft:
    leaf = draw.choice(counts)
    case, (yes, no) = root.case_for(draw, leaf), counts[leaf]
    share = yes / (yes + no)

    def gini_in(other: Node) -> Callable[[], float]:
        return lambda: trees.GINI.answer(counts=np.array([counts[other]]))

    return Numeric(
        "classification-trees",
        [_LAPSES, f"Calculate the Gini index of the leaf that is reached by a policy with {described(case)}."],
        [
            r"Find the policy's leaf. If a share $p$ of it is Yes, its Gini index is $2p(1 - p)$.",
            f"{root.route(case)}. That leaf has $p = {yes}/{yes + no}$.",
            f"So its Gini index is $2({yes}/{yes + no})({no}/{yes + no}) = {num(2 * share * (1 - share), 5)}$.",
        ],
        trees.GINI.also({mistake: gini_in(other) for mistake, other in misread_leaves(root, case).items()}),
        {"counts": np.array([counts[leaf]])},
        places=3,
        high=1,
        slips=[
            changed(
                lambda: {
                    f"This is the leaf with {pair[0]} Yes and {pair[1]} No. {root.wrong_turn(case, other)}": {
                        "counts": np.array([pair])
                    }
                    for other, pair in counts.items()
                    if other is not leaf
                }
            )
        ],
        figures=figures,
    )


@family(PREDICTING)
def drawn_classification_tree(draw: Draw) -> Draft | None:
    root = grow(draw, POLICIES, 5, any_style(draw))
    counts = {leaf: (draw.integer(3, 60), draw.integer(3, 60)) for leaf in root.leaves()}
    if any(abs(yes - no) < 4 for yes, no in counts.values()) or len({yes > no for yes, no in counts.values()}) == 1:
        return None
    figures = [partial(draw_tree, root, {leaf: f"{yes} Yes\n{no} No" for leaf, (yes, no) in counts.items()})]
    return draw.angle([_who_lapses, _who_lapses, _lapse_error, _leaf_gini])(draw, root, counts, figures)
