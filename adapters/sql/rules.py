"""The rules for SQL, held against DuckDB's own syntax tree."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from adapters.sql.comparisons import filtered_names, hazards_in, lookups_in, matches_in
from adapters.sql.syntax_tree import Node, function_name, walk
from domain.shared.errors import Invalid
from domain.sources.table import Statement, Use

HOLDS = "_holds_"
PERIOD_FUNCTIONS = ("period_start", "period_end")

TABLE_FUNCTIONS = {"unnest", "range", "generate_series", "json_each", "json_tree"}
SPREADING = ("unnest", "unlist", "generate_subscripts", "regexp_split_to_table")
"""The functions that make several rows of one."""
_CLOCK_WORDS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
_CLOCKS = re.compile(
    r"now|today|ago|(get_)?current_(date|(local)?time(stamp)?)|transaction_timestamp|localtime(stamp)?"
)
_UNREPEATABLE = re.compile(
    r"random|setseed|(gen_random_)?uuid(v\d)?|reservoir_quantile|(next|curr|set)val|sleep_ms|write_log|stats|vector_type"
    r"|version|getvariable|txid_current|in_search_path|get_block_size|format_type|user|session_user"
    r"|(pg|current|duckdb|has|inet|json_(de)?serialize)_.*"
)
_ORDERING = re.compile(r"(arg_?)?(min|max)(_by|_null)?|greatest|least|median|quantile.*|(list|array)_(min|max|sort)")
_KEEPING_TEXT = re.compile(r"[lr]?trim|lower|upper|replace|nullif|ifnull|if|(first|last)(_value)?|any_value|lag|lead")
_COMPARISONS = re.compile(r"COMPARE_(LESSTHAN|GREATERTHAN)(OREQUALTO)?|COMPARE_(NOT_)?BETWEEN")


@dataclass
class _Reach:
    """The snapshot's tables that a part of a query reads, and the names that it makes up itself."""

    tables: dict[str, None] = field(default_factory=dict)
    aliases: set[str] = field(default_factory=set)
    opaque: bool = False

    def take(self, other: "_Reach") -> None:
        self.tables |= other.tables
        self.aliases |= other.aliases
        self.opaque |= other.opaque


def examine(sql: str, root: Node, *, check: bool, may_read_nothing: bool = False) -> Statement:
    walk, reach = _Walk(check), _Reach()
    walk.visit(root, {}, reach, Use.OTHER)
    if check and not (reach.tables or may_read_nothing):
        raise Invalid(
            'A check reads at least one file, or the listing `files`. Put a path in double quotes: "logs/a.csv".'
        )
    for name, use in matches_in(root):
        walk.uses[name].add(use)
    aliases = {name: walk.aliases_of(name, set()) for name in list(walk.uses)}
    uses = {name: frozenset(use for alias in aliases[name] for use in walk.uses.get(alias, ())) for name in aliases}
    hazards = {(name, hazard) for alias, hazard in hazards_in(root) for name in aliases if alias in aliases[name]}
    filtered = filtered_names(root)
    picking = frozenset(name for name in aliases if aliases[name] & filtered)
    inner, lookups = tuple(walk.inner_columns), tuple(lookups_in(root))
    tables = tuple(reach.tables)
    return Statement(sql, tables, uses, inner, frozenset(hazards), picking, lookups, uses_period=uses_period(root))


def uses_period(node: Node) -> bool:
    return any(function_name(one) in PERIOD_FUNCTIONS for one in walk(node))


class _Walk:
    def __init__(self, check: bool) -> None:
        self.check = check
        self.uses: dict[str, set[Use]] = defaultdict(set)
        self.renamed: dict[str, set[str]] = defaultdict(set)
        self.inner_columns: list[tuple[str, tuple[str, ...]]] = []

    def aliases_of(self, name: str, seen: set[str]) -> set[str]:
        """What is done to a column under another name is done to it."""
        seen.add(name)
        return {name}.union(*(self.aliases_of(alias, seen) for alias in self.renamed[name] - seen))

    def visit(self, node: Any, ctes: dict[str, _Reach], reach: _Reach, use: Use) -> None:
        if isinstance(node, list):
            for item in node:
                self.visit(item, ctes, reach, use)
        if not isinstance(node, dict):
            return
        ctes = self._with_ctes(node, ctes)
        self._hold_to_rules(node)
        self._note(node, ctes, reach, use)
        # FROM comes first, so that the first of a statement's tables is the one that its rows come from.
        for key, child in sorted(node.items(), key=lambda item: item[0] != "from_table"):
            if key == "subquery" and node.get("class") == "SUBQUERY":
                inner = _Reach()
                self.visit(child, ctes, inner, Use.OTHER)
                self._note_inner_columns(child["node"], inner)
                reach.tables |= inner.tables
            elif key != "cte_map":
                self.visit(child, ctes, reach, _use_below(node, key, use))

    def _with_ctes(self, node: Node, ctes: dict[str, _Reach]) -> dict[str, _Reach]:
        if node.get("type") == "RECURSIVE_CTE_NODE":
            ctes = {**ctes, node["cte_name"].lower(): _Reach(opaque=True)}
        for entry in node.get("cte_map", {}).get("map", []):
            if not str(entry["value"].get("query_node", {}).get("type")).startswith(("SELECT", "SET_OP", "RECURSIVE")):
                raise Invalid("Only SELECT is allowed, also inside WITH.")
            own = _Reach(aliases={alias.lower() for alias in entry["value"].get("aliases", [])})
            self.visit(entry["value"], ctes, own, Use.OTHER)
            ctes = {**ctes, entry["key"].lower(): own}
        return ctes

    def _hold_to_rules(self, node: Node) -> None:
        kind, name = node.get("type"), node.get("function_name", "").lower()
        if self.check and (str(kind).startswith("LIMIT") or node.get("sample")):
            raise Invalid("LIMIT, OFFSET and SAMPLE are refused in a check, since it has to cover every row.")
        if self.check and node.get("ref_type") == "NATURAL":
            raise Invalid("A NATURAL join changes its meaning when a column is renamed. Name the columns with USING.")
        bare = node.get("column_names", [""])[0].lower() if len(node.get("column_names", [])) == 1 else ""
        one_sided_age = name == "age" and len(node.get("arguments", [])) + bool(node.get("schema")) < 2
        if _CLOCKS.fullmatch(name) or bare in _CLOCK_WORDS or one_sided_age:
            raise Invalid(f"{name or bare} reads the clock. Use as_of(), the time at which the run was requested.")
        if _UNREPEATABLE.fullmatch(name):
            raise Invalid(f"{name}() is refused, since its result does not follow from the snapshot.")
        if kind == "TABLE_FUNCTION" and node["function"].get("function_name", "").lower() not in TABLE_FUNCTIONS:
            called = node["function"].get("function_name")
            raise Invalid(f'{called}() is refused. A path in double quotes is a table: select * from "logs/a.csv".')
        if kind == "SHOW_REF" and (self.check or not node.get("query")):
            raise Invalid("Only SELECT is allowed. The table `files` lists the snapshot.")
        if kind == "BASE_TABLE" and len(path := node["qualified_name"]["path"]) > 1:
            raise Invalid(f"{'.'.join(path)} is not a table. Put the whole path in double quotes, with its Source.")
        if node.get("class") == "PARAMETER":
            raise Invalid("A query takes no parameters. Write the value into it.")

    def _note(self, node: Node, ctes: dict[str, _Reach], reach: _Reach, use: Use) -> None:
        if node.get("type") == "BASE_TABLE":
            reach.take(ctes.get(node["table_name"].lower()) or _Reach(tables={node["table_name"]: None}))
        reach.opaque |= node.get("type") in ("TABLE_FUNCTION", "EXPRESSION_LIST", "PIVOT") or "rename_list" in node
        reach.aliases.update(name.lower() for name in [node.get("alias", ""), *node.get("column_name_alias", [])])
        for name in node.get("column_names", []) + node.get("using_columns", []):
            self.uses[name.lower()].add(use)
        if "class" in node and node.get("alias"):
            for name in _passed_through(node):
                self.renamed[name].add(node["alias"].lower())

    def _note_inner_columns(self, select: Node, inner: _Reach) -> None:
        if inner.opaque or not inner.tables:
            return
        names = {name for item in select.get("select_list", []) for name in _passed_through(item, bare=True)}
        for comparison in _all(select.get("where_clause"), "COMPARISON"):
            sides = [[name.lower() for name in comparison[side].get("column_names", [])] for side in ("left", "right")]
            if all(sides) and sides[0][-1] == sides[1][-1] and min(map(len, sides)) == 1:
                names.add(sides[0][-1])
        self.inner_columns += [(name, tuple(inner.tables)) for name in sorted(names - inner.aliases)]


def _keeps_text(node: Node) -> bool:
    return node.get("type") == "OPERATOR_COALESCE" or bool(
        _KEEPING_TEXT.fullmatch(node.get("function_name", "").lower())
    )


def _passed_through(node: Node, *, bare: bool = False) -> Iterator[str]:
    """The columns whose values an expression hands on more or less as they are."""
    if node.get("class") == "COLUMN_REF":
        if not bare or len(node["column_names"]) == 1:
            yield node["column_names"][-1].lower()
    elif _keeps_text(node) or (bare and node.get("class") == "CAST"):
        arguments = [argument["expression"] for argument in node.get("arguments", [])]
        for child in arguments + node.get("children", []) + ([node["child"]] if "child" in node else []):
            yield from _passed_through(child, bare=bare)


def _use_below(node: Node, key: str, use: Use) -> Use:
    kind, name = str(node.get("type")), node.get("function_name", "").lower()
    if kind == "SELECT_NODE" and key == "modifiers":
        # The order of a result decides nothing, except which row DISTINCT ON keeps.
        return Use.ORDERED if any(modifier.get("distinct_on_targets") for modifier in node[key]) else Use.OTHER
    if "class" not in node:
        return Use.OTHER if kind.endswith("_NODE") or key == "when_expr" else use
    if key in ("orders", "order_bys", "arg_orders") or _COMPARISONS.fullmatch(node.get("comparison_type", kind)):
        return Use.ORDERED
    if key == "arguments" and _ORDERING.fullmatch(name):
        return Use.ORDERED
    if kind in ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL"):
        return Use.NULL_TEST
    if name in ("strptime", "try_strptime"):
        return Use.PARSED
    if node["class"] == "CAST":
        return use if node["type_expr"].get("type_name", "").lower() in ("varchar", "text") else Use.CAST
    return use if (_keeps_text(node) and key in ("arguments", "children")) or node["class"] == "CASE" else Use.OTHER


def _all(node: Any, kind: str) -> Iterator[Node]:
    """The expressions of a class, not looking into subqueries."""
    if isinstance(node, dict) and node.get("class") == kind:
        yield node
    if isinstance(node, dict | list):
        children = [child for key, child in node.items() if key != "subquery"] if isinstance(node, dict) else node
        for child in children:
            yield from _all(child, kind)


def require_one_expression(select: Node) -> None:
    """`select` is the tree of `select (holds)`."""
    extras = select.keys() - {"type", "cte_map", "select_list", "from_table", "aggregate_handling"}
    if extras or len(select["select_list"]) != 1 or select["from_table"]["type"] != "EMPTY":
        raise Invalid("This must be one expression that is true or false of a row.")
    if any(call["function_name"].lower() in SPREADING for call in _all(select, "FUNCTION")):
        raise Invalid("This must give one value for each row. Unnest in `rows` instead.")
