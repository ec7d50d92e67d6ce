"""Applying `tieout.yaml`. It is atomic, and applying the same file again changes nothing."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from application.ai_systems.commands import ensure_ai_system, set_attributes
from application.basis.approval import pending_changes
from application.controls import commands as control_commands
from application.controls import requirements
from application.controls.commands import current_controls
from application.controls.imports.commands import import_file
from application.controls.imports.labels import Labelled
from application.controls.queries import existing_control
from application.controls.requirements import current_requirements
from application.controls.schemas import ControlEdit, NewControl, NewRequirement
from application.conversations.sets.queries import present_sets
from application.conversations.target_agents.commands import put_agent
from application.identity.commands import ensure_local
from application.inspections import agent_tests, metric_tests
from application.inspections.commands import next_code
from application.jobs import commands as job_commands
from application.jobs import queries as job_queries
from application.jobs.schemas import JobView
from application.manifest.agents import agent_warnings, credential_warnings
from application.manifest.ai_system import system_warnings
from application.manifest.changes import changes_in
from application.manifest.renames import rename_warnings
from application.manifest.schemas import (
    AgentTestEntry,
    Applied,
    AppliedSet,
    AppliedTest,
    JobEntry,
    Manifest,
    MetricTestEntry,
    SetEntry,
)
from application.manifest.sets import apply_set
from application.notifications.commands import save_preferences
from application.ports.groups import ManifestPorts
from application.shared.access import authorize
from application.shared.inputs import validate
from application.shared.inspections import tests_of_kind
from application.shared.names import Coded, by_name
from application.sources.commands import put_source
from application.unit_of_work import UnitOfWork
from domain.ai_systems.ai_system import AISystem, Role
from domain.basis.change import subject_of
from domain.inspections.agent_test import AgentTest
from domain.inspections.base import Test
from domain.inspections.metric_test import MetricTest
from domain.inspections.personal_values import personal_value_warnings
from domain.shared.errors import Invalid, at
from domain.shared.text import fold

T = TypeVar("T", AgentTestEntry, MetricTestEntry)
E = TypeVar("E", NewControl, NewRequirement, AgentTestEntry, MetricTestEntry, JobEntry, SetEntry)


C = TypeVar("C", bound=Coded)


def apply(uow: UnitOfWork, manifest: Manifest, *, ports: ManifestPorts) -> Applied:
    ensure_local(uow)
    before = len(uow.events)
    with at("ai_system"):
        system_id = authorize(uow, ensure_ai_system(uow, manifest.ai_system), Role.EDITOR).id
    names = [fold(source.name) for source in manifest.sources]
    # A Source of queries comes after the one that it reads.
    for index, source in sorted(enumerate(manifest.sources), key=lambda pair: pair[1].kind == "query"):
        with at("sources", index):
            if names.index(names[index]) != index:
                raise Invalid(f"The file names the Source {source.name} twice.", "name")
            put_source(uow, system_id, source, sources=ports.sources, sql=ports.sql)
    system = set_attributes(uow, authorize(uow, system_id), manifest.attributes)
    notes = list(_apply_imports(uow, system, manifest, "controls", ports=ports))
    _apply_controls(uow, system, manifest.controls)
    notes += _apply_imports(uow, system, manifest, "requirements", ports=ports)
    notes += _apply_requirements(uow, system, manifest.requirements)
    of_credentials = tuple(credential_warnings(uow, system, manifest))
    sets = tuple(_apply_conversations(uow, system, manifest, ports=ports))
    tests = _apply_all_tests(uow, system, manifest, ports=ports)
    scheduled = tuple(_apply_jobs(uow, system, manifest.jobs))
    if manifest.notifications:
        with at("notifications"):
            save_preferences(uow, manifest.notifications, webhook_sender=ports.webhook_sender)
    earlier = (one.proposal for id_, one in pending_changes(uow, system.id).open.items() if id_ not in uow.held)
    notes += (f"{subject_of(one.part, one.name)}: a change still awaits a second person." for one in earlier)
    return Applied(
        ai_system=system.id,
        name=system.name,
        sets=sets,
        jobs=scheduled,
        notes=tuple(notes),
        changes=len(uow.events) - before,
        changed=tuple(changes_in(uow)),
        warnings=(
            *system_warnings(uow, system, manifest),
            *rename_warnings(uow, system, tests),
            *agent_warnings(uow, system, manifest),
            *of_credentials,
            *_personal_values(manifest),
        ),
        tests=tuple(
            AppliedTest(code=test.code, name=test.name, archived=test.archived, awaits_approval=bool(test.pending))
            for test in tests
        ),
    )


def _personal_values(manifest: Manifest) -> Iterator[str]:
    for entry in manifest.agent_tests:
        yield from (f"{entry.name}: {warning}" for warning in personal_value_warnings(entry.procedure or ()))


def _matched(section: str, entries: Sequence[E], existing: Callable[[], list[C]]) -> Iterator[tuple[int, E, C | None]]:
    """Pair each entry with its existing item, if any. Entries with a code go first, so no other takes that code."""
    known = {fold(thing.code): thing for thing in existing()} if entries else {}
    coded = {fold(entry.code): entry for entry in entries if entry.code}
    unclaimed: dict[str, list[C]] = {}
    for thing in (thing for code, thing in known.items() if code not in coded):
        unclaimed.setdefault(fold(thing.name), []).append(thing)
    seen = set()
    for index, entry in sorted(enumerate(entries), key=lambda pair: pair[1].code is None):
        with at(section, index, "code" if entry.code else "name"):
            if (key := (bool(entry.code), fold(entry.code or entry.name))) in seen:
                raise Invalid(f"The file names {entry.code or entry.name} twice.")
            seen.add(key)
            found = known.get(fold(entry.code)) if entry.code else by_name(unclaimed.get(key[1], ()), entry.name)
        yield index, entry, found


def _apply_imports(
    uow: UnitOfWork, system: AISystem, manifest: Manifest, content: str, *, ports: ManifestPorts
) -> Iterator[str]:
    """A field that an entry of the file states is left to that entry, or each apply would change it there and back.

    For the same reason, a Control that is in several files gets its frameworks and attributes once, after the last.
    """
    own = manifest.controls if content == "controls" else manifest.requirements
    stated = {fold(one.code or one.name): one.model_fields_set - {"code" if one.code else "name"} for one in own}
    gathered: dict[str, Labelled] = {}
    for index, entry in enumerate(manifest.imports):
        if entry.content == content:
            with at("imports", index):
                imported = import_file(
                    uow,
                    system.id,
                    entry,
                    entry.data,
                    False,
                    readers=ports.readers,
                    left_alone=stated,
                    gathered=gathered,
                )
            yield from (f"{entry.file}: {note}" for note in imported.notes)
    for code, labels in gathered.items():
        left = stated.get(fold(code)) or stated.get(fold(existing_control(uow, system, code).name), set())
        edit = {name: getattr(labels, name) for name in ("frameworks", "attributes") if name not in left}
        control_commands.edit_control(uow, system.id, code, validate(ControlEdit, edit))


def _apply_controls(uow: UnitOfWork, system: AISystem, entries: Sequence[NewControl]) -> None:
    for index, entry, found in _matched("controls", entries, lambda: current_controls(uow, system)):
        with at("controls", index):
            if found:
                control_commands.edit_control(uow, system.id, found.code, entry)
            else:
                control_commands.create_control(uow, system.id, entry)


def _apply_requirements(uow: UnitOfWork, system: AISystem, entries: Sequence[NewRequirement]) -> Iterator[str]:
    for index, entry, found in _matched("requirements", entries, lambda: current_requirements(uow, system)):
        with at("requirements", index):
            if found:
                edit = entry.model_copy(update={"status": None})
                saved = requirements.edit_requirement(uow, system.id, found.code, edit)
            else:
                saved = requirements.create_requirement(uow, system.id, entry)
        yield from (f"Warning: {warning}" for warning in saved.warnings)


def _apply_tests(
    uow: UnitOfWork,
    system: AISystem,
    kind: type[Test],
    entries: Sequence[T],
    start: Callable[[UnitOfWork, AISystem, T], Test],
    change: Callable[[UnitOfWork, AISystem, Test, T], Test],
) -> list[Test]:
    section, tests = f"{kind.TYPE}_tests", dict[int, Test]()
    new: list[tuple[int, T]] = []
    for index, entry, found in _matched(section, entries, lambda: tests_of_kind(uow, system, kind)):
        with at(section, index):
            if found is None:
                new.append((index, entry))
            else:
                tests[index] = found if found.archived else change(uow, system, found, entry)
    coded = {fold(entry.code): (index, entry) for index, entry in new if entry.code}
    uncoded = [(index, entry) for index, entry in new if not entry.code]
    while coded or uncoded:
        code = next_code(uow, system, kind)
        wanting = coded.pop(fold(code), None)
        index, entry = wanting or (uncoded.pop(0) if uncoded else next(iter(coded.values())))
        with at(section, index):
            if entry.code and not wanting:
                raise Invalid(
                    f"There is no test {entry.code}, and a new test would be {code}. Leave the code out.", "code"
                )
            tests[index] = start(uow, system, entry)
    return [tests[index] for index in sorted(tests)]


def _apply_all_tests(uow: UnitOfWork, system: AISystem, manifest: Manifest, *, ports: ManifestPorts) -> list[Test]:
    # No selection means all Sources, also for a test that had one: a narrower scope could hide a failure.
    entries = [entry.model_copy(update={"sources": entry.sources or ()}) for entry in manifest.agent_tests]
    of_agent = _apply_tests(
        uow,
        system,
        AgentTest,
        entries,
        partial(agent_tests.start_test, sql=ports.sql),
        partial(agent_tests.change_test, sql=ports.sql),
    )
    of_metrics = _apply_tests(
        uow, system, MetricTest, manifest.metric_tests, metric_tests.start_test, metric_tests.change_test
    )
    for index, test in enumerate(of_agent):
        with at("agent_tests", index):
            agent_tests.require_mentions(uow, system, test)
    return of_agent + of_metrics


def _apply_conversations(
    uow: UnitOfWork, system: AISystem, manifest: Manifest, *, ports: ManifestPorts
) -> Iterator[AppliedSet]:
    for index, agent in enumerate(manifest.agents):
        with at("agents", index):
            put_agent(uow, system, agent, target_agents=ports.target_agents)
    for index, entry, found in _matched("test_sets", manifest.test_sets, lambda: present_sets(uow, system)):
        with at("test_sets", index):
            applied = apply_set(uow, system, found, entry)
        yield applied


def _apply_jobs(uow: UnitOfWork, system: AISystem, entries: Sequence[JobEntry]) -> Iterator[JobView]:
    for index, entry, found in _matched("jobs", entries, lambda: job_queries.present_jobs(uow, system)):
        with at("jobs", index):
            job = (
                job_commands.edit_job(uow, system.id, found.code, entry)
                if found
                else job_commands.create_job(uow, system.id, entry)
            )
            if entry.code and fold(entry.code) != fold(job.code):
                raise Invalid(f"There is no Job {entry.code}, and a new Job would be {job.code}. Leave it out.", "code")
        yield job
