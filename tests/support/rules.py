"""Read a printed rule as a person would, to find the rows that it selects."""

import operator
import re

import numpy as np
import pandas as pd

from oobtools import interpret

SIGNS = {"≤": operator.le, "<": operator.lt, "≥": operator.ge, ">": operator.gt}


def meeting(column, rule):
    """Which values meet the rule, once its subject is taken off. A gap does only if the rule says so."""
    if rule in ("is missing", "is present"):
        return column.isna().to_numpy() == (rule == "is missing")
    rule, takes_gaps = re.subn(",? or missing$", "", rule.removesuffix(", and not missing"))
    if rule.startswith("is "):
        listed = rule.removeprefix("is ").removeprefix("not ").split(" or ")
        meets = column.map(lambda level: str(level).removesuffix(".0") in listed).to_numpy(bool)
        meets = meets != rule.startswith("is not ")
    else:
        read = pd.Timestamp if column.dtype.kind == "M" else float
        meets = np.zeros(len(column), dtype=bool)
        for stretch in rule.split(", or "):
            bounds = [bound.split(" ", 1) for bound in stretch.split(" and ")]
            meets |= np.all([SIGNS[sign](column, read(cut)).fillna(False) for sign, cut in bounds], axis=0).astype(bool)
    return np.where(column.isna(), bool(takes_gaps), meets)


def assert_rules_select_their_leaves(model, rows, leaves, cases, prepared=None, **options):
    """`leaves` is rows x trees, and `prepared` is what a pipeline makes of the rows, for the rules that say so."""
    for i in cases:
        steps = interpret.decision_paths(model, rows.iloc[[i]], **options).steps
        for b, leaf in enumerate(np.transpose(leaves)):
            keep = np.ones(len(rows), dtype=bool)
            for rule in steps.loc[b, "rule"][1:]:
                name, rest = rule.removeprefix("prepared ").split(" ", 1)
                keep &= meeting((prepared if rule.startswith("prepared ") else rows)[name], rest)
            assert np.array_equal(keep, leaf == leaf[i]), steps.loc[b, "rule"].tolist()
