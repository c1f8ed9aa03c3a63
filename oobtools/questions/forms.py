"""The exam's favourite forms: which of I, II and III; the odd sentence out; an order; and which curve is which."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, compress, permutations

from oobtools.mistakes import Mistake
from oobtools.questions.drafts import Worded, not_given
from oobtools.questions.draw import Draw
from oobtools.questions.question import N_CHOICES, Choice, Draft, Layout, Plan
from oobtools.questions.text import listed

NUMERALS = ("I", "II", "III")
NONE_TRUE = "None of them is true."
_LETTERS = "ABCDE"
Figures = Sequence[Callable[[], str]]
Pattern = tuple[int, ...]
_PATTERNS: list[Pattern] = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (1, 0, 1), (0, 1, 1), (1, 1, 1)]
# The two sets of four after which the exam puts "not given".
_OPEN_ENDED = [[pattern for pattern in _PATTERNS if sum(pattern) % 2 == odd] for odd in (0, 1)]


@dataclass(frozen=True)
class Claim:
    """One of I, II and III, or a sentence that is itself a choice.

    Attributes:
        holds: Whether the answer names it.
        verdict: What follows its numeral in the solution, if not "is true" or "is false".
        label: The section that settles it, if not the problem's own.
        mistake: The one made by a reader who misjudges it.
    """

    holds: bool
    reason: str
    verdict: str = ""
    label: str = ""
    mistake: Mistake | None = None

    def judged(self, numeral: str) -> str:
        return f"{numeral} {self.verdict or ('is true' if self.holds else 'is false')}"

    def explained(self, numeral: str) -> str:
        return f"**{self.judged(numeral)}.** {self.reason}"


@dataclass(frozen=True)
class _WhichOf(Draft):
    claims: Sequence[Claim]

    def lay_out(self, draw: Draw, plan: Plan) -> Layout | None:
        truth = tuple(int(claim.holds) for claim in self.claims)
        if plan.open_ended:
            offered = draw.choice(_OPEN_ENDED)
        else:
            others = draw.sample((pattern for pattern in _PATTERNS if pattern != truth), N_CHOICES - 1)
            offered = sorted([truth, *others], key=_PATTERNS.index)
        if [*offered, truth].index(truth) != plan.answer:
            return None
        verdicts = listed(claim.judged(numeral) for numeral, claim in zip(NUMERALS, self.claims, strict=True))
        right = Choice(_named(truth), f"Right. {verdicts}.", labels=self._labels(self.claims))
        choices = [right if pattern == truth else self._wrong(pattern) for pattern in offered]
        return Layout([*choices, not_given(right, plan)] if plan.open_ended else choices)

    def _wrong(self, pattern: Pattern) -> Choice:
        judged = zip(NUMERALS, self.claims, pattern, strict=True)
        misjudged = {numeral: claim for numeral, claim, said in judged if said != claim.holds}
        # Not every pattern is offered, so a choice with several faults doesn't show which of them the reader holds.
        first, *others = misjudged.values()
        return Choice(
            _named(pattern),
            " ".join(claim.explained(numeral) for numeral, claim in misjudged.items()),
            None if others else first.mistake,
            self._labels(list(misjudged.values())),
        )

    def _labels(self, claims: Sequence[Claim]) -> list[str]:
        return [claim.label or self.label for claim in claims]


def _named(pattern: Pattern) -> str:
    if not any(pattern):
        return "None of them"
    return listed(compress(NUMERALS, pattern)) + ("" if all(pattern) else " only")


def in_numerals(texts: Sequence[str]) -> list[str]:
    return [f"**{numeral}.** {text}" for numeral, text in zip(NUMERALS, texts, strict=True)]


def which_of(
    label: str, stem: Sequence[str], claims: Sequence[Claim], method: str = "", figures: Figures = ()
) -> Draft:
    """Which of I, II and III hold? Each should hold half of the time, or a guesser gains."""
    steps = [claim.explained(numeral) for numeral, claim in zip(NUMERALS, claims, strict=True)]
    return _WhichOf(label, stem, [method, *steps] if method else steps, claims, figures=figures)


@dataclass(frozen=True)
class _Sentences(Draft):
    """Each choice is a sentence, and they are already in order."""

    choices: Sequence[Choice]
    answer: int

    def lay_out(self, draw: Draw, plan: Plan) -> Layout | None:
        return Layout(self.choices) if plan.answer == self.answer else None


def _verdicts(claims: Mapping[str, Claim]) -> list[str]:
    return [claim.explained(f"({letter})") for letter, claim in zip(_LETTERS, claims.values(), strict=False)]


def not_true(stem: Sequence[str], claims: Mapping[str, Claim]) -> Draft:
    """Which sentence is not true? `claims` has five, in order, and just one is false.

    A wrong choice names no mistake: to doubt one sentence is not to believe another.
    """
    ((answer, false),) = ((index, claim) for index, claim in enumerate(claims.values()) if not claim.holds)
    choices = [
        Choice(text, f"This is true. {claim.reason}", labels=[claim.label, false.label])
        if claim.holds
        else Choice(text, f"Right. This is false. {claim.reason}")
        for text, claim in claims.items()
    ]
    return _Sentences(false.label, stem, _verdicts(claims), choices, answer)


def one_true(stem: Sequence[str], claims: Mapping[str, Claim]) -> Draft:
    """Which sentence is true, if any? `claims` has four, in order, and at most one is true."""
    true = [claim for claim in claims.values() if claim.holds]
    missed = [claim.label for claim in true]
    choices = [
        Choice(text, f"Right. {claim.reason}")
        if claim.holds
        else Choice(text, f"This is false. {claim.reason}", claim.mistake, [claim.label, *missed])
        for text, claim in claims.items()
    ]
    if not true:
        labels = [claim.label for claim in claims.values()]
        none = Choice(NONE_TRUE, "Right. All four are false.", labels=labels)
        return _Sentences(labels[0], stem, _verdicts(claims), [*choices, none], len(choices))
    (key,) = true
    answer = list(claims.values()).index(key)
    none = Choice(NONE_TRUE, f"({_LETTERS[answer]}) is true. {key.reason}")
    return _Sentences(key.label, stem, _verdicts(claims), [*choices, none], answer)


def ordering(
    draw: Draw,
    label: str,
    stem: Sequence[str],
    solution: Sequence[str],
    sizes: Sequence[float],
    why_below: Callable[[int, int], str],
    figures: Figures = (),
) -> Worded:
    """Put I, II and III in order of `sizes`. `why_below(a, b)` says why item a comes before item b."""
    orders = {" < ".join(NUMERALS[item] for item in order): order for order in permutations(range(3))}
    faults = {
        text: [(b, a) for a, b in combinations(order, 2) if sizes[a] > sizes[b]] for text, order in orders.items()
    }
    (right,) = (text for text in orders if not faults[text])
    return Worded(
        label,
        stem,
        [*solution, f"So the order is {right}."],
        Choice(right, f"Right. The order is {right}."),
        [
            Choice(text, " ".join(why_below(*pair) for pair in faults[text]))
            for text in draw.shuffled(orders)
            if text != right
        ],
        order=list(orders),
        open_ended=True,
        figures=figures,
    )


def matching(
    label: str, stem: Sequence[str], truth: Mapping[str, tuple[str, str]], draw: Draw, figures: Figures
) -> Worded:
    """Say what each curve is. `truth` gives, for each curve's letter, what it is and how to tell."""
    meanings = [meaning for meaning, _ in truth.values()]
    reasons = [f"{letter} is {meaning}. {how}" for letter, (meaning, how) in truth.items()]

    def text(order: Sequence[str]) -> str:
        lines = (f"{letter}: {meaning}" for letter, meaning in zip(truth, order, strict=True))
        return ";  \n".join(lines)  # two spaces make a line break in Markdown

    def choice(order: Sequence[str]) -> Choice:
        said = zip(truth.items(), order, strict=True)
        missed = [
            f"{letter} is {meant}, not {guess}. {how}" for (letter, (meant, how)), guess in said if guess != meant
        ]
        return Choice(text(order), " ".join(missed))

    return Worded(
        label,
        stem,
        [*reasons, f"{text(meanings)}."],
        Choice(text(meanings), f"Right. {' '.join(reasons)}"),
        [choice(order) for order in draw.shuffled(permutations(meanings))],
        open_ended=True,
        figures=figures,
    )
