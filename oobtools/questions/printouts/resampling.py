"""Chapter 14: what R's `cv.glm` prints."""

from dataclasses import dataclass

from oobtools.questions.drafts import Worded
from oobtools.questions.draw import Draw
from oobtools.questions.printouts.ideas import either, statements, whichever
from oobtools.questions.printouts.layout import delta_line
from oobtools.questions.question import Choice, Draft, family
from oobtools.questions.text import num, printed
from oobtools.questions.topics import VALIDATION


@dataclass(frozen=True)
class _Polynomials:
    """Cross-validated errors from degree 1 upwards. With as many `folds` as cases, it is leave-one-out."""

    n: int
    folds: int
    errors: list[float]

    @property
    def given(self) -> list[str]:
        most, option = len(self.errors), f", K = {self.folds}" * (self.folds < self.n)
        joint = "and" if most == 2 else "to"
        lines = []
        for degree, error in enumerate(self.errors, 1):
            # This is about what fitting to fewer cases adds to the error of least squares.
            excess = error * (degree + 1) / (self.n * (self.folds - 1))
            lines += [f"> cv.glm(motor, fit{degree}{option})$delta", delta_line(error, error - excess)]
        return [
            f"The data frame `motor` holds {self.n} motor policies. The models `fit1` {joint} `fit{most}` predict cost "
            f"by polynomials in age, of degrees 1 {joint} {most}. Each was fitted by `glm`, with no `family` given.",
            printed(*lines),
        ]


def _polynomials(draw: Draw, most: int) -> _Polynomials:
    n, best = draw.integer(150, 400, 50), draw.integer(1, most)
    errors = [draw.integer(2_000_000, 6_000_000) / 10_000]
    for degree in range(2, most + 1):
        # A useful term lowers the error by some per cent. A useless one raises it by at most about 2/n.
        change = -draw.integer(20, 120) / 1000 if degree <= best else draw.integer(10, 19) / (10 * n)
        errors.append(errors[-1] * (1 + change))
    return _Polynomials(n, draw.choice([n, n, 5, 10]), errors)


def _best_degree(draw: Draw) -> Draft:
    cv = _polynomials(draw, 5)
    names, best = [f"Degree {degree}" for degree in range(1, 6)], cv.errors.index(min(cv.errors))
    least = f"The least is {num(cv.errors[best], 2)}, at degree {best + 1}."
    return Worded(
        "choosing-flexibility",
        [*cv.given, "Determine the degree with the lowest estimated test MSE."],
        ["The first number of each `delta` is the cross-validated MSE, which estimates the test MSE.", least],
        Choice(names[best], f"Right. {least}"),
        [
            Choice(name, f"{name} has a cross-validated MSE of {num(error, 2)}, and another degree has less.")
            for name, error in zip(names, cv.errors, strict=True)
        ],
        order=names,
    )


def _what_it_shows(draw: Draw) -> Draft:
    cv = _polynomials(draw, 2)
    n, folds, (line, curve) = cv.n, cv.folds, cv.errors
    one_out = folds == n
    method = "With no `K`, the method is leave-one-out" if one_out else f"`K = {folds}` asks for {folds} random folds"
    other = 10 if one_out else n
    ideas = [
        whichever(
            "The estimates come from {} cross-validation.",
            one_out,
            "leave-one-out",
            f"{min(folds, 10)}-fold",
            f"{method}.",
        ),
        either(
            "Each command refits its model {} times.", folds, other, f"{method}, with a fit for each part left out."
        ),
        either(
            "Each refit uses {} of the policies.",
            n - n // folds,
            n - n // other,
            f"{method}, so each refit leaves out {n // folds} of the {n} policies.",
        ),
        whichever(
            "With another random seed, the commands would {}.",
            one_out,
            "print the same numbers",
            "probably print other numbers",
            f"{method}, so the result {'does not depend' if one_out else 'depends'} on chance.",
        ),
        whichever(
            "The {} has the lower estimated test MSE.",
            curve < line,
            "quadratic",
            "straight line",
            f"The first number of `delta` is {num(line, 2)} for the line, and {num(curve, 2)} for the quadratic.",
        ),
        either(
            "The second number of each `delta` is {}.",
            "a bias-corrected estimate of the test MSE",
            "the MSE of the model on its training data",
            "It is the cross-validated MSE again, corrected for fitting to fewer than all the cases.",
        ),
        either(
            f"For `fit1`, the cross-validated {{}} is about {num(line, 0)}.",
            "mean squared error",
            "sum of squared errors",
            "The first number of `delta` is the mean of the held-out cases' squared errors.",
        ),
    ]
    return statements(draw, "choosing-flexibility", cv.given, ideas)


@family(VALIDATION, conceptual=True)
def r_cv_glm(draw: Draw) -> Draft:
    return draw.angle([_best_degree, _what_it_shows, _what_it_shows])(draw)
