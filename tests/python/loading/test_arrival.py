"""The warehouse must not show when a report arrived, or beside which others."""

import random
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

import pytest

from support.loading import load, project, save, sql  # noqa: F401 (project is a fixture)

SHAPES = {
    "value": lambda n: f"{n % 7}",
    "value,fingerprint": lambda n: f"{n % 7},f{n % 2}",
    "value,report_id": lambda n: f"{n % 7},{n % 210 if n % 5 else ''}",
    "value,device_id": lambda n: f"{n % 7},d{n % 11}",
    "bits": lambda n: f'"[{n % 5},{5 + n % 7}]"',
}


@pytest.mark.parametrize("columns", SHAPES)
def test_any_order_of_a_file_is_stored_alike(columns):
    lines = [f"p{n % 2},2026-03-0{1 + n % 3},{SHAPES[columns](n)}\n" for n in range(300)]
    for seed in range(3):
        random.Random(seed).shuffle(lines)
        load(save(f"{seed}.csv", f"protocol_id,report_date,{columns}\n" + "".join(lines)))
    rows = sql("select * exclude (loaded_at) from ldp_reports order by rowid")
    assert rows == rows[:300] * 3


def test_among_copies_in_one_file_the_first_stays_first():
    lines = (f"p,2026-03-04,{(n + copy) % 3},id{n}\n" for copy in range(3) for n in range(300))
    load(save("a.csv", "protocol_id,report_date,value,report_id\n" + "".join(lines)))
    copies = dict(sql("select report_id, list(value order by load_position) from ldp_reports group by 1"))
    ids = sql("select n, md5('id' || n)::uuid from range(300) as numbers(n)")
    assert copies == {report_id: [(n + copy) % 3 for copy in range(3)] for n, report_id in ids}


def test_loads_keep_their_day_and_their_order_but_no_time():
    days = {datetime.now(UTC).date()}
    for value in range(3):
        load(save("a.csv", f"protocol_id,report_date,value\np,2026-03-04,{value}\n"))
    days.add(datetime.now(UTC).date())
    times = [moment for (moment,) in sql("select loaded_at from ldp_reports order by value")]
    assert times == sorted(set(times)) == [moment for (moment,) in sql("select loaded_at from ldp_loads")]
    for moment in times:
        assert moment.date() in days
        assert moment - datetime.combine(moment, time.min) <= timedelta(microseconds=2)
    assert str(Path("a.csv").stat().st_mtime_ns) not in str(sql("from ldp_seen_files"))
