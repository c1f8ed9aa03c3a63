"""What a cell's source defines, uses and imports, found without running it."""

import ast
import re
import textwrap
import warnings
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from oobgrader import limits

_IMPORT_LINE = re.compile(r"^[ \t]*((?:import|from) (?:[^(\n]*\([^)]*\)|.*))", re.MULTILINE)
_MAGIC = re.compile(r"^([ \t]*)(?:[%?]|!(?!=)).*", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:(?:def|class)[ \t]+(\w+)|(\w+)[ \t]*=(?!=))", re.MULTILINE)
_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# Apart from random numbers, these give the same result for the same arguments, and keep nothing of a notebook's.
COMPUTING_LIBRARIES = {"collections", "fractions", "functools", "itertools", "math", "numpy", "operator", "pandas"}
COMPUTING_LIBRARIES |= {"random", "re", "scipy", "sklearn", "statistics", "string", "sympy"}
DRAWING_LIBRARIES = COMPUTING_LIBRARIES | {"matplotlib", "seaborn"}
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


@lru_cache(maxsize=512)
def parse(source: str) -> list[ast.stmt] | None:
    """The top-level statements, with `pass` for IPython's own lines. None if it isn't Python."""
    without_magics = _MAGIC.sub(r"\1pass", source.replace("%time ", ""))
    body = without_magics.lstrip().removeprefix("pass") if source.lstrip().startswith("%%") else without_magics
    for text in (source, without_magics, textwrap.dedent(body)):  # IPython runs an indented cell
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(text).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def bound_by(node: ast.AST) -> set[str]:
    """The global names that a statement binds, deletes or assigns into."""
    return set(_bound(node))


def _bound(statement: ast.AST) -> Iterator[str]:
    waiting = [statement]
    while waiting:
        node = waiting.pop()
        if isinstance(node, DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(getattr(node, "ctx", None), ast.Store | ast.Del) and not hasattr(node, "elts"):
            while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
                node = node.value
            if isinstance(node, ast.Name):
                yield node.id
        elif not isinstance(node, _SCOPES):
            waiting.extend(ast.iter_child_nodes(node))


def bound(source: str) -> frozenset[str]:
    return _survey(source)[0]


def defined(source: str) -> frozenset[str]:
    """The names that a cell gives a value of its own making, even if it has a syntax error."""
    return _survey(source)[1]


@lru_cache(maxsize=2 * limits.NOTEBOOK_CELLS)  # so that even the longest notebook is parsed once
def _survey(source: str) -> tuple[frozenset[str], frozenset[str]]:
    statements = parse(source)
    if statements is None:
        return frozenset(), frozenset(function or variable for function, variable in _DEFINITION.findall(source))
    made = frozenset(name for node in statements if not isinstance(node, IMPORTS) for name in _bound(node))
    return made.union(*(_bound(node) for node in statements if isinstance(node, IMPORTS))), made


@lru_cache(maxsize=512)
def used(source: str) -> frozenset[str]:
    """The names that a cell reads, and binds in none of its scopes."""
    variables = [node for node in nodes(source) if isinstance(node, ast.Name)]
    own = {node.arg for node in nodes(source) if isinstance(node, ast.arg)}
    own |= {node.name for node in nodes(source) if isinstance(node, (ast.ExceptHandler, *DEFINITIONS)) and node.name}
    own |= {node.id for node in variables if not isinstance(node.ctx, ast.Load)}
    return frozenset(node.id for node in variables) - own - bound(source)


def used_at_once(source: str) -> frozenset[str]:
    """Those that it reads as it runs, rather than when one of its functions is called."""
    statements = [node for node in parse(source) or () if not isinstance(node, DEFINITIONS)]
    return used(source) & {node.id for it in statements for node in ast.walk(it) if isinstance(node, ast.Name)}


def variables(source: str) -> set[str]:
    return set().union(*map(variables_in, parse(source) or ()))


def variables_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


@lru_cache(maxsize=512)
def functions(source: str) -> list[ast.AST]:
    """Its functions, lambdas and classes, wherever they stand."""
    return [node for node in nodes(source) if isinstance(node, (*DEFINITIONS, ast.Lambda))]


@lru_cache(maxsize=512)
def in_functions(source: str) -> frozenset[str]:
    """The names that its functions use, other than their own parameters."""
    found = set[str]()
    for function in functions(source):
        signature = [node for node in ast.iter_child_nodes(function) if isinstance(node, ast.arguments)]
        parameters = {node.arg for it in signature for node in it.args}
        found |= (variables_in(function) - parameters).union(*map(variables_in, signature))
    return frozenset(found)


@lru_cache(maxsize=512)
def in_strings(source: str) -> frozenset[str]:
    """The words in its strings. They may be names, since `timeit`, `eval` and others take code as text."""
    return frozenset(words(" ".join(text for statement in parse(source) or () for text in strings(statement))))


def as_text(node: ast.AST) -> str:
    """Empty for the rare code that Python reads but can't write, such as a sum of hundreds of terms."""
    try:
        return ast.unparse(node)
    except (ValueError, RecursionError):
        return ""


def strings(tree: ast.AST) -> list[str]:
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def words(source: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", source))


def only(source: str, kinds: tuple[type, ...], known: frozenset[str] = frozenset()) -> str:
    """The top-level statements of these kinds that bind something not yet `known`."""
    wanted = [node for node in parse(source) or () if isinstance(node, kinds) and bound_by(node) - known]
    return "\n".join(map(as_text, wanted))


def imported(source: str) -> set[str]:
    """The modules that a cell may import. `from a import b` gives both `a` and `a.b`."""
    statements = parse(source)
    if statements is None:  # a stub, such as `total = # your code`, may leave a cell unfit to parse
        statements = [node for line in _IMPORT_LINE.findall(source) for node in parse(line) or ()]
    return set().union(*map(imported_by, statements))


def imported_for_effect(sources: Collection[str]) -> set[str]:
    """The modules that are imported under a name that nothing uses, as one is that switches on part of a library."""
    used = {"*"}.union(*map(variables, sources))
    found = set()
    for node in (node for source in sources for node in nodes(source) if isinstance(node, IMPORTS)):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        found |= {prefix + alias.name for alias in node.names if not bound_by(alias) & used}
    return found


def imported_by(statement: ast.stmt) -> set[str]:
    modules = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return modules


def full_names(sources: Iterable[str]) -> Iterator[tuple[int, ast.expr, str]]:
    """Each use of something imported: the index of its source, its node, and a name such as "os.path.join"."""
    origins: dict[str, str] = {}
    for index, source in enumerate(sources):
        for statement in parse(source) or ():
            inside = list(ast.walk(statement))
            for node in inside:
                origins |= _origins(node)
            for node in (node for node in inside if isinstance(node, ast.Name | ast.Attribute)):
                first, dot, rest = as_text(node).partition(".")
                if first in origins and isinstance(node.ctx, ast.Load):
                    yield index, node, origins[first] + dot + rest


def _origins(node: ast.AST) -> dict[str, str]:
    if isinstance(node, ast.ImportFrom):
        return {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    aliases = node.names if isinstance(node, ast.Import) else []
    return {name: alias.name if alias.asname else name for alias in aliases for name in bound_by(alias)}


@lru_cache(maxsize=512)
def nodes(source: str) -> tuple[ast.AST, ...]:
    return tuple(node for statement in parse(source) or () for node in ast.walk(statement))


def is_within(module: str, packages: Iterable[str]) -> bool:
    return any(f"{module}.".startswith(f"{package}.") for package in packages)
