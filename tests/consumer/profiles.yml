consumer:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: consumer.duckdb
      threads: 2
    spark:
      type: spark
      method: session
      host: localhost
      schema: analytics
      threads: 2
