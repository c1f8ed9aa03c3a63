"""Markdown and code as HTML that needs nothing else to display, and in which text stays text."""

import html
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeGuard
from urllib.parse import quote, unquote
from xml.etree import ElementTree

import pygments
from jinja2 import Environment, PackageLoader, StrictUndefined
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from oobgrader import markup
from oobgrader.gradebook.autograded import GradedCell, StoredOutput
from oobgrader.master import pictures
from oobgrader.running import outputs

_STYLED_UP_TO = 50_000  # characters; a longer cell is shown as it was typed
_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True, style="xcode")
_LINE = re.compile(r"(?:\"{3}.*?\"{3}|'{3}.*?'{3}|[^\n])+\n?|\n", re.DOTALL)  # a long string stays in one piece
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# A picture given as a tag, which the graded notebook holds with its bracket escaped.
_IMG_TAG = re.compile(r"""(?:<|&lt;)img\s[^<>]{0,200}?\bsrc=["']([^"'<>]+)["'][^<>]{0,200}>""", re.IGNORECASE)
_DOLLAR_PAIR = re.compile(r"\$([^$]+)\$(\d?)")
_AMOUNT_THEN_TEXT = re.compile(r"\d.*[\s(]", re.DOTALL)
_RUNNING_WORDS = re.compile(r"[\w,.;] [^\W\d_]{2}|[^\W\d_]{2} \d")
_TEX_SIGN = re.compile(r"[\\^_={]")

Files = Callable[[str], Mapping[str, bytes]]  # those that a cell with this Markdown may show

STYLE = Markup((Path(__file__).parent / "cells.css").read_text() + "\n".join(_FORMATTER.get_token_style_defs(".code")))


def templates(package: str) -> Environment:
    """The templates in a package's own folder."""
    environment = Environment(
        loader=PackageLoader(package, "."),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["points"] = points
    return environment


def points(number: float) -> str:
    return f"{round(number, 4):.10g}"


def source(cell: GradedCell, files: Files) -> Markup:
    if cell.kind != "code":
        return markdown(cell.source, cell.attachments, files)
    return _code(cell.source) if cell.source.strip() else Markup()


def printed(cell_outputs: Iterable[StoredOutput]) -> Markup:
    """What a cell printed, drew or raised."""
    return Markup("\n").join(map(_output, cell_outputs))


def _output(output: StoredOutput) -> Markup:
    data = {kind: "".join(it) for kind, it in (output.data or {}).items() if _is_text(it)}
    for kind, encoded in outputs.pictures(data).items():
        return Markup('<img src="data:{};base64,{}" alt="A figure drawn by this cell">').format(kind, encoded)
    if output.output_type == "error":
        return Markup('<pre class="error">{}</pre>').format(_TERMINAL_COLOUR.sub("", "\n".join(output.traceback or ())))
    if "text/html" in data:
        return Markup('<div class="wide" tabindex="0">{}</div>').format(Markup(markup.harmless(data["text/html"])))
    if "text/markdown" in data:
        return markdown(data["text/markdown"], {}, lambda text: {})
    return Markup('<pre class="text" tabindex="0">{}</pre>').format("".join(output.text or data.get("text/plain", "")))


def _is_text(value: object) -> TypeGuard[str | list[str]]:
    return isinstance(value, str) or (isinstance(value, list) and all(isinstance(line, str) for line in value))


@lru_cache(maxsize=256)
def _code(text: str) -> Markup:
    styled = text if len(text) > _STYLED_UP_TO else Markup("".join(map(_line, _LINE.findall(text))))
    return Markup('<pre class="code">{}</pre>').format(styled)


@lru_cache(maxsize=4096)
def _line(text: str) -> str:
    """Colouring is the slowest part of a page, and a class has many of its lines in common."""
    return pygments.highlight(text, _LEXER, _FORMATTER)


def markdown(text: str, attachments: Mapping[str, object], files: Files) -> Markup:
    """Pictures come from the cell's attachments or from its `files`, and are put into the page."""
    tagless = _IMG_TAG.sub(lambda tag: f"![picture]({quote(html.unescape(tag[1]), safe='/:;,+=%')})", text)
    return _markdown(tagless, partial(_picture, attachments, partial(files, text)) if "![" in tagless else None)


def _picture(attachments: Mapping[str, object], files: Callable[[], Mapping[str, bytes]], address: str) -> str:
    """A `data:` address for a picture, or nothing."""
    for kind, data in outputs.pictures(attachments.get(unquote(address).removeprefix("attachment:"))).items():
        return f"data:{kind};base64,{data}"
    if address.startswith("data:"):
        return address if address[5:].partition(";")[0] in outputs.PICTURES else ""
    name = pictures.file_at(address, found := files())
    if not pictures.is_picture(name):
        return ""
    return f"data:{pictures.KINDS[Path(name).suffix.lower()]};base64,{b64encode(found[name]).decode()}"


@lru_cache(maxsize=256)
def _markdown(text: str, find: Callable[[str], str] | None) -> Markup:
    if len(text) > _STYLED_UP_TO and "data:image" not in text:
        return Markup("<pre>{}</pre>").format(text)
    return Markup(_MARKDOWN.render(text, {"find": find}))


def _image(
    renderer: object,
    tokens: Sequence[Token],
    at: int,
    options: object,
    environment: dict[str, Callable[[str], str] | None],
) -> str:
    find, text = environment["find"], tokens[at].content
    address = find(str(tokens[at].attrGet("src"))) if find else ""
    return str(Markup('<img src="{}" alt="{}">').format(address, text)) if address else html.escape(f"[{text}]")


def _money(state: StateInline, silent: bool) -> bool:
    """Take a dollar sign as text where it belongs to an amount, as in "$140, and $150 later"."""
    if not (pair := _DOLLAR_PAIR.match(state.src, state.pos, state.posMax)):
        return False
    between, digit_after = pair.groups()
    digit_before = state.src[state.pos - 1 : state.pos].isdigit()
    is_loose = between[-1].isspace() or between.lstrip()[:1].isdigit()
    is_prose = is_loose and _RUNNING_WORDS.search(between) and not _TEX_SIGN.search(between)
    if not (digit_before or digit_after or is_prose or _AMOUNT_THEN_TEXT.fullmatch(between)):
        return False
    if not silent:
        state.pending += "$"
    state.pos += 1
    return True


def _formula(latex: str, options: Mapping[str, object]) -> str:
    try:
        tree = convert_to_element(latex, display="block" if options["display_mode"] else "inline")
        for element in tree.iter():
            element.text = html.unescape(element.text or "")
            kept = {name: value for name, value in element.items() if name not in ("href", "style", "class")}
            element.attrib = kept
        formula = ElementTree.tostring(tree, encoding="unicode", short_empty_elements=False)
        return f'<span class="wide" tabindex="0">{formula}</span>' if options["display_mode"] else formula
    except Exception:  # the converter has an error for each way that LaTeX can be wrong
        return f"<code>{html.escape(latex)}</code>"


_MARKDOWN = MarkdownIt("js-default").use(dollarmath_plugin, allow_labels=False, double_inline=True, renderer=_formula)
_MARKDOWN.use(amsmath_plugin, renderer=partial(_formula, options={"display_mode": True}))
_MARKDOWN.inline.ruler.before("math_inline", "money", _money)
_MARKDOWN.add_render_rule("image", _image)
_MARKDOWN.add_render_rule("table_open", lambda *_: '<div class="wide" tabindex="0"><table>\n')
_MARKDOWN.add_render_rule("table_close", lambda *_: "</table></div>\n")
