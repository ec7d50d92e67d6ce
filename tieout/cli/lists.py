"""`tieout ai-systems list`, `tieout tests list` and `tieout runs list`."""

from application.ai_systems.queries import list_ai_systems
from application.inspections.queries import list_tests
from application.runs.history import find_runs
from domain.runs.accounting import with_cautions
from domain.shared.text import shorten
from domain.shared.window import EVERYTHING
from tieout.cli.clients import connect, connect_to
from tieout.cli.route import get
from tieout.cli.terminal import print_json, say


def print_ai_systems(archived: bool, server: str | None, as_json: bool) -> None:
    with connect(server) as client:
        found = client.call(get("/ai-systems", archived=archived), list_ai_systems, EVERYTHING, archived).items
    if as_json:
        print_json({"ai_systems": found})
        return
    for one in found:
        say(f"{one.id}  {one.role or 'no role':<7}  {one.name}")
    if not found:
        say(f"There is no {'archived ' * archived}AI System that you may read.")


def print_tests(ai_system: str | None, archived: bool, server: str | None, as_json: bool) -> None:
    with connect_to(ai_system, server) as (client, system):
        route = get("/ai-systems/{}/tests", archived=archived)
        found = client.call(route, list_tests, system, None, archived, EVERYTHING).items
    if as_json:
        print_json({"tests": found})
        return
    for one in found:
        verdict = with_cautions(
            one.latest_verdict or "not run", one.latest_caution_count, one.latest_accepted_exceptions
        )
        when = f"{one.latest_run_at:%Y-%m-%d %H:%M}" if one.latest_run_at else ""
        say(f"{one.code:<7} {when:<16}  {verdict:<7}  {shorten(one.name, 70)}{'  (running)' * bool(one.active_run)}")
        for failure in one.still_failing:
            say(f"{'':<7} Still failing: run {failure.run}, {failure.words}", "red")
    if not found:
        say("No test of this AI System is archived." if archived else "This AI System has no tests.")


def print_runs(ai_system: str | None, test: str | None, drafts: bool, server: str | None, as_json: bool) -> None:
    with connect_to(ai_system, server) as (client, system):
        route = get("/ai-systems/{}/tests/{}/runs" if test else "/ai-systems/{}/runs", draft=drafts)
        found = client.call(route, find_runs, system, test, drafts, None, EVERYTHING).items
    if as_json:
        print_json({"runs": found})
        return
    for one in found:
        about = shorten(one.name, 50) + (f"  (for {one.period.words})" if one.period else "")
        say(f"{one.requested_at:%Y-%m-%d %H:%M}  {one.id}  {one.test or 'Draft':<7} {one.shown_verdict:<7}  {about}")
    if not found:
        say("There is no such run.")
