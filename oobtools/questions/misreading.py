"""The ways in which a drawn tree is misread."""

from oobtools.mistakes import Mistake, attribution, reading
from oobtools.questions.tree import Case, Node, Reader, Rule


def wrong_at_cut(rule: Rule, case: Case) -> bool:
    return rule.goes_left(case) != rule.on_cut(case)


def wrong_branch(rule: Rule, case: Case) -> bool:
    return not rule.goes_left(case)


def by_habit(rule: Rule, case: Case) -> bool:
    """Every sign is taken for <, and every yes to be on the left."""
    return rule.holds(case) if rule.levels else int(case[rule.name]) < rule.cut


def wrong_branch_mistake(root: Node) -> Mistake:
    return attribution.BRANCHES_SWAPPED if root.rules()[0].yes_left else reading.YES_TAKEN_AS_LEFT


def misreaders(root: Node) -> dict[Mistake, Reader]:
    """Where two of them give one answer, the earlier is the likelier cause."""
    return {
        reading.CUT_SENT_WRONG_WAY: wrong_at_cut,
        reading.READ_BY_HABIT: by_habit,
        wrong_branch_mistake(root): wrong_branch,
    }


def misread_leaves(root: Node, case: Case) -> dict[Mistake, Node]:
    """The wrong leaf to which each mistake leads, if it leads to one."""
    reached = {mistake: root.leaf(case, reader) for mistake, reader in misreaders(root).items()}
    return {mistake: leaf for mistake, leaf in reached.items() if leaf is not root.leaf(case)}
