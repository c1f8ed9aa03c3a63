"""A browser measures the words in the pictures."""

import pytest
from support.browser import launch

from oobtools.questions import FAMILIES

pytestmark = pytest.mark.slow

# A text's box has empty space above and below its letters.
SPOILT = """() => [...document.querySelectorAll("svg")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  const boxes = [...svg.querySelectorAll("text")].map((text) => [text.textContent, text.getBoundingClientRect()]);
  const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 5 && b.top < a.bottom - 5;
  const isCut = (box) => box.left < frame.left - 2 || box.right > frame.right + 2;
  return boxes.filter(([, box]) => isCut(box) || boxes.some(([, it]) => it !== box && meet(box, it))).map(([it]) => it);
})"""


def pictures(question):
    return [*question.figures, *(choice for choice in question.choices if choice.startswith("<svg"))]


def test_no_words_overlap_or_are_cut_off():
    spoilt = {}
    with launch() as browser:
        page = browser.new_page()
        for name in (name for name, family in FAMILIES.items() if pictures(family.example)):
            drawn = "".join(picture for question in map(FAMILIES[name], range(25)) for picture in pictures(question))
            page.set_content(f"<body style='font-family: DejaVu Sans'>{drawn}")
            spoilt[name] = sorted(set(page.evaluate(SPOILT)))
    assert len(spoilt) > 20 and not {name: words for name, words in spoilt.items() if words}
