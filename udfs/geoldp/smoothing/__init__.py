"""The smoothed map: an estimate of each cell that borrows from its neighbours and from related maps.

It reads only the debiased estimates, so it costs no privacy. `smooth.py` is the way in, and
docs/explanation/smoothing.md explains the method.
"""

# A period learns from at most this many before it. Two weeks of days hold each weekday twice.
HISTORY_PERIODS = 14
