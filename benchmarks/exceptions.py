"""The list of exceptions at 10,000 and at 100,000, once a third have been fixed and some assigned and waived."""

from contextlib import ExitStack
from statistics import median

from benchmarks.rig import EMBEDDED, Setup, Site, databases, judge, options, seconds
from tests.support.leavers import leavers, procedure
from tests.support.org import WORDS, Person, write_files

_QUERIES = ("state=open", "state=fixed", "state=accepted", "overdue=true", "state=open&cursor={last}")


def filled(stack: ExitStack, setup: Setup, size: int) -> tuple[Person, str]:
    """An AI System's Owner, and the cursor of its list's last page."""
    site = Site(stack, setup, agent_tests=[{**WORDS, "procedure": procedure()}])
    numbers = range(1, size + 1)
    for what, active in (("find", numbers), ("fix a third of", [n for n in numbers if n % 3])):
        write_files(site.shell.project, {"tickets/leavers.csv": leavers(active, [0, *set(numbers) - set(active)])})
        took = seconds(lambda: site.shell("run", "project", expect=1))
        print(f"  The run to {what} {size:,} exceptions: {took:.1f} s", flush=True)
    site.token = site.shell("token", "create").stdout.strip()
    owner = site.serve()
    owner.patch("~/organization", {"four_eyes": False})
    chosen = [f"AT-1-E{n}" for n in numbers[::3]]
    owner.patch("/exceptions", {"exceptions": chosen[:200], "due": "2020-01-01", "link": "OPS-1"})
    for code in chosen[200:220]:
        owner.post(f"/exceptions/{code}/waivers", {"reason": "It is accepted.", "until": "2900-01-01"})
    return owner, str(int(owner.get("/exceptions?limit=1")["next"]) + size - 200)


def measure(sites: list[tuple[Person, str]], smaller: int, rounds: int) -> None:
    """The two sizes take turns, so that the machine's noise falls on both."""
    for route in (*(f"/exceptions?{query}" for query in _QUERIES), "/exception-counts"):
        taken = [[seconds(one.get, route.format(last=last)) for one, last in sites] for _ in range(rounds)]
        small, large = (1000 * median(times) for times in zip(*taken, strict=True))
        judge(route, large, f"at {smaller:,}", small, "ms", 1.5)


def main() -> None:
    asked = options(__doc__, small=10_000, large=100_000, rounds=40)
    with databases() as new_database:
        for name, setup in {EMBEDDED: dict, "PostgreSQL": new_database}.items():
            print(f"Exceptions, {name}")
            with ExitStack() as stack:
                measure(
                    [filled(stack, setup(), size) for size in (asked.small, asked.large)], asked.small, asked.rounds
                )


if __name__ == "__main__":
    main()
