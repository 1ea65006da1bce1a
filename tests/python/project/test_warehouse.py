import os
import shutil
from datetime import datetime
from pathlib import Path

import duckdb
import pytest

from geoldp.loading.load import load_files
from geoldp.project import Project, warehouse
from geoldp.project.warehouse import open_warehouse

FORMATS = Path(__file__).parents[2] / "formats"
SAMPLES = {1: "v1/project.tar.xz", 2: "v2/project.tar.xz", 3: "v3/warehouse.tar.xz"}
CONTENT = {
    "ldp_reports": "* exclude (load_position, loaded_at), loaded_at::date",
    "ldp_loads": "* exclude (loaded_at), loaded_at::date, rank() over (order by loaded_at)",
    "ldp_tallies": "* exclude (loaded_at), loaded_at::date",
}
STAMP = "123 1772620496123456789 1772620496123456789 42"


def unpacked(folder, version):
    shutil.unpack_archive(FORMATS / SAMPLES[version], folder, filter="data")
    return Project(folder)


def rows(connection, table, columns="*"):
    return connection.execute(f"select {columns} from {table} order by all").fetchall()


@pytest.mark.parametrize("version", SAMPLES)
def test_a_warehouse_of_each_format_opens_and_keeps_its_rows(tmp_path, version):
    project = unpacked(tmp_path, version)
    tables = [table for table in CONTENT if version > 1 or table != "ldp_tallies"]
    with duckdb.connect(project.warehouse, read_only=True) as connection:
        assert rows(connection, "ldp_format") == [(version,)]
        before = {table: rows(connection, table, CONTENT[table]) for table in tables}
    assert all(before.values())
    for _ in range(2):
        with open_warehouse(project) as connection:
            assert rows(connection, "ldp_format") == [(3,)]
            assert {table: rows(connection, table, CONTENT[table]) for table in tables} == before
            for table in CONTENT:
                assert not rows(connection, f"{table} where loaded_at::time > time '00:00:00.001'")
            if version == 1:
                assert rows(connection, "ldp_tallies") == rows(connection, "ldp_seen_files") == []


def test_the_third_format_still_knows_what_it_has_loaded(tmp_path):
    [result] = load_files(unpacked(tmp_path, 3), [tmp_path / "reports.csv"])
    assert result.repeat_of


def second_format(folder, position):
    """Two loads, each with two copies of 50 ids. The copy that counts has the value 0."""
    project = unpacked(folder, 2)
    with duckdb.connect(project.warehouse) as connection:
        connection.execute(f"""
            truncate ldp_reports;
            insert into ldp_reports by name
            select
                'p' as protocol_id, date '2026-03-04' as report_date, n // 50 as value,
                md5((n % 50)::varchar)::uuid as report_id, 50 * (n // 50 % 2) + {position} as load_position,
                timestamp '2026-03-05 10:34:56.789' + to_hours(n // 100) as loaded_at
            from range(200) as numbers(n) order by loaded_at, load_position;
            update ldp_frozen_tallies set last_load_time = epoch_us(timestamp '2026-03-05 10:34:56.789');
            insert into ldp_seen_files values ('a.csv', '{STAMP}', '');
        """)
    return project


def test_migration_forgets_arrival_but_not_which_copy_counts_or_which_rows_are_late(tmp_path):
    stored = []
    for name, position in (("up", "n % 50"), ("down", "49 - n % 50")):
        project = second_format(tmp_path / name, position)
        project.warehouse.chmod(0o600)
        with open_warehouse(project) as connection:
            stored.append(connection.execute("from ldp_reports order by rowid").fetchall())
            copies = "select list(value order by loaded_at, load_position) from ldp_reports"
            assert connection.execute(f"{copies} group by report_id").fetchall() == [([0, 1, 2, 3],)] * 50
            marks = rows(connection, "ldp_frozen_tallies", "distinct make_timestamp(last_load_time)")
            assert marks == [(datetime(2026, 3, 5),)] == rows(connection, "ldp_reports", "min(loaded_at)")
            assert STAMP not in str(rows(connection, "ldp_seen_files"))
        assert project.warehouse.stat().st_mode & 0o777 == 0o600
    assert stored[0] == stored[1]


def test_an_interrupted_migration_is_completed_by_the_next_command(tmp_path, monkeypatch):
    whole, stopped = (second_format(tmp_path / name, "n % 50") for name in ("whole", "stopped"))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(warehouse, "rewrite", lambda *_: 1 / 0)
        open_warehouse(stopped).__enter__()
    with (
        stopped.warehouse.open("rb") as old,
        open_warehouse(stopped) as ours,
        open_warehouse(whole) as theirs,
    ):
        assert not os.path.samestat(os.fstat(old.fileno()), stopped.warehouse.stat())
        for table in (*CONTENT, "ldp_seen_files", "ldp_frozen_tallies", "ldp_format"):
            assert rows(ours, table) == rows(theirs, table)
