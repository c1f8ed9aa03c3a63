"""No step changes another assignment's marks, every way out agrees, and nobody gets another's feedback.

For a long run, set OOBTOOLS_TERMS to the number of terms, and OOBTOOLS_SEED to any number.
"""

import os

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test
from support import terms


@pytest.mark.slow
def test_terms_played_in_any_order(tmp_path):
    chosen = settings(
        max_examples=int(os.environ.get("OOBTOOLS_TERMS", 15)),
        stateful_step_count=20,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    with terms.Stage(tmp_path) as stage:
        run_state_machine_as_test(seed(int(os.environ.get("OOBTOOLS_SEED", 0)))(terms.machine(stage)), settings=chosen)
