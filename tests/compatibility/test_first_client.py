"""The command line of 0.1.0 can still read a report from today's server."""

from api.rest.first_client import ADDED_SINCE
from domain.runs import finding
from tests.compatibility.releases import RELEASES
from tests.support.folder_runs import search, value
from tests.support.judged import JudgedTest
from tests.support.judges import incidents
from tests.support.org import EVERY_OWNED

AS_IT_ASKS = {"User-Agent": "python-httpx2/2.0", "Idempotency-Key": "one"}


def test_it_gets_no_field_of_evidence_that_it_would_refuse_and_other_clients_get_all(org):
    keyed = EVERY_OWNED | {"key": ["id"], "unmatched": "expected", "may_be_empty_files": ["tickets/none.csv"]}
    checks = [keyed, search("INC", "some", "tickets"), value('select count(*) from "tickets/*.csv"', "gt", 1)]
    org.add_test(procedure=[{"criterion": "It holds", "evidence": checks}])
    org.perform_only(run := org.request())
    released = RELEASES[0].read("openapi")["components"]["schemas"]

    def unknown(**more):
        evidence = org.owner.get(f"~/runs/{run}/report", **more)["findings"][0]["evidence"]
        return {
            name
            for one in evidence
            for name in one
            if name not in released[f"{one['kind'].title()}Result"]["properties"]
        }

    assert unknown(headers=AS_IT_ASKS) == set()
    assert "reconciliation" in unknown() & unknown(headers={"Idempotency-Key": "one"})


def test_every_field_that_a_released_kind_of_evidence_has_gained_is_left_out():
    released = RELEASES[0].read("openapi")["components"]["schemas"]
    kinds = [f"{kind}Result" for kind in ("Every", "Value", "Search", "Metric", "Quote", "Read")]
    for kind in kinds:
        assert getattr(finding, kind).model_fields.keys() - ADDED_SINCE == released[kind]["properties"].keys()


def test_it_gets_the_outcome_of_a_judgement_without_the_evidence(org, model):
    run = JudgedTest(org, model, incidents(4, bad=[1])).run()
    [found] = org.owner.get(f"~/runs/{run}/report", headers=AS_IT_ASKS)["findings"]
    assert (found["outcome"], found["evidence"]) == ("not_met", [])
