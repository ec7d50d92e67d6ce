"""A Control's status."""

from enum import StrEnum


class ControlStatus(StrEnum):
    NOT_EXECUTED = "not_executed"
    EXECUTED = "executed"
    OUT_OF_SCOPE = "out_of_scope"
    ARCHIVED = "archived"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()

    @property
    def is_in_scope(self) -> bool:
        return self in (ControlStatus.EXECUTED, ControlStatus.NOT_EXECUTED)
