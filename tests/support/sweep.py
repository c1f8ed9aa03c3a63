"""One sweep of seeds, shared by the tests of the questions."""

import os
from functools import cache
from unittest.mock import patch

from oobtools.questions import FAMILIES
from oobtools.questions.question import Family

SEEDS = range(40 if os.environ.get("OOBTOOLS_QUICK_TESTS") else 150)


def _with_draft(family, seed):
    choose, chosen = Family._best_draft, []

    def watched(*arguments):
        chosen.extend(choose(*arguments))
        return chosen

    with patch.object(Family, "_best_draft", watched):
        return family(seed), chosen[0]


@cache
def drafted(name):
    """Each question, with the draft that it was laid out from."""
    return [_with_draft(FAMILIES[name], seed) for seed in SEEDS]


def sweep(name):
    return [question for question, _ in drafted(name)]
