from datetime import date, datetime, time
from pathlib import Path

import duckdb
import h3
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from geoldp import Alphabet
from geoldp.cli.main import main
from geoldp.project import Project
from geoldp.project.seeds.store import add_alphabets, add_protocols, write_empty_seeds
from support.devices import CITIES, LETTERS, protocol
from support.real_data import real_file

HOURS = Alphabet.from_edges("hour", [6, 18])
WEEKDAYS = Alphabet.from_labels("weekday", list("1234567"))
CAMBRIDGE = Alphabet.from_h3("cambridge", h3.grid_disk(h3.latlng_to_cell(52.2, 0.12, 6), 2))
BANKS = Alphabet.from_districts(
    "banks",
    {
        "west": "0 0 10000000 0 0 10000000 -10000000 0 0 -10000000",
        "east": "10000000 0 10000000 0 0 10000000 -10000000 0 0 -10000000",
    },
)
TRUTHFUL = {"mechanism": "grr", "epsilon": 20}
PROTOCOLS = [
    protocol("map", [CITIES], **TRUTHFUL),
    protocol("twin", [CITIES], **TRUTHFUL),
    protocol(
        "bits", [CITIES], mechanism="oue", memo_epsilon=1, budget=1, budget_days=30, sample_rate=0.999999
    ),
    protocol("trips", [CITIES, CITIES]),
    protocol("flows", [CITIES, CITIES, HOURS]),
    protocol("crossings", [BANKS, BANKS, HOURS]),
    protocol("when", [CITIES, HOURS, WEEKDAYS]),
    protocol("survey"),
    protocol("local", [WEEKDAYS], max_reports=1, report_period="week", time_zone="America/New_York"),
    protocol("ticks", max_ticks=2),
    protocol("cambridge", [CAMBRIDGE]),
]
CLEAN = """lat,lon,checked_in_at,user_id
37.7749,-122.4194,2026-03-02 23:30:00,ann
48.8566,2.3522,2026-03-14 08:15:00,ann
48.8566,2.3522,2026-03-14 09:00:00,bob
10,20,2026-03-14 10:00:00,bob
"""
HEADLESS = CLEAN.partition("\n")[2]
BY_POSITION = "--lat-column 1 --lon-column 2 --time-column 3 --user-column 4"
CLEAN_TRUTH = [("2026-03-02", 0, 1), ("2026-03-14", 1, 2), ("2026-03-14", 2, 1)]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dbt_project.yml").touch()
    project = Project.current()
    write_empty_seeds(project)
    add_alphabets(project, [CITIES, LETTERS, HOURS, WEEKDAYS, CAMBRIDGE, BANKS])
    add_protocols(project, PROTOCOLS)


def invoke(content, protocol_id, options=""):
    if isinstance(content, pa.Table):
        pq.write_table(content, "in.parquet")
    else:
        Path("in.parquet").write_text(content)
    arguments = (
        f"simulate in.parquet --protocol {protocol_id} --output out.parquet --truth truth.parquet {options}"
    )
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def run(content, protocol_id, options=""):
    result = invoke(content, protocol_id, options)
    assert result.exit_code == 0, result.output
    return result.output


def truth():
    return [(str(day), *rest) for day, *rest in pd.read_parquet("truth.parquet").itertuples(index=False)]


def true_cells():
    return [cell for _, cell, count in truth() for _ in range(count)]


def written():
    return pq.read_table("out.parquet")


def test_the_output_has_only_report_columns():
    output = run(CLEAN, "map")
    assert duckdb.sql("select column_name, column_type from (describe 'out.parquet')").fetchall() == [
        ("protocol_id", "VARCHAR"),
        ("report_date", "DATE"),
        ("value", "BIGINT"),
        ("report_id", "UUID"),
        ("fingerprint", "VARCHAR"),
    ]
    assert sorted(written()["value"].to_pylist()) == [0, 1, 1, 2]
    assert {report_id.version for report_id in written()["report_id"].to_pylist()} == {4}
    assert truth() == CLEAN_TRUTH
    assert "1 row (25.0%)" in output
    assert "each of 2 devices: median 40" in output


def test_it_says_what_was_held_back_and_writes_ids_on_request():
    output = run(CLEAN, "bits", "--device-ids --seed 1")
    assert "1 held back by the report cap (1 a week)" in output
    assert "1 held back by the budget (1 in any 30-day window)" in output
    assert "0 sampled out" in output
    assert sorted(written()["device_id"].to_pylist()) == ["ann", "bob"]
    assert truth() == [("2026-03-02", 0, 1), ("2026-03-14", 1, 1)]


def test_a_seed_repeats_a_run_but_shares_no_ids_between_runs():
    def ids(*arguments):
        run(*arguments)
        return written()["report_id"].to_pylist()

    first = ids(CLEAN, "map", "--seed 1")
    assert ids(CLEAN, "map", "--seed 1") == first
    others = [
        ids(CLEAN, "twin", "--seed 1"),
        ids(CLEAN.replace("10,20", "10,21"), "map", "--seed 1"),
        ids(CLEAN.replace("bob", "eve"), "map", "--seed 1"),
        ids(CLEAN, "map", "--seed 2"),
        ids(CLEAN, "map"),
        ids(CLEAN, "map"),
    ]
    assert len(set(first).union(*others)) == 4 * 7


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (
            "\ufeffCheck-ins of March\n\nUser ID;Date;Time;Longitude;Latitude\n"
            "ann;02.03.2026;23:30;-122,4194;37,7749\nann;14.03.2026;8:15;2,3522;48,8566\n;;;;\n"
            "bob;14.03.2026;9:00 AM;2,3522;48,8566\nbob;14.03.2026;10:00;20;10\n",
            "",
        ),
        (
            CLEAN.replace("lat,lon,checked_in_at,user_id", "y,x,at,who").replace(
                "02 23:30:00", "03T00:30+01:00"
            ),
            "--lat-column y --lon-column x --time-column at --user-column who",
        ),
        (CLEAN.replace("user_id", "UID"), ""),
        (HEADLESS, BY_POSITION),
        ("Check-ins;;;\n" + HEADLESS.replace(",", ";").replace(".", ","), BY_POSITION),
        ("0,1,2,3\n" + HEADLESS, "--lat-column 0 --lon-column 1 --time-column 2 --user-column 3"),
        (
            pa.table(
                {
                    "lat": [37.7749, 48.8566, 48.8566, 10],
                    "lon": [-122.4194, 2.3522, 2.3522, 20],
                    "date": [datetime(2026, 3, 2), *[datetime(2026, 3, 14)] * 3],
                    "time": [time(23, 30), time(8, 15), time(9), time(10)],
                    "user_id": pa.array(["ann", "ann", "bob", "bob"]).dictionary_encode(),
                }
            ),
            "",
        ),
    ],
)
def test_other_spellings_give_the_very_same_reports(content, options):
    run(CLEAN, "map", "--seed 1")
    expected = written()
    run(content, "map", f"--seed 1 {options}")
    assert written() == expected


def test_the_cambridge_file_is_read_as_it_is():
    file = real_file("gowalla_cambridge.csv")
    run(file.read_text(), "cambridge")
    rows = pd.read_csv(file)
    days = pd.to_datetime(rows.date, format="%d/%m/%Y").dt.strftime("%Y-%m-%d")
    expected = rows.groupby([days, CAMBRIDGE.encode_points(rows.lat, rows.lon)]).size()
    assert truth() == [(*key, count) for key, count in expected.items()]


@pytest.mark.parametrize(
    "options",
    [
        "--column cities=a,b --column cities=to",
        "--column cities_2=to --column cities=a,b",
        "--lat-column a --lon-column b --column cities_2=to",
    ],
)
def test_origin_and_destination(options):
    run("a,b,to,date\n48.8566,2.3522,8828308281FFFFF,2026-03-02\n", "trips", options)
    assert true_cells() == [1 * 3 + 0]


@pytest.mark.parametrize(
    ("protocol_id", "header", "trip", "options"),
    [
        ("flows", "started_at,end_lat,end_lng,start_lat,start_lng", "37.7749,-122.4194,48.8566,2.3522", ""),
        (
            "crossings",
            "pickup_datetime,Pickup_Longitude,Pickup_Latitude,dropoff_lon,dropoff_lat",
            "1.5,.5,.5,.5",
            "",
        ),
        ("crossings", "at,a,b,c,d", ".5,1.5,.5,.5", "--time-column at --column banks=a,b --column banks=c,d"),
        ("crossings", "start_time,from,to", "east,west", "--column banks=from --column banks=to"),
        (
            "crossings",
            "time,to_lat,to_lon,from_lat,from_lon",
            ".5,1.5,.5,.5",
            "--column banks=to_lat,to_lon --column banks=from_lat,from_lon",
        ),
    ],
)
def test_flows_by_time_of_day_from_one_file_of_trips(protocol_id, header, trip, options):
    run(f"{header}\n2026-03-02 23:30,{trip}\n", protocol_id, options)
    assert true_cells() == [(1 * 3 + 0) * 3 + 2]


def test_two_candidates_for_an_end_of_a_trip_are_not_chosen_between():
    header = "started_at,from_lat,from_lon,start_lat,start_lon,to_lat,to_lon\n"
    assert "--column cities=LAT,LON" in invoke(header, "flows").output


@pytest.mark.parametrize(("options", "hour", "weekday"), [("", 2, 0), ("--local-time-zone Asia/Tokyo", 1, 1)])
def test_hour_and_weekday_come_from_the_time(options, hour, weekday):
    run("lat,lon,timestamp\n48.8566,2.3522,2026-03-02 23:30\n", "when", options)
    assert truth() == [("2026-03-02", (1 * 3 + hour) * 7 + weekday, 1)]


@pytest.mark.parametrize(
    ("content", "options", "day"),
    [
        ("timestamp\n2026-03-02 02:00\n", "", 1),
        ("timestamp\n2026-03-02T00:00:00Z\n", "", 1),
        ("timestamp\n1772409600\n", "", 1),
        ("timestamp\n2026-03-01T21:00-05:00\n", "", 1),
        ("date,time\n2026-03-02,00:00\n", "", 1),
        (pa.table({"timestamp": pa.array([datetime(2026, 3, 2)], pa.timestamp("us", "UTC"))}), "", 1),
        ("date\n2026-03-02\n", "", 2),
        ("timestamp\n2 March 2026\n", "", 2),
        ("user_id\nann\n", "--day 2026-03-02", 2),
        (pa.table({"date": [date(2026, 3, 2)]}), "", 2),
        (pa.table({"date": [datetime(2026, 3, 2)]}), "", 2),
    ],
)
def test_an_instant_is_taken_on_its_local_date_and_a_date_is_local_already(content, options, day):
    run(content, "local", options)
    assert truth() == [(f"2026-03-0{day}", date(2026, 3, day).weekday(), 1)]


@pytest.mark.parametrize(
    "content", ["date\n2026-03-02\n2026-03-02\n", "date,user\n2026-03-02,\n2026-03-02,\n"]
)
def test_a_row_with_no_user_is_a_device_of_its_own(content):
    assert "2 with no user, so each row is taken as a device of its own" in run(content, "local")
    assert written().num_rows == 2


def test_a_clock_that_was_never_set_sends_nothing():
    assert "1 held back as dated before July 2001" in run(
        "date,user\n1970-01-03,ann\n2026-03-02,ann\n", "local"
    )
    assert truth() == [("2026-03-02", 0, 1)]


def test_a_column_that_holds_answers_is_not_taken_for_the_time_or_the_user():
    output = run("time,date\nb,2026-03-02\n", "survey", "--column letters=time")
    assert "letters from time; the time from date." in output


def test_a_survey_needs_no_time_column():
    run("reply\nb\n f \nb\n", "survey", "--column letters=reply --day 2026-03-02")
    assert truth() == [("2026-03-02", 1, 2), ("2026-03-02", 5, 1)]


@pytest.mark.parametrize(
    "content",
    [
        'letters,date\na; c,2026-03-02\n,2026-03-02\n"c,f",2026-03-02\n',
        '{"letters": ["a", "c"], "date": "2026-03-02"}\n{"letters": [], "date": "2026-03-02"}\n'
        '{"letters": ["f", "c"], "date": "2026-03-02"}\n',
        pa.table({"letters": [["a", "c"], [], ["c", "f"]], "date": [date(2026, 3, 2)] * 3}),
    ],
)
def test_ticks_in_every_spelling(content):
    run(content, "ticks")
    assert (true_cells(), written().num_rows) == ([0, 2, 2, 5], 3)


@pytest.mark.parametrize("protocol_id", ["map", "bits", "when", "ticks"])
def test_a_file_without_rows_gives_no_reports(protocol_id):
    assert "Wrote 0 reports" in run("lat,lon,checked_in_at,user_id,letters\n", protocol_id)
    assert (written().num_rows, truth()) == (0, [])


@pytest.mark.parametrize(
    ("content", "protocol_id", "options", "message"),
    [
        (CLEAN.replace("10,20", ",20"), "map", "", "column lat, row 4: the value is missing"),
        (CLEAN.replace("10,20", "NaN,20"), "map", "", "column lat, row 4: the value is missing"),
        (CLEAN.replace("10,20", "10,200"), "map", "", "column lon, row 4: 200.0 is no longitude"),
        (CLEAN.replace("lat,lon", "lon,lat"), "map", "", "swapped"),
        (CLEAN.replace("2026-03-14 10:00:00", ""), "map", "", "column checked_in_at, row 4"),
        (CLEAN.replace("bob", ""), "bits", "", "column user_id, row 3"),
        (CLEAN.replace("user_id", "who"), "map", "--device-ids", "--user-column"),
        (CLEAN.replace("checked_in_at", "at"), "map", "", "--time-column"),
        (CLEAN.replace("lat,", "y,"), "map", "", "--lat-column"),
        (CLEAN, "map", "--user-column who", "no column named who"),
        (HEADLESS, "map", "", "has no header"),
        (HEADLESS, "map", "--lat-column 37.7749 --lon-column -122.4194", "by its position, from 1 to 4"),
        (CLEAN, "trips", "", "--column cities_2=LAT,LON"),
        (CLEAN, "map", "--column town=x", "the parts of map are cities"),
        (CLEAN, "map", "--column cities=lat,lon --column cities=lat,lon", "more often"),
        (CLEAN, "when", "--local-time-zone Mars", "not a time zone"),
        (CLEAN, "map", "--output in.parquet", "would overwrite the input"),
        (CLEAN, "map", "--truth ./out.parquet", "would overwrite --output"),
        (CLEAN, "map", "--output seeds/ldp_protocols.csv", "must name a .parquet file"),
        ("lat,lon,date\n1,2,03/04/2026\n", "map", "", "--date-order"),
        ("lat,lon,time\n1,2,18:30\n", "map", "", "times of day without dates"),
        ("lat,lon,date\n1,2,2026-03-02\n", "when", "", "no times of day"),
        ("letters\na\nz\n", "survey", "--day 2026-03-02", "row 2: 'z' is not a label"),
        ("letters,x\na;b;c,1\n", "ticks", "--day 2026-03-02", "row 1: An answer may tick at most 2"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(content, protocol_id, options, message):
    result = invoke(content, protocol_id, options)
    assert result.exit_code == 1
    assert message in result.output
    assert [path.name for path in Path().glob("*.parquet")] == ["in.parquet"]
    assert Path("in.parquet").read_text() == content


def test_skipped_rows_are_counted():
    bad = ",1,2026-03-02,eve\n95,1,2026-03-02,eve\n1,1,,eve\n1,1,soon,eve\n1,#REF!,2026-03-02,eve\n"
    output = run(CLEAN + bad, "map", "--skip-invalid")
    for reason in (
        "missing lat",
        "impossible lat",
        "missing checked_in_at",
        "unreadable checked_in_at",
        "unreadable lon",
    ):
        assert f"1 skipped: {reason}" in output
    assert truth() == CLEAN_TRUTH


def test_a_swap_that_stays_in_range_is_warned_of():
    assert "swapped" in run("lon,lat,date\n48.8566,2.3522,2026-03-02\n", "map")


def test_a_failure_leaves_the_earlier_output(monkeypatch):
    run(CLEAN, "map")
    before = {path: path.read_bytes() for path in Path().glob("*.parquet")}

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("geoldp.simulation.reports.random_uuids", full_disk)
    assert "No space left" in invoke(CLEAN, "bits").output
    assert {path: path.read_bytes() for path in Path().glob("*.parquet")} == before
    assert not list(Path().glob(".geoldp-*"))
