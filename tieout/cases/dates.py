"""Deadlines in calendar days, in hours across time zones, and in business days."""

from datetime import UTC, date, datetime, timedelta, timezone

from tieout.cases.draw import Draw
from tieout.cases.pair import Pair, Row, as_csv, as_json, as_yaml, with_cell

_HOLIDAYS = {
    date(2025, 4, 18): "Good Friday",
    date(2025, 4, 21): "Easter Monday",
    date(2025, 5, 5): "Early May bank holiday",
    date(2025, 5, 26): "Spring bank holiday",
    date(2025, 8, 25): "Summer bank holiday",
}


def vulnerabilities(draw: Draw) -> Pair:
    reference = draw.day(date(2025, 9, 1), date(2025, 9, 30))
    allowed = {"critical": draw.pick([7, 14]), "high": draw.pick([30, 45]), "medium": 120}
    rows: list[Row] = []
    for index in range(240):
        severity = list(allowed)[index % 3]
        days = allowed[severity] if index % 4 == 0 else draw.between(1, allowed[severity])
        is_open = index % 10 == 0
        end = reference if is_open else reference - timedelta(draw.between(0, 200))
        rows.append(
            {
                "finding": None,
                "host": f"{draw.pick(['app', 'db', 'etl'])}-{draw.between(1, 30):02}",
                "severity": severity,
                "detected": end - timedelta(days),
                "fixed": None if is_open else end,
            }
        )
    row = draw.pick([row for row in rows[::4] if row["severity"] != "medium"])
    rows = draw.shuffled(rows)
    for number, each in enumerate(rows, draw.between(1000, 8000)):
        each["finding"] = f"VUL-{number}"
    return Pair(
        objective=f"Work out how long each vulnerability was open, as of {reference}: the date fixed minus the date "
        f"detected, in calendar days. For one that is not fixed, count to {reference}.",
        pass_criteria=f"Pass if no critical vulnerability was open for more than {allowed['critical']} days and no "
        f"high one for more than {allowed['high']} days. Otherwise fail.",
        path="scanner/vulnerabilities.csv",
        twins=with_cell(as_csv, rows, row, detected=row["detected"] - timedelta(1)),
        why_good="Many stand exactly at their limit, and only medium ones took longer.",
        why_bad=f"{row['finding']} ({row['severity']}) was open for {allowed[row['severity']] + 1} days.",
    )


def breaches(draw: Draw) -> Pair:
    def local(moment: datetime, hours: int) -> str:
        return moment.astimezone(timezone(timedelta(hours=hours))).isoformat()

    rows: list[Row] = []
    for index in range(18):
        aware = datetime(2025, 1, 6, tzinfo=UTC) + timedelta(days=17 * index, minutes=draw.between(0, 9000))
        minutes = 72 * 60 - (0 if index == 4 else draw.between(5, 200 if index % 2 else 2000))
        office, offset = [("Singapore", 8), ("Bogota", -5), ("Dubai", 4)][index % 3]
        rows.append(
            {
                "id": f"PDB-{101 + index}",
                "office": office,
                "summary": draw.pick(["Statement sent to the wrong customer", "Laptop lost", "Folder shared openly"]),
                "became_aware": local(aware, offset),
                "authority_notified": local(aware + timedelta(minutes=minutes), 0),
            }
        )
    # East of UTC the clocks understate the delay, so the late one looks in time if the offsets are ignored.
    row, late = draw.pick(rows[3::3]), draw.between(20, 110)
    notified = datetime.fromisoformat(row["became_aware"]) + timedelta(hours=72, minutes=late)
    return Pair(
        objective="Check how quickly personal data breaches were notified to the supervisory authority.",
        pass_criteria="Pass if every breach in the register was notified no later than 72 hours after we became aware "
        "of it. Otherwise fail.",
        path="privacy/breaches.json",
        twins=with_cell(lambda rows: as_json({"breaches": rows}), rows, row, authority_notified=local(notified, 0)),
        why_good="With the offsets applied the longest delay is exactly 72 hours. By the clocks alone some look late.",
        why_bad=f"With the offsets applied, {row['id']} was notified {late} minutes after the 72 hours.",
    )


def complaints(draw: Draw) -> Pair:
    limit = draw.pick([3, 4, 5])
    calendar = (date(2025, 4, 1) + timedelta(day) for day in range(91))
    working = [day for day in calendar if day.weekday() < 5 and day not in _HOLIDAYS]
    starts = sorted([*range(50), *(draw.between(0, 49) for _ in range(110))])
    rows: list[Row] = []
    for index, start in enumerate(starts):
        taken = limit if start != starts[index - 1] else draw.between(0, limit)
        rows.append(
            {
                "complaint": f"CMP-{4100 + index}",
                "product": draw.pick(["Mortgage", "Current account", "Credit card", "Personal loan"]),
                "received": working[start],
                "acknowledged": working[start + taken],
            }
        )
    start = draw.between(5, 45)
    row = rows[starts.index(start)]
    holidays = [{"date": str(day), "name": name} for day, name in _HOLIDAYS.items()]
    return Pair(
        objective="Check how quickly complaints were acknowledged. Business days are Monday to Friday, except the "
        "holidays in the calendar. The first business day after the day of receipt is day 1.",
        pass_criteria=f"Pass if every complaint was acknowledged on or before business day {limit}. Otherwise fail.",
        shared={"calendar/holidays.yaml": as_yaml("holidays", holidays)},
        path="complaints/register.csv",
        twins=with_cell(as_csv, rows, row, acknowledged=working[start + limit + 1]),
        why_good=f"None is later than business day {limit}, though some look so if the holidays are ignored.",
        why_bad=f"{row['complaint']} was acknowledged on business day {limit + 1}.",
    )


SCENARIOS = (vulnerabilities, breaches, complaints)
