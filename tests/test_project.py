"""What the README and the docs promise about the project as a whole."""

import pkgutil
import re
from importlib import import_module

import pytest
from support.assignments import NAMES, ROOT

from oobgrader import names
from oobgrader.answer_modules import AnswerModules
from oobtools import mistakes, problems
from oobtools.audiences import RECEIVERS, Audience
from oobtools.library import LIBRARY, files_for


def test_graded_code_is_given_no_module_that_imports_a_withheld_one():
    withheld = AnswerModules(LIBRARY.answer_modules)
    given = {name: content for name, content in files_for(Audience.GRADED_CODE).items() if name.endswith(".py")}
    assert "oobtools/problems/for_trees.py" in given and withheld.includes("oobtools.theory")
    for name, content in given.items():
        assert not any(map(withheld.includes, names.imported(content.decode()))), name


def test_every_row_of_the_table_of_audiences_is_about_some_file():
    files = [*LIBRARY.files(), "oobtools/_course/"]
    assert [row for row in RECEIVERS if not any(file.startswith(row) for file in files)] == []


def test_each_mistake_is_held_once_and_has_a_section():
    modules = [import_module(f"oobtools.mistakes.{it.name}") for it in pkgutil.iter_modules(mistakes.__path__)]
    found = {id(it): it for module in modules for it in vars(module).values() if isinstance(it, mistakes.Mistake)}
    assert len({it.name for it in found.values()}) == len({it.hint for it in found.values()}) == len(found)
    assert all(it.section.heading for it in found.values())


def test_the_demo_knows_every_assignment():
    assert sorted(problems.ASSIGNMENTS) == NAMES


def test_the_readme_example_gives_what_it_says():
    code = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S)[1]
    *steps, last = code.strip().splitlines()
    variables = {}
    exec("\n".join(steps), variables)
    assert repr(eval(last, variables)) == last.partition("# ")[2]


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.name)
def test_links_in_the_docs_lead_somewhere(page):
    for target, anchor in re.findall(r"(?<!\")\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
