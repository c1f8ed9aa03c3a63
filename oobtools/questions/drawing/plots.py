"""A picture on two axes: regions, points or curves."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from oobtools.questions.drawing.svg import BLUE, FULL, GREEN, INK, ORANGE, PANEL, element, picture, pixel, text
from oobtools.questions.text import listed, num

Point = tuple[float, float]
Segment = tuple[Point, Point]
_STROKES = [(BLUE, "none"), (ORANGE, "7 4"), (INK, "2 3"), (GREEN, "10 3 2 3")]
_ROW = 20  # the height of a title or a legend


@dataclass(frozen=True)
class Axis:
    """It runs from its first tick to its last. If it has `symbols`, they are shown and no number is."""

    name: str
    ticks: Sequence[float]
    symbols: Mapping[float, str] = field(default_factory=dict)

    def labels(self) -> dict[float, str]:
        return dict(sorted(self.symbols.items())) or {tick: num(tick) for tick in self.ticks}

    def told(self, value: float) -> str:
        """A place on it, in words that give away no more than the picture does."""
        if not self.symbols:
            return f"{value:g}"
        return {self.ticks[0]: "start", self.ticks[-1]: "end", **self.symbols}[value]

    def share(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])

    def __str__(self) -> str:
        if self.symbols:
            return (
                f"{self.name}, which passes {' and then '.join(self.labels().values())} between its start and its end"
            )
        return f"{self.name}, from {num(self.ticks[0])} to {num(self.ticks[-1])}"


class Plot:
    """Each method adds marks to the picture and a sentence to its description. With no `height`, it is square."""

    def __init__(
        self, x: Axis, y: Axis, width: int = FULL, height: int = 0, title: str = "", legend: bool = False
    ) -> None:
        self._x, self._y, self._width, self._title = x, y, width, title
        self._left, self._right = (42, width - 16) if width == FULL else (30, width - 8)
        if y.symbols:  # They are wider than a digit, and may be level with the axis's name.
            self._left = 42
        self._top = 8 + _ROW * (bool(title) or legend)
        self._bottom = self._top + (height or self._right - self._left)
        self._marks: list[str] = []
        self._sentences = [f"Across is {x}. Up is {y}."]

    def grid(self, heights: Iterable[float]) -> None:
        rules = [f"M{self._left} {pixel(self._up(height))}H{self._right}" for height in heights]
        rules += [f"M{pixel(self._across(tick))} {self._top}V{self._bottom}" for tick in self._x.ticks]
        self._marks.append(element("path", d="".join(rules), stroke=INK, opacity="0.18"))

    def lines(self, segments: Sequence[Segment]) -> None:
        moves = "".join(f"M{self._places(segment)}" for segment in segments)
        self._marks.append(element("path", d=moves, stroke=INK, stroke_width=2, class_="lines"))
        runs = (f"from {self._pair(start)} to {self._pair(end)}" for start, end in segments)
        self._sentences.append(f"Lines run {listed(runs)}.")

    def shade(self, corners: Sequence[Point]) -> None:
        self._marks.append(element("polygon", points=self._places(corners), fill=BLUE, fill_opacity=0.5, stroke=INK))
        self._sentences.append(f"A shaded area has corners at {listed(map(self._pair, corners))}.")

    def shade_disc(self, centre: Point, radius: float) -> None:
        x, y = self._at(centre)
        size = self._across(radius) - self._across(0)
        self._marks.append(element("circle", cx=x, cy=y, r=size, fill=BLUE, fill_opacity=0.5, stroke=INK))
        self._sentences.append(f"A shaded disc has centre {self._pair(centre)} and radius {num(radius)}.")

    def regions(self, boxes: Mapping[Segment, str]) -> None:
        """Write in the middle of each box, which is given by its lowest corner and its highest."""
        for ((left, low), (right, high)), words in boxes.items():
            self._marks.append(text(*self._at(((left + right) / 2, (low + high) / 2)), words, class_="value"))
            corners = f"{self._pair((left, low))} to {self._pair((right, high))}"
            self._sentences.append(f"The region from {corners} reads {words}.")

    def dots(self, points: Sequence[Point], hollow: bool = False) -> None:
        """Filled circles or hollow squares, as one path to keep the picture small."""
        size = 5 if self._width == PANEL else 9
        if hollow:
            moves = "".join(
                f"M{self._places([point])}m{-size / 2:g} {-size / 2:g}h{size}v{size}h{-size}z" for point in points
            )
            mark = element("path", d=moves, fill="none", stroke=ORANGE, stroke_width=1.5, class_="squares")
        else:
            moves = "".join(f"M{self._places([point])}h0" for point in points)
            mark = element("path", d=moves, stroke=BLUE, stroke_width=size + 1, stroke_linecap="round", class_="dots")
        self._marks.append(mark)
        self._sentences.append(f"{'Hollow squares' if hollow else 'Dots'} are at {listed(map(self._pair, points))}.")

    def values(self, points: Mapping[Point, float]) -> None:
        """Dots, each with a number above it."""
        self.dots(list(points))
        for point, value in points.items():
            x, y = self._at(point)
            self._marks.append(text(x, y - 13, num(value), class_="value"))
        self._sentences.append(f"In that order, they are marked {listed(map(num, points.values()))}.")

    def cross(self, point: Point) -> None:
        moves = f"M{self._places([point])}m-6 -6l12 12m0 -12l-12 12"
        self._marks.append(element("path", d=moves, stroke=INK, stroke_width=2.5, class_="cross"))
        self._sentences.append(f"A cross is at {self._pair(point)}.")

    def graph(self, pieces: Sequence[Sequence[Point]]) -> None:
        """One function, which may jump between its pieces."""
        for piece in pieces:
            self._marks.append(
                element("polyline", points=self._places(piece), fill="none", stroke=BLUE, stroke_width=3)
            )
            passed = _few(piece)
            kind = "A straight piece joins" if len(piece) == 2 else "A smooth curve passes through"
            self._sentences.append(f"{kind} {listed(map(self._pair, passed))}.")

    def curves(self, named: Mapping[str, Sequence[Point]], dotted: bool = False) -> None:
        """Curves and their legend. The order sets their looks, so it must say nothing about a hidden name."""
        widths = [38 + 7 * len(name) for name in named]
        start = (self._width - sum(widths)) / 2 + 8
        for (name, points), width, (colour, dashes) in zip(named.items(), widths, _STROKES, strict=False):
            parts = [
                element("polyline", points=self._places(points), stroke_dasharray=dashes),
                element("path", d=f"M{pixel(start)} 10h25", stroke_dasharray=dashes),
                text(start + 29, 10, name, text_anchor="start", fill=INK, stroke="none"),
            ]
            if dotted:
                moves = "".join(f"M{self._places([point])}h0" for point in points)
                parts.append(element("path", d=moves, stroke_width=6, stroke_linecap="round"))
            self._marks.append(element("g", "".join(parts), fill="none", stroke=colour, stroke_width=2, class_="curve"))
            self._sentences.append(f"Curve {name} passes through {listed(map(self._pair, _few(points)))}.")
            start += width

    def svg(self) -> str:
        left, right, top, bottom = self._left, self._right, self._top, self._bottom
        across = {self._across(tick): label for tick, label in self._x.labels().items()}
        up = {self._up(tick): label for tick, label in self._y.labels().items()}
        ticks = [*(f"M{pixel(x)} {bottom}v4" for x in across), *(f"M{left} {pixel(y)}h-4" for y in up)]
        middle = (top + bottom) / 2
        frame = [
            element("path", d=f"M{left} {top}H{right}V{bottom}H{left}z{''.join(ticks)}", fill="none", stroke=INK),
            element("g", "".join(text(x, bottom + 12, tick) for x, tick in across.items()), class_="across"),
            element("g", "".join(text(left - 6, y, tick) for y, tick in up.items()), text_anchor="end", class_="up"),
            text((left + right) / 2, bottom + 27, self._x.name),
            text(7, middle, self._y.name, transform=f"rotate(-90 7 {pixel(middle)})"),
        ]
        if self._title:
            frame.append(text((left + right) / 2, 14, self._title, font_weight="bold", class_="title"))
        name = f"Plot {self._title}" if self._title else "A plot"
        return picture(name, " ".join(self._sentences), self._width, bottom + 37, [*frame, *self._marks])

    def _across(self, value: float) -> float:
        return self._left + (self._right - self._left) * self._x.share(value)

    def _up(self, value: float) -> float:
        return self._bottom - (self._bottom - self._top) * self._y.share(value)

    def _at(self, point: Point) -> Point:
        return self._across(point[0]), self._up(point[1])

    def _pair(self, point: Point) -> str:
        return f"({self._x.told(point[0])}, {self._y.told(round(point[1], 1))})"

    def _places(self, points: Iterable[Point]) -> str:
        return " ".join(f"{pixel(x)},{pixel(y)}" for x, y in map(self._at, points))


def panel(numeral: str, across: str = "X1", up: str = "X2") -> Plot:
    """One of three small plots."""
    return Plot(Axis(across, (0, 10)), Axis(up, (0, 10)), PANEL, title=numeral)


def _few(points: Sequence[Point]) -> Sequence[Point]:
    """As many points of a curve as can be listened to, with both of its ends."""
    return [*points[: -1 : math.ceil(len(points) / 10)], points[-1]]
