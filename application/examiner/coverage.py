"""What was and was not read, and how the evidence compares with that of the run before."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from domain.runs.finding import EachResult, EveryResult, Finding, SqlResult, ValueResult, check_of
from domain.runs.report import Coverage, Examination, FileNote, Listing
from domain.sources.snapshot import File, Form, Snapshot

_LISTED = 200


def coverage_of(snapshot: Snapshot, covered: set[str], opened: set[str]) -> Coverage:
    def listing(files: list[File]) -> Listing:
        notes = (
            FileNote(path=file.path, sha256=file.sha256, reason=file.problem or file.caution, encoding=file.encoding)
            for file in files[:_LISTED]
        )
        return Listing(count=len(files), files=tuple(notes))

    others = [file for file in snapshot.files if file.text and file.path not in covered]
    by_encoding = defaultdict(list)
    for file in snapshot.files:
        if file.encoding and (name := file.other_encoding) and (file.path in covered or file.path in opened):
            by_encoding[name].append(file)
    return Coverage(
        files=len(snapshot.files),
        covered=listing([file for file in snapshot.files if file.path in covered]),
        explored=listing([file for file in others if file.path in opened]),
        not_opened=listing([file for file in others if file.path not in opened]),
        unread=listing([file for file in snapshot.files if file.has_gaps]),
        skipped=listing([file for file in snapshot.files if file.form is Form.SKIPPED]),
        revisions={source.name: source.revision for source in snapshot.sources if source.revision},
        left_out=tuple(path for source in snapshot.sources for path in source.left_out),
        encodings={name: listing(files) for name, files in by_encoding.items()},
    )


def evidence_digest(snapshot: Snapshot, covered: set[str]) -> str | None:
    lines = [f"{file.sha256}  {file.path}\n" for file in snapshot.files if file.path in covered]
    return hashlib.sha256("".join(lines).encode()).hexdigest() if lines else None


def unchanged_since(digest: str | None, before: Examination | None) -> datetime | None:
    return before.evidence_since if digest and before and before.evidence_sha256 == digest else None


def sql_results(findings: Sequence[Finding]) -> dict[str, SqlResult]:
    """The results of SQL checks, keyed by the check's JSON."""
    results = (result for finding in findings for result in finding.evidence)
    return {
        check_of(result).model_dump_json(): result
        for result in results
        if isinstance(result, EveryResult | ValueResult | EachResult)
    }


def dropped_populations(findings: Sequence[Finding], before: Sequence[Finding]) -> Iterator[str]:
    now, then = sql_results(findings), sql_results(before)
    rows_then = {name: rows for result in then.values() for name, rows in result.table_rows.items()}
    for check, result in now.items():
        earlier = getattr(then.get(check), "population", None) or 0
        if isinstance(result, EveryResult) and result.population is not None and result.population < earlier:
            yield f"The population dropped from {earlier:,} to {result.population:,} rows: {result.rows}"
            continue
        if isinstance(result, EachResult) and result.population is not None and result.population < earlier:
            where = result.rows or result.path
            yield f"The population dropped from {earlier:,} to {result.population:,} items: {where}"
            continue
        for name, rows in result.table_rows.items():
            if rows < rows_then.get(name, 0):
                yield f"The population of {name} dropped from {rows_then[name]:,} to {rows:,} rows."


def neighbours(snapshot: Snapshot, covered: set[str]) -> list[str]:
    """The other files in the folders of the covered ones."""
    others = [file.path for file in snapshot.files if file.path not in covered and not file.is_open_archive]
    folders = {path.rpartition("/")[0] for path in covered} if others else set()
    return [path for path in others if path.rpartition("/")[0] in folders]


def new_neighbours(neighbours: Sequence[str], before: Snapshot) -> Iterator[str]:
    known = {file.path for file in before.files}
    if new := [path for path in neighbours if path not in known]:
        more = f", and {len(new) - 10:,} more" if len(new) > 10 else ""
        yield f"New files stand beside the covered ones, and no evidence covers them: {', '.join(new[:10])}{more}."
