import pytest


@pytest.fixture(scope="module")
def results(room):
    """Of the class that the module's own `room` has graded."""
    return room.results()
