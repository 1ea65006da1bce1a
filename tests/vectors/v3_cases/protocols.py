"""Protocol files of format 3: their fingerprints, and both sides of their rules."""

import json

from v2_cases.files import CAP, file
from v2_cases.protocols import PROTOCOLS as EARLIER
from v2_cases.protocols import hashed_text, signed

from geoldp import Protocol

LOCAL = {"pick": "random", "time_zone": "America/New_York", "week_start": "sunday"}


def fingerprints():
    """Each protocol of v2 that sets all that it can, with the three new parameters."""
    for id, protocol in EARLIER.items():
        if id.startswith("all_"):
            edits = LOCAL | {"format_version": 3, "protocol_id": f"local_{id}", "max_reports": "1"}
            edited = signed(json.loads(protocol.to_json()) | edits)
            document = json.loads(Protocol.from_json(json.dumps(edited)).to_json())
            yield {"protocol": document, "text": hashed_text(document), "fingerprint": edited["fingerprint"]}


def newest(**fields):
    return file(**{"format_version": 3} | fields)


REFUSED = {
    "version": {
        "newer": newest(format_version=4, time_zone="Asia/Tokyo"),
        "1 with a zone": file(time_zone="Asia/Tokyo"),
        "1 with a week's start": file(week_start="sunday"),
        "2 with a pick": file(format_version=2, pick="random", **CAP),
    },
    "pick": {
        "unknown": newest(pick="last", **CAP),
        "the default, written out": newest(pick="first", **CAP),
        "with no cap": newest(pick="random"),
        "with a cap of two": newest(pick="random", **CAP | {"max_reports": "2"}),
    },
    "calendar": {
        "an unknown zone": newest(time_zone="Mars/Olympus"),
        "the default zone, written out": newest(time_zone="UTC"),
        "the machine's own zone": newest(time_zone="localtime"),
        "an offset": newest(time_zone="+05:30"),
        "an abbreviation": newest(time_zone="EST"),
        "a zone in lower case": newest(time_zone="america/new_york"),
        "a path": newest(time_zone="Asia/../Asia/Tokyo"),
        "an unknown weekday": newest(week_start="Sunday"),
        "the default weekday, written out": newest(week_start="monday"),
    },
}
READ = {
    "pick": {"random": newest(pick="random", **CAP)},
    "calendar": {
        "a zone with no cap": newest(time_zone="Asia/Kolkata"),
        "a zone of three names": newest(time_zone="America/Argentina/Buenos_Aires"),
        "a fixed zone": newest(time_zone="Etc/GMT+5"),
        "a week's start alone": newest(week_start="saturday"),
    },
}


def files():
    for rules, kinds in ((REFUSED, None), (READ, ["labels"])):
        for rule, examples in rules.items():
            for why, document in examples.items():
                yield {"rule": rule, "why": why, "text": json.dumps(document), "kinds": kinds}
