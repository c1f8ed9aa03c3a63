"""Chapter 15: a tree's regions in symbols, as maps whose cuts have names or as sets."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from oobtools.questions.drafts import Worded
from oobtools.questions.draw import Draw
from oobtools.questions.drawing.svg import CHOICE
from oobtools.questions.pictures.lookalikes import Lookalike, map_lookalikes, named, set_lookalikes
from oobtools.questions.pictures.plane import PLANE, as_map, as_tree, span
from oobtools.questions.question import Choice, Draft, family
from oobtools.questions.text import bullets
from oobtools.questions.topics import PREDICTING
from oobtools.questions.tree import SIGNS, Node, Rule, Style, any_style, grow

_SECTION = "regions-in-symbols"
# How many trees to grow, in search of one that splits on the same predictors as the right one.
_RIVALS = 20
# What a leaf's region is, in a tree.
Telling = Callable[[Node, Node], str]


def _numbered(draw: Draw, n_leaves: int, style: Style) -> Node:
    return named(grow(draw, PLANE, n_leaves, style), [f"R{place}" for place in range(1, n_leaves + 1)])


def _predictors(root: Node) -> list[str]:
    return [rule.name for rule in root.rules()]


def _edges(root: Node, leaf: Node, name: str) -> list[Rule | None]:
    """The rules that bound a leaf's region in one predictor, from below and from above."""
    above = [node.rule for node in root.splits() if node.rule and node.rule.name == name and leaf in node.leaves()]
    return [next((rule for rule in above if rule.cut == end), None) for end in span(leaf, name)]


def _regions(root: Node, tell: Telling) -> dict[str, str]:
    return dict(sorted((leaf.name, tell(root, leaf)) for leaf in root.leaves()))


def _faults(draw: Draw, right: Node, others: Sequence[Lookalike], tell: Telling) -> list[tuple[str, str]] | None:
    """A region that each lookalike has wrong, with what it has for it. None if they can't all be told apart."""
    truth = _regions(right, tell).items()
    cited: list[tuple[str, str]] = []
    seen = [truth]
    for other in others:
        regions = _regions(other.root, tell).items()
        faults = [region for region in regions if region not in truth and region not in cited]
        if not faults or regions in seen:
            return None
        seen.append(regions)
        cited.append(draw.choice(faults))
    return cited


def _with_symbols(root: Node) -> Node:
    symbols = {node: f"t{place}" for place, node in enumerate(root.splits(), 1)}
    return root.rebuilt(lambda node: replace(node, rule=node.rule and replace(node.rule, symbol=symbols[node])))


def _has_a_tick_for_each_cut(root: Node) -> bool:
    return len({(rule.name, rule.cut) for rule in root.rules()}) == len(root.rules())


def _in_words(root: Node, leaf: Node) -> str:
    parts = []
    for name in PLANE:
        low, high = _edges(root, leaf, name)
        if low and high:
            parts.append(f"{name} between {low.symbol} and {high.symbol}")
        elif edge := low or high:
            parts.append(f"{name} {'above' if low else 'below'} {edge.symbol}")
    return " and ".join(parts)


@family(PREDICTING, conceptual=True)
def regions_with_symbolic_cuts(draw: Draw) -> Draft | None:
    n_leaves = draw.integer(4, 5)
    right = _with_symbols(_numbered(draw, n_leaves, any_style(draw)))
    if len(set(_predictors(right))) == 1 or not _has_a_tick_for_each_cut(right):
        return None
    # The rival has each symbol on the same axis, so that it can't be ruled out at a glance.
    rivals = (_numbered(draw, n_leaves, any_style(draw)) for _ in range(_RIVALS))
    rival = next((each for each in rivals if _predictors(each) == _predictors(right)), None)
    if not rival or not _has_a_tick_for_each_cut(rival):
        return None
    others = map_lookalikes(draw, right, _with_symbols(rival))
    key_across, *others_across = axes = [draw.choice(PLANE) for _ in range(1 + len(others))]
    if len(set(axes)) == 1 or not (faults := _faults(draw, right, others, _in_words)):
        return None
    truth = _regions(right, _in_words)
    method = (
        "Follow the branches to each leaf, and note which side of each cut it is on. Read each plot by its own axes."
    )
    return Worded(
        _SECTION,
        [
            "This tree divides the values of two predictors into regions. Its cuts are given as symbols.",
            "Determine which plot could show its regions.",
        ],
        [method, bullets(f"{name} has {region}." for name, region in truth.items())],
        Choice(as_map(right, key_across, CHOICE), f"Right. {method}"),
        [
            other.choice(
                as_map(other.root, across, CHOICE),
                f"Here {name} has {region}, but in the tree it has {truth[name]}.",
                across,
            )
            for other, across, (name, region) in zip(others, others_across, faults, strict=True)
        ],
        figures=[partial(as_tree, right)],
    )


def _as_set(root: Node, leaf: Node) -> str:
    """Each condition is maths of its own, so that a narrow line can break between them."""

    def sign(rule: Rule, strict: str, loose: str) -> str:
        inside = {rule.name: span(leaf, rule.name)[0] + 1}
        return loose if rule.holds({rule.name: rule.cut}) == rule.holds(inside) else strict

    conditions = []
    for name in PLANE:
        (low, high), symbol = _edges(root, leaf, name), "_".join(name)
        if high:
            floor = " ".join([str(low.cut), sign(low, "<", r"\le"), ""]) if low else ""
            conditions.append(" ".join([floor + symbol, sign(high, "<", r"\le"), str(high.cut)]))
        elif low:
            conditions.append(" ".join([symbol, sign(low, ">", r"\ge"), str(low.cut)]))
    return rf"${'_'.join(leaf.name)} = \{{X \mid {',$ $'.join(conditions)}\}}$"


def _listing(root: Node) -> str:
    return "  \n".join(_regions(root, _as_set).values())  # two spaces make a line break in Markdown


@family(PREDICTING, conceptual=True)
def regions_as_sets(draw: Draw) -> Draft | None:
    signs = draw.angle([["<="], ["<="], ["<="], SIGNS])
    right = _numbered(draw, 4, Style(signs, yes_left=draw.choice([True, False])))
    others = set_lookalikes(draw, right)
    if len(set(_predictors(right))) == 1 or not (faults := _faults(draw, right, others, _as_set)):
        return None
    truth = _regions(right, _as_set)
    method = (
        "A leaf's region meets each condition on its path that is answered yes, and the opposite of each that is "
        "answered no. The opposite of ≤ is >, and the opposite of < is ≥."
    )
    return Worded(
        _SECTION,
        ["This tree divides the values of two predictors into four regions.", "Determine which list gives them all."],
        [method, _listing(right)],
        Choice(_listing(right), f"Right. {method}"),
        [
            other.choice(_listing(other.root), f"This has {region}, but the tree has {truth[name]}.")
            for other, (name, region) in zip(others, faults, strict=True)
        ],
        open_ended=True,
        figures=[partial(as_tree, right)],
    )
