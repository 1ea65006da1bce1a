"""Spark gives the same tables as DuckDB, in a first build and an incremental one."""

import datetime
import shutil
import uuid

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from geoldp import Alphabet, Protocol
from geoldp.warehouse.dbt import run_dbt
from support.consumer import consumer_project
from support.trials import disc, labels, run_trials, skewed_shares
from support.warehouse import MONDAY, Warehouse

CITY, COLOURS = disc("city", 4), Alphabet.from_labels("colours", ["rot", "青", "vert clair"])
PROTOCOLS = [
    *(Protocol.create(name, [CITY], mechanism=name, epsilon=2) for name in ("grr", "oue", "subset", "pgr")),
    Protocol.create("two_coin", [COLOURS], mechanism="two_coin", epsilon=1.5, sample_rate=0.5),
    Protocol.create(
        "yes_no", [labels("answer", 2)], truth_probability=0.5, yes_probability=0.3, single_bit=True
    ),
    Protocol.create("joint", [labels("kind", 5), COLOURS], mechanism="pgr", epsilon=1),
    Protocol.create(
        "memo",
        [CITY],
        mechanism="oue",
        epsilon=1,
        memo_epsilon=2,
        max_reports=2,
        report_period="day",
        budget=4,
        budget_days=7,
    ),
]
TABLES = [
    "ldp__protocols", "ldp__protocol_parts", "ldp__cells", "ldp__daily_tallies", "ldp__rejections",
    "ldp__cell_estimates", "ldp__released_cells", "ldp__region_estimates", "ldp__combined_estimates",
    "ldp__cell_changes", "ldp__joint_estimates", "ldp__margins", "ldp__conditional_shares", "ldp__health",
    "ldp__privacy", "ldp__device_spend", "worked_example",
]  # fmt: skip


def batches():
    """Three days of reports, then a late batch: a fourth day, more for the first, resends and bad rows."""
    rng = np.random.default_rng(1)
    frame = pa.concat_tables(
        run_trials(protocol, skewed_shares(protocol.size), 1500, 4).reports for protocol in PROTOCOLS
    ).to_pandas(types_mapper=pd.ArrowDtype)
    frame["report_id"] = [str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(len(frame))]
    frame["device_id"] = [f"device {n}" if n < 5 else None for n in rng.integers(500, size=len(frame))]
    day = np.array([(date - MONDAY).days for date in frame.report_date])
    is_late = (day == 3) | ((day == 0) & (rng.random(len(frame)) < 0.2))
    first, late = frame[~is_late], frame[is_late]
    resent = frame[day == 0].sample(60, random_state=1)
    moved = resent[:20].assign(report_date=MONDAY + datetime.timedelta(days=3))
    bad = frame[(day == 3) & (frame.protocol_id == "oue")][:6].assign(report_id=None)
    bad["bits"] = pd.array([[3, 3], [2, 1], [62], [1, None], None, []], dtype=frame.bits.dtype)
    bad["report_date"] = [
        MONDAY + datetime.timedelta(days=3 + n) for n in range(len(bad))
    ]  # each found alone
    lost = bad.assign(protocol_id="nobody"), bad.assign(report_date=None), bad.assign(fingerprint="v1-0")
    schema = pa.Schema.from_pandas(frame, preserve_index=False).remove_metadata()
    for hour, parts in enumerate([(first, resent[40:]), (late, resent[20:], moved, bad, *lost)]):
        table = pa.concat_tables(pa.Table.from_pandas(part, schema, preserve_index=False) for part in parts)
        yield table.append_column("loaded_at", pa.repeat(datetime.datetime(2024, 2, 1, hour), len(table)))


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    settings = {
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("spark")),
        "spark.sql.session.timeZone": "America/Los_Angeles",  # no day may move with it
        # Planning and compiling take far longer than these small tables do.
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.constraintPropagation.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.ui.explainMode": "simple",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC "
        "-XX:ReservedCodeCacheSize=256m",
        "spark.driver.memory": "3g",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="module")
def builds(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("engines")
    project, uploads = consumer_project(folder / "consumer"), folder / "uploads"
    authored = Warehouse(folder)
    authored.add(*PROTOCOLS, series="all", target_se="0.01")
    for name in ("alphabets", "protocols"):
        shutil.copy(authored.project.seed(f"ldp_{name}"), project.seed(f"our_{name}"))
    half = "".join(f"halves,inner,city,{cell}\n" for cell in CITY.cells[:31])
    project.seed("our_regions").write_text(f"region_set,region,alphabet_id,cell\n{half}")
    uploads.mkdir()
    built = []
    for number, batch in enumerate(batches()):
        pq.write_table(batch, uploads / f"{number}.parquet")
        with duckdb.connect(project.root / "consumer.duckdb") as connection:
            connection.execute(
                "create schema if not exists app; "
                f"create or replace table app.uploads as from '{uploads}/*.parquet'"
            )
        spark.sql("create schema if not exists app")
        spark.sql(f"create table if not exists app.uploads using parquet location '{uploads}'")
        spark.sql("refresh table app.uploads")
        for target in ("duckdb", "spark"):
            selection = ["--select", "stg_ldp__reports+"] if number else []
            run_dbt(project, ["build", "--target", target, *selection])
        with duckdb.connect(project.root / "consumer.duckdb") as connection:
            tables = {
                name: (connection.table(name).to_arrow_table(), spark.table(f"analytics.{name}").toArrow())
                for name in TABLES
            }
        tallies = spark.sql("select distinct tally_day, input_file_name() from analytics.int_ldp__tallies")
        built.append({"tables": tables, "files": {(day, file) for day, file in tallies.collect()}})
    return built


def comparable(table):
    frame = table.to_pandas()
    keys = [name for name in frame if not pa.types.is_floating(table.schema.field(name).type)]
    return frame.sort_values(keys).reset_index(drop=True)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("build", [0, 1], ids=["first", "incremental"])
def test_tables_are_the_same(builds, build, name):
    on_duckdb, on_spark = map(comparable, builds[build]["tables"][name])
    assert len(on_duckdb) > 0
    exact = list(on_duckdb.select_dtypes(exclude="float"))
    pd.testing.assert_frame_equal(on_spark[exact], on_duckdb[exact], check_dtype=False, check_exact=True)
    pd.testing.assert_frame_equal(on_spark, on_duckdb, check_dtype=False, rtol=1e-9, atol=1e-9)


def test_spark_has_the_fingerprints_of_the_devices_and_every_reason(builds):
    protocols, rejections = (builds[1]["tables"][name][1] for name in ("ldp__protocols", "ldp__rejections"))
    assert set(protocols["fingerprint"].to_pylist()) == {protocol.fingerprint for protocol in PROTOCOLS}
    assert len(set(rejections["reason"].to_pylist())) == 7


def test_only_the_changed_partitions_are_written_again(builds):
    untouched = {(day - MONDAY).days for day, _ in builds[0]["files"] & builds[1]["files"]}
    assert untouched == {1, 2}
