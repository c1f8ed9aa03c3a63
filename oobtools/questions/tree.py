"""Random binary trees for questions, in the several styles in which trees are written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod

from oobtools.questions.draw import Draw
from oobtools.questions.text import listed

Value = int | str
Case = Mapping[str, Value]
# The levels of each category, or a range for a number. A range's steps are the bands between the possible cuts.
Domain = Mapping[str, Sequence[Value]]

POLICIES: Domain = {
    "Age": range(25, 70, 5),
    "Power": range(70, 170, 10),
    "Area": ("city", "rural", "town"),
    "Cover": ("basic", "full"),
}
SIGNS = ("<", "≤", ">", "≥")


@dataclass(frozen=True)
class Style:
    """How a tree is written. Each split on a number takes one of `signs`, and each on a category takes `among`."""

    signs: Sequence[str] = ("<",)
    yes_left: bool = True
    among: str = "is"


PLAIN = Style()


def any_style(draw: Draw) -> Style:
    """Yes is on either side. One tree in three keeps to one sign."""
    return Style(draw.choice([SIGNS, SIGNS, [draw.choice(SIGNS)]]), yes_left=draw.choice([True, False]))


@dataclass(frozen=True)
class Rule:
    """A test of a number against a `cut`, or of whether a category is among `levels`. A `symbol` hides the cut."""

    name: str
    sign: str
    yes_left: bool
    cut: int = 0
    levels: tuple[Value, ...] = ()
    symbol: str = ""

    def __str__(self) -> str:
        levels = ("," if self.sign == "=" else " or ").join(map(str, self.levels))
        return f"{self.name} {self.sign} {levels or self.symbol or self.cut}"

    @property
    def smaller_left(self) -> bool:
        return self.goes_left({self.name: self.cut - 1})

    def on_cut(self, case: Case) -> bool:
        return not self.levels and case[self.name] == self.cut

    def holds(self, case: Case) -> bool:
        if self.levels:
            return case[self.name] in self.levels
        if self.on_cut(case):
            return self.sign not in ("<", ">")
        return (int(case[self.name]) < self.cut) == self.sign.startswith(("<", "≤"))

    def goes_left(self, case: Case) -> bool:
        return self.holds(case) == self.yes_left

    def sides(self, domain: Domain) -> list[Domain]:
        """The parts of a domain that go left and right."""
        values = domain[self.name]
        parts: list[Sequence[Value]]
        if isinstance(values, range):
            below = sum(value < self.cut for value in values)
            parts = [values[:below], values[below:]] if self.smaller_left else [values[below:], values[:below]]
        else:
            parts = [
                [level for level in values if self.goes_left({self.name: level}) == left] for left in (True, False)
            ]
        return [{**domain, self.name: part} for part in parts]


# Whether someone sends a case left at a rule.
Reader = Callable[[Rule, Case], bool]


@dataclass(frozen=True, eq=False)
class Node:
    """`domain` holds the cases that reach it, and `children` are as drawn. A leaf has no rule, but may be named."""

    domain: Domain
    rule: Rule | None = None
    children: tuple["Node", ...] = ()
    name: str = ""

    def nodes(self) -> list["Node"]:
        """Each node before its children, and left before right."""
        return [self, *(node for child in self.children for node in child.nodes())]

    def leaves(self) -> list["Node"]:
        return [node for node in self.nodes() if not node.children]

    def splits(self) -> list["Node"]:
        return [node for node in self.nodes() if node.children]

    def rules(self) -> list[Rule]:
        return [node.rule for node in self.nodes() if node.rule]

    def path(self, case: Case, reader: Reader = Rule.goes_left) -> list["Node"]:
        if not self.rule:
            return [self]
        return [self, *self.children[not reader(self.rule, case)].path(case, reader)]

    def leaf(self, case: Case, reader: Reader = Rule.goes_left) -> "Node":
        return self.path(case, reader)[-1]

    def asked(self, case: Case) -> list[Rule]:
        return [node.rule for node in self.path(case) if node.rule]

    def route(self, case: Case) -> str:
        """The answer to each rule on the way down, such as "Age < 40: no; Area is city: yes"."""
        return "; ".join(f"{rule}: {'yes' if rule.holds(case) else 'no'}" for rule in self.asked(case))

    def wrong_turn(self, case: Case, leaf: "Node") -> str:
        """Where the way to another leaf parts from this case's."""
        rule = [node.rule for node in self.path(case) if node.rule and leaf in node.leaves()][-1]
        answer, side = "yes" if rule.holds(case) else "no", "left" if rule.goes_left(case) else "right"
        return f"At “{rule}”, a value of {case[rule.name]} gives {answer}, and goes {side}."

    def case(self, draw: Draw) -> dict[str, Value]:
        """A case that reaches this node, and is on no cut."""
        return {
            name: draw.choice(values) + draw.integer(1, values.step - 1)
            if isinstance(values, range)
            else draw.choice(values)
            for name, values in self.domain.items()
        }

    def case_for(self, draw: Draw, leaf: "Node") -> dict[str, Value]:
        """A case that reaches one of this tree's leaves. If it can be exactly on a cut, it usually is."""
        case = leaf.case(draw)
        moved = [{**case, rule.name: rule.cut} for rule in self.asked(case) if not rule.levels]
        on_cut = [each for each in moved if self.leaf(each) is leaf]
        wanted = draw.choice([True, True, False])
        return draw.choice(on_cut) if on_cut and wanted else case

    def rebuilt(self, change: Callable[["Node"], "Node"], domain: Domain | None = None) -> "Node":
        """The tree with `change` made to each of its nodes. That may leave a leaf which no case reaches."""
        node, domain = change(self), domain or self.domain
        sides = node.rule.sides(domain) if node.rule else []
        children = tuple(child.rebuilt(change, side) for child, side in zip(node.children, sides, strict=True))
        return replace(node, domain=domain, children=children)


def grow(draw: Draw, domain: Domain, n_leaves: int, style: Style = PLAIN) -> Node:
    """A tree in which some case reaches every leaf."""
    if n_leaves == 1:
        return Node(domain)
    name = draw.choice(name for name, values in domain.items() if len(values) > 1)
    values = domain[name]
    n_first = draw.integer(1, len(values) - 1)
    if isinstance(values, range):
        rule = Rule(name, draw.choice(style.signs), style.yes_left, cut=values[n_first])
    else:
        rule = Rule(name, style.among, style.yes_left, levels=tuple(sorted(draw.sample(values, n_first))))
    left, right = rule.sides(domain)
    room = [prod(map(len, side.values())) for side in (left, right)]
    on_left = draw.integer(max(1, n_leaves - room[1]), min(n_leaves - 1, room[0]))
    return Node(domain, rule, (grow(draw, left, on_left, style), grow(draw, right, n_leaves - on_left, style)))


def described(case: Case) -> str:
    return listed(f"{name} = {value}" for name, value in case.items())
