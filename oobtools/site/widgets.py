"""The directives that put widgets on a page. Each is a template, and scripts in static/widgets/."""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective

from oobtools.sections import SECTIONS
from oobtools.site import bank, studying
from oobtools.site.form_button import FormButton
from oobtools.site.markup import TEMPLATES

_CHAPTER_OF = {f"book/{section.page}": section.chapter for section in SECTIONS.values()}
# Each widget, and the scripts that its own script needs.
_NEEDS = {
    "explorer": ["widgets/bagging.js"],
    "tree-explorer": ["widgets/splitting.js", "widgets/tree-drawing.js"],
    **studying.NEEDS,
}
_OWN_STYLES = {"tree-explorer": "widgets/tree-explorer.css"}
# These run in the PDF too, and print as they open.
EXPLORERS = ["explorer", "tree-explorer"]


class Widget(SphinxDirective):
    optional_arguments = 1

    def run(self) -> list[nodes.Node]:
        chapter = _CHAPTER_OF.get(self.env.docname)
        if self.name == "practice" and chapter is None:
            raise self.error("{practice} shows a chapter's questions, so it belongs in one of the chapters")
        html = TEMPLATES.get_template(f"{self.name}.html").render(chapter=chapter, arguments=self.arguments)
        html += "\n<noscript><p>This part of the page needs JavaScript.</p></noscript>\n"
        return [nodes.raw("", html, format="html", widget=self.name)]


def scripts(widgets: list[str]) -> list[str]:
    """What these widgets load, in order, as paths inside _static/."""
    scripted = [name for name in widgets if name in _NEEDS]
    needed = [script for name in scripted for script in ("widgets/dom.js", *_NEEDS[name], f"widgets/{name}.js")]
    return list(dict.fromkeys(needed))


def styles(widgets: list[str]) -> list[str]:
    """The style sheets of these widgets, in order, as paths inside _static/."""
    own = [sheet for name, sheet in _OWN_STYLES.items() if name in widgets]
    return ["widgets/widgets.css", *own] if widgets else []


def register(app: Sphinx) -> None:
    for name in _NEEDS:
        app.add_directive(name, Widget)
    app.add_directive("form", FormButton)
    app.connect("env-updated", _write_bank)
    app.connect("html-page-context", _add_assets, priority=400)  # before MathJax decides whether to load


def _write_bank(app: Sphinx, env: BuildEnvironment) -> None:
    """All that depends on _toc.yml is in the bank's index, so no page goes stale when a chapter is dropped."""
    if app.builder.format == "html":
        bank.publish(Path(app.outdir), Path(app.doctreedir, "bank"), env.collect_relations())


def _add_assets(app: Sphinx, page: str, template: str, context: Any, doctree: nodes.document | None) -> None:
    widgets = [node["widget"] for node in doctree.findall(nodes.raw) if "widget" in node] if doctree else []
    for sheet in styles(widgets):
        app.builder.add_css_file(sheet, priority=800)  # type: ignore[attr-defined]
    for script in scripts(widgets):
        app.builder.add_js_file(script, priority=800, defer="defer")  # type: ignore[attr-defined]
    if "widgets/question.js" in scripts(widgets):
        app.env.get_domain("math").data["has_equations"][page] = True
