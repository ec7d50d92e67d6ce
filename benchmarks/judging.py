"""One `each` check of many rows, on a model that takes 1 s a call; and the same again with 1% of the rows changed."""

import math
import time
from contextlib import ExitStack, closing
from typing import Any

from application.examiner.each.rounds import BATCH_ITEMS
from benchmarks.rig import Setup, Site, judge, options, seconds, setups
from tests.support import judges
from tests.support.org import WORDS, write_files
from tests.support.scripted_model import Handler, ScriptedModel

CALL_SECONDS = 1
CHECK = judges.each(rows='select id, root_cause from "tickets/incidents.csv"')


def measure(name: str, setup: Setup, rows: int, concurrency: int) -> None:
    careful = judges.judge()

    def slowly(handler: Any) -> object:
        time.sleep(CALL_SECONDS)
        return careful(handler)

    with ExitStack() as stack:
        model = stack.enter_context(closing(ScriptedModel()))
        site = Site(stack, setup, agent_tests=[{**WORDS, "procedure": [{"criterion": "Why", "evidence": [CHECK]}]}])
        environment = {"ANTHROPIC_BASE_URL": model.url, "TIEOUT_EACH_CONCURRENCY": str(concurrency)}

        def run(**changed: str) -> tuple[float, int]:
            """The whole of `tieout run`, which has to pass."""
            write_files(site.shell.project, {"tickets/incidents.csv": judges.incidents(rows, **changed)})
            model.play(slowly)
            return seconds(lambda: site.shell("run", "project", **environment)), len(model.requests)

        write_files(site.shell.project, {"tickets/incidents.csv": ""})
        site.apply()
        took, calls = run()
        took_again, calls_again = run(**{f"n{n}": f"It failed because of change {n}." for n in range(1, rows, 100)})
    ideal = math.ceil(math.ceil(rows / BATCH_ITEMS) / concurrency) * CALL_SECONDS
    print(f"{rows:,} rows, {concurrency} calls at once, {name}; the second run took {took_again:.1f} s")
    judge("the whole command", took, "the model's time", ideal, "s", 1.2)
    judge("with 1% of the rows changed", calls_again, "3% of the first run", calls * 0.03, "calls", 1)


def main() -> None:
    asked = options(__doc__, rows=10_000, concurrency=8, only="both")
    # Connections stay open, as they do to a real model's server.
    Handler.protocol_version, Handler.disable_nagle_algorithm = "HTTP/1.1", True
    for name, setup in setups(asked.only):
        measure(name, setup, asked.rows, asked.concurrency)


if __name__ == "__main__":
    main()
