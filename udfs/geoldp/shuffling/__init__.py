"""Shuffled protocols: what a crowd is worth, the analyst's keys, the shuffler, and opening its batches."""
