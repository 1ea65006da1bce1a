"""Another project installs the package, with its own untidy tables and no Python plugin."""

import duckdb
import pytest

from geoldp.warehouse.dbt import run_dbt
from support.consumer import consumer_project


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = consumer_project(tmp_path_factory.mktemp("package") / "consumer")
    with duckdb.connect(project.root / "consumer.duckdb") as connection:
        # Text columns, empty ids, and no bits, fingerprint or load time. 23:30 at -05:00 is the next UTC day.
        connection.execute(
            """
            create schema app;
            create table app.uploads as
            select 'grr4' as Protocol_ID, report_date, value, '' as report_id, 'ignored' as app_version
            from (values
                ('2026-01-05', '0', 30), ('2026-01-05 10:00:00', ' 1', 20),
                ('2026-01-04T23:30:00-05:00', '2.0', 10),
                ('2026-01-05', '2.6', 1), ('2026-01-05', 'two', 1), ('05/01/2026', '3', 1)
            ) as tallies (report_date, value, n), range(n)
            """
        )
    results = run_dbt(project, ["build"])
    with duckdb.connect(project.root / "consumer.duckdb") as connection:
        yield results, lambda query: connection.execute(query).fetchall()


def test_its_reports_are_debiased(built):
    _, sql = built
    cells = sql(
        "select period_start::varchar, cell, round(estimated_count, 6) from ldp__cell_estimates order by cell"
    )
    assert cells == [
        ("2026-01-05", cell, count) for cell, count in zip("abcd", [60, 30, 0, -30], strict=True)
    ]
    assert sql("select reason, n_reports from ldp__rejections order by 1") == [
        ("malformed_payload", 2),
        ("no_date", 1),
    ]
    assert sql("select region, round(estimated_count, 6) from ldp__region_estimates") == [("first", 90)]


def test_it_gets_no_demo_node_and_no_python_model(built):
    nodes = [result.node for result in built[0] if result.node.package_name == "geoldp"]
    assert {str(node.resource_type) for node in nodes} == {"model", "test"}
    assert [node.name for node in nodes if "demo" in node.name or "smoothed" in node.name] == []


def test_the_worked_example(built):
    _, sql = built
    [(p, q, full_cell, error, needed)] = sql(
        "select * exclude mechanism from worked_example where mechanism = 'grr'"
    )
    assert (p, q, error) == pytest.approx((0.069453, 0.0093995, 0.016068), rel=2e-5)
    assert (full_cell, needed) == (pytest.approx(10_000), 25_818)
    assert sql("select required_reports from worked_example where mechanism = 'oue'") == [(7241,)]


def test_every_model_and_column_is_described(built):
    results, sql = built
    for node in (result.node for result in results if result.node.unique_id.startswith("model.geoldp.")):
        described = {name for name, column in node.columns.items() if column.description}
        assert node.description
        assert described == {row[0] for row in sql(f"describe {node.relation_name}")}, node.name
