"""Sealed reports, with the key that opens them, and some that must not open."""

import json
from pathlib import Path

from geoldp.device.envelope import SUITE
from v2_cases.protocols import PRIVATE_KEY, PROTOCOLS

PUBLISHED = Path(__file__).parents[1] / "v2" / "envelopes.json"


def envelopes():
    # Sealing is random, so an envelope that has been published is kept.
    cases = json.loads(PUBLISHED.read_text(encoding="utf-8"))["cases"] if PUBLISHED.exists() else []
    kept = {case["why"]: case["sealed"] for case in cases}

    def case(why, id, day, report_date, value):
        info = f"geoldp-envelope-v1\n{id}\n{PROTOCOLS[id].fingerprint}\n{report_date}"
        plaintext = value.to_bytes(4, "big")
        return {
            "why": why,
            "protocol_id": id,
            "private_key": PRIVATE_KEY.private_bytes_raw().hex(),
            "day": day,
            "report_date": report_date,
            "info": info,
            "value": value,
            "plaintext": plaintext.hex(),
            "sealed": kept.get(why)
            or SUITE.encrypt(plaintext, PRIVATE_KEY.public_key(), info.encode()).hex(),
        }

    yield (first := case("by day", "shuffled_day", "2026-03-04", "2026-03-04", 16))
    yield case("a Sunday is dated its Monday", "shuffled_week", "2026-03-08", "2026-03-02", 0)
    yield case("a week over the new year", "shuffled_week", "2027-01-01", "2026-12-28", 9)
    shut = {"sealed": first["sealed"], "plaintext": None}
    yield case("moved to another period", "shuffled_day", "2026-03-05", "2026-03-05", 16) | shut
    yield case("moved to another protocol", "shuffled_week", "2026-03-04", "2026-03-04", 16) | shut
    flipped = f"{int(first['sealed'], 16) ^ (1 << 128):0104x}"
    yield first | shut | {"why": "a bit of the value is flipped", "sealed": flipped}
