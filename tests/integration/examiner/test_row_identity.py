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
        "select * from t join (select max(day) as day from t) using (day) where drift is not null",
        "select * from t join (select model, max(drift) as drift from t group by model) using (model, drift)",
        "select * from t a where drift >= all (select drift from t b where b.model = a.model)",
        "select * from t a where not exists (select 1 from t b where b.model = a.model and b.drift > a.drift)",
        "select a.* from t a join t b using (model) where a.day = b.day + 1 and a.drift > b.drift",
        "select * from models join (select team, max(drift) as drift from t group by team) using (team)",
        "select a.* from t a join limits b on a.team = b.team and a.drift > b.drift",
        "with x as (select model, day, drift from t) select * from x where day = (select max(day) from x)",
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
        "select * from t join (select max(drift) as drift from t) m using (drift)",
        "with m(worst) as (select max(drift) from t) select t.* from t, m where drift = worst",
        "select * from t where drift >= all (select drift from t)",
        "select * from t where not drift < any (select drift from t)",
        "select * from t a where not exists (select 1 from t b where b.drift > a.drift)",
        "select * from t a where not exists (select 1 from t b where b.drift - a.drift > 0)",
        "select a.* from t a anti join t b on a.team = b.team and b.drift > a.drift",
        "select * from t where drift = (select max(b.drift) from t b, models m where b.model = m.model)",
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
