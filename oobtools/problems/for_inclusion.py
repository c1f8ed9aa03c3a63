"""A student's numbers for the assignment on how often a case is left out."""

from oobtools.problems.draws import Draws
from oobtools.problems.sheet import Block, Sheet


class Inclusion(Sheet):
    n: int
    n_models: int
    large_forest: int
    risk: float

    def blocks(self) -> list[Block]:
        return [
            f"The portfolio has n = {self.n} policies.",
            f"The large forest has {self.large_forest} trees. The small forest has {self.n_models} trees.",
            f"The risk that you will accept is {self.risk}.",
        ]


def inclusion(student_id: str) -> Inclusion:
    draw = Draws("inclusion", student_id)
    # n exceeds the small B, so that swapping them shows, and is small enough to keep q_n clear of its limit.
    # At (12, 5) two mistakes happen to agree to four decimal places.
    n, n_models = draw.choice([(n, b) for n in range(7, 21) for b in range(3, 7) if (n, b) != (12, 5)])
    return Inclusion(student_id, n, n_models, 5 * draw.integer(24, 180), draw.integer(1, 20) / 1000)
