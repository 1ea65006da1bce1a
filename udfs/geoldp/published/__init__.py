"""Reading published.duckdb, for the features that show or export it."""
