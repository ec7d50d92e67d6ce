"""Parsing an imported file into rows, with the same readers that Sources use."""

import json
from collections.abc import Mapping
from itertools import islice
from typing import Any

from application.controls.imports.headers import columns_of, is_usual, left_out
from application.controls.imports.label_cells import WORKED_OUT, attribute_columns, frameworks_cell
from application.controls.imports.listing import MAX_ROWS, Content, Listed, Listing
from application.controls.imports.oscal import read_catalog
from application.controls.imports.oscal_files import ONLY_FOR_OSCAL, oscal_document
from application.ports.files import Readers, Unreadable
from application.shared.table_files import extracted_table
from domain.shared.errors import Invalid, TooLarge
from domain.shared.spreadsheet import unguarded
from domain.shared.text import fold


def read_listing(
    readers: Readers, name: str, file: bytes, content: Content, sheet: str | None, mapping: Mapping[str, str]
) -> Listing:
    path, text, sheets = extracted_table(readers, name, file, ONLY_FOR_OSCAL)
    sheets = [sheet] if sheet else sheets
    if catalog := oscal_document(readers, path, text):
        listing = read_catalog(catalog)
    elif len(sheets) > 1:
        listing = _of_workbook(readers, path, text, sheets, content, mapping)
    else:
        listing = _of_table(readers, path, text, "".join(sheets), content, mapping)
    if len(listing.rows) + len(listing.headings) > MAX_ROWS:
        raise TooLarge(f"{name} has more than the limit of {MAX_ROWS:,} rows. Split it.")
    if not listing.rows:
        raise Invalid(f"{name} lists no {content.capitalize()}.")
    return listing


def _of_table(
    readers: Readers, path: str, text: bytes, part: str, content: Content, mapping: Mapping[str, str]
) -> Listing:
    try:
        cells = readers.cells(path, text, part)
        with_text = ((number, _flat(row)) for number, row in cells.rows if any(row.values()))
        rows = list(islice(with_text, MAX_ROWS + 1))
    except Unreadable as error:
        raise Invalid(str(error)) from None
    header = cells.header or list(dict.fromkeys(name for _, row in rows for name in row))
    if not header:
        return Listing()
    columns = columns_of(header, content, mapping)
    can_update = content == "controls" and "code" in columns and len(header) > 1
    if not columns.keys() & {"name", "description"} and not can_update:
        raise no_names(path, header)
    goes_on = {
        field: [one for one in header if one.startswith(f"{name} (continued)")] for field, name in columns.items()
    }
    unused = [
        name for name in header if name not in columns.values() and not any(name in more for more in goes_on.values())
    ]
    others = {}
    if content == "controls":
        unwanted = left_out(header, content, mapping)
        others = attribute_columns([name for name in unused if name not in unwanted], mapping.get("attributes"))
    unused = [name for name in unused if name not in (*others.values(), *WORKED_OUT)]
    listing = Listing(
        header=header, columns=columns, notes=[*cells.notes, *[f"Not imported: {', '.join(unused)}."] * bool(unused)]
    )
    if nested := dict.fromkeys(name for _, row in rows for name, cell in row.items() if _has_records(cell)):
        listing.notes.append(
            f"The records nested in {', '.join(nested)} do not become {content.capitalize()}. "
            "To import them, put them in the outer list."
        )
    plain = unguarded if path.lower().endswith((".csv", ".tsv")) else str
    for number, row in rows:
        fields = {
            field: "".join(_text(row.get(one)) for one in (name, *goes_on[field])) for field, name in columns.items()
        }
        if isinstance(names := row.get(columns.get("frameworks", "")), list):
            fields["frameworks"] = frameworks_cell(map(_text, names))
        attributes = {name: _value(row.get(column)) for name, column in others.items()}
        # A list with names may have a heading between its rows, in a column of its own.
        is_a_row = any(text for field, text in fields.items() if field != "frameworks")
        if is_a_row or (listing.only_updates and any([*fields.values(), *attributes.values()])):
            filled = ({name: plain(text) for name, text in texts.items() if text} for texts in (fields, attributes))
            listing.rows.append(Listed(f"row {number}", *filled))
        else:
            listing.headings.append(f"row {number}")
    listing.attributes = [name for name in others if any(name in row.attributes for row in listing.rows)]
    return listing


def no_names(path: str, header: list[str]) -> Invalid:
    return Invalid(
        f"No column of {path} is known to hold a name. Its columns are: {', '.join(header[:30])}. "
        "Say which is which, as in name=Titel and code=Nr.",
        "map",
    )


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """A JSON list may have the attributes as one object, as the API gives them."""
    if not isinstance(attributes := row.get("attributes", {}), dict | None):
        return row
    others = {name: cell for name, cell in row.items() if name != "attributes"}
    return others | {f"attribute: {name}": value for name, value in (attributes or {}).items()}


def _has_records(cell: Any) -> bool:
    """Whether a cell of JSON holds, at any depth, objects that could be rows of a list."""
    waiting = [cell]
    while waiting:
        outer = waiting.pop()
        inner = list(outer.values()) if isinstance(outer, dict) else outer if isinstance(outer, list) else []
        if any(isinstance(one, dict) and any(map(is_usual, one)) for one in inner):
            return True
        waiting += inner
    return False


def _text(cell: Any) -> str:
    return "\n".join(map(_text, cell)) if isinstance(cell, list) else str(cell or "")


def _value(cell: Any) -> str:
    return json.dumps(cell, ensure_ascii=False) if cell and isinstance(cell, dict) else _text(cell)


def _of_workbook(
    readers: Readers, path: str, text: bytes, sheets: list[str], content: Content, mapping: Mapping[str, str]
) -> Listing:
    """Read the sheet that has the list. If several sheets have one, take the one that includes all the others' rows."""
    lists, refusals = {}, []
    for sheet in sheets:
        try:
            lists[sheet] = _of_table(readers, path, text, sheet, content, mapping)
        except Invalid as refusal:
            refusals.append(refusal)
            # Do not skip an unreadable sheet whose name suggests that it is the list.
            if not refusal.field and content.removesuffix("s") in fold(sheet):
                raise
    lists = {sheet: one for sheet, one in lists.items() if one.columns and not one.only_updates} or lists
    coded = {sheet: one for sheet, one in lists.items() if "code" in one.columns} or lists
    keys = {
        sheet: {fold(row.fields.get("code") or row.fields.get("name", "")) for row in one.rows}
        for sheet, one in coded.items()
    }
    whole = [sheet for sheet in coded if all(other <= keys[sheet] for other in keys.values())]
    if not lists:
        raise refusals[-1]
    if len(whole) != 1:
        raise Invalid(f"{path} has such a list on several sheets. Name one: {', '.join(coded)}.", "sheet")
    others = ", ".join(sheet for sheet in sheets if sheet != whole[0])
    coded[whole[0]].notes.append(f"The rows are those of the sheet {whole[0]}. Not imported: {others}.")
    return coded[whole[0]]
