"""Doing a run's checks again on its retained evidence."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from application.audit.bundle.contents import EventContents, files_under, settled_results
from application.audit.verification.result import FailureKind, Verification, place_of_run
from application.audit.verification.settlements import Settlements
from application.audit.verification.verdicts import verdict_problems
from application.audit.verification.waivers import RecordedWaivers
from application.examiner.each.recorded import RecordedJudge
from application.examiner.evidence_checker import EvidenceChecker
from application.examiner.examination import rules_for, versions_of
from application.examiner.quotes import has_a_secret, shown_parts
from application.examiner.readings import confirm_quote, confirm_read
from application.examiner.sql_checks import Rules
from application.examiner.tables import TableOrder, Tables
from application.inspections.known_values import lacks_its_values
from application.ports.blob import Blob
from application.ports.files import Readers
from application.ports.sql import Sql
from application.sources.files import Files
from domain.inspections.evidence_checks import Quote, Read
from domain.runs.accounting import Reconciliation, RowCounts
from domain.runs.finding import (
    CheckResult,
    EachResult,
    QuoteResult,
    ReadResult,
    State,
    Tested,
    check_of,
)
from domain.runs.report import RULES_MASKING_BY_PATTERNS, RULES_WITH_FEWER_READINGS, Examination
from domain.runs.run import Run
from domain.runs.trial import Trial
from domain.runs.verdict import ErrorCode, RunStopped, Verdict
from domain.shared.masking import MARKER
from domain.shared.text import count
from domain.sources.table import Table

_FIGURES = {
    "state",
    "population",
    "exceptions",
    "value",
    "matches",
    "files_matching",
    "of_records",
    "of_nothing",
    "withdrawn",
    "population_sha256",
    "sampled",
    "carried",
    "upper_limit",
    "unsure",
    "judged",
    "reused",
    "settled",
    "waivers",
}
_ACCOUNTING = {"reconciliation": {"__all__": {"table", *RowCounts.model_fields}}, "cautions": {"__all__": {"kind"}}}
_COMPARED: Any = dict.fromkeys(_FIGURES, True) | _ACCOUNTING
_CACHED_TABLES = 16
_CACHED_RESULTS = 2000

Figures = dict[str, Any]


@dataclass(frozen=True)
class CheckEngine:
    sql: Sql
    readers: Readers
    query_seconds: float


class Reperformer:
    def __init__(
        self,
        engine: CheckEngine,
        event_contents: EventContents,
        settlements: Settlements,
        waivers: RecordedWaivers,
        result: Verification,
    ) -> None:
        self._engine = engine
        self._event_contents = event_contents
        self._settlements = settlements
        self._waivers = waivers
        self._result = result
        self._versions = versions_of(engine.sql, engine.readers)
        self._also_known = {("rules", one) for one in RULES_WITH_FEWER_READINGS}
        self._also_known |= {("readers", one) for one in engine.readers.earlier}
        self._tables: dict[str, tuple[Table, Blob]] = {}
        self._figures: dict[str, Figures] = {}

    def run(self, run: Run) -> None:
        """Verify one run. Unavailable content is skipped: it has already been reported as erased or missing."""
        assert run.end
        where = place_of_run(run, run.ended_seq)
        whole = True
        for trial in run.end.trials:
            try:
                examination = self._examination(trial)
                for kind, problem in self._trial(run, trial, examination):
                    self._result.fail(
                        kind or self._failure_kind(examination), where, problem + self._engine_differences(examination)
                    )
            except RunStopped:
                whole = False
        self._result.runs += whole

    def _examination(self, trial: Trial) -> Examination:
        if (examination := self._event_contents.examination(trial.report)) is None:
            raise _gone()
        return examination

    def _failure_kind(self, examination: Examination) -> FailureKind:
        return "not_reproducible" if self._engine_differences(examination) else "tampered"

    def _engine_differences(self, examination: Examination) -> str:
        changed = [
            f"{name} {then} then, {self._versions.get(name)} now"
            for name, then in examination.versions.items()
            if then != self._versions.get(name) and (name, then) not in self._also_known
        ]
        return f" The engine differs: {'; '.join(changed)}." if changed else ""

    def _trial(self, run: Run, trial: Trial, examination: Examination) -> Iterator[tuple[FailureKind | None, str]]:
        yield from ((None, problem) for problem in verdict_problems(run, trial, examination))
        if not (results := settled_results(examination)):
            return
        if run.snapshot is None:
            yield "tampered", "It has evidence, and no snapshot."
            return
        is_accounted = examination.is_accounted
        if (files := self._event_contents.files_of(run.snapshot, is_accounted)) is None:
            raise _gone()
        files = files.apart(by_value=examination.versions.get("rules") not in RULES_MASKING_BY_PATTERNS)
        rules = rules_for(run, examination.method) if is_accounted else Rules(accounting=False)
        rules = replace(rules, all_readings=examination.versions.get("rules") not in RULES_WITH_FEWER_READINGS)
        guards = [one for finding in examination.findings if finding.guard for one in finding.evidence]
        for then, now in self._all_again(run, files, results, rules, examination.versions.get("readers"), guards):
            self._result.checks += 1
            yield from ((None, problem) for problem in now.get("problems", ()))
            if {name: now[name] for name in _COMPARED.keys() & now.keys()} != then.model_dump(include=_COMPARED):
                # A query that does not finish on this machine is no evidence of tampering.
                yield (
                    "not_reproducible" if now["state"] is State.INVALID else None,
                    f"Its {then.kind} evidence was recorded as: {_said(then.model_dump())} It now gives: {_said(now)}",
                )
        if not is_accounted and examination.verdict is Verdict.PASSED:
            self._warn_if_doubted_today(
                run, files, self._event_contents.files_of(run.snapshot, True) or files, examination
            )

    def _warn_if_doubted_today(self, run: Run, earlier: Files, today: Files, examination: Examination) -> None:
        doubts, held = [], []
        for then in (one for finding in examination.findings for one in finding.evidence):
            # A bundle has only the files that the earlier rules read.
            bundled = {file.path for file in files_under(earlier, then)}
            if more := [file.path for file in files_under(today, then) if file.path not in bundled]:
                doubts.append(f"It passed over {more[0]}, a packed or rotated file beside those that it read.")
            else:
                held.append(then)
        for _, now in self._all_again(run, today, held, Rules(strict=True), None):
            if now["state"] is not State.HOLDS or now.get("withdrawn"):
                doubts.append(now["detail"])
        test = run.request.test or "a draft"
        for doubt in doubts:
            self._result.warn(f"A pass of {test} by earlier rules is open to doubt by today's. {doubt}")

    def _all_again(
        self,
        run: Run,
        files: Files,
        results: Sequence[Tested],
        rules: Rules,
        readers: str | None,
        guards: Sequence[Tested] = (),
    ) -> Iterator[tuple[Tested, Figures]]:
        acceptance, erased = self._waivers.acceptance(run)
        if any(erased.intersection(one.waivers) for one in results if isinstance(one, CheckResult)):
            raise _gone()
        with self._engine.sql.session(run.as_of, run.request.period) as session:
            tables = Tables(files, session, partial(self._table, readers))
            checker = EvidenceChecker(
                self._engine.sql, files, tables, self._engine.query_seconds, rules, None, acceptance
            )
            for then in results:
                yield then, self._again(run, checker, then, readers, any(one is then for one in guards))

    def _again(
        self, run: Run, checker: EvidenceChecker, then: Tested, readers: str | None, in_a_guard: bool
    ) -> Figures:
        if isinstance(then, QuoteResult):
            return _quote_again(checker.files, then).model_dump()
        if isinstance(then, ReadResult):
            return confirm_read(checker.files, None, Read(kind="read", path=then.path)).model_dump()
        if isinstance(then, EachResult):
            return self._each_again(run, checker, then, in_a_guard)
        if in_a_guard and lacks_its_values(checker.files.contents, then):
            raise _gone()
        check = check_of(then)
        asked = check.model_dump_json()
        moment = run.as_of if "as_of" in asked.lower() or check.kind == "metric" or run.request.period else None
        rules = checker.rules, checker.files.secrets.by_value
        key = repr([run.snapshot, asked, moment, run.request.period, rules, readers, in_a_guard, checker.acceptance])
        if key not in self._figures:
            now = checker.check(check, {}, in_a_guard=in_a_guard)
            self._figures[key] = now.model_dump(include=_COMPARED | {"detail": True})
            _trim(self._figures, _CACHED_RESULTS)
        return self._figures[key]

    def _each_again(self, run: Run, checker: EvidenceChecker, then: EachResult, in_a_guard: bool) -> Figures:
        """Lists the population and draws the sample again, finds each quote, and counts the recorded answers."""
        if (recorded := self._event_contents.judged_items(then)) is None:
            raise _gone()
        judge = RecordedJudge(run.request.test, then, recorded)
        seconds = self._engine.query_seconds
        again = EvidenceChecker(
            checker.sql, checker.files, checker.tables, seconds, checker.rules, judge, checker.acceptance
        )
        now = again.check(check_of(then), {}, in_a_guard=in_a_guard)
        problems = list(self._settlements.problems(run, recorded))
        problems += judge.differences() if now.state is not State.INVALID else []
        return now.model_dump(include=_COMPARED | {"detail": True}) | {"problems": problems}

    def _table(self, readers: str | None, order: TableOrder) -> tuple[Table, Blob]:
        """Build the table again from the file's text, so that a tampered stored table cannot be used."""
        if (key := json.dumps([*order.key, readers])) not in self._tables:
            self._tables[key] = self._engine.readers.tabulate(order.texts, order.part, order.options, readers)
            _trim(self._tables, _CACHED_TABLES)
        return self._tables[key]


def _said(figures: Figures) -> str:
    lines = [f"{one['table']}: {Reconciliation(**one).line}." for one in figures.get("reconciliation", ())]
    cautions = len(figures.get("cautions", ()))
    return " ".join([figures["detail"], *lines, *[f"It has {count(cautions, 'caution')}."] * bool(cautions)])


def _gone() -> RunStopped:
    return RunStopped(ErrorCode.SOURCE_UNREADABLE, "Some of its content is not here.")


def _trim(held: dict[str, Any], most: int) -> None:
    if len(held) > most:
        del held[next(iter(held))]


def _quote_again(files: Files, then: QuoteResult) -> QuoteResult:
    """Quotes are recorded with secrets masked. If a quote has only part of a secret, just the rest can be found."""
    whole = confirm_quote(files, Quote(kind="quote", path=then.path, text=then.text))
    if whole.state is State.HOLDS or MARKER not in then.text:
        return whole
    if not (parts := shown_parts(then.text)):
        file = confirm_read(files, None, Read(kind="read", path=then.path))
        has_one = file.state is not State.INVALID and has_a_secret(files, files.one(then.path))
        return then.model_copy(update={"of_records": file.of_records}) if has_one else whole
    found = [confirm_quote(files, Quote(kind="quote", path=then.path, text=part)) for part in parts]
    return found[0] if all(one.state is State.HOLDS for one in found) else whole
