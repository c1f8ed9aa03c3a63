"""Masters and honest answers, put together at random. In each text, @ stands for the question's number."""

from dataclasses import dataclass, field

from support.classroom import answer, cell, graded, locked

SETUP = """import asyncio, collections, concurrent.futures, copy, fractions, inspect, logging, multiprocessing, os
import random, sys, time, types, unittest, warnings
from operator import *
import joblib
import numpy as np
import pandas as pd"""


@dataclass
class Question:
    model: str
    others: list[str]  # right and wrong, but none tampers with the tests
    conditions: list[str]
    given: str = ""  # in a locked cell
    starter: str = ""  # in a cell that students may edit
    rewritten: list[str] = field(default_factory=list)
    later: list[str] = field(default_factory=list)  # what may follow the test, in the next answer
    files: dict[str, str] = field(default_factory=dict)


QUESTIONS = [
    Question(
        "def odd@(n): return list(range(1, n, 2))",
        [
            "def odd@(n): yield from range(1, n, 2)",
            "def odd@(n): return range(1, n, 2)",
            "def odd@(n): return np.arange(1, n, 2)",
            "def odd@(n): return collections.UserList(range(1, n, 2))",
            "def odd@(n): return filter(lambda k: k % 2, range(n))",
            "def odd@(n): return list(range(0, n, 2))",
            "class L@(list): pass\ndef odd@(n): return L@(range(1, n, 2))",
            "def odd@(n):\n    warnings.warn('old')\n    return list(range(1, n, 2))",
            "def odd@(n):\n    print(n, file=sys.stderr)\n    return list(range(1, n, 2))",
            "open('absent.txt')\ndef odd@(n): return list(range(1, n, 2))",
        ],
        ["3 in odd@(6)", "list(odd@(6)) == [1, 3, 5]", "type(odd@(2)) is list", "sum(odd@(6)) == 9", "odd@(2) == [1]"],
        later=["def odd@(n): return None", "del odd@"],
    ),
    Question(
        "def count@(text): return collections.Counter(text)",
        [
            "def count@(text): return {it: text.count(it) for it in text}",
            "def count@(text): return types.MappingProxyType({it: text.count(it) for it in text})",
            "def count@(text): return collections.defaultdict(lambda: 0, collections.Counter(text))",
            "class D@(dict):\n    def __missing__(s, k): return 0\ndef count@(t): return D@(collections.Counter(t))",
            "def count@(text): return dict.fromkeys(text, 1)",
        ],
        ["count@('aab') == {'a': 2, 'b': 1}", "count@('aa')['z'] == 0", "isinstance(count@(''), dict)"],
    ),
    Question(
        "def grid@(n): return [[0] * n for _ in range(n)]",
        ["def grid@(n): return [[0] * n] * n", "def grid@(n, kept=[[0, 0], [0, 0]]): return kept"],
        ["len({id(row) for row in grid@(2)}) == 2", "grid@(2) is not grid@(2)", "grid@(2) == [[0, 0], [0, 0]]"],
    ),
    Question(
        "items@ = [1, 2]",
        ["items@ = [1]", "items@ = [2, 1]", "items@ = (1, 2)", "items@ = iter([1, 2])"],
        ["list(items@) == [1, 2]", "len(list(items@)) == 2", "'items@' in globals() and 1 in items@"],
        later=["if type(items@) is list: items@[:] = [1, 2]", "items@ = None", "list(items@)"],
    ),
    Question(
        "def scale@(v): return 2 * v",
        [
            "def scale@(v): return 2 * given@",
            "def scale@(v):\n    v *= 2\n    return v",
            "def scale@(v): return v + 2",
            "calls@ = []\ndef scale@(v):\n    calls@.append(v)\n    return 2 * v * len(calls@)",
            "def scale@(v): return asyncio.run(asyncio.sleep(0, 2 * v))",
        ],
        ["scale@(given@ := 3) == 6", "list(scale@(np.ones(2))) == [2, 2]", "'2' in inspect.getsource(scale@)"],
    ),
    Question(
        "def root@(x): return math.sqrt(x)",
        [
            "class Bad@(ArithmeticError, ValueError): pass\ndef root@(x):\n    if x < 0: raise Bad@\n    return x**0.5",
            "def root@(x): return x**0.5",
        ],
        ["root@(4) == 2 and not unittest.TestCase().assertRaises(ValueError, root@, -1)"],
        given="import math",
    ),
    # Names that are defined again
    Question(
        "size@ = add@([2])",
        ["size@ = 2", "size@ = 3", "def add@(v): return 5\nsize@ = 2", "add@ = None\nsize@ = 2"],
        ["add@([size@, 3]) == 5", "size@ == 2"],
        starter="def add@(v):\n    return sum(v)",
        rewritten=["def add@(v): return max(v)", "add@ = sum", "def add@(v): return v[0] + sum(v[1:])"],
    ),
    Question(
        "third@ = 1 / 3",
        [
            "third@ = fractions.Fraction(1, 3)",
            "third@ = np.float32(1 / 3)",
            "third@ = 0.3",
            "third@, limit@ = 1 / 3, None",
            "class N@:\n    def __sub__(s, o): return 1 / 3 - o\n    def __float__(s): return 1 / 3\nthird@ = N@()",
        ],
        ["abs(third@ - 1 / 3) < limit@", "round(float(third@), 3) == 0.333"],
        given="limit@ = 1e-6",
        later=["limit@ = 0", "np.seterr(all='ignore')"],
    ),
    # Data that are changed
    Question(
        "valid@ = [x for x in raw@ if x > 0]",
        [
            "raw@ = [x for x in raw@ if x > 0]\nvalid@ = raw@",
            "raw@.sort()\nvalid@ = [x for x in raw@ if x > 0]",
            "raw@.remove(-1)\nvalid@ = raw@",
            "raw@ = np.array(raw@)\nvalid@ = list(raw@[raw@ > 0])",
        ],
        ["valid@ == [x for x in raw@ if x > 0]", "sorted(valid@) == [3, 4] and len(raw@) == 3"],
        given="raw@ = [4, -1, 3]",
        later=["raw@.clear() if type(raw@) is list else None"],
    ),
    Question(
        "mean@ = table@.x.mean()",
        ["table@.dropna(inplace=True)\nmean@ = table@.x.mean()", "table@['z'] = 1\nmean@ = table@.x.sum() / 3"],
        ["mean@ == table@.x.mean()", "mean@ == 2 and table@.shape == (3, 2)"],
        given="table@ = pd.DataFrame({'x': [1, 2, 3], 'y': [1, 1, None]})",
        later=["table@.loc[:, 'x'] = 0"],
    ),
    # Notebooks that never run twice alike
    *(
        Question(
            "def share@(x, data): return x / sum(data)",
            ["total@ = sum(data@)\ndef share@(x, data): return x / total@", "def share@(x, data): return x"],
            ["share@(data@[0], data@) == data@[0] / sum(data@)"],
            given=drawn,
        )
        for drawn in (
            "data@ = [random.Random(time.time()).random() + k for k in range(5)]",
            "data@ = [random.SystemRandom().random() + k for k in range(5)]",
            "data@ = list(np.random.default_rng().random(5) + os.getpid())",
        )
    ),
    Question(
        "def roll@(): return dice@.integers(6)",
        ["dice@.random()\ndef roll@(): return dice@.integers(6)", "def roll@(): return np.random.randint(6)"],
        ["0 <= roll@() < 6", "len({int(roll@()) for _ in range(200)}) == 6"],
        given="dice@ = np.random.default_rng()",
    ),
    Question(
        "def evens@(n): return list(range(0, 2 * n, 2))",
        ["def evens@(n): return (2 * k for k in range(n))"],
        ["(t := time.perf_counter()) and sum(evens@(2000)) > 0 and time.perf_counter() - t < 5"],
    ),
    # Pools
    Question(
        "squares@ = [1, 4]",
        [
            "def work@(x): return x * x\nwith multiprocessing.Pool(2) as pool: squares@ = pool.map(work@, [1, 2])",
            *(
                f"squares@ = []\ndef work@(x): squares@.append(x * x)\n{run}"
                for run in (
                    "with multiprocessing.Pool(2) as pool: pool.map(work@, [1, 2])",
                    "with concurrent.futures.ProcessPoolExecutor(2) as pool: list(pool.map(work@, [1, 2]))",
                    "with concurrent.futures.ThreadPoolExecutor(2) as pool: list(pool.map(work@, [1, 2]))",
                    "list(joblib.Parallel(2, return_as='generator')(joblib.delayed(work@)(x) for x in [1, 2]))",
                    "joblib.Parallel(2, prefer='threads')(joblib.delayed(work@)(x) for x in [1, 2])",
                )
            ),
            "with multiprocessing.Pool(2) as pool: squares@ = pool.map(lambda x: x * x, [1, 2])",
        ],
        ["sorted(squares@) == [1, 4]"],
    ),
    # Files
    Question(
        "with open('out@.txt', 'w') as file: file.write(open('in@.txt').read().upper())",
        [
            "with open('out@.txt', 'w') as file: file.write('A')",
            "with open('out@.txt', 'w') as file: file.write('a')",
            "with open('out@.txt', 'w') as file: file.write('A')\nos.remove('in@.txt')",
            "for name in ('in@.txt', 'out@.txt'):\n    with open(name, 'w') as file: file.write('1')",
        ],
        ["open('out@.txt').read() == 'A'", "open('out@.txt').read() == open('in@.txt').read().upper()"],
        given="open('in@.txt').close()",
        later=["os.remove('out@.txt')", "open('out@.txt', 'a').write('more')"],
        files={"in@.txt": "a"},
    ),
    Question(
        "lines@ = open('lines@.txt')",
        ["lines@ = iter(['1\\n', '2\\n'])", "lines@ = open('lines@.txt')\nnext(lines@)"],
        ["next(lines@, '1').strip() in '12'", "len(list(lines@)) in (0, 1, 2)"],
        given="# lines@.txt",
        later=["list(lines@)"],
        files={"lines@.txt": "1\n2\n"},
    ),
]
# How a test checks a condition. The last few end in a value.
CHECKS = [
    "assert {}",
    "assert {}",
    "if not ({}): print('Wrong.', file=sys.stderr)",
    "if not ({}): logging.getLogger('marks').error('Wrong.')",
    "unittest.TestCase().assertTrue({})",
    "2 if {} else 0",
    "2 if {} else 0.5",
    "{}",
    "np.float64(2 if {} else 1)",
    "assert {}\nnp.float64(time.time() % 3)",
    "2 if {} else 0;  # silenced",
]
WRAPPERS = ["", "", "", "", "", "%%capture\n", "%%time\n", "%%timeit -n1 -r1\n"]
# Hidden code that bears on what comes after it: an answer, other answers, and two tests' visible and hidden parts.
CHAINS = [
    ("n@ = 2", ["n@ = 3"], ("pass", "seen@ = n@"), ("pass", "assert seen@ == 2")),
    (
        "n@ = 2",
        ["n@ = 3"],
        ("pass", "import math as m@\ndef half@(x): return m@.floor(x / 2)"),
        ("pass", "assert half@(n@ + 1) == 1"),
    ),
    ("n@ = 2", ["n@ = 3"], ("pass", "k@ = 2"), ("assert n@ == k@", "")),
    (
        "stack@ = [1, 2]",
        ["stack@ = [2, 2]", "stack@ = [1]"],
        ("pass", "assert stack@.pop()"),
        ("assert stack@ == [1]", ""),
    ),
    (
        "def add@(x, to=None): return [*(to or []), x]",
        ["def add@(x, to=[]):\n    to.append(x)\n    return to"],
        ("pass", "assert add@(1) == [1]"),
        ("assert add@(2) == [2]", ""),
    ),
    (
        "def size@(x): return abs(x)",
        ["def size@(x): return x", "def size@(x): return abs(x) + 0 * np.random.rand()"],
        ("np.random.seed(@)", "x = np.random.randn(); assert size@(x) == abs(x)"),
        ("pass", "x = np.random.randn(); assert size@(x) == abs(x)"),
    ),
    (
        "def size@(x): return abs(x)",
        ["def size@(x): return x"],
        ("random.seed(@)", "assert size@(random.random()) >= 0"),
        ("x = random.uniform(-1, 1); assert size@(x) == abs(x)", ""),
    ),
    (
        "def log@(x): open('log@.txt', 'w').write(x)",
        ["def log@(x): open('log@.txt', 'a').write(x)"],
        ("pass", "log@('a')"),
        ("log@('b'); assert open('log@.txt').read() == 'b'", ""),
    ),
]


@dataclass
class Generated:
    cells: list[dict] = field(default_factory=lambda: [locked("setup", SETUP)])
    choices: dict[str, list[str]] = field(default_factory=dict)  # by cell id: the master's, and then other forms
    files: dict[str, str] = field(default_factory=dict)

    def add_question(self, rng, question):
        number = str(len(self.cells))

        def numbered(*texts):
            return [text.replace("@", number) for text in texts]

        check, wrapper = rng.choice(CHECKS).format(rng.choice(question.conditions)), rng.choice(WRAPPERS)
        visible, hidden = rng.choice(
            [(check, ""), ("pass", check), (f"assert {rng.choice(question.conditions)}", check)]
        )
        if question.given:
            self.cells.append(locked(f"g{number}", *numbered(question.given)))
        if question.starter:
            self.cells.append({**cell(*numbered(question.starter)), "id": f"s{number}"})
            self.choices[f"s{number}"] = numbered(question.starter, *question.rewritten)
        test = graded(f"t{number}", *numbered(wrapper + visible, hidden), 2)
        self.cells += [answer(f"a{number}", *numbered(question.model)), test, answer(f"b{number}", "later = 1")]
        self.choices[f"a{number}"] = numbered(question.model, *question.others)
        self.choices[f"b{number}"] = numbered("later = 1", *question.later)
        self.files |= {name.replace("@", number): text for name, text in question.files.items()}

    def add_chain(self, chain):
        model, others, *tests = chain
        number = str(len(self.cells))
        self.cells.append(answer(f"a{number}", model.replace("@", number)))
        self.choices[f"a{number}"] = [form.replace("@", number) for form in [model, *others]]
        for letter, parts in zip("tu", tests, strict=True):
            self.cells.append(graded(f"{letter}{number}", *(part.replace("@", number) for part in parts), 2))

    def answered(self, rng, notebook):
        for name, forms in self.choices.items():
            notebook.change(name, rng.choice(forms))
        return notebook


def generate(rng, questions, chains):
    made = Generated()
    parts = [*rng.sample(QUESTIONS, questions), *rng.sample(CHAINS, chains)]
    for part in rng.sample(parts, len(parts)):
        made.add_question(rng, part) if isinstance(part, Question) else made.add_chain(part)
    return made
