"""Values reach the judge as they were, and nothing else can be made to reach it."""

import collections
import datetime
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sympy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from msgspec import msgpack

from oobgrader.running.inside import values


def crossed(value):
    def refuse(value):
        raise TypeError(f"{type(value)} is not plain data")

    return values.unpack(values.pack(value, refuse), {})


atoms = (
    st.none() | st.booleans() | st.integers() | st.text() | st.binary() | st.fractions() | st.dates() | st.timedeltas()
)
nested = st.recursive(
    atoms | st.floats() | st.decimals() | st.complex_numbers() | st.datetimes().filter(lambda it: not it.fold),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(atoms, inner),
    max_leaves=12,
)


@given(nested)
def test_python_values(value):
    assert repr(crossed(value)) == repr(value)


@given(
    arrays.arrays(arrays.scalar_dtypes() | arrays.unicode_string_dtypes(), arrays.array_shapes(min_dims=0, min_side=0))
)
def test_arrays(array):
    for view in (array, array.T):
        copy = crossed(view)
        assert (copy.dtype, copy.shape, copy.tobytes()) == (view.dtype, view.shape, view.tobytes())
        assert copy.flags.writeable


@pytest.mark.parametrize(
    "value",
    [
        {1, 2},
        frozenset([(1, "a")]),
        range(2, 9, 3),
        Decimal("0.10"),
        Fraction(1, 3),
        collections.Counter("aab"),
        collections.OrderedDict(b=1, a=2),
        collections.defaultdict(list, a=[1]),
        collections.deque([1]),
        collections.namedtuple("Pair", "a b")(1, 2),
        {"a": 1}.keys(),
        {"a": 1}.items(),
        datetime.time(9, 30, tzinfo=datetime.UTC),
        float,
        np.float32(0.1),
        np.float64("nan"),
        np.int8(3),
        np.True_,
        np.str_("a"),
        np.str_(""),
        np.datetime64("2020-01-01"),
        np.array([None, "a", [1, 2], np.nan], dtype=object),
        np.array([[None, 1]]),
        np.array([(1, 2.0)], dtype=[("a", "i4"), ("b", "f8")]),
        np.ma.array([1.0, 2.0], mask=[True, False]),
        np.ma.masked,
        pd.NA,
        pd.NaT,
        pd.Timestamp("2020-06-01 12:00", tz="America/Chicago"),
        pd.Timedelta("1h"),
        pd.Period("2020-01"),
        pd.Index(["a", "b"], name="k"),
        scipy.sparse.csr_array(np.eye(2)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_type_and_the_value_survive(value):
    copy = crossed(value)
    assert (type(copy).__name__, repr(copy)) == (type(value).__name__, repr(value))


def test_a_number_too_long_to_print():
    assert crossed(-(7**9000)) == -(7**9000)


FRAME = pd.DataFrame(
    {
        "number": [1.5, np.nan, 3],
        "text": ["a", None, "c"],
        "nullable": pd.array([1, None, 3], dtype="Int64"),
        "category": pd.Categorical(["x", "y", "x"], ordered=True),
        "mixed": [1, "b", None],
        "objects": pd.Series(["a", "b", "c"], dtype=object),
        "time": pd.date_range("2020-01-01", periods=3, tz="UTC"),
        "bins": pd.cut([1, 2, 3], 2),
    }
)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME[:0],
        FRAME[[]],
        FRAME[["text", "text"]],
        FRAME.set_index(["text", "number"]),
        FRAME.T,
        FRAME.describe(),
    ],
)
def test_frames(frame):
    pd.testing.assert_frame_equal(crossed(frame), frame)


@pytest.mark.parametrize("column", FRAME)
def test_series(column):
    series = FRAME[column].set_axis(pd.date_range("2021-01-01", periods=3))
    pd.testing.assert_series_equal(crossed(series), series)


n, k, x = sympy.Symbol("n", positive=True, integer=True), sympy.Dummy("k"), sympy.Symbol(r"\hat{x}_1")


@pytest.mark.parametrize(
    "expression",
    [
        (1 - 1 / n) ** n,
        sympy.exp(-1) + sympy.pi * sympy.I - sympy.oo,
        sympy.binomial(n, 2) * sympy.factorial(n) / sympy.log(x),
        sympy.Sum(k**2, (k, 1, n)),
        sympy.Limit((1 - 1 / n) ** n, n, sympy.oo),
        sympy.Derivative(sympy.Function("f")(x), x),
        sympy.Integral(x, (x, 0, 1)),
        sympy.Piecewise((1, x > 0), (0, True)),
        sympy.factor(2 * x + 2),
        sympy.Float("0.1", 40) * x + 0.25,
        sympy.Eq(x, 1),
        sympy.Max(x, 1),
        sympy.Matrix([[1, x], [0, sympy.Rational(1, 3)]]),
        sympy.Interval(0, 1) | sympy.FiniteSet(3),
        sympy.Poly(x**2 - 1),
        sympy.S.Half,
        sympy.nan,
        sympy.true,
    ],
    ids=str,
)
def test_sympy(expression):
    assert sympy.srepr(crossed(expression)) == sympy.srepr(expression)


@pytest.mark.parametrize(
    "forged",
    [
        ["expression", "os", "system", "true"],
        ["expression", "sympy.core.sympify", "sympify", "1"],
        ["expression", "sympy.functions.elementary.exponential", "exp", "print(1)"],
        ["symbol", "__import__('os')", ["dict", ["list"], ["list"]], None],
        ["function", "exec", ["rational", 1, 1]],
        ["singleton", "__class__"],
        ["type", "eval"],
        ["array", ["tuple", 1], ["dtype", "O"], bytes(8)],
        ["pickle", ""],
    ],
    ids=lambda forged: str(forged[:2]),
)
def test_forged_data_is_refused(forged):
    with pytest.raises((TypeError, ValueError, KeyError)):
        values.unpack(msgpack.encode(forged), {})
