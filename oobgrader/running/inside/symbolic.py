"""sympy expressions as trees of class names and numbers.

sympy evaluates text as Python, and prints names into code. So no text reaches a constructor, and a name
must be one that can't be read as code.
"""

import builtins
import re
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

_MATHEMATICS = re.compile(
    r"sympy\.(core|functions|concrete|integrals|series|sets|logic|matrices|polys|tensor|geometry|calculus)\."
)
_NAME = re.compile(r"(?!.*__)[\w\\{}^,' -]+")
_FORMULA = re.compile(r"(?!.*(__|\.\s*[^\W\d]))[\w\s+\-*/^().,!<>=\[\]]*", re.DOTALL)
_UNSAFE = {name for name, value in vars(builtins).items() if callable(value)}
_UNSAFE -= {"abs", "max", "min", "pow", "round", "sum"}


def _sympy() -> Any:
    return import_module("sympy")


def flatten(value: Any) -> tuple[Any, ...] | None:
    sympy, kind = _sympy(), type(value)
    if isinstance(value, sympy.MutableDenseMatrix):
        return ("mutable", value.as_immutable())
    if not isinstance(value, sympy.Basic):
        return None
    if isinstance(kind, sympy.core.singleton.Singleton):
        return ("singleton", kind.__name__)
    if isinstance(value, sympy.Symbol):
        return ("symbol", value.name, dict(value._assumptions_orig), getattr(value, "dummy_index", None))
    if isinstance(value, sympy.Rational):
        return ("rational", int(value.p), int(value.q))
    if isinstance(value, sympy.Float):
        return ("decimal number", value._prec, *map(int, value._mpf_))
    if isinstance(value, sympy.core.symbol.Str):
        return ("label", value.name)
    if isinstance(value, sympy.core.function.AppliedUndef):
        return ("function", kind.__name__, *value.args)
    return ("expression", kind.__module__, kind.__name__, *value.args)


def refuse_code_in_formulas() -> None:
    """`simplify(answer)` evaluates an answer that is text. Let it read a formula, and nothing more."""
    parser: Any = sys.modules.get("sympy.parsing.sympy_parser")
    if parser is None:
        return
    stringify = parser.stringify_expr

    def checked(text: str, *arguments: Any) -> Any:
        if not _FORMULA.fullmatch(text) or _UNSAFE.intersection(re.findall(r"[^\W\d]\w*", text)):
            raise ValueError("this text is not a formula")
        return stringify(text, *arguments)

    parser.stringify_expr = checked


def _name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ValueError("a symbol has an unusual name")
    return name


def _expressions(*parts: Any) -> tuple[Any, ...]:
    if not all(issubclass(type(part), _sympy().Basic) for part in parts):
        raise TypeError("an expression holds something that is not sympy's")
    return parts


def _symbol(name: str, assumptions: dict[str, bool], dummy: int | None) -> Any:
    if dummy is None:
        return _sympy().Symbol(_name(name), **assumptions)
    return _sympy().Dummy(_name(name), dummy_index=dummy, **assumptions)


def _function(name: str, *parts: Any) -> Any:
    if not name.isidentifier() or hasattr(builtins, name):
        raise ValueError("a function has an unusual name")
    return _sympy().Function(name)(*_expressions(*parts))


def _expression(module: str, name: str, *parts: Any) -> Any:
    sympy = _sympy()
    kind = getattr(sys.modules[module], name)
    if not (issubclass(kind, sympy.Basic) and _MATHEMATICS.match(kind.__module__)):
        raise TypeError("not a kind of expression that can be rebuilt")
    if issubclass(kind, (sympy.Add, sympy.Mul, sympy.Pow, sympy.Function, sympy.Rel)):
        return kind(*_expressions(*parts), evaluate=False)  # a test may be about the form
    return kind(*_expressions(*parts))


BUILDERS: dict[str, Callable[..., Any]] = {
    "mutable": lambda matrix: _expressions(matrix)[0].as_mutable(),
    "singleton": lambda name: _expressions(getattr(_sympy().S, name))[0],
    "symbol": _symbol,
    "rational": lambda p, q: _sympy().Rational(int(p), int(q)),
    "decimal number": lambda bits, *mpf: _sympy().Float._new(tuple(map(int, mpf)), int(bits), zero=False),
    "label": lambda name: _sympy().core.symbol.Str(_name(name)),
    "function": _function,
    "expression": _expression,
}
