"""A calibration with no command line and no workers."""

from application.calibration.cases import CaseSet, FileCase
from application.calibration.commands import record_calibration
from application.examiner.each import judge_call
from application.examiner.prompt import PROMPT_VERSION
from domain.calibration.calibration import Setup
from domain.inspections.definition import Definition
from domain.runs.verdict import Verdict
from tests.support.org import OWNED, WORDS


def a_case(label="passed", content=OWNED, id="1"):
    files = {"tickets/incidents.csv": content.encode}
    return FileCase(id=id, kind="rows", definition=Definition(**WORDS), label=Verdict(label), why="", files=files)


def calibrated(org, cases, **changes):
    """`changes` are to the `examiner` or `judge` that the calibration expects."""
    runs = [(case, [org.services.app.execute(org.actor, case.start)]) for case in cases]
    for _, [run] in runs:
        org.perform_only(str(run))
    model, each_model = org.services.model, org.services.each_model
    examiner = Setup(model.name, PROMPT_VERSION, model.effort)._replace(**changes.get("examiner", {}))
    judge = Setup(each_model.name, judge_call.PROMPT_VERSION, each_model.effort)._replace(**changes.get("judge", {}))
    case_set = CaseSet.of("some cases", cases)
    return org.services.app.execute(org.actor, record_calibration, examiner, judge, case_set, runs)
