"""The smoothed map: an estimate of each cell that borrows from its neighbours.

It reads only the debiased estimates, so it costs no privacy. `smooth.smooth` is the way in, and
docs/smoothing.md explains the method.
"""
