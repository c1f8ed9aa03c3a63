"""A styled table keeps its colours only if they move from its style sheet, which a page can't have, into its cells.

This runs in the student's process, where odd markup can hold up nobody else.
"""

import re

_SELECTOR = re.compile(r"#([\w-]+)( +[a-z]*(?:\.[a-z_][\w-]*)*)?", re.ASCII)
_MOST_SEARCHES, _LONGEST_STYLE = 30, 1000


def inline(html: str) -> str:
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
