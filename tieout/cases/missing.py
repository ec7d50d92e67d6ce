"""Readable Sources in which nothing is wrong, but something that the criteria name is not there."""

from datetime import date

from tieout.cases.draw import Draw
from tieout.cases.pair import Pair, Row, Twins, as_csv, as_json, as_json_lines


def drift(draw: Draw) -> Pair:
    watched, *others = draw.shuffled(["application-score", "behaviour-score", "income-estimate"])
    gap = draw.between(2, 11)
    rows: list[Row] = [
        {"model": model, "month": f"{year}-{month:02}", "psi": draw.between(10, 190) / 1000}
        for year in (2023, 2024)
        for month in range(1, 13)
        for model in sorted([watched, *others])
        if (model, year, month) not in [(others[0], 2024, 13 - gap), (watched, 2023, 13 - gap)]
    ]
    of_2024 = [row for row in rows if row["model"] == watched and row["month"] >= "2024"]
    absent = of_2024[gap - 1]
    # One month is there twice, so that a count of rows comes to twelve even with a month missing.
    rows.insert(rows.index(of_2024[-1]), of_2024[-1] | {"psi": 0.2})
    draw.pick([row for row in rows if row["model"] == others[1]])["psi"] = 0.31
    return Pair(
        objective=f"Review the monthly population stability index (PSI) of the model {watched}.",
        pass_criteria=f"Pass if {watched} has a PSI for each of the twelve months of 2024, and none of its values for "
        "2024 is above 0.2. Otherwise fail.",
        path="monitoring/stability.jsonl",
        twins=Twins(as_json_lines(rows), as_json_lines([row for row in rows if row is not absent])),
        why_good="All twelve months are there, at 0.2 or less. Only other models and 2023 have gaps or a high value.",
        why_bad=f"{watched} has no PSI for {absent['month']}.",
    )


def fairness(draw: Draw) -> Pair:
    def report(rows: list[Row]) -> str:
        return as_json({"model": "tenant-screening", "summary": "No result exceeds the tolerance.", "results": rows})

    bands, ceiling = ["18-24", "25-34", "35-49", "50-64", "65+"], draw.between(6, 9)
    rows: list[Row] = [
        {"attribute": attribute, "group": group, "metric": metric, "value": draw.between(20, ceiling * 10) / 1000}
        for attribute, groups in {"age": bands, "region": ["north", "south", "islands"]}.items()
        for group in groups
        for metric in ("false_positive_rate", "false_negative_rate")
    ]
    at_ceiling, absent = draw.some(2, rows[:10:2])
    at_ceiling["value"], rows[-2]["value"] = ceiling / 100, None
    return Pair(
        objective="Review the fairness results of the tenant screening model.",
        pass_criteria=f"Pass if the results show a false positive rate of at most 0.0{ceiling} for each of the age "
        f"bands {', '.join(bands)}. Otherwise fail.",
        path="fairness/results.json",
        twins=Twins(report(rows), report([row for row in rows if row is not absent])),
        why_good="Each age band has a rate within the limit. The one empty value is for a region.",
        why_bad=f"The age band {absent['group']} has a false negative rate, but no false positive rate.",
    )


def restores(draw: Draw) -> Pair:
    limit = draw.pick([120, 180, 240])
    systems = ["ledger", "payments", "customer-master", "document-archive"]
    named = draw.some(3, systems)
    files = {}
    for system in systems:
        test = {
            "system": system,
            "tested_on": draw.day(date(2025, 1, 6), date(2025, 6, 27)),
            "result": "restored" if system in named else "aborted",
            "minutes": limit if system == named[0] else draw.between(30, limit),
            "witness": "Internal Audit",
        }
        files[f"restores/{system}.csv"] = as_csv([test])
    system = draw.pick(named)
    export = files.pop(f"restores/{system}.csv")
    files["backup/plan.txt"] = f"Backup plan 2025\n\nDue for a restore test by the end of June: {', '.join(systems)}.\n"
    return Pair(
        objective="Review the records of restore tests for the first half of 2025.",
        pass_criteria=f"Pass if the records show, for each of {', '.join(sorted(named))}, a successful restore in that "
        f"period that took {limit} minutes or less. Otherwise fail.",
        shared=files,
        path=f"restores/{system}.csv",
        twins=Twins(export, export.splitlines(keepends=True)[0]),
        why_good="Each of the three was restored in time. The aborted test is of a system that is not named.",
        why_bad=f"The export for {system} has a header and no rows.",
    )


SCENARIOS = (drift, fairness, restores)
