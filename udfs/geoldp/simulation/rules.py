"""The rules of `geoldp.Device` (report cap, budget, sampling, stored answers) for many devices at once.

Each user is a device with a new state file, whose clock shows the time of each check-in.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from geoldp.device.budget import Budget, period_start, price
from geoldp.device.protocol import Protocol

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
ROWS_A_STEP = 100_000


class Fate(IntEnum):
    SENT = 0
    SAMPLED_OUT = 1
    OVER_CAP = 2
    OVER_BUDGET = 3


@dataclass(frozen=True)
class Decisions:
    """For each check-in, what became of it and whether its device paid for it."""

    fates: NDArray[np.int8]
    paid: Flags


def needs_users(protocol: Protocol) -> bool:
    return any(rule is not None for rule in (protocol.max_reports, protocol.budget, protocol.memo_epsilon))


def decide(protocol: Protocol, users: Integers, times: Integers, places: Integers, coins: Flags) -> Decisions:
    """`places` are equal where two check-ins share a stored answer. `coins` are true for taking part."""
    fates = np.where(coins, Fate.SENT, Fate.SAMPLED_OUT).astype(np.int8)
    if not needs_users(protocol):
        return Decisions(fates, coins)

    order = _by_user_and_time(users, times)
    users, times, places, coins = users[order], times[order], places[order], coins[order]
    cap, budget = protocol.max_reports or len(order), Budget.of(protocol)
    periods = period_start(times, protocol.report_period) if protocol.report_period else np.zeros_like(times)
    cap_groups = np.cumsum(_starts(users) | _starts(periods), dtype=np.int64)
    if budget is None:
        sorted_fates = np.where(_rank(cap_groups) < cap, fates[order], Fate.OVER_CAP).astype(np.int8)
    else:
        allowed = budget.epsilon // Fraction(price(protocol))
        rows = _rows(users, cap_groups, times, places, coins)
        sorted_fates = np.fromiter(_under_budget(rows, cap, allowed, budget.window), np.int8, len(order))

    sent = np.flatnonzero(sorted_fates == Fate.SENT)
    if protocol.memo_epsilon is not None:
        sent = sent[np.unique(places[sent], return_index=True)[1]]  # only a first visit is paid for
    paid = np.zeros(len(order), dtype=np.bool_)
    paid[order[sent]] = True
    fates[order] = sorted_fates
    return Decisions(fates, paid)


def _under_budget(rows: Iterator[tuple[int, ...]], cap: int, allowed: int, window: int) -> Iterator[int]:
    """One pass over plain integers. Each refusal changes what later check-ins get, so arrays do not help."""
    sent, sampled_out, over_cap, over_budget = map(int, Fate)
    current_user = current_group = None
    used = 0
    spends: deque[int] = deque()
    stored: set[int] = set()
    for user, group, time, place, coin in rows:
        if group != current_group:
            current_group, used = group, 0
            if user != current_user:
                current_user = user
                spends.clear()
                stored.clear()
        if used == cap:
            yield over_cap
            continue
        is_new = place not in stored
        if is_new:
            while spends and spends[0] <= time - window:
                spends.popleft()
            if len(spends) >= allowed:
                yield over_budget
                continue
        used += 1
        if coin and is_new:
            spends.append(time)
            stored.add(place)
        yield sent if coin else sampled_out


def _by_user_and_time(users: Integers, times: Integers) -> Integers:
    """As np.lexsort, with ties in input order, but by a plain sort of one key, which is much faster."""
    n = len(times)
    by_time = np.argsort(times, kind="stable")
    keys: Integers = np.sort(users[by_time] * n + np.arange(n))
    return by_time[keys % n]


def _rows(*columns: Integers | Flags) -> Iterator[tuple[int, ...]]:
    for start in range(0, len(columns[0]), ROWS_A_STEP):
        yield from zip(*(column[start : start + ROWS_A_STEP].tolist() for column in columns), strict=True)


def _starts(values: Integers) -> Flags:
    starts = np.ones(len(values), dtype=np.bool_)
    starts[1:] = values[1:] != values[:-1]
    return starts


def _rank(groups: Integers) -> Integers:
    """Each row's position within its run of equal values."""
    positions = np.arange(len(groups))
    return positions - np.maximum.accumulate(np.where(_starts(groups), positions, 0))
