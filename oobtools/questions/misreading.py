"""The ways in which a drawn tree is misread."""

from collections.abc import Sequence
from dataclasses import replace

from oobtools.mistakes import Mistake, attribution, reading
from oobtools.questions.drafts import wrong
from oobtools.questions.question import Choice
from oobtools.questions.tree import Case, Node, Reader, Rule, Value


def wrong_at_cut(rule: Rule, case: Case) -> bool:
    return rule.goes_left(case) != rule.on_cut(case)


def wrong_branch(rule: Rule, case: Case) -> bool:
    return not rule.goes_left(case)


def by_habit(rule: Rule, case: Case) -> bool:
    """Every sign is taken for <, and every yes to be on the left."""
    return rule.holds(case) if rule.levels else int(case[rule.name]) < rule.cut


def wrong_branch_mistake(root: Node) -> Mistake:
    return attribution.BRANCHES_SWAPPED if root.rules()[0].yes_left else reading.YES_TAKEN_AS_LEFT


def _turns(roots: Sequence[Node], reader: Reader) -> list[bool]:
    """Where a reader sends each kind of value, at each rule."""

    def kinds(rule: Rule) -> Sequence[Value]:
        return roots[0].domain[rule.name] if rule.levels else (rule.cut - 1, rule.cut, rule.cut + 1)

    return [reader(rule, {rule.name: value}) for root in roots for rule in root.rules() for value in kinds(rule)]


def misreaders(*roots: Node) -> dict[Mistake, Reader]:
    """The ways to misread trees of one style.

    Habit is left out where it comes to just the same as a narrower mistake, as when every sign is ≤.
    """
    readers: dict[Mistake, Reader] = {
        reading.CUT_SENT_WRONG_WAY: wrong_at_cut,
        wrong_branch_mistake(roots[0]): wrong_branch,
    }
    if _turns(roots, by_habit) in [_turns(roots, reader) for reader in readers.values()]:
        return readers
    return {reading.READ_BY_HABIT: by_habit, **readers}


def blamed(choice: Choice, mistakes: Sequence[Mistake]) -> Choice:
    """A wrong choice, with the hint of each mistake that gives it put before its own reason."""
    if not mistakes:
        return choice
    hinted = wrong(choice.text, *mistakes)
    return replace(choice, why=f"{hinted.why} {choice.why}", mistake=hinted.mistake)


def misread_leaves(root: Node, case: Case) -> dict[Mistake, Node]:
    """The wrong leaf to which each mistake leads, if it leads to one."""
    reached = {mistake: root.leaf(case, reader) for mistake, reader in misreaders(root).items()}
    return {mistake: leaf for mistake, leaf in reached.items() if leaf is not root.leaf(case)}
