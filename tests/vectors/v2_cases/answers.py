"""Answers and their indices, days and their periods, and coins from raw bytes."""

import h3

from v2_cases.protocols import MIXED, ON_A_SEAM

RING, ENCLAVE, ISLE, OVERLAP, DATE_LINE, POLE, ABOVE, BELOW, DIAMOND, ELSEWHERE = range(10)
FINE = MIXED.cells[2]

# Places are (lat, lon).
ON_DISTRICTS = {
    "inside": ([0.5, 0.5], RING),
    "a district in a hole": ([1.2, 1.5], ENCLAVE),
    "the rest of the hole": ([1.8, 1.5], ELSEWHERE),
    "a hole's west border": ([1.8, 1], ELSEWHERE),
    "a hole's east border": ([1.8, 2], RING),
    "a hole's north border": ([2, 1.5], RING),
    "a shared border goes east": ([1, 3], ISLE),
    "one unit west of it": ([1, 2.9999999], RING),
    "rounded onto it": ([1, 2.99999996], ISLE),
    "a south-west corner": ([0, 0], RING),
    "a half rounds up, not away from zero": ([1, -0.00000005], RING),
    "just over a half rounds down": ([1, -0.00000006], ELSEWHERE),
    "a north border": ([3, 1], ELSEWHERE),
    "a second part": ([-10.5, -10.5], ISLE),
    "an overlap goes to the first": ([2.5, 2.5], RING),
    "beyond the overlap": ([4, 4], OVERLAP),
    "west of the antimeridian": ([10.5, 179.5], DATE_LINE),
    "longitude 180": ([10.5, 180], DATE_LINE),
    "longitude -180": ([10.5, -180], DATE_LINE),
    "the pole": ([90, 1], POLE),
    "a hair below a long slant": ([-74.0000002, 175.9999999], BELOW),
    "a hair above a long slant": ([-79.9999999, 170.0000001], ABOVE),
    "level with two vertices": ([1, 21], DIAMOND),
    "level with them, outside": ([1, 19], ELSEWHERE),
    "level with the lowest vertex": ([0, 20.5], ELSEWHERE),
    "a name": ("Enclave", ENCLAVE),
    "a name that is not in NFC": ("I\u0302le", ISLE),
    "other": ("other", ELSEWHERE),
    "a name in another case": ("ring", None),
    "an H3 id": ("881fb46625fffff", None),
    "latitude 95": ([95, 1], None),
    "three coordinates": ([1, 1, 1], None),
    "coordinates as text": (["0.5", "0.5"], None),
}
ON_HEXAGONS = {
    "the finest resolution decides, then its parents": (list(ON_A_SEAM), 0),
    "a fine cell": ([40.758, -73.9855], 2),
    "a pentagon": ([64.7, 10.5362], 3),
    "a listed id": (FINE, 2),
    "an id in upper case": (FINE.upper(), 2),
    "the digits of an id's integer": (str(int(FINE, 16)), 2),
    "a finer id": (h3.cell_to_center_child(FINE, 15), 2),
    "an id between the resolutions": (h3.cell_to_center_child(MIXED.cells[1], 8), 1),
    "an id that holds a listed cell": (h3.cell_to_parent(FINE, 8), None),
    "a coarse id that holds none": ("831fb4fffffffff", 4),
    "other": ("other", 4),
    "15 hex digits that are no id": ("800000000000000", None),
    "a coordinate that is true": ([True, 1], None),
    "a lone number": (40.758, None),
}
ON_BUCKETS = {
    "the lower tail": (-1e300, 0),
    "an edge": (-1.5e21, 1),
    "minus zero": (-0.0, 2),
    "a small edge": (1e-7, 3),
    "the float below an edge": (0.09999999999999999, 3),
    "a number as text": ("1", None),
    "true": (True, None),
}
TICKED = {
    "none": ([], []),
    "out of order": (["bus", "walk"], [0, 2]),
    "a repeat counts once": (["bus", "walk", "bus"], [0, 2]),
    "a lone label": ("bike", [1]),
    "an integer is its digits": ([7], [3]),
    "too many": (["walk", "bike", "bus"], None),
    "an unknown label": (["car"], None),
    "null": (None, None),
}
FLOWS = {
    "row-major": ([[1.2, 1.5], "Overlap", "bus"], (ENCLAVE * 10 + OVERLAP) * 4 + 2),
    "the last cell": ([[50, 50], [50, 50], 7], 399),
    "a part is missing": (["Ring", "Ring"], None),
    "a fraction for a label": (["Ring", "Ring", 7.5], None),
}


def encoding():
    questions = {
        "districts": ON_DISTRICTS,
        "all_pgr": ON_HEXAGONS,
        "all_memo": ON_BUCKETS,
        "all_ticks": TICKED,
    }
    for id, cases in questions.items():
        for why, (answer, index) in cases.items():
            yield {"protocol_id": id, "why": why, "answer": [answer], "index": index}
    for why, (answer, index) in FLOWS.items():
        yield {"protocol_id": "flows", "why": why, "answer": answer, "index": index}


def days():
    for kind, given, *starts in [
        ("day", "2026-03-01", "2026-03-01", "2026-02-23", "2026-03-01"),
        ("day", "2026-03-02", "2026-03-02", "2026-03-02", "2026-03-01"),
        ("day", "2024-02-29", "2024-02-29", "2024-02-26", "2024-02-01"),
        ("day", "1969-12-31", "1969-12-31", "1969-12-29", "1969-12-01"),
        ("day", "0008-03-04", "0008-03-04", "0008-03-03", "0008-03-01"),
        ("day", "20260304", "2026-03-04", "2026-03-02", "2026-03-01"),
        ("day", "2026-W53-5", "2027-01-01", "2026-12-28", "2027-01-01"),
        ("instant", "2026-03-01T23:59:59.999Z", "2026-03-01", "2026-02-23", "2026-03-01"),
        ("instant", "2026-03-01T19:00:00-05:00", "2026-03-02", "2026-03-02", "2026-03-01"),
        ("instant", "2026-03-01T08:59:59+09:00", "2026-02-28", "2026-02-23", "2026-02-01"),
        # A formatter that is given the week's year (YYYY) writes 2026 here.
        ("instant", "2025-12-29T12:00:00Z", "2025-12-29", "2025-12-29", "2025-12-01"),
    ]:
        yield {kind: given} | dict(zip(("report_date", "week", "month"), starts, strict=True))
    in_other_digits = "\u0662\u0660\u0662\u0666-\u0660\u0663-\u0660\u0664"
    for text in [
        "2026-02-30",
        "2026-13-01",
        "0000-01-01",
        "8-03-04",
        "2026-3-4",
        "2025-W53-1",
        in_other_digits,
        "",
    ]:
        yield {"day": text, "report_date": None, "week": None, "month": None}


def coins():
    for numerator, denominator, drawn, heads in [
        (1, 2, [127], True),
        (1, 2, [128], False),
        (1, 3, [84], True),
        (1, 3, [86], False),
        (1, 3, [85, 85, 85, 85, 85, 85, 85, 85, 84], True),
        (1, 3, [85, 85, 85, 85, 85, 85, 85, 85, 86], False),
        (1, 1_000_000, [0, 0, 15], True),
        (1, 1_000_000, [0, 0, 16, 197], True),
        (1, 1_000_000, [0, 1], False),
        (999, 1000, [255, 189], True),
        (999, 1000, [255, 191], False),
    ]:
        yield {"numerator": numerator, "denominator": denominator, "bytes": drawn, "heads": heads}
