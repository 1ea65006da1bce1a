import math
import tracemalloc
from contextlib import suppress
from datetime import UTC
from types import SimpleNamespace

import h3
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.stats import binomtest, spearmanr

from geoldp import Alphabet, BudgetExhausted, InvalidInput
from geoldp.device.calendar import MICROSECONDS_A_DAY
from geoldp.device.defaults import new_protocol
from geoldp.device.device import Device
from geoldp.device.randomness import RandomSource
from geoldp.simulation import reports
from geoldp.simulation.reports import simulate
from geoldp.simulation.rules import Fate, decide
from geoldp.simulation.summary import most_in_a_window
from support.devices import LETTERS, NO_CAP, Clock, protocol
from support.real_data import real_file

START = np.datetime64("2026-01-20", "us")


def drawn(simulation, n_users=0):
    ids = pa.array(np.arange(n_users)) if n_users else None
    return pa.concat_tables(simulation.batches(ids)).drop_columns("report_id").to_pandas()


def on_one_day(n):
    return np.full(n, START)


@pytest.mark.parametrize(
    "settings",
    [
        {"max_reports": 2, "report_period": "week", "sample_rate": 0.6},
        {"max_reports": 1, "report_period": "week", "time_zone": "Pacific/Auckland", "week_start": "sunday"},
        {"epsilon": 0.1, "budget": 0.3, "budget_days": 5},
        {"budget": 3.5, "budget_days": 7, "max_reports": 1, "report_period": "day", "sample_rate": 0.6},
        {"memo_epsilon": 1, "max_reports": 9, "report_period": "month", "sample_rate": 0.6},
        {"memo_epsilon": 2, "budget": 4, "budget_days": 10, "max_reports": 3, "sample_rate": 0.6},
    ],
)
def test_the_rules_are_those_of_real_devices(tmp_path, monkeypatch, settings):
    asked, n, random = protocol(mechanism="grr", **settings), 200, np.random.default_rng(1)
    users, cells = random.integers(4, size=n), random.integers(6, size=n)
    # Whole half days, so that check-ins tie and fall on the very edges of periods and windows.
    times = START + random.integers(70, size=n) * np.timedelta64(12, "h")
    coins = random.random(n) < asked.sample_rate
    places = users * 6 + cells if asked.memo_epsilon else np.arange(n)
    decisions = decide(asked, users, times.view(np.int64), places, coins)

    source, toss = RandomSource.seeded(1), SimpleNamespace(row=None, happened=False)
    fair = source.bernoulli

    def given_coin(probability, count):
        if probability != asked.sample_rate:
            return fair(probability, count)
        toss.happened = True
        return coins[[toss.row]]

    monkeypatch.setattr(source, "bernoulli", given_coin)
    monkeypatch.setattr(RandomSource, "secure", lambda: source)
    clock = Clock()
    devices = [Device(asked, tmp_path / str(user), clock=clock) for user in range(4)]
    fates, paid = np.empty(n, int), np.empty(n, bool)
    for row in np.argsort(times, kind="stable"):
        toss.row, toss.happened, clock.now = row, False, times[row].item().replace(tzinfo=UTC)
        device = devices[users[row]]
        before = device.spent()
        try:
            report = device.answer(LETTERS.cells[cells[row]], clock.now)
            fates[row] = Fate.SENT if report else Fate.SAMPLED_OUT if toss.happened else Fate.OVER_CAP
        except BudgetExhausted:
            fates[row] = Fate.OVER_BUDGET
        paid[row] = device.spent() > before
    assert decisions.fates.tolist() == fates.tolist()
    assert decisions.paid.tolist() == paid.tolist()
    rules = ("sample_rate", "max_reports", "budget")
    assert len(set(fates)) == 1 + sum(rule in settings for rule in rules)


@pytest.mark.parametrize(
    "settings",
    [
        {"time_zone": "Pacific/Auckland"},
        {"budget": 40, "budget_days": 20, "sample_rate": 0.6},
        {"memo_epsilon": 20, "budget": 40, "budget_days": 20},
    ],
)
def test_the_random_pick_is_that_of_real_devices(tmp_path, monkeypatch, settings):
    asked = protocol(
        mechanism="grr", epsilon=20, max_reports=1, report_period="week", pick="random", **settings
    )
    n, random = 120, np.random.default_rng(1)
    cells, lots, coins = (
        random.integers(6, size=n),
        random.permutation(n),
        random.random(n) < asked.sample_rate,
    )
    times = START + np.sort(random.integers(200, size=n)) * np.timedelta64(12, "h")
    places = cells if asked.memo_epsilon else np.arange(n)
    decisions = decide(asked, np.zeros(n, int), times.view(np.int64), places, coins, lots)

    source, now = RandomSource.seeded(1), SimpleNamespace(row=None, held=None)

    def replaces(*_):
        is_lower = lots[now.row] < lots[now.held]
        now.held = now.row if is_lower else now.held
        return [int(not is_lower)]

    def given_coin(probability, count):
        return coins[[now.row]] if probability == asked.sample_rate else np.ones(count, bool)

    def truthful(self, cell, source):
        now.held = now.row
        return cell

    monkeypatch.setattr(source, "below", replaces)
    monkeypatch.setattr(source, "bernoulli", given_coin)
    monkeypatch.setattr(RandomSource, "secure", lambda: source)
    for name in ("randomize", "memoize", "replay"):
        monkeypatch.setattr(type(asked), name, truthful)
    clock, sent, paid = Clock(), [], []
    device = Device(asked, tmp_path / "state", clock=clock)
    for now.row in range(n):
        clock.now, before = times[now.row].item().replace(tzinfo=UTC), device.spent()
        sent += [now.held for _ in device.due()]
        with suppress(BudgetExhausted):
            device.answer(LETTERS.cells[cells[now.row]], clock.now)
        paid.append(device.spent() > before)
    clock.advance(days=7)
    sent += [now.held for _ in device.due()]
    assert np.flatnonzero(decisions.fates == Fate.SENT).tolist() == sent
    assert decisions.paid.tolist() == paid
    assert len(sent) > 5


def test_in_new_york_the_defaults_bound_each_user_and_give_fair_weekdays():
    """A share's standard error is 0.2 points, so there are next to no false alarms."""
    checkins = pd.read_parquet(real_file("gowalla_nyc.parquet"))
    city = Alphabet.from_h3("city", h3.grid_disk(h3.latlng_to_cell(40.75, -73.98, 8), 10))
    times = checkins.checked_in_at.to_numpy("datetime64[us]")
    local = pd.DatetimeIndex(times, tz="UTC").tz_convert("America/New_York").tz_localize(None)
    weekdays = local.weekday.to_numpy()
    weights = 1 / checkins.groupby([checkins.user_id, local.to_period("W")]).lat.transform("size")
    fair = np.bincount(weekdays, weights) / weights.sum()
    parts = [city, Alphabet.from_labels("weekday", list("1234567"))]
    answers = city.encode_points(checkins.lat, checkins.lon) * 7 + weekdays
    for pick, is_fair in [(None, True), ("first", False)]:
        asked = new_protocol("p", parts, epsilon=4, time_zone="America/New_York", pick=pick)
        simulation = simulate(asked, answers, times, checkins.user_id, RandomSource.seeded(1))
        truth, paid = simulation.truth().to_pandas(), simulation.decisions.paid
        shares = np.bincount(truth.cell_index % 7, truth.true_count) / truth.true_count.sum()
        assert (np.abs(shares - fair).max() < 0.02) == is_fair
        assert (
            most_in_a_window(simulation.users[paid], simulation.times[paid], 366 * MICROSECONDS_A_DAY) <= 54
        )


def test_without_users_each_row_is_a_device_and_a_plain_date_is_local():
    asked = protocol(max_reports=1, report_period="week", time_zone="America/New_York")
    for unit, day in [("D", "2026-01-20"), ("us", "2026-01-19")]:
        truth = simulate(asked, [0, 0], on_one_day(2).astype(f"datetime64[{unit}]")).truth()
        assert [(str(row["report_date"]), row["true_count"]) for row in truth.to_pylist()] == [(day, 2)]


@pytest.mark.parametrize("mechanism", ["grr", "oue"])
def test_each_device_keeps_one_stored_answer_a_cell_across_batches(monkeypatch, mechanism):
    monkeypatch.setattr(reports, "ROWS_A_BATCH", 7)
    asked = protocol(
        "p", [Alphabet.from_edges("n", range(300))], mechanism=mechanism, memo_epsilon=1, **NO_CAP
    )
    users, cells = np.repeat(np.arange(10), 30), np.tile([0, 1, 2], 100)
    times = START + cells * np.timedelta64(1, "D")
    sent = drawn(simulate(asked, cells, times, users, RandomSource.seeded(1)), 10)
    payloads = sent[asked.mechanism.payload].map(lambda payload: np.asarray(payload).tobytes())
    assert payloads.groupby([sent.device_id, sent.report_date]).nunique().tolist() == [1] * 30
    assert payloads.nunique() > 25


@pytest.mark.parametrize(("memo", "is_protected"), [({"memo_epsilon": 1.5}, True), ({}, False)])
def test_a_thousand_linked_reports_reveal_no_more_than_the_memo_epsilon(memo, is_protected):
    """The best guess is a device's commonest report. Without memoization it is always right.

    False alarms: one in a thousand.
    """
    asked, n_users = protocol(mechanism="grr", **memo, **NO_CAP), 400
    users = np.repeat(np.arange(n_users), 1000)
    sent = drawn(
        simulate(asked, np.zeros_like(users), on_one_day(len(users)), users, RandomSource.seeded(1)), n_users
    )
    guesses = (
        np.bincount(sent.device_id * 6 + sent.value, minlength=n_users * 6).reshape(-1, 6).argmax(axis=1)
    )
    allowed = math.exp(1.5) / (math.exp(1.5) + 5)
    assert (binomtest(int((guesses == 0).sum()), n_users, allowed).pvalue > 0.001) == is_protected


@pytest.mark.parametrize("memo", [{}, {"memo_epsilon": 4, "max_reports": 20}])
def test_no_real_user_passes_the_budget(memo):
    checkins = pd.read_parquet(real_file("gowalla_nyc.parquet"))
    city = Alphabet.from_h3("city", h3.grid_disk(h3.latlng_to_cell(40.75, -73.98, 8), 10))
    asked = protocol("p", [city], mechanism="grr", epsilon=2, budget=20, budget_days=30, **memo)
    checkins["cell"] = asked.encode(checkins.lat, checkins.lon)
    checkins["time"] = checkins.checked_in_at.to_numpy("datetime64[us]")
    simulation = simulate(asked, checkins.cell, checkins.time, checkins.user_id, RandomSource.seeded(1))
    sent = checkins[simulation.decisions.fates == Fate.SENT].sort_values("time", kind="stable")
    spends = sent.drop_duplicates(["user_id", "cell"]) if memo else sent
    allowed = 5 if memo else 10
    by_user = spends.groupby("user_id").time
    assert by_user.diff(allowed).min() >= pd.Timedelta(days=30)
    assert by_user.diff(allowed - 1).min() < pd.Timedelta(days=30)
    assert simulation.count(Fate.OVER_BUDGET) > 1000


def test_truth_counts_what_reached_the_sampling_coin():
    asked = protocol(sample_rate=0.01, max_reports=2, report_period="day")
    times = START + np.array([3, 1, 2, 30]) * np.timedelta64(1, "h")
    truth = simulate(asked, [0, 4, 4, 1], times, [0, 0, 0, 0], RandomSource.seeded(1)).truth()
    rows = [(str(row["report_date"]), row["cell_index"], row["true_count"]) for row in truth.to_pylist()]
    assert rows == [("2026-01-20", 4, 2), ("2026-01-21", 1, 1)]


def test_the_order_of_the_output_says_nothing_of_the_input(monkeypatch):
    """False alarms: one in a thousand."""
    monkeypatch.setattr(reports, "ROWS_A_BATCH", 100)
    users = np.arange(2000)
    sent = drawn(simulate(protocol(), users % 6, on_one_day(2000), users, RandomSource.seeded(1)), 2000)
    assert sorted(sent.device_id) == users.tolist()
    assert spearmanr(sent.device_id, users).pvalue > 0.001


@pytest.mark.parametrize("settings", [{"mechanism": "oue", "memo_epsilon": 8}, {"max_ticks": 2}])
def test_memory_does_not_grow_with_reports_times_cells(monkeypatch, settings):
    monkeypatch.setattr(reports, "BITS_A_BATCH", 100_000)
    n, d = 2000, 10_000
    asked = protocol("p", [Alphabet.from_edges("n", range(d - 1))], epsilon=8, **settings)
    answers = np.zeros((n, d), bool) if asked.max_ticks else np.arange(n)
    simulation = simulate(asked, answers, on_one_day(n), np.arange(n), RandomSource.seeded(1))
    tracemalloc.start()
    n_sent = sum(batch.num_rows for batch in simulation.batches())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert n_sent == n
    assert peak < n * d / 8


def test_the_busiest_window_is_that_of_a_search():
    random = np.random.default_rng(1)
    for days in range(1, 20):
        users, times = random.integers(3, size=30), random.integers(15, size=30) * MICROSECONDS_A_DAY
        window = days * MICROSECONDS_A_DAY
        gaps = times - times[:, None]
        together = (users == users[:, None]) & (gaps >= 0) & (gaps < window)
        assert most_in_a_window(users, times, window) == together.sum(axis=1).max()


@pytest.mark.parametrize(
    ("settings", "answers", "times", "users"),
    [
        ({}, [0, 1], [START], None),
        ({}, [0], ["NaT"], None),
        ({}, [0], [START], [0, 1]),
        ({}, [6], [START], None),
        ({"memo_epsilon": 1}, [-1], [START], [0]),
    ],
)
def test_arrays_that_do_not_fit_are_refused(settings, answers, times, users):
    with pytest.raises(InvalidInput):
        simulate(protocol(**settings), answers, times, users)
