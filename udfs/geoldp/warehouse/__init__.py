"""The Python functions that DuckDB can call, and the dbt-duckdb plugin that registers them."""
