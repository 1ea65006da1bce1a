import csv

import duckdb
import h3
import numpy as np
import pandas as pd
import pytest
import shapely
from click.testing import CliRunner

from geoldp.cli.main import main
from geoldp.device.alphabet import Alphabet
from geoldp.geo.districts import district_alphabet
from support.published import CITY, SQUARES, TOWN, held_for_writing, publish


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(*arguments, exit_code=0):
    result = CliRunner().invoke(main, ["export", *arguments], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("file_format", ["parquet", "csv"])
def test_every_table_keeps_its_rows_and_places_gain_a_centre_and_a_shape(tmp_path, file_format):
    counts = np.random.default_rng(1).normal(50, 40, (3, CITY.size))
    published = publish(tmp_path, [CITY], counts, regions={"wards": {"Harbour": [0, 1]}})
    export("it's here", "--format", file_format)
    files = {path.stem: str(path) for path in (tmp_path / "it's here").iterdir()}
    with duckdb.connect(published, read_only=True) as connection:
        assert set(files) == {name for (name,) in connection.sql("show tables").fetchall()}
        for name, path in files.items():
            own = connection.table(name)
            assert (
                duckdb.sql("from query_table(?)", params=[path]).select(*own.columns).fetchall()
                == own.fetchall()
            )

    read = pd.read_csv if file_format == "csv" else pd.read_parquet
    estimates = read(files["ldp__released_cells"])
    centres = [*map(h3.cell_to_latlng, CITY.cells[:-1]), (np.nan, np.nan)]
    np.testing.assert_allclose(estimates[["lat", "lon"]], centres * 3, atol=1e-7)
    for cell in read(files["ldp__cells"]).head(-1).itertuples():
        corners = shapely.Polygon(np.array(h3.cell_to_boundary(cell.cell))[:, ::-1])
        assert shapely.from_wkt(cell.wkt).hausdorff_distance(corners) < 1e-7


def test_flows_between_districts_have_both_ends(tmp_path):
    sql = """create table ldp__flows as
        select 'city' as protocol_id, 'town' as origin_part, 'town_2' as destination_part,
            'Ash' as origin, 'Cedar' as destination, unnest([null, 'namesakes']) as region_set"""
    publish(tmp_path, [Alphabet.from_labels("time", ["Ash", "night"]), TOWN, TOWN], np.full(32, 50), sql=sql)
    export("out")
    ends = pd.read_parquet("out/ldp__flows.parquet")[["origin_lon", "destination_lon"]]
    np.testing.assert_allclose(ends, [[0.01, 0.05], [np.nan, np.nan]])
    trip = pd.read_parquet("out/ldp__cell_estimates.parquet").set_index("cell").loc["night | Ash | Cedar"]
    assert [trip.lon, trip.destination_lon, trip.lat] == pytest.approx([0.01, 0.05, 51.00625])
    margins = pd.read_parquet("out/ldp__margins.parquet").query("cell == 'Ash'")
    assert margins.set_index("part_name").lon.notna().to_dict() == {
        "time": False,
        "town": True,
        "town_2": True,
    }
    shapes = shapely.from_wkt(pd.read_parquet("out/ldp__districts.parquet").wkt)
    assert shapely.equals(shapes, list(SQUARES.values())).all()


def test_csv_is_safe_in_a_spreadsheet(tmp_path):
    angles = np.linspace(0, 2 * np.pi, 3000, endpoint=False)
    lake = shapely.Polygon(np.column_stack([np.cos(angles), np.sin(angles)]) / 10)
    details = ["=1+1", "@x", "-2+3", 'Łódź, "007"\nand more']
    alphabet, *_ = district_alphabet("lake", {"007": lake})
    publish(tmp_path, [alphabet], [-5, 50], health=[("warn", text) for text in details])
    export("out", "--format", "csv")
    written = [row["detail"] for row in read_csv(tmp_path / "out/ldp__health.csv")[1:]]
    assert written == [*(f"'{text}" for text in details[:3]), details[3]]
    assert read_csv(tmp_path / "out/ldp__cell_estimates.csv")[0]["estimated_count"] == "-5"
    assert ',"007",' in (tmp_path / "out/ldp__cell_estimates.csv").read_text()
    for text in read_csv(tmp_path / "out/ldp__districts.csv")[0].values():
        assert len(text) <= 32_767
    shape = read_csv(tmp_path / "out/ldp__cells.csv")[0]["wkt"]
    assert shapely.from_wkt(shape).area == pytest.approx(lake.area, rel=1e-3)


def test_failures_are_named_and_leave_an_earlier_export_alone(tmp_path):
    (tmp_path / "dbt_project.yml").touch()
    assert "Run `geoldp build` first" in export("out", exit_code=1)
    assert not (tmp_path / "out").exists()
    with held_for_writing(publish(tmp_path, [Alphabet.from_labels("mode", ["bus", "car"])], [50, 60])):
        assert "Close that client" in export("out", exit_code=75)
    assert "could not be written" in export("dbt_project.yml/out", exit_code=1)

    (tmp_path / "out/ldp__margins.parquet").mkdir(parents=True)
    (tmp_path / "out/ldp__protocols.parquet").write_text("earlier")
    assert "ldp__margins.parquet" in export("out", exit_code=1)
    assert (tmp_path / "out/ldp__protocols.parquet").read_text() == "earlier"
    assert len(list((tmp_path / "out").iterdir())) == 2
