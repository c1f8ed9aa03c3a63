"""`{form} FAMILY [FAMILY ...]`: a button that drills those families. It is a plain link, and needs no script."""

import posixpath
from pathlib import Path
from urllib.parse import urlencode

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from oobtools.questions import FAMILIES
from oobtools.site import bank
from oobtools.site.markup import TEMPLATES


class FormButton(SphinxDirective):
    required_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[nodes.Node]:
        names = list(dict.fromkeys(self.arguments[0].split()))
        if unknown := [name for name in names if name not in FAMILIES]:
            raise self.error(f"{{form}} names an unknown family of questions: {', '.join(unknown)}")
        self.env.note_dependency(str(Path(self.env.srcdir, "_toc.yml")))
        pages = self.env.found_docs
        taught = bank.families_in(pages, [FAMILIES[name] for name in names])
        if not taught or bank.DRILL_PAGE not in pages:
            return []
        drill = posixpath.relpath(f"{bank.DRILL_PAGE}.html", posixpath.dirname(self.env.docname))
        query = urlencode({"families": ",".join(family.name for family in taught)}, safe=",")
        topics = dict.fromkeys(family.topic for family in taught)
        html = TEMPLATES.get_template("form.html").render(url=f"{drill}?{query}", topics=topics)
        return [nodes.raw("", html, format="html", widget="form")]
