"""How a student's own numbers are shown."""

from collections.abc import Collection, Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import wraps
from html import escape
from typing import TypeAlias, TypeVar, cast, dataclass_transform
from weakref import WeakKeyDictionary

import numpy as np

T = TypeVar("T")


class Table:
    """Columns of equal length, under their headings."""

    def __init__(self, columns: Mapping[str, Iterable[object]]) -> None:
        self.columns = [[heading, *_as_text(values)] for heading, values in columns.items()]

    def text(self) -> str:
        aligned = [[entry.rjust(max(map(len, column))) for entry in column] for column in self.columns]
        return "\n".join("  ".join(row) for row in zip(*aligned, strict=True))

    def html(self) -> str:
        headings, *rows = zip(*self.columns, strict=True)
        body = "".join(_html_row("td", row) for row in rows)
        return f"<table><thead>{_html_row('th', headings)}</thead><tbody>{body}</tbody></table>"


@dataclass(frozen=True)
class Outline:
    """A tree, drawn with a node on each line."""

    label: str
    children: tuple["Outline", ...] = ()

    def text(self) -> str:
        lines = [self.label]
        for child in self.children:
            corner, below = ("└─ ", "   ") if child is self.children[-1] else ("├─ ", "│  ")
            first, *rest = child.text().splitlines()
            lines += [corner + first, *(below + line for line in rest)]
        return "\n".join(lines)

    def html(self) -> str:
        return f"<pre>{escape(self.text())}</pre>"


Block: TypeAlias = str | Table | Outline


@dataclass_transform(frozen_default=True, eq_default=False)
class _Fields:
    def __init_subclass__(cls) -> None:
        fill_in = dataclass(frozen=True, eq=False, repr=False)(cls).__init__

        @wraps(fill_in)
        def fill_in_and_remember(sheet: _Fields, /, *numbers: object, **named: object) -> None:
            fill_in(sheet, *numbers, **named)
            _AS_DRAWN[sheet] = fresh(vars(sheet))

        cls.__init__ = fill_in_and_remember  # type: ignore[method-assign, assignment]


class Sheet(_Fields):
    """The numbers for one student's by-hand problems. It holds no answers.

    A subclass lists its numbers as a dataclass does, and says in `blocks` how they are shown.
    """

    student_id: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "student_id", str(self.student_id))  # it may have been typed as a number

    def as_drawn(self) -> dict[str, object]:
        """The numbers that the student was shown, even if they have since sorted a list in place."""
        return vars(self) | _AS_DRAWN.get(self, {})

    def blocks(self) -> Block | list[Block]:
        raise NotImplementedError

    def _all_blocks(self) -> list[Block]:
        owner = f"Numbers for {self.student_id}." if self.student_id.strip() else "Your ID is blank: type it above."
        blocks = self.blocks()
        return [owner, blocks] if isinstance(blocks, Block) else [owner, *blocks]

    def __repr__(self) -> str:
        return "\n\n".join(b if isinstance(b, str) else b.text() for b in self._all_blocks())

    def _repr_html_(self) -> str:
        html = "".join(f"<p>{escape(b)}</p>" if isinstance(b, str) else b.html() for b in self._all_blocks())
        return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'  # or two dollar signs would enclose a formula


_AS_DRAWN = WeakKeyDictionary[_Fields, dict[str, object]]()


def fresh(value: T) -> T:
    """A copy of an array or a table, or of a list, set or dictionary and its contents. Anything else is itself."""
    if hasattr(type(value), "__array__") or type(value) is set:
        return copy(value)
    if isinstance(value, list) and type(value) is list:
        return cast(T, list(map(fresh, value)))
    if isinstance(value, dict) and type(value) is dict:
        return cast(T, {key: fresh(entry) for key, entry in value.items()})
    return value


def numbered(name: str, columns: Mapping[str, Collection[object]]) -> Table:
    """A table whose first column counts its rows from 1."""
    n_rows = max(map(len, columns.values()))
    return Table({name: range(1, n_rows + 1), **columns})


def by_model(matrix: np.ndarray, name: str = "model") -> dict[str, np.ndarray]:
    return {f"{name} {b}": column for b, column in enumerate(matrix.T, 1)}


def samples_table(inbag: np.ndarray, unit: str = "cases") -> Table:
    cases = np.arange(1, len(inbag) + 1)
    return numbered("model", {f"{unit} in its sample": [listed(cases.repeat(draws)) for draws in inbag.T]})


def listed(values: Iterable[object]) -> str:
    return ", ".join(map(str, values))


def _as_text(values: Iterable[object]) -> list[str]:
    """Decimals in one column get the same number of places."""
    column = list(values)
    in_full = (np.format_float_positional(it, 14, fractional=False, trim="-") for it in column if isinstance(it, float))
    places = max((len(text.partition(".")[2].rstrip("0")) for text in in_full), default=0)
    return [f"{value:.{places}f}" if isinstance(value, float) else str(value) for value in column]


def _html_row(tag: str, entries: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(entry)}</{tag}>" for entry in entries) + "</tr>"
