"""The named mistakes, each held once, in a module for each topic.

A `Mistake` has a name, a hint and a section. A `Calculation` sets the right way to compute something beside
what each mistake would give. Diagnoses, the wrong choices of practice questions, and the proofs that the
assignments reject each mistake all come from these.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from inspect import Parameter, signature
from typing import Any

import numpy as np

from oobtools.problems.sheet import fresh
from oobtools.sections import SECTIONS, Section

Compute = Callable[..., Any]


class MissingFacts(TypeError):
    """A computation names a fact that it was not given."""


@dataclass(frozen=True)
class Mistake:
    """A known way to go wrong. The hint holds no number from any problem, so it can't give an answer away.

    `label` is the section of the book to reread. In an instructor's own question it may be any other text.
    """

    name: str
    label: str
    hint: str

    @property
    def section(self) -> Section:
        return SECTIONS[self.label]


@dataclass(frozen=True)
class Calculation:
    """Each function names the facts that it needs as its parameters, and is passed only those. All must be given."""

    right: Compute
    wrong: Mapping[Mistake, Compute]

    def answer(self, **facts: Any) -> Any:
        return call_with(self.right, facts)

    def wrong_answers(self, **facts: Any) -> dict[Mistake, Any]:
        """What each mistake gives."""
        return {mistake: call_with(compute, facts) for mistake, compute in self.wrong.items()}

    def without(self, *mistakes: Mistake) -> "Calculation":
        """This calculation less the mistakes that can't be made in some setting."""
        return self._changed(lambda compute: compute, mistakes)

    def also(self, more: Mapping[Mistake, Compute]) -> "Calculation":
        """This calculation with more ways to go wrong."""
        return Calculation(self.right, {**self.wrong, **more})

    def for_each(self, variants: Callable[..., list[dict[str, Any]]], *without: Mistake) -> "Calculation":
        """This calculation repeated, with an entry for each set of extra facts that `variants` returns."""

        def repeated(compute: Compute) -> Compute:
            return lambda **facts: np.array([call_with(compute, facts | extra) for extra in call_with(variants, facts)])

        return self._changed(repeated, without)

    def then(self, finish: Compute, *without: Mistake) -> "Calculation":
        """This calculation with one more step, whose first parameter takes the result so far."""
        result = next(iter(signature(finish).parameters))

        def finished(compute: Compute) -> Compute:
            return lambda **facts: call_with(finish, facts | {result: call_with(compute, facts)})

        return self._changed(finished, without)

    def _changed(self, change: Callable[[Compute], Compute], without: tuple[Mistake, ...]) -> "Calculation":
        wrong = {mistake: change(compute) for mistake, compute in self.wrong.items() if mistake not in without}
        return Calculation(change(self.right), wrong)


def call_with(compute: Compute, facts: Mapping[str, Any]) -> Any:
    """Call `compute` with the facts that its parameters name. It gets copies, since it may sort one in place."""
    names = _parameters(compute)
    if names is None:
        names = tuple(facts)
    if absent := [name for name in names if name not in facts]:
        called = getattr(compute, "__name__", compute)
        raise MissingFacts(f"{called} takes {', '.join(absent)}, but the facts are only {', '.join(facts)}")
    with np.errstate(all="ignore"):
        return compute(**{name: fresh(facts[name]) for name in names})


@lru_cache(maxsize=1024)
def _parameters(compute: Compute) -> tuple[str, ...] | None:
    """None if it takes any facts at all."""
    parameters = signature(compute).parameters
    return None if any(p.kind is Parameter.VAR_KEYWORD for p in parameters.values()) else tuple(parameters)
