"""Families that ask about ideas. Each TOML file in `statements/` and `scenarios/` is one family."""

import tomllib
from pathlib import Path
from typing import cast

from oobtools.questions.concepts.scenario import ScenarioBank, scenario_writer
from oobtools.questions.concepts.statement import StatementBank, statement_writer
from oobtools.questions.question import Family, Writer


def banks(folder: str) -> dict[str, object]:
    paths = sorted((Path(__file__).parent / folder).glob("*.toml"))
    return {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}


STATEMENTS = cast(dict[str, StatementBank], banks("statements"))
SCENARIOS = cast(dict[str, ScenarioBank], banks("scenarios"))


def _family(name: str, bank: StatementBank | ScenarioBank, write: Writer) -> Family:
    return Family(name, bank["topic"], bank["beyond_exam"], write, conceptual=True, primer=bank.get("primer", False))


def _one_true(name: str, section: str, about: str) -> Family:
    """A further family from a bank of statements: its ideas on one section, of which one or none is true."""
    bank = STATEMENTS[name].copy()
    bank["ideas"] = [idea for idea in bank["ideas"] if idea["section"] == section]
    bank["about"], bank["forms"] = about, ["one-true"]
    return _family(f"{name}-one-true", bank, statement_writer(bank))


CONCEPTS = [
    *(_family(f"{name}-statements", bank, statement_writer(bank)) for name, bank in STATEMENTS.items()),
    _one_true("flexibility", section="flexibility", about="flexibility and interpretability"),
    _one_true("bagging", section="random-forests", about="a random forest with $p$ predictors"),
    *(_family(f"{name}-scenarios", bank, scenario_writer(bank)) for name, bank in SCENARIOS.items()),
]
