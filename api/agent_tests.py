from uuid import UUID

from fastapi import APIRouter

from api.caller import Caller, IfMatch, Paging, Poster
from application import adoption, agent_tests, runs
from application.agent_tests import AgentTestEdit, AgentTestView, DefinitionVersion, NewAgentTest, TestSummary, TestType
from application.paging import Page

router = APIRouter(prefix="/ai-systems/{system}", tags=["Tests"])


@router.get("/tests")
def list_tests(
    call: Caller, system: UUID, window: Paging, type: TestType | None = None, archived: bool = False
) -> Page[TestSummary]:
    return call(agent_tests.list_tests, system, type, archived, window)


@router.post("/agent-tests", status_code=201)
def create_agent_test(call: Poster, system: UUID, new: NewAgentTest, run: bool = False) -> runs.CreatedAgentTest:
    return call(runs.create_and_run, system, new, run)


@router.get("/agent-tests/{code}")
def get_agent_test(call: Caller, system: UUID, code: str) -> AgentTestView:
    return call(agent_tests.get_agent_test, system, code)


@router.patch("/agent-tests/{code}")
def edit_agent_test(call: Caller, system: UUID, code: str, edit: AgentTestEdit, expected: IfMatch) -> AgentTestView:
    return call(agent_tests.edit_agent_test, system, code, edit, expected)


@router.post("/agent-tests/{code}/archive")
def archive_agent_test(call: Poster, system: UUID, code: str) -> AgentTestView:
    return call(agent_tests.archive_agent_test, system, code)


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
