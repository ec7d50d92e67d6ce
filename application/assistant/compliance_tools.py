"""The tools that read tests, their reports, Controls and Requirements."""

from collections.abc import Sequence
from uuid import UUID

from pydantic import Field

from application.ai_systems import queries as system_queries
from application.assistant import queries as assistant_queries
from application.assistant.tool_context import Found, LinkKind, Listing, Reading, ToolContext
from application.controls import queries as control_queries
from application.conversations.sets.queries import present_sets, show_set
from application.conversations.target_agents import queries as agent_queries
from application.inspections import queries as test_queries
from application.inspections.schemas import OpenFailure, TestSummary
from application.runs import excerpts
from application.runs import queries as run_queries
from application.shared.access import authorize
from application.sources import queries as source_queries
from domain.controls.status import ControlStatus
from domain.inspections.evidence_checks import Path
from domain.runs.accounting import with_cautions
from domain.shared.errors import NotFound
from domain.shared.text import Code
from domain.shared.window import EVERYTHING, Window

_OF_A_REPORT = {
    *("id", "test", "name", "draft", "status", "verdict", "error", "cause", "why", "summary", "findings", "notes"),
    *("instructions_seen", "ended_at", "trigger_label", "definition_version", "performed", "calibration"),
    *(
        "effects",
        "trials",
        "disputes",
        "erased_at",
        "cautions",
        "settled_items",
        "accepted_exceptions",
        "exceptions",
        "period",
    ),
}


def _still_failing(failures: Sequence[OpenFailure]) -> Found:
    said = [f"No pass has cleared its failure {one.words}, in run {one.run}." for one in failures]
    return {"still_failing": said} if said else {}


def _by_type(tool_context: ToolContext, listed: list[TestSummary]) -> Found:
    """Group tests by type. Each comes with any dispute of its latest verdict, since that verdict may be wrong."""
    standing = run_queries.standing_disputes(tool_context.ctx, tool_context.system)
    disputed = {run: f"{one.state}: it should be {one.should_be}" for run, one in standing.items()}
    found: dict[str, list[Found]] = {"agent_tests": [], "metric_tests": []}
    for test in listed:
        shown = test.model_dump(include={"code", "name", "latest_verdict", "latest_run_at", "active_run"})
        verdict = {
            "latest_verdict": with_cautions(
                test.latest_verdict or "never run", test.latest_caution_count, test.latest_accepted_exceptions
            )
        }
        dispute = {"dispute": test.latest_run and disputed.get(test.latest_run)}
        found[f"{test.type}_tests"].append(shown | verdict | dispute | _still_failing(test.still_failing))
    return dict(found)


def _require_run(tool_context: ToolContext, run: UUID) -> None:
    if run_queries.get_run(tool_context.ctx, run).ai_system != tool_context.system:
        raise NotFound("There is no such run in this AI System.")


def _report(tool_context: ToolContext, run: UUID, trial: int | None = None) -> Found:
    _require_run(tool_context, run)
    report = run_queries.get_report(tool_context.ctx, run, trial)
    tool_context.used(
        "run",
        f"{report.test or 'A draft'}: {report.shown_verdict}, {report.requested_at:%Y-%m-%d %H:%M} UTC",
        "runs",
        run,
    )
    return report.model_dump(include=_OF_A_REPORT) | {
        "type": report.kind,
        "pass_criteria_of_this_run": report.definition.pass_criteria,
        "files_of_the_evidence": [file.path for file in report.coverage.covered.files],
        "files_not_read": [f"{file.path}: {file.reason}" for file in report.coverage.unread.files],
    }


class DescribeSystem(Reading):
    """The AI System: your role in it, its Sources, its own agents and their test sets."""

    tool_name = "describe_ai_system"

    def read(self, tool_context: ToolContext) -> Found:
        ctx, system = tool_context.ctx, system_queries.get_ai_system(tool_context.ctx, tool_context.system)
        listed = source_queries.list_sources(ctx, system.id, EVERYTHING).items
        return {
            "name": system.name,
            **({"archived": "Its tests do not run, so its statuses may be outdated."} if system.archived else {}),
            "your_role": system.role or "reader",
            "sources": [one.model_dump(include={"name", "kind", "enabled"}) for one in listed],
            "agents": [one.name for one in agent_queries.list_agents(ctx, system.id, EVERYTHING).items],
            "test_sets": [
                show_set(ctx, one).model_dump(include={"code", "name", "agent", "tests"})
                for one in present_sets(ctx, authorize(ctx, system.id))
            ],
        }


class ListTests(Listing):
    """The Agent Tests (AT-1) and, apart from them, the Metric Tests (T-1), each with its latest verdict."""

    tool_name = "list_tests"
    archived: bool = False

    def read(self, tool_context: ToolContext) -> Found:
        page = test_queries.list_tests(tool_context.ctx, tool_context.system, None, self.archived, self.window(200))
        tool_context.used("list", "Tests", "tests")
        return _by_type(tool_context, page.items) | {"next": page.next}


class GetTest(Reading):
    """One Agent Test or Metric Test by its code: its definition, the report of its latest run, and earlier runs."""

    tool_name = "get_test"
    code: Code = Field(description="Such as AT-3 or T-1.")

    def read(self, tool_context: ToolContext) -> Found:
        test = test_queries.show_test(
            test_queries.existing_test(tool_context.ctx, authorize(tool_context.ctx, tool_context.system), self.code)
        )
        runs = run_queries.list_runs(tool_context.ctx, tool_context.system, test.code, False, Window(limit=10)).items
        latest = next((run for run in runs if run.verdict), None)
        kind: LinkKind = "agent_test" if test.type == "agent" else "metric_test"
        tool_context.used(kind, f"{test.code} {test.name}", "tests", test.code, code=test.code)
        return test.model_dump(exclude={"owner", "version", "procedure_confirmed", "type"}) | {
            "type": kind,
            "procedure_in_force": bool(test.procedure_in_force),
            "latest_run": _report(tool_context, latest.id) if latest else "It has no finished run.",
            **_still_failing(test_queries.get_still_failing(tool_context.ctx, tool_context.system, test.code)),
            "recent_runs": [
                run.model_dump(
                    include={"id", "status", "verdict", "caution_count", "accepted_exceptions", "requested_at"}
                )
                for run in runs
            ],
        }


class GetReport(Reading):
    """The report of one run of an Agent Test or a Metric Test: its verdict, findings and evidence."""

    tool_name = "get_report"
    run: UUID
    trial: int | None = Field(None, ge=1, le=10**6)

    def read(self, tool_context: ToolContext) -> Found:
        return _report(tool_context, self.run, self.trial)


class ReadEvidence(Reading):
    """Lines of a file that a run's report rests on, as that run saw it."""

    tool_name = "read_evidence"
    run: UUID
    path: Path
    line: int | None = Field(None, ge=1, le=10**12, description="The first to show.")

    def read(self, tool_context: ToolContext) -> Found:
        _require_run(tool_context, self.run)
        excerpt = excerpts.get_excerpt(tool_context.ctx, self.run, self.path, self.line, None, None)
        tool_context.used("run", excerpt.path, "runs", self.run, "file", path=excerpt.path, line=excerpt.first)
        return excerpt.model_dump(include={"path", "lines_in_all", "first", "lines"})


class ListControls(Listing):
    """The Controls, each with its status."""

    tool_name = "list_controls"
    status: ControlStatus | None = None

    def read(self, tool_context: ToolContext) -> Found:
        page = control_queries.list_controls(tool_context.ctx, tool_context.system, self.status, self.window(200))
        tool_context.used("list", "Controls", "controls")
        # Attributes can be long, so only a single Control is given with them.
        controls = [one.model_dump(exclude={"assignee", "attributes"}) for one in page.items]
        return {"controls": controls, "next": page.next}


class GetControl(Reading):
    """One Control by its code: its status, the tests that guard it, and the newest entries of its log."""

    tool_name = "get_control"
    code: Code

    def read(self, tool_context: ToolContext) -> Found:
        control = control_queries.get_control(tool_context.ctx, tool_context.system, self.code)
        log = control_queries.read_log(tool_context.ctx, tool_context.system, control.code, Window(limit=20)).items
        guards = test_queries.list_tests_of_control(
            tool_context.ctx, tool_context.system, control.code, EVERYTHING
        ).items
        tool_context.used("control", f"{control.code} {control.name}", "controls", control.code, code=control.code)
        entries = [entry.model_dump(exclude={"actor", "kind", "review"}) for entry in log]
        return control.model_dump(exclude={"assignee", "version"}) | _by_type(tool_context, guards) | {"log": entries}


class ListRequirements(Listing):
    """The Requirements, each with its status and the Controls that it rests on."""

    tool_name = "list_requirements"

    def read(self, tool_context: ToolContext) -> Found:
        page = control_queries.list_requirements(tool_context.ctx, tool_context.system, self.window(200))
        tool_context.used("list", "Requirements", "requirements")
        return {"requirements": page.items, "next": page.next}


class ListProposals(Listing):
    """What has been proposed, newest first, and whether a person has approved it."""

    tool_name = "list_proposals"

    def read(self, tool_context: ToolContext) -> Found:
        page = assistant_queries.list_proposals(tool_context.ctx, tool_context.system, None, self.window(50))
        shown = [one.model_dump(include={"id", "title", "state", "made_at", "code", "left_out"}) for one in page.items]
        return {"proposals": shown, "next": page.next}


TOOLS: tuple[type[Reading], ...] = (
    DescribeSystem,
    ListTests,
    GetTest,
    GetReport,
    ReadEvidence,
    ListControls,
    GetControl,
    ListRequirements,
    ListProposals,
)
