"""A synthetic city, for the demo and for trying things out. No real person or place is behind it.

It lies in the open Atlantic, so that nobody takes its map for a real one. A check-in is a function of its
number and a seed alone, so the result does not depend on how a query splits its rows.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

CENTER = (30.0, -40.0)
DAYS = 14
TRAVEL_MODES = ("walk", "bicycle", "bus", "train", "car")
_TRAVEL_SHARES = (0.32, 0.08, 0.2, 0.28, 0.12)
_KM_A_DEGREE = 111.2

# Each district: km east and north of the centre, its spread in km east and north, its usual hour,
# and its weight in the first and in the second week. The stadium fills only in the second.
_DISTRICTS = np.array(
    [
        (0.0, 0.0, 0.55, 0.7, 12, 30, 30),  # downtown
        (-2.2, 1.4, 0.45, 0.35, 21, 14, 14),  # nightlife
        (1.9, -1.6, 0.2, 0.2, 8, 9, 9),  # station
        (2.6, 2.2, 0.6, 0.5, 14, 10, 10),  # campus
        (-1.0, -3.0, 1.6, 0.3, 17, 10, 10),  # waterfront
        (-3.3, -0.9, 0.15, 0.15, 19, 0, 6),  # stadium
        (0.0, 0.0, 2.6, 2.6, 15, 27, 27),  # everywhere else
    ]
)


@dataclass(frozen=True)
class CheckIns:
    day: NDArray[np.int64]  # from 0 to DAYS - 1
    hour: NDArray[np.float64]
    lat: NDArray[np.float64]
    lon: NDArray[np.float64]
    travel_mode: NDArray[np.str_]


def synthetic_checkins(numbers: NDArray[np.int64], seeds: NDArray[np.int64]) -> CheckIns:
    stream = _mix(numbers.astype(np.uint64) + _mix(seeds.astype(np.uint64)))
    when, where, east, north, clock, travel = (_uniform(stream, draw) for draw in range(1, 7))
    day = (when * DAYS).astype(np.int64)
    first_week, second_week = (_choose(where, _DISTRICTS[:, column]) for column in (5, 6))
    district = _DISTRICTS[np.where(day < 7, first_week, second_week)].T
    km_east, km_north = district[0] + district[2] * ndtri(east), district[1] + district[3] * ndtri(north)
    return CheckIns(
        day=day,
        hour=(district[4] + 3 * ndtri(clock)) % 24,
        lat=CENTER[0] + km_north / _KM_A_DEGREE,
        lon=CENTER[1] + km_east / (_KM_A_DEGREE * np.cos(np.radians(CENTER[0]))),
        travel_mode=np.array(TRAVEL_MODES)[_choose(travel, np.array(_TRAVEL_SHARES))],
    )


def _choose(uniform: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.intp]:
    return np.searchsorted(np.cumsum(weights)[:-1] / weights.sum(), uniform)


def _uniform(stream: NDArray[np.uint64], draw: int) -> NDArray[np.float64]:
    return ((_mix(stream + np.uint64(draw)) >> np.uint64(12)) + 0.5) / 2**52


def _mix(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 hash. It is not secure, and only invents check-ins."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values = (values ^ values >> np.uint64(shift)) * np.uint64(factor)
    return values ^ values >> np.uint64(31)
