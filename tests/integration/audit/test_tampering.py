"""One change, anywhere in a bundle or a store, by someone without the key."""

import json
import shutil
from contextlib import ExitStack
from hashlib import sha256
from uuid import uuid4

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given, settings
from hypothesis import strategies as st

from application.audit.bundle import layout
from application.audit.verification.authenticity import Trust
from application.audit.verification.verify import verify_bundle, verify_store
from application.ports.groups import VerificationPorts
from domain.audit.merkle import leaf_hash, root_of
from domain.audit.signed_note import Checkpoint, Note, VerifierKey
from tests.support.audit import Audit, pack, sql, unlock
from tests.support.fixtures import services_with_model
from tests.support.org import OWNED, Org
from tieout.settings import Settings
from workers.periodic.sign_checkpoints import publish_checkpoints

ROW = "originator_id, originator_version, topic, state, organization_id, seq, key_id, mac"
SIGNED = ("checkpoint", "manifest.json", "manifest.sig")


@pytest.fixture(scope="module")
def audit(tmp_path_factory, model_server):
    folder = tmp_path_factory.mktemp("audit")
    options = Settings(home=folder / "home", folder_roots=[folder / "files"])
    with ExitStack() as stack:
        org = Org(options, stack.enter_context(services_with_model(options, model_server)), folder / "files")
        audit = Audit(org)
        org.add_test()
        audit.earlier = audit.checkpoint()
        org.run()
        org.restore()
        org.write(OWNED)
        org.run()
        org.stop_workers()
        part = {"ai_system": org.owner.base.split("/")[-1], "earlier_sizes": [audit.earlier["size"]]}
        audit.bundles = [audit.export(), audit.export(**part)]
        audit.latest = audit.checkpoint()
        unlock(org)
        yield audit


def changed(data, items, new):
    """The items after one drop, swap, insertion or cut."""
    items = list(items)
    at, other = (data.draw(st.integers(0, len(items) - 1)) for _ in range(2))
    match data.draw(st.sampled_from(["drop", "swap", "insert", "repeat", "truncate"])):
        case "swap" if items[at] != items[other]:
            items[at], items[other] = items[other], items[at]
        case "insert":
            items.insert(at, new)
        case "repeat":
            items.insert(at, items[other])
        case "truncate":
            del items[at:]
        case _:
            del items[at]
    return items


def flipped(data, content):
    at = data.draw(st.integers(0, len(content) - 1))
    return content[:at] + bytes([content[at] ^ 1 << data.draw(st.integers(0, 7))]) + content[at + 1 :]


def signed_anew(files, **claims):
    """All that a forger can make agree again, with a key of their own."""
    head = Checkpoint.parse(Note.parse(files["checkpoint"].decode()).text)
    private = Ed25519PrivateKey.from_private_bytes(bytes(32))
    key = VerifierKey(head.origin, private.public_key().public_bytes_raw())

    def sign(text):
        return str(Note(text, ((key.name, key.id + private.sign(text.encode())),))).encode()

    if "events.jsonl" in files:
        lines = files["events.jsonl"].split(b"\n")[:-1]
        head = Checkpoint(head.origin, len(lines), root_of(map(leaf_hash, lines)))
    files = files | {"checkpoint": sign(str(head))}
    manifest = json.loads(files["manifest.json"]) | {"keys": [str(key)], **claims}
    manifest["files"] = {name: sha256(files[name]).hexdigest() for name in manifest["files"]}
    files["manifest.json"] = json.dumps(manifest).encode()
    return files | {"manifest.sig": sign(layout.seal_text(sha256(files["manifest.json"]).hexdigest()))}


def test_untouched_they_verify(audit):
    for result in (*(audit.verify(files, audit.earlier) for files in audit.bundles), audit.verify_store(audit.latest)):
        assert (result.failures, result.runs, result.checks, result.effects) == ([], 2, 2, 1)


@settings(max_examples=300)
@given(st.data())
def test_every_change_to_a_bundle_is_caught(audit, data):
    files = dict(data.draw(st.sampled_from(audit.bundles)))
    name, other = (data.draw(st.sampled_from(sorted(files))) for _ in range(2))
    match data.draw(st.sampled_from(["flip", "flip an event", "lines", "events", "remove", "replace", "add", "sign"])):
        case "flip an event":
            name = next(name for name in files if name in ("events.jsonl", "selection.jsonl"))
            files[name] = flipped(data, files[name])
        case "lines" | "events" as what:
            name = (
                name if what == "lines" else next(name for name in files if name in ("events.jsonl", "selection.jsonl"))
            )
            files[name] = b"".join(changed(data, files[name].splitlines(keepends=True), b"{}\n"))
        case "remove":
            del files[name]
        case "replace" if files[name] != files[other]:
            files[name] = files[other]
        case "add":
            files[f"evidence/{uuid4().hex}"] = files[name]
        case "sign":
            files = signed_anew(files)
        case _:
            files[name] = flipped(data, files[name])
    assert {failure.kind for failure in audit.verify(files).failures} == {"tampered"}


@settings(max_examples=120)
@given(st.data())
def test_every_change_to_the_database_is_caught_by_a_machine_that_has_only_the_key_and_a_checkpoint(audit, data):
    org = audit.org
    store, table, columns = data.draw(
        st.sampled_from([("log", "tieout_events", ROW)] * 2 + [("vault", "vault_chunks", "id, number, sealed")])
    )
    rows = sql(org, store, f"select {columns} from {table} order by rowid")
    at = data.draw(st.integers(0, len(rows) - 1))
    column = data.draw(st.integers(0, len(rows[at]) - 1))
    value, after = rows[at][column], list(rows)
    if store == "log" and data.draw(st.booleans()):
        after = changed(data, rows, (uuid4().hex, *rows[at][1:]))
        if data.draw(st.booleans()):  # With the numbers made to agree.
            after = [(*row[:5], seq, *row[6:]) for seq, row in enumerate(after, 1)]
    elif data.draw(st.booleans()) and store == "vault":
        after[at] = (*rows[at][:2], rows[at - 1][2])
    else:
        other = (
            flipped(data, value)
            if isinstance(value, bytes)
            else value + 1000
            if isinstance(value, int)
            else value[:-1] + "x"
        )
        after[at] = (*rows[at][:column], other, *rows[at][column + 1 :])

    def fill(rows):
        insert = f"insert or replace into {table} ({columns}) values ({', '.join('?' * len(rows[0] if rows else ''))})"
        sql(org, store, "begin", f"delete from {table}", *((insert, row) for row in rows), "commit")
        shutil.rmtree(org.settings.trees_folder, ignore_errors=True)

    try:
        fill(after)
        untouched = sql(org, store, f"select {columns} from {table} order by rowid") == rows
        assert audit.verify_store(audit.latest).verified is untouched
    finally:
        fill(rows)


def test_a_failure_names_the_event_or_the_file(audit):
    files = audit.bundles[0]
    lines = files["events.jsonl"].splitlines(keepends=True)
    seq = next(seq for seq, line in enumerate(lines, 1) if b'"verdict":"failed"' in line)
    for events in (b"".join(lines).replace(b'"verdict":"failed"', b'"verdict":"passed"'), b"".join(lines[: seq - 1])):
        assert [failure.where for failure in audit.verify(files | {"events.jsonl": events}).failures] == [
            f"event {seq}"
        ]
    table = next(name for name in files if name.endswith(".csv"))
    [failure] = audit.verify(files | {table: b"id\n"}).failures
    assert failure.where == f"{table} (tickets/incidents.csv)"


def test_a_forgers_bundle_passes_only_on_its_own_key_and_with_a_warning(audit):
    result = verify_bundle(pack(audit.path, signed_anew(audit.bundles[0])), Trust(), audit.engine)
    assert result.verified and "anyone could have made this bundle" in result.warnings[0]
    assert audit.verify(audit.bundles[0]).warnings == []


def test_a_key_or_checkpoint_of_another_organization_is_named_as_that_and_hides_no_change(audit):
    other = audit.org.new_organization()
    own_id, other_id = str(audit.organization), other.get("/organization")["id"]
    key, note = VerifierKey.parse(other.get("/audit/key")["key"]), other.get("/audit/checkpoint")["note"]

    def failure(files, trust):
        result = verify_bundle(pack(audit.path, files), trust, audit.engine)
        assert not result.verified
        return result.failures[0]

    for files in audit.bundles:
        for trust in (Trust([key]), Trust(audit.trust().keys, [Note.parse(note)])):
            found = failure(files, trust)
            assert found.kind == "unproved" and own_id in found.message and other_id in found.message

        # The origin is changed: in the checkpoint, in the manifest, in all that names it, and signed anew.
        renamed = {name: files[name].replace(own_id.encode(), other_id.encode()) for name in SIGNED}
        forged = [files | {name: renamed[name]} for name in SIGNED] + [files | renamed]
        forged.append(signed_anew(files | {"checkpoint": renamed["checkpoint"]}, organization=other_id))
        for trust in (audit.trust(), Trust([key]), Trust(), Trust([], [Note.parse(audit.earlier["note"])])):
            assert {failure(one, trust).kind for one in forged} == {"tampered"}
        assert failure(files | {"index.html": b"Changed"}, Trust([key])).kind == "tampered"
        changed_origin = Note.parse(audit.earlier["note"].replace(own_id, other_id, 1))
        assert failure(files, Trust([], [changed_origin])).kind == "tampered"

    unknown = VerifierKey(f"tieout/{uuid4()}", key.public)
    [result] = verify_store(audit.org.services.app, Trust([unknown]), ports=audit.org.services.ports(VerificationPorts))
    [found] = result.failures
    assert found.kind == "unproved" and own_id in found.message and unknown.name[7:] in found.message


def test_a_cut_off_tail_is_caught_against_an_earlier_checkpoint_also_once_the_log_has_grown_again(org):
    audit = Audit(org)
    kept = audit.checkpoint()["size"]
    org.add_test()
    org.add_test()
    held = audit.checkpoint()
    unlock(org)
    sql(org, "log", f"delete from tieout_events where seq > {kept}")
    told = audit.verify_store().failures[0].message
    assert "cut or rewritten" in told and str(org.settings.folder) not in told, "subscribers are told this too"

    shutil.rmtree(org.settings.trees_folder)
    assert audit.verify_store().verified, "nothing remembers the tail"
    shorter = audit.export()
    assert audit.verify(shorter).verified
    assert "has been cut" in audit.verify(shorter, held).failures[0].message
    for regrown in (audit.export(), audit.export(since="2020-01-01", earlier_sizes=[held["size"]])):
        assert "not those that the earlier checkpoint" in audit.verify(regrown, held).failures[0].message


def test_an_event_that_is_slipped_in_is_never_signed_and_subscribers_are_told(org):
    audit = Audit(org)
    size = audit.checkpoint()["size"]
    [row] = sql(org, "log", f"select {ROW} from tieout_events where seq = {size}")
    subject = uuid4()
    forged = json.loads(row[3]) | {"seq": str(size + 1), "subject": str(subject)}
    values = (subject.hex, *row[1:3], json.dumps(forged).encode(), row[4], size + 1, *row[6:])
    sql(org, "log", (f"insert into tieout_events ({ROW}) values (?, ?, ?, ?, ?, ?, ?, ?)", values))
    innocent = org.new_organization()
    org.admin.post("/tokens")

    for _ in range(2):
        publish_checkpoints(org.services)
    [refusal] = org.events("audit.")
    assert refusal["type"] == "tieout.audit.checkpoint_refused.v1" and f"Event {size + 1} " in refusal["data"]["reason"]
    assert org.admin.get("/audit/checkpoint", expect=500)["type"] == "urn:tieout:problem:tampered"
    org.admin.post("/audit/bundles", expect=500)
    assert innocent.items("/events")[-1]["type"] == "tieout.audit.checkpoint_signed.v1"
