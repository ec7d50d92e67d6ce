"""Exceptions and waivers from the command line."""

from contextlib import ExitStack
from functools import partial

import pytest

from tests.support.leavers import email, leavers, procedure
from tests.support.org import WORDS, Person, connect, write_files


@pytest.mark.parametrize("where", ["locally", "on a server"])
def test_an_exception_is_listed_assigned_and_waived(shell, where):
    write_files(shell.project, {"tickets/leavers.csv": leavers([1]) + '"x\n\x1b[31my",true\n'})
    shell.manifest(agent_tests=[{**WORDS, "procedure": procedure()}])
    assert "Exceptions: 2 new." in shell("run", shell.project, expect=1).stdout
    with ExitStack() as stack:
        tieout = shell
        if where == "on a server":
            token, server = shell("token", "create").stdout.strip(), stack.enter_context(shell.serving("--no-workers"))
            tieout = partial(lambda *given, **more: shell(*given, "--server", server.url, **more), TIEOUT_TOKEN=token)
        assert "2 exceptions" in tieout("exceptions", "set", "--test", "AT-1", "--due", "2020-01-01").stdout
        tieout("exceptions", "comment", "AT-1-E1", "IT knows.")
        listed = tieout("exceptions", "list", "--overdue").stdout
        assert "AT-1-E2: x \\x1b[31my (New; OVERDUE since 2020-01-01" in listed
        asked = tieout("waivers", "request", "AT-1-E1", "--reason", "A case.", "--until", "2900-01-01").stdout
        shown = tieout("exceptions", "show", "AT-1-E1").stdout
        assert all(part in shown for part in (email(1), "Accepted until 2900-01-01", "IT knows.", "A case."))
        write_files(shell.project, {"tickets/leavers.csv": leavers([1])})
        assert "PASSED, with 1 accepted exception" in shell("run", shell.project).stdout
        assert "was revoked" in tieout("waivers", "revoke", asked.split()[1].rstrip(":")).stdout
        assert "1 revoked waiver" in tieout("waivers", "list", "--state", "revoked").stdout


def test_a_run_that_waits_on_a_server_is_cancelled(shell):
    shell("apply", shell.project)
    token = shell("token", "create").stdout.strip()
    with shell.serving("--no-workers") as server, connect(server.url) as http:
        admin = Person(http, token)
        for where in ((), ("--server", server.url)):
            run = admin.post(f"/ai-systems/{admin.items('/ai-systems')[0]['id']}/tests/AT-1/runs")["id"]
            assert shell("cancel", run, *where, TIEOUT_TOKEN=token).stdout.startswith("AT-1: Cancelled by ")
