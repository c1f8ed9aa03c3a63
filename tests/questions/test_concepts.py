"""The banks of statements and scenarios, and the questions made from them."""

import re
from pkgutil import resolve_name

import numpy as np
import pytest
from support.sweep import sweep

from oobtools.questions.concepts import SCENARIOS, STATEMENTS
from oobtools.questions.forms import NONE_TRUE
from oobtools.questions.outcomes import OUTCOMES
from oobtools.questions.question import NOT_GIVEN

BANK_OF = {f"{name}-statements": bank for name, bank in STATEMENTS.items()}
BANK_OF |= {f"{name}-one-true": STATEMENTS[name] for name in ("flexibility", "bagging")}
NUMERALS, NOT_TRUE, ONE_TRUE = "are true.", "is **not** true.", "is true, if any."
ABSOLUTES = [
    "always",
    "never",
    "must",
    "only",
    "cannot",
    "every",
    "exactly",
    "sure",
    "guarantees",
    "proves",
    "whatever",
]
ABSOLUTE = rf"\b({'|'.join(ABSOLUTES)})\b"
HEDGED = r"\b(can|may|could|tends?|usually|typically|generally|normally|roughly|possible)\b"
# Each takes a bank's statements, and guesses which are true.
RULES = {
    "absolutes are false": lambda texts: [not re.search(ABSOLUTE, text, re.I) for text in texts],
    "hedges are true": lambda texts: [bool(re.search(HEDGED, text, re.I)) for text in texts],
    "long ones are true": lambda texts: [len(text) > np.median(list(map(len, texts))) for text in texts],
}


def truths(bank):
    return {idea[side]["text"]: side == "true" for idea in bank["ideas"] for side in ("true", "false")}


def ideas_by_text(bank):
    return {idea[side]["text"]: idea for idea in bank["ideas"] for side in ("true", "false")}


def in_form(form, family):
    return [question for question in sweep(family) if question.stem.split("\n")[0].endswith(form)]


def exam_banks(outcome):
    shares = OUTCOMES[outcome].shares
    return {name: bank for name, bank in STATEMENTS.items() if bank["topic"] in shares and not bank["beyond_exam"]}


def right_guesses(rule, bank):
    return np.equal(rule(list(truths(bank))), list(truths(bank).values()))


def test_the_statements_are_many_and_each_has_its_own_reason():
    sides = [idea[side] for bank in STATEMENTS.values() for idea in bank["ideas"] for side in ("true", "false")]
    assert len({side["text"] for side in sides}) == len({side["reason"] for side in sides}) == len(sides) >= 250


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_every_outcome_of_the_exam_has_thirty_ideas(outcome):
    assert sum(len(bank["ideas"]) for bank in exam_banks(outcome).values()) >= 30


@pytest.mark.parametrize("name", STATEMENTS)
def test_the_key_names_the_true_statements_of_three_different_ideas(name):
    truth = truths(STATEMENTS[name])
    for question in in_form(NUMERALS, f"{name}-statements"):
        shown = re.findall(r"^\*\*(I+)\.\*\* (.+)$", question.stem, re.M)
        true = [numeral for numeral, text in shown if truth[text]]
        named = [
            k for k, choice in enumerate(question.choices) if choice != NOT_GIVEN and re.findall("I+", choice) == true
        ]
        assert named == ([] if question.choices[question.answer] == NOT_GIVEN else [question.answer])
        assert re.findall(r"\*\*(I+) is true", question.solution) == true
        assert len({list(truth).index(text) // 2 for _, text in shown}) == 3


@pytest.mark.parametrize("name", STATEMENTS)
def test_a_wrong_choice_leads_to_the_sections_of_the_statements_that_were_misjudged(name):
    truth = truths(STATEMENTS[name])
    labels = {idea[side]["text"]: idea["section"] for idea in STATEMENTS[name]["ideas"] for side in ("true", "false")}
    for question in in_form(NUMERALS, f"{name}-statements"):
        shown = re.findall(r"^\*\*(I+)\.\*\* (.+)$", question.stem, re.M)
        for choice, sections in zip(question.choices, question.reading, strict=True):
            misjudged = [text for numeral, text in shown if truth[text] != (numeral in re.findall("I+", choice))]
            texts = misjudged if misjudged and choice != NOT_GIVEN else [text for _, text in shown]
            assert {section.label for section in sections} == {labels[text] for text in texts}


@pytest.mark.parametrize("family", BANK_OF)
def test_the_key_is_the_odd_sentence_out_or_says_that_none_is_true(family):
    truth, ideas = truths(BANK_OF[family]), ideas_by_text(BANK_OF[family])
    assert sum(len(in_form(form, family)) for form in (NUMERALS, NOT_TRUE, ONE_TRUE)) == len(sweep(family))
    for form, sought, count in [(NOT_TRUE, False, 5), (ONE_TRUE, True, 4)]:
        for question in in_form(form, family):
            shown = question.choices[:count]
            odd = [text for text in shown if truth[text] == sought]
            assert [question.choices[question.answer]] == (odd or [NONE_TRUE])
            assert len({id(ideas[text]) for text in shown}) == count
            verdicts = re.findall(r"\*\*\(([A-E])\) is (true|false)", question.solution)
            assert verdicts == [("ABCDE"[k], str(truth[text]).lower()) for k, text in enumerate(shown)]
            for text, why, sections in zip(shown, question.why, question.reading, strict=False):
                assert why.endswith(ideas[text]["true" if truth[text] else "false"]["reason"])
                assert {section.label for section in sections} == {ideas[one]["section"] for one in [text, *odd]}


def test_that_none_is_true_is_sometimes_the_key():
    keys = {question.answer for question in in_form(ONE_TRUE, "flexibility-one-true")}
    assert keys == set(range(5))


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_every_outcome_is_met_in_the_form_that_asks_which_is_not_true(outcome):
    assert any(in_form(NOT_TRUE, f"{name}-statements") for name in exam_banks(outcome))


@pytest.mark.parametrize("family", BANK_OF)
def test_a_choice_names_a_mistake_only_if_its_one_fault_is_to_believe_that_false_statement(family):
    truth, ideas = truths(BANK_OF[family]), ideas_by_text(BANK_OF[family])
    for question in sweep(family):
        shown = re.findall(r"^\*\*(I+)\.\*\* (.+)$", question.stem, re.M)
        for choice, mistake in zip(question.choices, question.mistakes, strict=True):
            faults = []
            if shown and choice != NOT_GIVEN:
                faults = [text for numeral, text in shown if truth[text] != (numeral in re.findall("I+", choice))]
            elif question.stem.endswith(ONE_TRUE) and choice != NONE_TRUE:
                faults = [choice]
            named = ideas[faults[0]].get("mistake") if len(faults) == 1 and not truth[faults[0]] else None
            assert mistake == (named and resolve_name(f"oobtools.mistakes.{named}"))


@pytest.mark.parametrize("label", RULES)
def test_wording_does_not_show_which_statements_are_true(label):
    by_bank = {name: right_guesses(RULES[label], bank) for name, bank in STATEMENTS.items()}
    assert {name: right.mean() for name, right in by_bank.items() if abs(right.mean() - 0.5) > 0.15} == {}
    assert abs(np.concatenate(list(by_bank.values())).mean() - 0.5) < 0.05


@pytest.mark.parametrize("word", ABSOLUTES)
def test_no_absolute_word_leans_true_or_false_by_itself(word):
    statements = [pair for bank in STATEMENTS.values() for pair in truths(bank).items()]
    verdicts = [true for text, true in statements if re.search(rf"\b{word}\b", text, re.I)]
    # A lead of two tells a reader nothing, however rare the word.
    assert abs(verdicts.count(True) - verdicts.count(False)) <= max(2, 0.2 * len(verdicts))


def test_every_case_has_its_own_reason():
    cases = [case for bank in SCENARIOS.values() for option in bank["options"] for case in option["cases"]]
    assert len({case["reason"] for case in cases}) == len(cases)


@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.slow  # it needs every seed
def test_the_key_is_the_option_whose_case_is_told(name):
    options = SCENARIOS[name]["options"]
    cases = {re.sub("[«»]", "", case["text"]): (option, case) for option in options for case in option["cases"]}
    told = set()
    for question in sweep(f"{name}-scenarios"):
        (text,) = (text for text in cases if text in question.stem)
        option, case = cases[text]
        assert question.choices[question.answer] == option["text"]
        assert question.why[question.answer].endswith(case["reason"]) and question.solution.endswith(case["reason"])
        assert {section.label for sections in question.reading for section in sections} == {case["section"]}
        told.add(text)
    assert told == set(cases)
    # A case in new words would come back to a reader who had just missed it.
    assert len({question.stem for question in sweep(f"{name}-scenarios")}) == len(cases)
