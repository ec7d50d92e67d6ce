"""What the agent is told: the system prompt, and the test to carry out."""

import json
from collections import Counter

from application.examiner.tools import describe_file
from application.inspections.mentions import MENTIONS
from application.read_context import ReadContext
from application.shared.prompts import prompt_text
from domain.inspections.mention import unescaped
from domain.runs.run import Run
from domain.shared.text import count
from domain.sources.snapshot import HISTORY, Snapshot

PROMPT_VERSION = "examiner-2"
"""Names a file in `prompts/`. A released prompt is never edited: reports and calibrations refer to it."""

_FILES_LISTED = 40


def standing_prompt() -> str:
    return prompt_text(__package__, PROMPT_VERSION)


def assignment(ctx: ReadContext, run: Run, snapshot: Snapshot, turns: int) -> str:
    return f'Carry out the test "{run.request.definition.name}". You have {turns} turns. {the_test(ctx, run, snapshot)}'


def the_test(ctx: ReadContext, run: Run, snapshot: Snapshot) -> str:
    """What both examiners are told of the test and its Sources."""
    definition = run.request.definition
    parts = [
        f"It is now {run.as_of:%Y-%m-%d %H:%M} UTC, which as_of() returns.",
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
        if len(own) <= _FILES_LISTED:
            lines += [f"  {describe_file(file)}" for file in own]
    return "\n".join(lines)
