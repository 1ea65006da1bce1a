"""The rules of the report format and of expiry, one report at a time, to hold the SQL against."""

import datetime
import math
import uuid
from collections import Counter

import pyarrow as pa

from geoldp import Protocol
from support.trials import labels
from support.warehouse import MONDAY

FOUR = labels("four", 4)
PROTOCOLS = {
    name: Protocol.create(name, [FOUR], mechanism=mechanism, epsilon=math.log(3))
    for name, mechanism in {"grr": "grr", "oue": "oue", "late_grr": "grr", "late_oue": "oue"}.items()
}
SCHEMA = pa.schema(
    {
        "protocol_id": pa.string(),
        "report_date": pa.date32(),
        "fingerprint": pa.string(),
        "value": pa.int64(),
        "bits": pa.list_(pa.int32()),
        "report_id": pa.string(),
    }
)
DAYS = [MONDAY + datetime.timedelta(days=day) for day in (0, 1, 2, 3, 8, 9, 15, 200)]


def random_reports(rng, earlier):
    """New reports on a few days, among them bad ones, resends, and old ids with new content."""

    def pick(options):
        return options[rng.integers(len(options))]

    days, reports = [pick(DAYS) for _ in range(4)], []
    for _ in range(200):
        protocol = pick(list(PROTOCOLS.values()))
        report = {
            "protocol_id": protocol.id,
            "report_date": pick([*days * 8, None]),
            "fingerprint": pick([*[protocol.fingerprint] * 8, None, "v1-0"]),
            "value": None,
            "bits": None,
            "report_id": pick([str(uuid.UUID(bytes=rng.bytes(16)))] * 3 + [None]),
        }
        payloads = {
            "value": [0, 1, 2, 3, 4, -1, None],
            "bits": [[], [0], [1, 3], [0, 1, 2], [3, 3], [2, 1], [4], None],
        }
        report[protocol.mechanism.payload] = pick(payloads[protocol.mechanism.payload])
        if (earlier or reports) and rng.random() < 0.1:
            original = pick(earlier + reports)
            report = pick([original, {**report, "report_id": original["report_id"]}])
        reports.append(report)
    return reports


def fault(report, known):
    protocol = PROTOCOLS.get(report["protocol_id"])
    if report["report_date"] is None:
        return "no_date"
    if report["protocol_id"] not in known:
        return "unknown_protocol"
    if report["fingerprint"] not in (None, protocol.fingerprint):
        return "wrong_fingerprint"
    indices = [report["value"]] if protocol.mechanism.payload == "value" else report["bits"]
    if indices is None or None in indices or indices != sorted(set(indices)):
        return "malformed_payload"
    return None if all(0 <= index < 4 for index in indices) else "index_out_of_range"


class Recount:
    """Reads the raw table, and remembers what was frozen. A row is known by its load time and position."""

    def __init__(self, warehouse, known):
        self.warehouse, self.known, self.retired = warehouse, set(known), {}
        self.cut, self.frozen, self.orphans = datetime.date.min, {}, set()

    def verdicts(self):
        first_copies = {}
        for *values, loaded_at, position in self.warehouse.execute(
            f"select {', '.join(SCHEMA.names)}, loaded_at, load_position from ldp_reports "
            "order by loaded_at, load_position"
        ):
            row, report = (loaded_at, position), dict(zip(SCHEMA.names, values, strict=True))
            report_id, day = report["report_id"], report["report_date"]
            if row in self.frozen:
                continue
            if (day or loaded_at.date()) < self.cut:
                reason = "expired_day" if day else "no_date"
            elif report_id in self.orphans:
                reason = "conflicting_id"
            elif report_id and first_copies.setdefault(report_id, report) is not report:
                reason = "resent_id" if first_copies[report_id] == report else "conflicting_id"
            else:
                reason = fault(report, self.known)
            yield row, report, reason

    def freeze(self, cut):
        expiring, kept_ids = {}, set()
        for row, report, reason in self.verdicts():
            if (report["report_date"] or row[0].date()) < cut:
                expiring[row] = report, reason, (report["report_date"] or row[0].date()) >= self.cut
            else:
                kept_ids.add(report["report_id"])
        self.orphans |= (kept_ids - {None}) & {
            report["report_id"]
            for report, reason, was_live in expiring.values()
            if was_live and reason not in ("resent_id", "conflicting_id")
        }
        self.frozen |= {row: verdict[:2] for row, verdict in expiring.items()}
        self.cut = cut

    def counts(self):
        counts = Counter()
        for report, reason in [*self.frozen.values(), *(verdict[1:] for verdict in self.verdicts())]:
            key = report["protocol_id"], report["report_date"]
            if not reason and key[1] >= self.retired.get(key[0], datetime.date.max):
                reason = "retired_protocol"
            counts[*key, reason or "counted"] += 1
            for index in [] if reason else [report["value"]] if report["bits"] is None else report["bits"]:
                counts[*key, index] += 1
        return counts


def tallied(warehouse):
    counts = Counter()
    for protocol_id, day, reason, index, n_reports, n_votes in warehouse.execute(
        "select protocol_id, nullif(report_date, date '1900-01-01'), reason, payload_index, n_reports, "
        "n_votes from int_ldp__tallies"
    ):
        counts[protocol_id, day, reason or "counted"] += n_reports
        counts[protocol_id, day, index] += n_votes
    return {key: count for key, count in counts.items() if count}
