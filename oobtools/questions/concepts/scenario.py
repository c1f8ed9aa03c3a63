"""Short scenarios. The options are fixed, and each has its own cases, so any of them may be the key.

In a case, «these marks» go round the words that decide it. They are shown only in the explanations.
"""

import re
from itertools import cycle
from typing import NotRequired, TypedDict

from oobtools.questions.drafts import Worded
from oobtools.questions.draw import Draw
from oobtools.questions.question import Choice, Writer


class Case(TypedDict):
    """`reason` says why its option answers this case, and `section` teaches that."""

    section: str
    text: str
    reason: str


class Option(TypedDict):
    """`means` says when the option is right, for a reader who chose it wrongly."""

    text: str
    means: str
    cases: list[Case]


class ScenarioBank(TypedDict):
    topic: str
    beyond_exam: bool
    primer: NotRequired[bool]
    opening: NotRequired[str]
    targets: NotRequired[list[str]]
    ask: str
    options: list[Option]


def scenario_writer(bank: ScenarioBank) -> Writer:
    # A case keeps its one target. With another noun it would pass for a question that the reader hasn't seen.
    cases = (case["text"] for option in bank["options"] for case in option["cases"])
    targets = dict(zip(cases, cycle(bank.get("targets", [""])), strict=False))

    def write(draw: Draw) -> Worded:
        right, *wrong = draw.shuffled(bank["options"])
        case = draw.choice(right["cases"])
        opening = bank.get("opening", "").format(target=targets[case["text"]])
        before, clue, after = re.split("[«»]", case["text"])
        return Worded(
            case["section"],
            [f"{opening} {before}{clue}{after}".strip(), bank["ask"]],
            [f"The deciding words are “{clue}”.", case["reason"]],
            Choice(right["text"], f"Right. {case['reason']}"),
            [Choice(option["text"], f"{option['means']} That does not fit “{clue}”.") for option in wrong],
        )

    return write
