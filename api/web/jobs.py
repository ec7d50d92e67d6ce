"""Jobs."""

from api.web.forms import Form
from api.web.page import SYSTEM, Done, Values, page
from api.web.visit import Visit
from application import firing, jobs, tests
from domain.ai_system import Role
from projections.projection import EVERYTHING


@page(SYSTEM + "/jobs", "jobs")
def list_jobs(visit: Visit) -> Values:
    return {"jobs": visit.here(jobs.list_jobs, visit.window)}


@page(SYSTEM + "/new-job", "job", Role.EDITOR)
def new_job(visit: Visit) -> Values:
    return {"job": None, "tests": visit.here(tests.list_tests, None, False, EVERYTHING).items}


@new_job.action
def create_job(visit: Visit, form: Form) -> Done:
    code = visit.here(jobs.create_job, form.read(jobs.NewJob)).code
    return Done(f"{code} is created.", visit.url("jobs", code))


@page(SYSTEM + "/jobs/{code}", "job")
def job(visit: Visit) -> Values:
    found = visit.here(jobs.get_job, visit["code"])
    every = [
        test for archived in (False, True) for test in visit.here(tests.list_tests, None, archived, EVERYTHING).items
    ]
    return {
        "job": found,
        "tests": [test for test in every if not test.archived or test.code in found.tests],
        "firings": visit.here(jobs.list_firings, visit["code"], visit.window),
    }


@job.action
def edit_job(visit: Visit, form: Form) -> Done:
    visit.here(jobs.edit_job, visit["code"], form.read(jobs.JobEdit), form.expected)
    return Done("The Job is saved.")


@job.action
def run_job(visit: Visit, form: Form) -> Done:
    visit.here(firing.run_job_now, visit["code"])
    return Done("The Job has started.")


@job.action
def remove_job(visit: Visit, form: Form) -> Done:
    visit.here(jobs.remove_job, visit["code"])
    return Done("The Job is removed.", visit.url("jobs"))
