"""The one reader of published.duckdb. Whatever shows or exports results gets them here, and has no SQL."""
