"""A figure that is drawn once shows all that Jupyter's two drawings would."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from IPython.core.pylabtools import print_figure
from PIL import Image, ImageOps

from oobgrader.running.inside.figures import as_png

ADDITIONS = {
    "labels": lambda figure, axes: axes.set(xlabel="cases", ylabel="chance", title="Left out"),
    "legend at the edge": lambda figure, axes: axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1)),
    "legend beyond the edge": lambda figure, axes: axes.legend(loc="upper left", bbox_to_anchor=(1.4, 1)),
    "title above the figure": lambda figure, axes: figure.suptitle("Left out", y=1.2),
    "long tick labels": lambda figure, axes: axes.set_yticks([0, 1], ["a long name for a category"] * 2),
}


def size_of_ink(png):
    left, top, right, bottom = ImageOps.invert(Image.open(io.BytesIO(png)).convert("L")).getbbox()
    return right - left, bottom - top


@pytest.mark.parametrize("addition", ADDITIONS)
def test_nothing_is_cut_off(addition):
    figure, axes = plt.subplots()
    axes.plot([0, 1], label="the share of cases")
    ADDITIONS[addition](figure, axes)
    np.testing.assert_allclose(size_of_ink(as_png(figure)), size_of_ink(print_figure(figure)), atol=2)
    plt.close(figure)
