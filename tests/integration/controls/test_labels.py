"""Frameworks and attributes, through the API, tieout.yaml, imports, exports and the pages."""

import base64
import csv
import io
import json
from urllib.parse import urlencode

import openpyxl
import pytest

from tests.support.audit import Audit
from tests.support.org import EVERY_OWNED, OWNED, write_files
from tests.support.pages import Reader

LIST = """code,name,Framework,Type,Frequency
IA-2(1),Second factor,"ISO 42001, SOC 2",Preventive,Quarterly
A-2,Logs,iso42001,Detective,
A-3,Training,,preventive,Yearly
"""


def imported(person, file, name="list.csv", expect=200, **options):
    query = urlencode({"file": name, **options}, doseq=True)
    return person.post(f"/imports?{query}", file.encode() if isinstance(file, str) else file, expect=expect)


def labels(person, code):
    control = person.get(f"/controls/{code}")
    return control["frameworks"], control["attributes"]


def codes(person, query):
    return [one["code"] for one in person.items(f"/controls?{query}")]


def differences(row):
    return {one["field"]: (one["before"], one["after"]) for one in row["differences"]}


def test_an_import_keeps_frameworks_and_other_columns_and_lists_filter_and_group_by_them(org):
    owner = org.owner
    assert imported(owner, LIST)["attributes"] == ["Type", "Frequency"]
    assert labels(owner, "A-2") == (["ISO 42001"], {"Type": "Detective"})
    assert "Quarterly" not in json.dumps(org.events()), "values lie in the vault"

    assert codes(owner, "framework=iso+42001") == ["IA-2(1)", "A-2"]
    assert codes(owner, "attribute=type=PREVENTIVE&attribute=frequency=yearly") == ["A-3"]
    assert codes(owner, "attribute=frequency=&as_of=2900-01-01T00:00:00Z") == ["C-1", "A-2"]
    first = owner.get("/controls?attribute=type=preventive&limit=1")
    rest = owner.get(f"/controls?attribute=type=preventive&limit=1&cursor={first['next']}")
    assert ([one["code"] for one in first["items"] + rest["items"]], rest["next"]) == (["IA-2(1)", "A-3"], None)

    groups = [(one["name"], one["controls"]) for one in owner.items("/control-groups")]
    assert groups == [("ISO 42001", ["IA-2(1)", "A-2"]), ("SOC 2", ["IA-2(1)"]), (None, ["C-1", "A-3"])]
    by_type = owner.items("/control-groups?group_by=attribute:type&status=not_executed")
    assert [(one["name"], one["statuses"]["not_executed"]) for one in by_type] == [("Detective", 1), ("Preventive", 2)]
    assert "NAME=VALUE" in owner.get("/controls?attribute=type", expect=422)["detail"]
    assert "attribute:NAME" in owner.get("/control-groups?group_by=type", expect=422)["detail"]


def test_a_file_or_an_import_that_does_not_name_them_leaves_what_a_person_set(org):
    control = {"id": "X-1", "title": "From a catalog"}
    catalog = json.dumps({"catalog": {"metadata": {"title": "A catalog, revised"}, "controls": [control]}})
    imports = [{"file": "c.json", "data": base64.b64encode(catalog.encode()).decode()}]
    manifest = {"ai_system": "Credit scoring", "controls": [{"code": "X-2", "name": "Own"}], "imports": imports}
    org.owner.post("~/apply", manifest)
    assert labels(org.owner, "X-1") == (["A catalog, revised"], {})
    for code in ("X-1", "X-2"):
        org.owner.patch(f"/controls/{code}", {"frameworks": ["Mine"], "attributes": {"type": "manual"}})
    assert org.owner.post("~/apply", manifest)["changes"] == 0

    imported(org.owner, "code,name,TYPE,Zone\nX-1,From a catalog,,EU\n", framework="SOC 2")
    assert labels(org.owner, "X-1") == (["Mine", "SOC 2"], {"type": "manual", "Zone": "EU"})
    manifest["controls"][0] |= {"frameworks": [], "attributes": {"frequency": "quarterly"}}
    assert [one["fields"] for one in org.owner.post("~/apply", manifest)["changed"]] == [["frameworks", "attributes"]]
    assert labels(org.owner, "X-2") == ([], {"frequency": "quarterly"})


def test_columns_can_be_left_out_and_what_is_past_a_limit_is_left_out_with_a_note(org):
    file = f"code,name,Status,Type,Essay\nA,One,Done,Manual,{'x' * 10_001}\n"

    def preview(*mapping):
        return imported(org.owner, file, dry_run=True, map=["status=", *mapping])

    assert preview()["controls"][0]["attributes"] == {"Type": "Manual"}
    assert "Essay has more than 10,000 characters" in preview()["notes"][-1]
    assert [preview(f"attributes={only}")["attributes"] for only in ("", "type")] == [[], ["Type"]]
    assert "no other column Kind" in imported(org.owner, file, expect=422, map="attributes=Kind")["detail"]
    unnamed = imported(org.owner, "code,name,,Type\nA,One,x,Manual\n", dry_run=True)
    assert (unnamed["attributes"], unnamed["notes"][-1]) == (["Type"], "Not imported: column_3.")
    nested = [
        {"code": "A", "name": "One", "frameworks": ["SOC 2, CC"], "attributes": {"name": {"a": "b"}}},
        {"code": "B", "name": "2"},
    ]
    imported(org.owner, json.dumps(nested), "list.json")
    assert [labels(org.owner, code) for code in "AB"] == [(["SOC 2, CC"], {"name": '{"a": "b"}'}), ([], {})]


def test_an_import_leaves_out_what_looks_like_a_secret_and_keeps_what_a_person_set(org):
    file = "code,name,Password,Notes,Key,Token\nA,One,Tr0ub4dor&3x,See postgres://u:hunter22x@db/x,Yes,N/A\n"
    for dry_run in (True, False):
        done = imported(org.owner, file, dry_run=dry_run)
        assert done["controls"][0]["attributes"] == {"Key": "Yes", "Token": "N/A"}
        assert "Password looks like a secret" in done["notes"][0] and "Notes looks" in done["notes"][1]
    org.owner.patch("/controls/A", {"attributes": {"Password": "Rotated-90d"}})
    assert not imported(org.owner, exported(org.owner))["notes"]


def test_attributes_are_in_a_bundle_until_they_are_erased(org):
    def is_in_a_bundle():
        files = audit.export()
        assert audit.verify(files).verified
        return b"Jo Smith" in b"".join(files.values())

    imported(org.owner, "code,name,Contact\nA,One,Jo Smith\n")
    audit, [event] = Audit(org), org.events("control.attributes_set")
    assert is_in_a_bundle()
    org.admin.post("/erasures", {"kind": "content", "id": event["data"]["attributes"]["id"], "reason": "She asked."})
    assert labels(org.owner, "A") == ([], {}) and b"Jo Smith" not in exported(org.owner) and not is_in_a_bundle()


def test_a_control_in_two_imports_of_one_file_has_both_frameworks_and_a_second_apply_changes_nothing(org):
    def apply(*frameworks):
        rows = (f"code,name,Framework,Section\nA,One,{one},In {one}\nB,Two,{one},\n" for one in frameworks)
        imports = [{"file": "a.csv", "data": base64.b64encode(one.encode()).decode()} for one in rows]
        own = [{"code": "B", "name": "Two", "frameworks": ["Own"]}]
        return org.owner.post("~/apply", {"ai_system": "Credit scoring", "imports": imports, "controls": own})

    apply("ISO", "SOC 2")
    assert apply("ISO", "SOC 2")["changes"] == 0
    assert [labels(org.owner, code) for code in "AB"] == [(["ISO", "SOC 2"], {"Section": "In SOC 2"}), (["Own"], {})]
    apply("SOC 2")
    assert labels(org.owner, "A")[0] == ["SOC 2"]


def test_a_preview_shows_each_field_that_would_change_and_the_codes_that_resemble_others(org):
    imported(org.owner, LIST)
    editor = org.member("editor")
    email, before = editor.get("~/me")["email"], org.events()
    file = f"code,name,owner,frameworks,type,requirements\na-2,Audit logs,{email},SOC 2,Manual,R-1\n"
    preview = imported(org.owner, file + "IA-2 (1),Again,,,,\nB-1,New,,,,\nb.01,Newer,,,,\n", dry_run=True)
    assert differences(preview["controls"][0]) == {
        "name": ("Logs", "Audit logs"),
        "assignee": (org.owner.get("~/me")["email"], email),
        "frameworks": ("ISO 42001", "SOC 2"),
        "attributes.Type": ("Detective", "Manual"),
        "requirements": (None, "R-1"),
    }
    assert [row["resembles"] for row in preview["controls"]] == [None, "IA-2(1)", None, "B-1"]
    for words in ("IA-2 (1) (row 3) is new, and resembles the IA-2(1) that exists", "B-1 in row 4", "only in case"):
        assert words in " ".join(preview["notes"])
    assert org.events() == before


def test_a_preview_shows_a_text_that_would_await_a_second_person(org):
    org.add_test(objective="See @C-1.")
    org.admin.patch("/organization", {"approve_basis_changes": True})
    [row] = imported(org.owner, "code,name,Type\nC-1,Renamed,Manual\n", dry_run=True)["controls"]
    assert [(one["after"], one["awaits_approval"]) for one in row["differences"]] == [
        ("Renamed", True),
        ("Manual", False),
    ]


def test_a_file_of_codes_and_assignees_changes_only_those_and_refuses_unknown_ones(org):
    imported(org.owner, LIST)
    people = [org.member(role) for role in ("viewer", None)]
    member, outsider = (one.get("~/me")["email"] for one in people)
    before = org.events()
    file = f"code,assignee\nA-2,{member}\nia-2.1,{member}\nZ-9,{member}\nA-3,Jo\nC-1,{outsider}\n"
    errors = [one["message"] for one in imported(org.owner, file, expect=422)["errors"]]
    expected = ["Is it IA-2(1)?", "no Control Z-9", "address Jo", f"{outsider}: This person is not a member"]
    assert all(words in error for words, error in zip(expected, errors, strict=True)), errors
    assert "hold a name" in imported(org.owner, "code,Libellé\nZ-9,Neuf\n", expect=422)["detail"]

    for header, code in (("Control ID;Owner", "A-2"), ("Control;Assignee", "A-3"), ("code;E-mail", "C-1")):
        imported(org.owner, f"{header}\n{code};{member.upper()}\nIA-2(1);\n")
        assert org.owner.get(f"/controls/{code}")["assignee"] == people[0].id
    assert [event["type"] for event in org.events()[len(before) :]] == ["tieout.control.assigned.v1"] * 3


def exported(person, format="csv"):
    return person.send("POST", "/exports", {"content": "controls", "format": format}).content


def test_the_export_has_the_worst_latest_verdict_and_no_pass_while_a_test_has_not_run(org):
    def latest():
        [row] = csv.DictReader(io.StringIO(exported(org.owner).decode("utf-8-sig")))
        assert list(row)[:6] == ["code", "name", "description", "status", "assignee", "requirements"]
        return row["latest_verdict"], row["latest_run_at"][:19]

    write_files(org.tickets, {"fine.csv": OWNED})
    org.add_test(procedure=[{"criterion": "Owned", "evidence": [EVERY_OWNED | {"rows": 'from "tickets/fine.csv"'}]}])
    assert latest() == ("", "")
    passed = (run := org.run())["ended_at"][:19]
    failing = org.add_test()
    assert latest() == ("incomplete", passed)
    failed = org.run(failing)["ended_at"][:19]
    assert latest() == ("failed", failed)
    org.owner.post(f"/agent-tests/{failing}/archive")
    assert latest() == ("passed", passed)
    org.owner.post(f"~/runs/{run['id']}/disputes", {"reason": "Wrong."})
    assert latest() == ("disputed", passed)
    assert org.owner.send("POST", "/exports", {"content": "tests"}).text.splitlines()[1].endswith(',"open",""')


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_an_export_with_frameworks_and_attributes_imports_with_no_change_and_whole(org, format):
    attributes = {"Type": "=1+1", "Owner": "007", "=x": "a\r\nb", "name_2": "N/A", "Total": "1,5", "2026": "'-"}
    org.owner.patch("/controls/C-1", {"frameworks": ["-Act, The", "SOC 2"], "attributes": attributes})
    org.owner.post(
        "/controls", {"name": "Other", "frameworks": ["soc2"], "attributes": {"TYPE": "null", "a.b": "#N/A"}}
    )
    file, fresh = exported(org.owner, format), org.new_system(org.admin, "Fresh")
    again = imported(org.owner, file, f"x.{format}")
    assert ({row["change"] for row in again["controls"]}, again["notes"]) == ({"unchanged"}, [])
    imported(fresh, file, f"x.{format}")
    assert labels(fresh, "C-1") == labels(org.owner, "C-1")
    assert labels(fresh, "C-2") == (["SOC 2"], {"Type": "null", "a.b": "#N/A"})
    if format == "xlsx":
        rows = openpyxl.load_workbook(io.BytesIO(file)).active.rows
        assert {cell.data_type for row in rows for cell in row if cell.value} == {"s"}


def test_the_pages_preview_filter_group_and_edit_them(org):
    def shown():
        return [one.get_text().strip() for one in reader.page.select(".family > a, #controls .ref")]

    reader = Reader(org.owner).open("~/import")
    reader.send(
        "import_file", {"framework": "<b>Own</b>"}, file=("a.csv", f"{LIST}C-1,Renamed,,,\nC-01,Alike,,,\n".encode())
    )
    assert "and would be Renamed" in reader.text and "resembles the C-1" in reader.page.select_one("main .warn").text
    reader.send("import_file", then="store")

    reader.open("~/controls?group_by=attribute:Type&framework=iso42001")
    assert shown() == ["Detective", "A-2", "Preventive", "IA-2(1)"] and not reader.page.select("main b")
    reader.open(reader.page.select(".family > a")[1]["href"])
    assert shown() == ["Preventive", "IA-2(1)"]
    chosen = [one.text for one in reader.page.select(".filters option[selected]")]
    assert chosen == ["ISO 42001", "Preventive", "Type"]
    assert "no such Control" in reader.open("~/controls?attribute.gone=x&group_by=framework").text

    before = org.events()
    reader.open("~/controls/A-3").send("edit_control")
    assert org.events() == before
    assert "given twice" in reader.send("edit_control", {"_attribute_2": "type", "_value_2": "x"}, expect=422).text
    typed = {"frameworks[lines]": "One\r\nTwo", "_value_0": "", "_attribute_2": "Zone", "_value_2": "EU"}
    reader.send("edit_control", typed)
    assert labels(org.owner, "A-3") == (["One", "Two"], {"Frequency": "Yearly", "Zone": "EU"})
    org.owner.patch("/controls/C-1", {"attributes": {"_": "Odd"}})
    viewer = Reader(org.member("viewer"))
    assert "Odd" in viewer.open("~/controls").text and "Yearly" in viewer.open("~/controls/A-3").text
    assert "edit_control" not in viewer.actions()
