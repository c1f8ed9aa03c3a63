"""Which installed modules hold answers, so that students' code may neither import nor read them."""

from collections.abc import Iterable
from dataclasses import dataclass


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
        return any(_is_within(name, package) for name in self.names)

    def includes(self, module: str) -> bool:
        return any(_is_within(module, name) for name in self.names)


def _is_within(module: str, package: str) -> bool:
    return module == package or module.startswith(f"{package}.")
