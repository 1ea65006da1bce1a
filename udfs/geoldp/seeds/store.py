"""Reads, adds to and checks a project's three seeds.

The `add_` functions take the project's lock themselves, never overwrite an id, and change nothing when they
refuse. The others leave locking to the caller.
"""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

from geoldp.device.alphabet import Alphabet
from geoldp.device.errors import InvalidInput
from geoldp.device.protocol import Protocol
from geoldp.project import Project, write_atomically
from geoldp.seeds.alphabets import ALPHABETS, parse_alphabets
from geoldp.seeds.ids import check_unused, note_spelling, unknown
from geoldp.seeds.protocols import PROTOCOLS, ProtocolSeed
from geoldp.seeds.regions import REGIONS, check_region_set, check_regions
from geoldp.seeds.seed_file import Layout, SeedFile, read_seed
from geoldp.seeds.settings import check_settings


def write_empty_seeds(project: Project) -> None:
    """Write the column names of each seed that the project lacks."""
    for layout in (ALPHABETS, PROTOCOLS, REGIONS):
        if not project.seed(layout.name).exists():
            _add_rows(_read(project, layout), [])


def read_alphabets(project: Project) -> dict[str, Alphabet]:
    return parse_alphabets(_read(project, ALPHABETS))


def read_alphabet(project: Project, alphabet_id: str) -> Alphabet:
    return read_named_alphabets(project, [alphabet_id])[0]


def read_named_alphabets(project: Project, alphabet_ids: Sequence[str]) -> tuple[Alphabet, ...]:
    """These alphabets in this order, without the cost of checking the others."""
    seed = _read(project, ALPHABETS)
    found = parse_alphabets(seed, only=alphabet_ids)
    for alphabet_id in alphabet_ids:
        if alphabet_id not in found:
            raise unknown("alphabet", alphabet_id, _ids(seed))
    return tuple(found[alphabet_id] for alphabet_id in alphabet_ids)


def read_protocols(project: Project) -> dict[str, Protocol]:
    stored = _protocol_seed(project)
    alphabets = parse_alphabets(stored.alphabet_seed)
    return {protocol_id: stored.protocol(protocol_id, alphabets) for protocol_id in stored.rows}


def read_protocol(project: Project, protocol_id: str) -> Protocol:
    stored = _protocol_seed(project)
    if protocol_id not in stored.rows:
        raise unknown("protocol", protocol_id, stored.rows)
    return stored.protocol(protocol_id, parse_alphabets(stored.alphabet_seed))


def add_alphabets(project: Project, alphabets: Iterable[Alphabet]) -> None:
    alphabets = list(alphabets)
    with project.lock():
        seed = _read(project, ALPHABETS)
        check_unused("alphabet", [alphabet.id for alphabet in alphabets], _ids(seed))
        rows = [
            {"alphabet_id": alphabet.id, "cell_index": str(index), "cell": cell}
            for alphabet in alphabets
            for index, cell in enumerate(alphabet.cells)
        ]
        _add_rows(seed, rows)


def add_protocols(
    project: Project, protocols: Iterable[Protocol], settings: Mapping[str, str] = MappingProxyType({})
) -> None:
    """Add protocols over alphabets that the project has, all with the same analysis settings."""
    protocols = list(protocols)
    rows = [{**settings, **protocol.to_row()} for protocol in protocols]
    with project.lock():
        stored = _protocol_seed(project)
        check_unused("protocol", [protocol.id for protocol in protocols], stored.rows)
        for row in rows:
            check_settings(row, is_sampled=bool(row["sample_rate"]))
            note_spelling("series", row.get("series") or row["protocol_id"], stored.series_spellings)
        _check_alphabets_intact(stored, protocols)
        _write_protocols(stored, protocols, rows)


def add_regions(
    project: Project, region_set: str, alphabet_id: str, regions: Mapping[str, Sequence[str]]
) -> None:
    """Add a set's regions, each a list of cells. One set may be laid over several alphabets in turn."""
    with project.lock():
        seed = _read(project, REGIONS)
        taken = {(values[0], values[2]) for _, values in seed.rows()}
        note_spelling(
            "region set", check_region_set(region_set), {name.casefold(): name for name, _ in taken}
        )
        if (region_set, alphabet_id) in taken:
            raise InvalidInput(
                f"The region set {region_set!r} already exists for the alphabet {alphabet_id!r}. Choose "
                f"a new id, or first delete its rows from {seed.where()}."
            )
        rows = [
            {"region_set": region_set, "region": region, "alphabet_id": alphabet_id, "cell": cell}
            for region, cells in regions.items()
            for cell in cells
        ]
        _add_rows(seed, rows)


def check_seeds(project: Project) -> None:
    """Raise InvalidInput, naming file, row and mend, for anything wrong or that dbt would misread."""
    from geoldp.seeds.dbt_reading import check_dbt_reads  # DuckDB is slow to import, and only used here

    stored, regions = _protocol_seed(project), _read(project, REGIONS)
    for seed in (stored.alphabet_seed, stored.seed, regions):
        check_dbt_reads(seed)
    alphabets = parse_alphabets(stored.alphabet_seed)
    for protocol_id in stored.rows:
        stored.check_against_file(stored.protocol(protocol_id, alphabets), alphabets)
    check_regions(regions, alphabets)


def _read(project: Project, layout: Layout) -> SeedFile:
    return read_seed(project.seed(layout.name), layout)


def _protocol_seed(project: Project) -> ProtocolSeed:
    return ProtocolSeed(project, _read(project, PROTOCOLS), _read(project, ALPHABETS))


def _ids(seed: SeedFile) -> set[str]:
    return {values[0] for _, values in seed.rows()}


def _add_rows(seed: SeedFile, rows: Sequence[Mapping[str, str]]) -> None:
    write_atomically(seed.path, seed.text_with(rows))


def _check_alphabets_intact(stored: ProtocolSeed, protocols: Sequence[Protocol]) -> None:
    """A new protocol over an alphabet that was tampered with would make the damage permanent."""
    alphabets = parse_alphabets(stored.alphabet_seed)
    used = {alphabet.id: alphabet for protocol in protocols for alphabet in protocol.alphabets}
    for alphabet in used.values():
        if alphabets.get(alphabet.id) != alphabet:
            raise stored.alphabet_seed.fault(f"the alphabet {alphabet.id!r} is missing or has other cells.")
    for protocol_id in stored.rows:
        if used.keys() & set(stored.alphabet_ids(protocol_id)):
            stored.protocol(protocol_id, alphabets)


def _write_protocols(
    stored: ProtocolSeed, protocols: Sequence[Protocol], rows: Sequence[Mapping[str, str]]
) -> None:
    """The files go first. After a crash before the seed is written, the same command completes the job."""
    files = {stored.project.protocol_file(protocol.id): protocol.to_json() for protocol in protocols}
    for path, text in files.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise InvalidInput(
                f"protocols/{path.name} already exists with other contents, and devices may hold it. "
                "Choose a new id, or delete the file if it never shipped."
            )
    new_files = [path for path in files if not path.exists()]
    try:
        for path in new_files:
            write_atomically(path, files[path])
        _add_rows(stored.seed, rows)
    except OSError:
        for path in new_files:
            path.unlink(missing_ok=True)
        raise
