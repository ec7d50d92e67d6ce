"""The results of testing evidence, and the outcomes that those results can support."""

import operator
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field, JsonValue

from domain.inspections.evidence_checks import Each, Every, EvidenceCheck, Quote, Read, Search, Value
from domain.inspections.metric import MetricCheck
from domain.judgements.judgement import JudgedItem
from domain.runs.accounting import Reconciliation, Remark, RowCounts
from domain.shared.event import Frozen, Reference
from domain.sources.table import ColumnKind


class Outcome(StrEnum):
    MET = "met"
    NOT_MET = "not_met"
    NO_DATA = "no_data"
    UNDETERMINED = "undetermined"


FAILING = (Outcome.NOT_MET, Outcome.NO_DATA)


class State(StrEnum):
    """What code found. For a reading, `holds` means confirmed."""

    HOLDS = "holds"
    FAILS = "fails"
    NO_DATA = "no_data"
    UNDETERMINED = "undetermined"
    INVALID = "invalid"


class Result(Frozen):
    state: State
    detail: str = Field(description="The result in a sentence.")


class CheckResult(Result):
    files_covered: int = 0
    missing: bool = Field(False, description="Its path names no file at all.")
    doubts: tuple[Remark, ...] = Field((), description="Why it is undetermined, though it could be run.")
    cautions: tuple[Remark, ...] = Field((), description="What it passed over that could change its result.")
    waivers: tuple[UUID, ...] = Field((), description="Each accepts one of its exceptions, which it still counts.")


class SqlResult(CheckResult):
    columns_found: dict[str, ColumnKind] = Field({}, description="The kinds of the columns that the check uses.")
    table_rows: dict[str, int] = Field({}, description="How many rows each table that it reads has.")
    reconciliation: tuple[Reconciliation, ...] = Field((), description="Where each table's rows went.")


class EveryResult(SqlResult, Every):
    population: int | None = None
    exceptions: int | None = None
    examples: tuple[dict[str, JsonValue], ...] = Field((), description="The first exceptions.")
    places: tuple[str, ...] = Field((), description="The file and row of each example, where the query keeps them.")


class EachResult(SqlResult, Each):
    """The counts are of items, and leave out the known answers. Where the judge failed, the others are null."""

    population: int | None = None
    population_sha256: str | None = Field(None, description="With the test's code, it is the seed of a sample.")
    sampled: int | None = Field(None, description="The size of the sample, if it is less than the population.")
    carried: int = Field(0, description="Items beside the sample, which were exceptions or unsure in earlier runs.")
    upper_limit: float | None = Field(None, description="Of the population's rate of exceptions, given the sample.")
    exceptions: int | None = None
    unsure: int | None = None
    judged: int | None = Field(None, description="Items whose answer this run paid for.")
    reused: int | None = Field(None, description="Items whose answer is from an earlier run, or from a person.")
    settled: int | None = Field(None, description="Those of `reused` that a person answered.")
    known_asked: int = 0
    max_characters: int | None = Field(None, description="A longer item was unsure.")
    examples: tuple[JudgedItem, ...] = Field((), description="The first items: exceptions, then the unsure.")
    judgements: Reference | None = Field(None, description="Where all items are retained, with their answers.")


class ValueResult(SqlResult, Value):
    value: float | None = None


class MetricResult(SqlResult, MetricCheck):
    value: float | str | None = None
    time: datetime | None = None


class Match(Frozen):
    path: str
    place: str
    text: str


class SearchResult(CheckResult, Search):
    matches: int | None = None
    files_matching: int | None = None
    examples: tuple[Match, ...] = ()
    files_without: tuple[str, ...] = Field((), description="With `expect: every`, the first files that lack a match.")


class ReadingResult(Result):
    of_records: bool = Field(False, description="The file is a table or a log.")
    of_nothing: bool = Field(False, description="The file is empty.")


class QuoteResult(ReadingResult, Quote):
    place: str | None = None
    paragraph: str | None = None
    withdrawn: bool = Field(False, exclude_if=operator.not_, description="Some of it is struck out or hidden.")


class ReadResult(ReadingResult, Read):
    pass


Checked = EveryResult | ValueResult | SearchResult | EachResult | MetricResult
Tested = Annotated[Checked | QuoteResult | ReadResult, Field(discriminator="kind")]


class Finding(Frozen):
    criterion: str
    outcome: Outcome
    explanation: str = ""
    evidence: tuple[Tested, ...] = ()
    guard: bool = False
    judgement: bool = Field(False, description="It rests on the agent's reading, not on checks alone.")
    replaced: tuple[Tested, ...] = Field((), description="Checks that did not hold, which the agent then replaced.")

    @property
    def has_cautions(self) -> bool:
        return bool(cautions_in([self]))


def cautions_in(findings: Sequence[Finding]) -> tuple[Remark, ...]:
    checks = (result for finding in findings for result in finding.evidence if isinstance(result, CheckResult))
    return tuple(dict.fromkeys(caution for check in checks for caution in check.cautions))


def accepted_by(findings: Sequence[Finding]) -> set[UUID]:
    """The waivers that each accepted one exception."""
    checks = (result for finding in findings for result in finding.evidence if isinstance(result, CheckResult))
    return {waiver for check in checks for waiver in check.waivers}


def counts_in(findings: Sequence[Finding]) -> dict[str, Any]:
    """What a run's events say of its accounting. They hold numbers only, since messages quote the evidence."""
    checks = [result for finding in findings for result in finding.evidence if isinstance(result, CheckResult)]
    tables = [one for check in checks if isinstance(check, SqlResult) for one in check.reconciliation]
    return {
        "caution_count": len(cautions_in(findings)),
        "doubt_count": sum(len(check.doubts) for check in checks),
        "unsure_count": sum(check.unsure or 0 for check in checks if isinstance(check, EachResult)),
        "accepted_exceptions": len(accepted_by(findings)),
        "row_counts": RowCounts.total(tables) if tables else None,
    }


def check_of(result: Checked) -> EvidenceCheck | MetricCheck:
    """The check alone, without what it found."""
    spec: Any = next(kind for kind in (Every, Value, Search, Each, MetricCheck) if isinstance(result, kind))
    check: EvidenceCheck | MetricCheck = spec(**{name: getattr(result, name) for name in spec.model_fields})
    return check


def path_of(result: Tested) -> str | None:
    """The path whose files the evidence is about. None where a query names its tables."""
    if isinstance(result, EveryResult | ValueResult) or (isinstance(result, MetricResult) and result.sql):
        return None
    return result.path


def is_against(result: Result) -> bool:
    return isinstance(result, CheckResult) and result.state in (State.FAILS, State.NO_DATA)


def objection(outcome: Outcome, evidence: Sequence[Result], *, once_failed: bool = False) -> str | None:
    """Why the evidence does not support the outcome that the agent gave, or None if it does."""
    checks = [result for result in evidence if isinstance(result, CheckResult)]
    readings = [result for result in evidence if isinstance(result, ReadingResult)]
    if any(reading.state is not State.HOLDS for reading in readings):
        return "A reading could not be confirmed."
    if any(check.state is State.INVALID for check in checks):
        return "A check could not be run as written."
    if outcome is Outcome.UNDETERMINED:
        return None
    if not evidence:
        return f"The outcome `{outcome}` needs evidence."
    if outcome is not Outcome.MET:
        if readings or any(map(is_against, checks)):
            return None
        return f"The outcome `{outcome}` needs a check that does not hold, or a reading."
    if any(check.state is not State.HOLDS for check in checks):
        return "The outcome `met` needs all of its checks to hold."
    if any(isinstance(reading, QuoteResult) and reading.withdrawn for reading in readings):
        return "Text that is struck out or hidden cannot make `met`. Quote only what stands."
    if any(reading.of_nothing for reading in readings):
        return "An empty file cannot make `met`. Where it should hold something, the outcome is `no_data`."
    if not checks and any(reading.of_records for reading in readings):
        return "A reading of a table or a log cannot make `met`. Give a check that covers all of its rows."
    if not checks and once_failed:
        return (
            "A check of this finding did not hold, and a reading cannot take its place. Mend the check or the outcome."
        )
    return None


def perform(criterion: str, results: Sequence[Checked], guard: bool = False) -> Finding:
    """The finding for a condition, from its checks' results. A missing file is undetermined, not a failure."""
    states = {State.UNDETERMINED if result.missing and is_against(result) else result.state for result in results}
    if State.FAILS in states:
        outcome = Outcome.NOT_MET
    elif State.NO_DATA in states:
        outcome = Outcome.NO_DATA
    else:
        outcome = Outcome.MET if states == {State.HOLDS} else Outcome.UNDETERMINED
    return Finding(criterion=criterion, outcome=outcome, evidence=tuple(results), guard=guard)
