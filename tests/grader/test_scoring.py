"""The one scoring rule, against nbgrader's own."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_output
from nbgrader.preprocessors import IgnorePattern
from nbgrader.utils import determine_grade

from oobgrader.scoring import Ending, Rule, uncounted

values = st.floats(max_value=3).map(repr) | st.sampled_from(["", "True", "False", "nan", "np.float64(0.5)", "'1'", "2"])
complaints = st.lists(st.sampled_from(["Wrong.", "Ran 2 tests"]), max_size=2).map(tuple)


@given(st.booleans(), complaints, values, st.sampled_from(["", "Ran . tests"]))
def test_the_rule_is_nbgrader_s(raised, complaints, value, pattern):
    outputs = [new_output("stream", name="stderr", text=complaint) for complaint in complaints]
    outputs += [new_output("error", ename="E", evalue="", traceback=[])] if raised else []
    outputs += [new_output("execute_result", {"text/plain": value})] if value else []
    cell = new_code_cell(outputs=outputs, metadata={"nbgrader": {"grade": True, "points": 3}})
    expected, _ = determine_grade(IgnorePattern(pattern=pattern).preprocess_cell(cell, {}, 0)[0])
    assert Rule(3, pattern).score(Ending(raised, complaints, value)) == expected


@pytest.mark.parametrize(
    ("value", "seeming"),
    [("False", 0), ("np.False_", 0), ("nan", 0), ("-1", 0), ("np.float32(0.5)", 0.5), ("True", None), ("0.5", None)],
)
def test_values_that_nbgrader_takes_no_notice_of(value, seeming):
    assert uncounted(value) == seeming
