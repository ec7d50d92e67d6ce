"""The HTML pages of a bundle."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from uuid import UUID

from application.audit.bundle import layout
from application.audit.period_report import observations_in
from application.audit.scope import Scope
from application.controls.queries import all_controls
from application.controls.status_history import status_histories
from application.identity.queries import name_of
from application.ports.groups import BundlePorts
from application.read_context import ReadContext
from application.reviews.queries import list_reviews
from application.runs.printable_report import report_page
from application.shared.as_of import all_as_of
from domain.ai_systems.ai_system import AISystem
from domain.audit.signed_note import Checkpoint, to_base64
from domain.runs.run import Run
from domain.shared.errors import Tampered
from domain.shared.period import Period
from domain.shared.window import EVERYTHING
from projections import ai_systems

RUNS_SHOWN = 200
OBSERVATIONS_SHOWN = 1000


def pages_of_bundle(
    ctx: ReadContext,
    ai_system: UUID | None,
    scope: Scope,
    head: Checkpoint,
    statement: str,
    files: Mapping[str, str],
    newest: Mapping[UUID | None, Iterable[UUID]],
    *,
    ports: BundlePorts,
) -> Iterator[tuple[str, bytes]]:
    """`files` maps content ids to file names in the bundle. `newest` has each AI System's latest bundled runs."""
    with ctx.views() as views:
        listed = [ai_system] if ai_system else ai_systems.all_ids(views, ctx.organization.id)
    systems = ctx.find_all(AISystem, dict.fromkeys([*listed, *filter(None, newest)]))
    sections, unreadable = [], False
    # What a period's runs did to the Controls comes after its end.
    shown_span = Period(since=scope.span.since, until=scope.until)

    @cache
    def name(actor: str) -> str:
        with suppress(Tampered):
            return name_of(ctx, actor)
        return actor

    for system in systems:
        shown = ctx.find_all(Run, newest.get(system.id, ()))
        controls = all_as_of(ctx, all_controls(ctx, system), scope.until or ctx.now)
        try:
            observations = observations_in(ctx, system, scope)[-OBSERVATIONS_SHOWN:]
            reviews = list_reviews(ctx, system.id, None, None, EVERYTHING).items
            for run in shown:
                yield f"reports/{run.id}.html", report_page(ctx, run, files, export_renderer=ports.export_renderer)
        except Tampered:
            unreadable = True
            continue
        histories = list(zip(controls, status_histories(ctx, (one.id for one in controls), shown_span), strict=True))
        sections.append({"name": system.name, "controls": histories, "runs": shown, "observations": observations})
        with_evidence = (one for one in reviews if one.attachments or one.runs)
        sections[-1]["reviews"] = [one for one in with_evidence if not scope.is_over_by(one.requested_at)]
    yield (
        layout.INDEX,
        ports.export_renderer.page(
            "bundle",
            organization=ctx.organization.name,
            exported_by=name(str(ctx.me.id)),
            now=ctx.now,
            scope=scope,
            head=head,
            root=to_base64(head.root),
            key=ports.signer.keys(ctx.organization.id)[0],
            statement=statement,
            sections=sections,
            files=files,
            unreadable=unreadable,
            limits=(RUNS_SHOWN, OBSERVATIONS_SHOWN),
            name_of=name,
        ),
    )
