from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.exceptions.exception_list import FollowedCheck, Seen
from domain.exceptions.following import CLOSED_KEPT_FOR, Fate, Following, Sighting
from domain.exceptions.keys import exception_id, key_digest, number_in
from domain.runs.audit_period import AuditPeriod
from tests.support.given import SUBJECT, minute


def check(digest="a", criterion="Rule", key=("id",)):
    return FollowedCheck(criterion=criterion, digest=digest, key=key)


def saw(keys, fate=Fate.HOLDS, **more):
    return Sighting(check(**more), [Seen(key={"id": one}) for one in keys], lambda gone: [fate] * len(gone))


class Runs:
    def __init__(self):
        self.entries, self.checks, self.numbered, self.now = [], [], 0, minute(0)

    def next(self, *sightings):
        following = Following(self.now, 30, self.entries, self.checks, self.numbered, by_procedure=True)
        self.entries = following.see(sightings, are_all_checks=True)
        self.numbered, self.counts = following.numbered, following.counts
        return [(one.number, str(one.change)) for one in self.entries]


def test_a_key_is_the_same_whatever_type_its_column_is_read_as():
    assert key_digest({"ID": 17}) == key_digest({"id": 17.0}) == key_digest({"id": "17"})
    others = [
        {"id": "017"},
        {"id": None},
        {"id": "null"},
        {"id": 17},
        {"no": 17},
        {"a": "x", "b": ""},
        {"a": "", "b": "x"},
    ]
    assert len(set(map(key_digest, others))) == len(others)


def test_an_id_gives_its_number_back():
    assert [number_in(exception_id(SUBJECT, n)) for n in (1, 999_999_999)] == [1, 999_999_999]


@pytest.mark.parametrize(
    ("edit", "is_the_same"),
    [({"criterion": "Other"}, True), ({"digest": "b"}, True), ({"digest": "b", "key": ("id", "day")}, False)],
)
def test_an_edited_check_keeps_its_exceptions_while_it_keeps_its_key(edit, is_the_same):
    (runs := Runs()).next(saw("x"))
    assert runs.next(saw("x", **edit)) == ([(1, "still_open")] if is_the_same else [(1, "check_changed"), (2, "new")])


def test_two_checks_with_one_key_keep_their_own_exceptions_in_any_order():
    (runs := Runs()).next(saw("x"), saw("x", digest="b", criterion="Other"))
    assert runs.next(saw("", digest="b", criterion="Other"), saw("x")) == [(1, "still_open"), (2, "fixed")]


def test_rows_with_one_key_are_an_exception_each():
    assert (runs := Runs()).next(saw("xx")) == [(1, "new"), (2, "new")]
    assert runs.next(saw("x")) == [(1, "still_open"), (2, "fixed")]


def test_a_closed_exception_is_forgotten_after_400_days_and_its_number_is_not_used_again():
    (runs := Runs()).next(saw("x"))
    runs.next(saw(""))
    runs.now += CLOSED_KEPT_FOR + timedelta(seconds=1)
    assert runs.next(saw("x")) == [(2, "new")]


@given(st.lists(st.tuples(st.text("abc", max_size=4), st.sampled_from(Fate)), max_size=6))
def test_every_exception_is_counted_once_and_none_that_was_seen_is_closed(history):
    runs = Runs()
    for keys, fate in history:
        was_open = sum(one.change.is_open for one in runs.entries)
        runs.next(saw(keys, fate))
        counts, still_open = runs.counts, [one for one in runs.entries if one.change.is_open]
        assert was_open == counts["still_open"] + counts["fixed"] + counts["left_population"]
        assert len(still_open) == counts["new"] + counts["back_again"] + counts["still_open"] >= len(keys)
        assert fate is Fate.UNKNOWN or len(still_open) == len(keys)
        assert len({one.number for one in runs.entries}) == len(runs.entries)


@pytest.mark.parametrize(
    ("found", "missing", "last"),
    [
        ([(7, 1), (8, 1)], [(8, 1)], (7, 1)),
        ([(7, 1), (9, 1)], [(7, 2)], (9, 1)),
        ([(7, 3)], [(8, 1), (7, 1), (10, 1)], (9, 1)),
        ([(7, 3), (8, 1)], [(8, 2)], (1, 12)),
    ],
)
def test_an_exception_is_closed_once_each_period_in_which_it_was_found_has_been_tested_again(found, missing, last):
    def run(keys, months):
        return runs.next(replace(saw(keys), period=AuditPeriod.of_months(2026, *months)))

    runs = Runs()
    for months in found:
        run(["A"], months)
    assert [run([], months) for months in missing] == [[(1, "still_open")]] * len(missing)
    assert run([], last) == [(1, "fixed")]
