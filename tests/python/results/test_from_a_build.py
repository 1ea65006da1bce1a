"""The drawing code against the tables that a real build publishes."""

import json

import h3
import numpy as np

from geoldp.api.maps import write_map
from geoldp.device.alphabet import Alphabet
from geoldp.device.protocol import Protocol
from geoldp.device.randomness import RandomSource
from support.warehouse import Warehouse, report_table


def test_a_products_margin_and_slice_are_the_published_numbers(tmp_path):
    place = Alphabet.from_h3("place", h3.grid_disk(h3.latlng_to_cell(40.758, -73.9855, 8), 1))
    protocol = Protocol.create("city", [Alphabet.from_labels("time", ["day", "night"]), place], epsilon=3)
    indices = np.repeat([0, 2, 9, 15], [3000, 1000, 2000, 500])
    warehouse = Warehouse(tmp_path)
    warehouse.add(protocol)
    warehouse.load_frame(report_table(protocol, protocol.randomize(indices, RandomSource.seeded(1))))
    warehouse.build()

    for where, rows in [
        ({}, "ldp__margins where part_name = 'place'"),
        (
            {"time": "night"},
            "(select *, part_2_value as cell from ldp__joint_estimates) where part_1_value = 'night'",
        ),
    ]:
        write_map(warehouse.project.published, "city", tmp_path / "m.geojson", where=where)
        written = json.loads((tmp_path / "m.geojson").read_text())
        drawn = [*(feature["properties"] for feature in written["features"]), written["other"]]
        published = warehouse.query(f"select cell, estimated_count, ci_low, ci_high from {rows}")
        assert {tuple(cell[name] for name in published) for cell in drawn} == set(
            map(tuple, published.to_numpy())
        )
        assert written["privacy"]["statement"].endswith(warehouse.query("from ldp__privacy").statement[0])
