"""Cancelling a run."""

from tests.support.audit import Audit
from tests.support.org import EVERY_OWNED, eventually
from tests.support.scripted_model import finding, submit, use


def test_a_cancelled_run_ends_as_an_error_that_names_who_did_it_and_frees_its_test(org):
    org.add_test()
    editor, run = org.member("editor", name="Second Person"), org.request()
    org.member("viewer").post(f"~/runs/{run}/cancel", expect=403)
    ended = editor.post(f"~/runs/{run}/cancel")
    assert (ended["verdict"], ended["error_code"], ended["cancelled_by"]) == ("error", "cancelled", editor.id)
    org.perform_only(run)
    assert org.owner.get(f"~/runs/{run}/report")["why"] == "Cancelled by Second Person."
    editor.post(f"~/runs/{run}/cancel", expect=409)
    assert (org.status(), org.run()["verdict"]) == ("executed", "failed")
    [observed] = org.owner.items("/observations?kind=run_cancelled")
    assert (observed["actor"], observed["run"]) == (editor.id, run)
    assert Audit(org).verify().verified


def test_a_cancelled_agent_makes_no_further_call_and_records_nothing(org, model):
    org.add_test(procedure=[])
    model.play(model.held(use("list_files")), submit(finding("not_met", EVERY_OWNED)))
    run = org.request()
    org.start_workers()
    eventually(lambda: model.requests)
    org.owner.post(f"~/runs/{run}/cancel")
    model.released.set()
    org.workers.stop(60)
    assert (len(model.requests), org.owner.get(f"~/runs/{run}")["error_code"]) == (1, "cancelled")
    assert org.status() == "executed"


def test_a_cancelled_run_holds_up_no_erasure_and_can_be_erased(org):
    org.add_test()
    org.owner.post(f"~/runs/{(cancelled := org.request())}/cancel")
    ended = org.run()["id"]
    for run in (ended, cancelled):
        org.admin.post("/erasures", {"kind": "run", "run": run, "reason": "Asked for."})
        assert org.owner.get(f"~/runs/{run}")["erased_at"]
    assert Audit(org).verify().verified
