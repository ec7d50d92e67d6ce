"""Every event and aggregate. Whatever reads the log imports this, so that all stored names are known."""

from domain import (
    agent_test,
    ai_system,
    audit,
    control,
    custody,
    dispute,
    enforcement,
    organization,
    requirement,
    run,
    source,
    token,
    webhook,
)
from domain.event import EVENT_TYPES

__all__ = [
    "EVENT_TYPES",
    "agent_test",
    "ai_system",
    "audit",
    "control",
    "custody",
    "dispute",
    "enforcement",
    "organization",
    "requirement",
    "run",
    "source",
    "token",
    "webhook",
]
