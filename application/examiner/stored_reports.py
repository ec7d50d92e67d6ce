"""Reading a run's snapshot and examinations from the vault."""

from collections.abc import Sequence
from uuid import UUID

from application.read_context import ReadContext
from domain.exceptions.acceptance import NO_WAIVERS, Acceptance, Covered
from domain.exceptions.waiver import Waivers
from domain.inspections.base import Test
from domain.retention.retention import Erased
from domain.runs.report import Examination
from domain.runs.run import Run
from domain.shared.errors import NotFound
from domain.shared.event import Reference
from domain.shared.text import count
from domain.sources.snapshot import Snapshot


def erasure_of(ctx: ReadContext, run: Run) -> Erased | None:
    return ctx.find(Erased, Erased.id_of(run.id)) if run.end else None


def _content(ctx: ReadContext, run: Run, reference: Reference | None) -> bytes | None:
    """None for an erased run, even if another run keeps identical content in the vault."""
    return ctx.content(reference) if reference and not erasure_of(ctx, run) else None


def examination_of(ctx: ReadContext, run: Run | None, number: int | None = None) -> Examination | None:
    """The examination of this trial, counted from 1. By default, that of the run's deciding trial."""
    if run and number and not 1 <= number <= len(run.trials):
        raise NotFound(f"This run has {count(len(run.trials), 'trial')}.")
    trial = run and (run.trials[number - 1] if number else run.deciding_trial)
    content = _content(ctx, run, trial.report) if run and trial else None
    return Examination.model_validate_json(content) if content else None


def snapshot_of(ctx: ReadContext, run: Run | None) -> Snapshot | None:
    content = _content(ctx, run, run.snapshot) if run else None
    return Snapshot.model_validate_json(content) if content else None


def acceptance_of(ctx: ReadContext, run: Run) -> Acceptance:
    """What the run's waivers cover. One whose content has been erased covers nothing."""
    if not (run.request.waivers and run.request.test):
        return NO_WAIVERS
    waivers = ctx.get(Waivers, Waivers.id_of(Test.id_of(run.ai_system, run.request.test)))
    contents = ctx.contents.get([waivers.all[id_].request.covers for id_ in run.request.waivers])
    found = zip(run.request.waivers, contents, strict=True)
    return Acceptance({id_: Covered.model_validate_json(content) for id_, content in found if content})


def evidence_digests(ctx: ReadContext, runs: Sequence[Run]) -> dict[UUID, str]:
    """The digest of the files that each run's deciding trial covered. The reports are held one at a time."""
    ctx.find_all(Erased, (Erased.id_of(run.id) for run in runs))
    reports = {
        run.id: trial.report
        for run in runs
        if (trial := run.deciding_trial) and trial.report and not erasure_of(ctx, run)
    }
    return {
        run: digest
        for run, content in zip(reports, ctx.contents.get(list(reports.values())), strict=True)
        if content and (digest := Examination.model_validate_json(content).evidence_sha256)
    }
