"""Turn a figure into a picture with one drawing.

Jupyter draws a figure twice, first to find its extent, and that is most of the time that a small notebook takes. A
figure of the master's own, from the same data, is drawn only once for the class.
"""

import hashlib
import inspect
import io
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import wraps
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np
from IPython.core.pylabtools import print_figure

from oobgrader.names import DRAWING_LIBRARIES
from oobgrader.running.inside import values

if TYPE_CHECKING:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

_MARGIN = 6  # pixels; wider than the space between two words


def fingerprint(names: Collection[str], namespace: Mapping[str, object]) -> str:
    """Of these variables and matplotlib's settings. It is empty unless they are plain data and libraries."""
    if "matplotlib" not in sys.modules:
        return ""
    total = hashlib.sha256(repr(dict.items(sys.modules["matplotlib"].rcParams)).encode())
    for name in sorted(namespace.keys() & names):
        value = namespace[name]
        if isinstance(value, ModuleType) and value.__name__.partition(".")[0] in DRAWING_LIBRARIES:
            total.update(f"{name} {value.__name__}".encode())
        elif packed := values.as_received(value, or_else=b""):
            total.update(name.encode() + packed)
        else:
            return ""
    return total.hexdigest()


def load_backend_late(pyplot: ModuleType) -> None:
    """In Jupyter the first figure loads the backend, which undoes an earlier `ioff`. Ours was loaded ahead."""
    make = inspect.unwrap(pyplot.new_figure_manager)

    @wraps(make)
    def first(*arguments: object, **options: object) -> object:
        if "inline" in pyplot.get_backend():
            pyplot.ion()
        backend_is_loaded()
        return make(*arguments, **options)

    vars(pyplot)["new_figure_manager"] = first


def backend_is_loaded() -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        vars(pyplot)["new_figure_manager"] = inspect.unwrap(pyplot.new_figure_manager)


def now_open() -> list["Figure"]:
    """The current one is last."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot is None or not pyplot.get_fignums():
        return []
    current = pyplot.gcf()
    try:
        others = [pyplot.figure(number) for number in pyplot.get_fignums() if number != current.number]
        return [*others, pyplot.figure(current)]
    except Exception:  # a beginner may write `plt.figure = ...`
        return [current]


def reopen(closed: list["Figure"]) -> None:
    for figure in closed:
        with suppress(Exception):
            sys.modules["matplotlib.pyplot"].figure(figure)


def close(figures: list["Figure"]) -> None:
    if figures:
        sys.modules["matplotlib.pyplot"].close("all")


def as_png(figure: "Figure") -> bytes | str | None:
    """Cropped to what it shows. A figure that reaches past its own edges is left to Jupyter's way."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    canvas = figure.canvas
    if not (figure.axes and isinstance(canvas, FigureCanvasAgg)) or _draws_text_outside(canvas):
        return print_figure(figure)
    pixels = np.asarray(canvas.buffer_rgba()).view(np.uint32)[..., 0]
    is_ink = pixels != pixels[0, 0]
    rows, columns = np.flatnonzero(is_ink.any(axis=1)), np.flatnonzero(is_ink.any(axis=0))
    if not rows.size:
        return print_figure(figure)
    top, bottom, left, right = rows[0] - _MARGIN, rows[-1] + _MARGIN, columns[0] - _MARGIN, columns[-1] + _MARGIN
    if min(top, left) < 0 or bottom >= pixels.shape[0] or right >= pixels.shape[1]:
        return print_figure(figure)
    picture = io.BytesIO()
    cropped = np.asarray(canvas.buffer_rgba())[top : bottom + 1, left : right + 1]
    Image.fromarray(cropped).save(picture, "png", compress_level=1)
    return picture.getvalue()


def _draws_text_outside(canvas: "FigureCanvasAgg") -> bool:
    """Draw the figure. A title or a legend may lie wholly beyond its edges, where it leaves no ink to find."""
    renderer, outside = canvas.get_renderer(), []
    draw_text = renderer.draw_text

    def watched(context: object, x: float, y: float, *arguments: object, **options: object) -> None:
        outside.append(not (0 <= x < renderer.width and 0 <= y < renderer.height))
        draw_text(context, x, y, *arguments, **options)

    vars(renderer)["draw_text"] = watched
    try:
        canvas.draw()
    finally:
        del vars(renderer)["draw_text"]
    return any(outside)
