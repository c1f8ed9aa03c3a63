"""Whether code can tell the time, as far as its text shows. A wrong "yes" costs only a second run, or a review."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache

from oobgrader import names

_CLOCK = re.compile(
    r"(time|perf_counter|monotonic|(process|thread)_time|clock_gettime)(_ns)?|(local|gm|asc|c|strf)time"
    r"|default_timer|timeit|(utc)?now|today|alarm"
)
_KEEP_NO_TIME = (sys.stdlib_module_names - {"sched"}) | names.DRAWING_LIBRARIES | {"joblib", "nose", "pytest"}
_RUNS_LATER = (*names.DEFINITIONS, ast.Lambda, ast.GeneratorExp)


def any_read_in(sources: Iterable[str]) -> bool:
    return any(map(_mentions, sources))


def is_in_reach(source: str, above: Iterable[str]) -> bool:
    """Whether a clock may be read while `source` runs: by its own lines, or by something that was made above."""
    return any_read_in([source]) or not all(is_over for each in above for is_over in _mentions(each))


def may_be_in_a_library(sources: Iterable[str]) -> bool:
    """One that we don't know may keep time, as a cache does whose entries expire."""
    return any(module.partition(".")[0] not in _KEEP_NO_TIME for each in sources for module in names.imported(each))


@lru_cache(maxsize=512)
def _mentions(source: str) -> tuple[bool, ...]:
    """For each mention of a clock, whether it is a call that is over when the cell is, and leaves only a time."""
    statements = names.parse(source) or ()
    nodes = [node for statement in statements for node in ast.walk(statement)]
    later = {inner for node in nodes if isinstance(node, _RUNS_LATER) for inner in ast.walk(node)}
    calls = [node for node in nodes if isinstance(node, ast.Call) and node not in later]
    at_once = {call.func for call in calls}
    modules = {node.value for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)}
    mentions = [node for node in nodes if node not in modules and any(map(_CLOCK.fullmatch, _words(node)))]
    return tuple(node in at_once for node in mentions)


def _words(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Attribute(attr=word) | ast.Name(id=word):
            yield word
        case ast.ImportFrom(names=aliases):  # under its own name, it is found where it is used
            yield from (alias.name for alias in aliases if alias.asname)
        case ast.Constant(value="now" | "today" as word):  # as NumPy and pandas take them
            yield word
