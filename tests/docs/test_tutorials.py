"""Follows each tutorial from an empty folder."""

import h3

from support.collector import in_inbox
from support.warehouse import query

TIMES_SQUARE = (40.758, -73.985)


def test_the_first_map_finds_the_hot_spot(first_map):
    cells = first_map.names["cells"]
    busiest = cells.iloc[0]
    assert len(cells) == 128 and busiest.is_released
    assert h3.great_circle_distance(h3.cell_to_latlng(busiest.cell), TIMES_SQUARE) < 0.6
    assert busiest.cell in (first_map.folder / "map.html").read_text(encoding="utf-8")


def test_collecting_leads_to_a_map_of_the_crowd(reader):
    """The busiest cell leads by many standard errors, so secure randomness cannot fail this.

    tests/client/test_end_to_end.py drives the example page.
    """
    folder = reader.follow("docs/tutorials/collect.md").folder
    cells = query(folder / "published.duckdb", "from ldp__cell_estimates order by estimated_count desc")
    assert cells.n_reports[0] == 20_000 and not in_inbox(folder / "inbox")
    assert h3.great_circle_distance(h3.cell_to_latlng(cells.cell[0]), TIMES_SQUARE) < 0.7
    assert cells.cell[0] in (folder / "map.html").read_text(encoding="utf-8")


def test_the_notebook_leads_to_a_map_and_a_project(reader):
    folder = reader.follow("docs/tutorials/notebook.md").folder
    assert reader.names["busiest"].cell.iloc[0] in (folder / "city.html").read_text(encoding="utf-8")
    assert (folder / "my_project/protocols/city_v1.json").exists()


def test_the_survey_gives_the_answers_shown(reader):
    assert (reader.follow("docs/tutorials/surveys.md").folder / "modes.png").exists()
