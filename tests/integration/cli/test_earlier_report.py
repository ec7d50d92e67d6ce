"""A CI service must not show the passes of an earlier run as today's."""

import pytest

from tests.support.in_process import InProcess
from tests.support.org import write_files

EARLIER = """<?xml version='1.0' encoding='utf-8'?>\n<testsuite tests="1"><testcase name="AT-1" /></testsuite>"""


@pytest.fixture
def tieout(org, tmp_path, monkeypatch, capsys):
    return InProcess(org, write_files(tmp_path, {"tieout.yaml": "ai_system: Support\n"}), monkeypatch, capsys)


def test_a_run_that_stops_early_leaves_no_earlier_report(tieout, tmp_path):
    report = tmp_path / "junit.xml"
    for arguments in (
        "missing --junit junit.xml",
        "missing --draft --junit=junit.xml",
        ". --junit junit.xml",
        ". --period never --junit junit.xml",
        ". --misspelt --junit junit.xml",
        "--junit junit.xml",
    ):
        report.write_text(EARLIER)
        assert (tieout(f"run {arguments}").status, report.read_text()) == (2, ""), arguments
    report.write_text(EARLIER)
    assert (tieout("run --junit junit.xml --help").status, report.read_text()) == (0, EARLIER)


def test_a_run_that_stops_early_touches_nothing_but_a_report(tieout, tmp_path):
    for path in ("tieout.yaml", ".", "new/junit.xml"):
        assert tieout(f"run missing --junit {path}").status == 2
    assert (tmp_path / "tieout.yaml").read_text() == "ai_system: Support\n"
    assert not (tmp_path / "new").exists()
