"""What makes a check, and one of its exceptions, the same from one run to the next."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from uuid import UUID

from pydantic import JsonValue

from domain.inspections.evidence_checks import Condition, Each, Every, EvidenceCheck, Search, Value
from domain.shared.masking import MARKER

Key = Mapping[str, JsonValue]
Keyed = Every | Search | Each

FILE = "_file"
MAX_NUMBER = 10**9 - 1
_LONGEST_VALUE = 1000
_NUMBER_BITS = 32


def key_columns(check: EvidenceCheck) -> tuple[str, ...]:
    """Empty for a check whose exceptions cannot be told apart."""
    if isinstance(check, Value):
        return ()
    if isinstance(check, Search):
        return () if check.expect == "some" else (FILE,)
    return (FILE,) if isinstance(check, Each) and check.path else check.key


def check_digest(check: Keyed) -> str:
    """Of the check alone, also where it is given with its result. `columns` is left out, since adoption adds it."""
    kind = next(one for one in (Every, Search, Each) if isinstance(check, one))
    fields = check.model_dump(mode="json", include=kind.model_fields.keys() - {"columns"}, exclude_defaults=True)
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def digests_in(procedure: Iterable[Condition]) -> set[str]:
    checks = (check for condition in procedure if not condition.guard for check in condition.evidence)
    return {check_digest(check) for check in checks if isinstance(check, Keyed)}


def key_digest(key: Key) -> str:
    """A column's type follows from all of its values, so 17, 17.0 and "17" are the same key."""

    def text(value: JsonValue) -> str | None:
        whole = int(value) if isinstance(value, float) and value.is_integer() else value
        return whole if whole is None or isinstance(whole, str) else json.dumps(whole)

    named = sorted((name.lower(), text(value)) for name, value in key.items())
    return hashlib.sha256(json.dumps(named).encode()).hexdigest()[:32]


def why_it_could_be_another(key: Key) -> str | None:
    """Why the key could stand for a different row in a later run."""
    texts = [str(value) for value in key.values() if value is not None]
    if any(isinstance(value, float) for value in key.values()):
        return "Its key is read as a decimal number, by which 1.1 and 1.10 are the same."
    if not any(text.strip() for text in texts):
        return "Its key is empty."
    if any(MARKER in text or len(text) > _LONGEST_VALUE for text in texts):
        return f"Its key holds a secret, or more than {_LONGEST_VALUE:,} characters."
    return None


def key_in_words(key: Key) -> str:
    return ", ".join("(empty)" if value is None else str(value) for value in key.values())


def exception_id(test: UUID, number: int) -> UUID:
    """The test's id with the number in its last bits, so that finding an exception needs no table of them all."""
    return UUID(int=test.int >> _NUMBER_BITS << _NUMBER_BITS | number)


def number_in(exception: UUID) -> int:
    return exception.int % (1 << _NUMBER_BITS)


def exception_code(test: str, number: int) -> str:
    return f"{test}-E{number}"
