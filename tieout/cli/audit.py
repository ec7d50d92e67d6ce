"""`tieout audit`, `export` and `keys`."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO

from adapters.formats.decoding import decode_whole
from adapters.formats.readers import FileReaders
from adapters.keys import rotate_keys
from adapters.sql.engine import DuckSql
from application.ai_systems.queries import id_by_name
from application.audit import queries as audit_queries
from application.audit.bundle import writer
from application.audit.verification import verify as verification_verify
from application.audit.verification.authenticity import Trust
from application.audit.verification.reperform import CheckEngine
from application.audit.verification.result import Verification
from application.exports.commands import order_export
from application.exports.queries import make_export
from application.exports.schemas import MEDIA_TYPES, ExportOrder
from application.operations.commands import catch_up_views
from application.ports.files import Unreadable
from application.ports.groups import BundlePorts, ExportPorts, VerificationPorts
from application.shared.inputs import validate
from domain.audit.signed_note import MAX_NOTE_BYTES, Checkpoint, Note, VerifierKey
from domain.shared.errors import Invalid, Tampered, at
from domain.shared.text import count
from tieout.cli.session import opened, operating
from tieout.cli.terminal import say, tell
from tieout.settings import load_settings

_KINDS = {
    "tampered": "TAMPERED",
    "not_reproducible": "NOT REPRODUCIBLE on this engine version",
    "effect_missing": "EFFECT MISSING",
    "unproved": "NOT PROVED",
}


def print_key() -> None:
    with operating() as (services, actor):
        say(services.app.execute(actor, audit_queries.get_keys, signer=services.signer).key)


def print_checkpoint() -> None:
    with operating() as (services, actor):
        # Write raw bytes: the terminal's encoding or line endings would invalidate the signature.
        os.write(1, services.app.execute(actor, audit_queries.get_checkpoint, signer=services.signer).note.encode())


def rotate() -> None:
    path = load_settings().keys_path
    say(f"Added the key {rotate_keys(path)} to {path}. Back the file up, and give it to every process of this store.")
    say("`tieout audit key` prints the new verifier key. The earlier ones go on signing too.")


@contextmanager
def _writing(path: Path) -> Iterator[IO[bytes]]:
    """The file appears only once it is whole, and only its owner can read it."""
    try:
        if path.is_dir():
            raise Invalid(f"{path} is a folder. Name a file.")
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            (draft := Path(folder, "draft")).touch(0o600)
            with draft.open("wb") as file:
                yield file
            draft.replace(path)
    except OSError as error:
        raise Invalid(f"{path} cannot be written: {error.strerror}.") from None


def export_bundle(path: Path, ai_system: str | None, earlier: list[Path], **scope: str | None) -> None:
    sizes = [Checkpoint.parse(_checkpoint(file).text).size for file in earlier]
    order = validate(writer.BundleOrder, {**scope, "earlier_sizes": sizes})
    with _writing(path) as file, operating() as (services, actor):
        # Do this first: if the log was altered, its error names the event, and the views' error would not.
        audit_queries.signed_head(actor.organization, signer=services.signer)
        catch_up_views(services.app)
        if ai_system:
            order = order.model_copy(update={"ai_system": id_by_name(services.app.read_context(actor), ai_system)})
        export = services.app.execute(actor, writer.order_bundle, order, signer=services.signer)
        bundled = writer.write_bundle(services.app, actor, order, export, file, ports=services.ports(BundlePorts))
    for name in list(bundled.lost.values())[:20]:
        tell(f"Warning: the vault has lost or altered {name}, so this bundle will not verify.")
    if not bundled.runs:
        tell(f"Warning: {order.no_run_notice}")
    say(f"Wrote {count(bundled.events, 'event')} and {count(len(bundled.files), 'file')} of evidence to {path}.")


def export_file(content: str, path: Path, ai_system: str, **more: str | None) -> None:
    if (suffix := path.suffix[1:].lower()) not in MEDIA_TYPES:
        raise Invalid(f"The file's name gives the format, so end it in .{' or .'.join(MEDIA_TYPES)}.")
    order = validate(ExportOrder, {"content": content.replace("-", "_"), "format": suffix, **more})
    with _writing(path) as file, operating() as (services, actor):
        catch_up_views(services.app)
        system = id_by_name(services.app.read_context(actor), ai_system)
        services.app.execute(actor, order_export, system, order)
        export = services.app.query(actor, make_export, system, order, ports=services.ports(ExportPorts))
        file.write(export.content)
    if export.notice:
        tell(f"Warning: {export.notice}")
    say(f"Wrote {path}.")


def _saved_text(path: Path, member: str) -> str:
    """Read a saved key or checkpoint, in any encoding, either as bare text or as `member` of the JSON it came in."""
    try:
        with path.open("rb") as file:
            text = decode_whole(file.read(4 * MAX_NOTE_BYTES))
    except (OSError, Unreadable) as error:
        raise Invalid(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    with suppress(ValueError, LookupError, AttributeError, TypeError, RecursionError):
        held = json.loads(text)
        text = str(held.get("data", held)[member])
    return "".join(f"{line.strip()}\n" for line in text.strip().split("\n"))


def _checkpoint(path: Path) -> Note:
    with at("--checkpoint"):
        note = Note.parse(_saved_text(path, "note"))
        Checkpoint.parse(note.text)
    return note


def _key(given: str) -> VerifierKey:
    with at("--key"):
        return VerifierKey.parse((_saved_text(Path(given), "key") if os.path.exists(given) else given).strip())  # noqa: PTH110


def verify(bundle: Path | None, keys: list[str], earlier: list[Path], as_json: bool) -> int:
    trust = Trust(list(map(_key, keys)), list(map(_checkpoint, earlier)))
    results = [_verify_bundle(bundle, trust)] if bundle else _verify_store(trust)
    verified = all(result.verified for result in results)
    if as_json:
        print(json.dumps({"verified": verified, "logs": [one.model_dump(mode="json") for one in results]}, indent=2))
    for result in results:
        for warning in result.warnings:
            tell(f"Warning: {warning}")
        if not as_json:
            _print(result)
    return int(not verified)


def _verify_bundle(bundle: Path, trust: Trust) -> Verification:
    with tempfile.TemporaryDirectory() as scratch, closing(DuckSql(Path(scratch), 1)) as sql:
        engine = CheckEngine(sql, FileReaders(Path(scratch)), load_settings().query_timeout_seconds)
        return verification_verify.verify_bundle(bundle, trust, engine)


def _verify_store(trust: Trust) -> list[Verification]:
    settings = load_settings()
    if not settings.database_url and not settings.keys_path.exists():
        raise Invalid(f"There is no store in {settings.folder}. Name a bundle to verify, or set TIEOUT_HOME.")
    with opened() as services:
        if not (
            results := verification_verify.verify_store(services.app, trust, ports=services.ports(VerificationPorts))
        ):
            raise Tampered("The store holds no events. If it ever had some, they are gone.")
        return results


def _print(result: Verification) -> None:
    for erased in result.erased:
        say(f"  {erased}")
    for failure in result.failures:
        say(f"{_KINDS[failure.kind]}: {failure.where}. {failure.message}", "red")
    if unlisted := result.failure_count + result.erased_count - len(result.failures) - len(result.erased):
        say(f"  … and {unlisted:,} more")
    if not result.verified:
        say(
            f"Not verified: {count(result.failure_count, 'failure')}" + (result.origin and f" in {result.origin}"),
            "red",
        )
        return
    say(f"Verified: {result.origin}", "green")
    if result.period:
        say(f"  For the period {result.period.words}")
    say(f"  {result.events:,} of {count(result.size, 'event')}, signed by {result.key}")
    say(f"  {count(result.files, 'file')} with the digests in the log; {result.erased_count:,} erased")
    say(f"  {count(result.runs, 'verdict')} derived again; checks and readings re-performed: {result.checks:,}")
    if result.conversations:
        say(f"  {count(result.conversations, 'conversation')} graded again")
    say(f"  {count(result.effects, 'failed run')} with the due effect on Controls")
