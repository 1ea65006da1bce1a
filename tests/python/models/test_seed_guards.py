"""A wrong seed stops a plain `dbt run`, with no help from Python, and the message names the row."""

import json
from datetime import date
from pathlib import Path

import h3
import numpy as np
import pytest

from geoldp import Protocol
from geoldp.warehouse.dbt import BuildFailed, run_dbt
from support.trials import disc, labels
from support.warehouse import Warehouse

CITY = disc("city", 1)
VECTORS = json.loads((Path(__file__).parents[2] / "vectors/v1/fingerprints.json").read_text(encoding="utf-8"))
SEEDS = ("ldp_alphabets", "ldp_protocols", "ldp_regions")


@pytest.fixture(scope="module")
def seeded(tmp_path_factory):
    warehouse = Warehouse(tmp_path_factory.mktemp("guards"), smoothing=False)
    warehouse.add(
        Protocol.create("city_v1", [CITY], mechanism="grr", epsilon=2),
        Protocol.create("007", [labels("1.10", 3)], mechanism="oue", epsilon=1.1),
    )
    run_dbt(warehouse.project, ["build", "--select", "+ldp__protocols", "--indirect-selection", "empty"])
    warehouse.execute("; ".join(f"create table good_{name} as from {name}" for name in SEEDS))
    return warehouse


@pytest.fixture
def warehouse(seeded):
    seeded.execute("; ".join(f"create or replace table {name} as from good_{name}" for name in SEEDS))
    return seeded


def check(warehouse):
    run_dbt(warehouse.project, ["run", "--select", "int_ldp__alphabets+,+ldp__protocols"])


def test_ids_stay_text(warehouse):
    assert warehouse.execute("select protocol_id, alphabet_id from ldp__protocols order by 1")[0] == (
        "007",
        "1.10",
    )


def test_a_reordered_alphabet_stops_a_plain_run_before_any_estimate(warehouse):
    warehouse.execute(
        "update ldp_alphabets set cell_index = 3 - cell_index::int "
        "where alphabet_id = 'city' and cell_index in ('1', '2')"
    )
    with pytest.raises(
        BuildFailed, match=r'protocol "city_v1" has the fingerprint .* alphabet "city" .* reordered'
    ):
        run_dbt(warehouse.project, ["run"])
    assert warehouse.execute("from duckdb_tables() where table_name like '%estimates'") == []


@pytest.mark.parametrize(
    ("edit", "messages"),
    [
        (
            "delete from ldp_alphabets where alphabet_id = 'city' and cell_index = '3';"
            "insert into ldp_alphabets values ('1.10', '2', 'again'), ('1.10', '3', '1.100');"
            "update ldp_protocols set alphabet_id = 'lost' where protocol_id = '007'",
            [
                '"city" has a gap: cell_index 3',
                '"1.10" has cell_index 2 more than once',
                '"1.100" twice, at cell_index 0 and 3',
                '"007" uses the alphabet "lost"',
            ],
        ),
        (
            "update ldp_alphabets set cell_index = '3.6' where alphabet_id = 'city' and cell_index = '4';"
            "insert into ldp_protocols from ldp_protocols where protocol_id = '007'",
            [f"the row (city, ?, {CITY.cells[4]})", '"007" has more than one row'],
        ),
        (
            f"insert into ldp_alphabets values ('city', '8', '{h3.cell_to_parent(CITY.cells[0], 7)}'), "
            "('lonely', '0', 'x');"
            "update ldp_protocols set alphabet_id = 'lonely' where protocol_id = '007'",
            ["which contains it", '"007" must have 2 to 100000 cells'],
        ),
        (
            "insert into ldp_protocols (protocol_id, alphabet_id, mechanism, epsilon, fingerprint) "
            "select 'e' || e, 'city', 'grr', e, 'v1-0' "
            "from unnest(['0', '-1', 'NaN', '1e-12', '800']) as senseless (e)",
            [f'"e{e}" has epsilon "{e}"' for e in ("0", "-1", "NaN", "1e-12", "800")],
        ),
        (
            "update ldp_protocols set epsilon = '3' where protocol_id = 'city_v1'",
            ['"city_v1" has the fingerprint'],
        ),
        (
            "insert into ldp_regions values ('set', 'north', 'city', 'nowhere')",
            ["(set, north, city, nowhere) names a cell"],
        ),
    ],
    ids=[
        "gap and doubles",
        "fraction and double id",
        "parent and one cell",
        "senseless epsilon",
        "edited epsilon",
        "region",
    ],
)
def test_a_wrong_row_is_named(warehouse, edit, messages):
    warehouse.execute(edit)
    with pytest.raises(BuildFailed) as failure:
        check(warehouse)
    assert [message for message in messages if message not in str(failure.value)] == []


def test_sql_computes_the_fingerprints_of_the_test_vectors_and_the_rates_of_the_devices(warehouse):
    protocols = [Protocol.from_json(json.dumps(case["protocol"])) for case in VECTORS["cases"]]
    for number, protocol in enumerate(protocols):
        ids = [f"vector_{number}_{position}" for position in range(len(protocol.alphabets))]
        row = {
            **protocol.to_row(),
            "protocol_id": f"vector_{number:03}",
            "alphabet_id": "*".join(ids),
            "floor": "3",
            "retired_on": "2027-03-01",
        }
        cells = [
            (id, str(index), cell)
            for id, part in zip(ids, protocol.alphabets, strict=True)
            for index, cell in enumerate(part.cells)
        ]
        warehouse.insert("ldp_protocols", [row])
        warehouse.insert(
            "ldp_alphabets",
            [dict(zip(("alphabet_id", "cell_index", "cell"), cell, strict=True)) for cell in cells],
        )
    check(warehouse)
    found = warehouse.execute(
        "select computed_fingerprint, p, q from int_ldp__parsed_protocols "
        "join ldp__protocols using (protocol_id) where protocol_id like 'vector%' order by protocol_id"
    )
    assert warehouse.execute("select max(retired_on) from ldp__protocols") == [(date(2027, 3, 1),)]
    assert [row[0] for row in found] == [case["fingerprint"] for case in VECTORS["cases"]]
    assert np.allclose(
        [row[1:] for row in found], [(protocol.p, protocol.q) for protocol in protocols], rtol=1e-9, atol=0
    )
