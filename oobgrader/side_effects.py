"""What code does to the libraries that it uses, as far as its text shows. No variable of the notebook's holds that."""

import ast
import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from oobgrader import names

# Each of these changes how a library computes or prints from then on.
_SETTINGS = re.compile(
    r"[gs]etcontext|dps|prec|set_?printoptions|(re)?set_option|options|seterr|set_config|setlocale|setrecursionlimit"
    r"|set_int_max_str_digits|init_printing|chdir|environ|putenv"
)
_SETTINGS_OF_OUTPUT = re.compile(
    r"filterwarnings|simplefilter|resetwarnings|basicConfig|addHandler|setLevel"
    r"|rcParams|rc|rcdefaults|use|set_(theme|style|palette|context|cmap)"
)
_JUPYTERS_WORKINGS = re.compile(r"(ast|input)_transformers\w*|_?showtraceback|set_custom_exc|run_(cell|code|ast_nodes)")
_PROCESSES = re.compile(r"getpp?id|(current|parent)_process|active_children|Process|get_ident|current_thread")
# A notebook looks for these in `sys.modules` to learn where it is running, and gets nbgrader's answer.
_NAMES_OF_HOSTS = {"'google.colab'", "'ipykernel'", "'IPython'", "'pyodide'"}
_LINE_MAGIC = re.compile(r"^\s*%(?!%|time)", re.MULTILINE)
# A test that uses no other library, and none of the settings above, leaves the libraries as it found them.
_STATELESS = names.COMPUTING_LIBRARIES | {"copy", "datetime", "hashlib", "inspect", "json", "time", "types"}
_STATELESS |= {"nose", "numbers", "pytest", "typing", "unittest"}
_STATELESS |= {"__future__", "abc", "ast", "bisect", "cmath", "contextlib", "dataclasses", "enum", "heapq", "io"}
_STATELESS |= {"pathlib", "pprint", "textwrap", "timeit"}
# These have settings, but hold none of a notebook's data. Any other may, even one of Python's.
_FAMILIAR = {*_STATELESS, *names.DRAWING_LIBRARIES, "os", "warnings"}
_FAMILIAR |= {"IPython", "joblib", "mpl_toolkits", "networkx", "patsy", "statsmodels", "tqdm"}


def changes_a_setting(source: str) -> bool:
    return any(map(_SETTINGS.fullmatch, _attributes_and_imports(source)))


def changes_any_setting(source: str) -> bool:
    """Even one that changes no value, but only what is drawn or warned of."""
    return changes_a_setting(source) or any(map(_SETTINGS_OF_OUTPUT.fullmatch, _attributes_and_imports(source)))


@lru_cache(maxsize=512)
def has_a_function_that_changes_a_setting(source: str) -> bool:
    is_worth_parsing = _SETTINGS.search(source) or _SETTINGS_OF_OUTPUT.search(source)
    functions = names.functions(source) if is_worth_parsing else []
    return any(changes_any_setting(names.as_text(it) or source) for it in functions)


def may_alter_a_library(source: str, imported: Mapping[str, str]) -> bool:
    """`imported` has the package that each of the notebook's names comes from."""
    unfamiliar = {name for name, package in imported.items() if package not in _FAMILIAR}
    return bool(changes_any_setting(source) or patched(source, imported) or unfamiliar & {"*", *names.words(source)})


def runs_other_code(source: str) -> bool:
    """Through a magic or as text, so that its own text doesn't show what it does."""
    return bool(_LINE_MAGIC.search(source) or _called(names.nodes(source)) & {"get_ipython", "exec", "eval"})


def changes_jupyter(source: str) -> bool:
    """Whether it may change how Jupyter runs later cells, or hide their errors. That has no effect during grading."""
    return any(map(_JUPYTERS_WORKINGS.fullmatch, _attributes_and_imports(source))) or "stderr" in patched(
        source, ["sys"]
    )


def asks_which_process(source: str) -> bool:
    return any(map(_PROCESSES.fullmatch, _attributes_and_imports(source)))


def asks_what_is_imported(source: str, above: Iterable[str]) -> bool:
    """Whether it reads `sys.modules`, by any name that the cells above give it, other than to index or pop."""
    if "modules" not in source:
        return False
    from_sys = {name for cell in [*above, source] for name, it in imported_names(cell).items() if it == "sys"}
    spellings = {"sys.modules", *(f"{name}.modules" for name in from_sys), *(from_sys & {"modules"})}
    nodes = names.nodes(source)
    by_entry = {node.value for node in nodes if isinstance(node, ast.Subscript)}
    by_entry |= {node.value for node in nodes if isinstance(node, ast.Attribute) and node.attr == "pop"}
    comparisons = (node for node in nodes if isinstance(node, ast.Compare))
    by_entry |= {it.comparators[0] for it in comparisons if names.as_text(it.left) in _NAMES_OF_HOSTS}
    uses = (node for node in nodes if isinstance(node, ast.Attribute | ast.Name) and node not in by_entry)
    return any(names.as_text(node).removeprefix("os.") in spellings for node in uses)


def patched(source: str, modules: Collection[str]) -> set[str]:
    """The attributes that it assigns to, in what the names in `modules` lead to."""
    targets = (
        node for node in names.nodes(source) if isinstance(node, ast.Attribute) and type(node.ctx) is not ast.Load
    )
    return {target.attr for target in targets if names.bound_by(target) & set(modules)}


def less_settings(attributes: Collection[str]) -> set[str]:
    return {name for name in attributes if not (_SETTINGS.fullmatch(name) or _SETTINGS_OF_OUTPUT.fullmatch(name))}


def imported_names(source: str) -> dict[str, str]:
    """The package that each comes from."""
    found = {}
    for node in (node for node in names.nodes(source) if isinstance(node, names.IMPORTS)):
        for alias in node.names:
            module = node.module or "" if isinstance(node, ast.ImportFrom) else alias.name
            found[alias.asname or alias.name.partition(".")[0]] = module.partition(".")[0]
    return found


def is_stateless(package: str) -> bool:
    return package in _STATELESS


def names_that_lead_to_settings(sources: Iterable[str]) -> set[str]:
    """The names of the familiar libraries that have settings, and of all that is made from those."""
    leads = set[str]()
    for source in sources:
        leads |= {name for name, package in imported_names(source).items() if package in _FAMILIAR - _STATELESS}
        for bound, read in _bindings(source) if leads else ():
            if read & leads:
                leads |= bound
    return leads


@lru_cache(maxsize=512)
def _bindings(source: str) -> list[tuple[set[str], set[str]]]:
    """What each statement binds, and what it reads."""
    return [(names.bound_by(statement), names.variables_in(statement)) for statement in names.parse(source) or ()]


def unfamiliar_packages(sources: Iterable[str]) -> frozenset[str]:
    """Those that the sources import, and that may hold anything."""
    return frozenset(module.partition(".")[0] for source in sources for module in names.imported(source)) - _FAMILIAR


def _attributes_and_imports(source: str) -> set[str]:
    nodes = names.nodes(source)
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    return attributes | {node.name for node in nodes if isinstance(node, ast.alias)} | _called(nodes)


def _called(nodes: tuple[ast.AST, ...]) -> set[str]:
    return {node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}
