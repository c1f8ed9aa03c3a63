"""HTML that students' code has made, with nothing left in it that runs, loads or lies over the page."""

import re
from base64 import b64encode

import nh3

_TAGS = nh3.ALLOWED_TAGS - {"area", "map", "a"} | {"tfoot"}
_ATTRIBUTES = {"*": {"style", "title"}, "img": {"src", "alt", "width", "height"}}
_ATTRIBUTES |= {tag: {"colspan", "rowspan", "align"} for tag in ("td", "th")}
_STYLES = """background background-color color font-weight font-style font-family text-align text-decoration
    vertical-align white-space border border-top border-bottom border-left border-right border-color border-collapse
    caption-side"""
_LOADS = re.compile(r"url|image|src|\\", re.IGNORECASE)
_NEEDS_A_SCRIPT = re.compile(r"<(script|iframe|input|svg|canvas)\b", re.IGNORECASE)
_PICTURE = re.compile(r"data:image/(png|jpeg|gif|svg\+xml);base64,[A-Za-z0-9+/=\s]*")


def _kept(tag: str, attribute: str, value: str) -> str | None:
    if attribute == "src":
        return value if _PICTURE.fullmatch(value) else None
    return None if attribute == "style" and _LOADS.search(value) else value


_CLEANER = nh3.Cleaner(
    tags=_TAGS,
    attributes=_ATTRIBUTES,
    attribute_filter=_kept,
    url_schemes={"data"},
    filter_style_properties=set(_STYLES.split()),
)


def is_static(html: str) -> bool:
    """Whether anything worth seeing will be left of it."""
    return not _NEEDS_A_SCRIPT.search(html)


def harmless(html: str) -> str:
    return _CLEANER.clean(html)


def as_picture(svg: str) -> str:
    """A browser runs no script and loads nothing for a drawing that is in an `img`."""
    return f'<img src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}" alt="A drawing made by this cell">'


_TAG = re.compile(r"<(?=[A-Za-z/!?])")
# A link whose scheme, however it is spelt, could be `javascript:`.
_ODD_LINK = re.compile(r"\](?=[(:][\s<>]*+(?!https?:|mailto:|attachment:|data:image/)[^\s)\]]*[:&])")
_SPAN = re.compile(r"(`[^`]*`|\$\$[^$]*\$\$|\$[^$\n]*\$)")


def without_tags(markdown: str) -> str:
    """Code and formulas get a space, since an entity would show there as typed.

    Either change makes a tag harmless, so it doesn't matter if a renderer sees the spans differently.
    """
    parts = _SPAN.split(_ODD_LINK.sub("] ", markdown))
    return "".join(_TAG.sub("< " if at % 2 else "&lt;", part) for at, part in enumerate(parts))
