import io
import json
from urllib.parse import urlencode

import openpyxl
import pytest

from tests.support.org import SAMPLES, needs_samples


@pytest.fixture
def fresh(org):
    return org.new_system(org.admin, "Fresh")


def imported(person, file, name="list.csv", expect=200, **options):
    query = urlencode({"file": name, **options}, doseq=True)
    return person.post(f"/imports?{query}", file.encode() if isinstance(file, str) else file, expect=expect)


def listed(answer, *fields):
    return [tuple(row[field] for field in fields) for row in answer["controls"]]


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize(
    "file",
    [
        "code,name,description\n1.10,Größe,007\n",
        "Title row\n\nNo;CONTROL_ID;Control Title;Control Description;Notes\n1;1.10;Größe;007;x\n".encode("utf-16"),
        "Kennung\tBezeichnung\tBeschreibung\r\n1.10\tGröße\t007\r\n".encode("cp1252"),
        "Control,Name,Statement,Status,Owner\n1.10,Größe,007,In progress,Jo\n",
        '[{"id": "1.10", "title": "Größe", "description": "007"}]',
    ],
)
def test_usual_headers_are_recognised_however_the_file_was_saved_and_a_code_stays_text(fresh, file):
    answer = imported(fresh, file, "list.json" if file[:1] == "[" else "list.csv")
    assert listed(answer, "code", "name", "description", "status") == [("1.10", "Größe", "007", "not_executed")]


def test_a_mapping_covers_other_headers_and_the_refusal_says_how(fresh):
    file = "Clé,Libellé\nA,First\n"
    assert "Clé, Libellé" in imported(fresh, file, expect=422)["detail"]
    assert "no column Nom" in imported(fresh, file, expect=422, map="name=Nom")["detail"]
    assert listed(imported(fresh, file, map=["code=clé", "name=Libellé"]), "code", "name") == [("A", "First")]


def test_a_preview_stores_nothing_and_one_bad_row_stops_all_with_each_error_by_row(org, fresh):
    file = "code,name,status\nA,Good,Executed\n,No code,\nB,,\na,Twice,\nC/1,Slash,\nD,Odd,Done\n"
    before = org.events()
    preview = imported(fresh, file, dry_run=True)
    assert (preview["stored"], listed(preview, "code", "change")) == (False, [("A", "created")])
    assert [error["where"] for error in preview["errors"]] == [f"row {number}" for number in range(3, 8)]
    assert "also in row 2" in preview["errors"][2]["message"]
    refused = imported(fresh, file, expect=422)
    assert refused["errors"] == [{"field": [one["where"]], "message": one["message"]} for one in preview["errors"]]
    assert org.events() == before


@pytest.mark.parametrize("file", ["code,name\nA,First\nB,Second\n", "control\nFirst\nSecond\n"])
def test_the_second_time_nothing_changes_with_or_without_codes(org, fresh, file):
    first, before = imported(fresh, file), org.events()
    assert listed(imported(fresh, file), "code", "change") == [(row["code"], "unchanged") for row in first["controls"]]
    assert org.events() == before and len(fresh.items("/controls")) == 2


def test_an_import_brings_no_control_back_and_under_four_eyes_sets_none_by_itself(org):
    org.enforce(org.run(org.add_test())["id"])
    org.admin.patch("/organization", {"four_eyes": True})
    answer = imported(org.owner, "code,name,status\nC-1,Renamed,Executed\nC-2,New,Executed\n")
    assert listed(answer, "change", "status") == [("updated", "not_executed"), ("created", "not_executed")]
    assert len(answer["notes"]) == 2 and len(org.owner.items("/reviews")) == 1


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_export_then_import_loses_nothing(org, fresh, format):
    editor = org.member("editor")
    fresh.post("/members", {"person": editor.id, "role": "viewer"})
    descriptions = ['- a list\n\n  with "quotes", and; more', "'=1", "word " * 9000 + "end", "Total", None]
    for code, description in zip(["a, b", "=1+1", "007", "1.10", "Total"], descriptions, strict=True):
        control = {"code": code, "name": f"@{code}", "description": description, "status": "out_of_scope"}
        org.owner.post("/controls", control | {"assignee": editor.id})
    org.owner.post("/requirements", {"name": "Both", "description": "-", "controls": ["a, b", "=1+1", "C-1"]})

    def everything(person):
        controls = [person.get(f"/controls/{one['code']}") for one in person.items("/controls")]
        requirements = [person.get(f"/requirements/{one['code']}") for one in person.items("/requirements")]
        return [one | {"version": None} for one in controls + requirements]

    for content in ("controls", "requirements"):
        file = org.owner.send("POST", "/exports", {"content": content, "format": format}).content
        imported(fresh, file, f"x.{format}", content=content)
        assert {row["change"] for row in imported(org.owner, file, f"x.{format}", content=content)[content]} == {
            "unchanged"
        }
    assert everything(fresh) == everything(org.owner)


def test_of_several_sheets_the_one_with_the_whole_list_is_taken_and_otherwise_it_has_to_be_named(fresh):
    header, a, b = ["ID", "Name"], ["A", "First"], ["B", "Second"]
    legend = [["Symbol", "Meaning"], ["x", "y"]]
    answer = imported(fresh, workbook(Key=legend, Part=[header, a], All=[header, a, b]), "l.xlsx", dry_run=True)
    assert len(answer["controls"]) == 2 and "those of the sheet All" in answer["notes"][-1]
    split = workbook(One=[header, a], Two=[header, b])
    assert "Name one: One, Two" in imported(fresh, split, "l.xlsx", expect=422)["detail"]
    assert listed(imported(fresh, split, "l.xlsx", sheet="two"), "code") == [("B",)]


def test_a_catalog_gives_nested_controls_with_their_parameters_and_leaves_out_withdrawn_ones(fresh):
    def control(id_, prose, **more):
        return {"id": id_, "title": id_.upper(), "parts": [{"name": "statement", "prose": prose}], **more}

    parameters = [
        {"id": "set", "label": "days", "values": ["30 days"]},
        {"id": "open", "label": "a role"},
        {"id": "loop", "select": {"choice": ["{{ insert: param, loop }}"]}},
        {"id": "pick", "select": {"how-many": "one-or-more", "choice": ["lock", "tell {{ insert: param, open }} "]}},
    ]
    labels = [{"name": "label", "value": "A-01(01)", "class": "zero-padded"}, {"name": "label", "value": "A-1(1)"}]
    nested = [
        control("a-1.1", "{{ insert: param, pick }}.", props=labels),
        control(
            "a-1.2",
            "",
            props=[{"name": "status", "value": "withdrawn"}],
            controls=[control("deep", "{{ insert: param, loop }}")],
        ),
    ]
    top = control("a-1", "Within {{ insert: param, set }}.", params=parameters, controls=nested)
    answer = imported(fresh, json.dumps({"catalog": {"groups": [{"groups": [{"controls": [top]}]}]}}), "c.json")
    assert listed(answer, "code", "description")[:2] == [
        ("a-1", "Within 30 days."),
        ("A-1(1)", "[Selection (one or more): lock; tell [Assignment: a role]]."),
    ]
    assert (len(answer["controls"]), answer["withdrawn"]) == (3, ["a-1.2"])
    assert "not a whole OSCAL" in imported(fresh, '{"catalog": {"controls": [{}]}}', "c.json", expect=422)["detail"]


def test_a_list_past_the_limit_an_empty_one_and_another_format_are_refused(fresh):
    assert "5,000" in imported(fresh, "code,name\n" + "".join(f"{n},x\n" for n in range(5001)), expect=413)["detail"]
    for file, name in (("", "a.csv"), ("code,name\n", "a.csv"), ("<catalog/>", "a.xml"), ("x", "a.xlsx")):
        assert name in imported(fresh, file, name, expect=422)["detail"]


@needs_samples
@pytest.mark.parametrize(
    ("name", "controls", "withdrawn"),
    [
        ("nist-800-53r5-low-resolved.json", 149, 0),
        ("nist-800-53r4-catalog.json", 826, 96),
        ("fedramp-li-saas-controls.csv", 126, 0),
        ("fedramp-li-saas-baseline.xlsx", 126, 0),
        ("nist-800-53r5-low-profile.json", None, 0),
    ],
)
def test_the_public_catalogs_import_with_their_counts(fresh, name, controls, withdrawn):
    answer = imported(fresh, (SAMPLES / "catalogs" / name).read_bytes(), name, expect=200 if controls else 422)
    if controls is None:
        assert "resolved profile" in answer["detail"]
        return
    assert (len(fresh.items("/controls?limit=1000")), len(answer["withdrawn"])) == (controls, withdrawn)
    assert listed(answer, "code", "name")[1] == ("AC-2", "Account Management") and "{{" not in json.dumps(answer)


CATALOG_IN_XML = """<?xml version="1.0" encoding="ISO-8859-1"?>
<catalog xmlns="http://csrc.nist.gov/ns/oscal/1.0" uuid="u"><metadata><title>T</title></metadata>
  <group id="a"><title>A</title><control id="a-1"><title>Prüfung</title>
    <param id="p"><label>frequency</label><constraint><description><p>yearly</p></description></constraint></param>
    <param id="q"><select how-many="one-or-more"><choice>lock</choice><choice>tell</choice></select></param>
    <param id="r"><constraint><description><p>unused</p></description></constraint></param>
    <prop name="label" value="1.10"/>
    <part name="statement"><p>Review <em>all</em>
      <insert type="param" id-ref="p"/>:</p>
      <part name="item"><prop name="label" value="a."/><p><insert type="param" id-ref="q"/>.</p></part></part>
    <control id="a-1.1"><title>Old</title><prop name="status" value="withdrawn"/></control>
  </control></group></catalog>""".encode("latin-1")
CATALOG_IN_YAML = """
catalog:
  groups:
    - controls:
        - id: a-1
          title: Prüfung
          params:
            - {id: p, label: frequency, constraints: [{description: yearly}]}
            - {id: q, select: {how-many: one-or-more, choice: [lock, tell]}}
            - {id: r, constraints: [{description: unused}]}
          props: [{name: label, value: 1.10}]
          parts:
            - name: statement
              prose: "Review *all* {{ insert: param, p }}:"
              parts: [{name: item, props: [{name: label, value: a.}], prose: "{{ insert: param, q }}."}]
          controls: [{id: a-1.1, title: Old, props: [{name: status, value: withdrawn}]}]
"""


@pytest.mark.parametrize(
    ("name", "file"), [("c.xml", CATALOG_IN_XML), ("c.yaml", CATALOG_IN_YAML)], ids=["xml", "yaml"]
)
def test_a_catalog_in_xml_or_yaml_gives_the_same_controls_with_their_constraints(fresh, name, file):
    answer = imported(fresh, file, name)
    words = "Review *all* [Assignment: frequency] [Constraint: yearly]:\n  a. [Selection (one or more): lock; tell]."
    assert listed(answer, "code", "name", "description") == [("1.10", "Prüfung", words)]
    assert answer["withdrawn"] == ["a-1.1"] and "no statement uses (r)" in answer["notes"][0]


@pytest.mark.parametrize(
    ("name", "file", "said"),
    [
        ("c.json", '{"component-definition": {"components": [{"title": "Database"}]}}', "component-definition, not a"),
        ("c.yml", "system-security-plan: {uuid: u}", "system-security-plan, not a catalog"),
        ("c.xml", "<profile><import/></profile>", "resolved profile"),
        ("c.yaml", "- {code: A, name: B}", "not one OSCAL catalog"),
        ("c.yaml", "catalog: [", "not valid YAML"),
        ("c.xml", "<catalog>", "not valid XML"),
        ("c.xml", '<!DOCTYPE c [<!ENTITY a "b">]><catalog>&a;</catalog>', "declares entities"),
    ],
)
def test_what_is_no_catalog_is_refused_with_the_cause(fresh, name, file, said):
    assert said in imported(fresh, file, name, expect=422)["detail"]


def test_a_list_in_a_central_european_encoding_with_ref_id_for_its_codes_is_imported(fresh):
    answer = imported(fresh, "ref_id;name\nA.1;Przegląd dostępu\n".encode("cp1250"))
    assert listed(answer, "code", "name") == [("A.1", "Przegląd dostępu")]


def test_headings_between_the_rows_are_named_and_do_not_hide_that_a_list_is_past_the_limit(fresh, monkeypatch):
    monkeypatch.setattr("application.controls.imports.list_files.MAX_ROWS", 4)
    file = "family,code,name\nAccess,,\n,A,First\nAudit,,\n,B,Second\n"
    assert "left out (row 2, row 4)" in imported(fresh, file)["notes"][0]
    imported(fresh, file + ",C,Third\n,D,Fourth\n", expect=413)


def test_a_new_description_replaces_only_a_name_that_came_from_the_old_one(fresh):
    imported(fresh, "code,name,description\nA,Access,Old\nB,,Old too\n")
    answer = imported(fresh, "code,description\nA,New\nB,New too\n")
    assert listed(answer, "name", "description") == [("Access", "New"), ("New too", "New too")]


def test_links_that_await_a_second_person_are_one_proposal_with_every_row_in_it(org):
    org.owner.post("/requirements", {"code": "R-9", "name": "Nine"})
    org.add_test(objective="See @R-9.")
    org.admin.patch("/organization", {"approve_basis_changes": True})
    imported(org.owner, "code,name\nA,First\n")
    file = "code,name,requirements\nA,First,R-9\nB,Second,R-9\n"
    first, again = (imported(org.owner, file, expect=202) for _ in range(2))
    assert listed(first, "change") + listed(again, "change") == [("updated",), ("created",), *[("unchanged",)] * 2]
    assert "mentions R-9, so a link to it awaits a second person (row 2, row 3)" in first["notes"][0]
    [change] = org.owner.items("/changes")
    assert [one["after"] for one in change["pending_part"]["differences"]] == ["A, B"]
    assert len(org.events("basis.change_proposed")) == 1 and org.owner.get("/requirements/R-9")["controls"] == []


@pytest.mark.parametrize("content", ["controls", "requirements"])
def test_a_long_name_goes_before_the_description_that_exists_and_only_once(fresh, content):
    imported(fresh, "code,name,description\nA,Access,Written by hand\n", content=content)
    name = "Access is reviewed " * 11 + "yearly"
    first, again = (imported(fresh, f"code,name\nA,{name}\n", content=content)[content][0] for _ in range(2))
    assert (first["description"], again["change"]) == (f"{name}\n\nWritten by hand", "unchanged")


def test_a_note_names_the_nested_records_of_json_that_is_no_catalog(fresh):
    inner = {"id": "A.1", "title": "Inner"}
    row = {"id": "A", "title": "Outer", "tags": ["x"], "lead": {"name": "Jo"}}
    row |= {"children": [inner], "deep": {"items": [inner]}, "keyed": {"A.1": inner}}
    answer = imported(fresh, json.dumps([row]), "list.json")
    assert listed(answer, "code") == [("A",)]
    assert "nested in children, deep, keyed do not become Controls" in answer["notes"][0]
