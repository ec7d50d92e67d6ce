"""Any HTTP endpoint that answers with JSON records, with the usual kinds of paging."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from adapters.formats.paging import promises_more, stated_total
from adapters.network import AddressGuard
from adapters.sources.json_api import MAX_PAGES, Answer, JsonApi, as_file, records_in
from application.ports import Entry, Unreadable
from domain.source_settings import HttpSettings


def endpoint_files(settings: HttpSettings, guard: AddressGuard | None, timeout: float) -> Iterator[Entry]:
    headers = {**settings.headers, **({"Authorization": f"Bearer {settings.token}"} if settings.token else {})}
    with closing(JsonApi(settings.url, headers, guard, timeout)) as api:
        yield as_file("records.jsonl", _all_records(api, settings))


def _member(body: Any, path: str) -> Any:
    for key in [path] if isinstance(body, dict) and path in body else path.split("."):
        body = body.get(key) if isinstance(body, dict) else None
    return body


def _records(answer: Answer, settings: HttpSettings) -> list[dict[str, Any]]:
    body = answer.body
    if isinstance(body, dict) and (errors := body.get("errors") or body.get("error")):
        raise Unreadable(f"The answer reports an error: {str(errors)[:200]}")
    if settings.records:
        return records_in([body] if settings.records == "." else _member(body, settings.records), settings.records)
    if isinstance(body, dict):
        lists = [key for key, value in body.items() if isinstance(value, list) and key not in ("errors", "warnings")]
        if len(lists) != 1:
            raise Unreadable("Set `records` to the member that holds the records, or to . for the whole answer as one.")
        body = body[lists[0]]
    return records_in(body, "its body")


def _all_records(api: JsonApi, settings: HttpSettings) -> Iterator[dict[str, Any]]:
    found, total, pages = 0, 0, set()
    for answer in api.linked(settings.url) if settings.paging == "link" else _pages(api, settings):
        records = _records(answer, settings)
        if records and (fingerprint := hash(str(records))) in pages:
            raise Unreadable("The same page came twice. Check `paging` and `parameter`.")
        pages |= {fingerprint} if records else set()
        stated = answer.headers.get("x-total-count", "")
        total = max(total, stated_total(answer.body), int(stated) if stated.isdecimal() else 0)
        found += len(records)
        yield from records
    if found < total:
        raise Unreadable(f"The listing ended after {found:,} of {total:,} records. Check `paging`.")
    if (
        records
        and settings.records != "."
        and (member := promises_more(answer.body) or ("next" in answer.links and "Link"))
    ):
        raise Unreadable(f"The last answer points to more records ({member}). Check `paging` and `next`.")


def _pages(api: JsonApi, settings: HttpSettings) -> Iterator[Answer]:
    parameter, found = settings.parameter or settings.paging, 0
    answer = api.get(settings.url, {parameter: settings.first_page} if settings.paging == "page" else None)
    for number in range(1, MAX_PAGES):
        yield answer
        found += (here := len(_records(answer, settings)))
        if settings.paging in ("page", "offset"):
            # A short page proves nothing, since a server may cap the size. An empty one does, or the stated total.
            if not here or found == stated_total(answer.body):
                return
            answer = api.get(
                settings.url, {parameter: settings.first_page + number if settings.paging == "page" else found}
            )
        elif not (following := _member(answer.body, settings.next)):
            return
        elif settings.paging == "cursor":
            answer = api.get(settings.url, {parameter: str(following)})
        else:
            answer = api.get(answer.url.join(str(following)))
    raise Unreadable(f"The listing has more than {MAX_PAGES:,} pages.")
