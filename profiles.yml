geoldp_demo:
  target: geoldp_demo
  outputs:
    geoldp_demo:
      type: duckdb
      path: warehouse.duckdb
      threads: 2
      settings:
        TimeZone: UTC
      plugins:
        - module: geoldp.warehouse.plugin
