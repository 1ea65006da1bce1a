"""A patched file holds what a whole copy would."""

import duckdb
import numpy as np

from geoldp.project import Project
from geoldp.publishing import functions, publish
from support.warehouse import query

EDITS = [
    "insert into facts values (date '2024-01-01' + {n} * 2, 0, 0.5)",
    "insert into facts from facts where period_start = date '2024-01-01' + {n}",
    "insert into facts values (null, {n}, null)",
    "delete from facts where period_start = date '2024-01-01' + {n} or period_start is null",
    "update facts set share = null where period_start = date '2024-01-01' + {n} and cell_index = 1",
    "update facts set cell_index = 2 - cell_index where period_start = date '2024-01-01' + {n}",
]


def test_random_edits_reach_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(publish, "LEAST_ROWS_PATCHED", 1)
    monkeypatch.setattr(functions, "store_functions", lambda *_: None)
    copies, copy = [], publish._copy
    monkeypatch.setattr(publish, "_copy", lambda *given: copies.append(given[1].name) or copy(*given))
    project, rng = Project(tmp_path), np.random.default_rng(1)
    tables = [
        publish.Table(name, f"memory.{name}", "", {}) for name in ("facts", "ldp__periods", "ldp__rejections")
    ]
    with duckdb.connect() as connection:
        connection.execute("""
            create table facts as
            select date '2024-01-01' + i::int // 3 period_start, i % 3 cell_index, sqrt(i) as share
            from range(60) r(i);
            create table ldp__periods (n_reports int); create table ldp__rejections (n_reports int)
        """)
        hashes = publish.publish(project, connection, tables, "day")
        for edit in EDITS * 3:
            connection.execute(edit.format(n=rng.integers(20)))
            hashes = publish.publish(project, connection, tables[:1], "day", hashes)
            everything = "from facts order by all"
            assert query(project.published, everything).equals(connection.sql(everything).df())
    # Only the first call and the six edits of rows without a date copy the table whole.
    assert copies.count("facts") == 7
