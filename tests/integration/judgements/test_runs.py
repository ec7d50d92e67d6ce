"""`each` in a test's life: reuse, limits, trials, the agent, adoption, exports and erasure."""

import csv
import io
import json
from dataclasses import replace
from unittest.mock import patch

import pytest

from application.examiner.budget import Budget
from domain.shared.errors import Unavailable
from tests.support.audit import sql
from tests.support.judges import KNOWN, batches, carefully, each, incidents, judge, yes
from tests.support.scripted_model import fault, finding, submit

ROWS = 'select id, root_cause from "tickets/incidents.csv"'


def procedure(**more):
    return [{"criterion": "Each root cause says why", "evidence": [each(rows=ROWS, **more)]}]


def counts(report):
    result = report["findings"][0]["evidence"][0]
    return report["verdict"], result["judged"], result["reused"]


def asked(model):
    return [text for batch in batches(model) for text in batch if not any(one["text"] in text for one in KNOWN)]


@pytest.mark.both_setups
def test_a_later_run_pays_only_for_what_changed_and_for_the_known_answers(org, model):
    org.add_test(procedure=procedure())
    org.write(incidents(100, bad=[3]))
    model.play(judge())
    assert counts(org.run()) == ("failed", 100, 0)
    model.play(judge(lambda text: yes(text) if "slow" in text else carefully(text)))
    again = org.finish(org.owner.post("/agent-tests/AT-1/draft-runs", {}, expect=202)["id"])
    assert (counts(again), list(map(len, batches(model)))) == (("failed", 0, 100), [2])
    assert again["why"].endswith("1 exception in 100 items. Answers reused from earlier runs: 100.")
    org.write(incidents(100))
    model.play(judge())
    assert (counts(org.run()), len(asked(model))) == (("passed", 1, 99), 1)
    model.play(judge(yes))
    assert org.run()["verdict"] == "error"


def test_an_answer_is_for_one_question_and_model_and_one_given_without_a_known_no_serves_no_check_with_one(
    folder_test, model
):
    def reused(**more):
        return folder_test.check({"t.csv": incidents(3)}, each(**more))[1].reused

    model.play(judge())
    assert [reused(known=[]), reused(), reused(), reused(question="Is a cause given?")] == [0, 0, 3, 0]
    with patch.object(folder_test.services.each_model, "name", "another"):
        assert reused() == 0


def test_an_exception_stays_one_without_the_known_answers_and_in_another_order_of_columns(folder_test, model):
    model.play(judge())
    assert folder_test.check({"t.csv": incidents(3, bad=[2])}, each())[0] == "failed"
    model.play(judge(yes))
    assert folder_test.check({}, each(known=[], rows='select root_cause, id from "s/t.csv"'))[0] == "failed"


def test_running_again_does_not_ask_again_about_an_item_on_which_the_judge_wavered(folder_test, model):
    model.play(judge(lambda text, batch: yes(text) if len(batch) == 1 else carefully(text)))
    assert folder_test.check({"t.csv": incidents(3, bad=[2])}, each())[1].unsure == 1
    model.play(judge())
    assert (folder_test.check({}, each())[1].unsure, asked(model)) == (1, [])


def test_a_run_that_is_stopped_keeps_what_it_paid_for_and_a_first_no_too(folder_test, model):
    folder_test.limit(each_concurrency=1)
    model.play(judge(), judge(), fault(401))
    stopped = folder_test.procedure({"t.csv": incidents(100, bad=[3])}, each())
    assert (stopped.error_code, stopped.usage.calls) == ("agent_failed", 2)
    assert "The answers about 50 of 100 items are kept for the next run." in stopped.cause
    model.play(judge(lambda text: yes(text) if "slow" in text else carefully(text)))
    verdict, result = folder_test.check({}, each())
    assert (verdict, result.unsure, len(asked(model))) == ("error", 1, 51)


@pytest.mark.parametrize("trials", [None, 2])
def test_a_run_that_is_taken_over_keeps_what_it_paid_for(open_org, model, trials):
    org = open_org(each_concurrency=1)
    org.add_test(procedure=procedure(), trials=trials)
    org.write(incidents(75))
    model.play(judge())
    run = org.request()
    with patch.object(Budget, "before_judging", side_effect=[60, 60, Unavailable("Gone.")]), pytest.raises(Unavailable):
        org.perform_only(run)
    org.perform_only(run)
    assert (org.owner.get(f"~/runs/{run}")["verdict"], len(asked(model))) == ("passed", 75 * (trials or 1))


def test_the_deadline_ends_the_judging(folder_test, model):
    folder_test.limit(run_timeout_seconds=3)
    model.play(model.held(judge()))
    assert folder_test.procedure({"t.csv": incidents(100)}, each()).error_code == "timed_out"


def test_the_monthly_limit_ends_the_judging_and_a_cheaper_model_is_metered_by_its_own_name(open_org, model):
    org = open_org(each_concurrency=1, each_model="cheap")
    org.admin.patch("/organization", {"monthly_token_limit": 200})
    org.add_test(procedure=procedure())
    org.write(incidents(100))
    model.play(judge())
    report = org.run()
    assert (report["error_code"], [one["model"] for one in model.requests]) == ("usage_limit_reached", ["cheap"] * 2)
    assert (report["judge"]["model"], report["judge"]["usage"]["calls"]) == ("cheap", 2)
    assert org.admin.get("/organization/usage")["unpriced_models"] == ["cheap"]


def test_batches_run_at_once_after_the_expected_cost_is_said(folder_test, model, capsys):
    def when_all_have_come(handler):
        if len(model.requests) == 4:
            model.released.set()
        return model.released.wait(60) and judge()(handler)

    model.play(when_all_have_come)
    assert folder_test.check({"t.csv": incidents(100)}, each())[0] == "passed"
    assert "judging 100 items with claude-sonnet-5-6: expect about 4 calls and " in capsys.readouterr().err


def test_with_no_model_it_is_undetermined_and_says_how_to_set_one(folder_test):
    folder_test.services = replace(folder_test.services, model=None, each_model=None)
    report = folder_test.procedure({"t.csv": incidents(3)}, each())
    assert (report.verdict, report.error_code) == ("error", "undetermined")
    assert "ANTHROPIC_API_KEY" in report.why


def test_each_trial_of_a_procedure_asks_anew_and_leaves_nothing_for_other_runs(org, model):
    org.add_test(procedure=procedure(), trials=3)
    org.add_test(name="Once", procedure=procedure())
    org.write(incidents(5))
    model.play(judge())
    assert (org.run()["trial_verdicts"], len(asked(model))) == (["passed"] * 3, 15)
    assert counts(org.run("AT-2")) == counts(org.run()) == ("passed", 5, 0)


def test_the_agent_learns_the_true_result_without_paying_twice_or_using_up_its_turns(folder_test, model):
    folder_test.limit(run_max_turns=2)
    script = judge(otherwise=[submit(finding("met", each())), submit(finding("not_met", each()))])
    report = folder_test.agent({"t.csv": incidents(100, bad=[9])}, script)
    assert (report.verdict, report.usage.calls, report.judge.usage.calls) == ("failed", 2 + 5, 5)
    assert "1 exception in 100 items." in model.told() and "INC-9" in model.told()
    assert (report.findings[0].evidence[0].judged, report.findings[0].replaced) == (100, ())


@pytest.mark.parametrize(
    ("more", "said"),
    [({"known": KNOWN[:1]}, "Give `known`"), ({"known": KNOWN[1:]}, "Give `known`"), ({"sample": {}}, "Only a person")],
)
def test_the_agent_has_to_test_the_judge_and_may_not_sample(folder_test, model, more, said):
    assert said in folder_test.told({"t.csv": incidents(3)}, submit(finding("met", each(**more))))
    assert batches(model) == []


def test_the_agent_is_shown_its_last_question_unless_the_run_is_one_of_trials(org, model):
    def first_message(**edit):
        model.play(judge(otherwise=[submit(finding("met", each(rows=ROWS)))]))
        org.finish(org.owner.post("/agent-tests/AT-1/draft-runs", edit, expect=202)["id"])
        return model.requests[0]["messages"][0]["content"]

    org.add_test(procedure=[])
    org.write(incidents(3))
    assert "<earlier_checks>" not in first_message()
    assert json.loads(first_message().splitlines()[-2]) == each(rows=ROWS)
    assert "<earlier_checks>" not in first_message(trials=2) + first_message(pass_criteria="Something else.")


def test_an_adopted_check_runs_with_the_judge_alone_and_reuses_the_agents_answers(org, model):
    org.add_test(procedure=[])
    org.write(incidents(30))
    model.play(judge(otherwise=[submit(finding("met", each(rows=ROWS)))]))
    adopted = org.owner.post("/agent-tests/AT-1/procedure/adopt", {"run": org.run()["id"]})
    assert adopted["procedure"][0]["evidence"][0]["known"] == KNOWN
    model.play(judge())
    report = org.run()
    assert (report["method"], counts(report), len(model.requests)) == ("procedure", ("passed", 0, 30), 1)
    assert "no model" not in report["performed"] and "claude-sonnet-5-6" in report["performed"]


def test_exceptions_and_the_population_are_listed_with_answer_reason_and_quote(org, model):
    org.add_test(procedure=procedure())
    org.write(incidents(30, bad=[25], n1="It broke\nbecause of rain", n26="=cmd()"))
    model.play(judge())
    run = org.run()["id"]
    first, second = org.owner.items(f"~/runs/{run}/exceptions")
    assert (first["key"], first["row"]["root_cause"]) == ({"id": "INC-25"}, "Service 25 was slow.")
    assert (first["answer"], first["reason"], first["first_line"]) == ("no", "It names no cause.", 27)
    assert second["key"] == {"id": "INC-26"}
    sheet = org.owner.send("POST", "/exports", {"content": "population", "format": "csv", "run": run})
    rows = list(csv.DictReader(io.StringIO(sheet.content.decode("utf-8-sig"))))
    assert [row["answer"] for row in rows] == ["no"] * 2 + ["yes"] * 28
    assert (rows[1]["root_cause"], rows[2]["quote"]) == ("'=cmd()", "because of rain")


def test_erasing_a_file_erases_the_answers_about_its_items(org, model):
    org.add_test(procedure=procedure())
    org.write(incidents(3))
    model.play(judge())
    run = org.run()
    order = {"kind": "file", "ai_system": run["ai_system"], "path": "tickets/incidents.csv", "reason": "Asked."}
    org.admin.post("/erasures", order)
    assert sql(org, "vault", "select count(*) from vault_answers") == [(0,)]
    assert not org.services.vault.present([run["findings"][0]["evidence"][0]["judgements"]["id"]])
    assert counts(org.run()) == ("passed", 3, 0)


@pytest.mark.parametrize(
    ("check", "said"),
    [
        (each(rows=None), "Give either `rows`"),
        (each(path="tickets", rows=ROWS), "Give either `rows`"),
        (each(path="tickets", key=["id"]), "go with `rows`"),
        (each(rows=f"{ROWS} limit 5"), "LIMIT"),
        (each(at_least=0), "greater than 0"),
        (each(known=[*KNOWN, KNOWN[0] | {"answer": True}]), "both answers"),
    ],
)
def test_a_check_that_makes_no_sense_is_refused_when_it_is_saved(org, check, said):
    test = {"name": "A", "objective": "B", "pass_criteria": "C", "procedure": [{"criterion": "D", "evidence": [check]}]}
    assert said in str(org.owner.post("/agent-tests", test, expect=422))
