"""Whole tasks that join several features, for the commands and for Python programs."""
