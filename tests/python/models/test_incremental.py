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
        table = table.append_column("loaded_at", pa.repeat(datetime.datetime(2025, 1, 1), len(table)))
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
    history.warehouse.edit("dbt_project.yml", "vars:\n", "vars:\n  ldp_forget_deleted: true\n")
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


# A text column of each table, in which old rows can be marked.
MARKED = {
    "cell_estimates": "counted_unit",
    "cell_releases": "counted_unit",
    "group_estimates": "counted_unit",
    "changes": "cell",
}
VERSIONS = "select distinct report_date, version from int_ldp__report_tallies where n_reports is not null"


def computed_periods(warehouse):
    """The periods whose rows have lost their mark, by table. It removes the other marks."""
    periods = {}
    for name, column in MARKED.items():
        query = f"select protocol_id, period_start from int_ldp__{name} where {column} not like '%#{name}'"
        periods[name] = set(warehouse.execute(query))
        warehouse.execute(f"update int_ldp__{name} set {column} = split_part({column}, '#', 1)")
    return periods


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
    for name, column in MARKED.items():
        warehouse.execute(f"update int_ldp__{name} set {column} = {column} || '#{name}'")
    versions = set(warehouse.execute(VERSIONS))
    history.recount.freeze(DAYS[2])
    run_dbt(
        warehouse.project,
        ["run-operation", "ldp_expire_and_delete", "--args", f"{{before: {DAYS[2]}, force: true}}"],
    )
    warehouse.load_frame({"protocol_id": ["grr"], "report_date": [DAYS[4]], "value": [1]})
    warehouse.set_setting("oue", "floor", 3)
    run_dbt(warehouse.project, ["build", "--exclude-resource-type", "test"])

    computed = computed_periods(warehouse)
    assert computed["cell_estimates"] == {("grr", second_week)}
    assert {key for key in computed["changes"] if key[0] != "oue"} == {
        ("grr", second_week),
        ("grr", third_week),
    }
    for name in ("cell_releases", "group_estimates"):
        assert {("oue", first_week), ("grr", second_week)} < computed[name]
        assert ("grr", first_week) not in computed[name]
    recounted = {day for day, _ in set(warehouse.execute(VERSIONS)) - versions}
    assert DAYS[4] in recounted and len(recounted) < len(versions)


def test_an_incremental_build_equals_a_full_refresh_in_another_time_zone(history):
    warehouse = history.warehouse
    add_regions(warehouse.project, "halves", FOUR.id, {"first": FOUR.cells[:2]})
    counts = history.recount.counts()
    warehouse.execute(f"delete from ldp_reports where report_date = '{DAYS[-1]}' and protocol_id = 'oue'")
    warehouse.edit("profiles.yml", "TimeZone: UTC", "TimeZone: America/Los_Angeles")
    warehouse.build()
    incremental = published_tables(warehouse)
    assert (
        {key: n for key, n in tallied(warehouse).items() if key[:2] == ("oue", DAYS[-1])}
        == {key: n for key, n in counts.items() if key[:2] == ("oue", DAYS[-1])}
        != {}
    )

    warehouse.edit("profiles.yml", "TimeZone: America/Los_Angeles", "TimeZone: UTC")
    warehouse.build(full_refresh=True)
    refreshed = published_tables(warehouse)
    assert incremental.keys() == refreshed.keys()
    assert [name for name in refreshed if not refreshed[name].equals(incremental[name])] == []


def test_a_new_period_keeps_frozen_days_and_strays_do_not_stretch_it(history):
    warehouse = history.warehouse
    warehouse.execute(f"delete from ldp_reports where report_date = '{DAYS[-1]}'")
    warehouse.load_frame({"protocol_id": ["grr"], "report_date": [datetime.date(2026, 1, 1)], "value": [1]})
    warehouse.edit("dbt_project.yml", "vars:\n", "vars:\n  ldp_forget_deleted: true\n")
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
