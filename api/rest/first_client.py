"""The command line of release 0.1.0 refuses a report whose evidence has a field that it does not know."""

from typing import Any

from fastapi import Request, Response

from application.runs.schemas import Report

_OF_EACH_RESULT = {"__all__": {"doubts", "cautions", "reconciliation", "waivers", "withdrawn"}}
_ADDED_SINCE: Any = {"findings": {"__all__": {"evidence": _OF_EACH_RESULT, "replaced": _OF_EACH_RESULT}}}


def report_for(request: Request, report: Report) -> Response:
    """That client does not name itself. It is known by its HTTP library, and by an Idempotency-Key on a GET."""
    is_first = (
        request.headers.get("user-agent", "").startswith("python-httpx2/") and "idempotency-key" in request.headers
    )
    return Response(report.model_dump_json(exclude=_ADDED_SINCE if is_first else None), media_type="application/json")
