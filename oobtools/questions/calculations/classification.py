"""Chapter 4: OOB error for classification."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from oobtools.estimates import oob_classification
from oobtools.mistakes import Calculation, Mistake, classification, eligibility
from oobtools.questions.calculations import bags
from oobtools.questions.drafts import Numeric, Worded
from oobtools.questions.drafts import wrong as wrong_choice
from oobtools.questions.draw import Draw
from oobtools.questions.question import Choice, family
from oobtools.questions.slips import Facts, changed
from oobtools.questions.text import bullets, mean_of, num, numbered, table
from oobtools.questions.topics import CLASSIFICATION

_CLASSES = [("lapse", "L", "renewal", "R"), ("fraud", "F", "genuine", "G"), ("claim", "C", "no claim", "N")]


def _classes(draw: Draw) -> tuple[list[str], str]:
    """The two labels in their tie order, and what they stand for."""
    first, a, second, b = draw.choice(_CLASSES)
    return draw.shuffled([a, b]), f"{first} ({a}) or {second} ({b})"


def _tally(votes: np.ndarray, tie_order: list[str]) -> str:
    first, second = (int((votes == label).sum()) for label in tie_order)
    if not first + second:
        return "no eligible tree, so no OOB prediction"
    verdict = f"a tie, which goes to {tie_order[0]}" if first == second else f"so {tie_order[first < second]}"
    return f"{first} for {tie_order[0]} and {second} for {tie_order[1]}, {verdict}"


def _misjudged_cases(losses: np.ndarray) -> dict[str, Facts]:
    """The losses of a reader who miscounts the votes on one, two or three cases."""
    slips: dict[str, Facts] = {}
    for loss, said, truly in ((0, "wrong", "right"), (1, "right", "wrong")):
        cases = np.flatnonzero(losses == loss)
        for size in range(1, min(len(cases), 3) + 1):
            chosen = np.isin(range(len(losses)), cases[:size])
            reason = (
                f"This counts, say, {numbered('case', chosen)} as {said}, though the eligible trees vote {truly}ly."
            )
            slips[reason] = {"losses": np.where(chosen, 1 - loss, losses)}
    return slips


def _error_rate(draw: Draw, n: int, uncovered: int) -> Numeric | None:
    inbag = draw.inbag(n, 5)
    if (inbag > 0).all(axis=1).sum() != uncovered:
        return None
    tie_order, meaning = _classes(draw)
    truth = draw.integers(0, 1, n)
    # A tree can't vote for a class that its sample lacks.
    if any(len(set(truth[drawn > 0])) == 1 for drawn in inbag.T):
        return None
    # A deep tree nearly always gets its own cases right.
    wrong = draw.integers(0, 9, n, 5) < np.where(inbag > 0, 1, draw.integer(3, 6))
    y, votes = np.array(tie_order)[truth], np.array(tie_order)[truth[:, None] ^ wrong]
    result = oob_classification(y, inbag, votes, classes=tie_order, tie_order=tie_order)
    errors, covered = int(np.nansum(result.losses)), n - uncovered
    if errors >= covered / 2:  # No better than tossing a coin.
        return None
    verdicts = {0.0: ": right", 1.0: ": wrong"}
    return Numeric(
        "error-rate",
        [
            f"An actuary bags 5 trees on {n} cases, each with a true class $y$ of {meaning}. "
            f"Columns T1 to T5 give their votes. {bags.BRACKETS}",
            bags.by_tree(y, bags.bracketed(votes, inbag)),
            f"Calculate the out-of-bag error rate by majority vote. A tied vote goes to {tie_order[0]}."
            + f" {bags.UNCOVERED_RULE}" * bool(uncovered),
        ],
        [
            "Each covered case gets one prediction, from its eligible trees' votes. Find the share that are wrong.",
            bullets(
                f"Case {case + 1}: {_tally(votes[case, eligible], tie_order)}{verdicts.get(result.losses[case], '')}."
                for case, eligible in enumerate(inbag == 0)
            ),
            f"The error rate is ${errors}/{covered} = {num(result.error)}$.",
        ],
        _RATE,
        {"y": y, "inbag": inbag, "votes": votes, "tie_order": tie_order, "losses": result.losses},
        places=3,
        high=1,
        trap=eligibility.DIVIDED_BY_N if uncovered else None,
        slips=[changed(lambda: _misjudged_cases(result.losses))],
    )


def _rate_after(mistake: Mistake) -> Callable[..., float]:
    def rate(y: np.ndarray, inbag: np.ndarray, votes: np.ndarray, tie_order: list[str]) -> float:
        predicted = classification.PREDICTIONS.wrong[mistake](inbag, votes, tie_order)
        return np.nanmean(classification.zero_one(y, predicted))

    return rate


# A mistake in the predictions carries through to the error rate.
_RATE = Calculation(
    classification.ERROR_RATE.right,
    {
        **{mistake: _rate_after(mistake) for mistake in classification.PREDICTIONS.wrong},
        **classification.ERROR_RATE.wrong,
    },
)


def _three_predictions(
    draw: Draw,
    label: str,
    stem: list[str],
    solution: list[str],
    calculation: Calculation,
    trap: Mistake,
    facts: dict[str, Any],
) -> Worded | None:
    """Ask for the classes of three cases. The choices are any five of the eight possible lists."""
    right = tuple(calculation.answer(**facts))
    results = {mistake: tuple(result) for mistake, result in calculation.wrong_answers(**facts).items()}
    if results[trap] == right:
        return None
    lists = list(product(sorted(facts["tie_order"]), repeat=3))

    def choice(classes: tuple[str, ...]) -> Choice:
        if causes := [mistake for mistake, result in results.items() if result == classes]:
            return wrong_choice(", ".join(classes), *causes)
        cases = [case for case in range(3) if classes[case] != right[case]]
        steps = solution[1].splitlines()
        return Choice(", ".join(classes), " ".join(steps[case].removeprefix("- ") for case in cases))

    return Worded(
        label,
        stem,
        [*solution, f"The predictions are {', '.join(right)}."],
        Choice(", ".join(right), f"Right. {solution[0]}"),
        [choice(classes) for classes in [results[trap], *draw.shuffled(lists)] if classes != right],
        order=[", ".join(classes) for classes in lists],
    )


def _by_case(cells: np.ndarray) -> str:
    return table({"Tree": range(1, cells.shape[1] + 1), **{f"Case {case}": row for case, row in enumerate(cells, 1)}})


@family(CLASSIFICATION)
def oob_votes(draw: Draw) -> Worded | None:
    inbag = draw.inbag(8, 7)[:3]
    if ((inbag == 0).sum(axis=1) < 2).any():
        return None
    tie_order, meaning = _classes(draw)
    votes = np.array(tie_order)[draw.integers(0, 1, 3, 7)]
    trap = draw.choice([classification.TIE_RULE_IGNORED, eligibility.IN_BAG_LET_IN])
    return _three_predictions(
        draw,
        "ties" if trap is classification.TIE_RULE_IGNORED else "votes",
        [
            f"Seven bagged trees classify cases as {meaning}. The table gives their votes on three of the "
            f"training cases. {bags.BRACKETS}",
            _by_case(bags.bracketed(votes, inbag)),
            f"Determine the out-of-bag predictions for cases 1, 2 and 3 by majority vote. "
            f"A tied vote goes to {tie_order[0]}.",
        ],
        [
            "Count only the votes of trees that did not see the case, and settle a tie by the stated rule.",
            bullets(
                f"Case {case + 1}: {_tally(votes[case, eligible], tie_order)}."
                for case, eligible in enumerate(inbag == 0)
            ),
        ],
        classification.PREDICTIONS,
        trap,
        {"inbag": inbag, "votes": votes, "tie_order": tie_order},
    )


@family(CLASSIFICATION)
def votes_or_probabilities(draw: Draw) -> Worded | None:
    # Three eligible trees and no probability of one half, so that no vote is tied.
    inbag = np.array([draw.shuffled([0, 0, 0, 1, 1, 1]) for _ in range(3)])
    tenths = np.reshape([draw.choice([0, 1, 2, 3, 4, 6, 7, 8, 9, 10]) for _ in range(inbag.size)], inbag.shape)
    if (np.where(inbag == 0, tenths, 0).sum(axis=1) == 15).any():
        return None
    (first, second), meaning = _classes(draw)
    probabilities, by_vote = tenths / 10, draw.choice([True, False])
    eligible = probabilities[inbag == 0].reshape(3, 3)
    if by_vote:
        rule = "Each tree votes for its more probable class, and the majority wins."
        steps = [_tally(np.where(row > 0.5, first, second), [first, second]) for row in eligible]
    else:
        rule = "The trees' probabilities are averaged, and the more probable class wins."
        steps = [f"${mean_of(row)}$, so {first if row.mean() > 0.5 else second}" for row in eligible]
    return _three_predictions(
        draw,
        "probabilities",
        [
            f"Six bagged trees classify cases as {meaning}. The table gives each tree's probability of class "
            f"{first} for three of the training cases. {bags.BRACKETS}",
            _by_case(bags.bracketed(probabilities, inbag)),
            f"{rule} Determine the out-of-bag predictions for cases 1, 2 and 3.",
        ],
        [
            f"Only the eligible trees take part. {rule}",
            bullets(f"Case {case}: {step}." for case, step in enumerate(steps, 1)),
        ],
        classification.BY_VOTE if by_vote else classification.BY_PROBABILITY,
        classification.PROBABILITIES_FOR_VOTES if by_vote else classification.VOTES_FOR_PROBABILITIES,
        {"inbag": inbag, "probabilities": probabilities, "tie_order": [first, second]},
    )


@family(CLASSIFICATION)
def oob_error_rate(draw: Draw) -> Numeric | None:
    # With 8 or 10 cases, the key would be the roundest of the choices.
    return _error_rate(draw, n=draw.choice([7, 9, 11]), uncovered=0)


@family(CLASSIFICATION, beyond_exam=True)
def oob_error_rate_uncovered(draw: Draw) -> Numeric | None:
    return _error_rate(draw, n=draw.integer(8, 9), uncovered=draw.integer(1, 2))
