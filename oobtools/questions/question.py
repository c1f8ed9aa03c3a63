"""A question, and the family that writes one for any seed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from oobtools.mistakes import Mistake
from oobtools.questions.draw import Draw
from oobtools.questions.primer import in_primer
from oobtools.sections import SECTIONS, Section

N_CHOICES = 5
MOST_DRAFTS = 2000
# How many usable drafts to compare, in search of one without flaws.
SHORTLIST = 4
# How many drafts to try before settling for the best so far or, if there is none, asking something else.
PATIENCE = 120
# A guesser who takes the mean beside its total is right whenever both are offered, and one time in five otherwise.
KIN_ONE_IN = 8
NOT_GIVEN = "The answer is not given above."


@dataclass(frozen=True)
class Question:
    """A five-choice question. Its text is Markdown, with pipe tables and $maths$.

    Attributes:
        choices: Each is Markdown or, if it is a picture, an SVG text.
        answer: The index of the right choice.
        why: For each choice, why it is right or wrong.
        section: Where the book teaches it.
        mistakes: For each choice, the named mistake that leads to it, or None.
        beyond_exam: Whether it goes past what Exam SRM asks.
        figures: SVG texts, shown after the stem's first paragraph. Each has its text equivalent in `<desc>`.
        reading: For each choice, the sections that a reader who made it should turn to.
    """

    topic: str
    stem: str
    choices: tuple[str, ...]
    answer: int
    why: tuple[str, ...]
    solution: str
    section: Section
    mistakes: tuple[Mistake | None, ...]
    beyond_exam: bool
    figures: tuple[str, ...]
    reading: tuple[tuple[Section, ...], ...]


@dataclass(frozen=True)
class Choice:
    """`labels` are the sections to read after making it, where these are not the problem's own."""

    text: str
    why: str
    mistake: Mistake | None = None
    labels: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    """How the key is to sit among the choices. It is drawn before the problem, so no problem can sway it.

    Attributes:
        answer: The key's index.
        paired: Whether a numeric key has a close neighbour among the choices.
        related: Whether a numeric key may have kin among them, such as the total of which it is the mean.
        open_ended: Whether the last choice is NOT_GIVEN, in a problem that suits it. The index is drawn apart
            from this, so that choice is the key one time in five.
    """

    answer: int
    paired: bool
    related: bool
    open_ended: bool


@dataclass(frozen=True)
class Layout:
    """Five choices. `flaws` counts the wrong ones that come from a mere slip, and any departure from the plan."""

    choices: Sequence[Choice]
    flaws: int = 0


@dataclass(frozen=True)
class Draft(ABC):
    """A problem whose choices are not yet laid out.

    Attributes:
        label: The section that teaches it.
        stem, solution: Lists of paragraphs.
        figures: Each draws one picture. Most drafts are thrown away, so none is drawn until it is needed.
    """

    label: str
    stem: Sequence[str]
    solution: Sequence[str]
    figures: Sequence[Callable[[], str]] = field(default=(), kw_only=True)

    @abstractmethod
    def lay_out(self, draw: Draw, plan: Plan) -> Layout | None:
        """The choices, or None if this problem can't put its key at the planned index."""


Writer = Callable[[Draw], Draft | None]


@dataclass(frozen=True)
class Family:
    """Call it with a seed to get a question. `write` returns None for numbers that make a poor problem.

    Attributes:
        conceptual: Whether it is answered by reasoning, with no arithmetic.
        primer: Whether the earlier chapters teach enough to answer it, in a course that leaves out Part IV.
        section_of: The section to which a label leads.
    """

    name: str
    topic: str
    beyond_exam: bool
    write: Writer
    conceptual: bool = False
    primer: bool = False
    section_of: Callable[[str], Section] = SECTIONS.__getitem__

    def __call__(self, seed: int) -> Question:
        draw = Draw(self.name, seed)
        plan = Plan(
            answer=draw.integer(0, N_CHOICES - 1),
            # Guessers look for a pair of close choices, so the key is in one no more often than the others are.
            paired=draw.choice([True, False, False]),
            open_ended=draw.choice([True, False]),
            related=draw.integer(1, KIN_ONE_IN) == 1,
        )
        draft, layout = self._best_draft(draw, plan)
        return Question(
            topic=self.topic,
            stem="\n\n".join(draft.stem),
            choices=tuple(choice.text for choice in layout.choices),
            answer=plan.answer,
            why=tuple(choice.why for choice in layout.choices),
            solution="\n\n".join(draft.solution),
            section=self.section_of(draft.label),
            mistakes=tuple(choice.mistake for choice in layout.choices),
            beyond_exam=self.beyond_exam,
            figures=tuple(figure() for figure in draft.figures),
            reading=tuple(
                tuple(dict.fromkeys(map(self.section_of, choice.labels or [draft.label]))) for choice in layout.choices
            ),
        )

    @cached_property
    def example(self) -> Question:
        """A family's questions are alike in their chapter, and in whether they have pictures."""
        return self(0)

    @cached_property
    def without_part_four(self) -> "Family":
        """The same questions, sending their reader to the earlier chapters."""
        return Family(self.name, self.topic, self.beyond_exam, self.write, self.conceptual, section_of=in_primer)

    def _best_draft(self, draw: Draw, plan: Plan) -> tuple[Draft, Layout]:
        usable: list[tuple[Draft, Layout]] = []
        for tried in range(MOST_DRAFTS):
            if not tried % PATIENCE:
                if usable:
                    break
                draw.change_angle()
            draft = self.write(draw)
            if draft and (layout := draft.lay_out(draw, plan)):
                usable.append((draft, layout))
                if len(usable) == SHORTLIST or not layout.flaws:
                    break
        if not usable:
            raise RuntimeError(f"{self.name} found no usable problem in {MOST_DRAFTS} drafts")
        return min(usable, key=lambda pair: pair[1].flaws)


def family(
    topic: str, beyond_exam: bool = False, conceptual: bool = False, primer: bool = False
) -> Callable[[Writer], Family]:
    """Make a family of a function that writes drafts. It takes the function's name."""
    return lambda write: Family(write.__name__.replace("_", "-"), topic, beyond_exam, write, conceptual, primer)
