"""Turns the rows of seeds/ldp_protocols.csv into protocols, or names the edit that broke one."""

import json
from collections.abc import Mapping
from itertools import zip_longest

from geoldp.device.alphabet import Alphabet, check_id
from geoldp.device.errors import InvalidInput
from geoldp.device.protocol import ROW_COLUMNS, Protocol
from geoldp.project import Project
from geoldp.seeds.alphabets import row_of_cell
from geoldp.seeds.ids import note_spelling, unknown
from geoldp.seeds.seed_file import Layout, SeedFile
from geoldp.seeds.settings import SETTINGS, check_settings

PROTOCOLS = Layout("ldp_protocols", (*ROW_COLUMNS, *SETTINGS), 5)


class ProtocolSeed:
    """The seed's rows by protocol id. A row is checked in full only when its protocol is asked for."""

    def __init__(self, project: Project, seed: SeedFile, alphabet_seed: SeedFile) -> None:
        self.project, self.seed, self.alphabet_seed = project, seed, alphabet_seed
        self.rows: dict[str, dict[str, str]] = {}
        self._numbers: dict[str, int] = {}
        spellings: dict[str, str] = {}
        self.series_spellings: dict[str, str] = {}
        for number, values in seed.rows():
            row = dict(zip(PROTOCOLS.columns, values, strict=True))
            protocol_id = row["protocol_id"]
            if protocol_id in self.rows:
                raise seed.fault(
                    f"the protocol {protocol_id!r} is listed twice, a duplicate. Delete the copy.",
                    self._numbers[protocol_id],
                    number,
                )
            try:
                note_spelling("protocol", check_id("protocol", protocol_id), spellings)
                note_spelling("series", row["series"] or protocol_id, self.series_spellings)
            except InvalidInput as error:
                raise seed.fault(error, number) from None
            self.rows[protocol_id], self._numbers[protocol_id] = row, number

    def alphabet_ids(self, protocol_id: str) -> list[str]:
        return self.rows[protocol_id]["alphabet_id"].split("*")

    def protocol(self, protocol_id: str, alphabets: Mapping[str, Alphabet]) -> Protocol:
        row = self.rows[protocol_id]
        try:
            check_settings(row, is_sampled=bool(row["sample_rate"]))
        except InvalidInput as error:
            raise self._fault(protocol_id, error) from None
        try:
            for alphabet_id in self.alphabet_ids(protocol_id):
                if alphabet_id not in alphabets:
                    raise unknown("alphabet", alphabet_id, alphabets)
            return Protocol.from_row(row, [alphabets[name] for name in self.alphabet_ids(protocol_id)])
        except InvalidInput as error:
            raise self._edit(protocol_id, alphabets) or self._fault(protocol_id, error) from None

    def check_against_file(self, protocol: Protocol, alphabets: Mapping[str, Alphabet]) -> None:
        """Catch an edit that came with a new fingerprint: devices still hold the protocol's file."""
        path = self.project.protocol_file(protocol.id)
        if not path.exists():
            self._check_id_survived(protocol.id)
            return
        try:
            fingerprint = json.loads(path.read_bytes())["fingerprint"]
        except (ValueError, LookupError, TypeError):
            fingerprint = None
        if fingerprint != protocol.fingerprint:
            raise self._edit(protocol.id, alphabets) or InvalidInput(
                f"protocols/{path.name} is damaged: it does not hold the fingerprint {protocol.fingerprint} "
                f"of {self.seed.where(self._numbers[protocol.id])}. Restore it from version control."
            )

    def _fault(self, protocol_id: str, message: object) -> InvalidInput:
        text = str(message)
        subject = "" if text.startswith(f"Protocol {protocol_id}") else f"Protocol {protocol_id}: "
        return self.seed.fault(subject + text, self._numbers[protocol_id])

    def _edit(self, protocol_id: str, alphabets: Mapping[str, Alphabet]) -> InvalidInput | None:
        """The first difference from the protocol's file, if there is a sound one to compare with."""
        try:
            issued = Protocol.from_file(self.project.protocol_file(protocol_id))
        except (InvalidInput, OSError):
            return None
        source = f"protocols/{protocol_id}.json"
        for name, was in issued.to_row().items():
            now = self.rows[protocol_id][name]
            if now != was and name not in ("protocol_id", "fingerprint"):
                return self._fault(
                    protocol_id,
                    f"{name} was edited: it is {now!r} here, and {was!r} in {source}. Put back {was!r}, "
                    "exactly so. The fingerprint fixes what a report means; a change is a new protocol.",
                )
        for original in issued.alphabets:
            if original.id in alphabets and alphabets[original.id].cells != original.cells:
                return self._moved_cell(original, alphabets[original.id], issued, source)
        if self.rows[protocol_id]["fingerprint"] != issued.fingerprint:
            return self._fault(
                protocol_id, f"the fingerprint was edited. Put back {issued.fingerprint}, as in {source}."
            )
        return None

    def _moved_cell(
        self, original: Alphabet, edited: Alphabet, issued: Protocol, source: str
    ) -> InvalidInput:
        pairs = enumerate(zip_longest(original.cells, edited.cells))
        index, (was, now) = next((index, pair) for index, pair in pairs if pair[0] != pair[1])
        change = "reordered" if set(original.cells) == set(edited.cells) else "edited"
        return self.alphabet_seed.fault(
            f"the alphabet {original.id!r} was {change}, and no longer fits the fingerprint of the protocol "
            f"{issued.id!r}: cell_index {index} is {repr(now) if now else 'missing'} here, and "
            f"{repr(was) if was else 'absent'} in {source}. Put the cells back as that file lists them; to "
            "change an alphabet, add one under a new id.",
            row_of_cell(self.alphabet_seed, edited.id, min(index, edited.size - 1)),
        )

    def _check_id_survived(self, protocol_id: str) -> None:
        """A spreadsheet turns the id 007 into 7, and every report for 007 would then be rejected."""
        for path in self.project.protocol_file(protocol_id).parent.glob("[0-9]*.json"):
            if path.stem not in self.rows and _same_number(path.stem, protocol_id):
                raise self._fault(
                    protocol_id,
                    f"the id is {path.stem!r} in protocols/{path.name}; a spreadsheet may have read it as a "
                    f"number. Put back {path.stem!r}, and format the column as text.",
                )


def _same_number(first: str, second: str) -> bool:
    try:
        return float(first) == float(second)
    except ValueError:
        return False
