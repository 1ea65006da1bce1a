"""The true maps: check-ins counted into discs of cells, and two made-up extremes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from geoldp.device.alphabet import Alphabet
from geoldp.device.errors import InvalidInput
from geoldp.files.header import name_key
from geoldp.files.tables import column_names, read_table
from geoldp.files.values import to_floats
from geoldp.geo.cover import disc
from geoldp.simulation.columns import USUAL_NAMES
from geoldp.smoothing.estimates import Floats

RINGS_BY_RESOLUTION = {7: 5, 8: 18, 9: 40}
UNIFORM, SPIKE = "uniform map", "single spike"


@dataclass(frozen=True)
class TrueMap:
    name: str
    alphabet: Alphabet
    shares: Floats


@dataclass(frozen=True)
class City:
    path: Path
    lats: Floats
    lons: Floats

    @classmethod
    def read(cls, path: Path) -> "City":
        names = column_names(path, expected=USUAL_NAMES["lat"] + USUAL_NAMES["lon"])
        axes = []
        for usual in (USUAL_NAMES["lat"], USUAL_NAMES["lon"]):
            name = next((name for name in names if name_key(name) in usual), usual[0])
            column = read_table(path, required=[name])[name]
            axes.append(to_floats(column, where=f"{path}, column {name}", below_thousand=True))
        is_located = np.isfinite(axes).all(axis=0)
        if not is_located.any():
            raise InvalidInput(f"{path} has no row with both a latitude and a longitude.")
        return cls(path, axes[0][is_located], axes[1][is_located])

    @property
    def name(self) -> str:
        return self.path.stem

    def disc(self, resolution: int, rings: int) -> Alphabet:
        """Around the median check-in."""
        cells = disc(float(np.median(self.lats)), float(np.median(self.lons)), rings, resolution)
        return Alphabet.from_h3(f"resolution_{resolution}", cells)

    def counted_into(self, alphabet: Alphabet) -> TrueMap:
        counts = np.bincount(alphabet.encode_points(self.lats, self.lons), minlength=alphabet.size)
        return TrueMap(self.name, alphabet, counts / counts.sum())

    def maps(self) -> list[TrueMap]:
        return [self.counted_into(self.disc(*size)) for size in RINGS_BY_RESOLUTION.items()]


def extremes(name: str, like: list[TrueMap]) -> Iterator[TrueMap]:
    for alphabet in (true_map.alphabet for true_map in like):
        shares = np.zeros(alphabet.size)
        shares[slice(-1) if name == UNIFORM else alphabet.size // 3] = 1
        yield TrueMap(name, alphabet, shares / shares.sum())
