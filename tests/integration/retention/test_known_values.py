"""The known values of a guard are in the vault, and are erased with their file."""

import hashlib
from datetime import timedelta
from unittest.mock import patch

import pytest

from tests.support.audit import Audit
from tests.support.org import EVERY_OWNED, PROCEDURE, WORDS, write_files
from tests.support.scripted_model import finding, submit
from tests.support.vault import places_with
from workers.periodic.clean_vault import clean_vault

FIRST = "id,team,owner\n1,Zebulon,Ops\n2,Risk,Ops\n3,Risk,Ops\n"
LATER = "id,team,owner\n4,Risk,Ops\n"
ROWS = 'select * from "tickets/*.csv"'
CHECK = {**EVERY_OWNED, "rows": f"{ROWS} where team <> 'none'"}
HOLDS = """"team" is null or "team" in ('Risk', 'Zebulon')"""
GUARD = {"criterion": "Known", "guard": True, "evidence": [{"kind": "every", "rows": ROWS, "holds": HOLDS}]}
TEST = "/agent-tests/AT-1"


def run(org, **options):
    org.perform_only(id_ := org.request(**options))
    return org.owner.get(f"~/runs/{id_}/report")


def erase(org, path="tickets/incidents.csv", expect=200, **more):
    order = {"kind": "file", "ai_system": org.owner.base.split("/")[-1], "path": path, "reason": "Asked for."}
    return org.admin.post("/erasures", order | more, expect=expect)


def holds_in(test):
    return test["procedure"][-1]["evidence"][0]["holds"]


@pytest.fixture
def adopted(org, model):
    org.write(FIRST)
    model.play(submit(finding("met", CHECK)))
    org.add_test(procedure=[])
    return org.owner.post(f"{TEST}/procedure/adopt", {"run": run(org)["id"]})


def test_a_guard_is_shown_and_run_with_its_values_and_saving_it_as_shown_changes_nothing(org, adopted):
    assert holds_in(adopted) == holds_in(org.owner.get(TEST)) == HOLDS
    stored = org.owner.items(f"{TEST}/versions")[-1]
    for procedure in (adopted["procedure"], stored["procedure"]):
        assert org.owner.patch(TEST, {"procedure": procedure})["version"] == adopted["version"]
    org.clock.ahead = timedelta(days=3)
    clean_vault(org.services)
    assert run(org)["verdict"] == "passed"
    org.write(FIRST + "4,New,Ops\n")
    assert (tripped := run(org))["error_code"] == "undetermined" and "1 exception in 4 rows" in tripped["why"]
    assert [one["row"]["team"] for one in org.owner.items(f"~/runs/{tripped['id']}/exceptions")] == ["New"]
    assert "log" not in places_with(org, "Zebulon")
    result = Audit(org).verify()
    assert (result.failures, result.runs) == ([], 3)

    other = org.new_system(org.admin, "Other")
    refusal = other.post("/agent-tests", {**WORDS, "procedure": stored["procedure"]}, expect=422)
    assert "Write the values" in refusal["detail"]


def test_a_bundle_has_the_values_of_a_guard_also_where_it_has_no_run_that_used_them(org, adopted):
    audit = Audit(org)
    assert audit.verify().failures == []
    run(org)
    assert audit.verify(audit.export(period="2020")).failures == []


def test_a_guard_whose_values_were_erased_lets_no_run_pass_until_it_has_values_again(org, model, adopted):
    org.write(LATER)
    later = run(org)["id"]
    hold = org.admin.post("/holds", {"covers": later, "reason": "Litigation."})
    first = hashlib.sha256(FIRST.encode()).hexdigest()
    erase(org, expect=409, sha256=first)
    org.admin.call("DELETE", f"/holds/{hold['id']}")
    assert later not in erase(org, sha256=first)["runs"]
    assert places_with(org, "Zebulon") == []
    assert Audit(org).verify().failures == [] == Audit(org).verify_store().failures

    report = run(org)
    assert report["error_code"] == "undetermined" and "An Owner writes them into the guard" in report["why"]
    org.owner.patch(TEST, {"procedure": org.owner.get(TEST)["procedure"], "agent_fallback": True})
    assert run(org)["method"] == "agent"
    org.write(LATER + "5,Risk,Ops\n")
    assert holds_in(org.owner.post(f"{TEST}/procedure/adopt", {"run": run(org)["id"]})).endswith("in ('Risk')")
    assert (run(org)["method"], Audit(org).verify().failures) == ("procedure", [])


def test_the_values_outlast_their_run_and_other_files_and_still_go_with_their_own(org, adopted):
    org.admin.post(
        "/erasures", {"kind": "run", "run": adopted["procedure_confirmed"]["adopted_from"], "reason": "Old."}
    )
    (org.tickets / "incidents.csv").unlink()
    write_files(org.tickets, {"later.csv": LATER})
    run(org), erase(org, "tickets/later.csv")
    assert run(org)["verdict"] == "passed"
    write_files(org.tickets, {"later.csv": "id,team,owner\n4,7,Ops\n"})
    assert run(org)["verdict"] == "error", "and its doubt may quote the values"
    erase(org)
    assert places_with(org, "Zebulon") == []


def test_a_path_that_is_no_file_erases_no_values(org):
    org.add_test(procedure=[*PROCEDURE, GUARD])
    for path in ("tickets", "tickets/typo.csv"):
        erase(org, path, 404)
    assert holds_in(org.owner.get(TEST)) == HOLDS


def test_a_column_whose_name_only_ends_like_that_of_a_secret_gets_its_guard(org, model):
    org.write("id,qa_pass,owner\n1,approved,Ops\n2,approved,Ops\n3,rejected,\n")
    model.play(submit(finding("met", EVERY_OWNED | {"rows": f"{ROWS} where qa_pass = 'approved'"})))
    org.add_test(procedure=[])
    assert "'rejected'" in holds_in(org.owner.post(f"{TEST}/procedure/adopt", {"run": run(org)["id"]}))


def test_a_guard_that_is_pasted_into_the_file_stays_out_of_the_log_too(org):
    org.write(FIRST)
    manifest = {"ai_system": "Credit scoring", "agent_tests": [{**WORDS, "procedure": [*PROCEDURE, GUARD]}]}
    assert [bool(org.admin.post("/apply", manifest)["changes"]) for _ in range(2)] == [True, False]
    assert run(org)["verdict"] == "passed"
    erase(org)
    assert places_with(org, "Zebulon") == []


def test_a_guard_that_was_saved_with_its_values_still_trips_and_saving_it_again_changes_nothing(org):
    with patch("application.inspections.definitions.without_values", lambda uow, system, procedure, before: procedure):
        org.add_test(procedure=[*PROCEDURE, GUARD])
    assert "log" in places_with(org, "Zebulon"), "as release 0.1.0 saved it"
    assert org.owner.patch(TEST, {"procedure": [*PROCEDURE, GUARD]})["definition_version"] == 1
    org.write(FIRST + "4,New,Ops\n")
    assert "1 exception in 4 rows" in run(org)["why"]


def test_each_way_to_save_a_procedure_warns_of_a_personal_value(org, model):
    check = {**EVERY_OWNED, "rows": EVERY_OWNED["rows"] + " where id <> 'jo.bloggs@example.com'"}
    procedure = [{"criterion": "Owned", "evidence": [check]}]
    model.play(submit(finding("not_met", check)))
    assert org.owner.post("/agent-tests", WORDS)["warnings"] == []
    by_agent = run(org)["id"]
    manifest = {"ai_system": "Credit scoring", "agent_tests": [{**WORDS, "procedure": procedure}]}
    for answer in (
        org.owner.get(f"~/runs/{by_agent}/procedure"),
        org.owner.post(f"{TEST}/procedure/adopt", {"run": by_agent}),
        org.owner.patch(TEST, {"procedure": procedure}),
        org.admin.post("/apply", manifest),
        org.owner.post("/agent-tests", {**WORDS, "name": "Created", "procedure": procedure}),
    ):
        [warning] = answer["warnings"]
        assert "an e-mail address (jo.bloggs@example.com)" in warning
    assert org.owner.patch(TEST, {"procedure": PROCEDURE})["warnings"] == []
