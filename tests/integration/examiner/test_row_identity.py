"""Which queries give rows that a waiver may cover."""

import pytest


def why(services, rows, holds="drift < 0.2"):
    return services.sql.why_not_one_row(services.sql.parse(rows, check=True, holds=holds), ["model"])


@pytest.mark.parametrize(
    "rows",
    [
        "select * from t",
        "select lower(name) as model, drift from t where drift is not null order by drift",
        "select model, max(drift) as drift from t group by model",
        "select model, max(drift) as drift from t group by all having max(drift) > 0",
        "select * from t where day = (select max(day) from t)",
        "select * from t qualify row_number() over (partition by model order by drift desc) = 1",
        "select distinct on (model) * from t order by model, drift desc",
        "select model, drift - avg(drift) over () as drift from t",
        "select * from t a where drift = (select max(drift) from t b where b.model = a.model)",
    ],
)
def test_a_row_that_is_picked_within_its_own_key_can_be_waived(shared_services, rows):
    assert why(shared_services, rows) is None


@pytest.mark.parametrize(
    "rows",
    [
        "select * from t where drift = (select max(drift) from t)",
        "with m as (select max(drift) from t) select * from t where drift = (from m)",
        "with m as (select max(drift) as worst from t) select t.* from t join m on drift = worst",
        "select arg_max(model, drift) as model, max(drift) as drift from t",
        "select * from t qualify rank() over (partition by team order by drift desc) = 1",
        "select * from (select *, rank() over (order by drift desc) as place from t) where place = 1",
        "select distinct on (team) * from t order by team, drift desc",
        "select row_number() over () as model, drift from t",
        "select 'line ' || line as model, drift from (select _row as line, drift from t)",
    ],
)
def test_a_row_that_may_hide_others_or_be_replaced_by_one_cannot(shared_services, rows):
    assert why(shared_services, rows)
