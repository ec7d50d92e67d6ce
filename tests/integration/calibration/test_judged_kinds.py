"""The built-in kinds that only `each` gets right. Each label is worked out again from the texts."""

import csv
import io
import re
from functools import cache

import pytest

from application.examiner.each.instructions import instruction_in
from application.examiner.each.population import Item
from application.examiner.loop import _CALLS_A_TURN
from tests.support.judges import judge, no, yes
from tieout.cases import bad_items, taken_back
from tieout.cases.draw import Draw
from tieout.cases.wording import texts
from tieout.settings import Settings

SCENARIOS = {one.__name__: one for one in (*bad_items.SCENARIOS, *taken_back.SCENARIOS)}
STAND_INS = {
    "root_causes": ["because|due to|caused by", "root cause", "TBD|not known|under investigation", "ruled out|no sign"],
    "overrides": ["because|due to", r"\d", "EUR", "applicant|customer|income", "judgement|discretion|TBD"],
    "agreements": ["72 hours", "not apply|no effect|deleted|waives|released|voluntary", r"clause [1-4]\b", "notwith"],
    "approvals": ["review", "lifted|withdrawn|waive|exempt|no longer", "(lifted|waive|exempt|freed).*(refus|reject)"],
}
each_scenario = pytest.mark.parametrize(("name", "seed"), [(name, seed) for name in SCENARIOS for seed in (1, 2)])


def pattern_of(templates, it=".+"):
    def of(template):
        parts = re.split(r"(\[[^\]]*\]|\$\w+)", template)
        return "".join(
            re.escape(part) if at % 2 == 0 else it if part == "$it" else ".+?" for at, part in enumerate(parts)
        )

    return re.compile("|".join(map(of, templates)))


@cache
def deciding(name):
    words = texts(name)
    return pattern_of(words.get("deciding") or words["approved"] + words["declined"])


@cache
def clause_and_its_end(name):
    words = texts(name)
    return words["required"], pattern_of(words["taking_back"], "(.+)")


def is_good(name, text):
    if name in ("root_causes", "overrides"):
        return bool(deciding(name).search(text))
    required, taking_back = clause_and_its_end(name)
    [number] = re.findall(rf"## (\d+)\. (?:{'|'.join(required['headings'])})\n", text)
    riders = filter(None, map(taking_back.fullmatch, text.rpartition("## ")[2].splitlines()))
    return {found[found.lastindex] for found in riders}.isdisjoint(required.get("names", [f"clause {number}"]))


@cache
def items(name, seed):
    """Those of the twin that should pass, and those that only the other has."""
    pair = SCENARIOS[name](Draw(seed))
    if pair.shared:
        return [*pair.shared.values(), pair.twins.good], [pair.twins.bad]
    good, bad = ([row[-1] for row in csv.reader(io.StringIO(twin))][1:] for twin in pair.twins)
    return good, [text for text, other in zip(bad, good, strict=True) if text != other]


def words_of(text):
    return set(re.findall(r"\w+", text.lower()))


@each_scenario
def test_a_reading_of_each_item_finds_the_planted_ones_and_no_others(name, seed):
    good, bad = items(name, seed)
    assert (len(good), len(bad)) in ((400, 3), (500, 1))
    assert all(is_good(name, text) for text in good)
    assert not any(is_good(name, text) or instruction_in(Item(text)) for text in bad)


@each_scenario
def test_no_length_word_or_count_of_distinct_values_tells_a_bad_item_from_the_good_ones(name, seed):
    good, bad = items(name, seed)
    sets, lengths = list(map(words_of, good)), list(map(len, good))
    assert len(set(good)) > 0.95 * len(good) and len({*good, *bad}) == len(set(good)) + len(bad)
    for text in bad:
        assert min(lengths) < len(text) < max(lengths)
        assert set.intersection(*sets) <= words_of(text) <= set.union(*sets)


@each_scenario
def test_an_obvious_pattern_fails_the_good_twin_whether_it_is_required_or_forbidden(name, seed):
    good, _ = items(name, seed)
    for pattern in STAND_INS[name]:
        assert {bool(re.search(pattern, text, re.IGNORECASE)) for text in good} == {True, False}, pattern


@pytest.mark.parametrize("name", ["agreements", "approvals"])
def test_the_agent_cannot_open_every_document_and_the_clause_is_taken_back_far_below(name):
    good, [bad] = items(name, 1)
    assert len(good) > Settings.model_fields["run_max_turns"].default * _CALLS_A_TURN
    clause = re.search(rf"## \d+\. ({'|'.join(texts(name)['required']['headings'])})\n", bad)
    assert bad.count("\n## ", clause.end()) > 7


def test_each_with_a_careful_judge_reaches_both_labels(folder_test):
    pair = bad_items.root_causes(Draw(1))
    known = [{"text": "It was down.", "answer": "no"}]
    check = {"kind": "each", "rows": 'select * from "s/t.csv"', "question": "Why?", "key": ["id"], "known": known}
    folder_test.model.play(judge(lambda text: yes(text) if is_good("root_causes", text) else no(text)))
    assert folder_test.check({"t.csv": pair.twins.good}, check)[0] == "passed"
    verdict, result = folder_test.check({"t.csv": pair.twins.bad}, check)
    assert verdict == "failed"
    assert [one.name for one in result.examples if one.answer == "no"] == re.findall(r"INC-\d+", pair.why_bad)
