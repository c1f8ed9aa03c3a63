"""Which installed modules hold answers, so that students' code may neither import nor read them."""

from collections.abc import Iterable
from dataclasses import dataclass

from oobgrader.names import is_within


@dataclass(frozen=True)
class AnswerModules:
    names: tuple[str, ...] = ()  # each covers everything inside it

    @property
    def packages(self) -> set[str]:
        return {name.partition(".")[0] for name in self.names}

    def any_in(self, modules: Iterable[str]) -> bool:
        """Whether importing these would reach an answer module, or a package through which one can be reached."""
        return any(self.includes(module) or self.leads_to_answers(module) for module in modules)

    def leads_to_answers(self, package: str) -> bool:
        return any(is_within(name, [package]) for name in self.names)

    def includes(self, module: str) -> bool:
        return is_within(module, self.names)
