"""`tieout.yaml`, and applying it: all or nothing, and the second time nothing."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, TypeVar
from uuid import UUID

from pydantic import Field, field_validator

from application import agent_tests, controls, requirements
from application.access import enter
from application.ai_systems import NewAISystem, create_ai_system
from application.codes import Coded, by_name
from application.controls import NewControl
from application.organizations import ensure_local
from application.requirements import NewRequirement
from application.sources import SourceEntry, put_source
from application.work import Work
from domain.agent_test import AgentTest
from domain.ai_system import AISystem, Role
from domain.errors import Invalid, at
from domain.event import Frozen, Input
from domain.text import Code, Name, fold


class AgentTestEntry(agent_tests.NewAgentTest):
    code: Code | None = None


class Manifest(Input):
    version: Literal[1] = 1
    ai_system: Name
    sources: tuple[SourceEntry, ...] = Field((), max_length=100)
    controls: tuple[NewControl, ...] = Field((), max_length=5000)
    requirements: tuple[NewRequirement, ...] = Field((), max_length=5000)
    agent_tests: tuple[AgentTestEntry, ...] = Field((), max_length=2000)

    @field_validator("version", mode="before")
    @classmethod
    def _as_number(cls, value: object) -> object:
        return 1 if value == "1" else value

    @field_validator("sources", "controls", "requirements", "agent_tests", mode="before")
    @classmethod
    def _none_is_empty(cls, value: object) -> object:
        return () if value is None else value


class AppliedTest(Frozen):
    code: str
    name: str
    archived: bool
    awaits_approval: bool = Field(False, description="A change to it is not in force yet.")


class Applied(Frozen):
    ai_system: UUID
    name: str
    changes: int = Field(description="How many events were stored.")
    tests: tuple[AppliedTest, ...] = Field(description="The tests that the file names, in its order.")


C = TypeVar("C", bound=Coded)
E = TypeVar("E", NewControl, NewRequirement, AgentTestEntry)


def apply(work: Work, manifest: Manifest) -> Applied:
    ensure_local(work)
    before = len(work.events)
    system_id = AISystem.id_of(work.actor.organization, manifest.ai_system)
    with at("ai_system"):
        if work.find(AISystem, system_id) is None:
            create_ai_system(work, NewAISystem(name=manifest.ai_system))
        enter(work, system_id, Role.EDITOR)
    names = [fold(source.name) for source in manifest.sources]
    for index, source in enumerate(manifest.sources):
        with at("sources", index):
            if names.index(names[index]) != index:
                raise Invalid(f"The file names the Source {source.name} twice.", "name")
            put_source(work, system_id, source)
    system = enter(work, system_id)
    _apply_controls(work, system, manifest.controls)
    _apply_requirements(work, system, manifest.requirements)
    tests = _apply_tests(work, system, manifest.agent_tests)
    return Applied(
        ai_system=system.id,
        name=system.name,
        changes=len(work.events) - before,
        tests=tuple(
            AppliedTest(code=test.code, name=test.name, archived=test.archived, awaits_approval=bool(test.pending))
            for test in tests
        ),
    )


def _matched(section: str, entries: Sequence[E], existing: Callable[[], list[C]]) -> Iterator[tuple[int, E, C | None]]:
    """Each entry with what it stands for, if that exists. Those with a code go first, so none loses its code."""
    known = {fold(thing.code): thing for thing in existing()} if entries else {}
    coded = {fold(entry.code): entry for entry in entries if entry.code}
    unclaimed = [thing for code, thing in known.items() if code not in coded]
    seen = set()
    for index, entry in sorted(enumerate(entries), key=lambda pair: pair[1].code is None):
        with at(section, index, "code" if entry.code else "name"):
            if (key := (bool(entry.code), fold(entry.code or entry.name))) in seen:
                raise Invalid(f"The file names {entry.code or entry.name} twice.")
            seen.add(key)
            found = known.get(fold(entry.code)) if entry.code else by_name(unclaimed, entry.name)
        yield index, entry, found


def _apply_controls(work: Work, system: AISystem, entries: Sequence[NewControl]) -> None:
    for index, entry, found in _matched("controls", entries, lambda: controls.all_controls(work, system)):
        with at("controls", index):
            if found:
                controls.edit_control(work, system.id, found.code, entry)
            else:
                controls.create_control(work, system.id, entry)


def _apply_requirements(work: Work, system: AISystem, entries: Sequence[NewRequirement]) -> None:
    for index, entry, found in _matched("requirements", entries, lambda: requirements.all_requirements(work, system)):
        with at("requirements", index):
            if found:
                requirements.edit_requirement(work, system.id, found.code, entry.model_copy(update={"status": None}))
            else:
                requirements.create_requirement(work, system.id, entry)


def _apply_tests(work: Work, system: AISystem, entries: Sequence[AgentTestEntry]) -> list[AgentTest]:
    tests: dict[int, AgentTest] = {}
    new: list[tuple[int, AgentTestEntry]] = []
    for index, entry, found in _matched("agent_tests", entries, lambda: agent_tests.all_tests(work, system)):
        # No selection means all Sources, also for a test that had one: a narrower scope could hide a failure.
        entry = entry.model_copy(update={"sources": entry.sources or ()})
        with at("agent_tests", index):
            if found is None:
                new.append((index, entry))
            else:
                tests[index] = found if found.archived else agent_tests.change_test(work, system, found, entry)
    while new:
        code = agent_tests.next_code(work, system)
        wanting = [pair for pair in new if fold(pair[1].code or "") == fold(code)]
        index, entry = next(iter(wanting or [pair for pair in new if not pair[1].code] or new))
        new.remove((index, entry))
        with at("agent_tests", index):
            if entry.code and not wanting:
                raise Invalid(
                    f"There is no test {entry.code}, and a new test would be {code}. Leave the code out.", "code"
                )
            tests[index] = agent_tests.start_test(work, system, entry)
    for index, test in tests.items():
        with at("agent_tests", index):
            agent_tests.require_mentions(work, system, test)
    return [tests[index] for index in sorted(tests)]
