"""Protocol files on both sides of every rule. A rule's name is the one in docs/reference/porting.md."""

import json
import math

from v2_cases.protocols import CROWD, signed

H3_CELL, H3_PARENT, H3_OTHER = "8828308281fffff", "872830828ffffff", "881fb46625fffff"
SQUARE = "0 0 10 0 0 10 -10 0 0 -10"
SHUFFLED = {
    "format_version": 2,
    "epsilon": "8",
    "max_reports": "1",
    "report_period": "day",
    **{name: str(value) for name, value in CROWD.columns.items()},
    "crowd_delta": "0.000001",
}
COINS = {"mechanism": "two_coin", "truth_probability": "0.5", "yes_probability": "0.5"}
ONE_BIT, TWO_BITS, THREE_BITS = (f"{n * math.log(3) + 1e-11:.11f}" for n in (1, 2, 3))
PGR = {"mechanism": "pgr", "prime": "2", "dimension": "2"}
CAP = {"max_reports": "1", "report_period": "week"}


def part(*cells, id="a", **more):
    return {"alphabet_id": id, "cells": list(cells), **more}


def file(*parts, **fields):
    """A valid file, but for the parts and fields given. None leaves a field out."""
    base = {"format_version": 1, "protocol_id": "p", "mechanism": "grr", "epsilon": "2"}
    given = {name: value for name, value in (base | fields).items() if value is not None}
    return signed(given | {"alphabets": list(parts) or [part("x", "y", "z")]})


def districts(*shapes, cells=("x", "other"), **fields):
    return file(part(*cells, shapes=list(shapes)), **{"format_version": 2} | fields)


def shuffled(**fields):
    return file(**SHUFFLED | fields)


def numbered(n):
    return part(*(f"c{i}" for i in range(n)))


TEXT = json.dumps(file())
REFUSED = {
    "json": {
        "empty": "",
        "cut short": TEXT[:-1],
        "a list": f"[{TEXT}]",
        "a trailing comma": TEXT[:-1] + ",}",
    },
    "version": {
        "absent": file(format_version=None),
        "in quotes": file(format_version="1"),
        "with a decimal point": file(format_version=1.0),
        "with an exponent": TEXT.replace('"format_version": 1', '"format_version": 1e0'),
        "true": file(format_version=True),
        "newer": file(format_version=3),
        "2 with nothing that needs it": file(format_version=2),
        "1 with shapes": districts(SQUARE, format_version=1),
        "1 with a crowd": shuffled(format_version=1),
    },
    "fields": {
        "an unknown one": file(max_places="3"),
        "__proto__": file() | {"__proto__": {}},
        "an unknown one in an alphabet": file(part("x", "y", weights=[1, 2])),
        "alphabets that are no list": file() | {"alphabets": part("x", "y")},
        "cells that are no list": file({"alphabet_id": "a", "cells": "xy"}),
        "an empty list of shapes": file(part("x", "other", shapes=[])),
        "null shapes": file(part("x", "other", shapes=None)),
    },
    "ids": {
        **{
            ascii(id): file(protocol_id=id)
            for id in [None, 7, "", "a b", "_a", "a\n", "\u00e9", "NULL", "a" * 65]
        },
        "an alphabet's": file(part("x", "y", id="a*b")),
    },
    "cells": {
        "only one": file(part("x")),
        **{
            ascii(cell)[:20]: file(part("x", cell))
            for cell in ["x", 7, "", " y", "y\u00a0", "y\nz", "y\x85z", "y\u2028z", "\ufeffy", "\ud83d"]
        },
        **{ascii(cell): file(part("x", cell)) for cell in ["e\u0301", "Null", "=1", "@y", "-y", "+1e3"]},
        "201 characters": file(part("x", "y" * 201)),
    },
    "hexagons": {
        "no other": file(part(H3_CELL, H3_OTHER)),
        "other comes first": file(part("other", H3_CELL)),
        "a label among them": file(part(H3_CELL, "home", "other")),
        "a damaged id among them": file(part(H3_CELL, "8828308281ffff0", "other")),
        "upper case": file(part(H3_CELL.upper(), "other")),
        "an id as an integer": file(part(H3_CELL, str(int(H3_OTHER, 16)), "other")),
        "a cell and its parent": file(part(H3_CELL, H3_PARENT, "other")),
    },
    "buckets": {
        "a gap": file(part("(-inf, 0)", "[1, inf)")),
        "no upper tail": file(part("(-inf, 0)", "[0, 1)")),
        "edges that fall": file(part("(-inf, 1)", "[1, 0)", "[0, inf)")),
        "the lower tail is not first": file(part("[0, inf)", "(-inf, 0)")),
        **{
            edge: file(part(f"(-inf, {edge})", f"[{edge}, inf)"))
            for edge in ["1.0", "1e3", "-0", "nan", "0x10"]
        },
    },
    "districts": {
        "no other": districts(SQUARE, cells=["x", "y"]),
        "a shape too many": districts(SQUARE, SQUARE),
        "a shape that is no text": districts(7),
        "an empty ring": districts(f"{SQUARE};"),
        "two edges": districts("0 0 10 10 -10 -10"),
        "an odd count": districts(f"{SQUARE} 0"),
        "an open ring": districts("0 0 10 0 0 10 -10 0"),
        **{f"the integer {text!r}": districts(text + SQUARE[1:]) for text in ["-0", "00", "+1", "0.0", "0 "]},
        "a step too long": districts("0 0 60000001 0 -1 1 -60000000 -1"),
        "past longitude 180": districts("1799999991" + SQUARE[1:]),
        "past the pole": districts("0 -900000001" + SQUARE[3:]),
        "a vertex that would wrap in 32 bits": districts("4294967296" + SQUARE[1:]),
    },
    "product": {
        "no alphabet": signed(file() | {"alphabets": []}),
        "five alphabets": file(*[part("x", "y")] * 5),
        "104,976 cells": file(*[numbered(18)] * 4),
        "one id for two lists": file(part("x", "y"), part("y", "x")),
        "ids that differ in case": file(part("x", "y"), part("x", "y", id="A")),
        "a repeat's name is taken": file(part("x", "y"), part("x", "y"), part("x", "y", id="a_2")),
    },
    "numbers": {
        repr(text): file(epsilon=text)
        for text in [2, "2.0", "02", "+2", ".5", "5e-1", " 2", "0.30000000000000001"]
    },
    "mechanism": {
        **{repr(name): file(mechanism=name) for name in [None, "auto", "GRR", "constructor"]},
        **{f"epsilon {text}": file(epsilon=text) for text in [None, "0.0009", "20.01", "-2"]},
        "another mechanism's parameter": file(subset_size="1"),
        "a parameter is missing": file(mechanism="subset"),
        **{f"subset_size {k}": file(mechanism="subset", subset_size=k) for k in ["0", "3", "1.5"]},
    },
    "pgr": {
        "epsilon over 7": file(**PGR, epsilon="7.01"),
        **{f"prime {m}": file(**PGR | {"prime": m}) for m in ["1", "9", "1009"]},
        "a dimension too many": file(**PGR | {"dimension": "3"}),
        "over a million points": file(*[numbered(11)] * 4, **PGR | {"prime": "101", "dimension": "4"}),
        "too costly to decode": file(*[numbered(17)] * 4, **PGR | {"prime": "47", "dimension": "4"}),
    },
    "coins": {
        "epsilon is just too small": file(**COINS, epsilon="2.1972245773"),
        "epsilon is too large": file(**COINS, epsilon="2.19722458"),
        "a certain coin": file(**COINS | {"truth_probability": "1"}),
        "yes_index 2": file(part("no", "yes"), **COINS, epsilon=ONE_BIT, yes_index="2"),
        "yes_index on three labels": file(**COINS, epsilon=ONE_BIT, yes_index="1"),
        "yes_index on buckets": file(part("(-inf, 0)", "[0, inf)"), **COINS, epsilon=ONE_BIT, yes_index="1"),
        "yes_index and max_ticks": file(
            part("no", "yes"), **COINS, epsilon=ONE_BIT, yes_index="1", max_ticks="2"
        ),
        "max_ticks 1": file(**COINS, epsilon=TWO_BITS, max_ticks="1"),
        "more ticks than cells": file(**COINS, epsilon=THREE_BITS, max_ticks="4"),
        "ticks on H3": file(part(H3_CELL, "other"), **COINS, epsilon=TWO_BITS, max_ticks="2"),
        "ticks on districts": districts(SQUARE, **COINS, epsilon=TWO_BITS, max_ticks="2"),
    },
    "sampling": {f"sample_rate {rate}": file(sample_rate=rate) for rate in ["0", "0.0000009", "1.01"]},
    "memo": {
        "below epsilon": file(memo_epsilon="1", **CAP),
        "over 20": file(memo_epsilon="21", **CAP),
        "no cap": file(memo_epsilon="4"),
        "under pgr": file(**PGR, memo_epsilon="4", **CAP),
    },
    "budget": {
        "no days": file(budget="4"),
        "only days": file(budget_days="4"),
        **{f"{days} days": file(budget="4", budget_days=days) for days in ["0", "1.5", "36601"]},
        **{f"budget {most}": file(budget=most, budget_days="1") for most in ["1.99", "1000001"]},
        "below memo_epsilon": file(budget="3", budget_days="1", memo_epsilon="4", **CAP),
    },
    "cap": {
        "no period": file(max_reports="1"),
        "only a period": file(report_period="day"),
        "a year": file(max_reports="1", report_period="year"),
        **{f"{n} reports": file(max_reports=n, report_period="day") for n in ["0", "1000001"]},
    },
    "crowd": {
        "one parameter is missing": shuffled(crowd_worst_year=None),
        "oue": shuffled(mechanism="oue"),
        "memoized": shuffled(memo_epsilon="9"),
        "two reports a day": shuffled(max_reports="2"),
        "by month": shuffled(report_period="month"),
        **{f"crowd_size {n}": shuffled(crowd_size=n) for n in ["1", "10000001"]},
        **{f"crowd_delta {delta}": shuffled(crowd_delta=delta) for delta in ["0.0000000000009", "0.011"]},
        "crowd_epsilon 0": shuffled(crowd_epsilon="0"),
        "crowd_epsilon over epsilon": shuffled(epsilon="0.9"),
        "a month under a week": shuffled(crowd_worst_month="2"),
        "a key in upper case": shuffled(public_key=CROWD.public_key.upper()),
        "a short key": shuffled(public_key=CROWD.public_key[2:]),
        "the key 0": shuffled(public_key="00" * 32),
        "the key 1": shuffled(public_key="01" + "00" * 31),
    },
    "fingerprint": {
        "absent": {name: value for name, value in file().items() if name != "fingerprint"},
        "a shape was moved": districts("1" + SQUARE[1:]) | {"fingerprint": districts(SQUARE)["fingerprint"]},
        "the key was replaced": shuffled() | {"public_key": "09" + "00" * 31},
        "a sample_rate of 1 was hashed": file(sample_rate="1"),
    },
}

ACCEPTED = {
    "labels": {
        "the plain file": TEXT,
        "a byte-order mark": "\ufeff" + TEXT,
        "null and empty parameters are unset": file() | {"budget": None, "crowd_size": ""},
        "a sample_rate of 1 is not hashed": file() | {"sample_rate": "1"},
        "ids that name a language's own things": file(
            part("__proto__", "x", id="toString"), protocol_id="constructor"
        ),
        "200 characters outside the basic plane": file(part("x", "\U0001f6b2" * 200)),
        "signed numbers": file(part("-1", "+2.5")),
        "15 hex digits that are no H3 id": file(part("800000000000000", "other")),
        "intervals with no lower tail": file(part("[0, 1)", "[1, inf)")),
        "the least and the most": file(
            epsilon="0.001", sample_rate="0.000001", budget="1000000", budget_days="36600"
        ),
        "two coins": file(**COINS, epsilon=TWO_BITS),
        "a single bit": file(part("no", "yes"), **COINS, epsilon=ONE_BIT, yes_index="1"),
        "every cell may be ticked": file(**COINS, epsilon=THREE_BITS, max_ticks="3"),
        "pgr at epsilon 7": file(**PGR, epsilon="7"),
        "a crowd": shuffled(),
    },
    "h3": {"one cell": file(part(H3_CELL, "other"))},
    "buckets": {
        "ticks on buckets": file(part("(-inf, 0)", "[0, inf)"), **COINS, epsilon=TWO_BITS, max_ticks="2")
    },
    "districts": {
        "named like an H3 cell": districts(SQUARE, cells=[H3_CELL, "other"]),
        "named like a bucket": districts(SQUARE, cells=["(-inf, 0)", "other"]),
        "the longest step": districts("0 0 60000000 0 0 1 -60000000 -1"),
    },
}


def files():
    for rule, cases in REFUSED.items():
        for why, content in cases.items():
            yield {"rule": rule, "why": why, "text": _text(content), "kinds": None}
    for kind, cases in ACCEPTED.items():
        for why, content in cases.items():
            yield {"why": why, "text": _text(content), "kinds": [kind]}


def _text(content):
    return content if isinstance(content, str) else json.dumps(content)
