"""The statement that an expiry prints deletes just the expired reports, in a session far from UTC."""

from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from geoldp import Protocol
from geoldp.building.dbt import run_dbt
from support.consumer import consumer_project
from support.parity import copy_seeds
from support.trials import labels
from support.warehouse import Warehouse

CUT = datetime(2026, 1, 6)
FIRST_KEPT = {"utc": CUT, "tokyo": CUT - timedelta(hours=9)}
SOON, LATER = timedelta(minutes=1), timedelta(days=3)
# The protocol, the report's time, its load time, and whether it expires.
ROWS = [
    *((name, start + step, CUT + LATER, step < timedelta()) for name, start in FIRST_KEPT.items()
      for step in (-LATER, -SOON, SOON, 300 * SOON)),
    *(("utc", time, loaded, loaded < CUT) for time in (None, CUT + 9 * LATER)
      for loaded in (CUT - SOON, CUT)),
    ("utc", CUT + SOON, CUT - SOON, False),
]  # fmt: skip
TYPES = {"instants": pa.timestamp("us", "UTC"), "times": pa.timestamp("us"), "text": pa.string()}


@pytest.fixture(scope="module", params=["engine", "reference"])
def each(request, tmp_path_factory):
    engine, authored = request.getfixturevalue(request.param), Warehouse(tmp_path_factory.mktemp("seeds"))
    four = [labels("four", 4)]
    authored.add(
        Protocol.create("utc", four, epsilon=1),
        Protocol.create("tokyo", four, epsilon=1, time_zone="Asia/Tokyo"),
    )
    with engine.in_project(consumer_project(tmp_path_factory.mktemp("statement") / "consumer"), "statement"):
        copy_seeds(authored.project, engine.project)
        store(engine, "instants")
        engine.dbt(
            "build", "--select", "+int_ldp__protocols", "stg_ldp__reports", "--indirect-selection", "empty"
        )
        yield engine


def store(engine, kind):
    def column(times):
        texts = [time and time.replace(tzinfo=UTC).isoformat() for time in times]
        return pa.array(texts if kind == "text" else times, TYPES[kind])

    names, times, loads, _ = zip(*ROWS, strict=True)
    rows = {"protocol_id": names, "report_date": column(times), "loaded_at": column(loads)}
    engine.store("uploads", pa.table(rows | {"value": range(len(ROWS))}))


@pytest.mark.parametrize("kind", TYPES)
def test_it_deletes_the_expired_reports_and_no_other(each, kind):
    store(each, kind)
    each.dbt("run", "--select", "stg_ldp__reports")
    said = []
    arguments = ["run-operation", "geoldp.ldp_expire", "--args", f"before: {CUT.date()}"]
    run_dbt(each.project, arguments, listener=lambda event: said.append(event.info.msg))
    [statement] = [line for text in said for line in text.splitlines() if line.startswith("delete from")]
    # Spark's Parquet tables cannot delete, so this asks which rows would go.
    deleted = each.query(statement.replace("delete from", "select value from").removesuffix(";"))
    assert sorted(deleted["value"].to_pylist()) == [at for at, row in enumerate(ROWS) if row[-1]]
