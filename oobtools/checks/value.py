"""Check a value that a student has worked out from their own numbers."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, product
from typing import Any, TypeVar

import numpy as np

from oobtools import problems
from oobtools.checks import borrowing
from oobtools.checks.forms import Form, Unreadable, missing
from oobtools.checks.verdict import NoAnswer, NoId, WrongAnswer, mistaken, reported
from oobtools.mistakes import Calculation, Compute, Mistake, call_with
from oobtools.problems.progress import SET_YOUR_ID
from oobtools.problems.sheet import Sheet

Facts = dict[str, Any]
Fetch = Callable[[], Any]
T = TypeVar("T")
_MORE_DIGITS = 8  # than were asked for, that a student may copy from a calculator
BY_HAND_PREFIX = "my_"  # of the shipped questions' variables


@dataclass(frozen=True)
class Value:
    """One question. Calling it checks an answer.

    Attributes:
        name: The variable that the student sets.
        calculation: The right answer and the mistaken ones.
        form: What the answer looks like.
        label: What to reread when no named mistake matches: a section of the book, or any other text.
        given: Adds to or renames the problem's facts.
        builds_on: The fact that an earlier question supplies, and that question.
        carried: Lists further answers that follow from a wrong value of that fact. Each entry may follow from any.
    """

    name: str
    calculation: Calculation
    form: Form
    label: str = ""
    given: Callable[..., Facts] = lambda: {}
    builds_on: "tuple[str, Value] | None" = None
    carried: Callable[..., list[Any]] = lambda: []

    def __call__(self, problem: Sheet, answer: object, after: Fetch | None = None) -> None:
        self.mark(lambda: problem, lambda: answer, after)

    def mark(self, problem: Callable[[], Sheet], answer: Fetch, after: Fetch | None = None) -> None:
        """Check an answer. The arguments fetch the student's numbers, this answer and the earlier one.

        They are functions so that the check can say which of those doesn't exist.
        """
        if after and not self.builds_on:
            raise TypeError(f"{self.name} builds on no other check, so `after` has no meaning. Give it `builds_on`.")
        with reported(self.name):
            borrowing.require_own(self.name)
            sheet, value = fetched(problem), fetched(answer)
            has_id = sheet is not None and bool(sheet.student_id.strip())
            if value is None or value is ...:
                cause = "" if has_id else f"Your ID is not set, and your numbers come from it. {SET_YOUR_ID}"
                raise NoAnswer(self.name, self.label, cause)
            if sheet is None:
                raise NoId(self.name)
            try:
                self._judge(sheet, value, after)
            except WrongAnswer:
                if has_id:
                    raise
                raise NoId(self.name) from None

    def _judge(self, problem: Sheet, answer: object, after: Fetch | None) -> None:
        try:
            given = self.form.read(answer)
        except Unreadable as fault:
            raise WrongAnswer(f"{self.name} {fault}.") from None
        facts = self.facts(problem)
        right = self.form.read(self.calculation.answer(**facts))
        if self.form.same(given, right):
            print(f"{self.name} is right.")
            return
        mistake, on_digits = self._mistake(given, facts), ""
        if self.builds_on and (earlier := self._earlier_answer(after, facts)) is not None:
            fact, question = self.builds_on
            earlier_mistake = question._mistake(question.form.read(earlier), question.facts(problem))
            own_facts = [{**facts, fact: it} for it in question._as_carried(problem, earlier)]
            follows = any(self._follows(given, each) for each in own_facts)
            if follows or (mistake and mistake == earlier_mistake):
                if not self._took_work(question.form.read(earlier), given):
                    raise WrongAnswer(
                        f"{self.name} follows from your {question.name}, but that is wrong in a way that leaves "
                        f"nothing to work out here. Put {question.name} right first.",
                        question.label,
                    )
                if self._is_published(problem, given) and question._is_published(problem, question.form.read(earlier)):
                    raise WrongAnswer(
                        f"{self.name} follows from your {question.name}, but neither is worked from your own "
                        f"numbers. Put {question.name} right first.",
                        question.label,
                    )
                print(f"{self.name} follows from your {question.name}, and earns its marks.")
                return
            mistake = mistake or next(filter(None, (self._mistake(given, each) for each in own_facts)), None)
            is_unknown = not (earlier_mistake or question.form.same(*map(question.form.read, (earlier, facts[fact]))))
            if is_unknown and question.form.places:
                on_digits = (
                    f" If you worked on from more digits of {question.name} than you typed, type them all there."
                )
        if mistake:
            raise mistaken(self.name, mistake, self.label)
        advice = f"{self.name} {self.form.advice(given, right)}.{self.form.pointer(given, right)}{on_digits}"
        raise WrongAnswer(advice, self.label)

    def facts(self, problem: Sheet) -> Facts:
        """The problem's facts, with the right answers to the questions that this one builds on."""
        facts = {**problem.as_drawn(), "problem": problem}
        if self.builds_on:
            fact, question = self.builds_on
            earlier = question.facts(problem)
            facts = {**earlier, **facts, fact: question.calculation.answer(**earlier)}
        return {**facts, **call_with(self.given, facts)}

    def _earlier_answer(self, after: Fetch | None, facts: Facts) -> Any:
        """The earlier answer as a fact; None unless it is there, the student's own, and of the right shape."""
        assert self.builds_on
        fact, question = self.builds_on
        try:
            borrowing.require_own(question.name)
            value = after() if after else None
            earlier = question.form.read(value)
        except (NameError, Unreadable, WrongAnswer):
            return None
        if earlier.shape != question.form.read(facts[fact]).shape or np.all(missing(earlier)):
            return None
        return value if hasattr(facts[fact], "free_symbols") else earlier[()]

    def _follows(self, given: np.ndarray, own_facts: Facts) -> bool:
        try:
            ways = [self.calculation.answer(**own_facts), *call_with(self.carried, own_facts)]
            ways = [way for way in map(self.form.read, ways) if way.shape == given.shape]
        except (ArithmeticError, ValueError, Unreadable):
            return False
        return bool(ways) and bool(np.any([self.form.equal(given, way) for way in ways], axis=0).all())

    def _as_carried(self, problem: Sheet, answer: object) -> list[object]:
        """What a student may have worked on from: their answer as typed, or with more or fewer of its digits."""
        if (places := self.form.places) is None:
            return [answer]
        typed = self.form.read(answer)
        meant = [value for value in chain(*self._known_values(problem)) if self.form.same(typed, value)]
        kept = [value.round(digits) for value in meant for digits in range(places, places + _MORE_DIGITS)]
        return [value[()] for value in _distinct([typed, typed.round(places), *meant, *kept])]

    def _known_values(self, problem: Sheet) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The answers after no mistake, and after one, with each step before rounded as was asked or left in full."""
        facts = self.facts(problem)
        after_right, after_a_mistake = [facts], list[Facts]()
        if self.builds_on:
            fact, question = self.builds_on
            for found, earlier in zip((after_right, after_a_mistake), question._known_values(problem), strict=True):
                rounded = [] if question.form.places is None else [it.round(question.form.places) for it in earlier]
                found += [facts | {fact: value[()]} for value in _distinct([*earlier, *rounded])]
        right, slips = [self.calculation.right], self.calculation.wrong.values()
        mistaken = [*self._values(slips, after_right), *self._values(right, after_a_mistake)]
        return _distinct(list(self._values(right, after_right))), _distinct(mistaken)

    def _values(self, computations: Iterable[Compute], cases: list[Facts]) -> Iterator[np.ndarray]:
        for compute, facts in product(computations, cases):
            with suppress(Exception):  # a mistaken answer may be one that this step can't take
                yield self.form.read(call_with(compute, facts))

    def _is_published(self, problem: Sheet, answer: np.ndarray) -> bool:
        """Whether it is the number in the shipped master. One of those follows from another with no work done."""
        models = problems.for_the_model(problem) if self.name.startswith(BY_HAND_PREFIX) else None
        if models is None:
            return False
        return self.form.same(answer, self.form.read(self.calculation.answer(**self.facts(models))))

    def _took_work(self, earlier: np.ndarray, given: np.ndarray) -> bool:
        """Whether going from a wrong earlier answer to this one shows that the student can do the step."""
        assert self.builds_on
        is_copy = earlier.shape == given.shape and np.array_equal(earlier[~missing(earlier)], given[~missing(given)])
        return not (is_copy or self.builds_on[1].form.is_trivial(earlier) or self.form.is_trivial(given))

    def _mistake(self, given: np.ndarray, facts: Facts) -> Mistake | None:
        try:
            right = self.form.read(self.calculation.answer(**facts))
            wrong = {m: self.form.read(value) for m, value in self.calculation.wrong_answers(**facts).items()}
        except (ArithmeticError, ValueError, Unreadable):  # The student's earlier answer may be impossible.
            return None
        exact = (mistake for mistake, value in wrong.items() if self.form.same(given, value))
        loose = (mistake for mistake, value in wrong.items() if self.form.shows(given, value, right))
        return next(exact, None) or next(loose, None)


def _distinct(values: list[np.ndarray]) -> list[np.ndarray]:
    return list({value.tobytes(): value for value in values}.values())


def fetched(fetch: Callable[[], T]) -> T | None:
    """A variable of the notebook's, or None if no cell has set it."""
    try:
        return fetch()
    except NameError:
        return None
