"""What applying `tieout.yaml` changes. It names fields and never their values, since some are secrets."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from application.manifest.schemas import Change, ChangeKind
from application.read_context import ReadContext
from application.sources.queries import settings_as_given, settings_of
from application.unit_of_work import UnitOfWork
from domain.ai_systems.ai_system import AISystem
from domain.controls.control import Control
from domain.controls.requirement import Requirement
from domain.conversations.sets import TestSet
from domain.conversations.target_agent import TargetAgent
from domain.inspections.base import Test
from domain.jobs.job import Job
from domain.notifications.notification import Preferences
from domain.shared.event import Aggregate
from domain.sources.source import Source

_WORDS_OF_A_CONDITION = ("objective", "pass_criteria", "sources", "condition")


class _Described(NamedTuple):
    kind: ChangeKind
    code: str | None
    name: str
    fields: Mapping[str, Any]


def changes_in(uow: UnitOfWork) -> Iterator[Change]:
    """Compares what the unit of work has staged with what is stored."""
    stored = uow.rehearsal()
    stored.load(subjects := list(dict.fromkeys(recorded.subject for recorded in uow.events)))
    for after in uow.find_all(Aggregate, subjects):
        if (now := _described(uow, after)) is None:
            continue
        about: dict[str, Any] = {"kind": now.kind, "code": now.code, "name": now.name}
        before = stored.find(Aggregate, after.id)
        if before is None and isinstance(after, Preferences):
            before = Preferences.of(after.organization, uow.me.id)
        if before is None or (then := _described(uow, before)) is None:
            yield Change(action="create", **about)
            continue
        if fields := _telling(_differing(then.fields, now.fields)):
            yield Change(action="update", fields=fields, **about)
        if isinstance(after, Test) and isinstance(before, Test) and after.pending not in (None, before.pending):
            yield Change(action="propose", fields=_telling(after.pending.changed if after.pending else ()), **about)


def _differing(before: Mapping[str, Any], after: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(name for name in {**after, **before} if before.get(name) != after.get(name))


def _telling(fields: tuple[str, ...]) -> tuple[str, ...]:
    """Without the fields that only follow from others."""
    return tuple(name for name in fields if name not in ("procedure_confirmed", "trusted")) or fields


def _described(ctx: ReadContext, thing: Aggregate) -> _Described | None:
    match thing:
        case AISystem():
            return _Described("ai_system", None, thing.name, {})
        case Source():
            settings = settings_as_given(settings_of(ctx, thing.settings))
            return _Described("source", None, thing.name, settings | _own(thing, "settings"))
        case Control():
            return _Described("control", thing.code, thing.name, _own(thing, "requirements"))
        case Requirement():
            return _Described("requirement", thing.code, thing.name, _own(thing))
        case Test():
            fields = dict(thing.definition) | _own(thing, "definition", "definition_version", "pending")
            if condition := thing.definition.condition:
                fields = {name: fields[name] for name in fields if name not in _WORDS_OF_A_CONDITION} | dict(condition)
            return _Described("metric_test" if condition else "agent_test", thing.code, thing.name, fields)
        case Job():
            return _Described("job", thing.code, thing.plan.name, dict(thing.plan))
        case TargetAgent():
            versions = [saved.version.settings for saved in thing.versions.values()]
            return _Described("agent", None, thing.name, {"versions": versions, "current": thing.current})
        case TestSet():
            tests = list(thing.tests.values())
            return _Described("test_set", thing.code, thing.name, dict(thing.settings) | {"tests": tests})
        case Preferences():
            return _Described("notifications", None, "Your notifications", _own(thing))
    return None


def _own(thing: Aggregate, *others: str) -> dict[str, Any]:
    return {name: value for name, value in vars(thing).items() if name not in ("version", *others)}
