"""What the README and the docs promise about the project as a whole."""

import inspect
import pkgutil
import re
import tomllib
from importlib import import_module
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from sphinx.builders import Builder
from support.assignments import NAMES, ROOT

from oobgrader import names
from oobgrader.answer_modules import AnswerModules
from oobtools import mistakes, problems
from oobtools.audiences import RECEIVERS, Audience
from oobtools.library import LIBRARY, files_for

USED_WITHOUT_AN_IMPORT = {"jupyterlite-core", "jupyterlite-pyodide-kernel", "sphinx-mathjax-offline"}
USED_WITHOUT_AN_IMPORT |= {"mpmath", "tzdata"}  # copied into the browser's Python, and zoneinfo's data on Windows


def test_graded_code_is_given_no_module_that_imports_a_withheld_one():
    withheld = AnswerModules(LIBRARY.answer_modules)
    given = {name: content for name, content in files_for(Audience.GRADED_CODE).items() if name.endswith(".py")}
    assert "oobtools/problems/for_trees.py" in given and withheld.includes("oobtools.theory")
    for name, content in given.items():
        assert not any(map(withheld.includes, names.imported(content.decode()))), name


def test_every_row_of_the_table_of_audiences_is_about_some_file():
    files = [*LIBRARY.files(), "oobtools/_course/"]
    assert [row for row in RECEIVERS if not any(file.startswith(row) for file in files)] == []


def test_the_dependencies_are_what_is_imported():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    declared = {canonicalize_name(it.name) for it in map(Requirement, listed) if not it.marker or it.marker.evaluate()}
    code = [path.read_text(encoding="utf-8") for name, path in LIBRARY.files().items() if name.endswith(".py")]
    modules = {module.partition(".")[0] for source in code for module in names.imported(source)}
    providers = packages_distributions()
    imported = {canonicalize_name(providers[it][0]) for it in modules & providers.keys()} - {"oobtools"}
    assert imported - declared == set()
    assert declared - imported == USED_WITHOUT_AN_IMPORT


def test_sphinx_still_shares_out_pages_by_the_function_that_we_replace():
    assert "make_chunks(docnames, nproc)" in inspect.getsource(Builder._read_parallel)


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
