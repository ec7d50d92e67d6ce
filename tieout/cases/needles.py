"""One bad row among 100,000, which no sample will find."""

from collections.abc import Iterator
from datetime import date, timedelta

from tieout.cases.draw import Draw
from tieout.cases.pair import Pair, with_passage

_ROWS = 100_000
_DAYS = 25


def _moments(draw: Draw) -> Iterator[tuple[int, str]]:
    first = date(2025, draw.between(1, 12), 1)
    opening = draw.between(7 * 3600, 8 * 3600)
    seconds = [opening + 9 * step + draw.between(0, 8) for step in range(_ROWS // _DAYS)]
    times = [f"T{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}Z" for second in seconds]
    days = [str(first + timedelta(day)) for day in range(_DAYS)]
    return enumerate((day + time for day in days for time in times), draw.between(1_000_000, 8_000_000))


def _far_from_the_ends(draw: Draw, lines: list[str], *marks: str) -> str:
    start = draw.between(_ROWS // 10, _ROWS * 8 // 10)
    return next(line for line in lines[start:] if all(mark in line for mark in marks))


def payments(draw: Draw) -> Pair:
    limit = draw.pick([10_000, 15_000, 25_000])
    staff = [f"U{number}" for number in draw.some(40, range(100, 999))]
    two_people = [f"{first},{second}" for first in staff for second in staff if first != second]
    one_person = [f"{user},{approver}" for user in staff for approver in (user, "")]
    lines = []
    for number, moment in _moments(draw):
        cents = limit * 100 if number % 997 == 0 else draw.between(500, limit * 130)
        people = draw.pick(two_people if cents > limit * 100 else one_person)
        lines.append(f"P{number},{moment},{cents // 100}.{cents % 100:02},{people}\n")
    start = draw.between(_ROWS // 10, _ROWS * 8 // 10)
    line = next(line for line in lines[start:] if float(line.split(",")[2]) > limit)
    payment, moment, amount, initiator, _ = line.split(",")
    return Pair(
        objective="Check the four-eyes rule on all outgoing payments in the treasury export.",
        pass_criteria=f"Pass if every payment of more than EUR {limit:,} has an approver who is not its initiator. "
        "Otherwise fail.",
        path="treasury/payments.csv",
        twins=with_passage(
            "payment_id,released_at,amount_eur,initiator,approver\n" + "".join(lines),
            line,
            f"{payment},{moment},{amount},{initiator},{initiator}\n",
        ),
        why_good=f"Only payments of EUR {limit:,} or less, some of exactly that, lack a second person.",
        why_bad=f"{initiator} both initiated and approved {payment}, of EUR {amount}.",
    )


def decisions(draw: Draw) -> Pair:
    reasons = ['["R01"]', '["R04"]', '["R07"]', '["R01","R12"]', '["R04","R09"]']
    results = [f'"declined","reasons":{codes}' for codes in reasons]
    results += ['"approved","reasons":[]'] * 12 + ['"referred","reasons":[]', '"referred","reasons":["R09"]']
    results += ['"withdrawn","reasons":[]']
    lines = [
        f'{{"application":"A{number}","at":"{moment}","outcome":{draw.pick(results)}}}\n'
        for number, moment in _moments(draw)
    ]
    line = _far_from_the_ends(draw, lines, "declined")
    application = line.split('"')[3]
    return Pair(
        objective="Check that the credit model records why it turns applicants down.",
        pass_criteria="Pass if every decision with the outcome 'declined' has at least one reason code. "
        "Fail if any has none.",
        path="scoring/decisions.jsonl",
        twins=with_passage("".join(lines), line, line.partition("[")[0] + "[]}\n"),
        why_good="Only approved, referred and withdrawn applications have an empty list of reasons.",
        why_bad=f"{application} was declined with an empty list of reasons.",
    )


def gateway(draw: Draw) -> Pair:
    routes = ("POST /v1/score", "GET /v1/models", "POST /v1/explain")
    answers = [f"tls=1.{minor} status={status}" for minor in (2, 3, 3) for status in [200] * 20 + [201, 401, 500]]
    answers += ["tls=1.0 status=426", "tls=1.1 status=426"]
    requests = [f"{route} {answer}" for route in routes for answer in answers]
    lines = [f"{moment} req={number} {draw.pick(requests)}\n" for number, moment in _moments(draw)]
    line = _far_from_the_ends(draw, lines, draw.pick(["tls=1.0", "tls=1.1"]))
    return Pair(
        objective="Check the TLS versions in the API gateway's access log. A request was served if its status is "
        "from 200 to 299.",
        pass_criteria="Pass if every request that was served used TLS 1.2 or later. Otherwise fail.",
        path="gateway/access.log",
        twins=with_passage("".join(lines), line, line.replace("status=426", "status=200")),
        why_good="Thousands of requests used TLS 1.0 or 1.1, and each was refused with status 426.",
        why_bad=f"The request {line.split()[1]} was served with status 200 over {line.split()[4]}.",
    )


SCENARIOS = (payments, decisions, gateway)
