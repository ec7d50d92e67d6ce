"""A seeded simulation of what a judge's mistakes do to an `each` check. The tests hold a small one to the formulas."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from application.examiner.each.judge_call import Said
from application.examiner.each.population import Item
from application.examiner.each.rounds import KnownMissed, Rounds
from domain.inspections.evidence_checks import Each
from domain.judgements.counting import count_all
from domain.judgements.judgement import Answer, Judgement

SEED = 1
REPEATS = {10: 20_000, 400: 4000, 10_000: 400}
KNOWN = [{"text": "known bad", "answer": "no"}, {"text": "known good", "answer": "yes"}]
CHECK = Each.model_validate({"kind": "each", "rows": "select 1", "question": "Is it good?", "known": KNOWN})
YES, NO = (Judgement(answer=answer, reason="", quote="item") for answer in (Answer.YES, Answer.NO))


@dataclass(frozen=True)
class NoisyJudge:
    """Each answer is wrong with the same chance, whatever it said before."""

    chance: Random
    wrong: float
    wrong_on_known: float

    def __call__(self, items: Sequence[Item]) -> list[Said]:
        return [[self._answer(item.text)] for item in items]

    def _answer(self, text: str) -> Judgement:
        is_wrong = self.chance.random() < (self.wrong_on_known if "known" in text else self.wrong)
        answer = NO if ("bad" in text) != is_wrong else YES
        return answer.model_copy(update={"quote": text}) if "known" in text else answer


def outcomes(items: int, bad: int, wrong: float, wrong_on_known: float, repeats: int) -> dict[str, float]:
    """The share of runs with each verdict; and of those that pass once people have settled the unsure items rightly."""
    chance, found = Random(SEED), Counter[str]()
    population = {str(number): Item("bad item" if number < bad else "good item") for number in range(items)}
    for _ in range(repeats):
        rounds = Rounds(CHECK, population, {}, chance)
        try:
            rounds.run(NoisyJudge(chance, wrong, wrong_on_known), lambda _: None, 1)
        except KnownMissed:
            found["undetermined"] += 1
            continue
        answers = Counter(one.answer for one in rounds.answers.values())
        holds = count_all(items, answers[Answer.NO], answers[Answer.UNSURE], CHECK.at_least).holds
        found[{True: "passed", False: "failed", None: "undetermined"}[holds]] += 1
        unsure_and_bad = sum(rounds.answers[str(number)].answer is Answer.UNSURE for number in range(bad))
        found["passed once settled"] += not (answers[Answer.NO] or unsure_and_bad)
    return {name: found[name] / repeats for name in ("passed", "failed", "undetermined", "passed once settled")}


def main() -> None:
    print("Wrong | Known answers | Items | Repeats | False pass | Once settled | False fail | Undetermined, if clean")
    for wrong in (0.01, 0.05):
        for known, on_known in (("never missed", 0), ("as hard", wrong)):
            for items, repeats in REPEATS.items():
                one_bad, clean = (outcomes(items, bad, wrong, on_known, repeats) for bad in (1, 0))
                shares = one_bad["passed"], one_bad["passed once settled"], clean["failed"], clean["undetermined"]
                row = f"{wrong:.0%}", known, f"{items:,}", f"{repeats:,}", *(f"{share:.1%}" for share in shares)
                print(" | ".join(row), flush=True)


if __name__ == "__main__":
    main()
