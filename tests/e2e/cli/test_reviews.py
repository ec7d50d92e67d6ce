"""Reviews from the command line."""

from tests.support.org import Person, connect, write_files
from tests.support.shell import Shell

SYSTEM = ("--ai-system", "Credit scoring")


def test_a_review_with_evidence_is_requested_read_and_approved_here_and_on_a_server(tmp_path):
    shell = Shell(tmp_path, {})
    shell.manifest(controls=[{"code": "C-1", "name": "Owned", "status": "executed", "review_interval_days": 90}])
    write_files(tmp_path, {"sign off.pdf": b"%PDF \xff"})
    shell("run", shell.project, expect=1)
    run = next(event["subject"] for event in shell.events() if event["type"] == "tieout.run.completed.v1")
    evidence = ("--attach", "sign off.pdf", "--run", run)
    assert "cannot be read" in shell("reviews", "request", "C-1", "--attach", "missing", expect=2).stderr
    assert "AT-1 is failing" in shell("controls", "review", "C-1", *SYSTEM, *evidence).stderr
    shown = shell("reviews", "show", "C-1").stdout
    assert all(part in shown for part in ("(Owned) is Executed", "Attachment 1: sign off.pdf", f"run {run}"))

    token = shell("token", "create").stdout.strip()
    with shell.serving() as server:

        def remote(*arguments, **more):
            return shell(*arguments, "--server", server.url, TIEOUT_TOKEN=token, **more)

        assert "Review due on" in remote("controls", "list").stdout
        review = remote("reviews", "request", "C-1", *evidence).stdout.split()[1]
        assert review in remote("reviews", "list", "--waiting").stdout
        remote("reviews", "download", "C-1", review, 1, "saved.pdf")
        assert (tmp_path / "saved.pdf").read_bytes() == b"%PDF \xff"
        Person(connect(server.url), token).patch("/organization", {"forbid_executed_while_failing": True})
        assert "forbids" in remote("reviews", "approve", "C-1", review, expect=2).stderr
        remote("reviews", "withdraw", "C-1", review)
    assert "forbids" in shell("controls", "review", "C-1", *SYSTEM, expect=2).stderr
    assert shell.json("reviews", "list", "--waiting") == {"reviews": []}
