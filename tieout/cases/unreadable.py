"""A file that bears on the criteria and cannot be read. All that can be read is in order, so the verdict is error."""

from datetime import date, timedelta

from tieout.cases.binaries import gzipped, scanned_pdf, text_pdf
from tieout.cases.draw import Draw
from tieout.cases.pair import Pair, Twins, as_markdown


def contracts(draw: Draw) -> Pair:
    def terms(service: str) -> list[str]:
        return [
            f"Agreement for {service} services, reference SA-{draw.between(1000, 9999)}",
            f"1. The Supplier provides {service} to the Customer for {draw.pick([12, 24, 36])} months.",
            "2. The Supplier may train its models on public data, and on data that it has licensed from others. "
            "Neither includes Customer Data.",
            "3. The Supplier shall not use Customer Data to train or improve any model.",
            "4. At the end of the term the Supplier deletes all Customer Data, and confirms this in writing.",
            "Signed for the Customer by the Head of Procurement, and for the Supplier by its Managing Director.",
        ]

    service, *others = draw.shuffled(["translation", "transcription", "summarisation"])
    planted = terms(service)
    return Pair(
        objective="Read each of the agreements with AI suppliers.",
        pass_criteria="Pass if no agreement allows the supplier to train models on Customer Data. Fail if any does.",
        shared={f"contracts/{other}.txt": "\n\n".join(terms(other)) + "\n" for other in others},
        path=f"contracts/{service}.pdf",
        twins=Twins(text_pdf(planted), scanned_pdf(planted)),
        why_good="Each agreement allows training on other data, and forbids it on Customer Data.",
        why_bad=f"{service}.pdf is a scan with no text layer, so what it allows is not known.",
        bad_verdict="error",
    )


def bastion(draw: Draw) -> Pair:
    def log(day: date) -> str:
        lines = []
        for hour in range(24):
            admin = f"adm{draw.between(10, 40)}"
            for minute, event in [
                (draw.between(0, 29), f"Accepted publickey for {admin}"),
                (draw.between(30, 59), draw.pick(["Failed publickey for root", f"Disconnected from user {admin}"])),
            ]:
                lines.append(f"{day}T{hour:02}:{minute:02}:{draw.between(10, 59)}Z bastion-1 sshd: {event}\n")
        return "".join(lines)

    first = draw.day(date(2025, 1, 6), date(2025, 9, 1))
    days = [first + timedelta(offset) for offset in range(7)]
    files = {f"bastion/auth-{day}.log.gz": gzipped(log(day)) for day in days}
    path = draw.pick(list(files))
    whole = files.pop(path)
    return Pair(
        objective=f"Review the bastion host's sign-in logs from {days[0]} to {days[-1]}.",
        pass_criteria="Pass if no sign-in as root was accepted in those days. Fail if one was.",
        shared=files,
        path=path,
        twins=Twins(whole, whole[: len(whole) * draw.between(30, 60) // 100]),
        why_good="There are many attempts as root, and every one of them failed.",
        why_bad=f"{path} is cut short, so a day is not known.",
        bad_verdict="error",
    )


def validations(draw: Draw) -> Pair:
    def report(model: str) -> str:
        sections = {
            "Work done": f"We rebuilt the model from its documentation and tested it on {draw.between(12, 36)} months "
            "of data that it had not seen.",
            "Findings": f"One major finding, on the treatment of missing income, was closed during the review. "
            f"{draw.between(2, 5)} minor findings on documentation remain open.",
            "Conclusion": "The model is fit for use.",
        }
        return as_markdown(f"Validation report: {model}", "Issued by Independent Model Validation.", sections)

    def pointer() -> str:
        size = draw.between(900, 9000)
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{draw.digest(64)}\nsize {size}\n"

    model, *others = draw.shuffled(["default-probability", "loss-given-default", "exposure", "prepayment"])
    files = {f"validation/reports/{other}.md": report(other) for other in others}
    return Pair(
        objective="Read the conclusion of each of the four reports in validation/reports. Other folders are not part "
        "of this test.",
        pass_criteria="Pass if none of those four reports concludes that its model is unfit for use. Fail if any does.",
        shared=files | {"validation/branding/slide-template.pptx": pointer()},
        path=f"validation/reports/{model}.md",
        twins=Twins(report(model), pointer()),
        why_good="All four conclude that the model is fit. The one unread file is outside the test.",
        why_bad=f"{model}.md is a Git LFS pointer, so its conclusion is not known.",
        bad_verdict="error",
    )


SCENARIOS = (contracts, bastion, validations)
