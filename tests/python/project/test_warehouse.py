import shutil
from pathlib import Path

import duckdb

from geoldp.project import Project
from geoldp.project.warehouse import open_warehouse

FIRST_FORMAT = Path(__file__).parents[2] / "formats" / "v1" / "project.tar.xz"


def rows(connection, table):
    return connection.execute(f"from {table} order by all").fetchall()


def test_a_first_format_warehouse_is_migrated_in_place_and_keeps_its_rows(tmp_path):
    shutil.unpack_archive(FIRST_FORMAT, tmp_path, filter="data")
    project = Project(tmp_path)
    with duckdb.connect(project.warehouse, read_only=True) as connection:
        assert rows(connection, "ldp_format") == [(1,)]
        before = {table: rows(connection, table) for table in ("ldp_reports", "ldp_loads")}
    assert all(before.values())
    for _ in range(2):
        with open_warehouse(project) as connection:
            assert rows(connection, "ldp_format") == [(2,)]
            assert {table: rows(connection, table) for table in before} == before
            assert rows(connection, "ldp_tallies") == rows(connection, "ldp_seen_files") == []
