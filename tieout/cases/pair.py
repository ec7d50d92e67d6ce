"""Two cases that differ by one planted fact, and the ways of writing their files."""

import csv
import io
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Row = dict[str, Any]


class Twins(NamedTuple):
    good: str | bytes
    bad: str | bytes


@dataclass(frozen=True, kw_only=True)
class Pair:
    """Only the file at `path` has two forms, so nothing else that the agent sees can give the label away."""

    objective: str
    pass_criteria: str
    shared: Mapping[str, str | bytes] = field(default_factory=dict)
    path: str
    twins: Twins
    why_good: str
    why_bad: str
    bad_verdict: Literal["failed", "error"] = "failed"


def with_cell(render: Callable[[Sequence[Row]], str | bytes], rows: Sequence[Row], row: Row, **bad: object) -> Twins:
    return Twins(render(rows), render([other | bad if other is row else other for other in rows]))


def with_passage(text: str, good: str, bad: str) -> Twins:
    """The text has `good` in it once, and the bad twin has `bad` in its place."""
    before, after = text.split(good)
    return Twins(text, before + bad + after)


def as_csv(rows: Sequence[Row], delimiter: str = ",") -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_json(content: object) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def as_json_lines(rows: Sequence[Row]) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def as_yaml(key: str, rows: Sequence[Row]) -> str:
    """By hand, since a library's line breaks and quoting may change with its version."""
    lines = [f"{key}:"]
    for row in rows:
        lines += [
            f"  {' ' if index else '-'} {name}: {json.dumps(row[name], ensure_ascii=False)}"
            for index, name in enumerate(row)
        ]
    return "\n".join(lines) + "\n"


def as_markdown(title: str, preamble: str, sections: Mapping[str, str]) -> str:
    return f"# {title}\n\n{preamble}\n" + "".join(f"\n## {heading}\n\n{text}\n" for heading, text in sections.items())
