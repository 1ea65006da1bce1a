"""`load`, `build` and `expire` work on warehouse.duckdb, and refuse a project whose dbt would not read it."""

import pytest

from geoldp.project.profile import has_local_warehouse
from support.warehouse import Warehouse

OWN_PROFILES = {
    "another file": ("profiles.yml", "path: warehouse.duckdb", "path: ours.duckdb"),
    "another engine": ("profiles.yml", "type: duckdb", "type: postgres"),
    "another schema": ("profiles.yml", "threads: 1", "schema: analytics"),
    "another target": ("profiles.yml", "target: local", "target: \"{{ env_var('UNSET', 'prod') }}\""),
    "a profile in the home folder": ("dbt_project.yml", "profile: geoldp_project", "profile: company"),
}


@pytest.mark.parametrize("edit", OWN_PROFILES.values(), ids=OWN_PROFILES)
def test_they_refuse_at_once_and_name_the_way(tmp_path, edit):
    warehouse = Warehouse(tmp_path)
    warehouse.edit(*edit)
    warehouse.project.warehouse.unlink()
    warehouse.project.seed("ldp_regions").unlink()  # no complaint about the seeds may come first
    (reports := tmp_path / "reports.csv").write_text(
        "protocol_id,report_date,value,n_reports\na,2026-01-05,1,1\n"
    )
    for line in (f"load {reports}", f"load --tallies {reports}", "build", "expire --keep-days 1"):
        result = warehouse.geoldp(*line.split())
        assert result.exit_code == 1
        assert "`dbt build`, and then `geoldp publish`" in result.output
    assert not list(warehouse.project.root.glob("*.duckdb"))


@pytest.mark.parametrize("path", ["./warehouse.duckdb", "\"{{ env_var('UNSET', 'warehouse.duckdb') }}\""])
def test_the_same_file_may_be_spelled_otherwise(tmp_path, path):
    warehouse = Warehouse(tmp_path)
    warehouse.edit("profiles.yml", "path: warehouse.duckdb", f"path: {path}")
    assert has_local_warehouse(warehouse.project)
