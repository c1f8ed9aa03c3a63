"""Chapter 3: OOB error for regression."""

import numpy as np

from oobtools.estimates import oob_regression
from oobtools.mistakes import Calculation, eligibility, regression
from oobtools.questions.calculations import bags
from oobtools.questions.drafts import Numeric, Worded
from oobtools.questions.draw import Draw
from oobtools.questions.question import Choice, family
from oobtools.questions.text import bullets, mean_of, num, numbered, table
from oobtools.questions.topics import REGRESSION

# With one case, the root of the squared error is just the size of the error, and there are no cases to pool.
_ONE_LOSS = Calculation(
    regression.MSE.right,
    {
        regression.ABSOLUTE_ERROR if mistake is regression.ROOT_TAKEN else mistake: compute
        for mistake, compute in regression.MSE.without(eligibility.POOLED).wrong.items()
    },
).also({eligibility.BAG_REVERSED: lambda y, inbag, predictions: (y[0] - predictions[inbag > 0].mean()) ** 2})


@family(REGRESSION)
def eligible_trees(draw: Draw) -> Worded | None:
    n, n_models = draw.integer(5, 7), 6
    inbag, case = draw.inbag(n, n_models), draw.integer(0, n - 1)
    omitted = inbag[case] == 0
    if not 2 <= omitted.sum() <= 4:
        return None

    def choice(chosen: np.ndarray) -> str:
        return numbered("tree", chosen).capitalize()

    def slip(chosen: np.ndarray) -> Choice:
        faults = [
            f"Tree {tree + 1} was fitted to case {case + 1}, so it must sit out."
            if chosen[tree]
            else f"Tree {tree + 1} never saw case {case + 1}, so it is eligible."
            for tree in np.flatnonzero(chosen != omitted)
        ]
        return Choice(choice(chosen), " ".join(faults))

    # The other sets are drawn as the key is, so that none of them is nearer to the rest.
    others = [row == 0 for row in draw.inbag(n, n_models) if 2 <= (row == 0).sum() <= 4 and any((row == 0) != omitted)]
    swapped = Choice(choice(~omitted), eligibility.BAG_REVERSED.hint, eligibility.BAG_REVERSED)
    return Worded(
        "eligible",
        [
            f"An actuary bags {n_models} trees on {n} claims.",
            bags.samples(inbag),
            f"Determine which trees are used for the out-of-bag prediction of case {case + 1}.",
        ],
        [
            "A tree is eligible for a case when its sample does not contain that case, not even once.",
            f"Case {case + 1} was drawn for {numbered('tree', ~omitted)}. That leaves {numbered('tree', omitted)}.",
        ],
        Choice(choice(omitted), f"Right. These are the trees whose samples omit case {case + 1}."),
        [swapped, *map(slip, others)],
    )


def _one_case(draw: Draw) -> tuple[dict[str, np.ndarray], list[str], str] | None:
    """The facts about one claim in a larger forest, the paragraphs that give them, and its OOB prediction."""
    inbag = draw.inbag(10, draw.integer(6, 8))[:1]
    y = draw.integers(14, 48, 1)
    # A deep tree's predictions are closer in bag than out of it.
    predictions = y + np.where(inbag > 0, draw.integers(-2, 2, *inbag.shape), draw.integers(-11, 11, *inbag.shape))
    eligible = inbag[0] == 0
    if not 2 <= eligible.sum() <= 4:
        return None
    given = [
        f"An actuary bags {inbag.size} regression trees. One claim in the training data cost {y[0]}. The table "
        "shows how often each tree's bootstrap sample drew this claim, and what the tree predicts for it.",
        table({"Tree": range(1, inbag.size + 1), "Times drawn": inbag[0], "Prediction": predictions[0]}),
    ]
    working = (
        f"The claim is out of bag for {numbered('tree', eligible)}. "
        f"Its OOB prediction is ${mean_of(predictions[0, eligible])}$."
    )
    return {"y": y, "inbag": inbag, "predictions": predictions}, given, working


@family(REGRESSION)
def oob_prediction(draw: Draw) -> Numeric | None:
    if not (drawn := _one_case(draw)):
        return None
    facts, given, working = drawn
    return Numeric(
        "oob-prediction",
        [*given, "Calculate the out-of-bag prediction for this claim."],
        ["Average the predictions of the trees that never drew the case, and of no others.", working],
        regression.PREDICTIONS,
        facts,
        places=1,
        at=(0,),
        slips=[bags.misjudged(**facts)],
    )


@family(REGRESSION)
def oob_loss(draw: Draw) -> Numeric | None:
    if not (drawn := _one_case(draw)):
        return None
    facts, given, working = drawn
    result = oob_regression(facts["y"], facts["inbag"], facts["predictions"])
    return Numeric(
        "oob-prediction",
        [*given, "Calculate this claim's squared error, as it enters the out-of-bag mean squared error."],
        [
            "Average the eligible trees' predictions first, and then square the one error.",
            working,
            f"The squared error is $({facts['y'][0]} - {num(result.predictions[0])})^2 = {num(result.error, 3)}$.",
        ],
        _ONE_LOSS,
        {**facts, "losses": result.losses},
        places=2,
        trap=eligibility.LOSSES_FIRST,
        slips=[bags.misjudged(**facts)],
    )


def _mse(draw: Draw, n: int, uncovered: int) -> Numeric | None:
    inbag = draw.inbag(n, 4)
    if (inbag > 0).all(axis=1).sum() != uncovered:
        return None
    y = draw.integer(14, 30) + np.array(draw.sample(range(20), n))
    # Every sample is shown, so the predictions must be ones that a tree could make. A fully grown tree gives
    # each case the cost of one that it was fitted to: the case's own, if it was drawn.
    predictions = np.array(
        [[y[case] if drawn[case] else draw.choice(y[drawn > 0]) for drawn in inbag.T] for case in range(n)]
    )
    result = oob_regression(y, inbag, predictions)
    steps = [
        f"Case {case + 1}: {numbered('tree', eligible)}, prediction ${mean_of(predictions[case, eligible])}$, "
        f"squared error {num(result.losses[case], 3)}."
        if eligible.any()
        else f"Case {case + 1} is in every sample. It has no OOB prediction, and leaves the average."
        for case, eligible in enumerate(inbag == 0)
    ]
    return Numeric(
        "never-oob" if uncovered else "oob-mse",
        [
            f"An actuary bags 4 fully grown regression trees on {n} claims with costs $y$.",
            bags.samples(inbag),
            "Columns T1 to T4 give the trees' predictions.",
            bags.by_tree(y, predictions),
            "Calculate the out-of-bag mean squared error." + f" {bags.UNCOVERED_RULE}" * bool(uncovered),
        ],
        [
            "Average each case's eligible predictions, square its error, then average over the covered cases.",
            bullets(steps),
            f"The {n - uncovered} squared errors add up to {num(np.nansum(result.losses), 3)}, "
            f"so the OOB MSE is {num(result.error, 3)}.",
        ],
        regression.MSE,
        {"y": y, "inbag": inbag, "predictions": predictions, "losses": result.losses},
        places=1,
        trap=eligibility.DIVIDED_BY_N if uncovered else eligibility.LOSSES_FIRST,
        slips=[bags.misjudged(inbag, y, predictions)],
    )


@family(REGRESSION)
def oob_mse(draw: Draw) -> Numeric | None:
    return _mse(draw, n=4, uncovered=0)


@family(REGRESSION, beyond_exam=True)
def oob_mse_uncovered(draw: Draw) -> Numeric | None:
    return _mse(draw, n=5, uncovered=draw.integer(1, 2))
