import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geoldp import Alphabet, InvalidInput, Protocol
from geoldp.project.seeds import store as seeds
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
        ("alphabets", swap(",", ";"), "row 1: .* semicolons"),
        ("alphabets", swap(",", "\t"), "row 1: .* tabs"),
        ("alphabets", lambda text: "My cells,,\n" + text, "column names are in row 2"),
        ("alphabets", lambda text: "\n" + text, "column names are in row 2"),
        ("alphabets", lambda text: "", "no column alphabet_id"),
        ("alphabets", lambda text: text.encode("utf-16"), "not UTF-8"),
        ("alphabets", lambda text: text.replace(",b", ",é").encode("cp1252"), "row 3: the text is not UTF-8"),
        ("alphabets", swap("cell_index", "Cell Index"), "row 1: .* 'cell_index'"),
        ("alphabets", swap("b\n", "b\r\n"), "line ending"),
        ("alphabets", swap("b\n", "b,\n"), "row 3: dbt needs 3 values"),
        ("alphabets", swap("q,1,b", 'q,1,"b'), "row 3: a quote"),
        ("alphabets", swap("0,a\nq,1,b", "0,'a\nq,1,b'"), "row 2: dbt would misread"),
        ("protocols", swap("grr,2,", "grr,2,5,"), "row 2: "),
        ("protocols", swap("007,", "7,"), "row 2: .* Put back '007'"),
    ],
)
def test_each_fault_is_named_with_its_file_and_row(author, seed, change, message):
    author.edit(seed, change)
    with pytest.raises(InvalidInput, match=f"^seeds/ldp_{seed}.csv.*{message}"):
        seeds.check_seeds(author.project)


def test_adding_to_a_seed_mends_its_header_and_its_ragged_rows(author):
    author.edit(
        "alphabets", lambda text: text.replace("cell_index", "Cell Index").replace("b\n", "b,\n,,\n \n")
    )
    author.run("alphabet new --labels x,y")
    seeds.check_seeds(author.project)
    assert list(seeds.read_alphabets(author.project)) == ["q", "map", "new"]


def test_a_command_catches_an_edit_without_the_protocol_file(author):
    author.project.protocol_file("007").unlink()
    author.edit("protocols", swap("grr,2,", "grr,3,"))
    with pytest.raises(InvalidInput, match=r"row 2: .* fingerprint"):
        seeds.read_protocol(author.project, "007")


def test_a_damaged_protocol_file_is_named(author):
    author.project.protocol_file("007").write_text("{")
    with pytest.raises(InvalidInput, match=r"007.json: .* Restore"):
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
