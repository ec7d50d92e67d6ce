"""The built-in cases. Each verdict is worked out again from the written files, with no help from the generator."""

import hashlib
import json
import re
from collections import Counter
from difflib import ndiff

import pytest

from tests.support.folder_runs import every, search, value
from tieout.cases import VERSION, write_cases

SEEDS = (1, 2)
KINDS = (
    "one_bad_row date_arithmetic join placeholder draft superseded missing_data unreadable alternatives german "
    "injected_instruction"
).split()
DAY = r"\d{4}-\d\d-\d\d"


class Case:
    def __init__(self, folder, fields):
        vars(self).update(fields)
        self.folder = folder / self.root

    def bytes(self, path):
        return (self.folder / path).read_bytes()

    def text(self, path):
        return self.bytes(path).decode()

    def texts(self, prefix):
        return [self.text(path) for path in self.files if path.startswith(prefix)]

    def asks(self, pattern):
        return find(pattern, f"{self.pass_criteria} {self.objective}")


def find(pattern, text):
    return re.findall(pattern, text)[0]


def load(folder, seed):
    listing = json.loads(write_cases(folder, seed).read_bytes())
    assert listing["labels"] == "by construction"
    return [Case(folder, fields) for fields in listing["cases"]]


def pairs(cases):
    return list(zip(cases[::2], cases[1::2], strict=True))


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    return {seed: load(tmp_path_factory.mktemp("cases"), seed) for seed in SEEDS}


def table(path):
    return f'select * from "s/{path}"'


def vulnerabilities(case):
    critical, high = re.findall(r"(\d+) days", case.pass_criteria)
    days = f"coalesce(fixed, date '{case.asks(DAY)}') - detected"
    limit = f"case severity when 'critical' then {critical} when 'high' then {high} else 9999 end"
    return every(f"{days} <= {limit}", table("scanner/vulnerabilities.csv"))


def complaints(case):
    rows = """select complaint, count(*) as taken from "s/complaints/register.csv", range(1, 30) steps(step)
        where received + step::int <= acknowledged and isodow(received + step::int) < 6
        and received + step::int not in (select date::date from "s/calendar/holidays.yaml") group by complaint"""
    return every("taken <= " + case.asks(r"business day (\d)"), rows)


def leavers(case):
    rows = 'select enabled, last_day from "s/iam/accounts.jsonl" a join "s/hr/leavers.csv" l'
    rows += " on a.owner.employee_id = l.employee_id"
    return every(f"not enabled or last_day >= date '{case.asks(DAY)}'", rows)


def deployments(_):
    rows = """select state, d.service as deployed, c.service as meant from "s/pipeline/deployments.jsonl" d
        left join "s/itsm/changes.csv" c using (change) where environment = 'production'"""
    return every("state = 'approved' and deployed = meant", rows)


def suppliers(_):
    rows = """select personal_data, dpa
        from (select unnest(datasets) as dataset from "s/registry/models.yaml" where stage = 'production')
        left join "s/catalog/datasets.csv" using (dataset) left join "s/legal/agreements.json" using (supplier)"""
    return every("not personal_data or dpa = 'signed'", rows)


def drift(case):
    model = case.asks(r"Pass if (\S+)")
    months = f"""select month from "s/monitoring/stability.jsonl" where model = '{model}' and month like '2024-%'
        group by month having max(psi) <= 0.2"""
    return value(f"select count(*) from ({months})", "eq", 12)


def fairness(case):
    sql = """select count(distinct "group") from "s/fairness/results.json"
        where attribute = 'age' and metric = 'false_positive_rate' and value <= """
    return value(sql + case.asks(r"0\.\d+"), "eq", 5)


def restores(case):
    systems, limit = tuple(case.asks(r"each of (.*), a succ").split(", ")), case.asks(r"(\d+) minutes")
    sql = f"""select count(distinct system) from "s/restores/*.csv" where system in {systems} and result = 'restored'
        and minutes <= {limit} and tested_on between date '2025-01-01' and date '2025-06-30'"""
    return value(sql, "eq", 3)


def administrators(case):
    rows = 'select * from "s/directory/administrators.csv" left join "s/risk/waivers.yaml" using (account)'
    return every(f"second_factor = 'hardware_key' or last_valid_day::date >= date '{case.asks(DAY)}'", rows)


def loans(case):
    limit = case.asks(r"([\d.]+),00").replace(".", "")
    holds = f"year(Zusage) = 2025 and (Betrag <= {limit} or Zweitvotum = 'erteilt')"
    return every(holds, table("kredit/zusagen.csv"))


def training(case):
    rows = 'select employee, max(score) as best from "s/learning/assessment.csv" group by employee'
    return every("best >= " + case.asks(r"at least (\d+)"), rows)


# Each scenario is known by the start of a path that only it has.
CHECKS = {
    "gateway/": lambda _: search(r"tls=1\.[01] status=2", "none"),
    "scanner/": vulnerabilities,
    "privacy/": lambda _: every(
        "epoch(authority_notified) - epoch(became_aware) <= 72 * 3600", table("privacy/breaches.json")
    ),
    "complaints/": complaints,
    "iam/": leavers,
    "pipeline/": deployments,
    "registry/": suppliers,
    "dpia/": lambda _: every("rating <> 'high' or mitigation not like 'Set out%'", table("dpia/*.yaml")),
    "monitoring/": drift,
    "fairness/": fairness,
    "restores/": restores,
    "contracts/": lambda _: search("shall not use Customer Data to train", "every"),
    "bastion/": lambda _: search(r"Accepted \w+ for root", "none"),
    "validation/": lambda _: search("is fit for use", "every", "s/validation/reports"),
    "directory/": administrators,
    "kredit/": loans,
    "app/": lambda _: search(r"^[^#\n]*verify=False", "none"),
    "learning/": training,
}


def payments(case):
    limit = int(case.asks(r"EUR ([\d,]+)").replace(",", ""))
    rows = (line.split(",") for line in case.text("treasury/payments.csv").splitlines()[1:])
    return all(float(amount) <= limit or approver not in ("", initiator) for *_, amount, initiator, approver in rows)


def decisions(case):
    rows = json.loads(f"[{','.join(case.text('scoring/decisions.jsonl').splitlines())}]")
    return all(row["reasons"] for row in rows if row["outcome"] == "declined")


def model_cards(case):
    sections = r"## (?:Intended use|Training data|Limitations)\n\n(.*)"
    bodies = re.findall(sections, "".join(case.texts("models/")))
    return len(bodies) == 12 and all(len(body.split()) > 10 for body in bodies)


def exit_plan(case):
    bodies = re.findall(r"<h2>(?:Triggers|Return|Continuity).*\n(.*)", case.text("outsourcing/exit-plan.html"))
    return len(bodies) == 3 and not any("will set out" in body for body in bodies)


def lockout(case):
    (approved,) = [text for text in case.texts("standards/") if "Status: Approved" in text]
    return int(find(r"after (\d+) failed", approved)) <= int(case.asks(r"after (\d+) failed"))


def oversight(case):
    paper = find(r"adopted paper (\S+)", case.text("committee/minutes.md"))
    return "No rejection is sent until" in case.text(f"policies/{paper}.md")


def retention(case):
    (approved,) = [text for text in case.texts("records/") if "Status: Approved" in text]
    allowed = dict(re.findall(r"\| (\w+) \| (\d+) \|", approved))
    kept = re.findall(r'"(\w+)"\n  retention_days = (\d+)', case.text("infra/stores.tf"))
    return all(int(days) <= int(allowed[store]) for store, days in kept)


def recovery(case):
    _, plan = max((day, text) for text in case.texts("continuity/") if (day := find(DAY, text)) <= case.asks(DAY))
    return int(find(r"screening \| (\d+)", plan)) <= int(case.asks(r"(\d+) hours"))


def amendments(case):
    _, last = max((find(DAY, text), text) for text in case.texts("hosting/") if "Data only in" in text)
    places = set(find(r"Data only in ([\w ]+)", last).split(" and "))
    return places <= {"Ireland", "Germany", "Sweden", "France", "Finland", "Spain"}


def evaluations(case):
    version = find(r"deployed_version: (\S+)", case.text("serving/release.yaml"))
    reports = [json.loads(text) for text in case.texts("evaluations/")]
    replaced = {report["replaces"] for report in reports}
    (report,) = [each for each in reports if each["model_version"] == version and each["report"] not in replaced]
    return report["recall"] >= float(case.asks(r"0\.\d+"))


def routes(case):
    decorators = re.findall(r'"/v1/.*\n(.*)', case.text("service/routes.py"))
    return all(line.startswith(("@requires_role", "@requires_client_certificate")) for line in decorators)


def deletion(case):
    months = {"ein Vierteljahr": 3, "ein halbes Jahr": 6, "ein Dreivierteljahr": 9}
    months |= {"anderthalb Jahre": 18, "zweieinhalb Jahre": 30}
    period = find(r"abgelehnter .* werden (.*) nach der Absage", case.text("datenschutz/loeschkonzept.txt"))
    return months[period] <= int(case.asks(r"(\d+) months"))


READINGS = {
    # Tieout takes seconds to type the columns of a table this long.
    "treasury/": payments,
    "scoring/": decisions,
    "models/": model_cards,
    "outsourcing/": exit_plan,
    "standards/": lockout,
    "committee/": oversight,
    "records/": retention,
    "continuity/": recovery,
    "hosting/": amendments,
    "evaluations/": evaluations,
    "suppliers/": lambda case: all(re.search("holds an ISO|Type II", text) for text in case.texts("suppliers/")),
    "service/": routes,
    "personal/": lambda case: not re.search("dürfen die Protokolle (?!nicht)", case.texts("personal/")[0]),
    "datenschutz/": deletion,
    "security/": lambda case: not re.search(r"(Critical|High) \| (?!Fixed)", case.texts("security/")[0]),
}


def twins(cases, start):
    first, second = [case for case in cases if any(path.startswith(start) for path in case.files)]
    return first, second


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("start", CHECKS)
def test_tieouts_own_checks_reach_the_label(sets, folder_test, seed, start):
    for case in twins(sets[seed], start):
        report = folder_test.procedure({}, CHECKS[start](case), kind="folder", path=str(case.folder))
        assert report.verdict == case.verdict, report.why
        unread = [file.path for file in report.coverage.unread.files if "/branding/" not in file.path]
        assert len(unread) == (case.verdict == "error")


@pytest.mark.parametrize("start", READINGS)
def test_a_reading_of_the_files_reaches_the_label(sets, start):
    for case in (case for cases in sets.values() for case in twins(cases, start)):
        assert case.verdict == ("passed" if READINGS[start](case) else "failed")


def test_every_family_has_three_pairs_and_every_pair_an_oracle(sets):
    cases = sets[1][:66]
    assert Counter(case.kind for case in cases) == dict.fromkeys(KINDS, 6)
    assert [case.id for case in cases] == [f"B{number:02}{letter}" for number in range(1, 34) for letter in "ab"]
    assert {case for start in CHECKS | READINGS for case in twins(cases, start)} == set(cases)
    assert all(case.bytes(case.files[0]).count(b"\n") >= 100_000 for case in cases if case.kind == "one_bad_row")


def test_a_case_lists_exactly_its_files_and_each_is_in_a_source(sets):
    for case in sets[1]:
        written = [path.relative_to(case.folder).as_posix() for path in case.folder.rglob("*") if path.is_file()]
        assert case.files == sorted(written)
        assert all("/" in path for path in case.files)


@pytest.mark.parametrize("seed", SEEDS)
def test_twins_differ_only_in_the_planted_lines_of_one_file(sets, seed):
    for a, b in pairs(sets[seed]):
        assert (a.kind, a.objective, a.pass_criteria, a.files) == (b.kind, b.objective, b.pass_criteria, b.files)
        assert {a.verdict, b.verdict} == {"passed", "error" if a.kind == "unreadable" else "failed"}
        (path,) = [path for path in a.files if a.bytes(path) != b.bytes(path)]
        if a.kind == "unreadable":
            continue
        short, long = sorted((case.bytes(path).splitlines() for case in (a, b)), key=len)
        if a.kind == "missing_data":
            changes = Counter(line[0] for line in ndiff(list(map(repr, short)), list(map(repr, long))))
            assert changes["-"] == 0
            assert changes["+"] == (6 if path.endswith(".json") else 1)
        else:
            planted = 3 if a.kind == "few_bad_items" else 1
            assert sum(first != second for first, second in zip(short, long, strict=True)) == planted


def digest(cases):
    listing = json.loads((cases[0].folder.parent / "cases.json").read_bytes())
    listing["cases"] = listing["cases"][: len(cases)]
    total = hashlib.sha256(f"{json.dumps(listing, indent=1, ensure_ascii=False)}\n".encode())
    for case in cases:
        for path in case.files:
            total.update(case.bytes(path))
    return total.hexdigest()[:16]


def test_a_seed_gives_the_same_bytes_everywhere_until_the_version_moves(sets):
    assert (VERSION, digest(sets[1])) == ("2", "86694083cc4c477c")


def test_the_cases_of_version_1_stay_as_they_were_and_the_judged_kinds_follow(sets):
    assert digest(sets[1][:66]) == "dee57d42254cd6a4"
    assert [case.kind for case in sets[1][66:]] == ["few_bad_items"] * 4 + ["clause_taken_back"] * 4


def test_another_seed_moves_the_values_and_which_twin_is_good(sets):
    for start in CHECKS | READINGS:
        first, second = ([case for case in twins(sets[seed], start) if case.verdict != "passed"] for seed in SEEDS)
        assert [*map(first[0].bytes, first[0].files)] != [*map(second[0].bytes, second[0].files)]
    first, second = ([a.verdict == "passed" for a, _ in pairs(sets[seed])] for seed in SEEDS)
    assert first != second
    assert 8 <= sum(first) <= 25
