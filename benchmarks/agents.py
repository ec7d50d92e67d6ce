"""Many agent runs at once, each turn with a query of its own over 10,000 rows, on a model that takes 2 s a turn."""

import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any

from application.ports.stores import Log
from benchmarks.rig import Setup, Site, judge, megabytes, options, setups
from domain.runs.run import RunCompleted, RunErrored
from domain.runs.verdict import Verdict
from tests.support.org import EVERY_OWNED, WORDS, write_files
from tests.support.scripted_model import Handler, ScriptedModel, finding, review, submit, use

ROWS, TURN_SECONDS = 10_000, 2
TABLE = '"tickets/incidents.csv"'
QUERIES = (
    f"select * from {TABLE} where minutes > {{}}",
    f"select owner, count(*) as incidents, avg(minutes) as minutes from {TABLE} where minutes > {{}} group by owner",
    f"select id, opened from {TABLE} where severity = 'high' and minutes > {{}} order by opened",
)


def incidents() -> str:
    chance = random.Random(1)
    rows = (
        f"INC-{n},Team {chance.randrange(20)},{chance.choice(['low', 'medium', 'high'])},"
        f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02},{chance.randrange(10_000)}"
        for n in range(ROWS)
    )
    return "\n".join(["id,owner,severity,opened,minutes", *rows])


def script(model: ScriptedModel, turns: int, pause: float) -> None:
    """No two queries are equal. The last turn submits a check, which is a query too. A review follows."""
    thresholds = itertools.count()

    def reply(handler: Any) -> object:
        time.sleep(pause)
        messages = handler.request_body["messages"]
        if (turn := len(messages) // 2) and messages[-1]["content"][0]["is_error"]:
            return {"type": "message", "content": [], "stop_reason": "refusal"}
        if turn == turns - 1:
            return submit(finding("met", EVERY_OWNED))
        return use("query", sql=QUERIES[turn % len(QUERIES)].format(next(thresholds)))

    def agree(handler: Any) -> object:
        time.sleep(pause)
        return review()

    model.play(reply)
    model.play_reviews(agree)


def await_verdicts(site: Site, log: Log, position: int, runs: int) -> tuple[float, float]:
    """When the last verdict was given, and the most that all of Tieout's processes held at once."""
    memory, give_up = 0.0, time.monotonic() + 300
    while len(ends := log.read(position, runs, [RunCompleted.event_type, RunErrored.event_type])) < runs:
        assert time.monotonic() < give_up, "a run did not end"
        memory = max(memory, sum(map(megabytes, site.pids())))
        time.sleep(1)
    assert all(end.data.verdict is Verdict.PASSED for end in ends), ends
    return max(end.time for end in ends).timestamp(), memory


def measure(name: str, setup: Setup, runs: int, turns: int) -> None:
    with ExitStack() as stack:
        model = stack.enter_context(closing(ScriptedModel()))
        site = Site(stack, setup, agent_tests=[{**WORDS, "name": f"Test {n}"} for n in range(runs)])
        write_files(site.shell.project, {"tickets/incidents.csv": "id,owner\nINC-1,Ops\n"})
        site.apply()
        owner, log = site.deploy(ANTHROPIC_BASE_URL=model.url, TIEOUT_WORKER_CONCURRENCY=str(runs)), site.open().log

        def run_all(count: int) -> tuple[float, float]:
            position, started = log.head(), time.time()
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(lambda n: owner.post(f"/tests/AT-{n + 1}/runs"), range(count)))
            ended, memory = await_verdicts(site, log, position, count)
            return ended - started, memory

        # One short run on another file shows that the workers are up. The large table is new to the timed runs.
        script(model, 1, 0)
        run_all(1)
        write_files(site.shell.project, {"tickets/incidents.csv": incidents()})
        script(model, turns, TURN_SECONDS)
        before = site.cpu_seconds()
        took, memory = run_all(runs)
        cpu = site.cpu_seconds() - before
        assert len(model.requests) == runs * turns and len(model.reviews) == runs
    print(f"{runs} agent runs at once, {turns} turns and a review each, {name}: {cpu:.0f} s of processor time")
    of_the_model = (turns + 1) * TURN_SECONDS
    judge("from the first request to the last verdict", took, "the model's time", of_the_model, "s", 1.25)
    judge("resident memory of all processes", memory, "the limit", 1000, "MB", 1)


def main() -> None:
    asked = options(__doc__, runs=100, turns=10, only="both")
    # Connections stay open, as they do to a real model's server.
    Handler.protocol_version, Handler.disable_nagle_algorithm = "HTTP/1.1", True
    for name, setup in setups(asked.only):
        measure(name, setup, asked.runs, asked.turns)


if __name__ == "__main__":
    main()
