"""Importing a list into an AI System. An import is atomic, and repeating it changes nothing."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import chain
from typing import Any
from uuid import UUID

from application.controls import commands as control_commands
from application.controls import queries as control_queries
from application.controls import requirements
from application.controls.commands import current_controls
from application.controls.imports.differences import View, differences
from application.controls.imports.headers import column_key
from application.controls.imports.labels import Labelled, Labels
from application.controls.imports.links import Links
from application.controls.imports.list_files import no_names, read_listing
from application.controls.imports.listing import Listed, Listing
from application.controls.imports.schemas import Imported, ImportedRow, ImportOptions, RowError
from application.controls.imports.similar import SimilarCodes
from application.controls.requirements import current_requirements
from application.controls.schemas import ControlView, NewControl, NewRequirement, RequirementView
from application.identity.queries import identify_member
from application.ports.files import Readers
from application.shared.access import authorize
from application.shared.inputs import validate
from application.shared.names import by_name
from application.unit_of_work import UnitOfWork
from domain.ai_systems.ai_system import AISystem, Role
from domain.controls.control import Control
from domain.controls.requirement import Requirement, RequirementStatus
from domain.controls.status import ControlStatus
from domain.shared.errors import Invalid, Refusal, Unavailable
from domain.shared.masking import mask
from domain.shared.text import fold, one_line, shorten

_NAME_CHARACTERS = 200
_FULFILLED_OVER = "Warning: a Requirement is Fulfilled, though one of its Controls is Not executed"
_HEADING = "A row with no code, name or description is taken for a heading, and left out"
_MENTIONED = "A test that guards an Executed Control mentions"
_NEW: dict[str, Any] = {"controls": NewControl, "requirements": NewRequirement}


def import_file(
    uow: UnitOfWork,
    ai_system: UUID,
    options: ImportOptions,
    file: bytes,
    dry_run: bool,
    *,
    readers: Readers,
    left_alone: Mapping[str, Collection[str]] | None = None,
    gathered: dict[str, Labelled] | None = None,
) -> Imported:
    """A dry run returns the row errors. A real import raises Invalid if there are any.

    `left_alone` has the fields of existing things that are not to be changed, by each thing's folded code or name.
    With `gathered`, frameworks and attributes are put there by code, for the caller to set after its last file.
    """
    system, mapping = authorize(uow, ai_system, Role.EDITOR), {key: name or "" for key, name in options.map.items()}
    if options.framework and options.content != "controls":
        raise Invalid("Only Controls have frameworks.", "framework")
    listing = read_listing(readers, options.file, file, options.content, options.sheet, mapping)
    may_have_codes = options.content == "controls" and len(listing.header) > 1 and not mapping.keys() & {"code", "name"}
    if may_have_codes and _has_codes_as_names(uow, system, listing):
        mapping |= {"code": listing.columns["name"]}
        listing = read_listing(readers, options.file, file, options.content, options.sheet, mapping)
    importer, rows, errors = _Importer(uow, system, options, listing, gathered), [], []
    for listed in listing.rows:
        try:
            rows.append(importer.take(listed, left_alone or {}))
        except Unavailable:
            raise
        except Refusal as refusal:
            errors.append(RowError(where=listed.where, message=str(refusal)))
    if errors and not dry_run:
        each = [Invalid(error.message, error.where) for error in errors]
        raise Invalid(f"Nothing of {options.file} was imported. " + " ".join(map(str, each[:20])), causes=each)
    proposed = importer.links.propose_held()
    rows = [
        row.model_copy(update={"change": "updated"}) if row.change == "unchanged" and row.code in proposed else row
        for row in rows
    ]
    if dry_run:
        uow.discard()
    return Imported.model_validate(
        {**vars(listing), "stored": not dry_run, "errors": errors, "notes": importer.notes(), options.content: rows}
    )


class _Importer:
    def __init__(
        self,
        uow: UnitOfWork,
        system: AISystem,
        options: ImportOptions,
        listing: Listing,
        gathered: dict[str, Labelled] | None,
    ) -> None:
        content, self._gathered = options.content, gathered
        self._uow, self._system, self._content, self._listing = uow, system, content, listing
        everything: Callable[[UnitOfWork, AISystem], Any] = (
            current_controls if content == "controls" else current_requirements
        )
        self._known: dict[str, Control | Requirement] = {fold(one.code): one for one in everything(uow, system)}
        known = self._known.values()
        codes = (fold(row.fields.get("code", "")) for row in listing.rows)
        if listing.only_updates and "assignee" not in listing.columns and self._known.keys().isdisjoint(codes):
            raise no_names(options.file, listing.header)
        controls = [one for one in known if isinstance(one, Control)]
        uow.prefetch([*(one.description for one in known), *(one.attributes for one in controls)])
        in_use = [one.frameworks for one in controls] + [one.frameworks for one in (gathered or {}).values()]
        self._labels = Labels(chain.from_iterable(in_use), options.framework, listing.title)
        self._similar = SimilarCodes(one.code for one in known)
        self._seen: dict[str, str] = {}
        self._remarks = {_HEADING: listing.headings} if listing.headings else {}
        self.links = Links(uow)
        self._statuses = list(ControlStatus if content == "controls" else RequirementStatus)
        given = [row.fields["status"] for row in listing.rows if "status" in row.fields]
        # A status column may belong to some other workflow, so use it only if it has one of Tieout's statuses.
        self._takes_status = any(_as_status(text) in self._statuses for text in given)

    def notes(self) -> list[str]:
        remarks = [
            f"{remark} ({', '.join(where[:5])}{f' and {len(where) - 5:,} more' * (len(where) > 5)})."
            for remark, where in self._remarks.items()
        ]
        kept = [code for code in self._listing.withdrawn if fold(code) in self._known]
        return [
            *self._similar.warnings(),
            *self._listing.notes,
            *remarks,
            *[f"Withdrawn, and left as they are here: {', '.join(kept)}."] * bool(kept),
        ]

    def take(self, listed: Listed, left_alone: Mapping[str, Collection[str]]) -> ImportedRow:
        def remark(said: str) -> None:
            self._remarks.setdefault(said, []).append(listed.where)

        uow, before = self._uow, len(self._uow.events)
        found = self._match(listed)
        was = self._show(found) if found else None
        fields = self._fields(listed, was, remark)
        labels = self._labels.of(listed, self._labels_so_far(was), remark)
        if self._content == "controls" and self._gathered is None:
            fields |= {"frameworks": labels.frameworks, "attributes": labels.attributes}
        if found and one_line(listed.fields.get("code", found.code)) != found.code:
            remark("A code that differs only in case is taken as the one that exists")
        if found and was:
            # A description stands in for the name only where it did so before.
            if "name" not in listed.fields and not (fields["name"] and found.name == _as_name(was.description or "")):
                fields["name"] = found.name
            left = left_alone.get(fold(found.code)) or left_alone.get(fold(fields["name"]), ())
            fields = {"name": found.name} | {name: value for name, value in fields.items() if name not in left}
        new = validate(_NEW[self._content], fields | {"code": found.code if found else fields.get("code")})
        if found and "status" in fields and new.status is not found.status:
            remark("A status counts only at creation, and stays as it is")
        proposals = len(uow.held)
        shown = self._save(found, new)
        held = _not_in_force(new, shown) if len(uow.held) > proposals else {}
        if held:
            remark(f"{_MENTIONED} it, so its new text awaits a second person")
        if shown.warnings:
            remark(_FULFILLED_OVER)
        if self._content == "controls":
            if self._gathered is not None:
                self._gathered[shown.code] = labels
            self._link(shown.code, listed.fields.get("requirements", ""), remark)
            if not found and shown.status is not new.status:
                remark("Under four-eyes, a status opens a Review")
        change = "created" if not found else "updated" if len(uow.events) > before else "unchanged"
        row = {**dict(shown), "where": listed.where, "change": change}
        if found is None or was is None:
            row["resembles"] = self._similar.add(shown.code, listed.where)
        elif change == "updated" or held:
            now = self._show(uow.get(type(found), found.id)) if "requirements" in listed.fields else shown
            row["differences"] = tuple(differences(uow, was, now, held))
        return ImportedRow.model_validate(row)

    def _labels_so_far(self, was: View | None) -> Labelled:
        if not isinstance(was, ControlView):
            return Labelled()
        return (self._gathered or {}).get(was.code) or Labelled(was.frameworks, was.attributes)

    def _show(self, thing: Control | Requirement) -> View:
        if isinstance(thing, Control):
            return control_queries.show_control(self._uow, thing)
        return control_queries.show_requirement(self._uow, thing)

    def _match(self, listed: Listed) -> Control | Requirement | None:
        code, name = listed.fields.get("code"), _name(listed)
        if not name and not self._listing.only_updates:
            raise Invalid("This is empty.", self._listing.columns.get("name", "name"))
        if not code and "code" in self._listing.columns:
            raise Invalid("This is empty.", self._listing.columns["code"])
        if (first := self._seen.setdefault(fold(code or name), listed.where)) != listed.where:
            raise Invalid(f"{code or name} is also in {first}.")
        if code and self._listing.only_updates and fold(code) not in self._known:
            similar = self._similar.like(code)
            advice = f"Is it {similar}?" if similar else "To create one, give a column of names, as in name=Titel."
            raise Invalid(f"There is no Control {shorten(code, 80)}. {advice}", self._listing.columns["code"])
        return self._known.get(fold(code)) if code else by_name(self._known.values(), name)

    def _fields(self, listed: Listed, was: View | None, remark: Callable[[str], None]) -> dict[str, Any]:
        fields: dict[str, Any] = {**listed.fields, "name": _name(listed)}
        fields.pop("requirements", None)
        fields.pop("frameworks", None)
        if len(whole := one_line(listed.fields.get("name", ""))) > _NAME_CHARACTERS:
            own = (was.description or "") if was and "description" not in fields else ""
            has_it = mask(whole) in mask(own)
            fields["description"] = own if has_it else f"{whole}\n\n{fields.get('description', own)}"
            remark(f"A name of more than {_NAME_CHARACTERS} characters is cut, and stands whole in the description")
        if (status := fields.pop("status", None)) and not self._takes_status:
            remark("The column of statuses holds none of Tieout's, and is left out")
        elif status and _as_status(status) not in self._statuses:
            raise Invalid(f"{status} is none of {', '.join(self._statuses)}.", self._listing.columns["status"])
        elif status:
            fields["status"] = _as_status(status)
        if "controls" in fields:
            fields["controls"] = list(
                _codes(fields["controls"], lambda code: control_queries.find_control(self._uow, self._system, code))
            )
        try:
            if "assignee" in fields:
                identify_member(self._uow, self._system, fields["assignee"])
        except Invalid as refusal:
            if self._listing.only_updates:
                given = shorten(fields["assignee"], 80)
                said = refusal.message if given in refusal.message else f"{given}: {refusal.message}"
                raise Invalid(said, self._listing.columns["assignee"]) from None
            del fields["assignee"]
            remark("An assignee that is not a member's e-mail address is left out")
        return fields

    def _save(self, found: Control | Requirement | None, new: Any) -> ControlView | RequirementView:
        uow, system = self._uow, self._system.id
        if self._content == "controls":
            return (
                control_commands.edit_control(uow, system, new.code, new)
                if found
                else control_commands.create_control(uow, system, new)
            )
        if found:
            return requirements.edit_requirement(uow, system, new.code, new.model_copy(update={"status": None}))
        return requirements.create_requirement(uow, system, new)

    def _link(self, control: str, cell: str, remark: Callable[[str], None]) -> None:
        def find(code: str) -> Requirement | None:
            return control_queries.find_requirement(self._uow, self._system, code)

        for requirement in map(find, _codes(cell, find)):
            if requirement is None:
                remark("A Requirement that does not exist is not linked. Import the Requirements too")
            elif control not in requirement.controls:
                if (linked := self.links.add(requirement, control)) is None:
                    remark(f"{_MENTIONED} {requirement.code}, so a link to it awaits a second person")
                elif linked.warnings:
                    remark(_FULFILLED_OVER)


def _has_codes_as_names(uow: UnitOfWork, system: AISystem, listing: Listing) -> bool:
    """In `Control,Assignee` the first column may hold names or codes. If it has a Control's code, it holds codes."""
    columns = listing.columns
    if columns.keys() & {"code", "description"} or column_key(columns.get("name", "")) not in ("control", "kontrolle"):
        return False
    given, known = {fold(row.fields.get("name", "")) for row in listing.rows}, current_controls(uow, system)
    return given.isdisjoint(fold(one.name) for one in known) and any(fold(one.code) in given for one in known)


def _not_in_force(new: Any, shown: View) -> dict[str, Any]:
    asked = {field: getattr(new, field) for field in new.model_fields_set & {"name", "description", "controls"}}
    return {field: value for field, value in asked.items() if value != getattr(shown, field)}


def _name(listed: Listed) -> str:
    return _as_name(listed.fields.get("name") or listed.fields.get("description", ""))


def _as_name(text: str) -> str:
    return shorten(one_line(text), _NAME_CHARACTERS)


def _as_status(text: str) -> str:
    return re.sub(r"[ -]", "_", fold(text))


def _codes(cell: str, find: Callable[[str], object]) -> Iterator[str]:
    """The codes in a cell, one per line. A line that is not itself a known code is split at commas and semicolons."""
    for line in cell.splitlines():
        yield from filter(None, map(str.strip, [line] if find(line) else re.split("[,;]", line)))
