import json
import signal
from xml.etree import ElementTree

import httpx2
import pytest
import xmlschema

from application.examiner.prompt import standing_prompt
from tests.support.judges import items_of
from tests.support.org import EVERY_OWNED, OWNED, SAMPLES, WORDS, eventually, needs_samples, write_files
from tests.support.scripted_model import Raw, fault, finding, says, submit, use
from tests.support.shell import MANIFEST

FAILS = submit(finding("not_met", EVERY_OWNED))


def test_run_prints_its_json_alone_and_exits_by_the_verdict(shell):
    result = shell.json("run", "project", expect=1)
    (run,) = result["runs"]
    expected = {
        "test": "AT-1",
        "status": "completed",
        "verdict": "failed",
        "error_code": None,
        "error": None,
        "method": "procedure",
    }
    assert expected.items() <= run.items()
    evidence = {"kind": "every", "population": 2, "exceptions": 1, "examples": [{"id": "INC-2", "owner": None}]}
    assert evidence.items() <= run["findings"][0]["evidence"][0].items()
    assert (result["controls"][0]["status"], result["requirements"][0]["status"]) == ("not_executed", "not_fulfilled")
    write_files(shell.project, {"tickets/incidents.csv": OWNED})
    assert "stays Not executed" in shell("run", "project", "--test", "at-1").stdout
    write_files(shell.project, {"tickets/incidents.csv": "id,renamed\n1,x\n"})
    assert "owner" in shell("run", "project", "--test", WORDS["name"], expect=3).stdout
    assert "no test AT-9" in shell("run", "project", "--test", "AT-9", expect=2).stderr
    assert "1 exception in 2 rows" in shell("report", run["id"]).stdout


@needs_samples
def test_76_of_200_real_incidents_have_no_owner(shell):
    rows = 'select number, assigned_to from "tickets/servicenow-incident-events.csv" '
    rows += "qualify row_number() over (partition by number order by _row desc) = 1"
    check = {"kind": "every", "rows": rows, "holds": "assigned_to is not null"}
    shell.manifest(
        sources=[{"name": "tickets", "kind": "folder", "path": str(SAMPLES / "tickets"), "empty_values": ["?"]}],
        agent_tests=[MANIFEST["agent_tests"][0] | {"procedure": [{"criterion": "Owned", "evidence": [check]}]}],
    )
    printed = shell("run", "project", "--junit", "out/junit.xml", expect=1).stdout
    assert ("76 exceptions in 200 rows" in printed, "INC0000" in printed, "Executed -> Not executed" in printed) == (
        True,
    ) * 3
    xmlschema.validate(shell.folder / "out" / "junit.xml", SAMPLES / "schemas" / "junit.xsd")


@needs_samples
def test_the_real_incidents_question_marks_are_a_caution_until_the_source_names_them(shell):
    check = {
        "kind": "every",
        "rows": 'select * from "tickets/servicenow-incident-events.csv"',
        "holds": "assigned_to is not null",
    }
    shell.manifest(
        sources=[{"name": "tickets", "kind": "folder", "path": str(SAMPLES / "tickets")}],
        agent_tests=[MANIFEST["agent_tests"][0] | {"procedure": [{"criterion": "Owned", "evidence": [check]}]}],
    )
    [run] = shell.json("run", "project", "--junit", "junit.xml")["runs"]
    assert "488 rows" in run["cautions"][0]["message"]
    xmlschema.validate(shell.folder / "junit.xml", SAMPLES / "schemas" / "junit.xsd")


def test_cautions_are_in_the_terminal_and_in_junit_and_exceptions_are_exported(shell):
    write_files(shell.project, {"tickets/incidents.csv": "id,owner\n1,TBD\n"})
    printed = shell("run", "project", "--junit", "junit.xml").stdout
    assert "PASSED, with 1 caution" in printed and "tickets/incidents.csv: 1 row: 1 tested" in printed
    assert 'Caution: `owner` counts as filled in where it holds "TBD"' in printed
    assert "passed, with 1 caution" in ElementTree.parse(shell.folder / "junit.xml").find("system-out").text
    assert "passed, with 1 caution" in shell("events").stdout
    write_files(shell.project, {"tickets/incidents.csv": "id,owner\n" + "".join(f"{n},\n" for n in range(45))})
    [run] = shell.json("run", "project", expect=1)["runs"]
    shell("export", "exceptions", "all.csv", "--ai-system", MANIFEST["ai_system"], "--run", run["id"])
    assert len((shell.folder / "all.csv").read_text().splitlines()) == 46


def test_text_from_a_file_stays_text_in_the_terminal_and_in_junit(shell):
    write_files(shell.project, {"tickets/incidents.csv": "id,owner\n\x1b[2J</failure>,\n"})
    printed = shell("run", "project", "--junit", "junit.xml", expect=1).stdout
    assert ("\x1b" in printed, "\\x1b[2J" in printed) == (False, True)
    assert "</failure>" in ElementTree.parse(shell.folder / "junit.xml").find("testcase/failure").text


def test_run_agent_ignores_procedures_and_a_run_can_be_adopted(shell, model):
    assert "ANTHROPIC_API_KEY" in shell("run", "project", "--agent", expect=2).stderr
    model.play(submit(finding("met", EVERY_OWNED | {"holds": "id is not null"})))
    run = shell.json("run", "project", "--agent", ANTHROPIC_BASE_URL=model.url, TIEOUT_MODEL="small")["runs"][0]
    assert (run["method"], run["verdict"], model.requests[0]["model"]) == ("agent", "passed", "small")
    assert "holds: id is not null" in shell("adopt", run["id"]).stdout
    shell.manifest(agent_tests=[WORDS])
    assert shell.json("run", "project")["runs"][0]["method"] == "procedure"


def test_a_test_without_a_procedure_or_a_model_is_an_error_that_says_how_to_set_one(shell):
    shell.manifest(agent_tests=[WORDS])
    run = shell.json("run", "project", expect=3)["runs"][0]
    assert (run["error_code"], "ANTHROPIC_API_KEY" in run["cause"]) == ("agent_failed", True)


def test_check_reports_on_a_folder_with_live_progress(shell, model):
    arguments = ["check", "project/tickets", "--objective", "Find owners.", "--criteria", "Passed if all have one."]
    assert "Set ANTHROPIC_API_KEY" in shell(*arguments, expect=2).stderr
    check = EVERY_OWNED | {"rows": 'from "files/incidents.csv"'}
    model.play(use("read_file", path="files/incidents.csv"), model.held(submit(finding("not_met", check))))
    with shell.started(*arguments, ANTHROPIC_BASE_URL=model.url, ANTHROPIC_API_KEY="a-key") as process:
        eventually(lambda: "AT-1: reading files/incidents.csv" in process.log.read_text())
        model.released.set()
        assert process.wait(60) == 1
    assert "INC-2" in process.log.read_text()
    assert "--criteria" in shell(*arguments[:-1], " ", expect=2, ANTHROPIC_BASE_URL=model.url).stderr


@pytest.mark.parametrize("next_start", ["run", "worker"])
def test_after_kill_9_in_mid_run_the_next_start_finishes_the_run(shell, model, next_start):
    shell.env["ANTHROPIC_BASE_URL"] = model.url
    model.play(model.held(FAILS), FAILS)
    with shell.started("run", "project", "--agent"):
        eventually(lambda: model.requests)
        assert "A run of this agent test is already in progress" in shell("run", "project", expect=2).stderr
    write_files(shell.project, {"tickets/incidents.csv": OWNED})
    if next_start == "run":
        assert "finished the interrupted run" in shell("run", "project").stderr
    else:
        with shell.started("worker") as worker:
            eventually(lambda: "enforcement" in str(shell.events()))
            worker.send_signal(signal.SIGTERM)
            assert worker.wait(30) == 0
    events = shell.events()
    killed = next(event["subject"] for event in events if "run.requested" in event["type"])
    story = [event["type"].split(".")[2] for event in events if event["subject"] == killed]
    assert story == ["requested", "claimed", "snapshot_pinned", "requeued", "claimed", "completed"]
    assert "Executed -> Not executed" in shell("controls", "log", "C-1", "--ai-system", "Credit scoring").stdout


def test_rebuild_gives_the_same_answers_and_stores_nothing(shell):
    shell("run", "project", expect=1)
    log = ["controls", "log", "C-1", "--ai-system", "Credit scoring"]
    before, events = shell(*log).stdout, shell.events()
    assert f"{len(events)} events" in shell("rebuild").stdout
    assert (shell(*log).stdout, shell.events()) == (before, events)


def test_run_works_beside_a_server_on_one_home_and_against_it(shell):
    token = shell("token", "create").stdout.strip()
    with shell.serving(TIEOUT_FOLDER_ROOTS=str(shell.project)) as server:
        assert shell.json("run", "project", expect=1)["runs"][0]["number"] == 1
        assert "TIEOUT_TOKEN" in shell("run", "project", "--server", server.url, expect=2).stderr
        remote = shell.json("run", "project", "--server", server.url, expect=1, TIEOUT_TOKEN=token)
        assert (remote["runs"][0]["number"], remote["controls"][0]["status"]) == (2, "not_executed")
        shell.manifest(sources=[{"name": "tickets", "kind": "folder", "path": ".."}])
        refusal = shell("apply", "project", "--server", server.url, expect=2, TIEOUT_TOKEN=token).stderr
        assert "tieout.yaml, line 5: sources[0].path" in refusal
        link = shell("org", "create", "Bank", "--admin", "a@example.com", TIEOUT_PUBLIC_URL=server.url).stdout.strip()
        assert httpx2.post(link).json()["token"].startswith("tieout_")
        server.send_signal(signal.SIGTERM)
        assert server.wait(30) == 0
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    assert any("correlation_id" in line for line in lines)
    assert link[-40:] not in str(lines)
    assert "cannot be reached" in shell("apply", "project", "--server", server.url, expect=3, TIEOUT_TOKEN=token).stderr


def test_preview_shows_what_can_and_cannot_be_read(shell):
    write_files(shell.project, {"tickets/old.xls": b"\xd0\xcf\x11\xe0"})
    printed = shell("preview", "project").stdout
    assert "tickets/incidents.csv: 2 rows of id (text), owner (text)" in printed
    assert "Unread: tickets/old.xls" in printed


def test_doctor_asks_the_model_with_the_real_prompt_and_tools(shell, model):
    model.play(Raw(400, {"message": "tools.0.custom.strict: Extra inputs are not permitted"}), says("Yes."))
    printed = shell("doctor", "--ask-model", ANTHROPIC_BASE_URL=model.url).stdout
    assert "at high effort answers as the examiner. It is asked without strict tools." in printed
    assert model.requests[0]["system"][0]["text"] == standing_prompt()
    assert "submit_findings" in [tool["name"] for tool in model.requests[0]["tools"]]
    assert items_of(model.requests[-1]) == [{"item": "a1", "text": "Hello."}]
    model.play(says("", "schema_enforcement_failed"))
    assert "no text and no call" in shell("doctor", "--ask-model", expect=1, ANTHROPIC_BASE_URL=model.url).stdout
    model.play(fault(401, "authentication_error"))
    assert "Check the key" in shell("doctor", "--ask-model", expect=1, ANTHROPIC_BASE_URL=model.url).stdout


def test_a_bad_setting_is_named(shell):
    assert "TIEOUT_RUN_MAX_TURNS" in shell("run", "project", expect=2, TIEOUT_RUN_MAX_TURNS="many").stderr
