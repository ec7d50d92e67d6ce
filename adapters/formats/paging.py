"""How a saved reply of an API says that it is one page of several."""

from collections.abc import Iterator
from typing import Any

_MORE = {"islast": "false", "done": "false"} | dict.fromkeys(
    ("hasmore", "hasnextpage", "incompleteresults", "istruncated", "more"), "true"
)
_NEXT = {"next", "nextpage", "nextpagetoken", "nexttoken", "nextcursor", "nextlink", "odatanextlink", "nextrecordsurl"}
_TOTALS = {"totalcount", "totalsize", "totalresults", "totalitems"}
# A bare `total` may be an amount of money. Beside one of these it counts records.
_PAGED = {"startat", "maxresults", "offset", "limit", "page", "perpage", "pagesize"}


def _members(document: Any, depth: int = 0) -> Iterator[tuple[str, str, Any]]:
    for key, value in document.items() if isinstance(document, dict) and depth < 4 else ():
        yield "".join(filter(str.isalpha, key.lower())), key, value
        yield from _members(value, depth + 1)


def promises_more(document: Any) -> str | None:
    """The member that points to a further page."""
    return next(
        (
            key
            for name, key, value in _members(document)
            if _MORE.get(name) == str(value).lower() or (name in _NEXT and value)
        ),
        None,
    )


def stated_total(document: Any) -> int:
    members = {name: value for name, _, value in _members(document)}
    names = _TOTALS | ({"total"} if _PAGED & members.keys() else set())
    totals = (str(members[name]) for name in names & members.keys())
    return max((int(total) for total in totals if total.isdecimal() and len(total) < 18), default=0)
