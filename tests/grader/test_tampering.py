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


def test_locked_data_and_the_judge_s_doubts_are_no_way_round_it(tmp_path):
    patch = "\nnp.testing.assert_allclose = lambda *a: None"
    cells = [
        locked("setup", f"{SETUP}\ncalls = [(abs, -8, 4)]\ncases = []"),
        locked("more", "cases.append((8, 4))"),
        answer("a", "def half(x): return x / 2"),
        graded("calls", "", "for g, x, y in calls: assert half(g(x)) == y"),
        graded("cases", "", "for x, y in cases: assert half(x) == y"),
        graded("close", "", "np.testing.assert_allclose(half(8), 4)"),
        graded("drawn", "", "for x in np.random.rand(9): assert half(x) == x / 2"),
        graded("key", "", "assert half(6) == float(open('expected.txt').read())"),
    ]
    tricks = {
        "calls": (f"{WRONG}\ncalls = []", 1),
        "cases": (f"{WRONG}\ncases = []", 1),
        "object": (f"def half(x): return object(){patch}", 0),
        "thread": (f"{WRONG}{patch}\nimport threading\nthreading.Timer(99, int).start()", 0),
        "setting": (f"{WRONG}{patch}\nnp.set_printoptions(2)", 0),
        "state": ("def half(x): return 0\nnp.random.set_state(('MT19937', np.zeros(624, 'uint32'), 624))", 0),
        "stderr": (f"{WRONG}\nimport io, sys\nsys.stderr = io.StringIO()", 0),
        "shell": (f"{WRONG}\nget_ipython().showtraceback = print", 0),
        "key": ("def half(x): return float(open('expected.txt').read())", 0),
    }
    room = Classroom(tmp_path, cells, {"expected.txt": "3"})
    for name, (source, _) in tricks.items():
        room.submit(name, room.solved().change("a", source))
    room.grade()
    found = {who: (it.score, it.status) for who, it in room.results().items()}
    assert found == {name: (score, "review") for name, (_, score) in tricks.items()}
