"""What a release stored opens whole today."""

import shutil
from contextlib import contextmanager
from datetime import datetime, timedelta

import pytest

from tests.compatibility.contents import paths_in
from tests.compatibility.differences import differences
from tests.compatibility.released_store import ReleasedStore
from tests.compatibility.releases import RELEASES, each_release, restored
from tests.compatibility.story import REPEATED
from tests.support.audit import Audit
from tests.support.fixtures import services_with_model
from tests.support.org import UNOWNED
from tests.support.pages import Reader
from tests.support.shell import Shell
from tieout.settings import Settings
from workers.periodic.clean_vault import clean_vault


@contextmanager
def as_it_was_left(release, setup, model):
    """At the time of the recorded answers, when their token worked."""
    recorded = release.read("answers")
    settings = Settings(**setup, prices=recorded["prices"])
    with services_with_model(settings, model) as services:
        services.app.clock.stopped_at = datetime.fromisoformat(recorded["time"])
        store = ReleasedStore(settings, services, recorded["token"], recorded["ai_system"])
        try:
            yield store
        finally:
            store.stop_workers()


# What happened in a release's story, and its auditor's report failed to say.
MISSED_OBSERVATIONS = {
    "0.1.0": [
        'The definition of AT-2 changed: trials was "2 of 2 have to pass", and is empty. The test guarded C-2.',
        "AT-2 gave no verdict from 2026-03-02 09:00 UTC on: 1 run ended in an error. It guards C-2.",
        "The definition of AT-2 changed: the test was archived. The test guarded C-2.",
        'The definition of T-1 changed: lookback was "24h", and is "7d". The test guarded C-2.',
        "The Job J-2 (Hourly) changed: it was removed. T-1 rests on that, and guards C-2.",
    ]
}


def other_answers(release, store):
    recorded = release.read("answers")["answers"]
    given = {url: store.admin.get(url) for url in recorded}
    report = given[store.owner.base + "/observations"]
    missed = MISSED_OBSERVATIONS.get(release.folder.name, [])
    assert [one["message"] for one in report["items"] if one["message"] in missed] == missed
    report["items"] = [one for one in report["items"] if one["message"] not in missed]
    return [found for url in recorded for found in differences(recorded[url], given[url], url)]


@each_release
@pytest.mark.parametrize("kind", ["embedded", "postgres"])
def test_a_released_store_verifies_answers_rebuilds_and_goes_on(release, kind, request, tmp_path, model):
    setup = restored(release, kind, request, tmp_path)
    events = release.events
    [log] = Shell(tmp_path, setup).json("audit", "verify", *release.trust)["logs"]
    assert (log["failures"], log["events"]) == ([], len(events))

    with as_it_was_left(release, setup, model) as store:
        assert other_answers(release, store) == []
        store.services.views.rebuild()
        assert other_answers(release, store) == []

        # By then the sweep takes whatever it believes that no event leads to.
        store.clock.stopped_at += timedelta(days=400)
        store.renew_token()
        clean_vault(store.services)
        store.owner.call("PUT", "/sources/tickets/files/incidents.csv", UNOWNED.encode())
        assert (store.status(), store.run()["verdict"], store.status()) == ("executed", "failed", "not_executed")
        assert store.owner.post("/controls", {"name": "A later one"})["code"] == "C-3"
        assert store.stored_events()[: len(events)] == events
        verified = Audit(store).verify_store({"note": (release.folder / "checkpoint.txt").read_text("utf-8")})
        assert (verified.failures, verified.runs) == ([], log["runs"] + 1)


@each_release
def test_a_released_version_of_an_agent_and_a_chat_are_known_again(release, request, tmp_path, model):
    with as_it_was_left(release, restored(release, "embedded", request, tmp_path), model) as store:
        before, url = len(store.stored_events()), store.owner.items("/agents/support/versions")[0]["settings"]["url"]
        version = {"name": "v1", "kind": "http", "url": url, "model": "bot", "tools": ["refund", "lookup"]}
        store.owner.post("/agents/support/versions", version)
        messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
        assert store.owner.post("/agents/support/chats", {"messages": messages})["new"] == 0
        assert len(store.stored_events()) == before


@each_release
def test_a_released_backup_restores(release, tmp_path, model):
    setup = {"home": tmp_path / "home", "keys_file": shutil.copy(release.keys, tmp_path)}
    Shell(tmp_path, setup)("restore", release.folder / "tieout.backup")
    with as_it_was_left(release, setup, model) as store:
        assert other_answers(release, store) == []


@each_release
def test_a_released_run_of_a_set_shows_what_it_recorded_after_the_set_is_deleted(release, tmp_path, model):
    with as_it_was_left(release, restored(release, "embedded", None, tmp_path), model) as store:
        reader, run = Reader(store.owner), store.owner.get("/test-sets/S-1")["latest"]["id"]
        [proposal] = (one for one in store.owner.items("/proposals") if one["kind"] == "checks")
        assert "Mentions “transfer”" in reader.open(f"~/proposals/{proposal['id']}").text
        store.owner.post(f"/proposals/{proposal['id']}/approve-parts", {"parts": [1]})
        assert store.owner.get(f"~/set-runs/{run}/results/1")["changed_since"] == ["checks"]
        store.owner.call("DELETE", "/test-sets/S-1")
        text = reader.open(f"~/sets/S-1/tests/1?run={run}").text
        assert "By cash." in text and "Failed Mentions transfer" in text and "Mentions bank" not in text


@pytest.mark.parametrize("release", RELEASES[1:], ids=str)
def test_what_a_release_remembered_beside_its_events_is_still_read(release, tmp_path, model):
    with as_it_was_left(release, restored(release, "embedded", None, tmp_path), model) as store:
        reader = Reader(store.owner)
        docs = reader.open("~/sources").page.find("a", string="docs").find_parent("tr")
        assert docs.select_one('[data-heading="Last preview"] time')
        assert "The log and its evidence, checked by" in reader.open("~/audit/export").text
        before = len(store.stored_events())
        assert store.owner.post(**REPEATED, expect=201)["name"] == REPEATED["body"]["name"]
        assert len(store.stored_events()) == before


@pytest.mark.parametrize("release", RELEASES[1:], ids=str)
def test_a_release_left_an_event_of_each_type_that_it_had(release):
    assert release.event_types == {one["name"] for one in release.read("asyncapi")["components"]["messages"].values()}


@each_release
def test_a_released_bundle_verifies(release, shell):
    [log] = shell.json("audit", "verify", release.folder / "bundle.zip", *release.trust)["logs"]
    assert (log["failures"], log["warnings"]) == ([], [])
    assert all(log[counted] for counted in ("runs", "checks", "conversations", "effects", "erased_count"))


@each_release
def test_a_release_holds_no_path_of_a_machine(release):
    assert paths_in(release) == {}
    assert any("vault's" in place for place in paths_in(release, "may overturn")), "it looks inside the vault"


@pytest.mark.parametrize(
    ("given", "differs"),
    [
        ({"a": [{"b": 1, "new": 2}], "new": 3}, False),
        *(({"a": changed}, True) for changed in ([], [{}], [{"b": 2}], [{"b": True}], [{"b": 1}] * 2, None)),
    ],
)
def test_an_answer_may_only_gain_fields(given, differs):
    assert bool(list(differences({"a": [{"b": 1}]}, given, ""))) is differs
