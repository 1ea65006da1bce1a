"""The Parquet files that `geoldp simulate` writes. They appear whole or not at all."""

from contextlib import ExitStack
from itertools import combinations
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from geoldp.device.errors import InvalidInput
from geoldp.project.atomic import draft_of
from geoldp.shuffling.parallel import on_all_cores
from geoldp.simulation.reports import Simulation
from geoldp.simulation.rules import Fate


def check_paths(checkins: Path, output: Path, truth: Path | None) -> None:
    written = {"--output": output} | ({"--truth": truth} if truth else {})
    for (name, path), (other_name, other) in combinations(({"the input": checkins} | written).items(), 2):
        if path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
            raise InvalidInput(f"{other_name} {other} would overwrite {name}. Choose another name.")
    for name, path in written.items():
        if path.suffix.lower() not in (".parquet", ".pq") or path.is_dir():
            raise InvalidInput(f"{name} is written as Parquet, so it must name a .parquet file, not {path}.")


def write_files(
    simulation: Simulation, output: Path, truth: Path | None, device_ids: pa.Array | None
) -> None:
    with ExitStack() as stack:
        reports = stack.enter_context(draft_of(output))
        if truth:
            with stack.enter_context(draft_of(truth)).open("wb") as file:
                pq.write_table(simulation.truth(), file)
        _write_reports(simulation, reports, device_ids)


def _write_reports(simulation: Simulation, path: Path, device_ids: pa.Array | None) -> None:
    progress = tqdm(desc="Randomizing", total=simulation.count(Fate.SENT), delay=3, leave=False, disable=None)
    with ExitStack() as stack, progress:
        writer = None
        for batch in simulation.batches(device_ids, on_all_cores):
            if writer is None:
                file = stack.enter_context(path.open("wb"))
                writer = stack.enter_context(pq.ParquetWriter(file, batch.schema))
            if batch.num_rows:
                writer.write_table(batch)
            progress.update(batch.num_rows)
