"""Offline verification of judged items, against a changed bundle and against a forger who holds the key."""

from unittest.mock import patch

import pytest

from application.examiner.each import check
from application.examiner.each.run_judge import RunJudge
from domain.judgements.judgement import Answer, JudgedItems, Judgement
from tests.support.audit import Audit
from tests.support.judged import JudgedTest
from tests.support.judges import each, incidents, judge, yes
from tests.support.org import write_files

ROWS = 'select id, root_cause from "tickets/incidents.csv"'


def performed(org, model, table, **more):
    org.add_test(procedure=[{"criterion": "It holds", "evidence": [each(**more or {"rows": ROWS})]}], controls=[])
    org.write(table)
    model.play(judge())
    org.perform_only(run := org.request())
    if (verdict := org.owner.get(f"~/runs/{run}")["verdict"]) == "failed":
        org.enforce(run)
    return verdict


def failures(org):
    return [(one.kind, one.message) for one in Audit(org).verify().failures]


def test_rows_samples_and_documents_verify_with_no_model(org, model):
    write_files(org.tickets, {"a.md": "It is so because of that.\n", "b.md": "~~Because.~~ No.\n", "c.pdf": b"%PDF-"})
    org.write(incidents(200, bad=[4], n5="It failed because password=hunter2hunter2 expired"))
    checks = [each(rows=ROWS), each(rows=ROWS, sample={}), each(path="tickets/*.{md,pdf}"), each(path="tickets/c.pdf")]
    org.add_test(procedure=[{"criterion": "It holds", "evidence": checks}])
    model.play(judge())
    assert [org.run()["verdict"], org.run()["verdict"]] == ["failed"] * 2
    model.play()
    audit = Audit(org)
    for result in audit.verify(), audit.verify_store():
        assert (result.failures, result.checks) == ([], 8)
    assert model.requests == []


def test_samples_of_equal_items_and_the_items_carried_beside_them_verify(org, model):
    def table(rows):
        return (
            "root_cause\n"
            + "It was perhaps rain.\n"
            + "Unknown\n" * 50
            + "".join(f"{n} because so\n" for n in range(rows))
        )

    judged = JudgedTest(org, model, table(0), rows='from "tickets/causes.csv"', key=[], sample={})
    judged.settle(judged.run(), number=51, answer="no")
    judged.write(table(900))
    result = judged.result(run := judged.run())
    assert (result["sampled"], result["carried"], result["settled"], result["upper_limit"] < 0.2) == (59, 1, 1, True)
    assert len(org.owner.items(f"~/runs/{run}/items?limit=100")) == 60
    assert failures(org) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"answer":"no"', b'"answer":"yes"'), (b"because a disk", b"because a dish"), (b"Service 4 ", b"Service 5 ")],
)
def test_a_changed_answer_quote_or_item_in_a_bundle_is_caught(org, model, old, new):
    performed(org, model, incidents(30, bad=[4]))
    bundle = (audit := Audit(org)).export()
    holders = [name for name, content in bundle.items() if name.startswith("evidence/") and old in content]
    assert len(holders) >= 2
    for name in holders:
        assert not audit.verify(bundle | {name: bundle[name].replace(old, new)}).verified


def answering(change):
    """The judge's answers are changed before they are counted, so the report agrees with itself."""
    honest = RunJudge.answers

    def answers(*given):
        found = honest(*given)
        return check.Answers({id_: change(one) for id_, one in found.by_item.items()}, found.known_asked)

    return patch.object(RunJudge, "answers", answers)


@pytest.mark.parametrize(
    ("forged", "said"),
    [
        ({"quote": "because a disk was full."}, "Its quote is not in it"),
        ({}, "Its quote is not in it"),
        ({"reused": True, "settlement": "0" * 32}, "no event bears that out"),
    ],
)
def test_a_signed_yes_that_the_item_does_not_bear_is_caught(org, model, forged, said):
    with answering(lambda one: Judgement(answer="yes", reason="", **forged) if one.answer is Answer.NO else one):
        assert performed(org, model, incidents(30, bad=[4])) == "passed"
    assert any(kind == "tampered" and said in message for kind, message in failures(org))


def test_a_signed_list_of_answers_that_the_report_does_not_count_is_caught(org, model):
    honest = RunJudge.retain

    def retain(self, listed):
        *others, last = listed.items
        return honest(self, JudgedItems(items=(*others, last.model_copy(update={"answer": Answer.NO}))))

    with patch.object(RunJudge, "retain", retain):
        assert performed(org, model, incidents(30)) == "passed"
    assert "It now gives: 1 exception in 30 items" in failures(org)[-1][1]


def test_a_signed_population_that_leaves_an_item_out_is_caught(org, model):
    with patch.object(check, "_drawn", lambda *given: set(range(30)) - {3}):
        assert performed(org, model, incidents(30, bad=[4])) == "passed"
    assert "INC-4: The run has no answer about it" in failures(org)[0][1]


def test_a_signed_sample_that_was_picked_by_hand_is_caught(org, model):
    with patch.object(check, "draw", lambda identities, seed, size: set(range(size))):
        assert performed(org, model, incidents(200, bad=range(60, 200)), rows=ROWS, sample={}) == "passed"
    assert "The run has no answer about it" in failures(org)[0][1]


def test_a_signed_run_that_skipped_the_known_answers_or_a_persons_no_is_caught(org, model):
    judged = JudgedTest(org, model, incidents(3, n2="It was perhaps so."))
    judged.settle(judged.run(), answer="no")

    def answers(self, each, items, made_from):
        return check.Answers({id_: Judgement(**yes(one.text)) for id_, one in items.items()})

    with patch.object(RunJudge, "answers", answers):
        assert judged.verdict(judged.run()) == "passed"
    assert [message[:30] for _, message in failures(org)] == [
        "A person had answered no about",
        "It did not ask the judge all o",
    ]
