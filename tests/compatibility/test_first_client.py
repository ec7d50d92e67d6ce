"""The command line of 0.1.0 can still read a report from today's server."""

from tests.compatibility.releases import RELEASES
from tests.support.folder_runs import search, value
from tests.support.org import EVERY_OWNED

AS_IT_ASKS = {"User-Agent": "python-httpx2/2.0", "Idempotency-Key": "one"}


def test_it_gets_no_field_of_evidence_that_it_would_refuse_and_other_clients_get_all(org):
    checks = [EVERY_OWNED, search("INC", "some", "tickets"), value('select count(*) from "tickets/*.csv"', "gt", 1)]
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
