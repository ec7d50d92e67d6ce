"""Every projection."""

from projections import (
    ai_systems,
    control_log,
    controls,
    disputes,
    jobs,
    metric_values,
    notifications,
    requirements,
    runs,
    tests,
    tokens,
    webhooks,
)

PROJECTIONS = tuple(
    module.PROJECTION
    for module in (
        ai_systems,
        control_log,
        controls,
        disputes,
        jobs,
        metric_values,
        notifications,
        requirements,
        runs,
        tests,
        tokens,
        webhooks,
    )
)
