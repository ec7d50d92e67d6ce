"""All of a run's exceptions, and its population."""

import csv
import io

import openpyxl
import pytest

from tests.support.folder_runs import search, value
from tests.support.org import EVERY_OWNED, OWNED, write_files
from tests.support.pages import Reader

INCIDENTS = '"tickets/incidents.csv"'
MANY = "id,note,owner\n" + "".join(f'INC-{n},"two\nlines",{"Ops" * (n % 2)}\n' for n in range(130))


def ran(org, *checks):
    org.add_test(procedure=[{"criterion": f"Rule {n}", "evidence": [check]} for n, check in enumerate(checks, 1)])
    return org.run()["id"]


def exported(org, content, run, **more):
    answer = org.owner.send("POST", "/exports", {"content": content, "run": run, **more})
    assert answer.status_code == 200, answer.text
    return answer.content


def as_rows(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def paged(org, route, limit):
    items, cursor = [], ""
    while cursor is not None:
        page = org.owner.get(f"{route}?limit={limit}" + (cursor and f"&cursor={cursor}"))
        assert 0 < len(page["items"]) <= limit
        items, cursor = items + page["items"], page["next"]
    return items


def test_an_earlier_run_gives_all_its_exceptions_each_with_its_file_row_and_first_line(org):
    org.write(MANY)
    run = ran(org, EVERY_OWNED | {"rows": f"select id, owner from {INCIDENTS}", "key": ["id"]})
    org.write(OWNED)
    org.run()
    items = paged(org, f"~/runs/{run}/exceptions", 13)
    assert [one["key"] for one in items] == [{"id": f"INC-{n}"} for n in range(0, 130, 2)]
    assert items[1] == {
        "criterion": "Rule 1",
        "key": {"id": "INC-2"},
        "row": {"id": "INC-2", "owner": None},
        "file": "tickets/incidents.csv",
        "row_number": 4,
        "first_line": 6,
        **dict.fromkeys(("answer", "reason", "quote")),
    }
    header, *rows = as_rows(exported(org, "exceptions", run))
    assert header == ["criterion", "file", "row", "first_line", "id", "owner"]
    assert (len(rows), rows[1]) == (65, ["Rule 1", "tickets/incidents.csv", "4", "6", "INC-2", ""])
    sheet = openpyxl.load_workbook(io.BytesIO(exported(org, "population", run, format="xlsx"))).active
    assert (sheet.max_row, len(paged(org, f"~/runs/{run}/population", 50))) == (131, 130)


def test_a_count_lists_its_rows_however_it_is_written(org):
    org.write(MANY)
    counts = (
        f"select sum(case when owner is null then 1 else 0 end) from {INCIDENTS}",
        f"select coalesce(sum((owner is null)::int), 0) from {INCIDENTS}",
        f"select (select count(*) from {INCIDENTS} where owner is null)",
        f"with x as (select count(*) as total, count_if(owner is null) as n from {INCIDENTS}) select n from x",
    )
    run = ran(org, *(value(sql, "eq", 0) for sql in counts))
    listed = [one["row"]["id"] for one in paged(org, f"~/runs/{run}/exceptions", 100)]
    assert listed == [f"INC-{n}" for n in range(0, 130, 2)] * len(counts)


def test_pages_run_on_from_one_check_to_the_next_of_any_kind(org):
    write_files(org.tickets, {"a.md": "draft\nfinal\ndraft\n", "b.md": "Approved\n"})
    run = ran(
        org,
        EVERY_OWNED,
        value(f"select count(*) from {INCIDENTS} where id = 'INC-1'", "eq", 0),
        value(f"select count(*) from {INCIDENTS}", "gte", 5),
        search("draft", "none", "tickets/*.md"),
        search("Approved", "every", "tickets/*.md"),
    )
    expected = [
        ("Rule 1", "tickets/incidents.csv", 3),
        ("Rule 2", "tickets/incidents.csv", 2),
        ("Rule 4", "tickets/a.md", 1),
        ("Rule 4", "tickets/a.md", 3),
        ("Rule 5", "tickets/a.md", None),
    ]
    for limit in (1, 2, 5):
        items = paged(org, f"~/runs/{run}/exceptions", limit)
        assert [(one["criterion"], one["file"], one["first_line"]) for one in items] == expected
    assert len(as_rows(exported(org, "population", run))) == 1 + 2 + 1 + 2 + 2 + 2


@pytest.mark.parametrize(
    "rows",
    [
        f'select i.id, t.lead as owner from {INCIDENTS} i left join "tickets/teams.csv" t on t.name = i.owner',
        f"select id, max(owner) as owner from {INCIDENTS} group by id",
        f"with x as (select distinct id, owner from {INCIDENTS}) select * from x",
        f'select id, owner from {INCIDENTS} union all select name, lead from "tickets/teams.csv"',
    ],
)
def test_a_joined_or_grouped_row_has_the_place_of_its_first_row(org, rows):
    write_files(org.tickets, {"teams.csv": "name,lead\nOps,Ann\n"})
    [one] = org.owner.items(f"~/runs/{ran(org, EVERY_OWNED | {'rows': rows})}/exceptions")
    assert (one["row"], one["key"]) == ({"id": "INC-2", "owner": None}, {"_file": "tickets/incidents.csv", "_row": 3})


def test_cells_stay_text_and_whole_and_secrets_stay_masked(org):
    org.write(f"file,password,big,note,owner\n=1+1,hunter22,1234567890123456,{'word ' * 200}end,\n")
    run = ran(org, EVERY_OWNED)
    header, row = as_rows(exported(org, "exceptions", run))
    assert header[4:7] == ["file (column)", "password", "big"]
    assert row[4:7] == ["'=1+1", "[masked secret]", "1234567890123456"] and row[7].endswith("end")


def test_the_report_page_exports_them(org):
    run = ran(org, EVERY_OWNED)
    answer = Reader(org.member("viewer")).open(f"~/runs/{run}").post("export", {"format": "csv"})
    assert [row[4] for row in as_rows(answer.content)] == ["id", "INC-2"]


def test_they_are_refused_with_the_reason_where_there_are_none_to_give(org):
    org.add_test()
    run = org.request()
    assert "has not ended" in org.owner.get(f"~/runs/{run}/exceptions", expect=404)["detail"]
    org.finish(run)
    org.member(None).get(f"~/runs/{run}/exceptions", expect=404)
    assert "Name a run" in org.owner.post("/exports", {"content": "population"}, expect=422)["detail"]
    org.write(OWNED)
    assert org.owner.items(f"~/runs/{org.run()['id']}/exceptions") == []
