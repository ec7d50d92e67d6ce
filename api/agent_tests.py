from uuid import UUID

from fastapi import APIRouter

from api.caller import AsOf, Caller, IfMatch, Poster
from application import adoption, agent_tests, past, runs, tests
from application.agent_tests import AgentTestEdit, NewAgentTest
from application.tests import TestView

router = APIRouter(prefix="/ai-systems/{system}/agent-tests", tags=["Tests"])


@router.post("", status_code=201)
def create_agent_test(call: Poster, system: UUID, new: NewAgentTest, run: bool = False) -> runs.CreatedTest:
    return call(runs.create_and_run, system, new, run)


@router.get("/{code}")
def get_agent_test(call: Caller, system: UUID, code: str, as_of: AsOf = None) -> TestView:
    return call(past.get_test, system, code, "agent", as_of) if as_of else call(tests.get_test, system, code, "agent")


@router.patch("/{code}")
def edit_agent_test(call: Caller, system: UUID, code: str, edit: AgentTestEdit, expected: IfMatch) -> TestView:
    return call(agent_tests.edit_agent_test, system, code, edit, expected)


@router.post("/{code}/archive")
def archive_agent_test(call: Poster, system: UUID, code: str) -> TestView:
    return call(tests.archive_test, system, code, "agent")


@router.post("/{code}/procedure/adopt")
def adopt_procedure(call: Poster, system: UUID, code: str, request: adoption.Adoption) -> TestView:
    """`GET /runs/{run}/procedure` shows what would be adopted."""
    return call(adoption.adopt_procedure, system, code, request)


@router.post("/{code}/procedure/confirm")
def confirm_procedure(call: Poster, system: UUID, code: str) -> TestView:
    return call(adoption.confirm_procedure, system, code)
