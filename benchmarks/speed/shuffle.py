"""The whole commands of a shuffled protocol: the accountant's time, the shuffler's memory, and opening."""

import os
import time
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.speed.commands import geoldp
from benchmarks.speed.rows import Row
from benchmarks.speed.warehouses import CELLS
from geoldp import Protocol
from geoldp.device import envelope
from geoldp.shuffling.keys import read_private_key
from geoldp.shuffling.parallel import ENVELOPES_A_JOB, on_all_cores

DAY = date(2026, 1, 5)
SHUFFLED, OPENED = 10_000_000, 300_000
LIBRARY_SAMPLE = 20_000


def measure(folder: Path, scale: float) -> Iterator[Row]:
    geoldp(folder, "init shuffled")
    project = folder / "shuffled"
    plan = geoldp(project, f"plan --alphabet-size {CELLS} --crowd 10000000 --crowd-epsilon 0.1")
    yield Row.at_most("`plan` for a crowd of 10 million", plan.cpu_seconds, 10, "CPU seconds", 1)

    geoldp(project, "keygen key")
    geoldp(project, f"alphabet cells --labels {','.join(f'c{index}' for index in range(CELLS))}")
    geoldp(project, "protocol p --alphabet cells --crowd 1000 --per week --epsilon 6 --public-key key.pub")
    yield _shuffle(project, round(SHUFFLED * scale))
    yield from _load(project, round(OPENED * scale))


def _shuffle(project: Path, n: int) -> Row:
    """To the shuffler, any bytes of the right length are an envelope. One in a hundred is sent twice."""
    duckdb.sql(f"""
        select
            md5(number) as sender, 'p' as protocol_id, date '{DAY}' as report_date,
            sha256(number) || sha1(number) as sealed
        from (select cast(row % {n} as varchar) as number from range({n + n // 100}) as rows (row))
    """).to_parquet(str(project / "inbox.parquet"))
    cost = geoldp(project, "shuffle inbox.parquet --protocol-file protocols/p.json --output out")
    if (released := pq.read_metadata(project / "out" / f"p_{DAY}.parquet").num_rows) != n:
        raise RuntimeError(f"The shuffler released {released:,} of {n:,} envelopes.")
    work = f"`shuffle` of {n / 1e6:.3g} million envelopes, in {cost.cpu_seconds:.0f} CPU seconds"
    return Row.at_most(work, cost.gigabytes, 2, "GB", 1)


def _load(project: Path, n: int) -> Iterator[Row]:
    protocol, key = Protocol.from_file(project / "protocols" / "p.json"), read_private_key(project / "key")
    info, public_key = envelope.label("p", protocol.fingerprint, DAY), protocol.parameters["public_key"]
    values = np.array_split(np.arange(n) % CELLS, n // ENVELOPES_A_JOB + 1)
    jobs = ((job.tolist(), public_key, info) for job in values)
    sealed = [text for texts in on_all_cores(envelope.seal, jobs) for text in texts]
    batch = {"protocol_id": pa.repeat("p", n), "report_date": pa.repeat(DAY, n), "sealed": sealed}
    pq.write_table(pa.table(batch), project / "batch.parquet")

    sample, start = [bytes.fromhex(text) for text in sealed[:LIBRARY_SAMPLE]], time.process_time()
    for one in sample:
        envelope.SUITE.decrypt(one, key, info)
    library = (time.process_time() - start) * n / len(sample)

    cost = geoldp(project, "load batch.parquet --private-key key")
    with duckdb.connect(project / "warehouse.duckdb") as connection:
        if connection.sql("select count(*) from ldp_reports where value >= 0").fetchall() != [(n,)]:
            raise RuntimeError("Some envelopes were not opened.")
    work, cores = f"`load` of {n:,} envelopes, beside the library's bare loop", os.cpu_count() or 1
    yield Row.at_most(work, cost.cpu_seconds, library, "CPU seconds", 1.5)
    yield Row.at_most(
        f"The same, with that loop spread over {cores} cores", cost.seconds, library / cores, "seconds", 1.5
    )
