"""A check that reads no table, and only computes with the dates and numbers of its finding's quotes."""

import re
from collections.abc import Sequence
from decimal import Decimal

from domain.runs.finding import EveryResult, Outcome, QuoteResult, State, Tested, ValueResult, objection
from domain.shared.written_values import dates_in, numbers_in

_DATE = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)(?:T|\b)|make_date\(\s*(\d+)\s*,\s*(\d+)\s*,\s*(\d+)\s*\)", re.IGNORECASE)
_TIME = re.compile(r"\d+(:\d+)+")
_TEXT = re.compile(r"'([^']*)'")
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?")
_FOR_UNITS = {Decimal(number) for number in ("0", "1", "7", "12", "24", "60", "100", "365", "365.25", "3600", "86400")}


def is_a_computation(result: Tested) -> bool:
    was_run = result.state in (State.HOLDS, State.FAILS, State.NO_DATA)
    return isinstance(result, EveryResult | ValueResult) and was_run and not result.table_rows


def objection_with_computations(
    outcome: Outcome, evidence: Sequence[Tested], pass_criteria: str, *, once_failed: bool = False
) -> str | None:
    """As `objection`. A computation stands or falls with its quotes, and is no check that covers a file's rows."""
    quotes = "\n".join(one.text for one in evidence if isinstance(one, QuoteResult) and one.state is State.HOLDS)
    for result in evidence:
        if isinstance(result, EveryResult | ValueResult) and is_a_computation(result):
            sql = f"{result.rows} {result.holds}" if isinstance(result, EveryResult) else result.sql
            if problem := _unquoted(sql, quotes, pass_criteria):
                return problem
    if problem := objection(outcome, evidence):
        return problem
    return objection(outcome, [one for one in evidence if not is_a_computation(one)], once_failed=once_failed)


def _unquoted(sql: str, quotes: str, pass_criteria: str) -> str | None:
    quoted = dates_in(quotes) | numbers_in(quotes)
    allowed = quoted | dates_in(pass_criteria) | numbers_in(pass_criteria) | _FOR_UNITS
    # A text that stands in a quote as it is, such as a date for `strptime`, needs no further look.
    copied = [text for text in _TEXT.findall(sql) if re.search(r"\d", text) and _has_whole(quotes, text)]
    rest = _TEXT.sub(lambda found: "" if found[1] in copied else found[0], sql)
    used: dict[str, object] = {
        found[0]: tuple(int(part) for part in found.groups() if part) for found in _DATE.finditer(rest)
    }
    rest = _DATE.sub(" ", rest)
    for text in _TEXT.findall(rest):
        if readings := dates_in(_TIME.sub(" ", text)):
            used[text] = min(readings & allowed or readings)
    rest = _TEXT.sub(lambda found: "" if found[1] in used else found[0], rest)
    used |= {number: Decimal(number) for number in _NUMBER.findall(rest)}
    if missing := [written for written, value in used.items() if value not in allowed]:
        return (
            f"A check that reads no table uses {missing[0]}, which is in none of this finding's quotes, nor in the "
            "Pass Criteria. Quote the passage that gives it."
        )
    if not copied and quoted.isdisjoint(used.values()):
        return (
            "A check that reads no table counts only beside the quotes that give its dates or numbers. Add those, or "
            'check a file: a path in double quotes is a table, as in "logs/a.csv".'
        )
    return None


def _has_whole(text: str, part: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(part)}(?!\w)", text))
