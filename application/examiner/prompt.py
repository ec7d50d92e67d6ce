"""What the agent is told: the system prompt, and the test to carry out."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from application.examiner.each.earlier import earlier_checks
from application.examiner.tools import describe_file
from application.inspections.mentions import MENTIONS
from application.read_context import ReadContext
from application.shared.prompts import prompt_text
from domain.inspections.mention import unescaped
from domain.runs.run import Run
from domain.shared.text import count
from domain.sources.snapshot import HISTORY, File, Snapshot

PROMPT_VERSION = "examiner-3"
"""Names a file in `prompts/`. A released prompt is never edited: reports and calibrations refer to it."""

_FILES_LISTED = 40
_FOLDER_DEPTH = 3


def standing_prompt() -> str:
    return prompt_text(__package__, PROMPT_VERSION)


def assignment(ctx: ReadContext, run: Run, snapshot: Snapshot, turns: int) -> str:
    task = f'Carry out the test "{run.request.definition.name}". You have {turns} turns. {the_test(ctx, run, snapshot)}'
    earlier = "\n".join(earlier_checks(ctx, run)).replace("</", "<\\/")
    return f"{task}\n\n<earlier_checks>\n{earlier}\n</earlier_checks>" if earlier else task


def the_test(ctx: ReadContext, run: Run, snapshot: Snapshot) -> str:
    """What both examiners are told of the test and its Sources."""
    definition = run.request.definition
    parts = [
        f"It is now {run.as_of:%Y-%m-%d %H:%M} UTC, which as_of() returns.",
        *_the_period(run),
        f"<test_objective>\n{unescaped(definition.objective)}\n</test_objective>",
        f"<pass_criteria>\n{unescaped(definition.pass_criteria)}\n</pass_criteria>",
    ]
    mentioned = ctx.content(run.request.mentions) if run.request.mentions else None
    if mentioned:
        lines = [
            f"@{thing.code} is the {thing.kind} {json.dumps(thing.content, ensure_ascii=False)}"
            for thing in MENTIONS.validate_json(mentioned)
        ]
        parts.append("<mentions>\n" + "\n".join(lines) + "\n</mentions>")
    return "\n\n".join([*parts, f"<sources>\n{_overview(snapshot)}\n</sources>"])


def _the_period(run: Run) -> Iterator[str]:
    if (period := run.request.period) is None:
        return
    so_far = " It has not ended, so test it up to now." if run.as_of < period.end else ""
    yield (
        f"The period under test is {period.words}: from {period.start:%Y-%m-%d %H:%M} UTC, which period_start() "
        f"returns, to just before {period.end:%Y-%m-%d %H:%M} UTC, which period_end() returns.{so_far}"
    )


def _overview(snapshot: Snapshot) -> str:
    lines = []
    for source in snapshot.sources:
        own = [file for file in snapshot.files if file.path.startswith(f"{source.name}/")]
        forms = ", ".join(f"{number:,} {form}" for form, number in Counter(file.form for file in own).most_common())
        lines.append(f"Source {source.name}: {count(len(own), 'file')}" + (forms and f" ({forms})"))
        if source.options.empty_values:
            lines.append(f"  In its tables these are NULL: {json.dumps(source.options.empty_values)}")
        if source.revision:
            lines.append(f'  At the commit {source.revision}. Its history is the table "{source.name}/{HISTORY}"')
        if source.left_out:
            lines.append(f"  Left out by its settings: {', '.join(source.left_out[:10])}")
        lines += [f"  {line}" for line in (map(describe_file, own) if len(own) <= _FILES_LISTED else _some_of(own))]
    return "\n".join(lines)


def _some_of(files: list[File]) -> Iterator[str]:
    """The first files of each folder and suffix, so that a lone register shows beside hundreds of contracts."""
    kinds: dict[tuple[str, str], list[File]] = defaultdict(list)
    for file in files:
        path = PurePosixPath(file.path)
        kinds["/".join(path.parent.parts[:_FOLDER_DEPTH]), path.suffix.lower()].append(file)
    listed = sorted(kinds, key=lambda kind: (kind[0].count("/"), -len(kinds[kind])))[:_FILES_LISTED]
    each = _FILES_LISTED // len(listed)
    for folder, suffix in sorted(listed):
        alike = kinds.pop((folder, suffix))
        yield from map(describe_file, alike[:each])
        if more := len(alike[each:]):
            yield f"… and {count(more, f'more {suffix} file' if suffix else 'more file')} under {folder}/"
    if rest := sum(map(len, kinds.values())):
        yield f"… and {count(rest, 'more file')} of other folders or suffixes"
    yield "`list_files` gives them all."
