from datetime import datetime

import pytest
from babel.dates import format_datetime
from hypothesis import given, settings
from hypothesis import strategies as st

from oobgrader.lms import dates


@pytest.mark.parametrize(
    "text",
    [
        "Friday, 30 January 2026, 8:30 PM",
        "Friday, January 30, 2026, 8:30 pm",
        "vendredi 30 janvier 2026, 20:30",
        "Freitag, 30. Januar 2026, 20:30",
        "sexta-feira, 30 jan. 2026, 20:30",
        "perjantai 30. tammikuuta 2026, 20.30",
        "2026. január 30., péntek, 20:30",
        "2026年 01月 30日(金曜日) 20:30",
        "2026년 1월 30일, 오후 8:30",
        "2026-01-30T20:30:00",
        "1/30/2026 8:30:00 PM",
        "30.01.2026 20:30",
    ],
)
def test_one_time_written_in_many_ways(text):
    assert dates.parse(text) == datetime(2026, 1, 30, 20, 30)


@pytest.mark.parametrize(
    "text", ["", "-", "30 January 2026", "03/02/2026 20:30", "31 February 2026 8:30", "3 listopada 2026, 20:30"]
)
def test_what_is_no_time_or_could_be_two(text):
    assert dates.parse(text) is None


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.datetimes(datetime(2020, 1, 1), datetime(2040, 1, 1)),
    st.sampled_from(dates.LANGUAGES.split()),
    st.sampled_from(["HH:mm", "h:mm a"]),
)
def test_a_date_in_full_comes_back_in_any_language(time, language, clock):
    day = "y MMMM d EEEE" if language in ("ja", "ko", "zh") else "EEEE, d MMMM y"
    text = format_datetime(time, f"{day}, {clock}", locale=language)
    assert dates.parse(text) == time.replace(second=0, microsecond=0), text
