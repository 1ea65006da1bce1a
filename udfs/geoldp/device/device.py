"""The client: turns one check-in or answer into one report, within the device's report cap and budgets."""

import hashlib
import json
import os
import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geoldp.device.budget import MICROSECONDS_A_DAY, Balance, Budget, period_start, price
from geoldp.device.crowd import first_day_of
from geoldp.device.errors import BudgetExhausted, InvalidInput
from geoldp.device.ledger import Ledger
from geoldp.device.protocol import Protocol
from geoldp.device.randomness import RandomSource
from geoldp.device.state import StateFile

Report = dict[str, Any]
Key = str | int | uuid.UUID
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Device:
    """Reports under one protocol. All of a device's protocols share one state file, and so one ledger.

    `clock` returns the time now, as `time.time` does or as a datetime with a time zone. Reports carry
    `device_id` only if one is given here.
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
        """The report of a check-in on the UTC date `day`, or None when over the cap or sampled out.

        Repeating a `key` returns what it returned before, at no cost. Raises BudgetExhausted, and changes
        nothing, when a budget cannot pay.
        """
        return self._send(self._protocol.encode([lat], [lon]), day, key)

    def answer(self, value: Any, day: date | str, key: Key | None = None) -> Report | None:
        """As `report`, for a label, a number, a collection of ticked labels, or a place.

        A place is `(lat, lon)`, an H3 id or a district's name. A question with several parts takes one value
        for each, in order or in a dict by part name.
        """
        return self._send(_encode_answer(self._protocol, value), day, key)

    def spent(self) -> float:
        """The epsilon that this device has ever spent, under all protocols."""
        with self._file.transaction() as state:
            return float(state.spent())

    def balances(self) -> list[Balance]:
        """Every budget that binds this device, with what has been spent in its current window."""
        with self._file.transaction() as state:
            return [
                Balance(
                    owner,
                    float(limit.epsilon),
                    limit.days,
                    float(spent),
                    _left(limit, spent),
                )
                for owner, limit, spent in _windows(state, self._now(state))
            ]

    def remaining(self) -> float:
        """The most that every budget can still pay now; infinite when there is no budget."""
        return min((balance.remaining for balance in self.balances()), default=float("inf"))

    def _send(self, truth: NDArray[Any], day: date | str, key: Key | None) -> Report | None:
        report_date, key_hash = _utc_date(day), _hash_key(key)
        protocol_id = self._protocol.id
        with self._file.transaction() as state:
            if state.fingerprint(protocol_id) != self._protocol.fingerprint:
                raise self._file.damaged("it was replaced while in use")
            reply = None if key_hash is None else state.reply(protocol_id, key_hash)
            if reply is None:
                reply = json.dumps(self._make_report(state, truth, report_date), separators=(",", ":"))
                if key_hash is not None:
                    state.store_reply(protocol_id, key_hash, reply)
        # The spend is on disk by now, so the report may leave.
        report: Report | None = json.loads(reply)
        if report is not None and self._device_id is not None:
            report["device_id"] = self._device_id
        return report

    def _make_report(self, state: Ledger, truth: NDArray[Any], day: date) -> Report | None:
        protocol, source = self._protocol, RandomSource.secure()
        now = self._now(state)
        state.raise_time(now)

        slots = _cap_slots(protocol, now, day)
        if any(state.slots_used(protocol.id, *slot) == protocol.max_reports for slot in slots):
            return None
        memo = None if protocol.memo_epsilon is None else state.memo(protocol.id, int(truth[0]))
        if memo is None:
            _check_budgets(state, protocol, now)
        for slot in slots:
            state.use_slot(protocol.id, *slot)
        if protocol.sample_rate < 1 and not source.bernoulli(protocol.sample_rate, 1)[0]:
            return None

        if memo is None:
            state.spend(protocol.id, now)
        if protocol.memo_epsilon is None:
            payload = _to_indices(protocol.randomize(truth, source))
        else:
            if memo is None:
                memo = _to_indices(protocol.memoize(truth, source))
                state.store_memo(protocol.id, int(truth[0]), memo)
            payload = _to_indices(protocol.replay(_from_indices(protocol, memo), source))
        return _as_report(protocol, payload, day)

    def _now(self, state: Ledger) -> int:
        """The clock's highest time so far, so that setting it back refills nothing."""
        reading = self._clock()
        try:
            moment = reading if isinstance(reading, datetime) else datetime.fromtimestamp(reading, UTC)
            now = (moment - EPOCH) // timedelta(microseconds=1)
        except (TypeError, ValueError, OverflowError, OSError):
            raise InvalidInput(
                f"The clock returned {reading!r}. It must return seconds since 1970, "
                "or a datetime with a time zone."
            ) from None
        return max(now, state.highest_time())


def _as_report(protocol: Protocol, payload: list[int], day: date) -> Report:
    if protocol.crowd is not None:
        # Anything that differed between the envelopes of a period would split the crowd.
        first_day = first_day_of(day, protocol.report_period)
        (sealed,) = protocol.seal(payload, first_day)
        return {"protocol_id": protocol.id, "report_date": first_day.isoformat(), "sealed": sealed}
    column = protocol.mechanism.payload
    return {
        "protocol_id": protocol.id,
        "report_date": day.isoformat(),
        column: payload[0] if column == "value" else payload,
        "report_id": str(uuid.uuid4()),
        "fingerprint": protocol.fingerprint,
    }


def _cap_slots(protocol: Protocol, now: int, day: date) -> list[tuple[str, int]]:
    """The clock's period bounds what the device sends, and the day's period what the server counts."""
    if protocol.report_period is None:
        return []
    times = {"clock": now, "report_date": (day - EPOCH.date()).days * MICROSECONDS_A_DAY}
    return [(name, int(period_start(moment, protocol.report_period))) for name, moment in times.items()]


def _windows(state: Ledger, now: int) -> list[tuple[str, Budget, Fraction]]:
    return [(owner, limit, state.spent(after=now - limit.window)) for owner, limit in state.budgets().items()]


def _left(limit: Budget, spent: Fraction) -> float:
    """Never below zero, though spend from before a budget was registered may exceed it."""
    return max(float(limit.epsilon - spent), 0.0)


def _check_budgets(state: Ledger, protocol: Protocol, now: int) -> None:
    cost = Fraction(price(protocol))
    for owner, limit, spent in _windows(state, now):
        if spent + cost > limit.epsilon:
            raise BudgetExhausted(
                f"This report costs {price(protocol)}, and the budget of protocol {owner} "
                f"({float(limit.epsilon):.12g} in any {limit.days}-day window) has "
                f"{_left(limit, spent):.12g} left. Nothing was spent."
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


def _utc_date(day: object) -> date:
    if isinstance(day, datetime):
        if day.tzinfo is not None:
            return day.astimezone(UTC).date()
    elif isinstance(day, date):
        return day
    elif isinstance(day, str):
        with suppress(ValueError):
            return date.fromisoformat(day)
    raise InvalidInput(
        f"day must be a UTC date, text such as 2026-03-02, or a datetime with a time zone, not {day!r}."
    )


def _hash_key(key: object) -> str | None:
    """Only the hash is kept, since an app may build its keys from anything."""
    if key is None:
        return None
    if not isinstance(key, Key) or isinstance(key, bool) or key == "":
        raise InvalidInput(f"key must be text that is not empty, an integer or a UUID, not {key!r}.")
    return hashlib.sha256(str(key).encode(errors="surrogatepass")).hexdigest()


def _to_indices(one_report: NDArray[Any]) -> list[int]:
    return [int(index) for index in (one_report if one_report.ndim == 1 else np.flatnonzero(one_report[0]))]


def _from_indices(protocol: Protocol, indices: list[int]) -> NDArray[Any]:
    if protocol.mechanism.payload == "value":
        return np.array(indices, dtype=np.int64)
    bits = np.zeros((1, protocol.size), dtype=np.bool_)
    bits[0, indices] = True
    return bits
