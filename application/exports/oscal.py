"""OSCAL assessment results: each test's last run of the period is an observation, and each tested Control a finding."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

from application.audit.scope import Scope
from application.controls.queries import all_controls
from application.examiner.period_remarks import PERIOD_UNUSED
from application.exports.period_runs import controls_guarded, standing_runs
from application.inspections import as_of as test_as_of
from application.inspections.queries import all_tests
from application.read_context import ReadContext
from application.reviews.failures import failures_up_to
from application.runs.queries import get_report
from application.runs.schemas import Report
from application.shared import as_of as shared_as_of
from domain.ai_systems.ai_system import AISystem
from domain.controls.control import Control
from domain.inspections.base import Test
from domain.runs.dispute import DisputeState
from domain.runs.finding import EachResult, Tested
from domain.runs.run import Run
from domain.runs.verdict import Verdict
from domain.shared.text import one_line

OSCAL_VERSION = "1.2.1"
NAMESPACE = "urn:tieout:oscal"
_LAST_RUNS = "The last run of each test in the period, and earlier failures of other periods that no pass has cleared"

Node = dict[str, Any]


def _moment(ctx: ReadContext, scope: Scope) -> datetime:
    """At which tests and Controls are taken. A period has no `until`: its tests may be written after its end."""
    return min(scope.until or ctx.now, ctx.now)


def _tests(ctx: ReadContext, system: AISystem, scope: Scope) -> list[Test]:
    return [one for one in shared_as_of.all_as_of(ctx, all_tests(ctx, system), _moment(ctx, scope)) if not one.archived]


def runs_assessed(ctx: ReadContext, system: AISystem, scope: Scope) -> dict[str, list[UUID | None]]:
    """By test. None stands for a part of the period that was not tested."""
    if scope.period:
        return standing_runs(ctx, system, scope.period)
    last = {
        Test.id_of(system.id, latest.code): latest.latest_run
        for latest in test_as_of.summaries_of(ctx, _tests(ctx, system, scope), _moment(ctx, scope))
        if latest.latest_run and latest.latest_run_at and scope.holds(latest.latest_run_at)
    }
    ctx.load(last.values())
    runs = {test: ctx.get(Run, run) for test, run in last.items()}
    failures = failures_up_to(ctx, runs, _moment(ctx, scope))
    assessed: dict[str, list[UUID | None]] = {}
    for test, run in runs.items():
        # Where neither has a period, the last run takes the place of the earlier one.
        earlier = [one.run for one in failures[test] if one.run != run.id and (one.period or run.request.period)]
        assessed[run.request.test or ""] = [*reversed(earlier), run.id]
    return assessed


def _reports_for(
    control: Control, tests: list[Test], guarded: Mapping[str, set[str]], reports: Mapping[str, list[Report | None]]
) -> list[Report | None]:
    """A test that was taken away need not cover the whole period, if the Control has others."""
    present = [test.code for test in tests if control.code in test.definition.controls]
    former = [code for code, controls in guarded.items() if control.code in controls and code not in present]
    return [
        *(report for code in present for report in reports.get(code, [None])),
        *(report for code in former for report in reports[code] if report or not present),
    ]


def assessment_results(ctx: ReadContext, system: AISystem, scope: Scope) -> bytes:
    end, plan, tests = _moment(ctx, scope), uuid4(), _tests(ctx, system, scope)
    assessed = runs_assessed(ctx, system, scope)
    reports = {code: [get_report(ctx, run) if run else None for run in runs] for code, runs in assessed.items()}
    guarded = controls_guarded(ctx, system, scope.period, assessed) if scope.period else {}
    which = f"The runs that tested {scope.period.words}" if scope.period else _LAST_RUNS
    controls = shared_as_of.all_as_of(ctx, all_controls(ctx, system), end)
    tokens = _tokens(control.code for control in controls)
    bearing = {one.code: _reports_for(one, tests, guarded, reports) for one in controls}
    tested = [control for control in controls if bearing[control.code]]
    reviewed: Node = {"include-controls": [{"control-id": tokens[one.code]} for one in tested]}
    result = {
        "uuid": uuid4(),
        "title": f"Tests of {_markup(system.name)}",
        "description": f"{which}. Controls that no test guards have no finding."
        + " There is no such run." * (not reports),
        "start": min(scope.span.since or ctx.history(system.id)[0].time, end),
        "end": end,
        "reviewed-controls": {"control-selections": [reviewed if tested else {"include-all": {}}]},
        "observations": [_observation(report) for of_test in reports.values() for report in of_test if report],
        "findings": [_finding(one, tokens[one.code], bearing[one.code]) for one in tested],
    }
    results = {
        "uuid": uuid4(),
        "metadata": {
            "title": f"Assessment results of {_markup(system.name)}",
            "last-modified": ctx.now,
            "version": f"{ctx.now:%Y%m%dT%H%M%SZ}",
            "oscal-version": OSCAL_VERSION,
        },
        "import-ap": {"href": f"#{plan}"},
        "results": [{name: value for name, value in result.items() if value}],
        "back-matter": {
            "resources": [{"uuid": plan, "title": "The tests as Tieout holds them; there is no OSCAL plan"}]
        },
    }
    return json.dumps({"assessment-results": results}, indent=1, ensure_ascii=False, default=_plain).encode()


def _plain(value: Any) -> str:
    return str(value) if isinstance(value, UUID) else str(value.isoformat())


def _markup(text: str) -> str:
    """OSCAL reads titles and descriptions as Markdown."""
    return re.sub(r"^[-+=]|(?<=\d)[.)](?= )|[\\`*_\[\]<>&#|~^{}]", lambda found: "\\" + found[0], one_line(text))


def _tokens(codes: Iterable[str]) -> dict[str, str]:
    """AC-2(1) is ac-2.1, as in NIST's catalogs."""
    tokens: dict[str, str] = {}
    taken: set[str] = set()
    for code in codes:
        token = re.sub(r"[^a-z0-9._-]", "_", re.sub(r" ?\(0*(\d+)\)", r".\1", code.lower()))
        token = token if token[0].isalpha() else f"_{token}"
        while token in taken:
            token += "_"
        taken.add(tokens.setdefault(code, token))
    return tokens


def _props(**values: object) -> list[Node]:
    return [
        {"ns": NAMESPACE, "name": name.replace("_", "-"), "value": one_line(str(value))}
        for name, value in values.items()
        if value
    ]


def _upheld(report: Report) -> Verdict | None:
    dispute = report.standing_dispute
    return dispute.should_be if dispute and dispute.state is DisputeState.UPHELD else None


def _asked(result: Tested) -> str:
    return f'Of each item: "{result.question}" ' if isinstance(result, EachResult) else ""


def _period_notes(report: Report) -> list[str]:
    return [note for note in report.notes if note.startswith(PERIOD_UNUSED)]


def _observation(report: Report) -> Node:
    evidence = [
        {"description": _markup(f"{finding.criterion}: {finding.outcome}. {_asked(result)}{result.detail}")}
        for finding in report.findings
        for result in finding.evidence
    ]
    cautions = [f"Caution: {one.message}" for one in report.cautions]
    return {
        "uuid": report.id,
        "title": _markup(f"{report.test} {report.name}"),
        "description": _markup(
            " ".join([report.why, *cautions, *_period_notes(report), *report.coverage.encoding_notes()])
        ),
        "props": _props(
            test=report.test,
            period=report.period and report.period.words,
            verdict=report.verdict,
            method=report.method,
            upheld_dispute=_upheld(report),
            cautions=report.caution_count,
            accepted_exceptions=report.accepted_exceptions,
            judge=report.judge and report.judge.model,
        ),
        "methods": ["EXAMINE" if report.judge or any(finding.judgement for finding in report.findings) else "TEST"],
        "collected": report.ended_at,
        **({"relevant-evidence": evidence} if evidence else {}),
    }


def _finding(control: Control, token: str, reports: list[Report | None]) -> Node:
    """OSCAL has only two states, so a Control is satisfied only if every one of its tests clearly passed."""
    verdicts = {
        verdict for one in reports for verdict in ((one.verdict, _upheld(one) or one.verdict) if one else [None])
    }
    if verdicts == {Verdict.PASSED}:
        state, reason, said = "satisfied", "pass", "Each of its tests passed."
    elif Verdict.FAILED in verdicts:
        state, reason, said = "not-satisfied", "fail", "A test failed, or should have by an upheld dispute."
    else:
        state, reason, said = (
            "not-satisfied",
            "other",
            "A test gave no verdict in the period, or none for a part of it.",
        )
    unlimited = dict.fromkeys(one.test for one in reports if one and _period_notes(one))
    said += "".join(
        f" No check of {test} uses the period, so its files were tested as they were." for test in unlimited
    )
    related = [{"observation-uuid": report.id} for report in reports if report]
    return {
        "uuid": uuid4(),
        "title": _markup(f"{control.code} {control.name}"),
        "description": said,
        "props": _props(control=control.code, control_status=control.status),
        "target": {"type": "objective-id", "target-id": token, "status": {"state": state, "reason": reason}},
        **({"related-observations": related} if related else {}),
    }
