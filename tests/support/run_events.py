"""The events of one run of the test AT-1, for unit tests."""

from domain.inspections.definition import Definition
from domain.runs.run import RunClaimed, RunCompleted, RunRequested, Trigger
from domain.runs.trial import Trial
from domain.runs.verdict import Method
from domain.usage.usage import Usage
from tests.support.given import ALICE, BOB, minute, reference

ABOUT = {"test": "AT-1", "draft": False}
DEADLINE = minute(30)


def requested(trials=None, **changes):
    definition = Definition(
        name="Owned", objective="Find the owners.", pass_criteria="All have one.", controls=("C-1",), trials=trials
    )
    return RunRequested(
        **ABOUT | changes,
        number=1,
        trigger=Trigger(person=ALICE),
        method=Method.AGENT,
        definition=definition,
        definition_version=1,
        sources=(),
        mentions=None,
        owner=BOB,
    )


def claimed(claim=1):
    return RunClaimed(**ABOUT, claim=claim, deadline=DEADLINE)


def trial(verdict, error_code=None, method=Method.AGENT, calls=1):
    return Trial(
        verdict=verdict, method=method, error_code=error_code, report=reference("report"), usage=Usage(calls=calls)
    )


def ended(verdict, kind=RunCompleted, **changes):
    usual = {
        "name": "Owned",
        "method": Method.AGENT,
        "error_code": None,
        "cause": None,
        "controls": ("C-1",),
        "trials": (),
        "duration_seconds": 60,
        "owner": BOB,
    }
    return kind(verdict=verdict, **ABOUT | usual | changes)
