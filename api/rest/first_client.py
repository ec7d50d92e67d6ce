"""The command line of release 0.1.0 refuses a report whose evidence has a field or a kind that it does not know."""

from collections.abc import Sequence
from typing import Any

from fastapi import Request, Response

from application.runs.schemas import Report
from domain.runs.finding import Tested

_KINDS = {"every", "value", "search", "metric", "quote", "read"}
ADDED_SINCE = {"doubts", "cautions", "reconciliation", "waivers", "withdrawn", "key", "unmatched", "may_be_empty_files"}


def report_for(request: Request, report: Report) -> Response:
    """That client does not name itself. It is known by its HTTP library, and by an Idempotency-Key on a GET."""
    is_first = (
        request.headers.get("user-agent", "").startswith("python-httpx2/") and "idempotency-key" in request.headers
    )
    return Response(
        report.model_dump_json(exclude=_unknown(report) if is_first else None), media_type="application/json"
    )


def _unknown(report: Report) -> Any:
    def among(results: Sequence[Tested]) -> dict[int, object]:
        return {place: ADDED_SINCE if one.kind in _KINDS else True for place, one in enumerate(results)}

    lists = ({"evidence": among(one.evidence), "replaced": among(one.replaced)} for one in report.findings)
    return {"findings": dict(enumerate(lists))}
