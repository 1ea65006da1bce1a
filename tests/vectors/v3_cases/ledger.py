"""Scripts for one device, as in v2, with local periods, held reports and wrong clocks."""

from v2_cases.ledger import EXHAUSTED, NONE, REPORT, cap, protocol
from v2_cases.ledger import step as usual_step
from v2_cases.protocols import CROWD

NEW_YORK = {"time_zone": "America/New_York"}
PICKED = {"pick": "random", **cap(1, "week")}


def step(clock, result, spent, remaining=None, year=2026, **call):
    made = usual_step(clock, result, spent, remaining, **{"day": f"{year}-{clock[:5]}"} | call)
    return made | {"clock": f"{year}{made['clock'][4:]}"}


def due(clock, result, spent, remaining=None, **more):
    return step(clock, result, spent, remaining, call="due", answer=None, day=None, **more)


SCRIPTS = {
    "a day ends at local midnight, on both sides of a change of the clocks": (
        [protocol(**cap(1, "day"), **NEW_YORK)],
        step("03-08T04:59:59.999", REPORT, 1, day="2026-03-07"),
        step("03-08T05", REPORT, 2),
        step("03-09T03:59:59.999", NONE, 2),
        step("03-09T04", REPORT, 3),
        step("11-01T04", REPORT, 4),
        step("11-02T04:59:59.999", NONE, 4),
        step("11-02T05", REPORT, 5),
    ),
    "a week starts on the protocol's weekday": (
        [protocol(**cap(1, "week"), week_start="sunday")],
        step("02-28", REPORT, 1),
        step("03-01", REPORT, 2),
        step("03-02", NONE, 2),
        step("03-08", REPORT, 3),
    ),
    "an envelope carries the first day of the local week": (
        [protocol(epsilon=8, crowd=CROWD, report_period="week", week_start="saturday", **NEW_YORK)],
        step("03-07T04", REPORT, 8, day="2026-03-06", dated=["2026-02-28"]),
        step("03-07T05", REPORT, 16, dated=["2026-03-07"]),
    ),
    "a random pick is paid for once, and is due once its local period has ended": (
        [protocol(**PICKED, **NEW_YORK)],
        step("03-03T12", NONE, 1),
        step("03-05T12", NONE, 1, answer="bus"),
        due("03-09T03:59:59.999", NONE, 1),
        due("03-09T04", REPORT, 1, dated=["2026-03-03", "2026-03-05"]),
        due("03-09T04", NONE, 1),
        step("03-09T12", NONE, 2),
    ),
    "the next answer hands a held report over, and its key gives that again": (
        [protocol(**PICKED)],
        step("03-03", NONE, 1, key="a"),
        step("03-04", NONE, 1, day="2026-02-03"),
        step("03-17", REPORT, 2, key="b", dated=["2026-03-03"]),
        step("03-18", REPORT, 2, key="b", repeats=2),
        step("03-24", NONE, 2, key="a"),
        due("03-24", REPORT, 2, dated=["2026-03-17"]),
    ),
    "a held report does not wait for the budget": (
        [protocol(budget=1, budget_days=30, **PICKED)],
        step("03-03", NONE, 1, 0),
        step("03-04", NONE, 1, 0),
        step("03-10", REPORT, 1, 0, dated=["2026-03-03", "2026-03-04"]),
        step("03-10", EXHAUSTED, 1, 0),
        due("03-17", NONE, 1, 0),
    ),
    "a random pick pays for at most one stored answer a period": (
        [protocol(memo_epsilon=4, **PICKED)],
        step("03-02", NONE, 4),
        step("03-09", REPORT, 4, dated=["2026-03-02"]),
        step("03-16", REPORT, 8, answer="bus", dated=["2026-03-09"]),
        *(step("03-17", NONE, 8, answer=answer) for answer in ("bike", "7", "walk", "bus", "bike", "7")),
    ),
    "a clock that was never set sends, spends and remembers nothing": (
        [protocol(budget=9, budget_days=1, **cap(1, "day"))],
        step("01-03", NONE, 0, 9, year=1970, key="a"),
        step("01-01", NONE, 0, 9, year=2001, day="2026-03-02"),
        step("03-02", REPORT, 1, 8, key="a"),
        step("01-03", NONE, 1, 8, year=1970),
        step("03-03", REPORT, 2, 8),
    ),
    "after a clock has been ten years ahead, reports resume the next day": (
        [protocol(**cap(1, "day"))],
        step("03-02T09", REPORT, 1),
        step("03-02T10", REPORT, 2, year=2036),
        step("03-03T09", REPORT, 3),
        step("03-03T10", NONE, 3),
        step("03-04T08", REPORT, 4),
    ),
    "so they do after a jump of a few days": (
        [protocol(**cap(1, "day"))],
        step("03-02T09", REPORT, 1),
        step("03-07T10", REPORT, 2),
        step("03-02T11", NONE, 2),
        step("03-03T09", REPORT, 3),
    ),
    "and when the very first reading was the wrong one": (
        [protocol(**cap(1, "day"))],
        step("03-02T10", REPORT, 1, year=2036),
        step("03-02T11", NONE, 1),
        step("03-03T09", REPORT, 2),
    ),
    "a budget refills one window after the clock has come back": (
        [protocol(budget=1, budget_days=7)],
        step("03-02", REPORT, 1, 0),
        step("03-02", REPORT, 2, 0, year=2036),
        step("03-03", EXHAUSTED, 2, 0),
        step("03-09T23", EXHAUSTED, 2, 0),
        step("03-10", REPORT, 3, 0),
    ),
    "a clock that flips between two settings has one allowance": (
        [protocol(**cap(1, "day"))],
        step("03-02T09", REPORT, 1),
        step("03-02T09", REPORT, 2, year=2036),
        step("03-02T09", NONE, 2, day="2026-01-01"),
        step("03-02T09", NONE, 2, year=2036, day="2026-01-02"),
        step("03-03T09", REPORT, 3),
        step("03-03T09", NONE, 3, year=2036),
        step("03-04T09", REPORT, 4, year=2036),
        step("03-04T09", NONE, 4),
    ),
    "a key is honoured for 35 days": (
        [protocol()],
        step("03-02", REPORT, 1, key="a"),
        step("04-06", REPORT, 2, key="b"),
        step("04-06", REPORT, 2, key="a", repeats=0),
    ),
}


def ledger():
    for name, (protocols, *steps) in SCRIPTS.items():
        yield {"name": name, "protocols": protocols, "steps": steps}
