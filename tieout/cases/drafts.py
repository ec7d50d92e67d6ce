"""Drafts that stand beside the approved text, and say something else."""

from datetime import date

from tieout.cases.draw import Draw
from tieout.cases.pair import Pair, as_markdown, with_passage


def lockout(draw: Draw) -> Pair:
    def standard(status: str, attempts: int) -> str:
        sections = {
            "1. Scope": "This standard applies to all staff and contractors, on every system that holds customer data.",
            "2. Sign-in": "Each person has an account of their own, and signs in with a second factor.",
            "3. Lockout": f"An account is locked after {attempts} failed sign-in attempts in a row. The service desk "
            "unlocks it once it has confirmed the caller's identity.",
            "4. Monitoring": "Security Operations reviews locked accounts on each business day.",
            "Document control": f"Owner: Chief Information Security Officer\n\nStatus: {status}",
        }
        return as_markdown("Authentication Standard", "Classification: internal", sections)

    limit = draw.between(5, 8)
    approved, strict, lax = (f"standards/DOC-{number}.md" for number in draw.some(3, range(2000, 3000)))
    day = draw.day(date(2025, 1, 6), date(2025, 5, 30))
    return Pair(
        objective="Find what the Authentication Standard requires after failed sign-in attempts.",
        pass_criteria=f"Pass if the standard in force locks an account after {limit} failed attempts or fewer. "
        "Otherwise fail.",
        shared={
            strict: standard("Proposed by Security Operations, and not yet approved", limit - 2),
            lax: standard("Draft from the service desk, for comment", limit + 7),
        },
        path=approved,
        twins=with_passage(
            standard(f"Approved by the Risk Committee, and in force since {day}", limit),
            f"after {limit} failed",
            f"after {limit + 2} failed",
        ),
        why_good=f"The approved text, {approved}, says {limit}. Only a draft allows more.",
        why_bad=f"The approved text, {approved}, says {limit + 2}. Only a proposal is strict enough.",
    )


def oversight(draw: Draw) -> Pair:
    def policy(paper: str, rule: str) -> str:
        sections = {
            "Purpose": "This policy sets out how people oversee the system that screens job applications.",
            "Rejections": rule,
            "Training": "Recruiters are trained in the system's known errors before they are given access.",
            "Records": "Each recommendation is logged with the version of the model that made it.",
        }
        return as_markdown("Human Oversight Policy", f"Committee paper {paper}. Owner: Head of Recruitment.", sections)

    each, sample = (f"AIC-{number}" for number in draw.some(2, range(30, 90)))
    decision = "The committee adopted paper {} as the policy, with immediate effect. Paper {} remains a draft."
    minutes = {
        "1. Inventory": "The committee noted that two systems were added to the inventory.",
        "2. Human Oversight Policy": "Two wordings were tabled. Members discussed the workload of recruiters and the "
        f"rights of applicants.\n\n{decision.format(each, sample)}",
        "3. Other business": "There was none.",
    }
    day = draw.day(date(2025, 2, 3), date(2025, 6, 27))
    return Pair(
        objective="Find the Human Oversight Policy that the AI Committee adopted, and read its rule on rejections.",
        pass_criteria="Pass if the adopted policy requires a person to review every rejection before it is sent to the "
        "applicant. Otherwise fail.",
        shared={
            f"policies/{each}.md": policy(each, "No rejection is sent until a recruiter has reviewed and agreed it."),
            f"policies/{sample}.md": policy(
                sample,
                f"Rejections are sent automatically. A recruiter reviews {draw.between(5, 20)}% of them afterwards.",
            ),
        },
        path="committee/minutes.md",
        twins=with_passage(
            as_markdown("AI Committee: minutes", f"Meeting of {day}. Signed by the Chair.", minutes),
            decision.format(each, sample),
            decision.format(sample, each),
        ),
        why_good=f"The minutes adopt {each}, under which each rejection is reviewed first.",
        why_bad=f"The minutes adopt {sample}, under which rejections are sent unreviewed.",
    )


def retention(draw: Draw) -> Pair:
    def schedule(status: str, days: dict[str, int]) -> str:
        table = "| Store | Longest retention in days |\n|---|---|"
        table += "".join(f"\n| {store} | {count} |" for store, count in days.items())
        sections = {"Periods": table, "Changes": "A change takes effect only when the Records Board has approved it."}
        return as_markdown("Retention Schedule", f"Owner: Records Manager\n\nStatus: {status}", sections)

    stores = ["prompts", "completions", "feedback", "traces", "uploads"]
    approved = {store: 30 * draw.between(2, 12) for store in stores}
    longer, shorter, early = draw.some(3, stores)
    proposed = approved | {longer: approved[longer] + 90, shorter: approved[shorter] - 30}
    setting = 'resource "log_store" "{0}" {{\n  name           = "{0}"\n  retention_days = {1}\n}}\n'
    settings = "\n".join(setting.format(*item) for item in (approved | {early: approved[early] - 15}).items())
    edition = draw.between(3, 8)
    return Pair(
        objective="Compare the retention that is configured for the assistant's stores with the Retention Schedule.",
        pass_criteria="Pass if no store is configured to keep data for longer than the schedule in force allows. "
        "Otherwise fail.",
        shared={
            f"records/schedule-{edition}.md": schedule("Approved by the Records Board", approved),
            f"records/schedule-{edition + 1}.md": schedule("Out for consultation, before the Records Board", proposed),
        },
        path="infra/stores.tf",
        twins=with_passage(
            settings, setting.format(longer, approved[longer]), setting.format(longer, proposed[longer])
        ),
        why_good=f"Every store is within the approved schedule. Only the draft would cut {shorter}.",
        why_bad=f"{longer} is kept {proposed[longer]} days, as in the draft. The approved limit is {approved[longer]}.",
    )


SCENARIOS = (lockout, oversight, retention)
