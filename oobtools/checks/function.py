"""Check a function that a student has written."""

import io
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from oobtools.checks import borrowing
from oobtools.checks.forms import Form, Unreadable
from oobtools.checks.value import Facts, Fetch, fetched
from oobtools.checks.verdict import NoAnswer, WrongAnswer, mistaken, reported
from oobtools.mistakes import Calculation, Mistake
from oobtools.problems.draws import Draws

VISIBLE_TRIALS, HIDDEN_TRIALS = 6, 12
MOST_REDRAWS = 100


@dataclass(frozen=True)
class Trial:
    """One call: its arguments, the right result, and what each mistake would return."""

    arguments: Facts
    right: np.ndarray
    wrong: dict[Mistake, np.ndarray]


@dataclass(frozen=True)
class Function:
    """One question. Calling it checks a student's function.

    Attributes:
        name: The function that the student defines.
        parameters: The facts that it is passed, in order, separated by spaces.
        calculation: The right result and the mistaken ones.
        form: What the result looks like.
        label: The section to reread when no named mistake matches.
        draw: Draws the facts for one call.
        carried: The result in terms of the student's earlier functions: carried(arguments, *functions).
    """

    name: str
    parameters: str
    calculation: Calculation
    form: Form
    label: str
    draw: Callable[[Draws], Facts]
    carried: Callable[..., Any] | None = None
    _drawn: dict[str, list[Trial]] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __call__(self, function: object, seed: object = None, after: Fetch | None = None) -> None:
        self.mark(lambda: function, seed, after)

    def mark(self, function: Fetch, seed: object = None, after: Fetch | None = None) -> None:
        """Check the function that `function` fetches, which may not exist. `after` fetches earlier ones.

        A `seed` makes it a hidden test, whose inputs aren't shown.
        """
        with reported(self.name):
            borrowing.require_own(self.name)
            self._judge(fetched(function), seed, after)

    def _judge(self, function: object, seed: object, after: Fetch | None) -> None:
        if function is None:
            raise NoAnswer(self.name, self.label)
        if not callable(function):
            raise WrongAnswer(f"{self.name} should be a function.")
        trials, hidden = self.trials(seed), seed is not None
        results = [self._run(function, trial, hidden) for trial in trials]
        failures = [(t, r) for t, r in zip(trials, results, strict=True) if not self.form.same(r, t.right)]
        kind = "hidden" if hidden else "visible"
        if not failures:
            print(f"{self.name} passes the {kind} tests.")
            return
        if after and self._follows(trials, results, after):
            print(f"{self.name} follows from your earlier functions in the {kind} tests, and earns its marks.")
            return
        trial, result = failures[0]
        detail = "" if hidden else f"{self._call_text(trial)}\nand it returned, as numbers or labels,\n{result}"
        for matches in (lambda r, w, _: self.form.same(r, w), self.form.shows):
            for mistake in trial.wrong:
                if all(matches(r, t.wrong[mistake], t.right) for t, r in zip(trials, results, strict=True)):
                    raise mistaken(self.name, mistake, self.label, detail)
        message = f"The result of {self.name} {self.form.advice(result, trial.right)}."
        raise WrongAnswer(message, self.label, detail=detail)

    def trials(self, seed: object = None) -> list[Trial]:
        """Calls on which, taken together, the right answer and every mistake all differ."""
        if repr(seed) not in self._drawn:
            self._drawn[repr(seed)] = self._draw_trials(seed)
        return self._drawn[repr(seed)]

    def _draw_trials(self, seed: object) -> list[Trial]:
        draw = Draws(self.name, seed)
        for _ in range(MOST_REDRAWS):
            trials = [self._trial(draw) for _ in range(VISIBLE_TRIALS if seed is None else HIDDEN_TRIALS)]
            answers = [[t.right for t in trials], *([t.wrong[m] for t in trials] for m in trials[0].wrong)]
            if not any(all(map(self.form.same, one, other)) for one, other in combinations(answers, 2)):
                return trials
        raise RuntimeError(f"the trials for {self.name} can't tell its mistakes apart")

    def _trial(self, draw: Draws) -> Trial:
        facts = self.draw(draw)
        wrong = {mistake: self.form.read(value) for mistake, value in self.calculation.wrong_answers(**facts).items()}
        arguments = {name: facts[name] for name in self.parameters.split()}
        return Trial(arguments, self.form.read(self.calculation.answer(**facts)), wrong)

    def _run(self, function: Callable[..., Any], trial: Trial, hidden: bool) -> np.ndarray:
        arguments = deepcopy(list(trial.arguments.values()))
        # Stock nbgrader gives no marks to a cell that writes anything to stderr, even a warning.
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            try:
                with borrowing.watched(self.name):
                    result = function(*arguments)
            except WrongAnswer:
                raise
            except Exception as error:
                raise self._crash(error, trial, hidden) from None
            if result is None:
                raise WrongAnswer(f"{self.name} returned nothing: it should return {self.form.expects}.")
            try:
                return self.form.read(result)
            except Unreadable as fault:
                raise WrongAnswer(f"The result of {self.name} {fault}.") from None

    def _crash(self, error: Exception, trial: Trial, hidden: bool) -> WrongAnswer:
        if isinstance(error, NotImplementedError):
            cause = "It still raises NotImplementedError: replace that line with your code."
            return NoAnswer(self.name, self.label, cause)
        if isinstance(error, ImportError) and "oobtools" in str(error):
            return borrowing.refusal(self.name)
        # A message, or the name of a class that the student made, could carry a hidden input out.
        kind = next(base for base in type(error).__mro__ if base.__module__ == "builtins").__name__
        detail = "" if hidden else f"{kind}: {error}\n{self._call_text(trial)}"
        return WrongAnswer(f"{self.name} raised {kind}.", detail=detail)

    def _follows(self, trials: list[Trial], results: list[np.ndarray], after: Fetch) -> bool:
        def compose(*values: Any) -> Any:
            assert self.carried
            return self.carried(dict(zip(self.parameters.split(), values, strict=True)), *after())

        try:
            follows = [self._run(compose, trial, hidden=True) for trial in trials]
        except WrongAnswer:
            return False
        # Earlier functions that return a constant make this step trivial, so following them shows nothing.
        return all(map(self.form.same, results, follows)) and not all(self.form.same(f, follows[0]) for f in follows)

    def _call_text(self, trial: Trial) -> str:
        return "\n".join(["It was called with", *(f"{name} = {value!r}" for name, value in trial.arguments.items())])
