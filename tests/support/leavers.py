"""An organization whose test finds leavers who still have an account."""

from datetime import UTC, datetime, timedelta

from tests.support.org import write_files
from workers.periodic.watch_exceptions import ExceptionWatcher

ACCOUNTS = 'select email, active from "tickets/leavers.csv"'
NO_ACCOUNT = {"kind": "every", "rows": ACCOUNTS, "holds": "not active", "key": ["email"]}


def email(number):
    return f"leaver{number}@example.com"


def leavers(active, closed=(0,)):
    rows = [*((n, "true") for n in active), *((n, "false") for n in closed)]
    return "email,active\n" + "".join(f"{email(n)},{flag}\n" for n, flag in rows)


def procedure(*checks):
    return [{"criterion": f"Rule {n}", "evidence": [check]} for n, check in enumerate(checks or [NO_ACCOUNT], 1)]


class Leavers:
    """Its clock stands on 1 July, at noon, until `wait` moves it. No worker runs."""

    def __init__(self, org, *checks, **test):
        self.org, self.owner = org, org.owner
        org.clock.stopped_at = datetime(2026, 7, 1, 12, tzinfo=UTC)
        org.renew_token()
        self.code = org.add_test(**{"name": "Leavers", "procedure": procedure(*checks)} | test)
        self.watcher = ExceptionWatcher(org.services)

    def wait(self, **time):
        self.org.clock.stopped_at += timedelta(**time)
        self.watcher.step()

    def write(self, content):
        write_files(self.org.tickets, content if isinstance(content, dict) else {"leavers.csv": content})

    def run(self, content=None, code=None, **options):
        if content is not None:
            self.write(content)
        return self.finish(self.org.request(code or self.code, **options))

    def finish(self, run):
        self.org.perform_only(run)
        self.org.enforce(run)
        return self.owner.get(f"~/runs/{run}/report")

    def listed(self, query=""):
        return self.owner.items(f"/exceptions?limit=1000&{query}")

    def one(self, number):
        [found] = [one for one in self.listed(f"test={self.code}") if one["key"] == {"email": email(number)}]
        return found

    def waive(self, exception, until="2026-07-31", by=None, **more):
        exception = self.one(exception) if isinstance(exception, int) else exception
        body = {"reason": "The account is kept for a legal case.", "until": until}
        return (by or self.owner).post(f"/exceptions/{exception['id']}/waivers", body, **more)

    def told(self, person=None, kind="exceptions"):
        found = (person or self.owner).items("~/notifications")
        return [one["message"] for one in reversed(found) if one["kind"] == kind]
