"""After any sequence of changes, the incremental tallies equal a recount of every report from scratch."""

import datetime
import math
import uuid
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from geoldp import Protocol
from geoldp.warehouse.dbt import run_dbt
from support.trials import labels
from support.warehouse import MONDAY, Warehouse

FOUR = labels("four", 4)
PROTOCOLS = {
    name: Protocol.create(name, [FOUR], mechanism=mechanism, epsilon=math.log(3))
    for name, mechanism in {"grr": "grr", "oue": "oue", "late_grr": "grr", "late_oue": "oue"}.items()
}
SCHEMA = pa.schema(
    {
        "protocol_id": pa.string(),
        "report_date": pa.date32(),
        "fingerprint": pa.string(),
        "value": pa.int64(),
        "bits": pa.list_(pa.int32()),
        "report_id": pa.string(),
    }
)


def fault(report, known):
    protocol = PROTOCOLS.get(report["protocol_id"])
    if report["report_date"] is None:
        return "no_date"
    if report["protocol_id"] not in known:
        return "unknown_protocol"
    if report["fingerprint"] not in (None, protocol.fingerprint):
        return "wrong_fingerprint"
    indices = [report["value"]] if protocol.mechanism.payload == "value" else report["bits"]
    if indices is None or None in indices or indices != sorted(set(indices)):
        return "malformed_payload"
    return None if all(0 <= index < 4 for index in indices) else "index_out_of_range"


def recount(warehouse, known):
    """The rules of the report format, one report at a time."""
    first_copies, counts = {}, Counter()
    for row in warehouse.execute(
        f"select {', '.join(SCHEMA.names)} from ldp_reports order by loaded_at, load_position"
    ):
        report = dict(zip(SCHEMA.names, row, strict=True))
        report_id = report.pop("report_id")
        if report_id in first_copies:
            reason = "resent_id" if first_copies[report_id] == report else "conflicting_id"
        else:
            reason = fault(report, known)
            if report_id:
                first_copies[report_id] = report
        counts[report["protocol_id"], report["report_date"], reason or "counted"] += 1
        for index in [] if reason else [report["value"]] if report["bits"] is None else report["bits"]:
            counts[report["protocol_id"], report["report_date"], index] += 1
    return counts


def tallied(warehouse):
    counts = Counter()
    for protocol_id, day, reason, index, n_reports, n_votes in warehouse.execute(
        "select protocol_id, nullif(tally_day, date '1900-01-01'), reason, payload_index, n_reports, n_votes "
        "from int_ldp__tallies"
    ):
        counts[protocol_id, day, reason or "counted"] += n_reports
        counts[protocol_id, day, index] += n_votes
    return {key: count for key, count in counts.items() if count}


def random_reports(rng, earlier):
    """New reports on a few days, among them bad ones, resends, and old ids with new content."""

    def pick(options):
        return options[rng.integers(len(options))]

    days = [MONDAY + datetime.timedelta(days=int(day)) for day in rng.choice([0, 1, 2, 3, 40, 41, 200], 2)]
    reports = []
    for _ in range(120):
        protocol = pick(list(PROTOCOLS.values()))
        report = {
            "protocol_id": protocol.id,
            "report_date": pick([*days * 15, None]),
            "fingerprint": pick([*[protocol.fingerprint] * 8, None, "v1-0"]),
            "value": None,
            "bits": None,
            "report_id": pick([str(uuid.UUID(bytes=rng.bytes(16)))] * 3 + [None]),
        }
        payloads = {
            "value": [0, 1, 2, 3, 4, -1, None],
            "bits": [[], [0], [1, 3], [0, 1, 2], [3, 3], [2, 1], [4], None],
        }
        report[protocol.mechanism.payload] = pick(payloads[protocol.mechanism.payload])
        if (earlier or reports) and rng.random() < 0.06:
            original = pick(earlier + reports)
            report = pick([original, {**report, "report_id": original["report_id"]}])
        reports.append(report)
    return reports


def published_tables(warehouse):
    names = set(warehouse.query("show tables").name) - {"ldp__build"}
    return {name: warehouse.query(f"from {name}") for name in names}


@pytest.mark.parametrize("seed", [1, 2])
def test_any_sequence_of_changes_equals_a_recount(tmp_path, seed):
    rng, warehouse = np.random.default_rng(seed), Warehouse(tmp_path, smoothing=False)
    known, history = {"grr"}, []
    warehouse.add(PROTOCOLS["grr"])
    changes = ["load", "backdate", "register", "delete_day", "delete_rows", "interrupt", "nothing"]
    for step, change in enumerate(["load", *rng.permutation(changes)]):
        reports = random_reports(rng, history)
        table = pa.Table.from_pylist(reports, SCHEMA)
        if change in ("load", "interrupt"):
            warehouse.load_frame(table)
            history += reports
        if change == "interrupt":
            run_dbt(warehouse.project, ["run", "--select", "+int_ldp__repeated_reports"])
            warehouse.load_frame(pa.Table.from_pylist(random_reports(rng, history), SCHEMA))
        elif change == "backdate":
            # These rows claim to have been loaded first, so they displace the copies that counted.
            table = pa.Table.from_pylist(reports + history[:10], SCHEMA)
            loaded_at = pa.repeat(datetime.datetime(2001, 1, 1), len(table))
            warehouse.append(
                table.append_column("loaded_at", loaded_at).append_column(
                    "load_position", pa.array(range(len(table)))
                )
            )
        elif change == "register":
            warehouse.add(*(protocol for name, protocol in PROTOCOLS.items() if name not in known))
            known = set(PROTOCOLS)
        elif change == "delete_day":
            warehouse.execute(
                "delete from ldp_reports where report_date = (select min(report_date) from ldp_reports)"
            )
        elif change == "delete_rows":
            warehouse.execute("delete from ldp_reports where load_position < 30")
        selection = (
            "+int_ldp__tallies"
            if step == 0 or change == "register"
            else "int_ldp__report_days+,+int_ldp__tallies"
        )
        run_dbt(warehouse.project, ["build", "--select", selection, "--indirect-selection", "empty"])
        assert tallied(warehouse) == recount(warehouse, known), change


def test_every_table_equals_a_full_refresh_after_a_new_period_and_time_zone(tmp_path):
    rng, warehouse = np.random.default_rng(3), Warehouse(tmp_path)
    warehouse.add(PROTOCOLS["grr"], PROTOCOLS["oue"])
    first = random_reports(rng, [])
    warehouse.load_frame(pa.Table.from_pylist(first, SCHEMA))
    warehouse.build()
    warehouse.add(PROTOCOLS["late_oue"])
    warehouse.load_frame(pa.Table.from_pylist(random_reports(rng, first), SCHEMA))
    warehouse.edit("profiles.yml", "TimeZone: UTC", "TimeZone: America/Los_Angeles")
    warehouse.build(period="all")
    incremental = published_tables(warehouse)

    warehouse.edit("profiles.yml", "TimeZone: America/Los_Angeles", "TimeZone: UTC")
    warehouse.build(full_refresh=True)  # the period persists
    refreshed = published_tables(warehouse)
    assert incremental.keys() == refreshed.keys()
    assert [name for name in refreshed if not refreshed[name].equals(incremental[name])] == []
    counted_days = refreshed["ldp__daily_tallies"].report_date
    assert set(refreshed["ldp__cell_estimates"].period_start) == {counted_days.min()}
    assert set(refreshed["ldp__cell_estimates"].period_end) == {
        counted_days.max() + datetime.timedelta(days=1)
    }
