"""Protocols as rows of their seed, beside the files that devices were given, which dbt cannot see."""

from geoldp.device.alphabet import Alphabet
from geoldp.device.errors import InvalidInput
from geoldp.device.fingerprint import HASHED_PARAMETERS
from geoldp.device.protocol import ROW_COLUMNS, Protocol
from geoldp.project import Project
from geoldp.project.seeds.alphabets import ALPHABETS, AlphabetSeed
from geoldp.project.seeds.ids import unknown
from geoldp.project.seeds.seed_file import Layout, read_seed
from geoldp.project.seeds.settings import SETTINGS

PROTOCOLS = Layout("ldp_protocols", ROW_COLUMNS[:5], (*HASHED_PARAMETERS[2:], *SETTINGS))


class ProtocolSeed:
    def __init__(self, project: Project) -> None:
        self.project, self.file = project, read_seed(project, PROTOCOLS)
        self.alphabets = AlphabetSeed(read_seed(project, ALPHABETS))
        self.rows = {row.get("protocol_id", ""): (number, row) for number, row in self.file.rows()}

    def alphabet_ids(self, protocol_id: str) -> list[str]:
        return self.rows[protocol_id][1].get("alphabet_id", "").split("*")

    def protocol(self, protocol_id: str) -> Protocol:
        if protocol_id not in self.rows:
            raise unknown("protocol", protocol_id, self.rows)
        number, row = self.rows[protocol_id]
        try:
            return Protocol.from_row(row, [*map(self.alphabets.alphabet, self.alphabet_ids(protocol_id))])
        except InvalidInput as error:
            self.compare_with_file(protocol_id)
            raise self.file.fault(error, number) from None

    def compare_with_file(self, protocol_id: str) -> None:
        """Name the very value or cell in which the seeds have left the protocol that devices hold."""
        number, row = self.rows[protocol_id]
        path, source = self.project.protocol_file(protocol_id), f"protocols/{protocol_id}.json"
        if not path.is_file():
            return self._check_id_survived(protocol_id)
        try:
            issued = Protocol.from_file(path)
        except InvalidInput as error:
            if f'"{row.get("fingerprint")}"'.encode() in path.read_bytes():
                return None  # the seeds agree with what it was
            raise InvalidInput(f"{error} Restore that file from version control.") from None
        for name in (*HASHED_PARAMETERS, "fingerprint"):
            now, was = row.get(name, ""), issued.to_row().get(name, "")
            if now != was:
                raise self.file.fault(
                    f"Protocol {protocol_id}: {name} was edited: it is {now!r} here, and {was!r} in "
                    f"{source}. Put back {was!r}, exactly so; a change needs a new protocol.",
                    number,
                )
        for alphabet_id, original in zip(self.alphabet_ids(protocol_id), issued.alphabets, strict=False):
            if alphabet_id in self.alphabets.places:
                self._compare_cells(alphabet_id, original, source)
        return None

    def _compare_cells(self, alphabet_id: str, original: Alphabet, source: str) -> None:
        for index, was in enumerate((*original.cells, "")):
            number, now, shape = self.alphabets.entry(alphabet_id, index)
            if now != was:
                found = repr(now) if now else "missing or repeated"
                change = f"is {found} here, and {repr(was) if was else 'absent'}"
            elif shape != "".join(original.shapes[index : index + 1]):
                change = f"({now!r}) has another shape than"
            else:
                continue
            raise self.alphabets.file.fault(
                f"the alphabet {alphabet_id!r} was edited or reordered: cell_index {index} {change} in "
                f"{source}. Put the cells back as that file lists them; a changed alphabet needs a new id.",
                number,
            )

    def _check_id_survived(self, protocol_id: str) -> None:
        """A spreadsheet turns the id 007 into 7, and every report for 007 would then be rejected."""
        for path in self.project.protocol_file("any").parent.glob("[0-9]*.json"):
            if path.stem not in self.rows and _same_number(path.stem, protocol_id):
                raise self.file.fault(
                    f"the id is {path.stem!r} in protocols/{path.name}; a spreadsheet may have read it as a "
                    f"number. Put back {path.stem!r}, and format the column as text.",
                    self.rows[protocol_id][0],
                )


def _same_number(first: str, second: str) -> bool:
    try:
        return float(first) == float(second)
    except ValueError:
        return False
