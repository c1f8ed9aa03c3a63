"""Our imitations of R's output, against what R printed. printouts.R recorded it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from oobtools.questions.printouts import layout


def recorded(name):
    """R's lines, and the results behind them in full."""
    path = Path(__file__).with_name("printed") / name
    lines = [line.rstrip() for line in path.with_suffix(".txt").read_text().splitlines()]
    return lines, pd.read_csv(path.with_suffix(".csv"), index_col=0)


@pytest.mark.parametrize("name", ["regression", "classification"])
def test_a_tree_built_up_from_its_leaves_prints_as_in_r(name):
    lines, frame = recorded(name)
    classes = name == "classification"
    splits = dict(zip(frame.index, re.findall(r"\) (root|\w+: \S+|\w+ [<>] \S+)", "\n".join(lines)), strict=True))
    rows = {}
    for k, node in frame[::-1].iterrows():
        if node["var"] == "<leaf>":
            deviance = layout.class_deviance(node.n, node["mean"]) if classes else node.dev
            rows[k] = layout.Row(k, splits[k], node.n, deviance, node["mean"])
        else:
            rows[k] = layout.joined(rows[2 * k], rows[2 * k + 1], splits[k], classes)
    assert layout.tree_lines([rows[k] for k in frame.index], classes) == lines


def test_the_summary_of_a_tree():
    lines, frame = recorded("summary")
    leaves = frame[frame["var"] == "<leaf>"]
    errors = round(leaves.n @ np.minimum(leaves["mean"], 1 - leaves["mean"]))
    assert layout.summary_lines(leaves.n.sum(), len(leaves), leaves.dev.sum(), errors) == lines[-3:]


def test_cv_tree_and_the_meaning_of_k():
    lines, frame = recorded("cv")
    assert layout.cv_lines(frame["size"], frame.dev, frame.k, "misclass") == lines[:11]
    assert np.allclose(np.diff(frame.training), -np.diff(frame["size"]) * frame.k[1:])


def test_gbm():
    lines, frame = recorded("gbm")
    assert layout.gbm_lines(200, frame.best.item()) == lines[-3:-1]
    assert frame.leaves.item() == 3 + 1  # interaction.depth counts splits

    lines, frame = recorded("influence")
    assert layout.frame_lines(frame.index, {"var": frame["var"], "rel.inf": layout.column(frame["rel.inf"])}) == lines
    assert frame["rel.inf"].sum() == pytest.approx(100)


def test_the_importances_of_a_forest():
    lines, frame = recorded("importance")
    assert layout.frame_lines(frame.index, {name: layout.column(frame[name]) for name in frame}) == lines


def test_cv_glm_and_the_meaning_of_delta():
    lines, frame = recorded("delta")
    assert list(map(layout.delta_line, frame.raw, frame.adjusted)) == lines
    assert frame.raw.iloc[0] == pytest.approx(frame.shortcut.iloc[0])  # with no K, it is the leave-one-out MSE
    assert np.allclose(frame.raw - frame.adjusted, frame.raw * 3 / (300 * (frame.folds - 1)), rtol=0.5)
