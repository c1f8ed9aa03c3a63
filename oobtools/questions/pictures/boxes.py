"""Chapter 15: predicting from a tree as R's rpart.plot draws it."""

from functools import partial
from itertools import pairwise

from oobtools.mistakes import attribution, reading
from oobtools.questions.drafts import Cause, Worded, wrong
from oobtools.questions.draw import Draw
from oobtools.questions.drawing.trees import draw_boxes
from oobtools.questions.misreading import misread_leaves
from oobtools.questions.question import Choice, Draft, family
from oobtools.questions.text import rounded
from oobtools.questions.topics import PREDICTING
from oobtools.questions.tree import POLICIES, Node, Style, described, grow

_RPART = Style(("<", ">="), among="=")
_LEAVES = 5
_LETTERS = 14  # in a rule that fits between its neighbours


def _shares(draw: Draw, root: Node) -> dict[Node, int]:
    """The percentage of the training cases in each node. No leaf has under 6."""
    spare = 100 - 6 * _LEAVES
    ends = [0, *sorted(draw.integer(0, spare) for _ in range(_LEAVES - 1)), spare]
    own = {leaf: 6 + end - start for leaf, (start, end) in zip(root.leaves(), pairwise(ends), strict=True)}
    return {node: sum(own[leaf] for leaf in node.leaves()) for node in root.nodes()}


def _values(draw: Draw, root: Node, shares: dict[Node, int]) -> dict[Node, int]:
    """The mean in each node. They are of a size with the shares, so that a share can pass for one."""
    own = dict(zip(root.leaves(), draw.sample(range(10, 70), _LEAVES), strict=True))
    totals = {node: sum(own[leaf] * shares[leaf] for leaf in node.leaves()) for node in root.nodes()}
    return {node: int(rounded(total / shares[node], 0)) for node, total in totals.items()}


@family(PREDICTING)
def rpart_prediction(draw: Draw) -> Draft | None:
    root = grow(draw, POLICIES, _LEAVES, _RPART)
    if any(len(str(node.rule)) > _LETTERS for node in root.splits()):
        return None
    leaf = draw.choice(root.leaves())
    case = root.case_for(draw, leaf)
    if not any(rule.sign == ">=" for rule in root.asked(case)):
        return None
    shares = _shares(draw, root)
    # rpart puts the lower mean on the left, and turns the sign to suit.
    tries = (_values(draw, root, shares) for _ in range(50))
    pairs = [node.children for node in root.splits()]
    values = next((each for each in tries if all(each[left] < each[right] for left, right in pairs)), None)
    if not values or len({*values.values(), shares[leaf]}) <= len(values):
        return None
    named: dict[Cause, int] = {cause: values[other] for cause, other in misread_leaves(root, case).items()}
    named[reading.SHARE_FOR_VALUE] = shares[leaf]
    named[attribution.STOPPED_BEFORE_LEAF] = values[root.path(case)[-2]]
    slips: dict[Cause, int] = {
        f"The policy doesn't reach the leaf with {values[other]}. {root.wrong_turn(case, other)}": values[other]
        for other in draw.shuffled(root.leaves())
        if other is not leaf
    }
    route = f"{root.route(case)}. The upper number in that leaf's box is {values[leaf]}."
    return Worded(
        "rpart-plot",
        [
            "This regression tree predicts the number of days taken to settle a claim. It is drawn in the manner of "
            "R's `rpart.plot`, so the yes and no at the top hold for every split.",
            f"Determine the prediction for a claim on a policy with {described(case)}.",
        ],
        [
            "Go left for yes and right for no, down to a leaf. A box shows its node's mean, and under that its share "
            "of the training cases.",
            route,
        ],
        Choice(str(values[leaf]), f"Right. {route}"),
        [wrong(str(value), cause) for cause, value in (named | slips).items()],
        order=[str(value) for value in range(101)],
        open_ended=True,
        figures=[partial(draw_boxes, root, {node: (str(values[node]), f"{shares[node]}%") for node in values})],
    )
