import hmac
import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from hashlib import sha256
from uuid import UUID, uuid4

import pytest
from eventsourcing.persistence import ConnectionPoolClosedError

from adapters.event_store.sqlite_recorder import SQLiteRecorder
from adapters.keys import create_keys, read_keys
from application.actor import Actor
from application.identity.queries import actor_names, local_operator
from application.retention.vault_cleanup import sweep_orphans
from domain.ai_systems.ai_system import AISystem, AISystemCreated
from domain.shared.errors import Invalid, Tampered, TooLarge
from domain.shared.event import Reference
from projections.catalog import PROJECTIONS
from tests.support.audit import sql
from tests.support.org import EVERY_OWNED
from tests.support.scripted_model import finding, submit
from tieout.bootstrap import open_services
from tieout.settings import Settings


def new_system(services, name="A name"):
    uow = services.app.unit_of_work(Actor(uuid4()))
    uow.start(AISystem, uuid4(), AISystemCreated(name=name, owner=uuid4()))
    return uow.events


def test_each_row_has_an_hmac_over_the_previous_one_and_its_bytes(org):
    keys, previous = read_keys(org.settings.keys_path), {}
    org.new_organization()
    for organization, state, key_id, mac in sql(
        org, "log", "select organization_id, state, key_id, mac from tieout_events"
    ):
        assert mac == hmac.digest(keys.derive(key_id, "log"), previous.get(organization, b"") + state, "sha256")
        previous[organization] = mac
    assert len(previous) == 2
    assert org.settings.keys_path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("statement", ["update tieout_events set topic = 'x'", "delete from tieout_events"])
def test_the_database_refuses_to_change_events(org, statement):
    with pytest.raises(sqlite3.IntegrityError, match="never changed"):
        sql(org, "log", statement)


def test_readers_hold_a_rows_columns_against_its_bytes(org):
    moved = uuid4()
    sql(
        org,
        "log",
        "drop trigger tieout_events_no_update",
        f"update tieout_events set originator_id = '{moved.hex}' where seq = 1",
    )
    with pytest.raises(Tampered):
        org.services.app.repository.find(moved)


def test_an_event_is_one_line_of_at_most_256_kib(org):
    log = org.services.log
    events = new_system(org.services, "a\u2028b\nc")
    org.services.app.save(*events)
    (line,) = log.stored(events[0].organization, 0, 9)
    assert (len(line.decode().splitlines()), json.loads(line)["data"]["name"]) == (1, "a\u2028b\nc")
    head = log.head()
    with pytest.raises(TooLarge):
        org.services.app.save(*new_system(org.services), *new_system(org.services, "x" * 2**18))
    assert log.head() == head


def test_an_append_that_is_repeated_after_a_lost_acknowledgement_is_no_conflict(org):
    events = new_system(org.services)
    org.services.app.save(*events)
    org.services.app.save(*events)
    assert len(org.services.app.repository.history(events[0].subject)) == 1


def test_no_store_holds_evidence_or_peoples_details_in_the_clear(org):
    org.add_test()
    org.run()
    stored = b"".join(path.read_bytes() for path in org.settings.home.rglob("*") if path.is_file())
    assert b"Incidents are owned" in stored
    assert not [text for text in ("INC-2", "admin@example.com", org.admin.token) if text.encode() in stored]


def test_equal_content_is_stored_once_per_organization_under_a_salted_digest(org):
    vault, organization, large = org.services.vault, uuid4(), bytes(range(256)) * 3000
    first, again, empty = vault.put(organization, [large, large, b""])
    assert first == again == vault.put(organization, [large])[0]
    assert vault.put(uuid4(), [large])[0].sha256 != first.sha256
    assert list(vault.get([first, empty, Reference("gone", "")])) == [large, b"", None]
    salt, content = vault.open_salted(first)
    assert sha256(salt + content.read()).hexdigest() == first.sha256


def test_the_sweep_takes_orphans_and_nothing_that_an_event_leads_to(org, model):
    model.play(submit(finding("not_met", EVERY_OWNED)))
    org.add_test(procedure=[])
    org.run()
    org.stop_workers()
    organization = UUID(org.admin.get("/organization")["id"])
    orphan, reused = org.services.vault.put(organization, [b"an orphan", b"wanted again"])
    assert (
        sweep_orphans(
            org.services.app,
            deliveries=org.services.deliveries,
            log=org.services.log,
            positions=org.services.positions,
            vault=org.services.vault,
        )
        == 0
    )
    org.clock.ahead = timedelta(days=3)
    org.services.vault.put(organization, [b"wanted again"])
    assert (
        sweep_orphans(
            org.services.app,
            deliveries=org.services.deliveries,
            log=org.services.log,
            positions=org.services.positions,
            vault=org.services.vault,
        )
        == 1
    )
    assert list(org.services.vault.get([orphan, reused])) == [None, b"wanted again"]


def test_views_that_are_deleted_or_of_another_version_are_rebuilt(org, monkeypatch):
    org.add_test()
    before = org.owner.items("/tests")
    sql(org, "views", "update view_tests set name = 'wrong'", "drop table view_controls")
    newer = tuple(replace(one, version=99) if one.name == "tests" else one for one in PROJECTIONS)
    monkeypatch.setattr("tieout.stores.PROJECTIONS", newer)
    with open_services(org.settings):
        assert (org.owner.items("/tests"), len(org.owner.items("/controls"))) == (before, 1)


def test_a_store_refuses_to_open_without_its_keys_or_in_an_older_release(tmp_path):
    def reopen():
        with open_services(Settings(home=tmp_path)) as services:
            return local_operator(services.app)

    operator = reopen()
    kept = (tmp_path / "keys.json").rename(tmp_path / "kept")
    with pytest.raises(Invalid, match="Restore it from a backup"):
        reopen()
    create_keys(tmp_path / "keys.json")
    with pytest.raises(Invalid, match="another store"):
        reopen()
    kept.replace(tmp_path / "keys.json")
    assert reopen() == operator
    with closing(sqlite3.connect(tmp_path / "vault.sqlite", isolation_level=None)) as connection:
        connection.execute("update vault_store set version = 99")
    with pytest.raises(Invalid, match="later release"):
        reopen()


def test_lists_that_cannot_be_filled_from_a_damaged_log_say_so(org):
    sql(org, "views", "delete from view_progress")
    sql(
        org,
        "log",
        "drop trigger tieout_events_no_update",
        f"update tieout_events set originator_id = '{uuid4().hex}' where seq = 1",
    )
    with open_services(org.settings) as services, pytest.raises(Tampered), services.app.views.reading():
        pass


def test_one_persons_damaged_details_leave_the_names_of_the_others(org):
    org.member("viewer")
    ctx = org.services.app.read_context(Actor(UUID(org.admin.get("~/organization")["id"])))
    damaged, *others = ctx.organization.people.values()
    sql(org, "vault", f"update vault_chunks set sealed = zeroblob(60) where id = '{damaged.details.id}'")
    name = actor_names(ctx)
    assert others
    assert all(name(str(one.id)) != "Nobody" for one in others)
    with pytest.raises(Tampered):
        name(str(damaged.id))


def test_a_run_of_messages_is_found_in_the_log_with_one_read_and_an_altered_one_is_not(org, monkeypatch):
    log, reads = org.services.log, []
    lines = log.stored(UUID(org.admin.get("/organization")["id"]), 0, 50)
    select = log.recorder.select_sealed
    monkeypatch.setattr(log.recorder, "select_sealed", lambda *asked: reads.append(asked) or select(*asked))
    assert [log.recognize(line).seq for line in lines] == list(range(1, len(lines) + 1))
    assert log.recognize(lines[1] + b" ") is None
    assert len(reads) == 1 < len(lines)


def test_closing_the_log_leaves_a_read_under_way_its_connection(tmp_path):
    recorder, rows = SQLiteRecorder(tmp_path / "log.sqlite"), []
    with pytest.raises(ConnectionPoolClosedError), recorder.datastore.transaction(commit=False) as cursor:
        recorder.close()
        cursor.execute("select count(*) from tieout_events")
        rows += map(tuple, cursor.fetchall())
    assert rows == [(0,)]
