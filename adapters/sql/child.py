"""The process that runs queries. Some of DuckDB's functions heed neither its memory limit nor an interrupt, so a query
runs where it can be killed. One JSON request a line comes in, and one JSON answer a line goes out."""

import json
import math
import os
import queue
import sys
import threading
from typing import TYPE_CHECKING, Any

# The parent imports this file too, and may never need the engine.
if TYPE_CHECKING or __name__ == "__main__":
    import duckdb

HOLDS = "_holds_"
_MEMORY_LIMIT = "768 MB"
_HARD_LIMIT_BYTES = 2 * 2**30
_OUT_OF_MEMORY = (
    f"The query needs more memory than it may have: {_MEMORY_LIMIT} of working data, and "
    f"{_HARD_LIMIT_BYTES >> 30} GiB in all. Make it simpler."
)
_CELL_CHARACTERS = 4000
_PROFILED_COLUMNS = 100
_INTEGERS = {f"{sign}{size}" for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")}
# A column of one of these names that has been renamed would otherwise be taken for a function, and never be NULL.
_LOOK_LIKE_COLUMNS = ("user", "current_user", "session_user", "current_role", "current_catalog", "current_schema")

Request = dict[str, Any]


class Unfit(Exception):
    pass


def quoted(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, mark * 2) + mark


def connect(scratch: str) -> "duckdb.DuckDBPyConnection":
    # One thread, because a sum of floats depends on the order in which threads finish.
    connection = duckdb.connect(config={"threads": 1, "memory_limit": _MEMORY_LIMIT})
    settings = {
        "autoinstall_known_extensions": "false",
        "autoload_known_extensions": "false",
        "python_enable_replacements": "false",
        "TimeZone": "'UTC'",
        "Calendar": "'gregorian'",
        # 0/0 is NULL. As NaN it would be greater than any threshold.
        "ieee_floating_point_ops": "false",
        "error_on_division_by_zero": "false",
        "temp_directory": quoted(f"{scratch}/spill-{os.getpid()}", "'"),
        "max_temp_directory_size": "'8GB'",
        "allowed_directories": "[" + quoted(scratch, "'") + "]",
        "enable_external_file_cache": "false",
        "enable_external_access": "false",
        "lock_configuration": "true",
    }
    for name, value in settings.items():
        connection.execute(f"set {name} = {value}").fetchall()
    for name in _LOOK_LIKE_COLUMNS:
        connection.execute(f"create macro {quoted(name)}() as error('There is no column {name}.')").fetchall()
    return connection


def _is_number(type_: str) -> bool:
    return type_ in _INTEGERS or type_ in ("FLOAT", "DOUBLE") or (type_.startswith("DECIMAL") and type_[-1] == ")")


def _shown(column: str, type_: str) -> str:
    if type_ == "BOOLEAN" or type_ in _INTEGERS:
        return column
    if _is_number(type_):
        return f"{column}::double"
    nested = type_.startswith(("STRUCT", "MAP")) or type_.endswith("]")
    return f"left({f'to_json({column})' if nested else column}::varchar, {_CELL_CHARACTERS})"


def _cell(value: Any) -> Any:
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


class Queries:
    def __init__(self, connection: "duckdb.DuckDBPyConnection") -> None:
        self._connection = connection

    def answer(self, request: Request) -> Any:
        self._all("begin")
        try:
            self._all(f"create macro as_of() as timestamptz '{request['as_of']}'")
            for name, select in request["views"].items():
                self._all(f"create view {quoted(name)} as {select}")
            return {"page": self._page, "tally": self._tally, "number": self._number}[request["action"]](request)
        finally:
            self._all("rollback")

    def _all(self, sql: str) -> list[Any]:
        return list(self._connection.execute(sql).fetchall())

    def _columns(self, source: str) -> dict[str, str]:
        return {row[0]: row[1] for row in self._all(f"describe select * from {source}")}

    def _rows(self, columns: dict[str, str], rest: str) -> list[dict[str, Any]]:
        rows = self._all(f"select {', '.join(_shown(quoted(name), type_) for name, type_ in columns.items())} {rest}")
        return [dict(zip(columns, map(_cell, row), strict=True)) for row in rows]

    def _page(self, request: Request) -> Any:
        types = self._columns(source := f"(\n{request['sql']}\n)")
        self._all(f"create table _result_ as select * from {source}")
        columns = self._columns("_result_")
        total, *filled = self._all(
            f"select count(*), {', '.join(f'count({quoted(name)})' for name in columns)} from _result_"
        )[0]
        profiles = []
        for index, (name, type_) in enumerate(columns.items()):
            column, wanted = quoted(name), total > 1 and index < _PROFILED_COLUMNS and name != "_row"
            counts = f"select {column} as v, count(*) as n from _result_ where {column} is not null group by 1"
            top = f"select {_shown('v', type_)}, n from ({counts} order by 2 desc, 1 limit 5) where n > 1"
            commonest = [(_cell(value), n) for value, n in self._all(top)] if wanted else []
            shown_type = types.get(name, type_).replace('"NULL"', "empty")
            profiles.append({"name": name, "type": shown_type, "nulls": total - filled[index], "commonest": commonest})
        rows = self._rows(columns, f"from _result_ limit {request['limit']} offset {request['offset']}")
        return {"total": total, "columns": profiles, "rows": rows}

    def _tally(self, request: Request) -> Any:
        columns = self._columns(source := f"(\n{request['sql']}\n)")
        if [name for name in columns if name.startswith(HOLDS)] != [HOLDS]:
            raise Unfit("`holds` must be one expression. Join several with AND.")
        if (type_ := columns.pop(HOLDS)) not in ("BOOLEAN", '"NULL"'):
            raise Unfit(f"`holds` must be true or false of a row, and this gives {type_}. Compare it with something.")
        names = [row[0].lower() for row in self._all(f"describe {request['rows']}")]
        if twice := [name for name in request["tested"] if names.count(name) > 1]:
            raise Unfit(f"`rows` has two columns named {twice[0]}. Select the one that `holds` means, or rename them.")
        failing = f"{HOLDS} is not true"
        population, exceptions = self._all(f"select count(*), count(*) filter ({failing}) from {source}")[0]
        order = "order by _file, _row" if {"_file", "_row"} <= columns.keys() else ""
        first = f"from (select * from {source} where {failing} {order} limit {request['limit']})"
        return {
            "population": population,
            "exceptions": exceptions,
            "examples": self._rows(columns, first) if exceptions else [],
        }

    def _number(self, request: Request) -> Any:
        types = list(self._columns(source := f"(\n{request['sql']}\n)").values())
        if len(types) != 1 or not (_is_number(types[0]) or types[0] == '"NULL"'):
            raise Unfit(f"The query must give one number, and it gives {', '.join(types)}.")
        rows = self._all(f"select number::varchar from {source} as result(number) limit 2")
        if len(rows) > 1:
            raise Unfit("The query must give one number, and it gives several rows.")
        return [row[0] for row in rows]


def _serve(scratch: str, requests: "queue.Queue[str]") -> None:
    try:
        queries = Queries(connect(scratch))
        while line := requests.get():
            try:
                answer = {"result": queries.answer(json.loads(line))}
            except (duckdb.FatalException, duckdb.InternalException):
                raise
            except (duckdb.OutOfMemoryException, MemoryError):
                # DuckDB's own message advises settings that no query here may change.
                answer = {"error": _OUT_OF_MEMORY}
            except (duckdb.Error, Unfit) as error:
                answer = {"error": str(error).partition("\n\nLINE ")[0][:2000]}
            print(json.dumps(answer), flush=True)
    finally:
        os._exit(1)


def main() -> None:
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(
            resource.RLIMIT_DATA, (_HARD_LIMIT_BYTES if hard < 0 else min(hard, _HARD_LIMIT_BYTES), hard)
        )
    requests: queue.Queue[str] = queue.Queue()
    threading.Thread(target=_serve, args=(sys.argv[1], requests), daemon=True).start()
    for line in sys.stdin:
        requests.put(line)
    os._exit(0)  # The parent is gone, so a query under way goes too.


if __name__ == "__main__":
    main()
