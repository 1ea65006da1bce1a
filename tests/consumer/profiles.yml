consumer:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: consumer.duckdb
      threads: 2
