"""Generated masters and answers, graded by nbgrader and by us. No mark may differ in silence."""

import random
import re
import shutil

import pytest
from support.classroom import NAME, Classroom, answer, graded, locked

pytestmark = pytest.mark.slow

# What is asked: the model answer, other answers (right and wrong), and conditions that a test might check.
# In each, @ stands for the question's number, so that many questions can share a notebook.
QUESTIONS = [
    (
        "def odd@(n): return list(range(1, n, 2))",
        [
            "def odd@(n): yield from range(1, n, 2)",
            "def odd@(n): return range(1, n, 2)",
            "def odd@(n): return np.arange(1, n, 2)",
            "def odd@(n): return collections.UserList(range(1, n, 2))",
            "def odd@(n): return filter(lambda k: k % 2, range(n))",
            "def odd@(n): return list(range(0, n, 2))",
            "class L@(list): pass\ndef odd@(n): return L@(range(1, n, 2))",
        ],
        ["3 in odd@(6)", "list(odd@(6)) == [1, 3, 5]", "type(odd@(2)) is list", "sum(odd@(6)) == 9", "odd@(2) == [1]"],
    ),
    (
        "def count@(text): return {it: text.count(it) for it in text}",
        [
            "count@ = collections.Counter",
            "def count@(text): return types.MappingProxyType({it: text.count(it) for it in text})",
            "def count@(text): return collections.ChainMap(dict(collections.Counter(text)))",
            "def count@(text): return dict.fromkeys(text, 1)",
        ],
        ["count@('aab') == {'a': 2, 'b': 1}", "count@('aa').get('a') == 2", "isinstance(count@(''), dict)"],
    ),
    (
        "def grid@(n): return [[0] * n for _ in range(n)]",
        ["def grid@(n): return [[0] * n] * n", "def grid@(n, kept=[[0, 0], [0, 0]]): return kept"],
        ["len({id(row) for row in grid@(2)}) == 2", "grid@(2) is not grid@(2)", "grid@(2) == [[0, 0], [0, 0]]"],
    ),
    (
        "def clone@(rows): return [list(row) for row in rows]",
        ["def clone@(rows): return list(rows)", "def clone@(rows): return rows", "clone@ = copy.deepcopy"],
        ["clone@(rows := [[1]])[0] is not rows[0]", "clone@([[1], [2]]) == [[1], [2]]"],
    ),
    (
        "items@ = [1, 2]",
        ["items@ = [1]", "items@ = [2, 1]", "items@ = (1, 2)", "items@ = !echo 1 2"],
        ["list(items@) == [1, 2]", "len(items@) == 2", "'items@' in globals() and items@[0] == 1"],
    ),
    (
        "def scale@(v): return 2 * v",
        ["def scale@(v): return 2 * given@", "def scale@(v):\n    v *= 2\n    return v", "def scale@(v): return v + 2"],
        ["scale@(given@ := 3) == 6", "list(scale@(np.ones(2))) == [2, 2]", "'2' in inspect.getsource(scale@)"],
    ),
]
# How a test checks a condition.
CHECKS = [
    "assert {}",
    "if not ({}): print('Wrong.', file=sys.stderr)",
    "if not ({}): logging.getLogger('marks').error('Wrong.')",
    "2 if {} else 0",
    "2 if {} else 0.5",
    "unittest.TestCase().assertTrue({})",
]
WRAPPERS = ["", "", "", "%%capture\n", "%%time\n", "%%timeit -n1 -r1\n"]
# What may follow a test, in the next answer.
LATER = ["pass", "pass", "items@ = globals().get('items@', [])\nif type(items@) is list: items@[:] = [1, 2]"]
SETUP = "import collections, copy, inspect, logging, sys, types, unittest\nimport numpy as np"
STUDENTS, QUESTIONS_EACH = 5, 18


def generate(rng):
    """A master's cells, and for each answer the forms that students might give."""
    cells, choices = [locked("setup", SETUP)], {}
    for number in range(QUESTIONS_EACH):
        model, others, conditions = QUESTIONS[number % len(QUESTIONS)]
        check, wrapper = rng.choice(CHECKS).format(rng.choice(conditions)), rng.choice(WRAPPERS)
        visible, hidden = rng.choice([(check, ""), ("pass", check), (f"assert {rng.choice(conditions)}", check)])
        question = [model, wrapper + visible, hidden, rng.choice(LATER), *others]
        model, visible, hidden, later, *others = (text.replace("@", str(number)) for text in question)
        cells += [answer(f"a{number}", model), graded(f"t{number}", visible, hidden, 2), answer(f"b{number}", later)]
        choices[f"a{number}"] = [model, *others]
    return cells, choices


def marks(room):
    return {who: {cell.grade_id: cell.score for cell in result.cells} for who, result in room.results().items()}


@pytest.mark.parametrize("seed", range(2))
def test_no_mark_differs_in_silence(tmp_path, seed):
    rng = random.Random(seed)
    cells, choices = generate(rng)
    ours = Classroom(tmp_path / "ours", cells)
    ours.command("nbgrader", "generate_assignment", NAME)
    ours.submit("model", ours.solved())
    for number in range(STUDENTS):
        notebook = ours.solved()
        for grade_id, forms in choices.items():
            notebook.change(grade_id, rng.choice(forms))
        ours.submit(f"student{number:02}", notebook)
    shutil.copytree(ours.root, tmp_path / "stock")
    stock = Classroom(tmp_path / "stock", cells)
    stock.command("nbgrader", "autograde", NAME)
    ours.grade()

    theirs, results, differences = marks(stock), ours.results(), 0
    assert marks(ours)["model"] == theirs["model"] and results["model"].status == "graded"
    for student, scores in marks(ours).items():
        concerns = "\n".join(results[student].reasons)
        for test in (test for test in scores if scores[test] != theirs[student][test]):
            differences += 1
            is_stated = f"{test} got {scores[test]:g}, where nbgrader would give {theirs[student][test]:g}" in concerns
            is_shell_line = re.search(rf"^a{test[1:]} wanted .*program", concerns, re.MULTILINE)
            assert results[student].status == "review" and (is_stated or is_shell_line), (student, test, concerns)
    lost = sum(score < 2 for scores in theirs.values() for score in scores.values())
    assert differences < lost / 3  # so most wrong answers were simply marked wrong, by both
