"""The SQL that checks seeds, compiled by dbt once and then run on any seeds without it."""

import csv

import duckdb

from geoldp.building.dbt import run_dbt

SEEDS = ("ldp_alphabets", "ldp_protocols", "ldp_regions")


class CompiledCheck:
    def __init__(self, project):
        """The project's seeds must have every optional column, since absent ones compile to null."""
        self.project = project
        selected = ["+ldp__protocols", "+ldp__regions", "+ldp__districts", "+ldp__cells"]
        results = run_dbt(project, ["build", "--select", *selected, "--indirect-selection", "empty"])
        self.models = [result.node for result in results if result.node.resource_type == "model"]
        self.connection = duckdb.connect(config={"threads": 1})
        self.connection.execute("attach ':memory:' as warehouse; use warehouse")

    def problems(self):
        """Every problem in the project's seed files, the deepest first."""
        for name in SEEDS:
            path = self.project.seed(name)
            with path.open(encoding="utf-8", newline="") as file:
                columns = dict.fromkeys(next(csv.reader(file)), "varchar")
            self.connection.execute(
                f"create or replace table {name} as "
                "from read_csv(?, header = true, auto_detect = false, columns = ?)",
                [str(path), columns],
            )
        self._run(self.models[: [node.name for node in self.models].index("int_ldp__seed_check") + 1])
        return [text for _, text in self.query("from int_ldp__seed_check order by all")]

    def build(self):
        assert self.problems() == []
        self._run(self.models)

    def query(self, sql):
        return self.connection.execute(sql).fetchall()

    def _run(self, models):
        for node in models:
            self.connection.execute(f"create or replace table {node.name} as {node.compiled_code}")
