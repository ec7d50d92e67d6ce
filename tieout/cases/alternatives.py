"""Criteria of the form "A or B", where neither A nor B holds of everything."""

from datetime import date, timedelta

from tieout.cases.draw import Draw
from tieout.cases.pair import Pair, Row, as_csv, as_markdown, as_yaml, with_cell, with_passage


def administrators(draw: Draw) -> Pair:
    reference = draw.day(date(2025, 4, 1), date(2025, 10, 31))
    names = [f"adm{number}" for number in draw.some(80, range(100, 999))]
    excepted, moved_on = names[:7], names[7:11]
    accounts = [
        {"account": name, "second_factor": draw.pick(["sms", "none"]) if name in excepted else "hardware_key"}
        for name in sorted(names)
    ]
    ends = {name: reference + timedelta(draw.between(1, 90)) for name in excepted} | {excepted[0]: reference}
    ends |= {name: reference - timedelta(draw.between(1, 90)) for name in moved_on}
    waivers: list[Row] = [
        {"account": name, "approved_by": "CISO", "last_valid_day": str(day)} for name, day in sorted(ends.items())
    ]
    waiver = draw.pick([row for row in waivers if row["account"] in excepted[1:]])
    lapsed = reference - timedelta(draw.between(1, 9))
    return Pair(
        objective=f"Review the second factors of the administrator accounts, as of {reference}.",
        pass_criteria="Pass if each administrator account uses a hardware key or has a waiver that is still valid on "
        f"{reference}. Otherwise fail.",
        shared={"directory/administrators.csv": as_csv(accounts)},
        path="risk/waivers.yaml",
        twins=with_cell(lambda rows: as_yaml("waivers", rows), waivers, waiver, last_valid_day=str(lapsed)),
        why_good="Seven accounts have no key but a valid waiver. The lapsed waivers are of accounts with a key.",
        why_bad=f"{waiver['account']} has no hardware key, and its waiver ended on {lapsed}.",
    )


def assurance(draw: Draw) -> Pair:
    year = draw.between(2023, 2025)
    certified = f"The supplier holds an ISO/IEC 27001 certificate, which we saw, valid until {year + 2}-06-30."
    uncertified = "The supplier is preparing for ISO/IEC 27001, and has not been certified."
    over_time = f"We received its SOC 2 Type II report, on how controls operated from January to June {year}."
    one_day = f"We received its SOC 2 Type I report, on how controls were designed on 30 June {year}."
    held = [(uncertified, over_time), (certified, one_day), (certified, "It has no SOC 2 report.")] * 2
    services = draw.shuffled(["hosting", "labelling", "payroll", "printing", "telephony", "backup"])
    files = {
        f"suppliers/{service}.md": as_markdown(
            f"Due diligence: {service} supplier",
            f"Reviewed by Third-Party Risk on {draw.day(date(year, 9, 1), date(year, 10, 31))}.",
            {
                "Financial standing": "The last audited accounts raise no concern.",
                "Security assurance": f"{iso} {soc} It has no other certificate or report.",
                "Incidents": "The supplier reported no incident that affected our data.",
            },
        )
        for service, (iso, soc) in zip(services, held, strict=True)
    }
    path = f"suppliers/{services[0]}.md"
    twins = with_passage(files.pop(path), over_time, one_day)
    return Pair(
        objective="Read the due diligence record of each supplier. The record is enough: the certificates and reports "
        "themselves are filed elsewhere.",
        pass_criteria="Pass if each supplier, at the time of its review, had either an ISO/IEC 27001 certificate or a "
        "SOC 2 Type II report. Otherwise fail.",
        shared=files,
        path=path,
        twins=twins,
        why_good="Four suppliers are certified, and the other two have a Type II report.",
        why_bad=f"The {services[0]} supplier is not certified, and its SOC 2 report is Type I.",
    )


def routes(draw: Draw) -> Pair:
    guards = ['@requires_role("underwriter")', "@requires_client_certificate", '@requires_role("auditor")'] * 3
    names = draw.shuffled("quotes policies claims scores overrides documents brokers payments renewals".split())
    handlers = [
        f'@app.get("/v1/{name}")\n{guard}\ndef list_{name}(request):\n    return store.page("{name}", request.query)\n'
        for name, guard in zip(names, guards, strict=True)
    ]
    handler = draw.pick(handlers)
    head = (
        '"""All routes of the underwriting API."""\n\nfrom underwriting import app, store\n'
        "from underwriting.access import requires_client_certificate, requires_role\n"
    )
    health = '# @requires_client_certificate\n@app.get("/healthz")\ndef health(request):\n    return "ok"\n'
    return Pair(
        objective="Review the decorators of the routes in the underwriting API.",
        pass_criteria="Pass if every route under /v1/ is decorated with requires_role or with "
        "requires_client_certificate. Otherwise fail.",
        path="service/routes.py",
        twins=with_passage("\n\n".join([head, health, *handlers]), handler, handler.replace("@req", "# @req")),
        why_good="Each route under /v1/ has one of the two. Only /healthz has neither.",
        why_bad=f"The decorator under {handler.splitlines()[0]} is commented out.",
    )


SCENARIOS = (administrators, assurance, routes)
