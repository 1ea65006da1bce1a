"""Scripts for one device: what each call gives, and what is spent and left after it."""

import json

from geoldp import Protocol
from v2_cases.protocols import CROWD, MODES

REPORT, NONE, EXHAUSTED, INVALID = "report", "none", "budget_exhausted", "invalid_input"


def protocol(id="p", **options):
    return json.loads(Protocol.create(id, [MODES], **{"mechanism": "grr", "epsilon": 1} | options).to_json())


def step(clock, result, spent, remaining=None, **call):
    """`clock` is in 2026 and UTC. The answer is `walk` and the day is the clock's, unless they are given."""
    usual = {"protocol": 0, "answer": "walk", "day": f"2026-{clock[:5]}", "key": None}
    instant = f"2026-{clock}{'00-00T00:00:00.000Z'[len(clock) :]}"
    return {"clock": instant} | usual | call | {"result": result, "spent": spent, "remaining": remaining}


def cap(reports, period):
    return {"max_reports": reports, "report_period": period}


SCRIPTS = {
    "three reports at 0.1 fit a budget of 0.3, and the window slides": (
        [protocol(epsilon=0.1, budget=0.3, budget_days=2)],
        step("03-02T12", REPORT, 0.1, 0.2),
        step("03-03", REPORT, 0.2, 0.1),
        step("03-03", REPORT, 0.3, 0),
        step("03-04T11:59:59.999", EXHAUSTED, 0.3, 0),
        step("03-04T12", REPORT, 0.4, 0),
        step("03-05", REPORT, 0.5, 0.1),
    ),
    "neither the day nor a clock set back refills a budget": (
        [protocol(budget=2, budget_days=1)],
        step("03-10", REPORT, 1, 1),
        step("03-01", REPORT, 2, 0),
        step("03-05", EXHAUSTED, 2, 0, day="2027-01-01"),
        step("03-10T23", EXHAUSTED, 2, 0),
        step("03-11", REPORT, 3, 1),
    ),
    "a clock set forward refills once, and then stands still": (
        [protocol(budget=1, budget_days=1)],
        step("03-02", REPORT, 1, 0),
        step("12-01", REPORT, 2, 0),
        step("03-04", EXHAUSTED, 2, 0),
        step("12-02", REPORT, 3, 0),
    ),
    "a day's cap is by UTC": (
        [protocol(**cap(2, "day"))],
        step("03-02", REPORT, 1),
        step("03-02T12", REPORT, 2, answer="bus"),
        step("03-02T23:59:59.999", NONE, 2),
        step("03-03", REPORT, 3),
    ),
    "a week starts on Monday": (
        [protocol(**cap(1, "week"))],
        step("03-01T23:59:59.999", REPORT, 1),
        step("03-02", REPORT, 2),
        step("03-08T23:59:59.999", NONE, 2),
        step("03-09", REPORT, 3),
    ),
    "a month is the calendar's": (
        [protocol(**cap(1, "month"))],
        step("01-31", REPORT, 1),
        step("02-01", REPORT, 2),
        step("02-28T23", NONE, 2),
        step("03-01", REPORT, 3),
    ),
    "the cap holds for the clock's period and for the day's": (
        [protocol(**cap(1, "week"))],
        step("03-10", REPORT, 1, day="2026-03-03"),
        step("03-10", NONE, 1),
        step("03-03", NONE, 1, day="2026-02-03"),
        step("03-17", NONE, 1, day="2026-03-04"),
        step("03-17", REPORT, 2, day="2026-03-10"),
    ),
    "the cap comes before the budget, and a refusal uses no slot, no key and no time": (
        [protocol(budget=1, budget_days=8, **cap(1, "week"))],
        step("03-02", REPORT, 1, 0),
        step("03-03", NONE, 1, 0),
        step("03-09", EXHAUSTED, 1, 0, key="a"),
        step("03-04", NONE, 1, 0, day="2026-03-09"),
        step("03-10", REPORT, 2, 0, key="a"),
    ),
    "a key gives what it gave before, whatever else is asked": (
        [protocol(budget=2, budget_days=30, **cap(1, "day")), protocol("q")],
        step("03-02", REPORT, 1, 1, key=41),
        step("03-02", NONE, 1, 1, key="late"),
        step("03-03", NONE, 1, 1, key="late"),
        step("03-03", REPORT, 1, 1, key="41", answer="bus", repeats=0),
        step("03-03", INVALID, 1, 1, key=41, answer="car"),
        step("03-03", INVALID, 1, 1, key=""),
        step("03-03", REPORT, 2, 0, key=41, protocol=1),
        step("03-04", REPORT, 2, 0, key=41, repeats=0),
    ),
    "a budget counts and limits every protocol, from the moment it is opened": (
        [
            protocol(),
            protocol("q", epsilon=0.5, budget=1.5, budget_days=7),
            protocol("r", budget=9, budget_days=1),
        ],
        step("03-02", REPORT, 1),
        step("03-03", REPORT, 2),
        step("03-03", EXHAUSTED, 2, 0, protocol=1),
        step("03-09", EXHAUSTED, 2, 0.5),
        step("03-09", EXHAUSTED, 2, 0.5, protocol=2),
        step("03-09", REPORT, 2.5, 0, protocol=1),
    ),
    "an id never takes another fingerprint": (
        [protocol(budget=1, budget_days=7), protocol(budget=100, budget_days=7)],
        step("03-02", REPORT, 1, 0),
        step("03-02", INVALID, 1, 0, protocol=1),
    ),
    "a stored answer is paid for once, and is free when the budget has run out": (
        [protocol(memo_epsilon=4, budget=8, budget_days=30, **cap(2, "day"))],
        step("03-02", REPORT, 4, 4),
        step("03-02", REPORT, 4, 4),
        step("03-02", NONE, 4, 4, answer="bike"),
        step("03-03", REPORT, 8, 0, answer="bike"),
        step("03-04", EXHAUSTED, 8, 0, answer="bus"),
        step("03-04", REPORT, 8, 0),
        step("12-01", REPORT, 8, 8),
    ),
    # Each of its two coins comes up once in a million runs.
    "a device that is sampled out uses a slot and spends nothing, but must be able to pay": (
        [protocol(sample_rate=1e-6, budget=1, budget_days=30, **cap(1, "day")), protocol("q")],
        step("03-02", NONE, 0, 1),
        step("03-02", REPORT, 1, 0, protocol=1),
        step("03-02", NONE, 1, 0),
        step("03-03", EXHAUSTED, 1, 0),
        step("04-03", NONE, 1, 1),
    ),
    "a shuffled protocol spends its local epsilon, and a key gives the same envelope": (
        [protocol(epsilon=8, crowd=CROWD, report_period="week", budget=16, budget_days=30)],
        step("03-04", REPORT, 8, 8, key="a"),
        step("03-05", NONE, 8, 8),
        step("03-09", REPORT, 8, 8, key="a", repeats=0),
        step("03-09", REPORT, 16, 0),
        step("03-16", EXHAUSTED, 16, 0),
    ),
}


def ledger():
    for name, (protocols, *steps) in SCRIPTS.items():
        yield {"name": name, "protocols": protocols, "steps": steps}
