"""Copying the built tables into published.duckdb."""
