"""Reports that leave the table without an expiry. Each protocol is one story, and all share the runs."""

import datetime
import uuid

import pytest

from geoldp import Protocol
from geoldp.building.dbt import BuildFailed, run_dbt
from support.trials import labels
from support.warehouse import MONDAY, Warehouse

FOUR = labels("four", 4)
TO_THE_TALLIES = "stg_ldp__reports+,+int_ldp__days ldp_every_report_is_accounted_for"
LATE = 30  # hours after the day's end


def reports(story, numbers, value, hour=12, day=0):
    """Their ids follow from `numbers`. They are loaded `hour` hours after the start of their day."""
    date = MONDAY + datetime.timedelta(days=day)
    return [
        {
            "protocol_id": story,
            "report_date": date,
            "value": value,
            "report_id": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{story} {number}")),
            "loaded_at": datetime.datetime.combine(date, datetime.time()) + datetime.timedelta(hours=hour),
        }
        for number in numbers
    ]


def first(story):
    return reports(story, range(6), 0, hour=1) + reports(story, range(6, 10), 1, hour=2)


AS_IT_WAS = {"0": 6, "1": 4}
# What is deleted, what then arrives, and the tallies after that.
STORIES = {
    "vanishes": ("true", [], AS_IT_WAS),
    "shrinks": ("value = 0", [], AS_IT_WAS),
    "resent": ("true", reports("resent", range(3), 0, 24 + LATE), AS_IT_WAS | {"expired_day": 3}),
    "masked": ("value = 0", reports("masked", range(20, 26), 2, 24 + LATE), AS_IT_WAS | {"expired_day": 6}),
    "upserted": ("value = 1", reports("upserted", range(6, 12), 1, 3), {"0": 6, "1": 6}),
    "reloaded": ("true", reports("reloaded", range(12), 2, 24 + LATE), {"2": 12}),
    "grows": ("false", reports("grows", range(20, 22), 2, 24 + LATE), AS_IT_WAS | {"2": 2}),
}


def tallies(warehouse, *flags, selection=TO_THE_TALLIES):
    run_dbt(warehouse.project, ["build", "--indirect-selection", "empty", "--select", selection, *flags])
    found = {}
    for story, day, what, n in warehouse.execute(
        "select protocol_id, report_date, coalesce(reason, payload_index::varchar), n_reports "
        "from int_ldp__tallies"
    ):
        found.setdefault(story if day == MONDAY else (story, (day - MONDAY).days), {})[what] = n
    return found


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    """The tests below carry it on in their order."""
    warehouse = Warehouse(tmp_path_factory.mktemp("deletions"), smoothing=False)
    warehouse.add(*(Protocol.create(name, [FOUR], mechanism="grr", epsilon=1) for name in STORIES))
    warehouse.insert("ldp_reports", [row for story in STORIES for row in first(story)])
    found = tallies(warehouse, selection="+int_ldp__days")
    assert found == dict.fromkeys(STORIES, AS_IT_WAS)
    return warehouse


def test_an_update_of_values_and_one_of_dates_are_noticed(warehouse):
    warehouse.execute("update ldp_reports set report_date = report_date + 1 where value = 1")
    assert tallies(warehouse) == {
        **{story: {"0": 6} for story in STORIES},
        **{(story, 1): {"1": 4} for story in STORIES},
    }
    warehouse.execute("update ldp_reports set report_date = report_date - 1 where value = 1")
    assert tallies(warehouse) == dict.fromkeys(STORIES, AS_IT_WAS)
    warehouse.execute("update ldp_reports set value = 3 where protocol_id = 'grows' and value = 0")
    assert tallies(warehouse)["grows"] == {"3": 6, "1": 4}
    warehouse.execute("update ldp_reports set value = 0 where value = 3")


def test_a_day_that_loses_reports_keeps_its_tallies_through_a_full_refresh(warehouse):
    for story, (deleted, arriving, _) in STORIES.items():
        warehouse.execute(f"delete from ldp_reports where protocol_id = '{story}' and {deleted}")
        if arriving:
            warehouse.insert("ldp_reports", arriving)
    expected = {story: after for story, (*_, after) in STORIES.items()}
    assert tallies(warehouse) == expected
    assert tallies(warehouse, "--full-refresh") == expected


def test_it_goes_on_shrinking_and_counts_again_once_it_is_restored(warehouse):
    warehouse.execute("delete from ldp_reports where protocol_id = 'shrinks'")
    warehouse.insert("ldp_reports", reports("shrinks", range(30, 45), 2, 24 + LATE))
    warehouse.insert("ldp_reports", first("vanishes") + reports("vanishes", [20], 3, 24 + LATE))
    found = tallies(warehouse)
    assert found["shrinks"] == AS_IT_WAS | {"expired_day": 15}
    assert found["vanishes"] == AS_IT_WAS | {"3": 1}


def test_a_project_setting_that_would_drop_them_is_refused(warehouse):
    setting = "models:\n  +full_refresh: true\n\nseeds:"
    warehouse.edit("dbt_project.yml", "seeds:", setting)
    with pytest.raises(BuildFailed, match="holds the only counts of deleted reports"):
        tallies(warehouse)
    warehouse.edit("dbt_project.yml", setting, "seeds:")


def test_an_expiry_freezes_kept_tallies_and_only_the_others_can_be_forgotten(warehouse):
    warehouse.insert("ldp_reports", reports("grows", range(50, 55), 1, day=5))
    warehouse.insert("ldp_reports", reports("grows", range(55, 58), 2, day=5))
    before = tallies(warehouse)
    # No build sees this deletion before the expiry does.
    warehouse.execute("delete from ldp_reports where protocol_id = 'grows' and value = 1")
    cut = MONDAY + datetime.timedelta(days=1)
    run_dbt(warehouse.project, ["run-operation", "ldp_expire_and_delete", "--args", f"before: {cut}"])
    assert tallies(warehouse) == before
    assert tallies(warehouse, "--vars", "ldp_forget_deleted: true") == before | {("grows", 5): {"2": 3}}
