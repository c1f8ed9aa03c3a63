"""A reader of the site's widgets, for browser tests."""

import json
from functools import cache

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from oobtools.questions import FAMILIES
from oobtools.site import bank

PROGRESS, TOPICS, MOCK = "oobtools-progress", "oobtools-topics", "oobtools-mock"


@cache
def banked(name, part_four):
    """A family's questions by id, straight from Python."""
    family = FAMILIES[name] if part_four else FAMILIES[name].without_part_four
    return {bank.identity(question): question for question in map(family, bank.SEEDS)}


def bank_index(html_dir):
    return json.loads((html_dir / bank.FOLDER / "index.js").read_text().split(" = ", 1)[1].rstrip(";\n"))


class Reader:
    def __init__(self, page):
        self.page = page

    def part(self, name):
        return self.page.locator(f'.oob-widget [data-part="{name}"]')

    def press(self, name):
        self.page.locator(".oob-widget").get_by_role("button", name=name, exact=True).first.click()

    def form(self, number=0):
        return self.page.locator(".oob-question").nth(number)

    def question(self, number=0):
        """The family of a question on the page, and the Question that Python wrote."""
        family, id_ = self.form(number).get_attribute("data-question").split("/")
        return family, banked(family, self.has_part_four())[id_]

    def has_part_four(self):
        return self.page.evaluate("oob.bank.index.families.some(({chapter}) => chapter > 13)")

    def choose(self, right, number=0):
        """Click the right choice, or a wrong one that has a named mistake if any has. Returns its index."""
        _, question = self.question(number)
        wrong = max((k for k in range(5) if k != question.answer), key=lambda k: bool(question.mistakes[k]))
        choice = question.answer if right else wrong
        self.form(number).locator(".oob-choice").nth(choice).click()
        return choice

    def drill(self, right):
        """Answer the practice page's question and go on to the next."""
        family, question = self.question()
        choice = self.choose(right)
        self.press("Check")
        self.press("Next question")
        expect(self.page.locator(".oob-feedback")).to_have_count(0)
        return family, question, choice

    def only_topic(self, topic):
        self.part("chooser").locator("summary").click()
        self.press("Tick none")
        expect(self.part("question")).to_contain_text("Choose a topic")
        self.page.get_by_role("checkbox", name=topic).check()
        self.form().wait_for()

    def wait_out_a_double_click(self):
        """A locator's click waits for this by itself, and the bare mouse and finger don't."""
        expect(self.page.locator(".oob-shield")).to_have_count(0)

    def stored(self, key=PROGRESS):
        return self.page.evaluate("key => localStorage.getItem(key)", key)

    def store(self, key, text):
        self.page.evaluate("([key, text]) => localStorage.setItem(key, text)", [key, text])
        self.page.reload()

    def answers(self):
        return json.loads(self.stored())["answers"]

    def assert_usable(self, modes=("light", "dark")):
        """In each colour mode: no axe violation in the widgets, no broken maths, no sideways scroll."""
        self.page.evaluate("window.MathJax?.startup.promise")
        self.page.add_style_tag(content="* { transition: none !important }")
        for mode in modes:
            self.page.evaluate("mode => document.documentElement.dataset.theme = mode", mode)
            found = Axe().run(self.page, context=".oob-widget", options={"resultTypes": ["violations"]})
            assert not found.violations_count, found.generate_report()
        assert "\\(" not in "".join(self.page.locator(".oob-widget").all_inner_texts())
        expect(self.page.locator("mjx-merror")).to_have_count(0)
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
