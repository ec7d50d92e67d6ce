"""A check that reads no table, and only computes with the dates and numbers of its finding's quotes."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from domain.inspections.evidence_checks import Op
from domain.runs.finding import EveryResult, Outcome, QuoteResult, State, Tested, ValueResult, objection
from domain.shared.written_values import Date, dates_in, numbers_in

Computation = EveryResult | ValueResult
Literal = Date | Decimal

_DATE = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)(?:T|\b)|make_date\(\s*(\d+)\s*,\s*(\d+)\s*,\s*(\d+)\s*\)", re.IGNORECASE)
_TIME = re.compile(r"\d+(:\d+)+")
_TEXT = re.compile(r"'([^']*)'")
_TEXT_OR_ASIDE = re.compile(r"""('[^']*')|"[^"]*"|--[^\r\n]*|/\*.*?\*/""", re.DOTALL)
_NAME = re.compile(r"[^\W\d]\w*")
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?")
_FOR_UNITS = {
    Decimal(number) for number in ("0", "1", "2", "7", "12", "24", "60", "100", "365", "365.25", "3600", "86400")
}


def is_a_computation(result: Tested) -> bool:
    was_run = result.state in (State.HOLDS, State.FAILS, State.NO_DATA)
    return isinstance(result, Computation) and was_run and not result.table_rows


def is_redone_by(failed: Tested, evidence: Sequence[Tested], pass_criteria: str) -> bool:
    """A computation may take the place of another whose dates, or else numbers, it keeps, and of nothing else."""
    before, now = (
        {value for one in _computations(results) for value in _literals(_sql_of(one), set()).values()}
        for results in ([failed], evidence)
    )
    own = before - _FOR_UNITS - _values_in(pass_criteria)
    return bool(before and now) and (_dates_among(own) or own) <= now


def objection_with_computations(
    outcome: Outcome, evidence: Sequence[Tested], pass_criteria: str, *, once_failed: bool = False
) -> str | None:
    """As `objection`. A computation stands or falls with its quotes, and is no check that covers a file's rows."""
    quotes = [one.text for one in evidence if isinstance(one, QuoteResult) and one.state is State.HOLDS]
    for result in _computations(evidence):
        if problem := _unquoted(result, quotes, _values_in(pass_criteria)) or _reversed(result):
            return problem
    if problem := objection(outcome, evidence):
        return problem
    return objection(outcome, [one for one in evidence if not is_a_computation(one)], once_failed=once_failed)


def _computations(results: Sequence[Tested]) -> list[Computation]:
    return [one for one in results if isinstance(one, Computation) and is_a_computation(one)]


def _sql_of(result: Computation) -> str:
    """Without comments and quoted names, and without `rows` where `holds` names nothing in it."""
    if isinstance(result, ValueResult):
        parts = [result.sql]
    else:
        names = set(_NAME.findall(result.holds.lower())) - {"true", "false", "not", "and", "or", "is", "null"}
        parts = [result.rows, result.holds] if names & set(_NAME.findall(result.rows.lower())) else [result.holds]
    return " ".join(_TEXT_OR_ASIDE.sub(lambda found: found[1] or " ", part) for part in parts)


def _values_in(text: str) -> set[Literal]:
    return {*dates_in(text), *numbers_in(text)}


def _dates_among(values: Iterable[Literal]) -> set[Date]:
    return {value for value in values if isinstance(value, tuple)}


def _literals(sql: str, preferred: set[Literal]) -> dict[str, Literal]:
    """By how they are written. A date with several readings gets a preferred one."""
    used: dict[str, Literal] = {}
    for found in _DATE.finditer(sql):
        year, month, day = (int(part) for part in found.groups() if part)
        used[found[0]] = year, month, day
    rest = _DATE.sub(" ", sql)
    for text in _TEXT.findall(rest):
        if readings := dates_in(_TIME.sub(" ", text)):
            used[text] = min(readings.intersection(preferred) or readings)
    rest = _TEXT.sub(lambda found: "" if found[1] in used else found[0], rest)
    return used | {number: Decimal(number) for number in _NUMBER.findall(rest)}


def _unquoted(result: Computation, quotes: Sequence[str], of_the_criteria: set[Literal]) -> str | None:
    sql, quoted = _sql_of(result), {value for quote in quotes for value in _values_in(quote)}
    allowed = quoted | of_the_criteria | _FOR_UNITS
    # A text that stands in a quote as it is, such as a date for `strptime`, needs no further look.
    copied = [
        text for text in _TEXT.findall(sql) if re.search(r"\d", text) and any(_has_whole(one, text) for one in quotes)
    ]
    used = _literals(_TEXT.sub(lambda found: "" if found[1] in copied else found[0], sql), allowed)
    threshold: set[Literal] = {abs(Decimal(repr(result.threshold)))} if isinstance(result, ValueResult) else set()
    if missing := [written for written, value in used.items() if value not in allowed]:
        return (
            f"A check that reads no table uses {missing[0]}, which is in none of this finding's quotes, nor in the "
            "Pass Criteria. Quote the passage that gives it, or use the Pass Criteria's own number and unit."
        )
    # These are in a quote by chance, or would only be compared with themselves.
    parts = {part for date in _dates_among(quoted) if any(str(date[0]) in one for one in quotes) for part in date}
    idle = {0, 1, *parts, *(threshold - of_the_criteria)}
    if not copied and (quoted - idle).isdisjoint(used.values()):
        return (
            "A check that reads no table counts only beside the quotes that give its dates or numbers, and has to test "
            'those. Add them, or check a file: a path in double quotes is a table, as in "logs/a.csv".'
        )
    return None


def _reversed(result: Computation) -> str | None:
    """Dates in the wrong order are within any time limit."""
    if not (isinstance(result, ValueResult) and result.op in (Op.LT, Op.LTE)):
        return None
    if (result.value or 0) < 0 < result.threshold and _dates_among(_literals(_sql_of(result), set()).values()):
        return (
            "The time between the dates is negative, which is within any limit. If you have swapped them, mend that. "
            "If the thing was done before its limit began to run, compare the two dates in an `every` check."
        )
    return None


def _has_whole(text: str, part: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(part)}(?!\w)", text))
