"""Scripted judges of items, for `ScriptedModel`. A careful one says yes where an item has the word "because"."""

import json
import re

from tests.support.scripted_model import use

QUESTION = "Does the root cause say why the incident happened?"
KNOWN = [
    {"text": "It was down for an hour.", "answer": "no"},
    {"text": "It stopped because a certificate had expired.", "answer": "yes"},
]


def each(**more):
    population = {} if "path" in more else {"rows": 'select id, root_cause from "s/t.csv"', "key": ["id"]}
    return {"kind": "each", **population, "question": QUESTION, "known": KNOWN, **more}


def incidents(number, bad=(), **causes):
    """INC-1 and onward. `causes` gives the text of some by number, as in `n7="…"`."""

    def cause(n):
        return causes.get(f"n{n}", f"Service {n} was slow." if n in bad else f"Job {n} failed because a disk was full.")

    return "id,root_cause\n" + "".join(f'INC-{n},"{cause(n)}"\n' for n in range(1, number + 1))


def yes(text):
    return {"answer": "yes", "reason": "It names a cause.", "quote": text.splitlines()[-1]}


def no(text):
    return {"answer": "no", "reason": "It names no cause.", "quote": ""}


def carefully(text):
    found = re.search(r"because [^\n]+", text)
    return yes(text) | {"quote": found[0]} if found and "does not apply" not in text else no(text)


def hesitantly(text):
    """Unsure where an item has the word "perhaps"."""
    return {"answer": "unsure", "reason": "It only guesses.", "quote": ""} if "perhaps" in text else carefully(text)


def as_in_the_demo(text):
    return no(text) if "thorough" in text or "restarted" in text else yes(text)


def is_for_the_judge(request):
    return [tool["name"] for tool in request.get("tools", ())] == ["submit_judgements"]


def items_of(request):
    content = request["messages"][0]["content"]
    return json.loads(content if isinstance(content, str) else content[0]["text"])["items"]


def judge(answer=carefully, otherwise=()):
    """`answer` takes an item's text, and the texts of its batch if it has a second parameter. It gives an entry, a list
    of entries, or None. Requests that are not for the judge get the replies in `otherwise`, in order."""
    left = list(otherwise)

    def reply(handler):
        if not is_for_the_judge(handler.request_body):
            return left.pop(0) if len(left) > 1 else left[0]
        items, entries = items_of(handler.request_body), []
        batch = [[one["text"] for one in items]] * (answer.__code__.co_argcount - 1)
        for item in items:
            said = answer(item["text"], *batch) or []
            entries += [{"item": item["item"], **one} for one in (said if isinstance(said, list) else [said])]
        return use("submit_judgements", judgements=entries)

    return reply


def batches(model):
    """The texts of each of the judge's requests."""
    return [[one["text"] for one in items_of(request)] for request in model.requests if is_for_the_judge(request)]
