"""The one scoring rule, against nbgrader's own."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_output
from nbgrader.utils import determine_grade

from oobgrader.scoring import Ending, Rule

values = st.floats(max_value=3).map(repr) | st.sampled_from(["", "True", "False", "nan", "np.float64(0.5)", "'1'", "2"])


@given(st.booleans(), st.sampled_from(["", "Wrong."]), values)
def test_the_lenient_rule_is_nbgrader_s(raised, complaint, value):
    outputs = [new_output("stream", name="stderr", text=complaint)] if complaint else []
    outputs += [new_output("error", ename="E", evalue="", traceback=[])] if raised else []
    outputs += [new_output("execute_result", {"text/plain": value})] if value else []
    cell = new_code_cell(outputs=outputs, metadata={"nbgrader": {"grade": True, "points": 3}})
    expected, _ = determine_grade(cell)
    assert Rule(3, is_strict=False).score(Ending(raised, complaint, value)) == expected


@pytest.mark.parametrize(
    ("value", "score"),
    [("False", 0), ("np.False_", 0), ("nan", 0), ("-1", 0), ("np.float32(0.5)", 0.5), ("np.int64(9)", 3), ("True", 3)],
)
def test_where_the_strict_rule_differs(value, score):
    assert Rule(3).score(Ending(value=value)) == score


def test_a_course_can_ignore_some_complaints():
    rule = Rule(1, ignored_stderr="Ran . tests")
    assert (rule.score(Ending(complaint="Ran 2 tests")), rule.score(Ending(complaint="FAILED"))) == (1, 0)
