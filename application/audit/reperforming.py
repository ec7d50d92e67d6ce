"""Doing a run's checks again on its retained evidence, and deriving its verdict again."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from application.audit.holdings import Holdings, settled_results
from application.audit.verification import FailureKind, Verification
from application.examiner.examination import versions_of
from application.examiner.fieldwork import Fieldwork
from application.examiner.files import Files
from application.examiner.readings import confirm_quote, confirm_read
from application.examiner.tables import TableOrder, Tables
from application.ports import Contents, Readers, Sql
from domain.evidence import Quote, Read
from domain.finding import (
    Finding,
    QuoteResult,
    ReadingResult,
    ReadResult,
    State,
    Tested,
    check_of,
    objection,
    perform,
)
from domain.masking import MARKER
from domain.normal_form import is_blank
from domain.report import Examination
from domain.run import Run, Trial
from domain.table import Table
from domain.verdict import ErrorCode, Method, RunStopped, Verdict, decide

_FIGURES = {"state", "population", "exceptions", "value", "matches", "files_matching", "of_records", "of_nothing"}
_TABLES_HELD = 16
_RESULTS_HELD = 2000

Figures = dict[str, Any]


@dataclass(frozen=True)
class Engine:
    sql: Sql
    readers: Readers
    query_seconds: float


class Reperformer:
    def __init__(self, engine: Engine, contents: Contents, holdings: Holdings, result: Verification) -> None:
        self._engine = engine
        self._contents = contents
        self._holdings = holdings
        self._result = result
        self._versions = versions_of(engine.sql, engine.readers)
        self._tables: dict[str, tuple[Table, bytes]] = {}
        self._figures: dict[str, Figures] = {}

    def run(self, run: Run) -> None:
        """What it cannot get at has been reported already, as erased or as missing."""
        assert run.end
        where = f"event {run.ended_seq}, the run {run.id}"
        if run.end.verdict is not (run.end.trials[0].verdict if run.end.trials else Verdict.ERROR):
            self._result.fail("tampered", where, f"Its verdict, {run.end.verdict}, is not that of its trials.")
        whole = True
        for trial in run.end.trials:
            try:
                examination = self._examination(trial)
                for kind, problem in self._trial(run, trial, examination):
                    self._result.fail(kind or self._blame(examination), where, problem + self._other_than(examination))
            except RunStopped:
                whole = False
        self._result.runs += whole

    def _examination(self, trial: Trial) -> Examination:
        if (examination := self._holdings.examination(trial.report)) is None:
            raise _gone()
        return examination

    def _blame(self, examination: Examination) -> FailureKind:
        return "tampered" if examination.versions == self._versions else "not_reproducible"

    def _other_than(self, examination: Examination) -> str:
        changed = [
            f"{name} {then} then, {self._versions.get(name)} now"
            for name, then in examination.versions.items()
            if then != self._versions.get(name)
        ]
        return f" The engine differs: {'; '.join(changed)}." if changed else ""

    def _trial(self, run: Run, trial: Trial, examination: Examination) -> Iterator[tuple[FailureKind | None, str]]:
        yield from ((None, problem) for problem in _faults_of_reasoning(run, trial, examination))
        if not (results := settled_results(examination)):
            return
        if run.snapshot is None:
            yield "tampered", "It has evidence, and no snapshot."
            return
        if (files := self._holdings.files_of(run.snapshot)) is None:
            raise _gone()
        with self._engine.sql.session(run.requested_at) as session:
            tables = Tables(files, session, partial(self._table, examination))
            fieldwork = Fieldwork(self._engine.sql, files, tables, self._engine.query_seconds)
            for then in results:
                now = self._again(run, fieldwork, then)
                self._result.checks += 1
                if {name: now[name] for name in _FIGURES & now.keys()} != then.model_dump(include=_FIGURES):
                    # A query that does not finish on this machine shows nothing against the record.
                    yield (
                        "not_reproducible" if now["state"] is State.INVALID else None,
                        f"Its {then.kind} evidence was recorded as: {then.detail} It now gives: {now['detail']}",
                    )

    def _again(self, run: Run, fieldwork: Fieldwork, then: Tested) -> Figures:
        if isinstance(then, QuoteResult):
            return _quote_again(fieldwork.files, then).model_dump()
        if isinstance(then, ReadResult):
            return confirm_read(fieldwork.files, None, Read(kind="read", path=then.path)).model_dump()
        check = check_of(then)
        asked = check.model_dump_json()
        key = f"{run.snapshot} {asked} {run.requested_at if 'as_of' in asked.lower() else ''}"
        if key not in self._figures:
            self._figures[key] = fieldwork.check(check, {}).model_dump(include=_FIGURES | {"detail"})
            _trim(self._figures, _RESULTS_HELD)
        return self._figures[key]

    def _table(self, examination: Examination, order: TableOrder) -> tuple[Table, bytes]:
        """From the file's own text where the readers are the same, so that a doctored table cannot stand in for it."""
        retained = examination.tables.get(order.name)
        if retained and examination.versions.get("readers") != self._engine.readers.version:
            shape, data = self._contents.get([retained.shape, retained.data])
            if shape is None or data is None:
                raise _gone()
            return Table.model_validate_json(shape), data
        if (key := json.dumps(order.key)) not in self._tables:
            self._tables[key] = self._engine.readers.tabulate(order.texts, order.part, order.options)
            _trim(self._tables, _TABLES_HELD)
        return self._tables[key]


def _gone() -> RunStopped:
    return RunStopped(ErrorCode.SOURCE_UNREADABLE, "Some of its content is not here.")


def _trim(held: dict[str, Any], most: int) -> None:
    if len(held) > most:
        del held[next(iter(held))]


def _quote_again(files: Files, then: QuoteResult) -> QuoteResult:
    """A quote is recorded with its secrets masked. Where it cut through one, only the rest can be found."""
    whole = confirm_quote(files, Quote(kind="quote", path=then.path, text=then.text))
    if whole.state is State.HOLDS or MARKER not in then.text:
        return whole
    parts = [part for part in then.text.split(MARKER) if not is_blank(part)]
    found = [confirm_quote(files, Quote(kind="quote", path=then.path, text=part)) for part in parts]
    return found[0] if found and all(one.state is State.HOLDS for one in found) else whole


def _faults_of_reasoning(run: Run, trial: Trial, examination: Examination) -> Iterator[str]:
    findings = examination.findings
    verdict = decide(findings).verdict if any(not finding.guard for finding in findings) else Verdict.ERROR
    if not verdict is examination.verdict is trial.verdict:
        yield f"Its findings give the verdict {verdict}, and it was recorded as {trial.verdict}."
    if findings and examination.method is not Method.AGENT:
        procedure = run.request.definition.procedure_in_force
        if [list(condition.evidence) for condition in procedure] != list(map(_checks, findings)):
            yield "Its findings are not those of the procedure that the run recorded."
            return
        for condition, finding in zip(procedure, findings, strict=True):
            again = perform(condition, [one for one in finding.evidence if not isinstance(one, ReadingResult)])
            if (again.outcome, again.guard) != (finding.outcome, finding.guard):
                yield f'The checks of "{finding.criterion}" give {again.outcome}, not {finding.outcome}.'
        return
    for finding in findings:
        if problem := objection(finding.outcome, finding.evidence):
            yield f'The evidence of "{finding.criterion}" does not bear its outcome. {problem}'


def _checks(finding: Finding) -> list[object]:
    return [one if isinstance(one, ReadingResult) else check_of(one) for one in finding.evidence]
