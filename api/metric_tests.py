from uuid import UUID

from fastapi import APIRouter

from api.caller import AsOf, Caller, IfMatch, Poster
from application import metric_tests, past, runs, tests
from application.metric_tests import MetricTestEdit, NewMetricTest
from application.tests import TestView

router = APIRouter(prefix="/ai-systems/{system}/metric-tests", tags=["Tests"])


@router.post("", status_code=201)
def create_metric_test(call: Poster, system: UUID, new: NewMetricTest, run: bool = False) -> runs.CreatedTest:
    return call(runs.create_and_run, system, new, run)


@router.get("/{code}")
def get_metric_test(call: Caller, system: UUID, code: str, as_of: AsOf = None) -> TestView:
    return call(past.get_test, system, code, "metric", as_of) if as_of else call(tests.get_test, system, code, "metric")


@router.patch("/{code}")
def edit_metric_test(call: Caller, system: UUID, code: str, edit: MetricTestEdit, expected: IfMatch) -> TestView:
    return call(metric_tests.edit_metric_test, system, code, edit, expected)


@router.post("/{code}/archive")
def archive_metric_test(call: Poster, system: UUID, code: str) -> TestView:
    return call(tests.archive_test, system, code, "metric")
