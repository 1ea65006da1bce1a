"""The client: turns one check-in or answer into one report, within the device's report cap and budgets."""

import hashlib
import json
import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime
from typing import Any

from numpy.typing import NDArray

from geoldp.device.budget import Balance, Budget, price
from geoldp.device.calendar import Calendar, day_number, time_of
from geoldp.device.errors import BudgetExhausted, InvalidInput
from geoldp.device.ledger import Ledger, Report
from geoldp.device.protocol import Protocol
from geoldp.device.rules import Call
from geoldp.device.state import StateFile
from geoldp.device.tables import compact_json
from geoldp.device.timeline import EARLIEST_SET_CLOCK

Key = str | int | uuid.UUID


class Device:
    """Reports under one protocol. All of a device's protocols share one state file, and so one ledger.

    A report is a dict. Give it to an `Outbox`, or write it as a line of JSON for `geoldp load`.

    Args:
        protocol: The protocol to report under.
        state_path: The state file, which is created in a folder that must exist. Threads and processes can
            share it.
        clock: Returns the time now, in seconds since 1970 or as a datetime with a time zone.
        device_id: Is added to each report, and so links them. A shuffled protocol refuses one.

    Raises:
        InvalidInput: The file knows this protocol's id with another fingerprint.
        DamagedState: The file is empty, altered or in a newer format, or was removed while in use.
        OSError: The disk is full or read-only, or another process held the file for 60 seconds. Keep the
            file and try again.
    """

    def __init__(
        self,
        protocol: Protocol,
        state_path: str | os.PathLike[str],
        *,
        clock: Callable[[], float | datetime] = time.time,
        device_id: str | None = None,
    ) -> None:
        if not isinstance(protocol, Protocol):
            raise InvalidInput(f"A device needs a Protocol, not {protocol!r}. Use Protocol.from_file(path).")
        if device_id is not None and not (isinstance(device_id, str) and device_id.strip()):
            raise InvalidInput(f"device_id must be text that is not blank, not {device_id!r}.")
        if device_id is not None and protocol.crowd is not None:
            raise InvalidInput(
                f"Protocol {protocol.id} is shuffled, and a device_id would undo that. Leave it out: "
                "the shuffler's endpoint knows the sender."
            )
        self._protocol = protocol
        self._clock = clock
        self._device_id = device_id
        self._file = StateFile(state_path)
        with self._file.transaction() as state:
            known = state.fingerprint(protocol.id)
            if known is None:
                state.register(protocol.id, protocol.fingerprint, price(protocol), Budget.of(protocol))
            elif known != protocol.fingerprint:
                raise InvalidInput(
                    f"This device knows protocol {protocol.id} with fingerprint {known}, not "
                    f"{protocol.fingerprint}. A protocol never changes: give the new one its own id."
                )

    @property
    def protocol(self) -> Protocol:
        return self._protocol

    def report(self, lat: float, lon: float, day: date | str, key: Key | None = None) -> Report | None:
        """The report of a check-in on the protocol's date `day`, or None when over the cap or sampled out.

        `day` is a date, ISO text, or a datetime with a time zone. Under a random pick the result is the held
        report of an earlier period, if one is due. Repeating a `key` returns what it returned before, at no
        cost. Raises BudgetExhausted, and spends nothing, when a budget cannot pay.
        """
        return self._send(self._protocol.encode([lat], [lon]), day, key)

    def answer(self, value: Any, day: date | str, key: Key | None = None) -> Report | None:
        """As `report`, for a label, a number, a collection of ticked labels, or a place.

        A place is `(lat, lon)`, an H3 id or a district's name. A question with several parts takes one value
        for each, in order or in a dict by part name.
        """
        return self._send(_encode_answer(self._protocol, value), day, key)

    def due(self, keep: Callable[[Report], object] | None = None) -> list[Report]:
        """Hands over the held reports whose period has ended, each once.

        `keep` is called with each before the device forgets it, so that a crash in between loses none.
        """
        with self._transaction() as state:
            reading = self._reading()
            if reading < EARLIEST_SET_CLOCK:
                return []
            report = state.due(self._protocol.id, state.read_clock(reading))
            if report is None:
                return []
            if keep is None:
                state.release(self._protocol.id, report)
        if keep is not None:
            keep(self._signed(report))
            with self._transaction() as state:
                state.release(self._protocol.id, report)
        return [self._signed(report)]

    def discard_held(self) -> None:
        """Forgets a held report without sending it, as when a user opts out. No budget is restored."""
        with self._transaction() as state:
            if held := state.held(self._protocol.id):
                state.release(self._protocol.id, held.report)

    def spent(self) -> float:
        """The epsilon that this device has ever spent, under all protocols."""
        with self._file.transaction() as state:
            return float(state.spent())

    def balances(self) -> list[Balance]:
        """For each budget: `protocol_id`, `budget`, `budget_days`, and its `spent` and `remaining` now."""
        with self._file.transaction() as state:
            now = state.timeline().moment(self._reading())
            return [window.balance for window in state.windows(now.time)]

    def remaining(self) -> float:
        """The most that every budget can still pay now; infinite when there is no budget."""
        return min((balance.remaining for balance in self.balances()), default=float("inf"))

    def _send(self, truth: NDArray[Any], day: date | str, key: Key | None) -> Report | None:
        protocol, key_hash = self._protocol, _hash_key(key)
        local_day = day_number(_local_date(day, protocol.calendar))
        refusal = None
        with self._transaction() as state:
            if key_hash is not None and (reply := state.reply(protocol.id, key_hash)) is not None:
                report = json.loads(reply)
            elif (reading := self._reading()) < EARLIEST_SET_CLOCK:
                report = None
            else:
                now = state.read_clock(reading)
                try:
                    report = Call(protocol, state, now, truth, local_day).reply()
                except BudgetExhausted as error:
                    refusal = error  # raised after the commit, or a clock that came back would stay unnoticed
                else:
                    state.advance(now)
                    if key_hash is not None:
                        state.store_reply(protocol.id, key_hash, compact_json(report), now.time)
        if refusal is not None:
            raise refusal
        # The spend is on disk by now, so the report may leave.
        return None if report is None else self._signed(report)

    def _signed(self, report: Report) -> Report:
        return report | ({} if self._device_id is None else {"device_id": self._device_id})

    @contextmanager
    def _transaction(self) -> Iterator[Ledger]:
        with self._file.transaction() as state:
            if state.fingerprint(self._protocol.id) != self._protocol.fingerprint:
                raise self._file.damaged("it was replaced while in use")
            yield state

    def _reading(self) -> int:
        reading = self._clock()
        with suppress(TypeError, ValueError, OverflowError, OSError):
            moment = reading if isinstance(reading, datetime) else datetime.fromtimestamp(reading, UTC)
            if moment.year < 9999:  # so that its period has an end
                return time_of(moment)
        raise InvalidInput(
            f"The clock returned {reading!r}. It must return seconds since 1970, "
            "or a datetime with a time zone."
        )


def _encode_answer(protocol: Protocol, value: Any) -> NDArray[Any]:
    names = list(protocol.part_names)
    if isinstance(value, Mapping):
        values = [value[name] for name in names] if set(value) == set(names) else []
    elif len(names) == 1:
        values = [value]
    else:
        values = list(value) if isinstance(value, tuple | list) else []
    if len(values) != len(names):
        raise InvalidInput(
            f"Protocol {protocol.id} needs one value for each of {', '.join(names)}, "
            "as a tuple in that order or a dict with those keys."
        )
    parts: list[Any] = []
    for alphabet, part in zip(protocol.alphabets, values, strict=True):
        several = isinstance(part, Iterable) and not isinstance(part, str | bytes)
        if protocol.max_ticks is not None:
            parts.append([list(part) if several else [part]])
        elif not several:
            parts.append([part])
        elif alphabet.is_map and isinstance(part, tuple | list) and len(part) == 2:
            parts.append(([part[0]], [part[1]]))
        else:
            expected = "a cell or (lat, lon)" if alphabet.is_map else "a single value"
            raise InvalidInput(f"The answer for {alphabet.id} must be {expected}.")
    return protocol.encode_answers(*parts)


def _local_date(day: object, calendar: Calendar) -> date:
    """An instant is taken on its date in the protocol's zone. A plain date is already local."""
    with suppress(ValueError, OverflowError):
        if isinstance(day, datetime):
            if day.tzinfo is not None:
                return calendar.date_of(day)
        elif isinstance(day, date):
            return day
        elif isinstance(day, str):
            return date.fromisoformat(day)
    raise InvalidInput("day must be a date, text such as 2026-03-02, or a datetime with a time zone.")


def _hash_key(key: object) -> str | None:
    """Only the hash is kept, since an app may build its keys from anything."""
    if key is None:
        return None
    if not isinstance(key, Key) or isinstance(key, bool) or key == "":
        raise InvalidInput("key must be text that is not empty, an integer or a UUID.")
    return hashlib.sha256(str(key).encode(errors="surrogatepass")).hexdigest()
