"""Pick out of some cells just the statements that give certain names their values."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from oobgrader import names


def giving(wanted: Iterable[str], sources: list[str], known: set[str], may_take: Callable[[ast.stmt], bool]) -> str:
    """Each name comes from the first cell that binds it, with whatever else that needs and isn't `known`."""
    first = {name: at for at, source in reversed(list(enumerate(sources))) for name in names.bound(source) - known}
    index, taken, waiting = cache(_by_name), dict[tuple[int, int], str](), list(wanted)
    while waiting:
        name = waiting.pop()
        if (at := first.pop(name, None)) is None:
            continue
        for line, statement in index(sources[at])[name]:
            with suppress(RecursionError):
                if (at, line) not in taken and may_take(statement):
                    taken[at, line] = names.as_text(statement)
                    waiting += names.used(taken[at, line])
    return "\n".join(taken[place] for place in sorted(taken))


def _by_name(source: str) -> dict[str, list[tuple[int, ast.stmt]]]:
    """The numbered statements that bind each name, and those that may go on to fill a variable."""
    found, variables = defaultdict(list), set[str]()
    for number, statement in enumerate(names.parse(source) or ()):
        touched = names.bound_by(statement)
        if not isinstance(statement, names.IMPORTS + names.DEFINITIONS):
            variables |= touched
            touched |= variables & _in_method_calls(statement)
        for name in touched:
            found[name].append((number, statement))
    return found


def _in_method_calls(statement: ast.stmt) -> set[str]:
    """A call whose result is thrown away, like `rows.append(row)` or `np.add.at(counts, ...)`, changes something."""
    alone = [node.value for node in ast.walk(statement) if isinstance(node, ast.Expr)]
    calls = [node for node in alone if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)]
    return {node.id for call in calls for node in ast.walk(call) if isinstance(node, ast.Name)}
