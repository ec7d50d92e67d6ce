"""Evidence before it is tested: checks that code runs, readings that code confirms, and procedures of checks."""

import operator
from collections.abc import Callable
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from domain.shared.event import Input
from domain.shared.glob import matcher
from domain.shared.text import CLEANED, Name, Prose
from domain.sources.table import ColumnKind

MAX_PROCEDURE_BYTES = 64_000

Path = Annotated[str, StringConstraints(min_length=1, max_length=1000), CLEANED]
Pattern = Annotated[str, StringConstraints(min_length=1, max_length=5000), CLEANED]


class Op(StrEnum):
    GT = "gt"
    GTE = "gte"
    EQ = "eq"
    NE = "ne"
    LT = "lt"
    LTE = "lte"

    def holds(self, number: Decimal, threshold: Decimal) -> bool:
        return _OPERATORS[self][1](number, threshold)

    @property
    def words(self) -> str:
        return _OPERATORS[self][0]


_OPERATORS: dict[Op, tuple[str, Callable[[Decimal, Decimal], bool]]] = {
    Op.GT: ("more than", operator.gt),
    Op.GTE: ("at least", operator.ge),
    Op.EQ: ("equal to", operator.eq),
    Op.NE: ("other than", operator.ne),
    Op.LT: ("less than", operator.lt),
    Op.LTE: ("at most", operator.le),
}


def _yes_or_no(given: Any) -> Any:
    """YAML reads a bare yes or no as a boolean."""
    return ("yes" if given else "no") if isinstance(given, bool) else given


class CheckOptions(Input):
    may_be_empty: bool = Field(
        False,
        description="Set by a person: no rows, or an empty file, is no failure. "
        "A list of paths is accepted here too, and is given back as `may_be_empty_files`.",
    )
    may_be_empty_files: tuple[Path, ...] = Field(
        (), max_length=50, exclude_if=operator.not_, description="Set by a person: only these files may be empty."
    )

    @model_validator(mode="before")
    @classmethod
    def _keep_a_list_apart(cls, given: Any) -> Any:
        """Clients and subscribers of 0.1.0 read `may_be_empty` as a boolean."""
        if not isinstance(given, dict) or not isinstance(named := given.get("may_be_empty"), list | tuple):
            return given
        if given.get("may_be_empty_files"):
            raise ValueError("List the files in `may_be_empty` or in `may_be_empty_files`, not in both.")
        return given | {"may_be_empty": False, "may_be_empty_files": named}

    def allows_empty(self, path: str) -> bool:
        if self.may_be_empty or not self.may_be_empty_files:
            return self.may_be_empty
        named = [one.strip().removeprefix("./").strip("/").partition("#")[0] for one in self.may_be_empty_files]
        return any(f"{path}/".startswith(f"{one}/") for one in named) or matcher(named)(path)

    @property
    def allows_any_empty(self) -> bool:
        return self.may_be_empty or bool(self.may_be_empty_files)


class SqlCheckOptions(CheckOptions):
    columns: dict[Name, ColumnKind] = Field({}, description="The kinds that columns must have for the check to fit.")
    # New options are left out where they are not set, so that checks of 0.1.0 keep their size and their stored form.
    unmatched: Literal["expected"] | None = Field(
        None, exclude_if=operator.not_, description="Rows of the first table may lack a partner in a join."
    )


class Every(SqlCheckOptions):
    """The expression `holds` is true of each row of the query `rows`. NULL is an exception."""

    kind: Literal["every"]
    rows: Prose
    holds: Prose
    key: tuple[Name, ...] = Field(
        (), max_length=20, exclude_if=operator.not_, description="The columns of `rows` that identify an exception."
    )


class Value(SqlCheckOptions):
    """The query's one number stands in `op` to `threshold`."""

    kind: Literal["value"]
    sql: Prose
    op: Op
    threshold: float = Field(allow_inf_nan=False)


class Search(CheckOptions):
    """The RE2 pattern is in none, some or every of the files under the path."""

    kind: Literal["search"]
    path: Path
    pattern: Pattern
    expect: Literal["none", "some", "every"]


class KnownAnswer(Input):
    text: Prose = Field(description="A made-up item. For a row: a `column: value` line for each judged column.")
    answer: Annotated[Literal["yes", "no"], BeforeValidator(_yes_or_no)]


class Sample(Input):
    confidence: float = Field(0.95, ge=0.5, le=0.999)
    tolerable_rate: float = Field(0.05, ge=0.0001, le=0.5)


class Each(SqlCheckOptions):
    """A model answers `question` about each row of the query `rows`, or else each whole file under `path`."""

    kind: Literal["each"]
    rows: Prose | None = None
    path: Path | None = None
    question: Prose = Field(description="About one item alone, such that `yes` is good.")
    key: tuple[Name, ...] = Field((), max_length=20, description="The columns of `rows` that identify an item.")
    known: tuple[KnownAnswer, ...] = Field(
        (), max_length=20, description="They test the judge. Give at least one `no` and one `yes`."
    )
    at_least: float = Field(1, gt=0, le=1, description="The share of items that must be `yes`. By default, all.")
    sample: Sample | None = Field(None, description="Set by a person: judge a sample in the place of all items.")

    @model_validator(mode="after")
    def _has_one_population(self) -> Self:
        if (self.rows is None) == (self.path is None):
            raise ValueError("Give either `rows`, a query, or `path`, for whole files.")
        if self.path and (self.key or self.columns or self.unmatched):
            raise ValueError("`key`, `columns` and `unmatched` go with `rows`. A file is identified by its path.")
        if len({one.text for one in self.known}) < len({(one.text, one.answer) for one in self.known}):
            raise ValueError("`known` has the same text with both answers.")
        return self

    def knows(self, answer: str) -> bool:
        return any(one.answer == answer for one in self.known)


class Quote(Input):
    """This text is in that file."""

    kind: Literal["quote"]
    path: Path
    text: Prose


class Read(Input):
    """You were given all of that file: the evidence that it does not say something."""

    kind: Literal["read"]
    path: Path


EvidenceCheck = Annotated[Every | Value | Search | Each, Field(discriminator="kind")]
Evidence = Annotated[Every | Value | Search | Each | Quote | Read, Field(discriminator="kind")]


class Condition(Input):
    criterion: Prose
    evidence: tuple[EvidenceCheck, ...] = Field(min_length=1, max_length=50)
    guard: bool = Field(False, description="Says whether the procedure still fits the data, not whether to pass.")


def _whole(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    if conditions and all(condition.guard for condition in conditions):
        raise ValueError("a procedure needs at least one condition that is not a guard")
    if sum(len(condition.model_dump_json().encode()) for condition in conditions) > MAX_PROCEDURE_BYTES:
        raise ValueError(f"a procedure is at most {MAX_PROCEDURE_BYTES:,} bytes; split the test")
    return conditions


Procedure = Annotated[tuple[Condition, ...], Field(max_length=100), AfterValidator(_whole)]
