"""After any history of loads, expiries and edits, the tables equal a recount from scratch."""

import datetime
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from geoldp.building.dbt import run_dbt
from geoldp.project.seeds.store import add_regions
from support.recount import DAYS, FOUR, PROTOCOLS, SCHEMA, Recount, random_reports, tallied
from support.warehouse import Warehouse

UP_TO_THE_TALLIES = ["--select", "+int_ldp__tallies", "--indirect-selection", "empty"]
FROM_THE_REPORTS = ["--select", "int_ldp__report_days+,+int_ldp__tallies"]


class History:
    """Changes to a warehouse. Each method is one, and keeps the recount informed."""

    def __init__(self, folder, seed, known):
        self.rng, self.warehouse = np.random.default_rng(seed), Warehouse(folder)
        self.warehouse.add(*(PROTOCOLS[name] for name in known))
        self.recount, self.sent, self.cuts = Recount(self.warehouse, known), [], iter(DAYS[2::2])

    def load(self):
        reports = random_reports(self.rng, self.sent)
        self.warehouse.load_frame(pa.Table.from_pylist(reports, SCHEMA))
        self.sent += reports

    def interrupt(self):
        self.load()
        run_dbt(
            self.warehouse.project, ["run", "--select", "int_ldp__report_days+,+int_ldp__repeated_reports"]
        )
        self.load()

    def backdate(self):
        """These rows claim to have been loaded first, so they displace the copies that counted."""
        reports = random_reports(self.rng, self.sent) + self.sent[:10]
        cut = self.recount.cut
        table = pa.Table.from_pylist([r for r in reports if (r["report_date"] or cut.min) >= cut], SCHEMA)
        table = table.append_column("loaded_at", pa.repeat(datetime.datetime(2001, 1, 1), len(table)))
        self.warehouse.append(table.append_column("load_position", pa.array(range(len(table)))))

    def register(self):
        self.warehouse.add(*(PROTOCOLS[name] for name in PROTOCOLS if name not in self.recount.known))
        self.recount.known = set(PROTOCOLS)
        self.recount.retired["grr"] = DAYS[3]
        self.warehouse.set_setting("grr", "retired_on", DAYS[3])

    def delete_rows(self):
        self.warehouse.execute(
            f"delete from ldp_reports where load_position < 30 or report_date = '{DAYS[5]}'"
        )

    def freeze(self, operation="ldp_expire"):
        cut = next(self.cuts)
        self.recount.freeze(cut)
        arguments = json.dumps({"before": str(cut), "force": True})
        run_dbt(self.warehouse.project, ["run-operation", f"geoldp.{operation}", "--args", arguments])
        self.load()

    def expire(self):
        self.freeze("ldp_expire_and_delete")


@pytest.mark.parametrize("seed", [1, 2])
def test_any_history_equals_a_recount(tmp_path, seed):
    history = History(tmp_path, seed, ["grr"])
    changes = ["backdate", "register", "delete_rows", "interrupt", "freeze", "expire", "freeze"]
    for step, change in enumerate(["load", *history.rng.permutation(changes)]):
        getattr(history, change)()
        is_new = step == 0 or change == "register"
        run_dbt(
            history.warehouse.project, ["build", *UP_TO_THE_TALLIES] if is_new else ["run", *FROM_THE_REPORTS]
        )
        assert tallied(history.warehouse) == history.recount.counts(), change
    assert history.recount.orphans
    assert {"expired_day", "retired_protocol", "conflicting_id"} < {
        key[2] for key in history.recount.counts()
    }


def test_an_id_counts_once_through_expiries_whole_or_cut_short(tmp_path):
    history = History(tmp_path, 0, ["grr"])
    warehouse = history.warehouse

    def send(day):
        warehouse.load_frame({"protocol_id": ["grr"], "report_date": [day], "value": [1], "report_id": ["a"]})

    def counted_days(before=None, selection=FROM_THE_REPORTS):
        if before:
            run_dbt(
                warehouse.project, ["run-operation", "ldp_expire_and_delete", "--args", f"before: {before}"]
            )
        run_dbt(warehouse.project, ["build", *selection, "--exclude-resource-type", "test"])
        return [day for _, day, verdict in tallied(warehouse) if verdict == "counted"]

    send(DAYS[0])
    send(DAYS[2])
    assert counted_days(selection=UP_TO_THE_TALLIES) == [DAYS[0]]
    # What an engine without transactions is left with, if an expiry dies after its first write.
    run_dbt(warehouse.project, ["run-operation", "ldp_expire", "--args", f"before: {DAYS[1]}"])
    warehouse.execute("drop table ldp_frozen_tallies; drop table ldp_expiries")
    assert counted_days(selection=[*FROM_THE_REPORTS, "--full-refresh"]) == [DAYS[0]]
    assert counted_days(before=DAYS[1]) == [DAYS[0]]
    send(DAYS[4])
    assert counted_days() == counted_days(before=DAYS[3]) == [DAYS[0]]


def test_a_trend_follows_a_late_report_and_a_new_period(tmp_path):
    warehouse = History(tmp_path, 0, ["grr"]).warehouse
    warehouse.edit("dbt_project.yml", "ldp_period: week", "ldp_period: day\n  ldp_trend_periods: 3")

    def slope(days, values, selection="int_ldp__report_days+,+ldp__cell_trends"):
        dates = [DAYS[day] for day in days]
        warehouse.load_frame({"protocol_id": ["grr"] * len(days), "report_date": dates, "value": values})
        run_dbt(warehouse.project, ["build", "--select", selection, "--exclude-resource-type", "test"])
        query = "select share_change_per_period from ldp__cell_trends where cell_index = 0"
        return warehouse.execute(query)[0][0]

    # The estimate of a share is three times that of the reports, less a half.
    assert slope([0, 1, 2] * 4, [1] * 12, "+ldp__cell_trends") == pytest.approx(0)
    assert slope([0] * 4, [0] * 4) == pytest.approx(-0.75)
    assert slope([3] * 4, [0] * 4) == pytest.approx(1.5)


def published_tables(warehouse):
    names = set(warehouse.query("show tables").name) - {"ldp__build"}
    return {name: warehouse.query(f"from {name} order by all") for name in names}


def computed_keys(warehouse):
    """The keys that the last dbt run computed, by table."""
    keys = {}
    for table, *key in warehouse.execute(
        "select table_name, owner, first_day from int_ldp__manifest where not is_published"
    ):
        keys.setdefault(table, set()).add(tuple(key))
    return keys


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """The tests below carry it on in their order."""
    history = History(tmp_path_factory.mktemp("history"), 3, ["grr", "oue", "late_oue"])
    for _ in range(4):
        history.load()
    history.warehouse.build()
    return history


def test_only_what_changed_is_computed_again(history):
    warehouse, (first_week, second_week, third_week) = (
        history.warehouse,
        (DAYS[0] + datetime.timedelta(7 * n) for n in range(3)),
    )
    warehouse.execute("update int_ldp__manifest set is_published = true")
    history.recount.freeze(DAYS[2])
    run_dbt(
        warehouse.project,
        ["run-operation", "ldp_expire_and_delete", "--args", f"{{before: {DAYS[2]}, force: true}}"],
    )
    warehouse.load_frame({"protocol_id": ["grr"], "report_date": [DAYS[4]], "value": [1]})
    warehouse.set_setting("oue", "floor", 3)
    run_dbt(warehouse.project, ["build", "--exclude-resource-type", "test"])

    computed = computed_keys(warehouse)
    assert computed["int_ldp__cell_variances"] == computed["ldp__cell_estimates"] == {("grr", second_week)}
    assert computed["ldp__cell_changes"] == {("grr", second_week), ("grr", third_week)}
    assert {("oue", first_week), ("grr", second_week)} < computed["ldp__released_cells"]
    assert ("grr", first_week) not in computed["ldp__released_cells"]
    assert not computed.keys() & {"int_ldp__group_cells", "int_ldp__group_couplings"}


def test_an_incremental_build_equals_a_full_refresh_in_another_time_zone(history):
    warehouse = history.warehouse
    add_regions(warehouse.project, "halves", FOUR.id, {"first": FOUR.cells[:2]})
    warehouse.execute(f"delete from ldp_reports where report_date = '{DAYS[-1]}' and protocol_id = 'oue'")
    warehouse.edit("profiles.yml", "TimeZone: UTC", "TimeZone: America/Los_Angeles")
    warehouse.build()
    incremental = published_tables(warehouse)
    assert tallied(warehouse) == history.recount.counts()

    health = incremental["ldp__health"]
    [warning] = health[health.check_name == "deleted_reports"].itertuples()
    assert (warning.protocol_id, warning.status) == ("oue", "warn") and "`geoldp expire`" in warning.detail
    incremental["ldp__health"] = health.drop(warning.Index).reset_index(drop=True)

    warehouse.edit("profiles.yml", "TimeZone: America/Los_Angeles", "TimeZone: UTC")
    warehouse.build(full_refresh=True)
    refreshed = published_tables(warehouse)
    assert incremental.keys() == refreshed.keys()
    assert [name for name in refreshed if not refreshed[name].equals(incremental[name])] == []


def test_a_new_period_keeps_frozen_days_and_strays_do_not_stretch_it(history):
    warehouse = history.warehouse
    warehouse.execute(f"delete from ldp_reports where report_date = '{DAYS[-1]}'")
    warehouse.load_frame({"protocol_id": ["grr"], "report_date": [datetime.date(2036, 1, 1)], "value": [1]})
    warehouse.build(period="all")
    [period] = warehouse.query("from ldp__periods where protocol_id = 'grr'").itertuples()
    assert (period.period_start, period.period_end) == (
        pd.Timestamp(DAYS[0]),
        pd.Timestamp(DAYS[-2]) + pd.Timedelta(days=1),
    )
    counted = [n for key, n in history.recount.counts().items() if key[::2] == ("grr", "counted")]
    assert set(warehouse.query("from ldp__cell_estimates where protocol_id = 'grr'").n_reports) == {
        sum(counted)
    }
