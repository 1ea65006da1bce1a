"""The device's own time, which never runs backwards, whatever its clock does.

It is the clock's reading plus an offset. When the clock falls far behind, a new offset lets the time go on
from where it stood. Earlier offsets are kept, so a clock that flips between two settings moves it only once.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

from geoldp.device.calendar import MICROSECONDS_A_DAY, time_of

# A clock that was never set starts in 1970, 1980, 2000 or 2001.
EARLIEST_SET_CLOCK = time_of(datetime(2001, 7, 1, tzinfo=UTC))
# How far behind a clock may be for the device to wait until it has caught up.
WAIT = MICROSECONDS_A_DAY
# A reading from before the device's first is more likely to be the wrong one.
WAIT_BEFORE_FIRST_READING = 14 * MICROSECONDS_A_DAY
MAX_OFFSETS = 8


@dataclass(frozen=True)
class Moment:
    """A reading of the clock, and the device's time at it."""

    reading: int
    offset: int
    time: int


@dataclass(frozen=True)
class Timeline:
    time: int = 0
    first_reading: int = 0  # 0 until there is one
    offsets: tuple[int, ...] = (0,)

    def moment(self, reading: int) -> Moment:
        offset = min(self.offsets, key=lambda offset: abs(reading + offset - self.time))
        wait = WAIT if reading >= self.first_reading else WAIT_BEFORE_FIRST_READING
        if reading + offset < self.time - wait:
            offset = self.time - reading
        return Moment(reading, offset, max(reading + offset, self.time))

    def is_first_return(self, moment: Moment) -> bool:
        """Whether a new offset is the first, and the clock has come back to a time it had passed."""
        return self.offsets == (0,) and moment.reading >= self.first_reading

    def at(self, moment: Moment) -> "Timeline":
        offsets = tuple(dict.fromkeys((*self.offsets, moment.offset)))[-MAX_OFFSETS:]
        return Timeline(moment.time, self.first_reading or moment.reading, offsets)
