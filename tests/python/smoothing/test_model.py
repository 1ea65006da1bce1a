"""The dbt model, over two builds of one project."""

import datetime

import duckdb
import numpy as np
import pandas as pd
import pytest

from geoldp import Alphabet, Protocol
from geoldp.device.randomness import RandomSource
from geoldp.smoothing import table
from geoldp.smoothing.estimates import Estimates
from geoldp.smoothing.geography import Geography
from geoldp.smoothing.smooth import smooth
from support.smoothing import city, disc
from support.warehouse import MONDAY, Warehouse, report_table

MAP = Alphabet.from_h3("map", disc(2))
KIND = Alphabet.from_labels("kind", ["a | b", "c"])
MANY = Alphabet.from_labels("many", [f"answer {number}" for number in range(table.MAX_SLICES + 1)])
PROTOCOLS = {
    protocol.id: protocol
    for protocol in (
        Protocol.create("plain", [MAP], mechanism="grr", epsilon=2),
        Protocol.create("sampled", [MAP], mechanism="two_coin", epsilon=2, sample_rate=0.5),
        Protocol.create("memoized", [MAP], mechanism="oue", epsilon=2, memo_epsilon=4),
        Protocol.create("product", [KIND, MAP, KIND], mechanism="grr", epsilon=3),
        Protocol.create("wide", [MAP, MANY], mechanism="grr", epsilon=3),
        Protocol.create("trips", [MAP, MAP], mechanism="grr", epsilon=3),
        Protocol.create("poll", [KIND], mechanism="grr", epsilon=1),
    )
}
ALL_ROWS = "from ldp__smoothed_cells order by protocol_id, period_start, cell_index"


def load(warehouse, protocol_id, day):
    protocol = PROTOCOLS[protocol_id]
    shares = city(disc(2), 0) if protocol.size == MAP.size else None
    indices = np.random.default_rng(day).choice(protocol.size, 3000, p=shares)
    warehouse.append(report_table(protocol, protocol.randomize(indices, RandomSource.seeded(day)), day))


def computed(warehouse, stored=None):
    with duckdb.connect(warehouse.project.warehouse) as connection:
        inputs = map(connection.table, ("int_ldp__cell_variances", "ldp__protocol_parts", "ldp__cells"))
        return connection.from_arrow(table.smooth_changed_periods(connection, *inputs, stored)).df()


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    """Between the builds one week of `plain` grows, one vanishes, one is new, and one is marked."""
    warehouse = Warehouse(tmp_path_factory.mktemp("smoothing"))
    warehouse.add(*PROTOCOLS.values())
    for protocol_id in PROTOCOLS:
        load(warehouse, protocol_id, 0)
    for day in (7, 14):
        load(warehouse, "plain", day)
    warehouse.build()
    load(warehouse, "plain", 8)
    load(warehouse, "plain", 21)
    warehouse.execute(f"delete from ldp_reports where report_date = '{MONDAY + datetime.timedelta(14)}'")
    warehouse.execute(f"""
        update ldp__smoothed_cells set smoothed_share = -1
        where protocol_id = 'plain' and period_start = '{MONDAY}'
    """)
    warehouse.build()
    return warehouse


def test_only_changed_periods_are_computed_and_the_table_equals_a_full_refresh(warehouse):
    stored, fresh = warehouse.query(ALL_ROWS), computed(warehouse)
    is_marked = (stored["protocol_id"] == "plain") & (stored["period_start"] == pd.Timestamp(MONDAY))
    assert is_marked.sum() == MAP.size
    fresh.loc[is_marked, "smoothed_share"] = -1
    pd.testing.assert_frame_equal(stored, fresh, check_exact=True)


def test_a_new_version_of_the_method_computes_every_period_again(warehouse, monkeypatch):
    assert computed(warehouse, "ldp__smoothed_cells").empty
    monkeypatch.setattr(table, "METHOD_VERSION", table.METHOD_VERSION + 1)
    assert len(computed(warehouse, "ldp__smoothed_cells")) == len(warehouse.query(ALL_ROWS))


def test_protocols_with_one_map_get_every_cell_and_their_total(warehouse):
    periods = warehouse.query("""
        select protocol_id, min(smoothed_count) as least, sum(smoothed_count) / min(estimated_total) as part,
            count(smoothed_count) = count(*) as is_whole
        from ldp__cell_estimates
        left join ldp__smoothed_cells using (protocol_id, period_start, period_end, cell_index, cell)
        group by protocol_id, period_start
        having least is not null
    """)
    assert set(periods["protocol_id"]) == {"plain", "sampled", "memoized", "product"}
    assert periods["is_whole"].all()
    assert periods["least"].min() >= 0
    assert np.allclose(periods["part"], 1)


def test_the_model_gives_what_the_smoother_gives_for_the_same_reports(warehouse):
    rows = warehouse.query(f"""
        from ldp__cell_estimates
        inner join ldp__smoothed_cells using (protocol_id, period_start, cell_index)
        where protocol_id = 'plain' and period_start = '{MONDAY}' order by cell_index
    """)
    plain = PROTOCOLS["plain"]
    estimates = Estimates.of_fresh_reports(rows["support_count"], 3000, plain.p, plain.q)
    assert np.allclose(rows["smoothed_count"], smooth(Geography.of(MAP.cells), estimates), atol=0.01)
