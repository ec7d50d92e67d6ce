"""Settling an unsure item from the command line."""

import time

from tests.support.judges import each, hesitantly, incidents, judge
from tests.support.org import WORDS, write_files


def with_an_unsure_item(shell, model):
    shell.env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "test"}
    write_files(shell.project, {"tickets/incidents.csv": incidents(3, n2="It was perhaps\nthe \x1b[31mnetwork.")})
    check = each(rows='select id, root_cause from "tickets/incidents.csv"')
    shell.manifest(agent_tests=[{**WORDS, "procedure": [{"criterion": "Each says why", "evidence": [check]}]}])
    model.play(judge(hesitantly))


def test_an_unsure_item_is_listed_read_and_settled(shell, model):
    with_an_unsure_item(shell, model)
    run = shell.json("run", shell.project, expect=3)["runs"][0]["id"]
    assert "1  [unsure] INC-2" in shell("items", run, "--answer", "unsure").stdout
    assert "|   the \\x1b[31mnetwork." in shell("item", run, 1).stdout
    assert "Later runs use the answer yes" in shell("settle", run, 1, "yes", "--reason", "I asked.").stdout
    assert "[yes] INC-2 (by a person)" in shell("run", shell.project).stdout
    [settled] = shell.json("settlements", "list")["settlements"]
    assert "is withdrawn" in shell("settlements", "withdraw", settled["id"], "--version", 1, "--comment", "No.").stdout


def test_a_server_tells_how_far_it_has_judged_and_takes_an_answer(shell, model):
    with_an_unsure_item(shell, model)
    hesitant = judge(hesitantly)
    model.play(lambda handler: time.sleep(3) or hesitant(handler))
    token = shell("token", "create").stdout.strip()
    with shell.serving(TIEOUT_FOLDER_ROOTS=str(shell.project)) as server:

        def remote(*arguments, **more):
            return shell(*arguments, "--server", server.url, TIEOUT_TOKEN=token, **more)

        done = remote("run", shell.project, expect=3)
        assert "AT-1: judging 3 items with" in done.stderr and "AT-1: judged 0 of 3 items" in done.stderr
        run = done.stdout.split("  Run ")[1][:36]
        assert "[unsure] INC-2" in remote("items", run).stdout and "The whole item" in remote("item", run, 1).stdout
        settled = remote("settle", run, 1, "no", "--reason", "A guess.").stdout.split()[1]
        assert "No answer waits" in remote("settlements", "list", "--waiting").stdout
        assert "already settled" in remote("settlements", "approve", settled, "--version", 1, expect=2).stderr
