from uuid import UUID

from fastapi import APIRouter

from api.caller import AsOf, Caller, IfMatch, Paging, Poster
from application import adoption, agent_tests, past, runs
from application.agent_tests import AgentTestEdit, AgentTestView, DefinitionVersion, NewAgentTest, TestSummary, TestType
from application.paging import Page
from application.reviews import ReviewDecision
from domain.control import ReviewState

router = APIRouter(prefix="/ai-systems/{system}", tags=["Tests"])


@router.get("/tests")
def list_tests(
    call: Caller, system: UUID, window: Paging, type: TestType | None = None, archived: bool = False, as_of: AsOf = None
) -> Page[TestSummary]:
    if as_of:
        return call(past.list_tests, system, type, archived, window, as_of)
    return call(agent_tests.list_tests, system, type, archived, window)


@router.post("/agent-tests", status_code=201)
def create_agent_test(call: Poster, system: UUID, new: NewAgentTest, run: bool = False) -> runs.CreatedAgentTest:
    return call(runs.create_and_run, system, new, run)


@router.get("/agent-tests/{code}")
def get_agent_test(call: Caller, system: UUID, code: str, as_of: AsOf = None) -> AgentTestView:
    return call(past.get_test, system, code, as_of) if as_of else call(agent_tests.get_agent_test, system, code)


@router.patch("/agent-tests/{code}")
def edit_agent_test(call: Caller, system: UUID, code: str, edit: AgentTestEdit, expected: IfMatch) -> AgentTestView:
    return call(agent_tests.edit_agent_test, system, code, edit, expected)


@router.post("/agent-tests/{code}/archive")
def archive_agent_test(call: Poster, system: UUID, code: str) -> AgentTestView:
    return call(agent_tests.archive_agent_test, system, code)


@router.get("/changes")
def list_pending_changes(call: Caller, system: UUID, window: Paging) -> Page[AgentTestView]:
    """The tests with a change that awaits a second person."""
    return call(agent_tests.list_pending_changes, system, window)


@router.post("/tests/{code}/changes/{change}/approve")
def approve_change(
    call: Poster, system: UUID, code: str, change: UUID, decision: ReviewDecision = ReviewDecision()
) -> AgentTestView:
    return call(agent_tests.decide_change, system, code, change, ReviewState.APPROVED, decision)


@router.post("/tests/{code}/changes/{change}/reject")
def reject_change(
    call: Poster, system: UUID, code: str, change: UUID, decision: ReviewDecision = ReviewDecision()
) -> AgentTestView:
    return call(agent_tests.decide_change, system, code, change, ReviewState.REJECTED, decision)


@router.post("/tests/{code}/changes/{change}/withdraw")
def withdraw_change(call: Poster, system: UUID, code: str, change: UUID) -> AgentTestView:
    return call(agent_tests.decide_change, system, code, change, ReviewState.WITHDRAWN, ReviewDecision())


@router.get("/agent-tests/{code}/versions")
def list_versions(call: Caller, system: UUID, code: str, window: Paging) -> Page[DefinitionVersion]:
    return call(agent_tests.list_versions, system, code, window)


@router.get("/agent-tests/{code}/versions/{number}")
def get_version(call: Caller, system: UUID, code: str, number: int) -> DefinitionVersion:
    return call(agent_tests.get_version, system, code, number)


@router.post("/agent-tests/{code}/procedure/adopt")
def adopt_procedure(call: Poster, system: UUID, code: str, request: adoption.Adoption) -> AgentTestView:
    """`GET /runs/{run}/procedure` shows what would be adopted."""
    return call(adoption.adopt_procedure, system, code, request)


@router.post("/agent-tests/{code}/procedure/confirm")
def confirm_procedure(call: Poster, system: UUID, code: str) -> AgentTestView:
    return call(adoption.confirm_procedure, system, code)
