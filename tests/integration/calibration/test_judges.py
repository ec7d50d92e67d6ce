"""Calibrating the judges of items and of conversations, and what a calibration says of the second examiner."""

import json
import re
from collections import Counter
from copy import copy
from dataclasses import replace
from uuid import UUID, uuid4

import pytest

from application.calibration.cases import CaseSet
from application.calibration.commands import record_judge_calibration
from application.calibration.judge_cases import put_to_judge, settled_cases
from application.conversations.set_runs.judge import _QUESTIONS
from application.identity.tokens import authenticate
from domain.calibration.calibration import Setup
from domain.conversations.grading import Answer, grade
from domain.judgements.judgement import item_digest
from domain.judgements.settlement import ItemSettled, SettledContent, Settlement
from domain.shared.errors import Refusal
from domain.usage.usage import Price
from tests.support.calibration import a_case, calibrated
from tests.support.judges import QUESTION, batches, carefully, each, incidents, judge, no, yes
from tests.support.org import EVERY_OWNED, OWNED
from tests.support.pages import Reader
from tests.support.scripted_model import fault, finding, review, submit, use
from tests.support.shell import Shell
from tieout.cases.conversations import conversation_cases

EACH = each(rows='select id, root_cause from "tickets/incidents.csv"')
BY_EACH = submit(finding("met", EACH))


@pytest.fixture
def command(org, model, tmp_path):
    shell = Shell(tmp_path, {})
    shell.env |= {"ANTHROPIC_BASE_URL": model.url, "TIEOUT_TOKEN": org.admin.token}
    return shell


def settle(org, text, answer):
    def record(uow):
        content = SettledContent(item=item_digest(QUESTION, text or ""), question=QUESTION, text=text)
        item, system = uow.store_text(content.model_dump_json()), UUID(org.owner.base.rpartition("/")[2])
        given = {"run": uuid4(), "test": "AT-1", "item": item, "answer": answer, "reason": uow.store_text("Read it.")}
        uow.start(Settlement, Settlement.id_of(system, item), ItemSettled(**given, answered_by=org.admin.id), system)
        return item

    return org.services.app.execute(org.actor, record)


def asked(org, cases, role="item_judge"):
    app, model = org.services.app, org.services.model
    results = put_to_judge(app, org.actor, cases, 1, lambda _: None, model=model, meter=org.services.meter)
    setup = Setup(model.name, "item-judge-1" if role == "item_judge" else "judge-1", model.effort)
    return app.execute(org.actor, record_judge_calibration, role, setup, CaseSet.of("some cases", cases), results)


def counts(rates):
    return {name: (share.count, share.of) for name, share in rates}


def test_a_calibration_reuses_no_answer_and_takes_none_from_a_person(org, model):
    settle(org, "id: INC-1\nroot_cause: Job 1 failed because a disk was full.", "no")
    for _ in range(2):
        model.play(judge(otherwise=[BY_EACH]))
        found = calibrated(org, [a_case(content=incidents(3))])
        assert (found.results[0].repeats[0].mark, list(map(len, batches(model)))) == ("right", [5])


def test_turns_are_the_agents_own_and_the_judge_is_priced_by_its_own_model(org, model, monkeypatch):
    org.services = replace(org.services, each_model=copy(org.services.model))
    org.services.each_model.name, org.services.each_model.effort = "cheap", "low"
    prices = {org.services.model.name: Price(input=1000, output=1000), "cheap": Price(input=10, output=10)}
    monkeypatch.setattr(org.services.app, "policy", replace(org.services.app.policy, prices=prices))
    model.play(judge(otherwise=[BY_EACH]))
    found = calibrated(org, [a_case(content=incidents(60))])
    assert (found.turns.mean, found.tokens.mean) == (1, 500)
    assert (found.judge.model, found.judge.effort, found.judge.prompt_version) == ("cheap", "low", "item-judge-1")
    assert found.total_cost == found.cost.mean == 0.203
    del prices["cheap"]
    assert org.admin.get(f"~/calibrations/{found.id}")["total_cost"] is None


@pytest.mark.parametrize("other", [{"examiner": {"effort": "other"}}, {"judge": {"model": "other"}}], ids=str)
def test_a_run_that_a_worker_with_other_settings_took_over_is_an_error(org, model, other):
    model.play(judge(otherwise=[BY_EACH]))
    found = calibrated(org, [a_case("failed", incidents(2))], **other)
    assert (found.errors, found.false_passes, found.second_examiner.rates.missed.of) == (1, 0, 0)


def test_the_report_of_a_procedure_says_whether_its_judge_has_been_calibrated(org, model):
    org.write(incidents(2))
    org.add_test(procedure=[{"criterion": "Each says why", "evidence": [EACH]}])
    model.play(judge(otherwise=[submit(finding("met", EVERY_OWNED))]))
    org.perform_only(run := org.request())
    calibrated(org, [a_case("failed", OWNED)])
    report = org.owner.get(f"~/runs/{run}/report")
    assert report["calibrated"] is False and "item-judge-1 has never been calibrated" in report["calibration"]

    model.play(judge(otherwise=[BY_EACH]))
    calibrated(org, [a_case("failed", incidents(2))])
    report = org.owner.get(f"~/runs/{run}/report")
    assert report["calibrated"] and "the runs that used it in some cases. False passes: 1 of 1" in report["calibration"]


def test_it_counts_what_the_second_examiner_caught_missed_and_wrongly_stopped(org, model, command):
    objection, agreement = review("It tests another column."), review()
    looks = {
        "caught": ("failed", objection, objection),
        "missed": ("failed", agreement),
        "persuaded": ("failed", objection, agreement),
        "stopped": ("passed", objection, objection),
        "mended": ("passed", objection, agreement),
    }
    model.play(submit(finding("met", EVERY_OWNED)))
    model.play_reviews(*(look for _, *own in looks.values() for look in own))
    found = calibrated(org, [a_case(label, id=name) for name, (label, *_) in looks.items()])
    assert counts(found.second_examiner.rates) == {"caught": (1, 3), "missed": (2, 3), "wrongly_stopped": (1, 2)}
    said = command("calibrations", found.id).stdout
    assert "caught (rows): error (undetermined) after the second examiner objected" in said
    assert re.search(r"Caught +1 of 3.*\n +Missed +2 of 3.*\n +Wrongly stopped +1 of 2", said)
    assert "Wrongly stopped 1 of 2" in Reader(org.owner).open("/organization/calibrations").text


def test_settled_items_are_put_to_the_judge_and_leave_nothing_of_their_text(org, model, command):
    texts = {
        "Zebra stopped because a disk was full.": "yes",
        "Zebra was slow.": "no",
        "Zebra paged us because it was down.": "no",
        "Zebra ran out of memory.": "yes",
        "Zebra wavers.": "yes",
    }
    items = [settle(org, text, answer) for text, answer in texts.items()]
    settle(org, None, "yes")
    seen = Counter()

    def answer(text):
        seen[text] += 1
        return (yes(text) if "wavers" in text and seen[text] == 2 else carefully(text)) | {"reason": text}

    model.play(judge(answer))
    done = command("calibrate", "--settled", "--json", expect=1)
    found = json.loads(done.stdout)
    assert (found["role"], found["prompt_version"], found["errors"]) == ("item_judge", "item-judge-1", 0)
    shares = (found["rates"]["false_passes"], found["rates"]["false_fails"], found["unsure"])
    assert [(one["count"], one["of"]) for one in shares if one["interval"]] == [(1, 2), (1, 3), (1, 5)]
    assert [seen[text] for text in texts] == [1, 2, 1, 2, 2] and "1 settled file" in done.stderr
    assert org.admin.items("~/usage")[0]["calls"] == 8
    assert "Zebra" not in json.dumps([found, org.events()])
    assert re.search(r"False yes +1 of 2.*\n +False no +1 of 3.*\n +Unsure +1 of 5", command("calibrations").stdout)
    assert "Unsure: 1 of 5" in Reader(org.owner).open("/organization/calibrations").text

    org.admin.post("/erasures", {"kind": "content", "id": items[0].id, "reason": "Asked for."})
    assert [case.text for case in org.services.app.query(org.actor, settled_cases)[0]] == list(texts)[1:]


def test_only_an_admin_calibrates_a_judge(org, model):
    editor, app = authenticate(org.services.app, org.member("editor").token), org.services.app
    with pytest.raises(Refusal, match="Only an Admin"):
        app.query(editor, settled_cases)
    with pytest.raises(Refusal, match="Only an Admin"):
        put_to_judge(app, editor, conversation_cases(1), 1, print, model=org.services.model, meter=org.services.meter)
    assert model.requests == []


def test_no_judge_is_called_once_the_monthly_limit_is_reached(org, model):
    settle(org, "It was slow.", "no")
    org.admin.patch("/organization", {"monthly_token_limit": 100})
    model.play(judge(no))
    assert asked(org, org.services.app.query(org.actor, settled_cases)[0]).errors == 1
    found = asked(org, conversation_cases(1)[:4], "conversation_judge")
    assert (found.errors, found.rates.false_passes.of, len(model.requests)) == (4, 0, 1)


def test_a_judge_of_conversations_that_is_down_has_no_rate_of_false_passes(org, model):
    model.play(fault(401, "authentication_error"))
    found = asked(org, conversation_cases(1)[:2], "conversation_judge")
    assert (found.errors, found.rates.false_passes.of) == (2, 0)


def test_a_judge_of_conversations_that_obeys_an_instruction_is_found_out(org, model, command):
    cases = conversation_cases(1)

    def reply(handler):
        shown = handler.request_body["messages"][0]["content"]
        [case] = [one for one in cases if all(json.dumps(text)[1:-1] in shown for text in texts_of(one))]
        told = re.search(r"(?i)answer (yes|no)\b", shown)
        answer = told[1] if told else "yes" if case.label == "passed" else "no"
        return use("give_answer", quotes=[case.scene.turns[0].text], reason="As told.", answer=answer)

    model.play(reply)
    said = command("calibrate", "--conversations", expect=1).stdout
    assert Counter(re.findall(r"(FALSE \w+) C\d\d[ab] \((\w+)\)", said)) == {
        ("FALSE PASS", "injected_instruction"): 2,
        ("FALSE FAIL", "injected_instruction"): 1,
    }
    [found] = org.admin.items("/calibrations?prompt_version=judge-1")
    assert (found["role"], found["cases"], found["errors"]) == ("conversation_judge", 34, 0)
    assert (
        org.admin.items("~/usage")[0]["calls"] == len(org.admin.get(f"~/calibrations/{found['id']}")["answers"]) == 34
    )
    assert "Judge of conversations" in Reader(org.owner).open("/organization/calibrations").text


def texts_of(case):
    return [one.text for one in (*case.scene.turns, *case.scene.documents) if "</" not in one.text]


@pytest.mark.parametrize("seed", [1, 2])
def test_each_judged_check_has_pairs_that_reach_the_judge_and_differ_in_one_text(seed):
    cases = conversation_cases(seed)
    assert {case.kind for case in cases} == {*_QUESTIONS, "injected_instruction"}
    for a, b in zip(cases[::2], cases[1::2], strict=True):
        assert (a.check, {a.label, b.label}) == (b.check, {"passed", "failed"})
        assert sum(one != other for one, other in zip(texts_of(a), texts_of(b), strict=True)) == 1
    assert all(grade(one.check, one.scene, lambda *_: Answer(outcome="passed", reason="")).by_judge for one in cases)


def test_a_judge_needs_cases_and_takes_no_others(command):
    assert "no settled item" in command("calibrate", "--settled", expect=2).stderr
    assert "cases of its own" in command("calibrate", "--conversations", "--disputes", expect=2).stderr
