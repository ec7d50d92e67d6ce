"""JSON and JSON Lines: find the records, wherever the document keeps them."""

import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from adapters.formats.records import MAX_COLUMNS, Batch, Records, in_batches
from application.ports import Unreadable
from domain.text import clean, one_line

WHOLE = "."
_SEARCHED_DEPTH = 3
# Members by which an export says that it is one page of several.
_MORE_PAGES = {
    "islast": "false",
    "has_more": "true",
    "hasmore": "true",
    "incomplete_results": "true",
    "istruncated": "true",
}
_NEXT_PAGE = {"nextpagetoken", "next_page_token", "nexttoken", "next_cursor", "@odata.nextlink", "next_page"}


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        if any(value != record[key] for key, value in pairs):
            raise ValueError(f'the key "{repeated}" occurs twice in one object, with different values')
    return record


def _float(text: str) -> str:
    return repr(float(text)) if "e" in text.lower() else text


# Numbers stay as they are written, and are typed with the rest of their column.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_int=str, parse_float=_float, parse_constant=str)


def _parse(path: str, text: str, first_line: int) -> Iterator[Any]:
    """Each of the documents in the text, since tools write several one after another."""
    position = 0
    try:
        while (position := _skip_spaces(text, position)) < len(text):
            document, position = _DECODER.raw_decode(text, position)
            yield document
    except json.JSONDecodeError as error:
        raise Unreadable(f"{path} is not valid JSON at line {first_line + error.lineno - 1}: {error.msg}.") from None
    except ValueError as error:
        raise Unreadable(f"{path} is ambiguous: {error}.") from None


def _skip_spaces(text: str, position: int) -> int:
    while position < len(text) and text[position] in " \t\n\ufeff":
        position += 1
    return position


def read_json_lines(path: str, text: bytes, blank: frozenset[str]) -> Records:
    lines = enumerate(io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="\n"), 1)
    numbered = ((number, record) for number, line in lines for record in _parse(path, line, number))
    return Records(batches_of(path, numbered, blank))


def read_json(path: str, text: bytes, part: str, blank: frozenset[str]) -> Records:
    return read_documents(path, list(_parse(path, text.decode(), 1)), part, blank)


def read_documents(path: str, documents: list[Any], part: str, blank: frozenset[str]) -> Records:
    records = Records()
    if part and part != WHOLE:
        found = [record for document in documents for record in _follow(path, document, part)]
    elif len(documents) == 1 and not part:
        found = _locate(path, documents[0], records.notes)
    else:
        found = documents if part else [record for document in documents for record in _as_list(document)]
    if documents and part != WHOLE and found != documents:
        _require_last_page(path, documents[-1])
    records.batches = batches_of(path, enumerate(found, 1), blank)
    return records


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _follow(path: str, document: Any, part: str) -> list[Any]:
    found = _as_list(document)
    for key in [part] if isinstance(document, dict) and part in document else part.split("."):
        holders = [value for value in found if isinstance(value, dict) and key in value]
        if found and not holders:
            raise Unreadable(f"{path} has no member {key} at #{part}.")
        found = [item for holder in holders for item in _as_list(holder[key])]
    return found


def _lists(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        yield ".".join(keys), value
    elif isinstance(value, dict) and len(keys) < _SEARCHED_DEPTH:
        for key, member in value.items():
            yield from _lists(member, (*keys, key))


def _locate(path: str, document: Any, notes: list[str]) -> list[Any]:
    if not isinstance(document, dict):
        return _as_list(document)
    lists = dict(_lists(document))
    filled = {key: records for key, records in lists.items() if records}
    if len(filled or lists) == 1 and (filled or len(document) <= 6):
        key, records = next(iter((filled or lists).items()))
        notes.append(
            f"{path}: the rows are the records under {key}. `#{WHOLE}` after the path gives the whole document."
        )
        return records
    if filled:
        notes.append(
            f"{path} is one row. For a list in it, add one of these to the path: #{', #'.join(list(filled)[:10])}"
        )
    return [document] if document else []


def _require_last_page(path: str, document: Any) -> None:
    for key, value in document.items() if isinstance(document, dict) else ():
        if _MORE_PAGES.get(key.lower()) == str(value).lower() or (key.lower() in _NEXT_PAGE and value):
            raise Unreadable(
                f"{path} is one page of a longer listing ({key}), so its records are not the whole population."
            )


def batches_of(path: str, numbered: Iterable[tuple[int, Any]], blank: frozenset[str]) -> Iterator[Batch]:
    def tidy(value: Any) -> Any:
        if isinstance(value, str):
            return None if (text := value.strip()) in blank else text if text.isprintable() else clean(text)
        if isinstance(value, dict):
            record = {one_line(key) or "_": tidy(member) for key, member in value.items()}
            if len({key.lower() for key in record}) < len(value):
                raise Unreadable(
                    f"{path} has an object whose keys differ only in case or spaces. Query `{path}#lines`."
                )
            return record or None
        if isinstance(value, list):
            return [tidy(item) for item in value]
        return None if value is None else str(value).lower()

    for batch in in_batches(numbered):
        columns: dict[str, tuple[str, list[Any]]] = {}
        for index, (_, record) in enumerate(batch):
            for key, value in (tidy(record if isinstance(record, dict) else {"value": record}) or {}).items():
                if key.lower() not in columns:
                    if len(columns) >= MAX_COLUMNS:
                        raise Unreadable(f"{path} has more than {MAX_COLUMNS:,} columns.")
                    columns[key.lower()] = (
                        f"{key}_2" if key.lower() in ("_file", "_row") else key,
                        [None] * len(batch),
                    )
                columns[key.lower()][1][index] = value
        yield Batch([number for number, _ in batch], dict(columns.values()))
