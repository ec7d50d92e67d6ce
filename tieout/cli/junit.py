"""Reports as JUnit XML, in the strict dialect of Apache Ant."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from application.reports import Report
from domain.verdict import Verdict
from tieout.cli.printing import report_lines
from tieout.cli.terminal import harmless


def _text(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", harmless(text))


def junit_xml(ai_system: str, reports: Sequence[Report]) -> bytes:
    verdicts = [report.verdict for report in reports]
    suite = Element(
        "testsuite",
        name=_text(ai_system),
        hostname="localhost",
        timestamp=f"{min(report.requested_at for report in reports):%Y-%m-%dT%H:%M:%S}",
        tests=str(len(reports)),
        failures=str(verdicts.count(Verdict.FAILED)),
        errors=str(verdicts.count(Verdict.ERROR)),
        time=f"{sum(report.duration_seconds or 0 for report in reports):.3f}",
    )
    SubElement(suite, "properties")
    for report in reports:
        name, seconds = _text(f"{report.test} {report.name}"), f"{report.duration_seconds or 0:.3f}"
        case = SubElement(suite, "testcase", name=name, classname=_text(ai_system), time=seconds)
        if report.verdict is not Verdict.PASSED:
            tag = "failure" if report.verdict is Verdict.FAILED else "error"
            problem = SubElement(case, tag, message=_text(report.why), type=report.error_code or "failed")
            problem.text = _text("\n".join(report_lines(report)))
    SubElement(suite, "system-out")
    SubElement(suite, "system-err")
    xml: bytes = tostring(suite, encoding="utf-8", xml_declaration=True)
    return xml
