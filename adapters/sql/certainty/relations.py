"""Following a query's names to the columns behind them, and collecting what is true of each of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from adapters.sql.certainty.aggregates import AGGREGATES, Group
from adapters.sql.certainty.expressions import SCALARS, translate
from adapters.sql.certainty.terms import Term, Terms, Traits, Undecided
from adapters.sql.rules import SPREADING
from adapters.sql.syntax_tree import Node, arguments, function_name, walk
from application.ports.sql import Columns
from domain.sources.table import LISTING, ColumnKind

_FILLED = Traits("never")
_BOOLEAN = Traits(low=0, high=1, is_whole=True)
_OF_EACH_TABLE = {"_file": _FILLED, "_row": Traits("never", low=1, is_whole=True)}
_OF_THE_LISTING = {"path": _FILLED, "form": _FILLED, "size": Traits("never", low=0, is_whole=True)}
_OF_A_PLAIN_STAR = {"class", "type", "columns", "relation_name", "exclude_list"}


@dataclass
class Context:
    columns: Columns
    """Their names are in lower case."""
    population: Node | None = None
    """The query `rows`. A check is refused where it has two columns with a name that `holds` uses."""
    is_in_a_subquery: bool = False
    terms: Terms = field(default_factory=Terms)
    nothing_to_test: list[Term] = field(default_factory=list)
    """Each says that an aggregate has no values, for want of rows or because they are blank."""
    scalars: dict[Term, Term] = field(default_factory=dict)


class Relation:
    """Rows of which nothing is known, unless a subclass knows more."""

    premises: Sequence[Term] = ()
    has_a_row = False
    """Wherever its tables have one."""

    def __init__(self, context: Context) -> None:
        context.terms.step()
        self.context = context
        self.terms = context.terms

    def has(self, name: str) -> bool | None:
        """None where that is not known."""
        return None

    def column(self, name: str) -> Term:
        return self.terms.variable(self, name)


class _Table(Relation):
    has_a_row = True

    def __init__(self, context: Context, name: str) -> None:
        super().__init__(context)
        self._columns = context.columns.get(name)
        self._traits = _OF_EACH_TABLE | (_OF_THE_LISTING if name.lower() == LISTING else {})

    def has(self, name: str) -> bool | None:
        return name in self._traits or (name in self._columns if self._columns else None)

    def column(self, name: str) -> Term:
        is_boolean = self._columns and self._columns.get(name) is ColumnKind.BOOLEAN
        return self.terms.variable(self, name, traits=self._traits.get(name, _BOOLEAN if is_boolean else Traits()))


class _Optional(Relation):
    """A side of a join that a row may lack. Only its names are known."""

    def __init__(self, relation: Relation) -> None:
        super().__init__(relation.context)
        self._relation = relation

    def has(self, name: str) -> bool | None:
        return self._relation.has(name)


class _From(Relation):
    def __init__(self, context: Context, node: Node) -> None:
        super().__init__(context)
        self.items: list[tuple[str, Relation]] = []
        if node["type"] == "EMPTY":
            self.has_a_row = True
        elif node["type"] == "JOIN" and not node.keys() & {"alias", "column_name_alias"}:
            self._join(node)
        else:
            relation = _item(context, node)
            self.items = [(str(node.get("alias") or node.get("table_name", "")).lower(), relation)]
            self.premises, self.has_a_row = relation.premises, relation.has_a_row

    def _join(self, node: Node) -> None:
        kind = node["join_type"] if node["ref_type"] in ("REGULAR", "CROSS") else None
        if kind not in ("INNER", "LEFT", "SEMI", "ANTI"):
            self.items = [("", Relation(self.context))]
            return
        left = _From(self.context, node["left"])
        self.items, self.premises = left.items, left.premises
        if kind in ("INNER", "LEFT"):
            right = _From(self.context, node["right"])
            self.items = left.items + [(name, one if kind == "INNER" else _Optional(one)) for name, one in right.items]
            if kind == "INNER":
                condition = [translate(node["condition"], _Clause(self))] if "condition" in node else []
                self.premises = [*left.premises, *right.premises, *condition]

    def named(self, alias: str) -> Relation | None:
        found = [relation for name, relation in self.items if name == alias]
        return found[0] if len(found) == 1 else None

    def has(self, name: str) -> bool | None:
        return _any_of([relation.has(name) for _, relation in self.items])

    def column(self, name: str) -> Term:
        found = [relation for _, relation in self.items if relation.has(name) is not False]
        return found[0].column(name) if len(found) == 1 else super().column(name)


def _item(context: Context, node: Node) -> Relation:
    if "column_name_alias" in node:
        return Relation(context)
    if node["type"] == "BASE_TABLE":
        return _Table(context, node["table_name"])
    return relation_of(context, node["subquery"]["node"]) if node["type"] == "SUBQUERY" else Relation(context)


def relation_of(context: Context, query: Node) -> Relation:
    # With ROLLUP or CUBE, a grouped column is NULL in some rows, whatever the filters say.
    if query["type"] != "SELECT_NODE" or len(query.get("group_sets", ())) > 1 or query.get("cte_map", {}).get("map"):
        return Relation(context)
    return Select(context, query)


def _any_of(answers: Sequence[bool | None]) -> bool | None:
    return True if any(answers) else None if None in answers else False


class Select(Relation):
    def __init__(self, context: Context, node: Node) -> None:
        super().__init__(context)
        self.source = _From(context, node["from_table"])
        self._node = node
        self._selected: list[Node] = node["select_list"]
        self._outputs: dict[int, Term | None] = {}
        self.aliases = {
            one["alias"].lower(): index
            for index, one in enumerate(self._selected)
            if "alias" in one and [name.lower() for name in one.get("column_names", ())] != [one["alias"].lower()]
        }
        parts = walk([self._selected, node.get("qualify"), node.get("modifiers")], into_subqueries=False)
        calls = {function_name(one) for one in parts if one.get("class") == "FUNCTION"}
        shows_a_column = any(
            one["class"] == "STAR" or ("column_names" in one and one["column_names"][0].lower() not in self.aliases)
            for one in self._selected
        )
        by_all = node["aggregate_handling"] != "STANDARD_HANDLING"
        self._is_grouped = "group_expressions" in node or (by_all and shows_a_column)
        may_group = by_all or bool(node.keys() & {"group_sets", "having"})
        self.is_of_each_row = not may_group and (shows_a_column or calls <= SCALARS)

        where = [translate(node["where_clause"], _Clause(self.source, self))] if "where_clause" in node else []
        self._of_its_rows = [*self.source.premises, *where]
        late = _Clause(self.source, self, of_groups=not self.is_of_each_row, is_late=True)
        filters = [translate(node[key], late) for key in ("having", "qualify") if key in node]
        # An aggregate of all rows gives its one row even where none passes the WHERE.
        self.premises = [*(self._of_its_rows if self.is_of_each_row or self._is_grouped else ()), *filters]
        keeps_rows = not filters and calls.isdisjoint(SPREADING)
        is_one = not calls.isdisjoint(AGGREGATES) or (not self.source.items and not where)
        self.has_one_row = keeps_rows and is_one and not self._is_grouped
        self.has_a_row = self.has_one_row or (keeps_rows and not where and self.source.has_a_row)

    def output(self, index: int) -> Term:
        if index not in self._outputs:
            self._outputs[index] = None
            clause = _Clause(self.source, self, of_groups=not self.is_of_each_row)
            self._outputs[index] = translate(self._selected[index], clause)
        if (term := self._outputs[index]) is None:  # Its alias is used in itself.
            raise Undecided
        return term

    def has(self, name: str) -> bool | None:
        return _any_of([self._gives(one, name) for one in self._selected])

    def column(self, name: str) -> Term:
        giving = {
            index: has for index, one in enumerate(self._selected) if (has := self._gives(one, name)) is not False
        }
        sure = [index for index, has in giving.items() if has]
        # Of several columns with one name, the first is meant.
        index = sure[0] if sure and self._node is self.context.population else next(iter(giving), None)
        if index is None or not (giving[index] or len(giving) == 1):
            return super().column(name)
        item = self._selected[index]
        if item["class"] != "STAR":
            return self.output(index) if giving[index] else super().column(name)
        behind = self._behind(item)
        return behind.column(name) if behind else super().column(name)

    def _gives(self, item: Node, name: str) -> bool | None:
        if item["class"] == "STAR":
            if (behind := self._behind(item)) is None:
                return None
            return name not in map(str.lower, item.get("exclude_list", ())) and behind.has(name)
        if any(
            one.get("class") == "STAR" or function_name(one) in SPREADING for one in walk(item, into_subqueries=False)
        ):
            return None
        return bool(name == item.get("alias", item.get("column_names", [""])[-1]).lower())

    def _behind(self, star: Node) -> Relation | None:
        if star["columns"] or any(key not in _OF_A_PLAIN_STAR for key in star if not key.startswith("query_location")):
            return None
        return self.source.named(star["relation_name"].lower()) if "relation_name" in star else self.source

    @cached_property
    def group(self) -> Group:
        table = self._node["from_table"]
        is_all = table["type"] == "BASE_TABLE" and not (self._is_grouped or "where_clause" in self._node)
        traits = Traits("never", low=int(self._is_grouped), is_whole=True)
        size = self.terms.variable("rows", table["table_name"] if is_all else self, traits=traits)
        return Group(self.terms, self._of_its_rows, size, self.context.nothing_to_test)


@dataclass(frozen=True)
class _Clause:
    source: _From
    select: Select | None = None
    of_groups: bool = False
    is_late: bool = False
    """In HAVING and QUALIFY, and over groups, an alias may hide a column of the same name."""

    @property
    def terms(self) -> Terms:
        return self.source.terms

    def column(self, names: Sequence[str]) -> Term:
        if len(names) > 1 and (item := self.source.named(names[0])):
            term, fields = item.column(names[1]), names[2:]
        else:
            term, fields = self._unqualified(names[0]), names[1:]
        return self.terms.make("field", term, data=tuple(fields)) if fields else term

    def _unqualified(self, name: str) -> Term:
        if self.select is None or name not in self.select.aliases:
            return self.source.column(name)
        if (has := self.source.has(name)) is False:
            return self.select.output(self.select.aliases[name])
        if has and not (self.of_groups or self.is_late):
            return self.source.column(name)
        return self.terms.variable(self, name)

    def visible(self, names: Sequence[str]) -> Term:
        is_own = self.source.named(names[0]) or (self.select and names[0] in self.select.aliases)
        is_absent = self.source.has(names[0]) is False and not (is_own or self.source.context.is_in_a_subquery)
        return self.terms.null if is_absent else self.column(names)

    def aggregate(self, call: Node) -> Term | None:
        name, given = function_name(call), arguments(call)
        is_known = name in AGGREGATES and len(given) <= 1 and "schema" not in call and not call["export_state"]
        if not (self.select and self.of_groups and is_known):
            return None
        of_a_row = replace(self, of_groups=False, is_late=False)
        value = translate(given[0], of_a_row) if given else self.terms.true
        kept = translate(call["filter"], of_a_row) if "filter" in call else self.terms.true
        return self.select.group.aggregate(name, value, kept, distinct=call["distinct"])

    def scalar(self, query: Node, written: Term) -> Term:
        known = self.source.context.scalars
        if written not in known:
            inner = relation_of(replace(self.source.context, is_in_a_subquery=True), query)
            known[written] = inner.output(0) if isinstance(inner, Select) and inner.has_one_row else written
        return known[written]

    def rows(self, *, of_a_window: bool) -> tuple[Term, ...]:
        return (self.terms.variable(self.source),) if self.of_groups or of_a_window else ()
