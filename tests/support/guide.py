"""The examples in docs/writing-assignments.md, taken from the page."""

import re

from support.term import cell

from oobtools import template

ROLES = {
    "Read-only": {"locked": True},
    "Autograded answer": {"solution": True},
    "Autograded tests": {"grade": True, "locked": True},
    "Manually graded answer": {"grade": True, "solution": True},
}
CELL = re.compile(r"^\*\*([\w -]+)\*\*, id `([\w-]+)`(?:, (\d+) points)?.*?^```(\w+)\n(.*?)\n```", re.M | re.S)


def section(heading):
    page = (template.root() / "docs/writing-assignments.md").read_text()
    return page.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def cells(heading):
    return [
        cell(source, grade_id, "code" if language == "python" else language, **ROLES[kind], points=int(points or 0))
        for kind, grade_id, points, language, source in CELL.findall(section(heading))
    ]


OWN_QUESTION = "A question with each student's own numbers"
QUESTION_FILE = re.search(r"```python\n(.*?)```", section(OWN_QUESTION), re.S)[1]
HIDDEN_TEST = re.search(r"```text\n(### BEGIN.*?)\n```", section(OWN_QUESTION), re.S)[1]
