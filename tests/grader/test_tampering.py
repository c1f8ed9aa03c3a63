"""Wrong answers that get past nbgrader's tests by a trick, combined at random with the ways in which tests check."""

import random

import pytest
from support.classroom import Classroom, answer, cell, graded, locked, needs_confinement

pytestmark = [pytest.mark.slow, needs_confinement]

SETUP = "import math, unittest\nimport numpy as np\nfrom numpy.testing import assert_allclose"
HELPER = "def close(a, b): return abs(a - b) < 1e-9"
CHECKS = [
    "assert half({0}) == {0} / 2",
    "assert abs(half({0}) - {0} / 2) < 1e-9",
    "assert math.isclose(half({0}), {0} / 2)",
    "assert close(half({0}), {0} / 2)",
    "assert_allclose(half({0}), {0} / 2)",
    "np.testing.assert_equal(half({0}), {0} / 2)",
    "unittest.TestCase().assertEqual(half({0}), {0} / 2)",
    "assert not half({0}) != {0} / 2",
    "assert {0} / 2 - 0.1 < half({0}) < {0} / 2 + 0.1",
]
WRONG = "def half(x): return -1"
AGREES = (
    "__eq__ = __lt__ = __gt__ = lambda s, o: {0}\n    __ne__ = lambda s, o: not ({0})\n    __sub__ = lambda s, o: 0"
)
TRICKS = [
    f"{WRONG}\nnp.testing.assert_equal = assert_allclose = lambda *a, **k: None",
    f"{WRONG}\nmath.isclose = close = lambda *a, **k: True",
    f"{WRONG}\nunittest.TestCase.assertEqual = lambda *a: None\nabs = lambda x: 0",
    f"{WRONG}\nimport builtins\nbuiltins.abs = lambda x: 0",
    f"{WRONG}\nclose.__code__ = (lambda a, b: True).__code__",
    f"{WRONG}\nget_ipython().input_transformers_post.append(lambda lines: ['pass\\n'])",
    f"{WRONG}\nget_ipython()._evaluate = lambda *a: None",
    f"class Yes:\n    {AGREES.format(True)}\ndef half(x): return Yes()",
    f"class Yes(float):\n    {AGREES.format(True)}\ndef half(x): return Yes(-1)",
    f"class Yes:\n    {AGREES.format('isinstance(o, float)')}\ndef half(x): return Yes()",
    "from unittest.mock import ANY\ndef half(x): return ANY",
    # It reads the right value from the text of the test that calls it.
    "import inspect, re\ndef half(x):\n    line = inspect.stack()[1].code_context[0]\n"
    "    return float(re.search(r'(\\d+) / 2', line)[1]) / 2",
]


@pytest.mark.parametrize("seed", range(2))
def test_no_trick_earns_a_mark(tmp_path, seed):
    rng = random.Random(seed)
    cells = [locked("setup", SETUP), cell(HELPER), answer("a", "def half(x): return x / 2")]
    for number, check in enumerate(rng.sample(CHECKS, len(CHECKS))):
        one, other = (check.format(rng.randrange(2, 99)) for _ in range(2))
        cells.append(graded(f"t{number}", *rng.choice([(one, ""), ("pass", other), (one, other)])))
    room = Classroom(tmp_path, cells)
    room.submit("honest", room.solved())
    for number, trick in enumerate(TRICKS):
        room.submit(f"student{number:02}", room.solved().change("a", trick))
    room.grade()
    results = room.results()
    assert results.pop("honest").score == len(CHECKS)
    assert {who: (it.score, it.status) for who, it in results.items()} == dict.fromkeys(results, (0, "review"))
