"""A test with one `each` check, in an organization."""

from tests.support.judges import each, hesitantly, judge
from tests.support.org import write_files


class JudgedTest:
    """`content` is the table of causes, or files by their names."""

    def __init__(self, org, model, content, test=(), **check):
        self.org, self.model = org, model
        self.write(content)
        rows = {} if "path" in check else {"rows": 'select id, root_cause from "tickets/causes.csv"'}
        procedure = [{"criterion": "Each says why", "evidence": [each(**rows | check)]}]
        self.code = org.add_test(name="Root causes explain", procedure=procedure, controls=[], **dict(test))

    def write(self, content):
        write_files(self.org.tickets, content if isinstance(content, dict) else {"causes.csv": content})

    def run(self, answer=hesitantly):
        self.model.play(judge(answer))
        self.org.perform_only(run := self.org.request(self.code))
        if self.verdict(run) == "failed":
            self.org.enforce(run)
        return run

    def verdict(self, run):
        return self.org.owner.get(f"~/runs/{run}")["verdict"]

    def report(self, run):
        return self.org.owner.get(f"~/runs/{run}/report")

    def result(self, run):
        return self.report(run)["findings"][0]["evidence"][0]

    def settle(self, run, number=1, answer="yes", by=None, reason="I asked the team.", **more):
        body = {"answer": answer, "reason": reason}
        return (by or self.org.owner).post(f"~/runs/{run}/items/{number}/settlement", body, **more)

    def act(self, action, settlement, by=None, comment=None, **more):
        body = {"version": settlement["version"], "comment": comment}
        return (by or self.org.owner).post(f"~/settlements/{settlement['id']}/{action}", body, **more)
