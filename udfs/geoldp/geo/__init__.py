"""Boundaries, and the cells that cover them."""
