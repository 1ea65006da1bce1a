import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from geoldp.device.errors import InvalidInput
from geoldp.files.content import MAX_LINE_BYTES
from geoldp.files.lists import read_list
from geoldp.files.tables import column_names, read_table

CLEAN = "user_id,venue\n1,café\n2,bar\n"
EXPECTED = {"user_id": ["1", "2"], "venue": ["café", "bar"]}
SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "header words": " User ID , VENUE\n1,café\n2,bar",
    "order and extras": 'note,venue,user_id,\n"two\nlines",café,1,\n,bar,2,\n',
    "spaces and quotes": '"user_id", "venue"\n 1 , "café"\n"2",bar\u00a0\n',
    "empty rows": "user_id,venue\n\n1,café\n,\n  \n2,bar\n,\n\n",
    "unnamed index": ",user_id,venue\n0,1,café\n1,2,bar\n",
    "title": 'Visits, "March\n\n' + CLEAN,
    "padded title": "Visits;\n;\n" + CLEAN.replace(",", ";"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "joined files": "user_id,venue\n1,café\n\ufeffuser_id,venue\n2,bar\n",
    "json lines": '\ufeff{"user_id": 1, "venue": "café"}\r\n\r\n{"Venue": "bar", "User ID": "2", "a/b": 1}',
    "json array": '[{"user_id": 1, "venue": "café"},\n{"user_id": 2, "venue": "bar"}]',
}


def saved(folder, content, name="table"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(path):
    return read_table(path, required=["user_id"], optional=["venue", "absent"]).to_pydict()


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, form):
    assert read(saved(tmp_path, SAVED_AS[form])) == EXPECTED


def test_gzip_is_told_from_the_bytes_in_every_format(tmp_path):
    pq.write_table(pa.table(EXPECTED), tmp_path / "parquet")
    for content in (CLEAN.encode(), SAVED_AS["json lines"].encode(), (tmp_path / "parquet").read_bytes()):
        assert read(saved(tmp_path, gzip.compress(content))) == EXPECTED
    assert read(saved(tmp_path, CLEAN, "unzipped.csv.gz")) == EXPECTED


@pytest.mark.parametrize(
    "name", ["a[1].csv", "a*.csv", "a?.csv", 'it\'s "{{ x }}".csv', "a\\[1].csv", "東京"]
)
def test_a_name_is_never_a_pattern_or_sql(tmp_path, name):
    saved(tmp_path, "user_id,venue\n9,decoy\n", "a1.csv")
    assert read(saved(tmp_path, CLEAN, name)) == EXPECTED


def test_column_names_are_the_files_own(tmp_path):
    assert column_names(saved(tmp_path, "Title\nUser ID;x\n"), expected=["user_id"]) == ["User ID", "x"]


REFUSED = {
    "is empty": "",
    "no column named user_id. Its columns: 'id', 'venue'": "id,venue\n1,bar\n",
    "2 columns named user_id": "user_id,User ID\n1,2\n",
    "line 5: more fields": "Title\n\n" + CLEAN.replace("bar", "bar,3"),
    "line 4: fewer fields": CLEAN + "3",
    "line 2: a quote is not closed": CLEAN.replace("café", '"café'),
    "line 3: a quote is not closed": CLEAN.replace("2,", '"2,') + "3,park\n",
    "line 1 looks like data": "1,2\nuser_id,venue\n3,4\n",
    "not UTF-8": CLEAN.encode("latin-1"),
    "UTF-8 text": CLEAN.encode("utf-16-le"),
    "Save it as UTF-8": (CLEAN + "3,bar\n" * 9000).encode() + b"4,caf\xe9\n",
    "cut short or damaged": gzip.compress((CLEAN + "3,bar\n" * 9000).encode())[:-9],
    "workbook": b"PK\x03\x04....",
    "readable Parquet": b"PAR1" + b"\0" * 50,
    "line 1: not valid JSON Lines.*More follows the end at character 15.$": '{"user_id": 1}{"user_id": 2}\n',
    "line 4: not valid JSON Lines.*cut short": '{"user_id": 1}\n' * 2 + '\n{"user_id": "\n{"user_id": 3}\n',
    "line 2: not valid JSON Lines": '{"user_id": 1}\n{"user_',
    "line 3: not a valid JSON array": '[\n{"user_id": 1},\n{"user_id" 2}\n]',
    "has no header": "1,40.64\n2,40.65\n",
    "line of more than": CLEAN + "3,bar\n" * 60 + "3," + "x" * MAX_LINE_BYTES + "\n",
    "more than 2,000 columns": "user_id" + ",x" * 2000,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_read_exactly_is_refused_by_cause(tmp_path, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(saved(tmp_path, REFUSED[cause]))


@pytest.mark.parametrize(
    "content",
    [
        "007\ncafé\nfood, drink\n",
        '\ufeff007 \r\n\r\ncafe\u0301\r\n"food, drink"',
        "007;\ncafé;\nfood, drink;\n;\n",
        "Label\n007\ncafé\nfood, drink\n",
        'Venues\n""\nlabel\n007\ncafé\n"food, drink"\n',
        "# Exported: today\n# By: a script\nlabel\n007\ncafé\nfood, drink\n",
        "Our venues\nn;label\n1;007\n2;café\n;\n3;food, drink\n",
        '{"kind": "007"}\n{"kind": "café"}\n{"kind": "food, drink"}\n',
    ],
)
def test_lists(tmp_path, content):
    assert read_list(saved(tmp_path, content), header_names=["label"]) == ["007", "café", "food, drink"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("box\nlabel\ntape\n", "may be the header or a value"), ("a;1\nb;2\n", "several columns")],
)
def test_an_ambiguous_list_is_refused(tmp_path, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_list(saved(tmp_path, content), header_names=["label"])


def test_a_damaged_file_never_loses_a_row_in_silence(tmp_path):
    """After one stray character, either the read is refused or every other row survives."""
    rows = [f"{number},v{number}" for number in range(4)]
    body = "\n".join(rows) + "\n"
    for place in range(0, len(body), 2):
        for stray in '",\r':
            try:
                table = read(saved(tmp_path, "user_id,venue\n" + body[:place] + stray + body[place:]))
            except InvalidInput:
                continue
            found = {f"{user},{venue}" for user, venue in zip(*table.values(), strict=True)}
            assert len(set(rows) - found) <= 1, (place, stray)
