"""True maps that follow one another in time, or stand side by side as the slices of a product."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.accuracy.cities import City
from geoldp.device.alphabet import Alphabet
from geoldp.device.protocol import Protocol
from geoldp.simulation.checkins import ReadOptions, read_checkins
from geoldp.smoothing.estimates import Floats
from geoldp.smoothing.geography import Geography

# A unit's name, its pandas frequency, and the periods in a run.
_UNITS = (("weeks", "W", 24), ("months", "M", 12), ("quarters", "Q", 12))
_FEWEST_CHECKINS = 40  # in a period, for it to pass for a map
_UNCHANGING_PERIODS = 16
_DAYPARTS = 4


@dataclass(frozen=True)
class Series:
    name: str
    geography: Geography
    shares: Floats  # a row for each period; a product's slices lie end to end


@dataclass(frozen=True)
class Visits:
    """A city's check-ins, placed in an alphabet."""

    geography: Geography
    cells: np.ndarray
    times: pd.DatetimeIndex
    solar_hours: Floats

    @classmethod
    def of(cls, city: City, alphabet: Alphabet) -> "Visits":
        protocol = Protocol.create("visits", [alphabet], mechanism="oue", epsilon=1)
        checkins = read_checkins(city.path, protocol, ReadOptions(skip_invalid=True))
        times = pd.DatetimeIndex(checkins.times)
        hours = (times.hour.to_numpy() + round(np.median(city.lons) / 15)) % 24
        make = Geography.of if alphabet.kind == "h3" else Geography.of_districts
        return cls(make(alphabet.cells), checkins.answers, times, hours)

    def real_periods(self) -> list[Series]:
        """The busiest run of periods, in each of the two shortest units that have check-ins enough."""
        found = []
        for name, frequency, length in _UNITS:
            periods = self.times.to_period(frequency).asi8
            counts = self._counted_by(periods - periods.min())
            runs = [counts[start : start + length] for start in range(len(counts) - length + 1)]
            if runs := [run for run in runs if run.sum(axis=1).min() >= _FEWEST_CHECKINS]:
                found.append(self._series(f"{length} real {name}", max(runs, key=np.sum)))
        return found[:2]

    def unchanging(self) -> Series:
        counts = self._counted_by(np.zeros_like(self.cells))
        return self._series("unchanging", np.repeat(counts, _UNCHANGING_PERIODS, axis=0))

    def by_time_of_day(self) -> Series:
        counts = self._counted_by(self.solar_hours * _DAYPARTS // 24)
        return self._series("place by time of day", counts.reshape(1, -1))

    def _counted_by(self, groups: np.ndarray) -> Floats:
        counts = np.zeros((groups.max() + 1, len(self.geography.order) + 1))
        np.add.at(counts, (groups, self.cells), 1)
        return counts

    def _series(self, name: str, counts: Floats) -> Series:
        return Series(name, self.geography, counts / counts.sum(axis=1, keepdims=True))
