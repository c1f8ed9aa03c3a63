"""Chapter 17: predicting from a few drawn trees, bagged or boosted."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean, median

from oobtools.mistakes import ensembles, learning
from oobtools.questions.drafts import Cause, Worked
from oobtools.questions.draw import Draw
from oobtools.questions.drawing.svg import PANEL
from oobtools.questions.drawing.trees import draw_tree
from oobtools.questions.misreading import misreaders
from oobtools.questions.question import Draft, family
from oobtools.questions.text import added, bullets, mean_of, num, signed
from oobtools.questions.topics import ENSEMBLES
from oobtools.questions.tree import POLICIES, Node, any_style, described, grow


def _residual_means(draw: Draw, mean: float) -> list[int]:
    """A boosted stump's two leaves. They lie on either side of the mean of the residuals that it is fitted to."""
    return [round(mean) - draw.integer(10, 90), round(mean) + draw.integer(10, 90)]


@family(ENSEMBLES)
def drawn_ensemble(draw: Draw) -> Draft:
    # The exam's boosted models seldom say where they start.
    kind = draw.angle(["bagged"] * 4 + ["from zero"] * 4 + ["from the mean"])
    boosted, shrinkage, mean = kind != "bagged", draw.choice([0.1, 0.2, 0.4]), draw.integer(300, 600, 10)
    start = mean if kind == "from the mean" else 0
    style = any_style(draw)
    roots = [grow(draw, POLICIES, 2, style) for _ in range(4)]
    values: dict[Node, int] = {}
    for earlier, root in enumerate(roots):
        unexplained = (mean - start) * (1 - shrinkage) ** earlier
        pair = _residual_means(draw, unexplained) if boosted else draw.sample(range(200, 800, 10), 2)
        values |= dict(zip(root.leaves(), draw.shuffled(pair), strict=True))
    case = roots[0].case(draw)
    if cuts := [rule for root in roots for rule in root.rules() if not rule.levels]:
        rule = draw.choice(cuts)
        case[rule.name] = draw.choice([rule.cut, case[rule.name]])
    reached = [values[root.leaf(case)] for root in roots]
    combine: Callable[[Sequence[int]], float] = (lambda terms: start + shrinkage * sum(terms)) if boosted else fmean
    wrong: dict[Cause, float] = {
        mistake: combine([values[root.leaf(case, reader)] for root in roots])
        for mistake, reader in misreaders(*roots).items()
    }
    slips = {}
    for place, root in enumerate(roots):
        other = next(leaf for leaf in root.leaves() if leaf is not root.leaf(case))
        reason = f"This takes the wrong leaf of tree {place + 1}. {root.wrong_turn(case, other)}"
        slips[reason] = combine([*reached[:place], values[other], *reached[place + 1 :]])
    if boosted:
        given = (
            f"A boosted model of claim cost {f'starts from {start}, and ' if start else ''}has shrinkage "
            f"$\\lambda = {shrinkage}$. Its four trees are shown as they were fitted to the residuals, "
            "before shrinkage."
        )
        method = r"Find the policy's leaf in each tree. Add $\lambda$ times each of those values to the starting value."
        if not start:
            method += " None is given, so the model starts from 0."
            reason = "This starts from the whole of the first tree. The model starts from 0, and every tree is shrunk."
            wrong[reason] = reached[0] + shrinkage * sum(reached[1:])
        working = f"{start} + {shrinkage}[{added(reached)}] = {num(combine(reached))}"
        wrong[ensembles.NO_SHRINKAGE] = start + sum(reached)
        wrong[learning.AVERAGED_FOR_BOOSTED] = start + fmean(reached)
        wrong[ensembles.RESIDUAL_REVERSED] = start - shrinkage * sum(reached)
    else:
        given = "A bagged model of claim cost is made of these four trees, each fitted to its own bootstrap sample."
        method, working = "Find the policy's leaf in each tree, and average those predictions.", mean_of(reached)
        wrong[learning.ADDED_FOR_BAGGED] = sum(reached)
        wrong["This is the median of the trees' predictions. Bagging takes their mean."] = median(reached)
        wrong["This averages all eight leaves. Each tree gives only the leaf that the policy reaches."] = fmean(
            values.values()
        )
    labels = {leaf: signed(value) for leaf, value in values.items()}
    steps = (f"Tree {k}. {root.route(case)}. It gives {labels[root.leaf(case)]}." for k, root in enumerate(roots, 1))
    return Worked(
        "boosting-by-hand" if boosted else "telling-apart",
        [given, f"Calculate the model's prediction for a policy with {described(case)}."],
        [method, bullets(steps), f"The prediction is ${working}$."],
        combine(reached),
        wrong,
        slips,
        places=1,
        figures=[partial(draw_tree, root, labels, PANEL, f"Tree {k}") for k, root in enumerate(roots, 1)],
    )
