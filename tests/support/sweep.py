"""One sweep of seeds, shared by the tests of the questions."""

import os
from dataclasses import replace
from functools import cache

from oobtools.questions import FAMILIES

SEEDS = range(40 if os.environ.get("OOBTOOLS_QUICK_TESTS") else 150)


def _with_draft(family, seed):
    written = []

    def write(draw):
        written.append(family.write(draw))
        return written[-1]

    question = replace(family, write=write)(seed)
    text = question.stem, question.solution
    return question, next(it for it in written if it and ("\n\n".join(it.stem), "\n\n".join(it.solution)) == text)


@cache
def drafted(name):
    """Each question, with the draft that it was laid out from."""
    return [_with_draft(FAMILIES[name], seed) for seed in SEEDS]


def sweep(name):
    return [question for question, _ in drafted(name)]
