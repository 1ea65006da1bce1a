import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geoldp import Alphabet, InvalidInput, Protocol
from geoldp.seeds import store as seeds
from support.authoring import Author


@pytest.fixture
def author(author):
    author.run(
        "alphabet q --labels a,b,c",
        "alphabet map --center=37.7749,-122.4194 --rings 0 --resolution 8",
        "protocol 007 --alphabet q --epsilon 2 --mechanism grr --floor 7",
    )
    seeds.add_regions(author.project, "groups", "q", {"first": ["a", "b"], "last": ["c"]})
    return author


def swap(old, new):
    return lambda text: text.replace(old, new)


def add_column(name, *values):
    def change(text):
        lines = text.splitlines()
        return "".join(
            f"{line},{value}\n" for line, value in zip(lines, [name, *values, *[""] * 9], strict=False)
        )

    return change


@pytest.mark.parametrize(
    "change",
    [
        swap("\n", "\r\n"),
        swap("\n", "\r"),
        swap("\nmap", "\n\nmap"),
        str.rstrip,
        lambda text: "\ufeff" + text,
        lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
        lambda text: "\n".join(",".join(line.split(",")[::-1]) for line in text.splitlines()),
        lambda text: "\n".join([text.splitlines()[0], *sorted(text.splitlines()[1:], reverse=True)]),
        add_column("my note", '"x, y"', "12"),
        add_column(""),
    ],
)
def test_harmless_ways_to_save_a_seed_change_nothing(author, change):
    before = seeds.read_alphabets(author.project)
    author.edit("alphabets", change)
    seeds.check_seeds(author.project)
    author.run("alphabet new --labels x,y")
    seeds.check_seeds(author.project)
    assert seeds.read_alphabets(author.project) == {**before, "new": Alphabet("new", ("x", "y"))}


@pytest.mark.parametrize(
    ("seed", "change", "message"),
    [
        (
            "alphabets",
            swap("1,b\nq,2,c", "2,b\nq,1,c"),
            "row 4: .* reordered.* cell_index 1 is 'c' here, and 'b' in",
        ),
        ("alphabets", swap("q,2,c\n", ""), "row 3: .* cell_index 2 is missing here"),
        ("alphabets", swap("q,1,b\n", ""), "row 3: .* gap: cell_index 1 is missing"),
        ("alphabets", swap("q,2,c", "q,1,c"), "rows 3 and 4: .* cell_index 1 twice"),
        ("alphabets", swap("q,2,c", "q,2,a"), "rows 2 and 4: .* 'a' twice"),
        ("alphabets", swap("q,1,b", "q,1.0,b"), "row 3: cell_index is '1.0'"),
        ("alphabets", swap("q,1,b", "q,1, b"), "row 3: .* space"),
        ("alphabets", swap("q,1,b", "q,1,"), "row 3: .* empty"),
        ("alphabets", swap("q,1,b", "Q,1,b"), "row 3: .* only in case"),
        ("alphabets", swap("map,1,other", "map,1,872830828ffffff\nmap,2,other"), "rows 5 and 6: .* parent"),
        ("alphabets", swap(",", ";"), "row 1: .* semicolons"),
        ("alphabets", swap(",", "\t"), "row 1: .* tabs"),
        ("alphabets", lambda text: "My cells,,\n" + text, "column names are in row 2"),
        ("alphabets", lambda text: "\n" + text, "column names are in row 2"),
        ("alphabets", lambda text: "", "no column alphabet_id"),
        ("alphabets", lambda text: text.encode("utf-16"), "not UTF-8"),
        ("alphabets", lambda text: text.replace(",b", ",é").encode("cp1252"), "row 3: the text is not UTF-8"),
        ("alphabets", swap("cell_index", "Cell Index"), "row 1: .* 'cell_index'"),
        ("alphabets", swap("b\n", "b\r\n"), "line ending"),
        ("alphabets", swap("b\n", "b\n,,\n"), "row 4: the row is blank"),
        ("alphabets", swap("b\n", "b,\n"), "row 3: dbt needs 3 values"),
        ("alphabets", swap("q,1,b", 'q,1,"b'), "row 3: a quote"),
        ("alphabets", swap("0,a\nq,1,b", "0,'a\nq,1,b'"), "row 2: dbt would misread"),
        ("alphabets", add_column("size", '"1,000"'), "your column 'size'"),
        ("protocols", swap("grr,2,", "grr,3,"), "row 2: .* epsilon was edited: it is '3' here, and '2' in"),
        ("protocols", swap("grr,2,", "grr,2.0,"), "row 2: .* Put back '2'"),
        ("protocols", swap("grr,2,", "grr,2,5,"), "row 2: "),
        ("protocols", swap(",v1-", ",v2-"), "row 2: .* fingerprint was edited"),
        ("protocols", swap("007,", "7,"), "row 2: .* Put back '007'"),
        ("protocols", swap(",7,", ",ten,"), "row 2: .* floor is 'ten'"),
        ("protocols", swap(",7,,,", ",7,,5%,"), "row 2: .* false_discovery_rate is '5%'"),
        ("protocols", swap(",7,,,", ",7,,,100"), "row 2: .* needs a sample rate"),
        ("protocols", lambda text: text + text.splitlines()[1], "rows 2 and 3: .* twice"),
        ("regions", swap("q,c", "q,d"), "row 4: the cell 'd' .* not in the alphabet"),
        ("regions", swap("q,c", "q,a"), "rows 2 and 4: the cell 'a' is listed twice"),
        ("regions", swap("last,q", "last,z"), "row 4: There is no alphabet 'z'"),
        ("regions", swap("groups,last", "h3_res_7,last"), "row 4: .* reserved"),
        ("regions", swap("last", "=cmd"), "row 4: .* formula"),
    ],
)
def test_each_fault_is_named_with_its_file_and_row(author, seed, change, message):
    author.edit(seed, change)
    with pytest.raises(InvalidInput, match=f"^seeds/ldp_{seed}.csv.*{message}"):
        seeds.check_seeds(author.project)


def test_analysis_settings_may_be_edited(author):
    author.edit("protocols", swap(",,7,,,", ",rollout,25,1E-03,0.1,"))
    seeds.check_seeds(author.project)


def test_an_edit_is_caught_without_the_protocol_file(author):
    author.project.protocol_file("007").unlink()
    seeds.check_seeds(author.project)
    author.edit("protocols", swap("grr,2,", "grr,3,"))
    with pytest.raises(InvalidInput, match=r"row 2: .* fingerprint"):
        seeds.check_seeds(author.project)


def test_an_edit_with_a_matching_fingerprint_is_caught_by_the_protocol_file(author):
    old = seeds.read_protocol(author.project, "007")
    new = Protocol.create("007", old.alphabets, mechanism="grr", epsilon=3)
    author.edit("protocols", swap(f"2,{old.fingerprint}", f"3,{new.fingerprint}"))
    with pytest.raises(InvalidInput, match="epsilon was edited"):
        seeds.check_seeds(author.project)


def test_quotes_far_down_a_long_seed_reach_dbt_intact(author):
    author.run("alphabet big --center=40.75,-73.98 --rings 90 --resolution 9", "alphabet age --buckets 18")
    seeds.check_seeds(author.project)
    author.edit("alphabets", swap('"alphabet_id","cell_index","cell"', "alphabet_id,cell_index,cell"))
    with pytest.raises(InvalidInput, match=r"row 24579: .* move this row up"):
        seeds.check_seeds(author.project)
    seeds.add_alphabets(author.project, [Alphabet("disks", ('3.5"', '5.25"'))])
    seeds.check_seeds(author.project)


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(
    st.lists(
        st.text("a\"',;#\\| é", min_size=1, max_size=5).map(str.strip).filter(bool), min_size=2, unique=True
    )
)
def test_any_punctuation_in_labels_reaches_dbt_intact(tmp_path_factory, labels):
    project = Author(tmp_path_factory.mktemp("project")).project
    seeds.add_alphabets(project, [Alphabet.from_labels("a", labels)])
    seeds.check_seeds(project)
    assert seeds.read_alphabet(project, "a").cells == tuple(labels)
