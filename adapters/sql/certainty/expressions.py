"""Translating an expression's syntax tree into a term."""

import re
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import Any, Protocol

from adapters.sql.certainty.terms import TIMES, Term, Terms, Traits, Undecided
from adapters.sql.rules import SPREADING
from adapters.sql.syntax_tree import Node, arguments, function_name, text_constant, without

_SIGNS = {
    "COMPARE_EQUAL": (0,),
    "COMPARE_NOTEQUAL": (-1, 1),
    "COMPARE_LESSTHAN": (-1,),
    "COMPARE_LESSTHANOREQUALTO": (-1, 0),
    "COMPARE_GREATERTHAN": (1,),
    "COMPARE_GREATERTHANOREQUALTO": (0, 1),
}
_PLAIN = {
    "CONJUNCTION_AND": "and",
    "CONJUNCTION_OR": "or",
    "OPERATOR_NOT": "not",
    "OPERATOR_IS_NULL": "is null",
    "OPERATOR_COALESCE": "coalesce",
}
_STRICT = Traits(nulls="with its arguments")
_SIZE = Traits(nulls="with its arguments", low=0)
_TRUTH = Traits(nulls="with its arguments", low=0, high=1, is_whole=True)
_TRAITS = (
    dict.fromkeys(("length", "len", "strlen", "char_length", "abs"), _SIZE)
    | dict.fromkeys(("lower", "upper", "trim", "ltrim", "rtrim", "replace", "round", "floor", "ceil"), _STRICT)
    | dict.fromkeys(("~~", "~~*", "starts_with", "ends_with", "regexp_matches", "regexp_full_match"), _TRUTH)
)
_MATCH_ANY_TEXT = {"~~": "%+", "~~*": "%+", "starts_with": "", "ends_with": "", "regexp_matches": r"\^?(\.\*)?"}
_OF_TIME = (
    "date_diff datediff date_sub datesub date_add date_part date_trunc age epoch year month day make_date "
    "make_timestamp strptime to_years to_months to_weeks to_days to_hours to_minutes to_seconds trunc"
)
SCALARS = frozenset({*_TRAITS, *TIMES, *_OF_TIME.split(), *"+ - * / // if nullif greatest least !~~ !~~*".split()})
_NUMERIC_TYPES = ("integer", "int", "bigint", "smallint", "tinyint", "hugeint", "double", "float", "decimal", "numeric")
_EXACT_NUMBER = re.compile(r"-?(?=[\d.]{1,16}$)\d+(\.\d+)?")
# A boolean or a date can be written in several ways, so such texts may be equal though they are spelt differently.
_OTHER_SPELLINGS = {
    "t": "true",
    "y": "true",
    "yes": "true",
    "f": "false",
    "n": "false",
    "no": "false",
    "inf": "infinity",
}


class Scope(Protocol):
    """What the names and the aggregates in one clause of a query stand for."""

    @property
    def terms(self) -> Terms: ...

    def column(self, names: Sequence[str]) -> Term: ...

    def visible(self, names: Sequence[str]) -> Term:
        """As `column`, but for a name that may belong to a subquery or a lambda instead."""

    def aggregate(self, call: Node) -> Term | None:
        """None unless it is an aggregate that is understood."""

    def scalar(self, query: Node, written: Term) -> Term:
        """The value of a subquery. `written` stands for it where no more is known."""

    def rows(self, *, of_a_window: bool) -> tuple[Term, ...]:
        """What a function may depend on besides its arguments, since it may be an aggregate."""


def translate(node: Node, scope: Scope) -> Term:
    terms, kind = scope.terms, node["type"]

    def child(key: str) -> Term:
        return translate(node[key], scope)

    if kind in _SIGNS:
        return terms.compare(child("left"), child("right"), *_SIGNS[kind])
    if kind in _PLAIN:
        return terms.make(_PLAIN[kind], *(translate(one, scope) for one in node["children"]))
    match kind:
        case "VALUE_CONSTANT":
            return _constant(terms, node["literal"])
        case "COLUMN_REF":
            return scope.column([name.lower() for name in node["column_names"]])
        case "OPERATOR_IS_NOT_NULL":
            return terms.is_filled(translate(node["children"][0], scope))
        case "COMPARE_NOT_DISTINCT_FROM" | "COMPARE_DISTINCT_FROM":
            sides = child("left"), child("right")
            both_null = terms.make("and", *(terms.make("is null", side) for side in sides))
            same = terms.make("coalesce", terms.compare(*sides, 0), both_null)
            return same if kind == "COMPARE_NOT_DISTINCT_FROM" else terms.make("not", same)
        case "COMPARE_BETWEEN":
            tested = child("input")
            within = terms.compare(tested, child("lower"), 0, 1), terms.compare(tested, child("upper"), -1, 0)
            return terms.make("and", *within)
        case "COMPARE_IN":
            tested, *listed = (translate(one, scope) for one in node["children"])
            return terms.make("or", *(terms.compare(tested, one, 0) for one in listed))
        case "CASE_EXPR":
            result = child("else_expr")
            for branch in reversed(node["case_checks"]):
                when, then = translate(branch["when_expr"], scope), translate(branch["then_expr"], scope)
                result = terms.make("if", when, then, result)
            return result
        case "OPERATOR_CAST":
            return _cast(terms, node, child("child"))
        case "FUNCTION":
            return scope.aggregate(node) or _call(node, scope)
        case "SUBQUERY" if node["subquery_type"] == "SCALAR":
            return scope.scalar(node["subquery"]["node"], _as_written(node, scope))
        case "STAR":  # It stands for several expressions.
            raise Undecided
    return _as_written(node, scope)


def _constant(terms: Terms, literal: Node) -> Term:
    kind, text = literal["kind"], literal.get("text", "")
    if kind == "NULL_LITERAL":
        return terms.null
    if kind == "BOOLEAN":
        return terms.true if text == "true" else terms.false
    if kind in ("INTEGER", "NUMERIC") and _EXACT_NUMBER.fullmatch(text):
        return terms.number(Fraction(text))
    is_a_word = kind == "STRING" and text.isascii() and text[:1].isalpha()
    word = re.sub(r"[^a-z0-9]", "", text.lower()) if is_a_word else ""
    traits = Traits(nulls="never", word=_OTHER_SPELLINGS.get(word, word) or None)
    return terms.make("constant", data=(kind, text), traits=traits)


def _cast(terms: Terms, node: Node, value: Term) -> Term:
    type_, is_sure = node["type_expr"].get("type_name", "").lower(), not node["try_cast"]
    if is_sure and type_ in _NUMERIC_TYPES and value.is_whole:
        return value
    if is_sure and type_ in ("boolean", "bool"):
        return terms.make("not", terms.make("not", value))
    traits = _STRICT if type_ in ("varchar", "text") else Traits()
    return terms.make("cast", value, data=(_text(terms, node["type_expr"], []), is_sure), traits=traits)


def _call(node: Node, scope: Scope) -> Term:
    terms, name = scope.terms, function_name(node)
    if name in terms.times:
        return terms.times[name]
    is_plain = not (node.keys() & {"schema", "filter"} or node["distinct"] or "orders" in node.get("order_bys", {}))
    if not is_plain or name in SPREADING or "arguments" not in node or any("name" in one for one in node["arguments"]):
        return _as_written(node, scope)
    given = [translate(one, scope) for one in arguments(node)]
    match name, given:
        case ("+" | "-" | "*" | "/", [_, _]) | ("if", [_, _, _]):
            return terms.make(name, *given)
        case "-", [only]:
            return terms.make("-", terms.number(0), only)
        case "round" | "floor" | "ceil", [value, *digits] if all(one.op == "number" for one in digits):
            if not any(str(one.data).startswith("-") for one in digits):
                return terms.make("rounded", value, data=(name, *digits), traits=_STRICT)
        case "nullif", [value, other]:
            return terms.make("if", terms.compare(value, other, 0), terms.null, value)
        case "greatest" | "least", [first, second]:
            is_second = terms.compare(second, first, 1 if name == "greatest" else -1)
            return terms.make("if", is_second, second, terms.make("coalesce", first, second))
        case "!~~" | "!~~*", _:
            return terms.make("not", _call(node | {"function_name": name[1:]}, scope))
        case _, [value, _] if name in _MATCH_ANY_TEXT:
            pattern = text_constant(arguments(node)[1])
            if pattern is not None and re.fullmatch(_MATCH_ANY_TEXT[name], pattern):
                return terms.make("if", terms.is_filled(value), terms.true, terms.null)
    rows = () if name in SCALARS else scope.rows(of_a_window=False)
    return terms.make("call", *given, *rows, data=name, traits=_TRAITS.get(name, Traits()))


def _as_written(node: Node, scope: Scope) -> Term:
    """An unknown value, which is the same wherever the same text has the same columns in sight."""
    terms, inner = scope.terms, list[Node]()
    text = _text(terms, without(node, "alias"), inner)
    if any(one.get("class") == "STAR" for one in inner) and node["class"] != "SUBQUERY":
        raise Undecided
    paths = [one["column_names"] for one in inner if "column_names" in one]
    paths += [one["qualified_name"]["path"][:-1] for one in inner if "schema" in one and "function_name" in one]
    names = [scope.visible([name.lower() for name in path]) for path in paths]
    is_of_rows = any(one.get("class") == "WINDOW" or function_name(one) in SPREADING for one in inner)
    traits = Traits("never", 0, 1, is_whole=True) if node.get("subquery_type") == "EXISTS" else Traits()
    return terms.variable(text, *names, *scope.rows(of_a_window=is_of_rows), traits=traits)


def _text(terms: Terms, node: Any, inner: list[Node]) -> Hashable:
    """A value that is equal for two trees that are written alike. Their nodes are added to `inner`."""
    if isinstance(node, list):
        return tuple(_text(terms, item, inner) for item in node)
    if not isinstance(node, dict):
        return str(node)
    terms.step()
    inner.append(node)
    return tuple((key, _text(terms, one, inner)) for key, one in node.items() if not key.startswith("query_location"))
