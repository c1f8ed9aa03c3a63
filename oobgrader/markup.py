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
_SELECTOR = re.compile(r"#([\w-]+)( +[a-z]*(?:\.[a-z_][\w-]*)*)?", re.ASCII)
_MOST_SEARCHES, _LONGEST_STYLE = 30, 1000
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
    """A styled table keeps its colours, which move from its style sheet into its cells."""
    return _CLEANER.clean(_with_styles_inline(html) if "<style" in html else html)


def _with_styles_inline(html: str) -> str:
    """For the rules that pandas writes: about one element, or about one kind of element inside it."""
    import tinycss2
    from bs4 import BeautifulSoup

    page = BeautifulSoup(html, "html.parser")
    by_id = {element["id"]: element for element in page.find_all(id=True)}
    sheet = "\n".join(str(style.string or "") for style in page.find_all("style"))
    searches = 0
    for rule in (rule for rule in tinycss2.parse_stylesheet(sheet) if rule.type == "qualified-rule"):
        for selector in tinycss2.serialize(rule.prelude).split(","):
            found = _SELECTOR.fullmatch(selector.strip())
            if not found or found[1] not in by_id or (found[2] and (searches := searches + 1) > _MOST_SEARCHES):
                continue
            for element in by_id[found[1]].select(found[2].strip()) if found[2] else [by_id[found[1]]]:
                element["style"] = f"{element.get('style', '')};{tinycss2.serialize(rule.content)}"[-_LONGEST_STYLE:]
    return str(page)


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
