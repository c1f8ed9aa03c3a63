import pytest

from oobgrader.handout.markers import fault

REGIONS = [(f"BEGIN {kind}", f"END {kind}") for kind in ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME")]


@pytest.mark.parametrize("marker", [marker for pair in REGIONS for marker in pair])
def test_every_slip_of_one_key_is_caught(marker):
    slips = {marker.lower(), marker.title(), marker.replace(" ", "_"), marker.replace(" ", "  ")}
    for at in range(len(marker)):
        before, letter, after = marker[:at], marker[at], marker[at + 1 :]
        slips |= {before + after, f"{before}X{after}", before + after[:1] + letter + after[1:]}
    for slip in slips - {marker}:
        assert "mistyped" in fault(f"x = 1\n    ### {slip}\ny = 2", REGIONS), slip


@pytest.mark.parametrize(
    "line",
    ["### START SOLUTION", "# solution begins", "### BEGIN TESTS", "=== BEGIN ANSWER ===", "x = 1  ### begin solution"],
)
def test_other_wordings_are_caught(line):
    assert "mistyped" in fault(line, REGIONS)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = 1\n### END HIDDEN TESTS", "no 'BEGIN HIDDEN TESTS' before"),
        ("### BEGIN SOLUTION\nx = 1", "no 'END SOLUTION' after"),
        ("### BEGIN SOLUTION\n### BEGIN SOLUTION\n### END SOLUTION", "twice"),
        ("### BEGIN SOLUTION\n### END HIDDEN TESTS", "no 'BEGIN HIDDEN TESTS' before"),
    ],
)
def test_unpaired_markers(source, cause):
    assert cause in fault(source, REGIONS)


@pytest.mark.parametrize(
    "source",
    [
        "### BEGIN SOLUTION\nx = 1\n### END SOLUTION\n### BEGIN SOLUTION\ny = 1\n### END SOLUTION",
        "## Solution\n### The solution\n# Hidden tests\n# hidden tests below\n### Mark scheme",
        "# Begin with the counts\nend_solution = 1\nBegin solution by hand.\n## The end\n# one solution",
    ],
)
def test_ordinary_headings_and_comments_pass(source):
    assert fault(source, REGIONS) is None
