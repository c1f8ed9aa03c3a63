"""Wrong choices for a tree's regions: trees on the plane that are much like the right one.

They are drawn from eight that differ in three ways, so the right one is no more typical than the rest.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from oobtools.mistakes import Mistake, reading
from oobtools.questions.draw import Draw
from oobtools.questions.pictures.plane import OTHER, X1, X2
from oobtools.questions.question import N_CHOICES, Choice
from oobtools.questions.tree import Node

_OTHER_SIDE = {"<": "≤", "≤": "<", "<=": "<", ">": "≥", "≥": ">"}


@dataclass(frozen=True)
class Lookalike:
    """`mistake` is the one that alone leads to it, if any does."""

    root: Node
    mistake: Mistake | None = None

    def choice(self, text: str, witness: str, across: str = X1) -> Choice:
        """`witness` shows that it is wrong, and `across` is the predictor that runs across the plot."""
        mistake = self.mistake
        if mistake is reading.AXES_SWAPPED and across == X2:
            mistake = reading.X1_TAKEN_AS_ACROSS
        return Choice(text, f"{mistake.hint} {witness}" if mistake else witness, mistake)


def named(root: Node, names: Sequence[str]) -> Node:
    """The tree with these names for its leaves, from left to right."""
    given = dict(zip(root.leaves(), names, strict=True))
    return root.rebuilt(lambda node: replace(node, name=given.get(node, "")))


def map_lookalikes(draw: Draw, right: Node, rival: Node) -> list[Lookalike]:
    """For a map. A tree may be the right one or its rival, have its branches crossed, and its predictors swapped."""
    twin, rival_twin = _crossed(draw, right), _crossed(draw, rival)
    unnamed = [_transposed(twin.root), rival, _transposed(rival), rival_twin.root, _transposed(rival_twin.root)]
    every = [twin, Lookalike(_transposed(right), reading.AXES_SWAPPED), *map(Lookalike, unnamed)]
    return draw.sample(every, N_CHOICES - 1)


def set_lookalikes(draw: Draw, right: Node) -> list[Lookalike]:
    """For sets. A tree may have its branches crossed, two names exchanged, and its cuts on their other sides."""
    twin = _crossed(draw, right)
    pair = draw.sample((leaf.name for leaf in right.leaves()), 2)
    renamed = [_exchanged(root, *pair) for root in (right, twin.root)]
    every = [Lookalike(_cuts_moved(right), reading.CUT_SENT_WRONG_WAY)]
    every += map(Lookalike, [*renamed, *map(_cuts_moved, renamed)])
    for root in (twin.root, _cuts_moved(twin.root)):
        # Habit takes every sign for <, so it also puts each cut with the values above it.
        cuts_go_up = all(rule.sign in ("<", "≥") for rule in root.rules())
        every.append(Lookalike(root, twin.mistake if cuts_go_up else None))
    return draw.sample(every, N_CHOICES - 1)


def _crossed(draw: Draw, root: Node) -> Lookalike:
    """The tree that habit takes this one for. If that is the same or is no tree, two sibling leaves change places."""
    unusual = [node for node in root.splits() if node.rule and not node.rule.smaller_left]
    by_habit = _swapped(root, unusual)
    if unusual and all(all(leaf.domain.values()) for leaf in by_habit.leaves()):
        return Lookalike(by_habit, reading.READ_BY_HABIT)
    return Lookalike(_swapped(root, [draw.choice(node for node in root.splits() if len(node.leaves()) == 2)]))


def _swapped(root: Node, splits: Container[Node]) -> Node:
    return root.rebuilt(lambda node: replace(node, children=node.children[::-1]) if node in splits else node)


def _transposed(root: Node) -> Node:
    return root.rebuilt(lambda node: replace(node, rule=node.rule and replace(node.rule, name=OTHER[node.rule.name])))


def _exchanged(root: Node, first: str, second: str) -> Node:
    names = {first: second, second: first}
    return root.rebuilt(lambda node: replace(node, name=names.get(node.name, node.name)))


def _cuts_moved(root: Node) -> Node:
    return root.rebuilt(
        lambda node: replace(node, rule=node.rule and replace(node.rule, sign=_OTHER_SIDE[node.rule.sign]))
    )
