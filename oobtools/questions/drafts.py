"""Drafts whose answer is a number, and drafts whose choices are words or pictures."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise

import numpy as np

from oobtools.mistakes import Calculation, Mistake
from oobtools.questions.draw import Draw
from oobtools.questions.question import N_CHOICES, NOT_GIVEN, Choice, Draft, Layout, Plan
from oobtools.questions.slips import Slips
from oobtools.questions.text import rounded

# What leads to a wrong number: a named mistake, or the words that explain a slip in this one problem.
Cause = Mistake | str
Results = Mapping[Cause, float]
# A departure from the plan is as bad as this many slips.
_OFF_PLAN = 2
# A choice that points to the key is worse than any number of them.
_TELLING = 7
# How many causes of one number are worth reading about.
_MOST_CAUSES = 3


@dataclass(frozen=True)
class _Lure:
    """A wrong number, and everything that is known to give it."""

    exact: float
    shown: float
    causes: list[Cause]

    @property
    def named(self) -> bool:
        return len(self.causes) == 1 and isinstance(self.causes[0], Mistake)


def _close(value: float, key: float) -> bool:
    """Whether they differ by under 2%."""
    return 0 < abs(value - key) < abs(key) / 49.9


@dataclass(frozen=True, kw_only=True)
class _Ranked(Draft):
    """A calculation. Its choices rise from first to last, as in the exam, and each wrong one has a cause.

    The first paragraph of its solution states the method, and is also the reason given for the right choice.

    Attributes:
        places: Decimal places in the choices.
        low, high: No choice lies at or outside these, since a reader would rule it out at sight.
        trap: The mistake that the question is about. It must change the answer, and is offered first.
    """

    places: int
    low: float = 0
    high: float = math.inf
    unit: str = ""
    trap: Mistake | None = None

    @abstractmethod
    def _right(self) -> float: ...

    @abstractmethod
    def _known(self) -> Results:
        """What each way of misunderstanding the problem gives."""

    def _slipped(self) -> Iterable[tuple[str, float]]:
        """More wrong numbers, which are worked out only if they are needed."""
        return ()

    def lay_out(self, draw: Draw, plan: Plan) -> Layout | None:
        right = self._right()
        # A key that ends in an exact half would depend on the reader's rule for rounding.
        if not self._fits(right, []) or round(right * 10**self.places % 1, 6) == 0.5:
            return None
        known = self._known()
        if self.trap and not self._fits(known[self.trap], [right]):
            return None
        key = self._shown(right)
        room = {True: plan.answer, False: N_CHOICES - 1 - plan.answer}  # below the key, and above it
        offered: list[_Lure] = []
        for lure in self._lures(draw, plan, right, known, offered):
            if not room[lure.exact < right] or not self._fits(lure.shown, [key, *(each.shown for each in offered)]):
                continue
            if plan.paired or not _close(lure.shown, key):
                offered.append(lure)
                room[lure.exact < right] -= 1
                if len(offered) == N_CHOICES - 1:
                    return self._layout(plan, right, offered)
        return None

    def _lures(self, draw: Draw, plan: Plan, right: float, known: Results, offered: Sequence[_Lure]) -> Iterator[_Lure]:
        """The best first, given those `offered` so far. Mistakes often err in one direction, so slips follow."""

        def tells(lure: _Lure) -> bool:
            # A slip is easily replaced, so it keeps clear of the wrong choices as well as the key.
            others = [] if lure.named else [each.exact for each in offered]
            return not plan.related and any(self._kin(lure.exact, other) for other in [right, *others])

        lures = self._merged(draw.shuffled(known.items()), right)
        lures.sort(key=lambda lure: (self.trap not in lure.causes, not lure.named, not self._kin(lure.exact, right)))
        yield from (lure for lure in lures if not tells(lure))
        explained = {lure.shown for lure in lures}
        slips = [lure for lure in self._merged(draw.shuffled(self._slipped()), right) if lure.shown not in explained]
        yield from (lure for lure in slips if not tells(lure))
        yield from sorted([*lures, *slips], key=lambda lure: self._kin(lure.exact, right))

    def _merged(self, results: Iterable[tuple[Cause, float]], right: float) -> list[_Lure]:
        """One for each number that could be shown, with every cause that gives it."""
        lures: dict[float, _Lure] = {}
        for cause, exact in results:
            if self._fits(exact, [right]):
                shown = self._shown(exact)
                lures.setdefault(shown, _Lure(float(exact), shown, [])).causes.append(cause)
        return list(lures.values())

    def _layout(self, plan: Plan, right: float, offered: Sequence[_Lure]) -> Layout:
        key = self._shown(right)
        choices = {lure.shown: wrong(self._text(lure.shown), *lure.causes) for lure in offered}
        choices[key] = Choice(self._text(key), f"Right. {self.solution[0]}")
        values = sorted(choices)
        flaws = sum(not lure.named for lure in offered)
        flaws += _OFF_PLAN * (self._paired(values, plan.answer) != plan.paired)
        if not plan.related:
            flaws += _TELLING * any(self._kin(lure.exact, right) for lure in offered)
            # If only wrong choices ever had kin, a guesser would gain by ruling them out.
            flaws += sum(self._kin(one.exact, other.exact) for one, other in combinations(offered, 2))
        return Layout([choices[value] for value in values], flaws)

    def _text(self, value: float) -> str:
        return f"{rounded(value, self.places):,f}{self.unit}".replace("-", "−")

    def _fits(self, value: float, others: list[float]) -> bool:
        """Whether it is in range, and so far from the others that rounding along the way can't confuse them."""
        half = 0.5001 / 10**self.places
        if not self.low + half < value < self.high - half:
            return False
        gap = max(2.499 / 10**self.places, abs(value) / 199.9) if self.places else 0.99
        return all(abs(value - other) > gap for other in others)

    def _paired(self, values: list[float], answer: int) -> bool:
        gaps = [round(above - below, 6) for below, above in pairwise(values)]
        closest = gaps.index(min(gaps))
        return answer in (closest, closest + 1) or any(_close(value, values[answer]) for value in values)

    def _kin(self, one: float, other: float) -> bool:
        """Whether one is a whole multiple of the other, or its square, its complement or its negative."""
        small, large = sorted([one, other], key=abs)
        multiple = small * round(large / small) if small else 0
        pairs = [(large, multiple), (large, small**2), (small, large**2), (large, self.high - small)]
        return any(math.isclose(*pair) for pair in pairs)

    def _shown(self, value: float) -> float:
        return float(rounded(value, self.places))


@dataclass(frozen=True)
class Numeric(_Ranked):
    """A problem that one of the shared calculations answers.

    Attributes:
        facts: What `calculation` needs.
        at: The entry asked for, if the calculation gives an array.
        slips: Ways to get a fact wrong while using the right method.
    """

    calculation: Calculation
    facts: Mapping[str, object]
    at: tuple[int, ...] = ()
    slips: Sequence[Slips] = ()

    def _right(self, **changes: object) -> float:
        return self._entry(self.calculation.answer(**{**self.facts, **changes}))

    def _known(self) -> Results:
        results = self.calculation.wrong_answers(**self.facts)
        return {mistake: self._entry(result) for mistake, result in results.items()}

    def _slipped(self) -> Iterable[tuple[str, float]]:
        return (slip for slips in self.slips for slip in slips(self.facts, self._right))

    def _entry(self, result: object) -> float:
        return float(np.asarray(result)[self.at])


@dataclass(frozen=True)
class Worked(_Ranked):
    """A problem whose family works out the `right` number itself, and the number that each cause gives.

    Attributes:
        slips: More wrong numbers. Each only says what went astray, so it gives way to a cause of the same number.
    """

    right: float
    wrong: Results
    slips: Mapping[str, float] = field(default_factory=dict)

    def _right(self) -> float:
        return float(self.right)

    def _known(self) -> Results:
        return self.wrong

    def _slipped(self) -> Iterable[tuple[str, float]]:
        return self.slips.items()


def wrong(text: str, *causes: Cause) -> Choice:
    """A wrong choice. It names a mistake only if nothing else is known to lead to it."""
    first, *others = (cause.hint if isinstance(cause, Mistake) else cause for cause in causes[:_MOST_CAUSES])
    if others:
        return Choice(text, " **Another:** ".join([f"More than one error leads here. **One:** {first}", *others]))
    return Choice(text, first, causes[0] if isinstance(causes[0], Mistake) else None)


@dataclass(frozen=True)
class Worded(Draft):
    """A problem whose choices are words or pictures.

    Attributes:
        wrong: The first four with different texts are offered.
        order: Every text that might be offered, if they have a natural order. Otherwise they are shuffled.
        open_ended: Whether the last choice may be NOT_GIVEN. That suits a problem which has one answer of its own,
            and not one that asks for the best of those offered.
    """

    right: Choice
    wrong: Sequence[Choice]
    order: Sequence[str] = ()
    open_ended: bool = False

    def lay_out(self, draw: Draw, plan: Plan) -> Layout | None:
        distinct = {self.right.text: self.right}
        for choice in self.wrong:
            if choice.text not in distinct:
                distinct[choice.text] = self._with_rivals(choice)
        if len(distinct) < N_CHOICES:
            return None
        shown = N_CHOICES - (self.open_ended and plan.open_ended)
        offered = plan.answer < shown
        choices = draw.shuffled(list(distinct.values())[1 : shown + (not offered)])
        if offered:
            choices.insert(plan.answer, self.right)
        if len({choice.why for choice in choices}) < len(choices):
            return None
        if self.order:
            choices.sort(key=lambda choice: self.order.index(choice.text))
        if offered and choices[plan.answer] is not self.right:
            return None
        return Layout(choices if shown == N_CHOICES else [*choices, not_given(self.right, plan)])

    def _with_rivals(self, choice: Choice) -> Choice:
        mistakes = dict.fromkeys(each.mistake for each in self.wrong if each.mistake and each.text == choice.text)
        return wrong(choice.text, *mistakes) if len(mistakes) > 1 else choice


def not_given(right: Choice, plan: Plan) -> Choice:
    """The last choice of an open-ended question, whose true answer is `right`."""
    reason = right.why.removeprefix("Right. ")
    if plan.answer == N_CHOICES - 1:
        return Choice(NOT_GIVEN, f"Right. None of the other four fits. {reason}", labels=right.labels)
    return Choice(NOT_GIVEN, f"The answer is given, at ({'ABCD'[plan.answer]}). {reason}", labels=right.labels)
