from uuid import UUID

import pytest

from domain.controls.control import Failure
from domain.runs.run import (
    ClaimLost,
    Run,
    RunCompleted,
    RunErrored,
    RunRequeued,
    RunStatus,
    SnapshotPinned,
    TrialFinished,
)
from domain.runs.trial import settle
from domain.runs.verdict import ErrorCode, Method, Verdict
from domain.shared.errors import Conflict, RunInProgress
from domain.statistics.trials import ONCE, Trials
from tests.support.given import BOB, SUBJECT, given, minute, reference
from tests.support.run_events import ABOUT, DEADLINE, claimed, ended, requested, trial

PASS, FAIL, UNSURE = trial("passed"), trial("failed"), trial("error", ErrorCode.UNDETERMINED)
OUT_OF_QUOTA = trial("error", ErrorCode.USAGE_LIMIT_REACHED)
PASSED, FAILED, INCONCLUSIVE = (Verdict.PASSED, None), (Verdict.FAILED, None), (Verdict.ERROR, ErrorCode.INCONCLUSIVE)
SNAPSHOT, CAUSE, REQUEUED = reference("snapshot"), reference("cause"), RunRequeued(**ABOUT)


def finished(one):
    return TrialFinished(**ABOUT, trial=one, deadline=minute(60))


def test_a_pending_run_goes_to_one_worker():
    given(requested()).when(Run.claim, DEADLINE).then(claimed())
    given(requested(), claimed()).when(Run.claim, DEADLINE).then_nothing()


def test_a_requeued_run_gets_the_next_claim():
    given(requested(), claimed()).when(Run.requeue).then(REQUEUED)
    given(requested(), claimed(), REQUEUED).when(Run.claim, DEADLINE).then(claimed(2))


def test_a_pending_run_is_not_requeued():
    given(requested()).when(Run.requeue).then_nothing()


def test_a_run_that_has_ended_is_not_claimed_requeued_or_given_up():
    history = given(requested(), claimed(), ended("passed"))
    history.when(Run.claim, DEADLINE).then_nothing()
    history.when(Run.requeue).then_nothing()
    history.when(Run.give_up, ErrorCode.TIMED_OUT, CAUSE, minute(4)).then_nothing()


def test_the_first_snapshot_stays_also_for_the_next_worker():
    pinned = SnapshotPinned(**ABOUT, snapshot=SNAPSHOT, files=3)
    given(requested(), claimed()).when(Run.pin, 1, SNAPSHOT, 3).then(pinned)
    given(requested(), claimed(), pinned, REQUEUED, claimed(2)).when(Run.pin, 2, reference("later"), 4).then_nothing()


def test_each_trial_is_recorded_and_moves_the_deadline():
    given(requested(trials=3), claimed()).when(Run.record_trial, 1, PASS, minute(60)).then(finished(PASS))
    assert given(requested(trials=3), claimed(), finished(PASS)).state.deadline == minute(60)


@pytest.mark.parametrize("since", [[REQUEUED], [REQUEUED, claimed(2)], [ended("passed")]])
@pytest.mark.parametrize(
    ("command", "arguments"),
    [(Run.pin, (SNAPSHOT, 3)), (Run.record_trial, (PASS, DEADLINE)), (Run.finish, (PASS, None, minute(9)))],
)
def test_a_worker_that_lost_its_claim_writes_nothing(since, command, arguments):
    given(requested(), claimed(), *since).when(command, 1, *arguments).then_refused(ClaimLost, "another worker")


@pytest.mark.parametrize("last", [PASS, FAIL, UNSURE, trial("passed", method=Method.PROCEDURE)])
def test_an_examination_that_came_to_an_end_completes_the_run(last):
    given(requested(), claimed()).when(Run.finish, 1, last, None, minute(3)).then(
        ended(last.verdict, RunCompleted, error_code=last.error_code, method=last.method, trials=(last,))
    )


@pytest.mark.parametrize("code", sorted(set(ErrorCode) - {ErrorCode.UNDETERMINED, ErrorCode.INCONCLUSIVE}))
def test_an_examination_that_could_not_be_carried_out_is_an_error(code):
    last = trial("error", code)
    given(requested(), claimed()).when(Run.finish, 1, last, CAUSE, minute(3)).then(
        ended("error", RunErrored, error_code=code, cause=CAUSE, trials=(last,))
    )


@pytest.mark.parametrize(
    ("first", "verdict", "code"), [(FAIL, "failed", None), (UNSURE, "error", ErrorCode.INCONCLUSIVE)]
)
def test_the_verdict_is_of_all_trials_and_not_of_the_last(first, verdict, code):
    given(requested(trials=2), claimed(), finished(first)).when(Run.finish, 1, PASS, None, minute(3)).then(
        ended(verdict, RunCompleted, error_code=code, trials=(first, PASS))
    )


@pytest.mark.parametrize(("now", "seconds"), [(minute(7), 300), (minute(0), 0)])
def test_the_duration_counts_from_the_first_claim_and_is_never_negative(now, seconds):
    given(requested(), claimed(), REQUEUED, claimed(2)).when(Run.finish, 2, PASS, None, now).then(
        ended("passed", trials=(PASS,), duration_seconds=seconds)
    )


@pytest.mark.parametrize(("since", "trials", "seconds"), [([], (), 0), ([claimed(), finished(FAIL)], (FAIL,), 120)])
def test_a_run_that_is_given_up_is_an_error_and_keeps_its_trials(since, trials, seconds):
    given(requested(trials=3), *since).when(Run.give_up, ErrorCode.TIMED_OUT, CAUSE, minute(4)).then(
        ended("error", RunErrored, error_code=ErrorCode.TIMED_OUT, cause=CAUSE, trials=trials, duration_seconds=seconds)
    )


@pytest.mark.parametrize(("code", "person"), [(ErrorCode.TIMED_OUT, None), (ErrorCode.CANCELLED, BOB)])
def test_a_run_that_is_cut_short_after_a_certain_failure_has_failed(code, person):
    failed = ended("failed", cut_short_by=code, cancelled_by=person, cause=CAUSE, trials=(FAIL,), duration_seconds=120)
    history = given(requested(trials=3), claimed(), finished(FAIL))
    history.when(Run.fail_early, code, CAUSE, minute(4), None, (), person).then(failed)


def test_a_cancelled_run_is_an_error_that_names_the_person_and_an_ended_one_is_not_cancelled():
    cancelled = ended("error", RunErrored, error_code="cancelled", cancelled_by=BOB, trials=(), duration_seconds=120)
    given(requested(), claimed()).when(Run.cancel, BOB, minute(4)).then(cancelled)
    given(requested(), claimed(), ended("failed")).when(Run.cancel, BOB, minute(4)).then_refused(Conflict, "has ended")


@pytest.mark.parametrize(
    ("since", "status"),
    [
        ([], RunStatus.PENDING),
        ([claimed()], RunStatus.RUNNING),
        ([claimed(), REQUEUED], RunStatus.PENDING),
        ([claimed(), ended("error")], RunStatus.COMPLETED),
        ([ended("error", RunErrored)], RunStatus.ERROR),
    ],
)
def test_the_status_follows_the_events(since, status):
    assert given(requested(), *since).state.status is status


def test_a_run_is_in_progress_until_it_ends():
    given(requested(), claimed()).when(Run.require_ended).then_refused(RunInProgress, "A run of this agent test")
    given(requested(), claimed(), ended("passed")).when(Run.require_ended).then_allowed()


def test_a_failed_run_is_a_failure_for_its_controls():
    assert given(requested(), claimed(), ended("failed")).state.failure == Failure(SUBJECT, "AT-1", "Owned", 3)


def test_a_passed_run_does_not_restore_a_control():
    assert given(requested(), claimed(), ended("passed")).state.failure is None


@pytest.mark.parametrize("since", [[], [ended("error")], [ended("error", RunErrored)]])
def test_a_run_with_no_verdict_changes_no_control(since):
    assert given(requested(), claimed(), *since).state.failure is None


def test_a_failed_draft_changes_no_control():
    assert given(requested(draft=True), ended("failed", draft=True)).state.failure is None


@pytest.mark.parametrize(("verdict", "latest"), [("passed", SUBJECT), ("failed", SUBJECT), ("error", UUID(int=20))])
def test_an_error_leaves_the_previous_run_as_the_latest_settled(verdict, latest):
    assert given(requested(previous=UUID(int=20)), ended(verdict)).state.latest_settled == latest


@pytest.mark.parametrize(("verdict", "deciding"), [("failed", FAIL), ("error", PASS)])
def test_the_deciding_trial_is_the_first_that_ended_as_the_run_did_or_else_the_last(verdict, deciding):
    assert given(requested(trials=3), ended(verdict, trials=(PASS, FAIL, PASS))).state.deciding_trial == deciding


@pytest.mark.parametrize("only", [PASS, FAIL, UNSURE, OUT_OF_QUOTA])
def test_a_single_trial_is_the_verdict(only):
    assert settle(ONCE, [only]) == (only.verdict, only.error_code)


@pytest.mark.parametrize("trials", [[PASS], [FAIL], [UNSURE], [PASS, PASS]])
def test_a_fixed_number_of_trials_is_run_to_the_end(trials):
    assert settle(Trials(n=3), trials) is None


@pytest.mark.parametrize(
    ("trials", "settled"),
    [
        ([PASS, PASS, PASS], PASSED),
        ([FAIL, PASS, PASS], FAILED),
        ([UNSURE, PASS, PASS], INCONCLUSIVE),
        ([UNSURE, FAIL, PASS], FAILED),
    ],
)
def test_by_default_every_trial_has_to_pass(trials, settled):
    assert settle(Trials(n=3), trials) == settled


@pytest.mark.parametrize(
    ("trials", "settled"),
    [([PASS, FAIL, PASS], PASSED), ([PASS, FAIL, FAIL], FAILED), ([PASS, FAIL, UNSURE], INCONCLUSIVE)],
)
def test_an_error_counts_against_a_pass_rate_and_never_towards_a_failure(trials, settled):
    assert settle(Trials(n=3, pass_rate=0.6), trials) == settled


@pytest.mark.parametrize(
    ("trials", "settled"), [([PASS] * 5, None), ([PASS] * 6, PASSED), ([FAIL], None), ([FAIL] * 2, FAILED)]
)
def test_until_decided_stops_as_soon_as_the_evidence_is_enough(trials, settled):
    assert settle(Trials(good=0.9, bad=0.5), trials) == settled


@pytest.mark.parametrize("method", [Method.PROCEDURE, Method.METRIC])
def test_a_trial_without_a_model_is_not_repeated(method):
    assert settle(Trials(n=3), [trial("passed", method=method, calls=0)]) == PASSED


@pytest.mark.parametrize("last", [OUT_OF_QUOTA, trial("error", ErrorCode.SOURCE_UNREADABLE, calls=0)])
def test_trials_stop_when_the_model_cannot_be_asked(last):
    assert settle(Trials(n=5), [PASS, last]) == (Verdict.ERROR, last.error_code)


def test_a_failure_that_is_already_certain_stands_when_the_model_cannot_be_asked():
    assert settle(Trials(n=5), [FAIL, OUT_OF_QUOTA]) == FAILED
    assert settle(Trials(n=5, pass_rate=0.8), [FAIL, OUT_OF_QUOTA]) == (Verdict.ERROR, ErrorCode.USAGE_LIMIT_REACHED)
