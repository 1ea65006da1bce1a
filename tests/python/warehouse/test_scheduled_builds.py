"""Whatever happens to a build, published.duckdb stays the last good one, and the next build recovers."""

import resource
import subprocess
import sys
import time
from contextlib import chdir, contextmanager

import pytest
from click.testing import CliRunner

from geoldp import Protocol
from geoldp.cli.main import main
from support.trials import disc, run_trials, skewed_shares
from support.warehouse import Warehouse

CITY = Protocol.create("city", [disc("city", 2)], epsilon=2)
HOLD_OPEN = (
    "import duckdb, sys; held = duckdb.connect(sys.argv[1], read_only=True); print(flush=True); input()"
)


def geoldp(warehouse, *arguments):
    with chdir(warehouse.project.root):
        return CliRunner().invoke(main, arguments, catch_exceptions=False)


def load_more(warehouse):
    warehouse.load_frame(run_trials(CITY, skewed_shares(CITY.size), 500, 3).reports)


@contextmanager
def held_open(path):
    with subprocess.Popen(
        [sys.executable, "-c", HOLD_OPEN, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as reader:
        reader.stdout.readline()
        try:
            yield
        finally:
            reader.communicate(b"\n")


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    """It starts empty, and the tests below carry it on in their order."""
    return Warehouse(tmp_path_factory.mktemp("scheduled"))


def test_a_project_with_nothing_in_it_builds_empty_tables(warehouse):
    result = geoldp(warehouse, "build")
    assert (result.exit_code, result.output) == (
        0,
        "Published published.duckdb (period: week): 0 reports counted, 0 rejected.\n",
    )
    assert (
        warehouse.query("from ldp__cell_estimates").empty
        and warehouse.query("from ldp__smoothed_cells").empty
    )
    assert (warehouse.project.root / "target" / "run_results.json").exists()
    warehouse.add(CITY)
    load_more(warehouse)


def test_init_overwrites_nothing(warehouse):
    result = geoldp(warehouse, "init", ".")
    assert result.exit_code == 1 and "already holds dbt_project.yml" in result.output


def test_a_second_run_or_an_open_warehouse_gets_one_line(warehouse):
    for obstacle in (warehouse.project.lock(), held_open(warehouse.project.warehouse)):
        with obstacle:
            result = geoldp(warehouse, "build")
        assert (result.exit_code, result.output.count("\n")) == (75, 1)


def test_a_failed_test_publishes_nothing(warehouse):
    before, test = (
        warehouse.project.published.read_bytes(),
        warehouse.project.root / "tests" / "always_fails.sql",
    )
    test.parent.mkdir()
    test.write_text("select * from {{ ref('ldp__protocols') }}")
    result = geoldp(warehouse, "build")
    test.unlink()
    assert result.exit_code == 1 and "The test always_fails failed" in result.output
    assert warehouse.project.published.read_bytes() == before


def test_a_full_disk_publishes_nothing(warehouse):
    """A limit on the size of files stands in for the disk."""
    before = warehouse.project.published.read_bytes()
    done = subprocess.run(
        [sys.executable, "-m", "geoldp", "build"],
        cwd=warehouse.project.root,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "no room on the disk" in done.stderr
    assert warehouse.project.published.read_bytes() == before


@pytest.mark.parametrize(
    "moment", ["target/run/geoldp/models/intermediate/reports/int_ldp__tallies.sql", "published.duckdb.draft"]
)
def test_a_killed_build_publishes_nothing(warehouse, moment):
    load_more(warehouse)
    before, sign = warehouse.project.published.read_bytes(), warehouse.project.root / moment
    sign.unlink(missing_ok=True)
    with subprocess.Popen([sys.executable, "-m", "geoldp", "build"], cwd=warehouse.project.root) as build:
        while not sign.exists():
            assert build.poll() is None
            time.sleep(0.005)
        build.kill()
    assert warehouse.project.published.read_bytes() == before


def test_the_next_build_recovers_while_an_analyst_holds_the_file_open(warehouse):
    with held_open(warehouse.project.published):
        assert geoldp(warehouse, "build").exit_code == 0
    assert warehouse.execute("select count(*) from ldp_reports") == [(4500,)]
    assert set(warehouse.query("from ldp__cell_estimates").n_reports) == {4500}
    assert warehouse.query("from ldp__smoothed_cells").smoothed_count.sum() == pytest.approx(4500)
    assert [path.name for path in warehouse.project.root.glob("published*")] == ["published.duckdb"]
