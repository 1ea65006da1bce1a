"""Running dbt on the warehouse: builds and expiry."""
