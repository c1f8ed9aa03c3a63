"""What `check`, feedback and the class report call a question: the heading above it."""

import re
from collections import Counter
from collections.abc import Iterable

HEADING = re.compile(r"^#+ +(.+?)(?: +\([\d.]+ \w+\))? *$", re.MULTILINE)  # less any "(2 marks)"
FENCED = re.compile(r"```.*?```", re.DOTALL)


def titles(cells: Iterable[dict], answers_too: bool = False) -> dict[str, str]:
    """By grade id, for the cells that carry marks. A cell that shares its heading with another keeps its id as well."""
    headings, marked, heading = {}, {}, ""
    for cell in cells:
        role = cell.get("metadata", {}).get("nbgrader", {})
        if cell["cell_type"] == "markdown" and not role.get("solution"):
            heading = [heading, *HEADING.findall(FENCED.sub("", "".join(cell["source"])))][-1].replace("`", "")
        if role.get("grade_id") and (role.get("grade") or role.get("task")):
            headings[role["grade_id"]] = marked[role["grade_id"]] = heading
        elif role.get("grade_id") and role.get("solution") and answers_too:
            headings[role["grade_id"]] = heading
    uses = Counter(marked.values())
    return {
        grade_id: heading if heading and uses[heading] == 1 else f"{heading}: {grade_id}".removeprefix(": ")
        for grade_id, heading in headings.items()
    }
