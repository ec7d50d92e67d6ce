"""Every projection."""

from projections import (
    agents,
    ai_systems,
    control_log,
    controls,
    disputes,
    jobs,
    metric_values,
    notifications,
    proposals,
    requirements,
    runs,
    set_runs,
    tests,
    tokens,
    webhooks,
)

PROJECTIONS = tuple(
    module.PROJECTION
    for module in (
        agents,
        ai_systems,
        control_log,
        controls,
        disputes,
        jobs,
        metric_values,
        notifications,
        proposals,
        requirements,
        runs,
        set_runs,
        tests,
        tokens,
        webhooks,
    )
)
